"""Silhouettes of many labelings from one pass over all pairs."""

import numpy as np
from numba import njit

from compute.geometry.cloud import Cloud, blocks, reduced_distance
from compute.threads import in_parallel


def silhouettes(x: np.ndarray, metric: str, labelings: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """One value for each labeling and row. Noise, rows not in `rows` and single clusters get NaN."""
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
    ends = np.append((slots[1:] != slots[:-1]).any(axis=1), True)
    cloud = Cloud(x[order], metric)
    slack = cloud.rough[2]
    wanted = np.flatnonzero(np.isin(order, rows))

    def score(part: slice) -> None:
        queries = wanted[part]
        sums, every = np.zeros((starts[-1], len(queries))), np.arange(len(queries))
        for start, tile in cloud.tiles(queries, flipped=True):
            _add_up(
                tile,
                start,
                queries,
                slack,
                slots,
                ends,
                cloud.x,
                cloud.manhattan,
                metric == "euclidean",
                sums,
            )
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


@njit(nogil=True, cache=True, fastmath=True, error_model="numpy")
def _add_up(
    tile: np.ndarray, start: int, queries: np.ndarray, slack: np.ndarray, slots: np.ndarray, ends: np.ndarray,
    x: np.ndarray, manhattan: bool, root: bool, sums: np.ndarray,
) -> None:  # fmt: skip
    width = queries.size
    running, allowance = np.zeros(width, np.float32), np.empty(width, np.float32)
    for q in range(width):
        allowance[q] = slack[queries[q]]
    for t in range(tile.shape[0]):
        j = start + t
        row, own = tile[t], slack[j]
        blurred = False
        for q in range(width):
            row[q] += own + allowance[q]
            blurred |= row[q] < np.float32(30) * (own + allowance[q])
        if blurred:  # too close for float32
            for q in range(width):
                if row[q] < np.float32(30) * (own + allowance[q]):
                    row[q] = reduced_distance(x, queries[q], j, manhattan)
        if root:
            for q in range(width):
                running[q] += np.sqrt(row[q])
        else:
            for q in range(width):
                running[q] += row[q]
        if ends[j] or t == tile.shape[0] - 1:
            for slot in slots[j]:
                if slot >= 0:
                    total = sums[slot]
                    for q in range(width):
                        total[q] += running[q]
            for q in range(width):
                running[q] = 0
