"""UMAP's weighting of a neighbour graph (McInnes, Healy and Melville 2018), without importing UMAP."""

from typing import Any

import numpy as np

from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry.graph import Graph

HALVINGS = 20


def fuzzy_graph(graph: Graph, k: int) -> Any:
    """A symmetric (rows, rows) CSR array of weights from 0 to 1, over each row's k nearest, itself counted.

    A row's nearest neighbour weighs 1, and the others fall off so that all add up to log2(k). So sparse and dense
    regions count alike.
    """
    from scipy import sparse

    n = len(graph.rows)
    if k < 2:
        return sparse.csr_array((n, n))
    parts = in_parallel(lambda part: _weights(graph.distances[part, 1:k]), blocks(n, 4096), report=False)
    starts = np.arange(n + 1, dtype=np.int32) * (k - 1)
    one_way = sparse.csr_array(
        (np.vstack(parts, dtype=float).ravel(), graph.rows[:, 1:k].ravel(), starts), (n, n)
    )
    back = one_way.T.tocsr()
    return one_way + back - one_way * back


def _weights(distances: np.ndarray) -> np.ndarray:
    n, k = len(distances), distances.shape[1] + 1
    nearest = np.where(distances > 0, distances, np.inf).min(axis=1, keepdims=True)
    beyond = np.maximum(distances - nearest, 0)
    beyond = (beyond / np.maximum(beyond.max(axis=1, keepdims=True), 1e-300)).astype(np.float32)
    # Each row's rate of decay, by bisection on a log scale.
    low, high = np.full((n, 1), -3, np.float32), np.full((n, 1), 9, np.float32)
    for _ in range(HALVINGS):
        middle = (low + high) / 2
        weights = np.exp(-beyond * np.exp(middle))
        heavy = weights.sum(axis=1, keepdims=True) > np.log2(k)
        low, high = np.where(heavy, middle, low), np.where(heavy, high, middle)
    return weights
