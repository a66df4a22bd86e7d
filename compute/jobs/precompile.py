"""Compiling ahead: every kernel is run once on a few made-up rows, so that no job or request waits for it."""

import importlib
from collections.abc import Callable, Sequence

import numpy as np
from filelock import FileLock, Timeout

from clusterdeck.compute.engine import config
from clusterdeck.compute.geometry import trees
from clusterdeck.compute.geometry.condensed import condense
from clusterdeck.compute.geometry.fuzzy import fuzzy_graph
from clusterdeck.compute.geometry.graph import Graph, neighbour_graph
from clusterdeck.compute.geometry.modularity import leiden
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.geometry.ranks import ranks
from clusterdeck.compute.geometry.silhouette import silhouettes
from clusterdeck.compute.spaces.embedding import embed

LAYOUTS = (100, 1100)  # rows. UMAP has a loop of its own for up to 1,024, and the default data has more.

_X = np.random.default_rng(0).normal(size=(100, 3))
_ROWS = np.arange(len(_X))


def _search() -> Graph:
    return neighbour_graph(PointSet(_X), 10)


def _ring(rows: int, width: int) -> Graph:
    """A neighbour graph that needs no search."""
    steps = np.arange(width)
    return Graph(((np.arange(rows)[:, None] + steps) % rows).astype(np.int32), np.tile(steps / 1, (rows, 1)))


def _communities() -> None:
    leiden(fuzzy_graph(_ring(len(_X), 3), 3), 1.0, 1, 0)


def _others() -> None:
    chain = trees.Edges(_ROWS[:-1], _ROWS[1:], np.ones(len(_X) - 1))
    alone = _ring(len(_X), 1)
    tree = trees.spanning_tree(alone, chain, 1)
    linkage = trees.to_linkage(tree)
    silhouettes(_X, "manhattan", [trees.components(tree, 50) % 2], _ROWS)
    condense(linkage, 5)
    trees.first_positions(linkage, np.ones(2 * len(_X) - 1, np.int64))
    ranks(PointSet(_X), _ROWS, alone.rows)
    PointSet(_X[:10]).pairs()


def _run(part: Callable[[], object], wait: bool = True) -> bool:
    """One process compiles a part, and the others load it afterwards. False if it was not waited for."""
    try:
        with FileLock(config.folder("locks") / part.__name__, blocking=wait):
            part()
    except Timeout:
        return False
    return True


def _import_libraries() -> None:
    for library in ("hdbscan", "sklearn.datasets"):  # and with them most of scikit-learn
        importlib.import_module(library)


def for_fits() -> None:
    """All but UMAP."""
    _import_libraries()
    for part in (_communities, _search, _others):
        _run(part)


def for_maps(sizes: Sequence[int] = LAYOUTS) -> None:
    for rows in sizes:
        x = np.random.default_rng(0).normal(size=(rows, 3))
        embed(x, _ring(rows, 10), 2, 0.3, 0)


def for_worker(queue: str) -> None:
    """Of two that start together, one is ready as soon as the opening page can be had. The other compiles the rest."""
    if queue == "map":
        for_maps(LAYOUTS[-1:])
    elif _run(_search, wait=False):
        for_fits()
    else:
        _run(_others)
        _import_libraries()
        _run(_search)
