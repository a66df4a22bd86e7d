"""The exact nearest-point search behind neighbour graphs, spanning trees and Ward's linkage.

A panel of nearby rows visits the tree's boxes, nearest first. Rough distances give each cost a floor and a ceiling.
A point is noted if its floor is under the k-th least ceiling so far, and measured exactly if it still is at the end.
"""

import heapq
from typing import Any, NamedTuple

import numpy as np

from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry.boxes import LEAF, Boxes
from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.points import PointSet, reduced_distance
from clusterdeck.compute.geometry.scan import STRIDE, add_gap, fill, margin, stride
from clusterdeck.compute.geometry.simd import (
    WIDTH,
    blank,
    choose,
    first_lane,
    larger,
    least,
    load,
    nudge,
    same,
    save,
    smaller,
)

NOTES = 4096  # a power of two, since a ceiling carries the number of its note in its last bits


class _Terms(NamedTuple):
    """The terms of the cost, for each place in the tree. A node has its one group (or -1) and its extremes."""

    group: np.ndarray
    core: np.ndarray
    spread: np.ndarray


def nearest(
    point_set: PointSet,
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
    that the reduced distance. Returns (points, costs), with the row itself first, at no cost. A place that
    stays empty holds -1 and the bound.
    """
    n, boxes, order = len(point_set), point_set.boxes, point_set.boxes.order
    terms = _Terms(
        (order if group is None else group[order]).astype(np.float32),  # exact up to 16 million rows
        np.zeros(n) if core is None else core[order],
        np.full(n, 0.5) if spread is None else spread[order],
    )
    bounds = np.full(len(rows), np.inf) if bound is None else bound
    found, costs = np.empty((len(rows), k + 1), np.int32), np.empty((len(rows), k + 1))
    place = np.empty(n, np.int64)
    place[order] = np.arange(n)
    turns = np.argsort(place[rows])  # rows that are close together share a panel
    positions, nodes = place[rows[turns]], _summarise(boxes, terms)
    in_parallel(
        lambda part: _search(
            turns[part],
            positions[part],
            bounds,
            found,
            costs,
            point_set.x,
            point_set.manhattan,
            boxes,
            terms,
            nodes,
        ),
        blocks(len(rows), WIDTH * int(np.clip(len(rows) // (16 * WIDTH), 1, 32))),
        report,
    )
    return found, costs


@kernel()
def _summarise(boxes: Boxes, terms: _Terms) -> _Terms:
    count = boxes.first.size
    group, core, spread = np.empty(count, np.float32), np.empty(count), np.empty(count)
    for node in range(count - 1, -1, -1):
        first, stop, parts = boxes.first[node], boxes.stop[node], terms
        if boxes.child[node]:
            first, stop, parts = boxes.child[node], boxes.child[node] + 2, _Terms(group, core, spread)
        group[node], core[node], spread[node] = parts.group[first], np.inf, 0.0
        for j in range(first, stop):
            if parts.group[j] != group[node]:
                group[node] = -1
            core[node], spread[node] = min(core[node], parts.core[j]), max(spread[node], parts.spread[j])
    return _Terms(group, core, spread)


@kernel()
def _search(
    turns: np.ndarray, positions: np.ndarray, bounds: np.ndarray, found: np.ndarray, costs: np.ndarray,
    x: np.ndarray, manhattan: bool, boxes: Boxes, terms: _Terms, nodes: _Terms,
) -> None:  # fmt: skip
    order, points, allowance, first, stop, child, low, high = boxes
    group, core, spread = terms
    widen = same(1 + margin(points.shape[1]))
    panel, own, near = blank(points.shape[1]), blank(5), blank(STRIDE)
    ceilings, floors, noted = blank(costs.shape[1] - 1), blank(NOTES), np.empty(NOTES, np.int64)
    for start in range(0, turns.size, WIDTH):
        mine, turn = positions[start : start + WIDTH], turns[start : start + WIDTH]
        fill(panel, points, mine)
        for lane, i in enumerate(mine):
            own[0, lane], own[1, lane], own[2, lane] = group[i], core[i], spread[i]
            own[3, lane], own[4, lane] = allowance[i], bounds[turn[lane]]
            found[turn[lane], 0], costs[turn[lane], 0] = order[i], 0
            for at in range(1, costs.shape[1]):
                found[turn[lane], at], costs[turn[lane], at] = -1, bounds[turn[lane]]
        groups, cores, spreads, allowed = load(own, 0), load(own, 1), load(own, 2), load(own, 3)
        limit = load(own, 4) * widen
        for at in range(len(ceilings)):
            save(ceilings, at, limit)
        looking, count, filled = (1 << mine.size) - 1, 0, np.ones(WIDTH, np.int64)
        waiting = [(np.float32(0), 0)]
        while waiting and looking:
            node = heapq.heappop(waiting)[1]
            lanes = looking & (groups != same(nodes.group[node])) & (same(nodes.core[node]) <= limit)
            widest = widen * (spreads + same(nodes.spread[node]))
            reach = choose(lanes, limit * widest + allowed, same(-1.0))
            lanes = _to_box(panel, low, high, node, manhattan) <= reach
            if lanes and child[node]:
                for below in range(child[node], child[node] + 2):
                    gaps = _to_box(panel, low, high, below, manhattan)
                    if gaps <= reach:
                        heapq.heappush(waiting, (least(gaps), below))
            elif lanes:
                for row in range(first[node], stop[node], STRIDE):
                    if not stride(panel, points, row, manhattan, reach, near):
                        continue
                    for j in range(row, min(row + STRIDE, stop[node])):
                        gaps, share, dense = load(near, j - row), spreads + same(spread[j]), same(core[j])
                        hopeful = lanes & (groups != same(group[j])) & (dense <= limit)
                        hopeful &= gaps <= limit * widen * share + allowed
                        if hopeful:
                            floor = larger((gaps - allowed) / share, dense) / widen
                            ceiling = larger((gaps + allowed) / share, larger(dense, cores)) * widen
                            save(floors, count, choose(hopeful, floor, same(np.nan)))
                            noted[count], count = j, count + 1
                            limit = _sink(
                                ceilings, choose(hopeful, nudge(ceiling, NOTES - 1, count), same(np.inf))
                            )
                    reach = choose(lanes, limit * widest + allowed, same(-1.0))
            if count > NOTES - LEAF or not waiting:
                looking = _settle(
                    looking, noted[:count], floors, ceilings, mine, turn, filled,
                    found, costs, x, manhattan, order, terms,
                )  # fmt: skip
                count = 0


@kernel(forceinline=True)
def _to_box(panel: np.ndarray, low: np.ndarray, high: np.ndarray, node: int, manhattan: bool) -> Any:
    total, at = same(0.0), np.uint64(node)
    for c in range(np.uint64(low.shape[1])):
        own = load(panel, c)
        total = add_gap(total, own - smaller(larger(own, same(low[at, c])), same(high[at, c])), manhattan)
    return total


@kernel(forceinline=True)
def _sink(ceilings: np.ndarray, value: Any) -> Any:
    """Put a value into each lane's sorted column, which loses its largest. Returns the new largest."""
    kept = above = same(0.0)
    for at in range(len(ceilings)):
        old = load(ceilings, at)
        kept, above = smaller(old, larger(above, value)), old
        save(ceilings, at, kept)
    return kept


@kernel()
def _settle(
    looking: int, noted: np.ndarray, floors: np.ndarray, ceilings: np.ndarray, mine: np.ndarray, turn: np.ndarray,
    filled: np.ndarray, found: np.ndarray, costs: np.ndarray, x: np.ndarray, manhattan: bool, order: np.ndarray,
    terms: _Terms,
) -> int:  # fmt: skip
    """Measure the noted points that can still count. Returns the lanes that a cheaper point may yet exist for."""
    last, (_, core, spread) = len(ceilings), terms

    def measure(note: int, lane: int) -> None:
        i, j, q = mine[lane], noted[note], turn[lane]
        cost = max(
            reduced_distance(x, order[i], order[j], manhattan) / (spread[i] + spread[j]), core[i], core[j]
        )
        floors[note, lane] = np.nan
        row = order[j]  # ties go to the first row, so that the tree's shape has no say
        if cost < costs[q, last] or (cost == costs[q, last] and row < found[q, last]):
            at, filled[lane] = filled[lane], min(filled[lane] + 1, last)
            while costs[q, at - 1] > cost or (at > 1 and costs[q, at - 1] == cost and found[q, at - 1] > row):
                costs[q, at], found[q, at] = costs[q, at - 1], found[q, at - 1]
                at -= 1
            costs[q, at], found[q, at] = cost, row

    # Taken in the order of their ceilings, points hardly need sorting.
    numbers = ceilings.view(np.int32)
    for lane in range(mine.size):
        for at in range(last):
            note = numbers[at, lane] & (NOTES - 1)
            if note < noted.size and floors[note, lane] <= ceilings[last - 1, lane]:
                measure(note, lane)
        if costs[turn[lane], last] <= core[mine[lane]]:
            looking &= ~(1 << lane)
    for note in range(noted.size):
        close = looking & (load(floors, note) <= load(ceilings, last - 1))
        while close:
            measure(note, first_lane(close))
            close &= close - 1
    return looking
