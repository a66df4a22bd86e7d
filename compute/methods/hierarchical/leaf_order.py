"""The data beside its dendrogram: distances and features in leaf order, and the cophenetic correlation."""

import numpy as np

from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.methods.hierarchical.merging import SMALL, dendrogram, pair_distances
from clusterdeck.compute.spaces.space import Space


def _in_order(space: Space, linkage: str, positions: np.ndarray) -> np.ndarray:
    """The square of distances between these points, in their order."""
    from scipy.spatial.distance import squareform

    back = np.argsort(np.argsort(positions))
    return squareform(pair_distances(space, linkage, np.sort(positions)))[np.ix_(back, back)]


@step("Ordering the distances by the tree", lambda space, linkage, most: 0.01)
def ordered_distances(space: Space, linkage: str, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` points, evenly spaced in leaf order, and the square of their distances."""
    order = dendrogram(space, linkage).order
    positions = order[np.unique(np.linspace(0, len(order), most, endpoint=False).astype(int))]
    return positions, _in_order(space, linkage, positions)


@step("Comparing the tree with the distances", lambda space, linkage: min(len(space), SMALL) ** 2 * 6e-8)
def cophenetic(space: Space, linkage: str) -> float | None:
    """How well merge heights follow distances, over all pairs of up to SMALL seeded rows."""
    from scipy.spatial.distance import squareform

    whole, n = dendrogram(space, linkage), len(space)
    positions = seeded_rows(n, SMALL)
    # Two leaves meet at the highest of the merges that stand between them.
    between = np.empty(n - 1)
    between[whole.start[whole.merges[:, 1].astype(int)] - 1] = whole.heights
    steps = np.maximum.reduceat(between[: positions[-1]], positions[:-1])
    heights = np.concatenate([np.maximum.accumulate(steps[i:]) for i in range(len(steps))])
    distances = squareform(_in_order(space, linkage, whole.order[positions]), checks=False)
    return float(np.corrcoef(heights, distances)[0, 1]) if np.ptp(heights) and np.ptp(distances) else None


@step("Ordering the features by the tree", lambda prep, *_: prepared(prep).x.size * 1e-8)
def stripes(prep: Preparation, space: Space, linkage: str, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Runs of rows in leaf order: where each starts, and its mean of each feature in standard deviations."""
    x = prepared(prep).x[dendrogram(space, linkage).order]
    starts = np.unique(np.linspace(0, len(x), most, endpoint=False).astype(int))
    means = np.add.reduceat(x, starts) / np.diff(starts, append=len(x))[:, None]
    return starts, (means - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0, dtype=float), 1)
