"""Mutual-reachability spanning trees, and linkages made from edges."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from clusterdeck.compute.engine.sampling import shuffled_rows
from clusterdeck.compute.engine.steps import progress
from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.graph import Graph, place_in_group
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.geometry.search import nearest

SCOUTS, SCOUTING_ROUNDS = 512, 4


class Edges(NamedTuple):
    a: np.ndarray
    b: np.ndarray
    length: np.ndarray


def bridges(point_set: PointSet, graph: Graph) -> Edges:
    """The few edges that, added to the graph, make it hold a spanning tree for every min_samples it covers.

    They come from the tree at the graph's full width (Neto et al. 2022, CORE-SG). That is Boruvka's method on
    the graph's edges, with a search only from points whose unlisted edges could beat their component's best.
    For an approximate graph, only a few of those points look (`_scout`).
    """
    n = len(point_set)
    core = graph.distances[:, -1].copy()
    reduced_core = point_set.reduced(core)
    forest = _Forest(graph, core)
    floor = core.copy()  # no unlisted edge that leaves a point's component is lighter than this
    while forest.count > 1:
        best = forest.lightest()
        unsure = floor < best[forest.group]
        waiting = np.zeros(n, bool)
        waiting[forest.group[unsure]] = True
        if forest.merge(~waiting):
            continue
        progress(1 - np.log(forest.count) / np.log(n))
        # The largest component need not look: the others will find it.
        largest = np.bincount(forest.group).argmax()
        rows = np.flatnonzero(unsure & (forest.group != largest))
        if graph.recall is not None and len(rows) > SCOUTS:
            _scout(point_set, forest, rows, reduced_core)
            floor[rows] = np.maximum(floor[rows], forest.lightest()[forest.group[rows]])
            continue
        bound = best[forest.group[rows]]
        found, costs = nearest(point_set, rows, 1, forest.group, reduced_core, bound=point_set.reduced(bound))
        hit = found[:, 1] >= 0
        floor[rows] = np.where(hit, point_set.distance(costs[:, 1]), bound)
        forest.add(Edges(rows[hit], found[hit, 1], floor[rows[hit]]))
        floor[rows[hit]] = np.maximum(floor[rows[hit]], np.maximum(core[rows[hit]], core[found[hit, 1]]))
    a, b, _ = forest.edges()
    new = ~(graph.rows[a] == b[:, None]).any(axis=1)
    gaps = point_set.x[a[new]] - point_set.x[b[new]]
    return Edges(
        a[new], b[new], point_set.distance((np.abs(gaps) if point_set.manhattan else gaps**2).sum(axis=1))
    )


def _scout(point_set: PointSet, forest: "_Forest", rows: np.ndarray, core: np.ndarray) -> None:
    """Add light edges out of the components of `rows`, from a number of searches that does not grow with them.

    Some rows of each find their nearest in another component. Those look back, and so do the neighbours of the
    rows with the lightest edges, so that the two ends close in on each other. `core` is reduced.
    """
    group, asked = forest.group, np.zeros(len(core), bool)
    each = max(1, SCOUTS // len(np.unique(group[rows])))
    rows = rows[shuffled_rows(len(rows), len(rows))]
    for _ in range(SCOUTING_ROUNDS):
        rows = rows[place_in_group(group[rows]) < each]
        found, costs = nearest(point_set, rows, 1, group, core)
        asked[rows], ends, lengths = True, found[:, 1], point_set.distance(costs[:, 1])
        forest.add(Edges(rows, ends, lengths))
        order = np.argsort(lengths, kind="stable")
        leaders = order[place_in_group(group[rows[order]]) == 0]
        around = forest.graph.rows[np.append(rows[leaders], ends[leaders])].T.ravel()
        rows = pd.unique(np.append(ends[order], around))
        if not (rows := rows[~asked[rows]]).size:
            break


def spanning_tree(graph: Graph, extra: Edges, min_samples: int) -> Edges:
    """The minimum spanning tree under max(distance, both core distances), lightest edge first."""
    core = graph.distances[:, min_samples - 1].copy()
    forest = _Forest(graph, core)
    forest.add(extra)
    everyone = np.ones(len(core), bool)
    while forest.count > 1:
        forest.lightest()
        forest.merge(everyone)
    a, b, length = forest.edges()
    weight = np.maximum(length, np.maximum(core[a], core[b]))
    order = np.lexsort((length, weight))  # ties go by plain distance, so that row order hardly matters
    return Edges(a[order], b[order], weight[order])


class _Forest:
    """Boruvka's method in progress, over the edges of a graph and some more."""

    def __init__(self, graph: Graph, core: np.ndarray):
        n = len(core)
        self.graph, self.core, self.count = graph, core, n
        self.group = np.arange(n, dtype=np.int32)
        self.next = np.ones(n, np.int32)  # each row's first neighbour that may be in another component
        self.extra = Edges(np.empty(0, np.int32), np.empty(0, np.int32), np.empty(0))
        self.ends, self.lengths = np.empty((n, 2), np.int32), np.empty(n)
        self.taken, self.taken_lengths = np.empty((n - 1, 2), np.int32), np.empty(n - 1)

    def add(self, edges: Edges) -> None:
        self.extra = Edges(
            *(np.append(old, new.astype(old.dtype)) for old, new in zip(self.extra, edges, strict=True))
        )

    def lightest(self) -> np.ndarray:
        self.weights = np.full(len(self.core), np.inf)
        _lightest(
            *self.graph[:2],
            *self.extra,
            self.core,
            self.group,
            self.next,
            self.weights,
            self.ends,
            self.lengths,
        )
        return self.weights

    def merge(self, ready: np.ndarray) -> bool:
        before, n = self.count, len(self.core)
        chosen = np.flatnonzero(ready & np.isfinite(self.weights))
        done = _merge(chosen, self.ends, self.lengths, self.group, self.taken, self.taken_lengths, n - before)
        self.count = n - done
        return self.count < before

    def edges(self) -> Edges:
        return Edges(self.taken[:, 0], self.taken[:, 1], self.taken_lengths)


@kernel(inline="always")
def _offer(
    i: int, j: int, length: float, core: np.ndarray, group: np.ndarray,
    weights: np.ndarray, ends: np.ndarray, lengths: np.ndarray,
) -> None:  # fmt: skip
    weight = max(length, core[i], core[j])
    for g in (group[i], group[j]):
        if weight < weights[g] or (weight == weights[g] and length < lengths[g]):
            weights[g], lengths[g], ends[g, 0], ends[g, 1] = weight, length, i, j


@kernel()
def _lightest(
    rows: np.ndarray, distances: np.ndarray, a: np.ndarray, b: np.ndarray, length: np.ndarray, core: np.ndarray,
    group: np.ndarray, following: np.ndarray, weights: np.ndarray, ends: np.ndarray, lengths: np.ndarray,
) -> None:  # fmt: skip
    """Find each component's lightest edge to another."""
    for i in range(rows.shape[0]):
        while following[i] < rows.shape[1] and group[rows[i, following[i]]] == group[i]:
            following[i] += 1
        for at in range(following[i], rows.shape[1]):
            if group[rows[i, at]] != group[i]:
                _offer(i, rows[i, at], distances[i, at], core, group, weights, ends, lengths)
    for e in range(a.size):
        if group[a[e]] != group[b[e]]:
            _offer(a[e], b[e], length[e], core, group, weights, ends, lengths)


@kernel(inline="always")
def find_root(parent: np.ndarray, i: int) -> int:
    while parent[i] != i:
        parent[i] = parent[parent[i]]
        i = parent[i]
    return i


@kernel()
def _merge(
    chosen: np.ndarray, ends: np.ndarray, lengths: np.ndarray, group: np.ndarray,
    taken: np.ndarray, taken_lengths: np.ndarray, done: int,
) -> int:  # fmt: skip
    for g in chosen:
        a, b = find_root(group, ends[g, 0]), find_root(group, ends[g, 1])
        if a != b:
            group[max(a, b)] = min(a, b)
            taken[done, 0], taken[done, 1], taken_lengths[done] = ends[g, 0], ends[g, 1], lengths[g]
            done += 1
    for i in range(group.size):
        group[i] = find_root(group, i)
    return done


def to_linkage(edges: Edges) -> np.ndarray:
    """SciPy's linkage matrix from a spanning tree's edges, lightest first."""
    n = len(edges.a) + 1
    linkage = np.empty((n - 1, 4))
    linkage[:, 2] = edges.length
    _number(edges.a.astype(np.int64), edges.b.astype(np.int64), np.arange(2 * n - 1), linkage)
    return linkage


@kernel()
def _number(a: np.ndarray, b: np.ndarray, parent: np.ndarray, linkage: np.ndarray) -> None:
    n = a.size + 1
    for e in range(n - 1):
        left, right = find_root(parent, a[e]), find_root(parent, b[e])
        parent[left] = parent[right] = n + e
        linkage[e, 0], linkage[e, 1] = min(left, right), max(left, right)
        linkage[e, 3] = (1.0 if left < n else linkage[left - n, 3]) + (
            1.0 if right < n else linkage[right - n, 3]
        )


@kernel()
def first_positions(linkage: np.ndarray, size: np.ndarray) -> np.ndarray:
    """Where each node's rows start when the leaves are laid out from left to right."""
    start = np.zeros(size.size, np.int64)
    for merge in range(len(linkage) - 1, -1, -1):
        node, left, right = len(linkage) + 1 + merge, int(linkage[merge, 0]), int(linkage[merge, 1])
        start[left], start[right] = start[node], start[node] + size[left]
    return start


def components(edges: Edges, count: int) -> np.ndarray:
    """Join a spanning tree's first `count` edges. Each row gets the number of its component's first row."""
    group, ends = np.arange(len(edges.a) + 1, dtype=np.int32), np.column_stack(edges[:2]).astype(np.int32)
    _merge(np.arange(count), ends, edges.length, group, np.empty_like(ends), np.empty(len(ends)), 0)
    return group
