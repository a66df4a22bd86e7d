"""The old rows that are nearest to new ones.

A small table is searched whole. A large one is cut into cells, and a row is compared with the rows in and around its
own cell, so that the time for a row hardly grows with the table. A copy of an old row always finds that row.
"""

from typing import NamedTuple

import numpy as np

from clusterdeck.compute.engine.threads import blocks, in_parallel

CANDIDATES, CANDIDATES_PER_DIM = 1024, 100
CELL, MOST_CELLS = 256, 512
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


def _centres(old: np.ndarray) -> np.ndarray:
    """A few rounds of k-means on a sample."""
    count = min(len(old) // CELL, MOST_CELLS)
    some = old[np.random.default_rng(0).permutation(len(old))[: 40 * count]].astype(float)
    centres = some[:count]
    for _ in range(3):
        cells, sums = _everywhere(centres, some, 1).points[:, 0], np.zeros_like(centres)
        np.add.at(sums, cells, some)
        sizes = np.bincount(cells, minlength=len(centres))
        centres = sums[sizes > 0] / sizes[sizes > 0, None]
    return centres


def nearest(old: np.ndarray, new: np.ndarray, k: int, manhattan: bool = False) -> Near:
    """For each new row, of which there is at least one. No row's answer depends on the other new rows."""
    k, enough = min(k, len(old)), max(CANDIDATES, CANDIDATES_PER_DIM * old.shape[1])
    if len(old) <= 3 * enough:
        return _everywhere(old, new, k, manhattan)
    centres = _centres(old)
    old_cells, new_cells = (_everywhere(centres, x, 1).points[:, 0] for x in (old, new))
    shifted = old - (middle := old.mean(axis=0, dtype=float))
    lengths = np.square(shifted).sum(axis=1)
    found = Near(np.empty((len(new), k), np.int32), np.empty((len(new), k)))

    def search(cell: int) -> None:
        around = np.argpartition(lengths - 2 * (shifted @ (centres[cell] - middle)), enough)[:enough]
        candidates, rows = np.union1d(around, np.flatnonzero(old_cells == cell)), new_cells == cell
        near = _among(old[candidates], new[rows], k, manhattan)
        found.points[rows], found.distances[rows] = candidates[near.points], near.distances

    in_parallel(search, np.unique(new_cells).tolist())
    return found
