"""Complete and average linkage by the nearest-neighbour chain (Murtagh 1983), in the distances' own memory.

SciPy takes the same steps on a copy, which needs twice the memory and over twice the time.
"""

import numpy as np

from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.trees import Edges, to_linkage


@kernel(error_model="numpy")
def _merge(pairs: np.ndarray, n: int, average: bool) -> tuple[np.ndarray, np.ndarray]:
    rows = np.arange(n)
    start = rows * (2 * n - rows - 3) // 2 - 1  # the pair i < j is at start[i] + j
    live, size, chain = rows.copy(), np.ones(n), np.empty(n, np.int64)
    ends, heights, depth = np.empty((2, n - 1), np.int64), np.empty(n - 1), 0
    for done in range(n - 1):
        others = live[: n - done]
        if depth == 0:
            chain[0], depth = others[0], 1
        while True:
            a, b, least = chain[depth - 1], -1, np.inf
            if depth > 1:  # the link that led here wins a tie, so the chain cannot circle
                b = chain[depth - 2]
                least = pairs[start[min(a, b)] + max(a, b)]
            place = np.searchsorted(others, a)
            for i in others[:place]:
                if pairs[np.uint64(start[np.uint64(i)] + a)] < least:  # unsigned, so that no index is checked
                    b, least = i, pairs[start[i] + a]
            for i in others[place + 1 :]:
                if pairs[np.uint64(start[a] + i)] < least:
                    b, least = i, pairs[start[a] + i]
            if depth > 1 and b == chain[depth - 2]:
                break
            chain[depth] = b
            depth += 1
        a, b, depth = min(a, b), max(a, b), depth - 2
        ends[0, done], ends[1, done], heights[done] = a, b, least
        left, right = size[a], size[b]
        for i in others:
            if i != a and i != b:
                gone = np.uint64(start[np.uint64(min(a, i))] + max(a, i))
                kept = np.uint64(start[np.uint64(min(b, i))] + max(b, i))
                mean = (left * pairs[gone] + right * pairs[kept]) / (left + right)
                pairs[kept] = mean if average else max(pairs[gone], pairs[kept])
        size[b] += size[a]
        for place in range(np.searchsorted(others, a), len(others) - 1):
            others[place] = others[place + 1]
    return ends, heights


def chain_linkage(pairs: np.ndarray, rows: int, average: bool) -> np.ndarray:
    """SciPy's linkage matrix, from distances in the order of its pdist. They are overwritten."""
    (a, b), heights = _merge(pairs, rows, average)
    order = np.argsort(heights, kind="stable")
    return to_linkage(Edges(a[order], b[order], heights[order]))
