"""Distances that are given as a square, symmetric matrix. They need not be Euclidean, or even a metric."""

import numpy as np

from clusterdeck.compute.engine.threads import blocks
from clusterdeck.compute.geometry.graph import Graph
from clusterdeck.compute.geometry.trees import Edges

MOST_AXES = 50


class DistanceMatrix:
    """Stands in for a `PointSet`, and answers what the kernels answer for one."""

    def __init__(self, distances: np.ndarray):
        self.x = distances

    def __len__(self) -> int:
        return len(self.x)

    def distances_from(self, row: int) -> np.ndarray:
        return self.x[row]

    def pairs(self) -> np.ndarray:
        """Every distance, in the order of SciPy's pdist."""
        return np.concatenate([row[i + 1 :] for i, row in enumerate(self.x)])

    def neighbour_graph(self, k: int) -> Graph:
        """Ties go to the first row."""
        rows = np.empty((len(self), min(k, len(self))), np.int32)
        for part in blocks(len(self)):
            block = self.x[part].copy()
            np.fill_diagonal(block[:, part], -1)  # ahead of its copies
            rows[part] = np.argsort(block, axis=1, kind="stable")[:, :k]
        return Graph(rows, np.take_along_axis(self.x, rows, axis=1))

    def bridges(self, graph: Graph) -> Edges:
        """As `trees.bridges`: the spanning tree at the graph's full width, here by Prim's method."""
        n, core = len(self), graph.distances[:, -1]
        cheapest, partner, outside, row = np.full(n, np.inf), np.zeros(n, np.int32), np.ones(n, bool), 0
        for _ in range(n - 1):
            outside[row], cheapest[row] = False, np.inf
            weights = np.maximum(np.maximum(self.x[row], core), core[row])
            better = outside & (weights < cheapest)
            cheapest[better], partner[better] = weights[better], row
            row = int(cheapest.argmin())
        rows = np.arange(1, n, dtype=np.int32)
        return Edges(rows, partner[1:], self.x[rows, partner[1:]])

    def ranks(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """For each of `rows` and each of its `others`, the points that are nearer, the row itself counted."""
        return np.array(
            [(self.x[i] < self.x[i, some, None]).sum(axis=1) for i, some in zip(rows, others, strict=True)]
        )


def classical_scaling(distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points whose distances are near these (Torgerson 1952), and the mean squared distance to each row.

    Negative eigenvalues show how far from Euclidean the distances are. After the first two, an axis is kept only if
    it stands clear of them (Sibson 1979).
    """
    from scipy.sparse.linalg import eigsh

    inner = np.square(distances)
    means = inner.mean(axis=0)
    inner -= means
    inner -= (means - means.mean())[:, None]
    inner *= -0.5
    large = len(inner) > 10 * MOST_AXES and inner.any()
    values, vectors = eigsh(inner, MOST_AXES, tol=1e-8, rng=0) if large else np.linalg.eigh(inner)
    order = np.argsort(-values)
    clear = int((values > max(-1.5 * values.min(), 1e-4 * values.max())).sum())
    kept = order[: min(max(clear, 2), MOST_AXES)]
    sizes, vectors = np.where(values[kept] > 1e-12 * values.max(), values[kept], 0), vectors[:, kept]
    signs = np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(kept))])
    return vectors * signs * np.sqrt(sizes), means
