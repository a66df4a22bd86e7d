"""Compiling ahead: every kernel is run once on a few made-up rows, so that no job or request waits for it."""

import importlib
from collections.abc import Callable

import numpy as np
from filelock import FileLock, Timeout

from compute import home, spaces
from compute.geometry import trees
from compute.geometry.cloud import Cloud
from compute.geometry.condensed import condense
from compute.geometry.ranks import ranks
from compute.geometry.silhouette import silhouettes

_X = np.random.default_rng(0).normal(size=(100, 3))
_ROWS = np.arange(len(_X))


def _search() -> trees.Graph:
    return trees.neighbour_graph(Cloud(_X), 10)


def _others() -> None:
    chain = trees.Edges(_ROWS[:-1], _ROWS[1:], np.ones(len(_X) - 1))
    alone = trees.Graph(_ROWS.astype(np.int32)[:, None], np.zeros((len(_X), 1)))
    tree = trees.spanning_tree(alone, chain, 1)
    linkage = trees.to_linkage(tree)
    condense(linkage, 5)
    trees.first_places(linkage, np.ones(2 * len(_X) - 1, np.int64))
    silhouettes(_X, "manhattan", trees.components(tree, 50)[None] % 2, _ROWS)
    ranks(Cloud(_X), _ROWS, alone.rows)
    Cloud(_X[:10]).pairs()


def _run(half: Callable[[], object], wait: bool) -> bool:
    try:
        with FileLock(home.folder("locks") / half.__name__, blocking=wait):
            half()
    except Timeout:
        return False
    return True


def warm(lane: str) -> None:
    if lane == "map":
        spaces.embed(_X, _search(), 2, 0.3, 0)
        return
    # Two workers that start together compile a half each, and then load the other's from numba's cache.
    taken = [half for half in (_search, _others) if not _run(half, wait=False)]
    for library in ("hdbscan", "sklearn.datasets"):  # and with them most of scikit-learn
        importlib.import_module(library)
    for half in taken:
        _run(half, wait=True)
