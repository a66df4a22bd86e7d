"""Rows that are copies of each other."""

import numpy as np
import pandas as pd

from clusterdeck.compute.engine.threads import blocks


def distinct_rows(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of identical rows, in order, and every row's place among those."""
    first = np.arange(len(x))
    shared = np.flatnonzero(pd.Series(_hashes(x)).duplicated(keep=False))  # only these can be copies
    seen: dict[bytes, int] = {}
    for part in blocks(len(shared), 4096):
        rows = shared[part]
        first[rows] = [
            seen.setdefault(row.tobytes(), i) for i, row in zip(rows.tolist(), x[rows] + 0.0, strict=True)
        ]
    own = first == np.arange(len(x))
    return np.flatnonzero(own), (np.cumsum(own) - 1)[first]


def _hashes(x: np.ndarray) -> np.ndarray:
    """One number for each row, the same for identical rows."""
    factors = np.random.default_rng(0).integers(2**63, size=x.shape[1], dtype=np.uint64) * 2 + 1
    hashes = np.empty(len(x), np.uint64)
    for part in blocks(len(x), 50_000 // (x.shape[1] + 1) + 1):
        bits = np.add(x[part], 0.0, dtype=np.float64).view(np.uint64)
        hashes[part] = (bits ^ bits >> 32) @ factors  # round numbers differ only in their high bits
    return hashes
