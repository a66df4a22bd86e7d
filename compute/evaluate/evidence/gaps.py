"""Two measures of a gap between groups: a valley along a line, and a neck in the neighbour graph."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from clusterdeck.compute.geometry.graph import neighbour_graph
from clusterdeck.compute.geometry.points import PointSet

BINS = 192
WINDOWS = np.array([3, 4, 6, 8, 12, 16, 24, 32, 48, 64])[:, None]  # in bins
LEAK = 0.2  # added to every cut, in rows' worth of links, so that a clean split is finite and grows with its size


def steadied(counts: np.ndarray) -> np.ndarray:
    """Counts on a scale where the difference of two has a variance of 1 (Anscombe)."""
    return np.sqrt(2 * counts + 0.75)


def valley(values: np.ndarray) -> float:
    """The deepest dip of a sliding count below the peaks on both its sides, in standard errors.

    With a single peak the expected count has no dip at any window width, however skewed the values are.
    """
    values = np.sort(values)
    trim = len(values) // 200  # a few far values must not squeeze the rest into one bin
    below = np.searchsorted(values, np.linspace(values[trim], values[-1 - trim], BINS + 1))
    below[-1] = len(values) - trim
    ends = np.arange(BINS + WINDOWS.max())
    counts = below[np.minimum(ends, BINS)] - below[np.clip(ends - WINDOWS, 0, BINS)]
    roots = steadied(counts)
    left, right = np.maximum.accumulate(roots, axis=1), np.maximum.accumulate(roots[:, ::-1], axis=1)[:, ::-1]
    return float((np.minimum(left, right) - roots).max())


def neighbour_links(x: np.ndarray, metric: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's links to its neighbours, weighing 1 in all, and less where long for the rows at both ends."""
    n = len(x)
    k = round(1.5 * np.log(n))  # about the fewest that keep one group connected
    line = metric == "haversine" and x.shape[1] == 1  # places on one great circle
    graph = neighbour_graph(PointSet(x, "euclidean" if line else metric), 2 * k + 1)
    ends, lengths = graph.rows[:, 1:], graph.distances[:, 1:]
    if metric == "cosine":
        lengths = np.sqrt(lengths)  # cosine distance is half a squared chord
    usual = np.maximum(lengths[:, :k].mean(axis=1), 1e-9 * lengths.max() or 1)
    weights = np.exp(-lengths / usual[:, None] * lengths / usual[ends]) + 1e-4  # an outlier stays attached
    weights /= weights.sum(axis=1, keepdims=True)
    return np.repeat(np.arange(n), ends.shape[1]), ends.ravel(), weights.ravel()


def neck(x: np.ndarray, metric: str) -> float:
    """The weight of the links on the smaller side of the best cut, over the weight of those that cross it.

    Cuts are tried along the graph's leading eigenvectors (Shi and Malik 2000).
    """
    n, (a, b, weights) = len(x), neighbour_links(x, metric)
    degree = 1 + np.bincount(b, weights, n)
    links = sparse.csr_array((weights / np.sqrt(degree[a] * degree[b]), (a, b)), shape=(n, n))
    _, vectors = eigsh(links + links.T, 4, which="LA", tol=1e-3, rng=0)
    best = 0.0
    for vector in vectors.T:
        order = np.argsort(vector / np.sqrt(degree))
        place = np.argsort(order)
        first, last = np.minimum(place[a], place[b]), np.maximum(place[a], place[b])
        crossing = (np.bincount(first, weights, n) - np.bincount(last, weights, n)).cumsum()
        inside = degree[order].cumsum() / 2
        best = max(best, (np.minimum(inside, n - inside) / (crossing + LEAK)).max())
    return float(best)
