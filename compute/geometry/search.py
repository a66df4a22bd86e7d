"""The exact nearest-point search behind neighbour graphs, spanning trees and Ward's linkage."""

import heapq
from typing import Any

import numpy as np
from numba import njit

from compute.geometry.boxes import Boxes
from compute.geometry.cloud import Cloud, blocks, reduced_distance
from compute.geometry.lanes import WIDTH, blank, choose, first_lane, larger, least, load, same, save, smaller
from compute.geometry.scan import STRIDE, add_gap, fill, margin, stride
from compute.threads import in_parallel

ROOM = 2000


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
    n, boxes = len(cloud), cloud.boxes
    order = boxes.order
    group = (order if group is None else group[order]).astype(np.int32)
    core = np.zeros(n) if core is None else core[order]
    spread = np.full(n, 0.5) if spread is None else spread[order]
    found = np.full((len(rows), k), -1, np.int32)
    costs = np.empty((len(rows), k))
    costs[:] = np.inf if bound is None else bound[:, None]
    place = np.empty(n, np.int64)
    place[order] = np.arange(n)
    turns = np.argsort(place[rows])  # rows that are close together share a panel
    places, summary = place[rows[turns]], _summarise(boxes, group, core, spread)
    in_parallel(
        lambda part: _search(
            turns[part],
            places[part],
            found,
            costs,
            cloud.x,
            cloud.manhattan,
            boxes,
            group,
            core,
            spread,
            *summary,
        ),
        blocks(len(rows), WIDTH * int(np.clip(len(rows) // (16 * WIDTH), 1, 32))),
        report,
    )
    return found, costs


@njit(nogil=True, cache=True)
def _summarise(
    boxes: Boxes, group: np.ndarray, core: np.ndarray, spread: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each node: its one group (or -1), its least core distance and its largest spread."""
    count = boxes.first.size
    only, lowest, most = np.empty(count, np.int32), np.empty(count), np.empty(count)
    for node in range(count - 1, -1, -1):
        a = boxes.child[node]
        if a > 0:
            only[node] = only[a] if only[a] == only[a + 1] else -1
            lowest[node], most[node] = min(lowest[a], lowest[a + 1]), max(most[a], most[a + 1])
            continue
        only[node], lowest[node], most[node] = group[boxes.first[node]], np.inf, 0.0
        for j in range(boxes.first[node], boxes.stop[node]):
            if group[j] != only[node]:
                only[node] = -1
            lowest[node], most[node] = min(lowest[node], core[j]), max(most[node], spread[j])
    return only, lowest, most


@njit(nogil=True, cache=True, forceinline=True)
def _to_box(panel: np.ndarray, low: np.ndarray, high: np.ndarray, node: int, manhattan: bool) -> Any:
    total, at = same(0.0), np.uint64(node)
    for c in range(np.uint64(low.shape[1])):
        own = load(panel, c)
        total = add_gap(total, own - smaller(larger(own, same(low[at, c])), same(high[at, c])), manhattan)
    return total


@njit(nogil=True, cache=True)
def _search(
    turns: np.ndarray, places: np.ndarray, found: np.ndarray, costs: np.ndarray, x: np.ndarray, manhattan: bool,
    boxes: Boxes, group: np.ndarray, core: np.ndarray, spread: np.ndarray,
    only: np.ndarray, lowest: np.ndarray, most: np.ndarray,
) -> None:  # fmt: skip
    order, points, allowance, sketch, first, stop, child, low, high = boxes
    k, widen = costs.shape[1], same(1 + margin(x.shape[1]))
    panel, outline, own, best = blank(points.shape[1]), blank(sketch.shape[1]), blank(5), blank(k)
    room = ROOM + 16 * k
    near, floors, noted = blank(STRIDE), blank(room + 64), np.empty(room + 64, np.int64)
    for start in range(0, turns.size, WIDTH):
        mine, turn = places[start : start + WIDTH], turns[start : start + WIDTH]
        fill(panel, points, mine)
        fill(outline, sketch, mine)
        for lane, i in enumerate(mine):
            own[0, lane], own[1, lane], own[2, lane], own[3, lane] = (
                spread[i],
                allowance[i],
                group[i],
                core[i],
            )
            own[4, lane] = costs[turn[lane], 0]
        spreads, allowed, groups, cores = load(own, 0), load(own, 1), load(own, 2), load(own, 3)
        limit = load(own, 4) * widen
        for at in range(k):
            save(best, at, limit)
        looking, count, waiting = (1 << mine.size) - 1, 0, [(np.float32(0), 0)]
        while waiting and looking:
            node = heapq.heappop(waiting)[1]
            reach = limit * widen * (spreads + same(most[node])) + allowed
            lanes = looking & (groups != same(only[node])) & (same(lowest[node]) <= limit)
            lanes &= _to_box(outline, low, high, node, manhattan) <= reach
            if lanes and child[node]:
                for below in range(child[node], child[node] + 2):
                    gaps = _to_box(outline, low, high, below, manhattan)
                    if lanes & (gaps <= reach):
                        heapq.heappush(waiting, (least(gaps), below))
            elif lanes:
                for row in range(first[node], stop[node], STRIDE):
                    if not lanes & (stride(panel, points, row, manhattan, near) <= reach):
                        continue
                    for j in range(row, min(row + STRIDE, stop[node])):
                        gaps, share, dense = load(near, j - row), spreads + same(spread[j]), same(core[j])
                        floor = larger((gaps - allowed) / share, dense) / widen
                        hopeful = lanes & (floor <= limit) & (groups != same(group[j]))
                        if hopeful:
                            save(floors, count, choose(hopeful, floor, same(np.nan)))
                            noted[count] = j
                            count += 1
                            ceiling = larger((gaps + allowed) / share, larger(dense, cores)) * widen
                            limit = _sink(best, choose(hopeful, ceiling, same(np.inf)))
                    reach = limit * widen * (spreads + same(most[node])) + allowed
            if count >= room or not waiting:
                for entry in range(count):
                    j, hopeful = noted[entry], looking & (load(floors, entry) <= limit)
                    while hopeful:
                        lane = first_lane(hopeful)
                        hopeful &= hopeful - 1
                        i, q = mine[lane], turn[lane]
                        cost = reduced_distance(x, order[i], order[j], manhattan) / (spread[i] + spread[j])
                        _insert(found, costs, q, order[j], max(cost, core[i], core[j]))
                        if costs[q, k - 1] <= core[i]:
                            looking &= ~(1 << lane)
                count = 0


@njit(nogil=True, cache=True, forceinline=True)
def _sink(best: np.ndarray, value: Any) -> Any:
    """Put a value into each lane's sorted column, which loses its largest. Returns the new largest."""
    kept = value
    for at in range(len(best)):
        old = load(best, at)
        kept, value = smaller(old, value), larger(old, value)
        save(best, at, kept)
    return kept


@njit(nogil=True, cache=True, forceinline=True)
def _insert(found: np.ndarray, costs: np.ndarray, q: int, j: int, cost: float) -> None:
    at = costs.shape[1] - 1
    if cost < costs[q, at]:
        while at > 0 and costs[q, at - 1] > cost:
            costs[q, at], found[q, at] = costs[q, at - 1], found[q, at - 1]
            at -= 1
        costs[q, at], found[q, at] = cost, j
