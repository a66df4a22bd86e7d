"""The one scan over pairs: rough float32 distances from a panel of rows, one in each lane, to four rows at a time."""

from typing import Any

import numpy as np
from numba import njit

from compute.geometry.lanes import WIDTH, load, same, save, size, smaller

STRIDE = 4
MARGIN = 1e-5  # with `allowances`, the relative error of a rough distance; wide rows add their length's share


def rough(centred: np.ndarray) -> np.ndarray:
    """In float32, with spare rows for the last stride to run into."""
    points = np.zeros((len(centred) + STRIDE, centred.shape[1]), np.float32)
    points[: len(centred)] = centred
    return points


def allowances(centred: np.ndarray, manhattan: bool) -> np.ndarray:
    """The absolute error of rough distances from each row, which comes from rounding its coordinates."""
    if manhattan:
        return np.abs(centred).sum(axis=1) * 2.0**-22 + 1e-35
    return np.einsum("ij,ij->i", centred, centred) * (2.0**-44 / MARGIN) + 1e-35


@njit(nogil=True, cache=True, forceinline=True)
def margin(dims: int) -> float:
    return 2 * MARGIN + dims * 2.0**-23


@njit(nogil=True, cache=True)
def fill(panel: np.ndarray, points: np.ndarray, rows: np.ndarray) -> None:
    """Lanes beyond the last row repeat it."""
    for lane in range(WIDTH):
        for c in range(points.shape[1]):
            panel[c, lane] = points[rows[min(lane, rows.size - 1)], c]


@njit(nogil=True, cache=True, forceinline=True)
def add_gap(total: Any, gap: Any, manhattan: bool) -> Any:
    return total + size(gap) if manhattan else total + gap * gap


@njit(nogil=True, cache=True, forceinline=True)
def stride(panel: np.ndarray, points: np.ndarray, row: int, manhattan: bool, out: np.ndarray) -> Any:
    """Put the distances to four rows in `out`, and return their least. Four sums at once keep the processor busy."""
    a = b = c = d = same(0.0)
    i, j, k, m = np.uint64(row), np.uint64(row + 1), np.uint64(row + 2), np.uint64(row + 3)
    for column in range(np.uint64(points.shape[1])):
        own = load(panel, column)
        a = add_gap(a, own - same(points[i, column]), manhattan)
        b = add_gap(b, own - same(points[j, column]), manhattan)
        c = add_gap(c, own - same(points[k, column]), manhattan)
        d = add_gap(d, own - same(points[m, column]), manhattan)
    save(out, 0, a)
    save(out, 1, b)
    save(out, 2, c)
    save(out, 3, d)
    return smaller(smaller(a, b), smaller(c, d))
