"""A k-d tree over a few leading directions of the data. Distance along them is never more than the whole."""

from typing import NamedTuple

import numpy as np
from numba import njit

from compute.geometry.scan import allowances, rough

DIRECTIONS = 16


class Boxes(NamedTuple):
    """Rows are in the tree's order, and a row's number in that order is its *place*. Children follow their parent."""

    order: np.ndarray
    points: np.ndarray
    allowance: np.ndarray
    sketch: np.ndarray  # the points along the leading directions
    first: np.ndarray  # each node's first place
    stop: np.ndarray
    child: np.ndarray  # the first of its two children, or 0 for a leaf
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def around(cls, centred: np.ndarray, manhattan: bool) -> "Boxes":
        sketch, order = rough(_sketch(centred, manhattan)), np.arange(len(centred))
        nodes = _split(sketch, order, 24 if centred.shape[1] <= DIRECTIONS else 64)
        return cls(order, rough(centred[order]), allowances(centred, manhattan)[order], sketch, *nodes)


def _sketch(x: np.ndarray, manhattan: bool) -> np.ndarray:
    some = x[:: len(x) // 500 + 1]
    some = some - some.mean(axis=0)
    if manhattan or x.shape[1] <= 3:  # Manhattan distance does not survive a rotation
        return x[:, np.argsort(-np.abs(some).sum(axis=0))[:DIRECTIONS]]
    # Any orthonormal axes give the right answer. Two rounds of power iteration give nearly the best.
    axes = np.random.default_rng(0).normal(size=(x.shape[1], min(DIRECTIONS, x.shape[1])))
    for _ in range(2):
        axes = np.linalg.svd(some.T @ (some @ axes), full_matrices=False)[0]
    return x @ axes


@njit(nogil=True, cache=True)
def _split(sketch: np.ndarray, order: np.ndarray, leaf: int) -> tuple[np.ndarray, ...]:
    """Cut at the mean of the direction with most spread, which tends to fall between groups. Sorts in place."""
    n, dims = order.size, sketch.shape[1]
    first, stop, child = np.zeros(2 * n, np.int64), np.zeros(2 * n, np.int64), np.zeros(2 * n, np.int64)
    stop[0], node, count = n, 0, 1
    while node < count:
        a, b = first[node], stop[node]
        if b - a > leaf:
            step, widest, axis, middle = (b - a) // 32 + 1, -1.0, 0, 0.0
            for c in range(dims):
                mean = sketch[a:b:step, c].mean()
                spread = 0.0
                for at in range(a, b, step):
                    spread += (sketch[at, c] - mean) ** 2
                if spread > widest:
                    widest, axis, middle = spread, c, mean
            cut = a
            for at in range(a, b):
                if sketch[at, axis] < middle:
                    order[at], order[cut] = order[cut], order[at]
                    for c in range(dims):
                        sketch[at, c], sketch[cut, c] = sketch[cut, c], sketch[at, c]
                    cut += 1
            if cut in (a, b):  # identical rows
                cut = (a + b) // 2
            first[count], stop[count], first[count + 1], stop[count + 1] = a, cut, cut, b
            child[node] = count
            count += 2
        node += 1
    low, high = np.empty((count, dims), np.float32), np.empty((count, dims), np.float32)
    for node in range(count - 1, -1, -1):
        left = child[node]
        for c in range(dims):
            if left:
                low[node, c], high[node, c] = (
                    min(low[left, c], low[left + 1, c]),
                    max(high[left, c], high[left + 1, c]),
                )
            else:
                column = sketch[first[node] : stop[node], c]
                low[node, c], high[node, c] = column.min(), column.max()
    return first[:count], stop[:count], child[:count], low, high
