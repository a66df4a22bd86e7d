"""How far down a row's list of neighbours some other rows are."""

import numpy as np

from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.points import PointSet, reduced_distance
from clusterdeck.compute.geometry.scan import STRIDE, fill, margin, rough, stride
from clusterdeck.compute.geometry.simd import WIDTH, blank, choose, load, same, save


def ranks(point_set: PointSet, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each of `rows` and each of its `others`, the points that are clearly nearer, the row itself counted."""
    points, allowance = rough(point_set.x, point_set.manhattan)
    return np.vstack(
        in_parallel(
            lambda part: _count(
                rows[part], others[part], points, allowance, point_set.x, point_set.manhattan
            ),
            blocks(len(rows)),
        )
    )


@kernel()
def _count(
    rows: np.ndarray,
    others: np.ndarray,
    points: np.ndarray,
    allowance: np.ndarray,
    x: np.ndarray,
    manhattan: bool,
) -> np.ndarray:
    k, result = others.shape[1], np.empty(others.shape, np.int64)
    panel, near, limits, counts = blank(points.shape[1]), blank(STRIDE), blank(k), blank(k)
    for start in range(0, rows.size, WIDTH):
        mine, counts[:] = rows[start : start + WIDTH], 0
        fill(panel, points, mine)
        for lane, i in enumerate(mine):
            for at in range(k):
                gap = reduced_distance(x, i, others[start + lane, at], manhattan)
                limits[at, lane] = gap / (1 + margin(x.shape[1])) - allowance[i]
        for row in range(0, len(x), STRIDE):
            stride(panel, points, row, manhattan, same(np.inf), near)
            for j in range(min(STRIDE, len(x) - row)):
                for at in range(k):
                    count = load(counts, at)
                    save(counts, at, choose(load(near, j) <= load(limits, at), count + same(1.0), count))
        for lane in range(mine.size):
            for at in range(k):
                result[start + lane, at] = counts[at, lane]
    return result
