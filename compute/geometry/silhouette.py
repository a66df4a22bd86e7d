"""Silhouettes of many labelings from one pass over all pairs."""

from collections.abc import Callable
from typing import Any

import numpy as np

from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.points import PointSet, reduced_distance
from clusterdeck.compute.geometry.scan import STRIDE, fill, rough, stride
from clusterdeck.compute.geometry.simd import WIDTH, blank, choose, first_lane, larger, load, root, same, save
from clusterdeck.compute.geometry.sphere import RADIUS

BLUR = 1e3  # a rough distance within this many allowances of zero is measured again

Adder = Callable[[np.ndarray, np.ndarray], None]  # (queries, sums), as `_add_up` takes them


def silhouettes(x: np.ndarray, metric: str, labelings: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """One value for each labeling and row. Noise, rows not in `rows` and single clusters get NaN.

    If the metric is precomputed, x holds the distances.
    """
    result = np.full(labelings.shape, np.nan, np.float32)
    useful = np.flatnonzero(labelings.max(axis=1) > 0)
    if not useful.size:
        return result
    # Sorted like this, rows that agree in every labeling are summed once for all of them.
    order = np.lexsort(labelings[useful])
    order = order[(labelings[useful][:, order] >= 0).any(axis=0)]
    labels = labelings[useful][:, order]
    starts = np.append(0, np.cumsum(labels.max(axis=1) + 1))
    slots = np.ascontiguousarray(np.where(labels >= 0, labels + starts[:-1, None], -1).T, np.int32)
    sizes = np.bincount(slots[slots >= 0], minlength=starts[-1])
    add_up = (_from_matrix if metric == "precomputed" else _from_points)(x, metric, order, slots)
    wanted = np.flatnonzero(np.isin(order, rows))

    def score(part: slice) -> None:
        queries = wanted[part]
        sums, every = np.zeros((starts[-1], len(queries))), np.arange(len(queries))
        add_up(queries, sums)
        means = sums / sizes[:, None]
        for column, labeling in enumerate(useful):
            own = slots[queries, column]
            inside = sums[own, every] / np.maximum(sizes[own] - 1, 1)
            others = means[starts[column] : starts[column + 1]]
            others[np.maximum(own - starts[column], 0), every] = np.inf
            outside = others.min(axis=0)
            values = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
            result[labeling, order[queries]] = np.where(own < 0, np.nan, np.where(sizes[own] > 1, values, 0))

    in_parallel(score, blocks(len(wanted)))
    return result


def _from_points(x: np.ndarray, metric: str, order: np.ndarray, slots: np.ndarray) -> Adder:
    point_set, ends = PointSet(x[order], metric), np.append((slots[1:] != slots[:-1]).any(axis=1), True)
    points, allowance = rough(point_set.x, point_set.manhattan)
    bend = point_set.unit / (2 * RADIUS) if metric == "haversine" else 0.0
    terms = point_set.x, point_set.manhattan, metric == "euclidean", float(bend)
    return lambda queries, sums: _add_up(queries, points, allowance, slots, ends, *terms, sums)


def _from_matrix(x: np.ndarray, metric: str, order: np.ndarray, slots: np.ndarray) -> Adder:
    from scipy import sparse

    places, labelings = np.nonzero(slots >= 0)
    cells = slots[places, labelings], order[places]
    members = sparse.csr_array((np.ones(len(places)), cells), (slots.max() + 1, len(x)))
    return lambda queries, sums: np.copyto(sums, members @ x[order[queries]].T)


@kernel(forceinline=True)
def _arcsine(value: Any) -> Any:
    """To float32's precision, with the polynomial of Cephes's asinf."""
    small = value <= same(0.5)
    square = choose(small, value * value, larger(same(0.5) - same(0.5) * value, same(0.0)))
    series = same(4.2163199048e-2) * square + same(2.4181311049e-2)
    series = (series * square + same(4.5470025998e-2)) * square + same(7.4953002686e-2)
    angle = ((series * square + same(1.6666752422e-1)) * square + same(1.0)) * root(square)
    return choose(small, angle, same(np.pi / 2) - angle - angle)


@kernel()
def _add_up(
    queries: np.ndarray, points: np.ndarray, allowance: np.ndarray, slots: np.ndarray, ends: np.ndarray,
    x: np.ndarray, manhattan: bool, squared: bool, bend: float, sums: np.ndarray,
) -> None:  # fmt: skip
    """Sum the distances from each query to the rows in each slot. `bend` is 1 / a sphere's diameter, or 0."""
    panel, near, spare = blank(points.shape[1]), blank(STRIDE), blank(1)
    for start in range(0, queries.size, WIDTH):
        mine = queries[start : start + WIDTH]
        fill(panel, points, mine)
        for lane, i in enumerate(mine):
            spare[0, lane] = allowance[i] * BLUR
        used, blurred, running = (1 << mine.size) - 1, load(spare, 0), same(0.0)
        for row in range(0, len(x), STRIDE):
            stride(panel, points, row, manhattan, same(np.inf), near)
            for j in range(row, min(row + STRIDE, len(x))):
                close = used & (load(near, j - row) <= blurred)
                while close:
                    lane = first_lane(close)
                    close &= close - 1
                    near[j - row, lane] = reduced_distance(x, mine[lane], j, manhattan)
                if bend:
                    running = running + _arcsine(root(load(near, j - row)) * same(bend))
                else:
                    running = running + (root(load(near, j - row)) if squared else load(near, j - row))
                if ends[j] or j % 256 == 255:  # a long sum in float32 would lose digits
                    save(spare, 0, running)
                    running = same(0.0)
                    for slot in slots[j]:
                        if slot >= 0:
                            for lane in range(np.uint64(mine.size)):
                                sums[np.uint64(slot), np.uint64(start) + lane] += spare[0, lane]
