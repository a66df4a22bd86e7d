"""The approximate search: `Cells`, with the least effort that finds nearly all true neighbours of a sample."""

from typing import NamedTuple

import numpy as np

from clusterdeck.compute.engine.sampling import shuffled_rows
from clusterdeck.compute.geometry import search
from clusterdeck.compute.geometry.cells import FULL_EFFORT, Cells
from clusterdeck.compute.geometry.points import PointSet

RECALL_AT = 15  # neighbours
AIM, LEAST = 0.98, 0.95  # the recall that the effort is chosen for, and that under which the search is exact
SAMPLE = 1000  # rows to choose the effort on, and as many others to measure the recall on
LEAST_EFFORT, HALVINGS = 0.02, 6


class Found(NamedTuple):
    """As `search.nearest` returns them. The recall is None if that exact search was used."""

    rows: np.ndarray
    costs: np.ndarray
    recall: float | None


def _recall(costs: np.ndarray, true: np.ndarray) -> float:
    """The share of the true neighbours that were found. One that ties with the last of them is as good."""
    return float((costs[:, 1 : true.shape[1]] <= true[:, -1:] * (1 + 1e-12)).mean())


def tuned(point_set: PointSet, cells: Cells, rows: np.ndarray, k: int) -> tuple[float, float]:
    """The least effort that reaches AIM on a sample of at least two `rows`, and its recall on another."""
    sample = rows[shuffled_rows(len(rows), 2 * SAMPLE)]
    true = search.nearest(point_set, sample, min(k, RECALL_AT), spread=cells.spread)[1]

    def recall(effort: float, half: int) -> float:
        return _recall(cells.nearest(sample[half::2], k, effort)[1], true[half::2])

    low, high = LEAST_EFFORT, FULL_EFFORT
    for _ in range(HALVINGS):
        middle = (low * high) ** 0.5
        low, high = (low, middle) if recall(middle, 0) >= AIM else (middle, high)
    return high, recall(high, 1)


def nearest(
    point_set: PointSet,
    rows: np.ndarray,
    k: int,
    members: np.ndarray | None = None,
    spread: np.ndarray | None = None,
    report: bool = False,
) -> Found:
    """For each of at least two `rows`, about the k cheapest other `members`, of which there must be so many."""
    cells = Cells(point_set, members, spread)
    effort, recall = tuned(point_set, cells, rows, k)
    if recall < LEAST:  # as where rows differ only in digits that float32 lacks
        return Found(*search.nearest(point_set, rows, k, spread=spread, report=report), None)
    return Found(*cells.nearest(rows, k, effort, report), recall)
