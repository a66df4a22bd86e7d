"""Importing umap-learn without compiling the parts that we never run.

Its modules compile as they are imported, and these are most of that time. Without them UMAP cannot search for
neighbours or make its default start at any useful speed, so this is only for processes of our own, never a user's.
"""

import functools
import importlib
import sys
from collections.abc import Callable, Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import FunctionType, ModuleType
from typing import Any

PACKAGES = ("umap", "pynndescent")
UNUSED = ("pynndescent", "umap.label_prop")  # we bring the neighbours, and start from PCA
PARTLY_USED = "umap.layouts"  # it has a loop for each of several optimisers


class _OnFirstUse:
    """Stands for a compiled function, which is made when it is first called or looked at."""

    def __init__(self, make: Callable[[], Any]):
        self._made = functools.cache(make)

    def __call__(self, *args: Any, **keywords: Any) -> Any:
        return self._made()(*args, **keywords)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._made(), name)


def _deferring(njit: Callable[..., Any]) -> Callable[..., Any]:
    """As `njit`, which compiles at once if it is given a signature. Here a parallel loop waits for its first use."""

    def deferring(*signature: Any, **options: Any) -> Any:
        if len(signature) != 1 or isinstance(signature[0], FunctionType) or not options.get("parallel"):
            return njit(*signature, **options)
        return lambda function: _OnFirstUse(lambda: njit(*signature, **options)(function))

    return deferring


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        numba: Any = importlib.import_module("numba")  # its settings are made at run time
        # Each module sets these for itself, since an unused one may import one that is used.
        before = numba.config.DISABLE_JIT, numba.njit
        numba.config.DISABLE_JIT = self.name.startswith(UNUSED)
        numba.njit = _deferring(numba.njit) if self.name == PARTLY_USED else numba.njit
        try:
            super().exec_module(module)
        finally:
            numba.config.DISABLE_JIT, numba.njit = before


class _Finder(MetaPathFinder):
    def find_spec(self, name: str, path: Sequence[str] | None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.partition(".")[0] in PACKAGES else None
        if spec and isinstance(spec.loader, SourceFileLoader):
            spec.loader = _Loader(name, spec.loader.path)
        return spec


def leave_unused_uncompiled() -> None:
    """Takes effect when umap is first imported."""
    if not any(isinstance(finder, _Finder) for finder in sys.meta_path):
        sys.meta_path.insert(0, _Finder())
