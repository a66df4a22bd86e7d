"""The one scan over pairs: rough float32 distances from a panel of rows, one in each lane, to a few rows at a time."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.simd import ROOMY, WIDTH, load, same, save, size, smaller

STRIDE = 4 if ROOMY else 2  # enough sums to keep a core busy, and few enough for its registers
LEADING = 16  # columns that are tried first
MARGIN = 1e-5  # the relative error that is allowed for beside the absolute one


class Rough(NamedTuple):
    points: np.ndarray  # centred, with spare rows for the last stride to run into
    allowance: np.ndarray  # the absolute error of distances from each, which comes from rounding it


def middle_of(x: np.ndarray) -> np.ndarray:
    """What to centre on. Outliers must not move it, or the rest would lose digits."""
    some = x[:: len(x) // 100 + 1]
    return np.sort(some, axis=0)[len(some) // 2]


def rough(x: np.ndarray, manhattan: bool, turn: Callable[[np.ndarray], np.ndarray] = np.asarray) -> Rough:
    """`turn` may change the columns in any way that keeps the distances."""
    middle, points = middle_of(x), np.zeros((len(x) + STRIDE, turn(x[:1]).shape[1]), np.float32)

    def convert(part: slice) -> None:
        points[:-STRIDE][part] = turn(x[part] - middle)

    in_parallel(convert, blocks(len(x), 200_000 // x.shape[1] + 1), report=False)
    if manhattan:
        return Rough(points, np.abs(points).sum(axis=1, dtype=float) * 2.0**-22 + 1e-35)
    return Rough(points, np.einsum("ij,ij->i", points, points).astype(float) * (2.0**-44 / MARGIN) + 1e-35)


@kernel(forceinline=True)
def margin(dims: int) -> float:
    """The relative error of a rough distance, and of the few operations on it."""
    return 2 * MARGIN + dims * 2.0**-23


@kernel()
def fill(panel: np.ndarray, points: np.ndarray, rows: np.ndarray) -> None:
    """Lanes beyond the last row repeat it."""
    for lane in range(WIDTH):
        for c in range(points.shape[1]):
            panel[c, lane] = points[rows[min(lane, rows.size - 1)], c]


@kernel(forceinline=True)
def add_gap(total: Any, gap: Any, manhattan: bool) -> Any:
    return total + size(gap) if manhattan else total + gap * gap


@kernel(forceinline=True)
def stride(
    panel: np.ndarray, points: np.ndarray, row: int, manhattan: bool, reach: Any, out: np.ndarray
) -> bool:
    """Put the distances to STRIDE rows in `out`, or give up once all are beyond reach."""
    a = b = c = d = same(0.0)
    # Unsigned indices need no test for a negative.
    i, j, k, m = np.uint64(row), np.uint64(row + 1), np.uint64(row + 2), np.uint64(row + 3)
    done, upto = 0, LEADING
    while done < points.shape[1]:
        for column in range(np.uint64(done), np.uint64(min(upto, points.shape[1]))):
            own = load(panel, column)
            a = add_gap(a, own - same(points[i, column]), manhattan)
            b = add_gap(b, own - same(points[j, column]), manhattan)
            if STRIDE == 4:
                c = add_gap(c, own - same(points[k, column]), manhattan)
                d = add_gap(d, own - same(points[m, column]), manhattan)
        closest = smaller(smaller(a, b), smaller(c, d)) if STRIDE == 4 else smaller(a, b)
        if not closest <= reach:
            return False
        done, upto = upto, upto + upto // 2
    save(out, 0, a)
    save(out, 1, b)
    if STRIDE == 4:
        save(out, 2, c)
        save(out, 3, d)
    return True
