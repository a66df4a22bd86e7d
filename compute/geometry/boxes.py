"""A k-d tree over the leading directions of the data. Distance along them is never more than the whole."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.scan import LEADING, rough

LEAF = 256  # the most rows in a leaf: scanning them costs little more than deciding not to
SORTED = 16  # leaves are split further, down to this, only to put close rows side by side
ROTATED = 128  # wider data only has its leading directions taken out and put in front


class Boxes(NamedTuple):
    """Rows are in the tree's order, and a row's number in that order is its *place*. Children follow their parent."""

    order: np.ndarray
    points: np.ndarray
    allowance: np.ndarray
    first: np.ndarray  # each node's first place
    stop: np.ndarray
    child: np.ndarray  # the first of its two children, or 0 for a leaf
    low: np.ndarray
    high: np.ndarray

    @classmethod
    def around(cls, x: np.ndarray, manhattan: bool) -> "Boxes":
        (points, allowance), order = rough(x, manhattan, leading_first(x, manhattan)), np.arange(len(x))
        nodes = _split(points, order)
        return cls(order, points, allowance[order], *nodes)


def leading_first(x: np.ndarray, manhattan: bool) -> Callable[[np.ndarray], np.ndarray]:
    """A change of columns that keeps the distances, and puts those with most spread first."""
    some = x[:: len(x) // 500 + 1]
    some = some - some.mean(axis=0)
    if manhattan or x.shape[1] <= 3:  # Manhattan distance does not survive a rotation
        widest = np.argsort(-np.abs(some).sum(axis=0))
        return lambda rows: rows[:, widest]
    if x.shape[1] <= ROTATED:
        every = np.linalg.eigh(some.T @ some)[1][:, ::-1].copy()
        return lambda rows: rows @ every
    # Any orthonormal axes would do. Two rounds of power iteration give nearly the best.
    axes = np.random.default_rng(0).normal(size=(x.shape[1], LEADING))
    for _ in range(2):
        axes = np.linalg.svd(some.T @ (some @ axes), full_matrices=False)[0]
    return lambda rows: np.hstack([along := rows @ axes, rows - along @ axes.T])


@kernel()
def _split(points: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, ...]:
    """Sorts `points` and `order` in place, and returns the nodes."""
    n, dims = order.size, min(LEADING, points.shape[1])
    first, stop, child = np.empty(2 * n, np.int64), np.empty(2 * n, np.int64), np.empty(2 * n, np.int64)
    first[0], stop[0], node, count = 0, n, 0, 1
    while node < count:
        a, b, child[node] = first[node], stop[node], 0
        if b - a > LEAF:
            cut = _cut(points, order, a, b, dims)
            first[count], stop[count], first[count + 1], stop[count + 1] = a, cut, cut, b
            child[node], count = count, count + 2
        else:
            runs = [(a, b)]
            for a, b in runs:
                if b - a > SORTED:
                    cut = _cut(points, order, a, b, dims)
                    runs.append((a, cut))
                    runs.append((cut, b))
        node += 1
    low, high = np.empty((count, dims), np.float32), np.empty((count, dims), np.float32)
    for node in range(count - 1, -1, -1):
        a, b, lows, highs = first[node], stop[node], points, points
        if child[node]:
            a, b, lows, highs = child[node], child[node] + 2, low, high
        for c in range(dims):
            low[node, c], high[node, c] = np.inf, -np.inf
        for at in range(a, b):
            for c in range(dims):
                low[node, c], high[node, c] = min(low[node, c], lows[at, c]), max(high[node, c], highs[at, c])
    return first[:count], stop[:count], child[:count], low, high


@kernel()
def _cut(points: np.ndarray, order: np.ndarray, a: int, b: int, dims: int) -> int:
    """Part the rows at the mean of the column with most spread, which tends to fall between groups."""
    some, widest, axis, middle = range(a, b, (b - a) // 32 + 1), -1.0, 0, 0.0
    for c in range(dims):
        mean = spread = 0.0
        for at in some:
            mean += points[at, c]
        mean /= len(some)
        for at in some:
            spread += (points[at, c] - mean) ** 2
        if spread > widest:
            widest, axis, middle = spread, c, mean
    left, right = a, b - 1
    while left <= right:
        if points[left, axis] < middle:
            left += 1
        elif points[right, axis] >= middle:
            right -= 1
        else:
            order[left], order[right] = order[right], order[left]
            for c in range(np.uint64(points.shape[1])):
                points[left, c], points[right, c] = points[right, c], points[left, c]
    return left if a < left < b else (a + b) // 2  # identical rows are halved
