"""Ward's linkage in linear memory: each round merges all pairs that are each other's nearest."""

import numpy as np

from clusterdeck.compute.engine.steps import progress
from clusterdeck.compute.geometry import approximate
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.geometry.search import nearest
from clusterdeck.compute.geometry.trees import Edges, to_linkage

KEPT = 8  # candidates remembered for each cluster, so that losing its nearest rarely costs a new search
FEW_STALE = 10_000  # fewer clusters find theirs exactly in less time than it takes to make cells


def ward(x: np.ndarray, exact: bool = True) -> tuple[np.ndarray, float | None]:
    """SciPy's linkage matrix, and the least recall of its searches if any was approximate."""
    n, recalls = len(x), list[float | None]()
    member, positions = distinct_rows(x)  # one row of each cluster stands for it
    copies = np.flatnonzero(member[positions] != np.arange(n))
    merges = [(member[positions[copies]], copies, np.zeros(len(copies)))]
    centres = x[member] - np.median(x[member], axis=0).astype(np.float64)
    sizes, heights = np.bincount(positions).astype(float), np.zeros(len(member))
    found, costs = np.full((len(member), KEPT), -1), np.full((len(member), KEPT), np.inf)
    floor = np.zeros(len(member))  # no cluster outside the remembered ones costs less than this

    while len(member) > 1:
        progress(1 - len(member) / n)
        stale = np.flatnonzero(~(costs.min(axis=1) <= floor))
        if stale.size:
            point_set = PointSet(centres)
            if exact or len(stale) < FEW_STALE:
                rows, fresh = nearest(point_set, stale, KEPT, spread=0.5 / sizes)
            else:
                rows, fresh, recall = approximate.nearest(point_set, stale, KEPT, spread=0.5 / sizes)
                recalls.append(recall)
            found[stale], costs[stale] = rows[:, 1:], fresh[:, 1:] * point_set.unit**2
            floor[stale] = costs[stale, -1]
        every, pick = np.arange(len(member)), costs.argmin(axis=1)
        a, b = _mutual_pairs(found[every, pick], costs[every, pick])

        # Rounding must not put a merge below the merges that it builds on.
        heights[a] = np.maximum(np.sqrt(costs[a, pick[a]]), np.maximum(heights[a], heights[b]))
        merges.append((member[a], member[b], heights[a]))
        centres[a] += (centres[b] - centres[a]) * (sizes[b] / (sizes[a] + sizes[b]))[:, None]
        sizes[a] += sizes[b]

        # A merged cluster is never nearer to a third than its nearer half was, so the floors still hold.
        moved, target = np.zeros(len(member) + 1, bool), np.append(every, -1)
        moved[a], moved[b], target[b] = True, True, a
        found = target[found]
        i, at = np.nonzero(moved[found] & ~moved[:-1, None])
        j = found[i, at]
        gaps = centres[i] - centres[j]
        costs[i, at] = np.einsum("ij,ij->i", gaps, gaps) / (0.5 / sizes[i] + 0.5 / sizes[j])
        costs[a], floor[a] = np.inf, 0

        keep = target[:-1] == every
        found = np.append(np.cumsum(keep) - 1, -1)[found[keep]]
        member, centres, sizes, heights = member[keep], centres[keep], sizes[keep], heights[keep]
        costs, floor = costs[keep], floor[keep]

    a, b, heights = map(np.concatenate, zip(*merges, strict=True))
    order = np.argsort(heights, kind="stable")
    return to_linkage(Edges(a[order], b[order], heights[order])), min(filter(None, recalls), default=None)


def _mutual_pairs(partner: np.ndarray, cost: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Disjoint pairs in which neither side has a nearer cluster. Comparing costs keeps ties from stalling."""
    taken: set[int] = set()
    pairs = []
    hopeful = np.flatnonzero(cost <= cost[partner] * (1 + 1e-12))
    for i, j in zip(hopeful.tolist(), partner[hopeful].tolist(), strict=True):
        if i not in taken and j not in taken:
            taken.update((i, j))
            pairs.append(i)
    return np.array(pairs), partner[pairs]
