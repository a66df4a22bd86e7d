"""Seeded data for the benchmarks."""

import numpy as np


def planted(rows: int, count: int = 12, random: np.random.Generator | None = None) -> np.ndarray:
    """The group of each row of `groups`."""
    random = random or np.random.default_rng(0)
    return random.choice(count, rows, p=np.arange(1, count + 1) / (count * (count + 1) / 2))


def groups(rows: int, dims: int, count: int = 12, seed: int = 0) -> np.ndarray:
    """Elongated groups of unequal size."""
    random = np.random.default_rng(seed)
    labels = planted(rows, count, random)
    x = random.normal(size=(rows, dims))
    for group in range(count):
        stretch = random.normal(size=(dims, dims)) * random.lognormal(0, 0.7, (dims, 1)) / dims**0.5
        x[labels == group] = x[labels == group] @ stretch + random.normal(size=dims) * max(1.2, 25 / dims)
    return x


def half_duplicates() -> np.ndarray:
    x, random = groups(10_000, 20, seed=6), np.random.default_rng(6)
    return random.permutation(np.vstack([x, x[random.integers(0, len(x), len(x))]]))


SHAPES = {
    "20000x50": lambda: groups(20_000, 50),
    "100000x2": lambda: groups(100_000, 2, seed=1),
    "2000x10": lambda: groups(2000, 10, 7, seed=2),
    "5000x768-cosine": lambda: groups(5000, 768, 20, seed=3),
    "one-blob": lambda: np.random.default_rng(4).normal(size=(10_000, 30)),
    "half-duplicates": half_duplicates,
}
