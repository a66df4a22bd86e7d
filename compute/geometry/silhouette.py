"""Silhouettes of many labelings from one pass over all pairs."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import joblib
import numpy as np

from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.points import PointSet, reduced_distance
from clusterdeck.compute.geometry.scan import STRIDE, fill, rough, stride
from clusterdeck.compute.geometry.simd import WIDTH, blank, choose, first_lane, larger, load, root, same, save
from clusterdeck.compute.geometry.sphere import RADIUS

BLUR = 1e3  # a rough distance within this many allowances of zero is measured again
SUMS_BYTES = 600e6  # for all threads together
WINDOW = 256  # rows; a longer sum in float32 would lose digits

Adder = Callable[[np.ndarray, np.ndarray], None]  # (queries, sums), as `_add_up` takes them
# From rows to (labelings, rows) of slots: their clusters' numbers among those of all labelings, or -1.
Slots = Callable[[np.ndarray], np.ndarray]


def queries_at_once(clusters: int) -> int:
    """Each query has a sum for every cluster of every labeling, and a sweep of a large table has millions."""
    fitting = int(SUMS_BYTES / (8 * max(clusters, 1) * joblib.cpu_count()))
    return 256 if fitting >= 4096 else min(max(fitting // 8 * 8, 8), WIDTH)


class Runs(NamedTuple):
    """Stretches of sorted rows that share a cluster in one labeling, window by window."""

    offsets: np.ndarray  # where each window's runs begin, and the last one's end
    slots: np.ndarray
    first: np.ndarray  # rows, counted from the start of the window
    last: np.ndarray
    ends: np.ndarray  # for each row, whether any labeling's run ends with it


def _runs(slots_of: Slots, order: np.ndarray) -> Runs:
    parts = []
    for part in blocks(len(order), 32 * WINDOW):
        slots = slots_of(order[part])
        slots = np.pad(slots, ((0, 0), (0, -slots.shape[1] % WINDOW)), constant_values=-1)
        slots = slots.reshape(len(slots), -1, WINDOW).swapaxes(0, 1)
        edges = np.ones((*slots.shape[:2], WINDOW + 1), bool)
        edges[..., 1:-1] = slots[..., 1:] != slots[..., :-1]
        opens, closes = edges[..., :-1] & (slots >= 0), edges[..., 1:] & (slots >= 0)
        first, last = ((np.flatnonzero(at) % WINDOW).astype(np.uint8) for at in (opens, closes))
        parts.append((opens.sum(axis=(1, 2)), slots[opens], first, last, edges[..., 1:].any(axis=1).ravel()))
    counts, *rest = map(np.concatenate, zip(*parts, strict=True))
    return Runs(np.append(0, np.cumsum(counts)), *rest)


def silhouettes(x: np.ndarray, metric: str, labelings: Sequence[np.ndarray], rows: np.ndarray) -> np.ndarray:
    """One value for each labeling and each of `rows`, which rise. Noise and single clusters get NaN.

    If the metric is precomputed, x holds the distances.
    """
    result = np.full((len(labelings), len(rows)), np.nan, np.float32)
    useful = [number for number, labels in enumerate(labelings) if labels.max() > 0]
    if not useful:
        return result
    labelings = [labelings[number] for number in useful]
    # Sorted like this, rows that agree in every labeling are summed once for all of them.
    order = np.lexsort(labelings)
    order = order[functools.reduce(np.maximum, labelings)[order] >= 0]
    counts = [np.bincount(labels[labels >= 0]) for labels in labelings]
    sizes, starts = np.concatenate(counts), np.cumsum([0, *map(len, counts)])

    def slots_of(some: np.ndarray) -> np.ndarray:
        labels = np.array([labeling[some] for labeling in labelings], np.int32)
        return np.where(labels >= 0, labels + starts[:-1, None].astype(np.int32), -1)

    add_up = (_from_matrix if metric == "precomputed" else _from_points)(x, metric, order, slots_of)
    wanted = np.flatnonzero(np.isin(order, rows))

    def score(part: slice) -> None:
        queries = wanted[part]
        sums, every = np.zeros((starts[-1], len(queries))), np.arange(len(queries))
        add_up(queries, sums)
        places = np.searchsorted(rows, order[queries])
        for column, (labeling, own) in enumerate(zip(useful, slots_of(order[queries]), strict=True)):
            inside = sums[own, every] / np.maximum(sizes[own] - 1, 1)
            others = sums[starts[column] : starts[column + 1]]
            others /= counts[column][:, None]
            others[np.maximum(own - starts[column], 0), every] = np.inf
            outside = others.min(axis=0)
            values = (outside - inside) / np.maximum(np.maximum(inside, outside), 1e-300)
            result[labeling, places] = np.where(own < 0, np.nan, np.where(sizes[own] > 1, values, 0))

    in_parallel(score, blocks(len(wanted), queries_at_once(starts[-1])))
    return result


def _from_points(x: np.ndarray, metric: str, order: np.ndarray, slots_of: Slots) -> Adder:
    point_set, runs = PointSet(x[order], metric), _runs(slots_of, order)
    points, allowance = rough(point_set.x, point_set.manhattan)
    bend = point_set.unit / (2 * RADIUS) if metric == "haversine" else 0.0
    terms = point_set.x, point_set.manhattan, metric == "euclidean", float(bend)
    return lambda queries, sums: _add_up(queries, points, allowance, runs, *terms, sums)


def _from_matrix(x: np.ndarray, metric: str, order: np.ndarray, slots_of: Slots) -> Adder:
    from scipy import sparse

    slots = slots_of(order).T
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
    queries: np.ndarray, points: np.ndarray, allowance: np.ndarray, runs: Runs,
    x: np.ndarray, manhattan: bool, squared: bool, bend: float, sums: np.ndarray,
) -> None:  # fmt: skip
    """Sum the distances from each query to the rows in each slot. `bend` is 1 / a sphere's diameter, or 0."""
    panel, near, spare = blank(points.shape[1]), blank(STRIDE), blank(1)
    # The sum over the window's earlier rows, wherever a run begins or ends.
    before = np.zeros((WINDOW + 1, WIDTH))
    for start in range(0, queries.size, WIDTH):
        mine = queries[start : start + WIDTH]
        fill(panel, points, mine)
        for lane, i in enumerate(mine):
            spare[0, lane] = allowance[i] * BLUR
        used, blurred, running = (1 << mine.size) - 1, load(spare, 0), same(0.0)
        latest = 0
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
                if runs.ends[j]:
                    save(spare, 0, running)
                    running, place = same(0.0), j % WINDOW + 1
                    for lane in range(WIDTH):
                        before[place, lane] = before[latest, lane] + spare[0, lane]
                    latest = place
                if j % WINDOW == WINDOW - 1 or j == len(x) - 1:
                    latest = 0
                    for run in range(runs.offsets[j // WINDOW], runs.offsets[j // WINDOW + 1]):
                        slot, a, b = (
                            np.uint64(runs.slots[run]),
                            runs.first[run],
                            runs.last[run] + np.uint64(1),
                        )
                        for lane in range(np.uint64(mine.size)):
                            sums[slot, np.uint64(start) + lane] += before[b, lane] - before[a, lane]
