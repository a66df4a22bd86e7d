"""Importing umap-learn without compiling the parts that we never run.

Its modules compile as they are imported, and these are over half of that time. Without them UMAP cannot search for
neighbours or make its default start at any useful speed, so this is only for processes of our own, never a user's.
"""

import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any

PACKAGES = ("umap", "pynndescent")
UNUSED = ("pynndescent", "umap.label_prop")  # we bring the neighbours, and start from PCA


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        import numba

        config: Any = numba.config  # its settings are made at run time
        # Each module sets it for itself, since an unused one may import one that is used.
        before, config.DISABLE_JIT = config.DISABLE_JIT, self.name.startswith(UNUSED)
        try:
            super().exec_module(module)
        finally:
            config.DISABLE_JIT = before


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
