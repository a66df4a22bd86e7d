"""The points of a map that an outline encloses."""

import numpy as np


def enclosed(points: np.ndarray, outline: np.ndarray) -> np.ndarray:
    """Their positions, by the even-odd rule, as in Plotly. The outline's last corner joins its first."""
    (x, y), (left, bottom), (right, top) = points.T, outline.min(axis=0), outline.max(axis=0)
    near = np.flatnonzero((x >= left) & (x <= right) & (y >= bottom) & (y <= top))
    near = near[np.argsort(y[near])]  # so that an edge meets only the points that are level with it
    x, y, inside = x[near].astype(float), y[near].astype(float), np.zeros(len(near), bool)
    for (x0, y0), (x1, y1) in zip(outline, np.roll(outline, 1, axis=0), strict=True):
        if y0 != y1:
            level = slice(*np.searchsorted(y, sorted((y0, y1))))
            inside[level] ^= x[level] < x0 + (y[level] - y0) * ((x1 - x0) / (y1 - y0))
    return np.sort(near[inside])
