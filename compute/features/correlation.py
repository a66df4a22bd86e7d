"""Correlation distance, as cosine distance between rows that each have a mean of zero."""

import numpy as np

from clusterdeck.compute.problem import Problem


def centred(x: np.ndarray) -> np.ndarray:
    """Each row less its mean, at a length of 1. A row of one value has no pattern, and becomes zeros."""
    if x.shape[1] < 3:
        remedy = "Choose more features, or another distance."
        raise Problem("Correlation needs at least three features.", remedy, "metric", {"metric": None})
    x = x - x[:, :1]  # exact zeros for a flat row, which its rounded mean would not give
    x -= x.mean(axis=1, keepdims=True)
    lengths = np.linalg.norm(x, axis=1, keepdims=True)
    return np.divide(x, lengths, out=x, where=lengths > 0)
