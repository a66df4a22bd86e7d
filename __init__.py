"""Clusterdeck: find groups in unlabelled data, and learn whether to believe them. See docs/python.md."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from clusterdeck.api import Problem, Result, Viewer, cluster, load, show

__all__ = ["Problem", "Result", "Viewer", "cluster", "load", "show"]


def __getattr__(name: str) -> Any:
    """The API loads pandas and numba, which neither a bare import nor `--help` should wait for."""
    if name not in __all__:
        raise AttributeError(f"module 'clusterdeck' has no attribute {name!r}")
    from clusterdeck import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
