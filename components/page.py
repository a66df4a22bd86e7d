"""What a page declares: its controls, and panels that are pure views of the settings."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

import numpy as np
import orjson

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.engine.steps import Call, Pending, quick
from clusterdeck.compute.problem import Problem

T = TypeVar("T")
Figure = dict[str, Any]

DATA_SETTINGS = (
    "features",
    "truth",
    "scale",
    "counts",
    "metric",
    "space",
    "pca.components",
    "neighbours",
    "sample",
    "seed",
)
MAP_SETTINGS = ("map", "map.x", "map.y", "map.dims", "umap.n_neighbors", "umap.min_dist")
SPARE_SECONDS = 3.0  # of estimated work that nobody asked for; enough for the evidence on the default data


class Stopped(Problem):
    """A job that this visitor cancelled or saw fail, and can retry."""


def if_ready(value: Callable[[], T]) -> T | None:
    """A value if it is to be had right now. No job is started for it, and no failure reported."""
    with suppress(Pending, Problem):
        return value()
    return None


@dataclass
class View:
    """One drawing of a page: the analysis, what this browser adds to it, and the jobs that it turns out to need."""

    analysis: Analysis
    selection: np.ndarray | None = None  # source rows
    stopped: dict[str, Stopped] = field(default_factory=dict)  # by job key
    umap_on_screen: str = ""  # the preparation whose UMAP the browser is showing
    submit: Callable[[Call], None] = lambda call: None
    jobs: list[str] = field(default_factory=list)
    asked: set[str] = field(default_factory=set)  # the jobs that it needed, stopped or not
    # Why something that a panel did without is not coming.
    missed: list[Stopped] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)  # each is also named beside its setting's control
    spare_seconds: float = SPARE_SECONDS
    unhurried: bool = True  # False while someone waits for this drawing
    extras: list[Call] = field(default_factory=list)  # what `unasked` had to do without
    zooms: dict[str, np.ndarray] | None = None  # (lows, highs) by panel; None where no zoom is ever heard of
    thinned: dict[str, Any] = field(default_factory=dict)  # by panel, all of a map that leaves rows undrawn
    _shared: dict[Callable, Any] = field(default_factory=dict)

    def once(self, make: Callable[[Analysis], T]) -> T:
        """Something that several panels need, made once for this drawing."""
        if make not in self._shared:
            self._shared[make] = make(self.analysis)
        return self._shared[make]

    def wait_for(self, pending: Pending) -> Stopped | None:
        """Start the job, or say why not."""
        self.asked.add(key := pending.call.key)
        if key not in self.stopped and key not in self.jobs:
            try:
                self.submit(pending.call)
                self.jobs.append(key)
            except Problem as refusal:
                self.stopped[key] = Stopped(*refusal.args)
        return self.stopped.get(key)

    def soon(self, value: Callable[[], T]) -> T | None:
        """A value that a panel can do without for now. If it needs a job, the page is drawn again after it."""
        try:
            return value()
        except Pending as pending:
            if stopped := self.wait_for(pending):
                self.missed.append(stopped)
            return None

    def unasked(self, value: Callable[[], T], seconds: float) -> T | None:
        """A value that nobody waits for, if its `seconds` of work can be spared. Its failure is not reported."""
        if seconds > self.spare_seconds:
            return None
        try:
            with nullcontext() if self.unhurried else quick(0):
                return value()
        except Pending as pending:
            self.extras.append(pending.call)
        except Problem:
            pass
        return None


@dataclass(frozen=True)
class Content:
    """Components above and below an optional figure."""

    top: Any = None
    figure: Figure | None = None
    bottom: Any = None


@dataclass(frozen=True)
class Panel:
    name: str
    title: str
    draw: Callable[[View], Content | None]  # None hides the panel
    place: Literal["head", "lead", "side", "third", "half", "wide"] = "half"
    plot: Literal["", "short", "tall", "fill"] = ""  # its figure's height, if it has one
    # In place of a blank, until it can be drawn.
    meanwhile: Callable[[View], Content | None] = lambda view: None


@dataclass(frozen=True)
class Page:
    path: str
    title: str
    controls: Callable[[Analysis], Sequence[str]]  # the settings in plain sight
    panels: tuple[Panel, ...]
    # More, by heading, before those of every page.
    folded: dict[str, Sequence[str]] = field(default_factory=dict)
    # Source rows that the link selects.
    highlight: Callable[[Analysis], np.ndarray | None] = lambda analysis: None
    narrow: Callable[[Analysis], Analysis] = lambda analysis: analysis  # to the part of it that it can show
    wide_side: bool = True
    clusters: bool = True  # whether it shows a clustering
    listed: bool = True  # in the navigation


def to_json(value: Any) -> str:
    def convert(item: Any) -> Any:
        return item.to_plotly_json() if hasattr(item, "to_plotly_json") else item.tolist()

    return orjson.dumps(value, convert).decode()


def method_controls(analysis: Analysis) -> list[str]:
    """The choice of method and, once that is known, its main settings."""
    method = if_ready(lambda: analysis.clustering.method)
    first = ["method", "groups"] if analysis.settings.method == "auto" else ["method"]
    return [*first, *(f"{method.name}.{short}" for short in method.main)] if method else first


def content_controls(analysis: Analysis) -> list[str]:
    """The settings that apply to this table's kind of content."""

    def keys() -> list[str]:
        roles, several = analysis.data.roles, len(analysis.data.table.matrices) > 1
        return ["vectors"] * several + ["encoder"] * bool(
            roles.text or roles.images or "encoder" in analysis.settings.given
        )

    return if_ready(keys) or []
