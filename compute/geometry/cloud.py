"""Points under a metric, and the one blocked scan over all their pairs.

Inside this package distances are *reduced*: squared for Euclidean (and for cosine, on unit rows), plain for
Manhattan. The scan works in float32 and yields lower bounds; whatever decides a result is then recomputed in
float64 from the points as given, so exact ties stay ties.
"""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numba import njit

from compute.threads import in_parallel

BLOCK = 256  # query rows in a tile
SPAN = 1024  # target rows in a tile; the two together stay in a core's own cache


@njit(nogil=True, cache=True, fastmath={"reassoc"}, forceinline=True)
def reduced_distance(x: np.ndarray, i: int, j: int, manhattan: bool) -> float:
    # One loop with no branch, so that it vectorises and numba counts no references to x.
    total, a, b = 0.0, np.uint64(i), np.uint64(j)
    for c in range(np.uint64(x.shape[1])):
        gap = abs(x[a, c] - x[b, c])
        total += gap * (1.0 if manhattan else gap)
    return total


@njit(nogil=True, cache=True, fastmath=True)
def _manhattan_tile(left: np.ndarray, right: np.ndarray, out: np.ndarray) -> None:
    """The last row of `right` and the last column of `left` hold each point's rounding allowance."""
    last = left.shape[1] - 1
    for i in range(left.shape[0]):
        row = out[i]
        for j in range(row.size):
            row[j] = -left[i, last] - right[last, j]
        for c in range(last):
            value, column = left[i, c], right[c]
            for j in range(row.size):
                row[j] += abs(value - column[j])


@njit(nogil=True, cache=True)
def _pairs_from(x: np.ndarray, manhattan: bool, first: int, stop: int, out: np.ndarray) -> None:
    """Span by span, so that the rows compared stay in cache."""
    n = len(x)
    for start in range(first, n, BLOCK):
        for i in range(first, stop):
            at = (i - first) * (2 * n - i - first - 1) // 2 - i - 1
            for j in range(max(start, i + 1), min(start + BLOCK, n)):
                out[at + j] = reduced_distance(x, i, j, manhattan)


class Cloud:
    def __init__(self, x: np.ndarray, metric: str = "euclidean"):
        x = np.asarray(x, dtype=np.float64)
        if metric == "cosine":
            lengths = np.linalg.norm(x, axis=1, keepdims=True)
            x = x / np.where(lengths > 0, lengths, 1)
        # A power of two rescales without rounding, and keeps float32 from overflowing.
        self.unit = 2.0 ** np.frexp(np.ptp(x, axis=0).max())[1]
        self.x = np.ascontiguousarray(x / self.unit)
        self.metric, self.manhattan = metric, metric == "manhattan"

    def __len__(self) -> int:
        return len(self.x)

    def distance(self, reduced: np.ndarray) -> np.ndarray:
        if self.metric == "cosine":
            return reduced * (self.unit**2 / 2)
        return (reduced if self.manhattan else np.sqrt(reduced)) * self.unit

    def reduced(self, distance: np.ndarray) -> np.ndarray:
        if self.metric == "cosine":
            return distance / (self.unit**2 / 2)
        return distance / self.unit if self.manhattan else (distance / self.unit) ** 2

    def distances_from(self, row: int) -> np.ndarray:
        gaps = self.x - self.x[row]
        return self.distance(np.abs(gaps).sum(axis=1) if self.manhattan else np.square(gaps).sum(axis=1))

    def pairs(self) -> np.ndarray:
        """Every distance, in the order of SciPy's pdist."""
        n = len(self.x)
        distances = np.empty(n * (n - 1) // 2)

        def fill(part: slice) -> None:
            first, stop = part.start, min(part.stop, n)
            piece = distances[first * (2 * n - first - 1) // 2 : stop * (2 * n - stop - 1) // 2]
            _pairs_from(self.x, self.manhattan, first, stop, piece)
            piece[:] = self.distance(piece)

        in_parallel(fill, blocks(n, 32))
        return distances

    @cached_property
    def rough(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The two float32 factors of a tile, and each point's share of the worst rounding error."""
        middle = np.median(self.x[:: len(self.x) // 200 + 1], axis=0)
        x = (self.x - middle).astype(np.float32)
        size = np.abs(x).sum(axis=1) if self.manhattan else np.einsum("ij,ij->i", x, x)
        slack = size * np.float32((x.shape[1] + 8) * 2.0**-22) + np.float32(1e-30)
        if self.manhattan:
            both = np.column_stack([x, slack])
            return both, both, slack
        ones = np.ones_like(size)
        return np.column_stack([x, size - slack, ones]), np.column_stack([-2 * x, ones, size - slack]), slack

    @cached_property
    def tree(self) -> tuple[Any, ...]:
        """A k-d tree as arrays: the order of rows, each node's first and last place in it, and its box."""
        from sklearn.neighbors import KDTree

        _, order, nodes, boxes = KDTree(self.x, leaf_size=16).get_arrays()
        parts = order, nodes["idx_start"], nodes["idx_end"], boxes[0], boxes[1]
        return tuple(np.array(part) for part in parts)

    def tiles(self, rows: np.ndarray, flipped: bool = False) -> Iterator[tuple[int, np.ndarray]]:
        """Lower bounds from `rows` to each span of all points, as (the span's start, rows x span).

        `flipped` gives span x rows. The tile is overwritten by the next one.
        """
        left, right, _ = self.rough
        queries, memory = left[rows], np.empty(len(rows) * SPAN, np.float32)
        for start in range(0, len(right), SPAN):
            a, b = queries, right[start : start + SPAN]
            if flipped:
                a, b = b, a
            tile = memory[: len(a) * len(b)].reshape(len(a), len(b))
            if self.manhattan:
                _manhattan_tile(a, np.ascontiguousarray(b.T), tile)
            else:
                np.matmul(a, b.T, out=tile)
            yield start, tile


def blocks(count: int, size: int = BLOCK) -> list[slice]:
    return [slice(start, start + size) for start in range(0, count, size)]
