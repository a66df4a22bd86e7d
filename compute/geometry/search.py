"""The exact nearest-point search behind neighbour graphs, spanning trees and Ward's linkage."""

import numpy as np
from numba import njit

from compute.geometry.cloud import Cloud, blocks, reduced_distance
from compute.threads import in_parallel

CHUNK = 64


def uses_tree(rows: int, dims: int) -> bool:
    return rows > 2000 * 2 ** max(dims - 4, 0) and dims <= 10


def nearest(
    cloud: Cloud,
    rows: np.ndarray,
    k: int = 1,
    group: np.ndarray | None = None,
    core: np.ndarray | None = None,
    spread: np.ndarray | None = None,
    bound: np.ndarray | None = None,
    report: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """For each of `rows`, the k cheapest points of another group that cost less than its bound.

    The cost from i to j is max(reduced distance / (spread[i] + spread[j]), core[i], core[j]). The defaults make
    that the reduced distance. Returns (points, costs); a place that stays empty holds -1 and the bound.
    """
    n = len(cloud)
    group = (np.arange(n) if group is None else group).astype(np.int32)
    core = np.zeros(n) if core is None else core
    spread = np.full(n, 0.5) if spread is None else spread
    rows = rows.astype(np.int64)
    found = np.full((len(rows), k), -1, np.int32)
    costs = np.empty((len(rows), k))
    costs[:] = np.inf if bound is None else bound[:, None]
    problem: tuple = cloud.x, cloud.manhattan, group, core, spread

    if uses_tree(*cloud.x.shape):
        tree = cloud.tree
        summary: tuple = _summarise(tree[0], tree[1], tree[2], group, core, spread)
        place = np.empty(n, np.int64)
        place[tree[0]] = np.arange(n)
        turns = np.argsort(place[rows])  # neighbours in a row walk the same nodes
        in_parallel(
            lambda part: _walk(turns[part], rows, found, costs, *problem, *tree, *summary),
            blocks(len(rows), 4096),
            report,
        )
        return found, costs

    wide = spread.astype(np.float32)
    _ = cloud.rough  # built once, before the threads start

    def scan(part: slice) -> None:
        for start, tile in cloud.tiles(rows[part]):
            _sift(tile, start, wide, rows[part], found[part], costs[part], *problem)

    in_parallel(scan, blocks(len(rows)), report)
    return found, costs


@njit(nogil=True, cache=True, inline="always")
def _insert(found: np.ndarray, costs: np.ndarray, q: int, j: int, cost: float) -> None:
    at = costs.shape[1] - 1
    while at > 0 and costs[q, at - 1] > cost:
        costs[q, at], found[q, at] = costs[q, at - 1], found[q, at - 1]
        at -= 1
    costs[q, at], found[q, at] = cost, j


@njit(nogil=True, cache=True)
def _sift(
    tile: np.ndarray, start: int, wide: np.ndarray, rows: np.ndarray, found: np.ndarray, costs: np.ndarray,
    x: np.ndarray, manhattan: bool, group: np.ndarray, core: np.ndarray, spread: np.ndarray,
) -> None:  # fmt: skip
    last, width = costs.shape[1] - 1, tile.shape[1]
    for q in range(rows.size):
        i = rows[q]
        own, reach = group[i], wide[i]
        for first in range(0, width, CHUNK):
            if costs[q, last] <= core[i]:
                break
            limit = np.float32(costs[q, last] * 1.00001)
            stop = min(first + CHUNK, width)
            # Unsigned indices let the compiler vectorise this test, which most chunks fail.
            hopeful = False
            for t in range(np.uint64(first), np.uint64(stop)):
                u = t + np.uint64(start)
                hopeful |= (tile[q, t] <= limit * (reach + wide[u])) & (group[u] != own)
            if not hopeful:
                continue
            for c in range(first, stop):
                j = start + c
                if tile[q, c] <= limit * (reach + wide[j]) and group[j] != own and core[j] < costs[q, last]:
                    cost = max(
                        reduced_distance(x, i, j, manhattan) / (spread[i] + spread[j]), core[i], core[j]
                    )
                    if cost < costs[q, last]:
                        _insert(found, costs, q, j, cost)
                        limit = np.float32(costs[q, last] * 1.00001)


@njit(nogil=True, cache=True)
def _summarise(
    order: np.ndarray,
    first: np.ndarray,
    stop: np.ndarray,
    group: np.ndarray,
    core: np.ndarray,
    spread: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each node: its one group (or -1), its least core distance and its largest spread."""
    count = first.size
    only, least, most = np.empty(count, np.int32), np.empty(count), np.empty(count)
    for node in range(count - 1, -1, -1):
        a, b = 2 * node + 1, 2 * node + 2
        if a < count:
            only[node] = only[a] if only[a] == only[b] else -1
            least[node], most[node] = min(least[a], least[b]), max(most[a], most[b])
            continue
        only[node], least[node], most[node] = group[order[first[node]]], np.inf, 0.0
        for j in order[first[node] : stop[node]]:
            if group[j] != only[node]:
                only[node] = -1
            least[node], most[node] = min(least[node], core[j]), max(most[node], spread[j])
    return only, least, most


@njit(nogil=True, cache=True)
def _walk(
    turns: np.ndarray, rows: np.ndarray, found: np.ndarray, costs: np.ndarray,
    x: np.ndarray, manhattan: bool, group: np.ndarray, core: np.ndarray, spread: np.ndarray,
    order: np.ndarray, first: np.ndarray, stop: np.ndarray, low: np.ndarray, high: np.ndarray,
    only: np.ndarray, least: np.ndarray, most: np.ndarray,
) -> None:  # fmt: skip
    last = costs.shape[1] - 1
    nodes, floors = np.empty(128, np.int64), np.empty(128)
    for q in turns:
        i = rows[q]
        nodes[0], floors[0], top = 0, 0.0, 1
        while top:
            top -= 1
            node = nodes[top]
            if max(floors[top], core[i], least[node]) >= costs[q, last] or only[node] == group[i]:
                continue
            if 2 * node + 1 >= first.size:
                for at in range(first[node], stop[node]):
                    j = order[at]
                    if group[j] != group[i]:
                        cost = reduced_distance(x, i, j, manhattan) / (spread[i] + spread[j])
                        cost = max(cost, core[i], core[j])
                        if cost < costs[q, last]:
                            _insert(found, costs, q, j, cost)
                continue
            for child in range(2 * node + 1, 2 * node + 3):
                floor = 0.0
                for c in range(x.shape[1]):
                    gap = max(low[child, c] - x[i, c], x[i, c] - high[child, c], 0.0)
                    floor += gap if manhattan else gap * gap
                nodes[top], floors[top] = child, floor / (spread[i] + most[child])
                top += 1
            if floors[top - 1] > floors[top - 2]:  # the nearer child goes first
                nodes[top - 1], nodes[top - 2] = nodes[top - 2], nodes[top - 1]
                floors[top - 1], floors[top - 2] = floors[top - 2], floors[top - 1]
