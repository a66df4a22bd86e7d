"""The same random rows every time."""

import numpy as np


def shuffled_rows(count: int, most: int) -> np.ndarray:
    """Up to `most` of the numbers under `count`, in random order."""
    return np.random.default_rng(0).permutation(count)[:most]


def seeded_rows(count: int, most: int) -> np.ndarray:
    """The same, in rising order."""
    return np.sort(shuffled_rows(count, most))
