"""Steps: pure functions whose results are cached by what produced them.

A step takes recipes and plain values, and calls the earlier steps that it needs. Inside `quick()`, as in a
web request, a step that is neither cached nor cheap raises `Pending` for a worker to take over.
"""

from __future__ import annotations

import functools
import hashlib
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, fields, is_dataclass
from importlib.metadata import version
from typing import Any, Generic, ParamSpec, Protocol, TypeVar

import psutil

from clusterdeck.compute.engine import config, packing, scratch, store
from clusterdeck.compute.engine.config import ROOT
from clusterdeck.compute.problem import Problem

P = ParamSpec("P")
T = TypeVar("T")

CHEAP_SECONDS = 0.15
LIBRARIES = (
    "numpy",
    "scipy",
    "pandas",
    "pyarrow",
    "scikit-learn",
    "hdbscan",
    "umap-learn",
    "onnxruntime",
)

Parts = Callable[..., Sequence["Call"]]
Reporter = Callable[[str, float | None], None]
_budget: ContextVar[float | None] = ContextVar("budget", default=None)
_stage: ContextVar[str] = ContextVar("stage", default="")
_must_store: ContextVar[bool] = ContextVar("must_store", default=False)
_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)


@functools.cache
def code_version() -> str:
    """Changes with this package's source and its libraries, so no stale result is ever served."""
    digest = hashlib.sha256(" ".join(map(version, LIBRARIES)).encode())
    for path in sorted((ROOT / "compute").rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _fingerprint(value: Any) -> str:
    if isinstance(value, Recipe):
        return value.key
    if isinstance(value, tuple):
        return f"({','.join(map(_fingerprint, value))})"
    if is_dataclass(value):
        return _fingerprint(tuple(getattr(value, field.name) for field in fields(value)))
    if value is None or isinstance(value, str | bytes | int | float | Step):
        return repr(value)
    # An array's repr leaves most of it out, so two different ones would share a key.
    raise TypeError(f"A step takes recipes and plain values, not {type(value).__name__}.")


class Cache(Protocol):
    def get(self, key: str) -> Any:
        """The value, or MISSING."""

    def put(self, key: str, value: Any) -> None: ...

    def remember(self, key: str, value: Any, size: int) -> None:
        """In this process only."""


@dataclass(frozen=True)
class Recipe:
    """A small description of something large. Its first field leads back to the source of the data."""

    @functools.cached_property
    def key(self) -> str:
        parts = tuple(getattr(self, field.name) for field in fields(self) if field.compare)
        text = code_version() + type(self).__name__ + _fingerprint(parts)
        return hashlib.sha256(text.encode()).hexdigest()[:32] + self.tag

    @functools.cached_property
    def tag(self) -> str:
        """The same for everything that comes from one source."""
        first = self._first()
        return first.tag if isinstance(first, Recipe) else store.tag(str(first))

    def _first(self) -> Any:
        value = getattr(self, fields(self)[0].name)
        while isinstance(value, tuple):
            value = value[0]
        return value

    def lineage(self) -> Iterator[Recipe]:
        """This recipe, and each that it is made from, back to the source."""
        yield self
        if isinstance(first := self._first(), Recipe):
            yield from first.lineage()

    @property
    def root(self) -> Recipe:
        return list(self.lineage())[-1]

    @functools.cached_property
    def _own_cache(self) -> Cache | None:
        return first._own_cache if isinstance(first := self._first(), Recipe) else None

    @property
    def cache(self) -> Cache:
        """Where all results from its source are kept."""
        return self._own_cache or store

    def guarded(self) -> AbstractContextManager[None]:
        """Surrounds each storing of a root's results, so that a source can refuse once it is deleted."""
        return nullcontext()


@dataclass(frozen=True)
class Call(Recipe, Generic[T]):
    """A step with its arguments: a job for a worker, or an argument for a later step."""

    args: tuple[Any, ...]
    step: Step[..., T]

    def get(self) -> T:
        value = self.cache.get(self.key)
        return self._compute() if value is store.MISSING else value

    @property
    def cached(self) -> bool:
        return self.cache.get(self.key) is not store.MISSING

    def put(self, value: T) -> None:
        try:
            with self.root.guarded():
                self.cache.put(self.key, value)
        except Problem as problem:
            if _must_store.get():
                raise
            if _budget.get() is None:
                _warn_once(str(problem))

    def _compute(self) -> Any:
        seconds, budget = self.step.cost(*self.args), _budget.get()
        if budget is not None and seconds > budget:
            raise Pending(self)
        if seconds > config.current().time_limit:
            raise too_big(
                f"{self.step.stage} would take about {seconds / 60:,.0f} minutes, over the time limit."
            )
        slow = budget is None and seconds > CHEAP_SECONDS
        stage = _stage.set(self.step.stage if slow else _stage.get())
        try:
            if slow:
                need_memory(0, self.step.stage)  # steps with no estimate of their own add up too
                progress(None)
            with scratch.turn(self.key) if slow else nullcontext():  # two jobs may need one slow step
                value = self.cache.get(self.key) if slow else store.MISSING
                if value is store.MISSING:
                    value = self.step.function(*self.args)
                    self.put(value)
            return value
        finally:
            _stage.reset(stage)


@functools.cache
def _warn_once(text: str) -> None:
    logging.getLogger("clusterdeck").warning("Going on without the cache. %s", text)


class Pending(Exception):
    """The answer needs a step that is too slow to run here."""

    def __init__(self, call: Call):
        self.call = call


class Step(Generic[P, T]):
    def __init__(
        self,
        function: Callable[P, T],
        stage: str,
        cost: Callable[..., float],
        queue: str,
        parts: Parts | None,
    ):
        self.function, self.stage, self.cost, self.queue, self.parts = function, stage, cost, queue, parts
        self.__module__, self.__doc__ = function.__module__, function.__doc__

    def __call__(self, *args: P.args, **kwargs: P.kwargs) -> T:
        return self.call(*args, **kwargs).get()

    def call(self, *args: P.args, **kwargs: P.kwargs) -> Call[T]:
        assert not kwargs, "steps take positional arguments, so that one call has one key"
        return Call(args, self)

    def __repr__(self) -> str:
        return f"{self.__module__}.{self.function.__name__}"

    def __reduce__(self) -> str:
        return self.function.__name__


def step(
    stage: str, cost: Callable[..., float], queue: str = "fit", parts: Parts | None = None
) -> Callable[[Callable[P, T]], Step[P, T]]:
    """`cost` takes the step's arguments and estimates its own seconds, earlier steps not counted.

    `parts` takes them too, and lists earlier calls that idle workers can compute meanwhile.
    """
    return lambda function: Step(function, stage, cost, queue, parts)


@contextmanager
def _setting(variable: ContextVar, value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


@contextmanager
def quick(seconds: float = CHEAP_SECONDS) -> Iterator[None]:
    try:
        with _setting(_budget, seconds):
            yield
    finally:
        if _budget.get() is None:  # the request is over
            packing.release()


def storing() -> Any:
    """For work that is done for other processes: a result that cannot be stored is a failure."""
    return _setting(_must_store, True)


def reporting(reporter: Reporter) -> Any:
    return _setting(_reporter, reporter)


def progress(fraction: float | None) -> None:
    if (reporter := _reporter.get()) and _stage.get():
        reporter(_stage.get(), fraction)


def announce(stage: str, fraction: float | None) -> None:
    """Progress of a part of a step that deserves its own words."""
    if reporter := _reporter.get():
        reporter(stage, fraction)


def too_big(what: str) -> Problem:
    return Problem(what, "Cluster a sample instead, such as sample=10000.", "sample", {"sample": "10000"})


def need_memory(size: float, what: str) -> None:
    """Refuse, before it starts, work that would not fit beside what the job or command holds already."""
    held = 0
    if _budget.get() is None:
        packing.release()
        held = psutil.Process().memory_info().rss
    if max(size / 0.9, held + size) > config.current().memory_limit:
        raise too_big(f"{what} would need about {(held + size) / 1e9:,.1f} GB, over the memory limit.")
