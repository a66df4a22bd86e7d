"""Compiling ahead: every kernel is run once on a few made-up rows, so that no job or request waits for it."""

import importlib
from collections.abc import Callable

import numpy as np
from filelock import FileLock, Timeout

from clusterdeck.compute.engine import config
from clusterdeck.compute.geometry import trees
from clusterdeck.compute.geometry.condensed import condense
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.geometry.ranks import ranks
from clusterdeck.compute.geometry.silhouette import silhouettes
from clusterdeck.compute.spaces.embedding import embed

_X = np.random.default_rng(0).normal(size=(100, 3))
_ROWS = np.arange(len(_X))


def _search() -> trees.Graph:
    return trees.neighbour_graph(PointSet(_X), 10)


def _others() -> None:
    chain = trees.Edges(_ROWS[:-1], _ROWS[1:], np.ones(len(_X) - 1))
    alone = trees.Graph(_ROWS.astype(np.int32)[:, None], np.zeros((len(_X), 1)))
    tree = trees.spanning_tree(alone, chain, 1)
    linkage = trees.to_linkage(tree)
    condense(linkage, 5)
    trees.first_positions(linkage, np.ones(2 * len(_X) - 1, np.int64))
    silhouettes(_X, "manhattan", [trees.components(tree, 50) % 2], _ROWS)
    ranks(PointSet(_X), _ROWS, alone.rows)
    PointSet(_X[:10]).pairs()


def _run(half: Callable[[], object], wait: bool) -> bool:
    try:
        with FileLock(config.folder("locks") / half.__name__, blocking=wait):
            half()
    except Timeout:
        return False
    return True


def warm(queue: str) -> None:
    if queue == "map":
        embed(_X, _search(), 2, 0.3, 0)
        return
    # Two workers that start together compile a half each, and then load the other's from numba's cache.
    taken = [half for half in (_search, _others) if not _run(half, wait=False)]
    for library in ("hdbscan", "sklearn.datasets"):  # and with them most of scikit-learn
        importlib.import_module(library)
    for half in taken:
        _run(half, wait=True)
