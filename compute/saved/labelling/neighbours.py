"""The old rows that are nearest to new ones.

They are exact unless the old table is large: then the search is the approximate one that makes neighbour graphs, with
its effort chosen on old rows. A copy of an old row always finds that row.
"""

from typing import NamedTuple

import numpy as np

from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry.approximate import tuned
from clusterdeck.compute.geometry.cells import FULL_EFFORT, Cells
from clusterdeck.compute.geometry.points import PointSet

EXACT_ROWS, EXACT_ROWS_PER_DIM = 30_000, 300
FEW_ROWS, FEW_PAIRS = 1000, 200_000_000  # up to either, comparing all pairs beats compiling a search
PAIRS = 1 << 17  # that are ranked at once, to stay in the processor's cache


class Near(NamedTuple):
    """Both are (new rows, k), nearest first."""

    points: np.ndarray
    distances: np.ndarray


def smallest(costs: np.ndarray, k: int) -> np.ndarray:
    """The columns of each row's k least costs, which are overwritten. For a small k this beats partitioning."""
    found, rows = np.empty((len(costs), k), np.int32), np.arange(len(costs))
    for place in range(k):
        found[:, place] = costs.argmin(axis=1)
        costs[rows, found[:, place]] = np.inf
    return found


def _among(old: np.ndarray, new: np.ndarray, k: int, manhattan: bool) -> Near:
    """Exactly, by comparing every pair."""
    from scipy.spatial.distance import cdist

    middle = old.mean(axis=0, dtype=float)
    old, new = old - middle, new - middle
    terms = np.vstack([-2 * old.T, np.square(old).sum(axis=1)])
    padded = np.column_stack([new, np.ones(len(new))])
    found, distances = np.empty((len(new), k), np.int32), np.empty((len(new), k))
    for part in blocks(len(new), max(32, PAIRS // len(old))):
        found[part] = smallest(cdist(new[part], old, "cityblock") if manhattan else padded[part] @ terms, k)
        gaps = old[found[part]] - new[part, None]
        distances[part] = (
            np.abs(gaps).sum(axis=2) if manhattan else np.einsum("ijk,ijk->ij", gaps, gaps) ** 0.5
        )
    return Near(found, distances)


def _everywhere(old: np.ndarray, new: np.ndarray, k: int, manhattan: bool = False) -> Near:
    parts = in_parallel(lambda part: _among(old, new[part], k, manhattan), blocks(len(new), 8192))
    return Near(*map(np.concatenate, zip(*parts, strict=True)))


def nearest(old: np.ndarray, new: np.ndarray, k: int, manhattan: bool = False) -> Near:
    """For each new row, of which there is at least one. No row's answer depends on the other new rows."""
    k, exact = min(k, len(old)), len(old) <= max(EXACT_ROWS, EXACT_ROWS_PER_DIM * old.shape[1])
    if len(old) <= FEW_ROWS or (exact and len(old) * len(new) <= FEW_PAIRS):
        return _everywhere(old, new, k, manhattan)
    point_set = PointSet(old, "manhattan" if manhattan else "euclidean")
    cells = Cells(point_set)
    effort = FULL_EFFORT if exact else tuned(point_set, cells, np.arange(len(old)), k)[0]
    found, costs = cells.nearest_to(new / point_set.unit, k, effort)
    return Near(found, point_set.distance(costs))
