"""Points under a metric.

Inside this package distances are *reduced*: squared for Euclidean (and for cosine, on unit rows), plain for
Manhattan, and the squared chord for haversine, which ranks places as the arc does. Whatever decides a result is
computed in float64 from the points as given, so exact ties stay ties.
"""

from functools import cached_property

import numpy as np

from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry import sphere
from clusterdeck.compute.geometry.boxes import Boxes
from clusterdeck.compute.geometry.compiled import kernel

SPAN = 256


@kernel(fastmath={"reassoc"}, forceinline=True)
def reduced_distance(x: np.ndarray, i: int, j: int, manhattan: bool) -> float:
    # One loop with no branch, so that it vectorises and numba counts no references to x.
    total, a, b = 0.0, np.uint64(i), np.uint64(j)
    for c in range(np.uint64(x.shape[1])):
        gap = abs(x[a, c] - x[b, c])
        total += gap * (1.0 if manhattan else gap)
    return total


@kernel()
def _pairs_from(x: np.ndarray, manhattan: bool, first: int, stop: int, out: np.ndarray) -> None:
    """Span by span, so that the rows compared stay in cache."""
    n = len(x)
    for start in range(first, n, SPAN):
        for i in range(first, stop):
            at = (i - first) * (2 * n - i - first - 1) // 2 - i - 1
            for j in range(max(start, i + 1), min(start + SPAN, n)):
                out[at + j] = reduced_distance(x, i, j, manhattan)


class PointSet:
    def __init__(self, x: np.ndarray, metric: str = "euclidean"):
        self.x = np.array(sphere.lifted(x) if metric == "haversine" else x, np.float64, order="C")
        if metric == "cosine":
            lengths = np.sqrt(np.einsum("ij,ij->i", self.x, self.x))
            self.x /= np.where(lengths > 0, lengths, 1)[:, None]
        # A power of two rescales without rounding, and keeps float32 from overflowing.
        self.unit = 2.0 ** np.frexp(np.ptp(self.x, axis=0).max())[1]
        self.x /= self.unit
        self.metric, self.manhattan = metric, metric == "manhattan"

    def __len__(self) -> int:
        return len(self.x)

    def distance(self, reduced: np.ndarray) -> np.ndarray:
        """Converts in place."""
        if self.metric in ("euclidean", "haversine"):
            np.sqrt(reduced, out=reduced)
        reduced *= self.unit**2 / 2 if self.metric == "cosine" else self.unit
        if self.metric == "haversine":
            reduced[:] = sphere.arc(reduced)
        return reduced

    def reduced(self, distance: np.ndarray) -> np.ndarray:
        if self.metric == "cosine":
            return distance / (self.unit**2 / 2)
        if self.metric == "haversine":
            distance = sphere.chord(distance)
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
            self.distance(piece)

        in_parallel(fill, blocks(n, 32))
        return distances

    @cached_property
    def boxes(self) -> Boxes:
        return Boxes.around(self.x, self.manhattan)
