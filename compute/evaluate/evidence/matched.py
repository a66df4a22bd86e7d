"""Data that resembles a table but is one group: each column with a single peak, and the same correlations."""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtr

# A scale from 0 to 10. Scaling stops at fewer (`FEW_VALUES`), but here any step fakes a gap.
COARSE_VALUES = 11


def is_coarse(column: np.ndarray) -> bool:
    """Yes or no, or a rating: its steps and its peaks come from the question that was asked."""
    return len(np.unique(column)) <= min(COARSE_VALUES, len(column) / 2)


def evenly_rounded(column: np.ndarray) -> np.ndarray:
    """Where most values were rounded and a few were not, round those too, or the common ones would be peaks."""
    values, positions, counts = np.unique(column, return_inverse=True, return_counts=True)
    order = np.argsort(-counts, kind="stable")
    common = order[: np.searchsorted(counts[order].cumsum(), 0.8 * len(column)) + 1]
    if len(common) < 3:
        return column
    reach, rounded = 0.51 * np.median(np.diff(np.sort(values[common]))), values.copy()
    for at in order[counts[order] >= 3][::-1]:
        rounded[(np.abs(values - values[at]) <= reach) & (3 * counts <= counts[at])] = values[at]
    return rounded[positions]


def untied(column: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Undo rounding: spread equal values evenly, halfway to the next value on each side."""
    values, positions, counts = np.unique(column, return_inverse=True, return_counts=True)
    if len(values) in (1, len(column)):
        return column
    halves = np.pad(np.diff(values) / 2, 1, "edge")
    shifts = random.uniform(-halves[positions], halves[positions + 1])
    return column + shifts * (counts[positions] > 1)


def without_piles(column: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split off the copies by which a value outnumbers both its neighbours: a limit, a default, a filled gap."""
    values, counts = np.unique(column, return_counts=True)
    beside = np.pad(counts, 1, constant_values=1)
    kept = np.minimum(counts, np.maximum(beside[:-2], beside[2:]))
    return np.repeat(values, kept), np.repeat(values, counts - kept)


def single_peaked(values: np.ndarray) -> np.ndarray:
    """Respace values so that they only thin out away from their densest stretch (Grenander's estimate)."""
    values = np.sort(values)
    if len(values) < 4:
        return values
    gaps, reach = np.diff(values), max(2, len(values) // 8)
    peak = int((values[reach:] - values[:-reach]).argmin()) + reach // 2
    sides = isotonic_regression(gaps[:peak], increasing=False).x, isotonic_regression(gaps[peak:]).x
    return values[0] + np.concatenate([[0], *sides]).cumsum()


def category_blocks(x: np.ndarray) -> list[np.ndarray]:
    """Runs of two-valued columns of which every row has exactly one high: an encoded category."""
    high = x == x.max(axis=0)
    two_valued = (high | (x == x.min(axis=0))).all(axis=0) & ~high.all(axis=0)
    found, start = [], 0
    while start < x.shape[1]:
        stop, seen = start, np.zeros(len(x), bool)
        while stop < x.shape[1] and two_valued[stop] and not (seen & high[:, stop]).any():
            seen |= high[:, stop]
            stop += 1
        if seen.all():
            found.append(np.arange(start, stop))
        start = stop if seen.all() else start + 1
    return found


def _rank_correlation(x: np.ndarray) -> np.ndarray:
    """Spearman's correlation, which no outlier can dominate, as that of the Gaussian that would give it."""
    scores = np.empty(x.shape)
    for c, column in enumerate(x.T):
        _, positions, counts = np.unique(column, return_inverse=True, return_counts=True)
        scores[:, c] = (counts.cumsum() - counts / 2)[positions]
    scores -= scores.mean(axis=0)
    scores /= np.maximum(np.linalg.norm(scores, axis=0), 1e-12)
    return 2 * np.sin(np.pi / 6 * scores.T @ scores)


def _power(matrix: np.ndarray, exponent: float) -> np.ndarray:
    sizes, axes = np.linalg.eigh(matrix)
    return axes * np.maximum(sizes, 1e-9) ** exponent @ axes.T


class OneGroup:
    """A Gaussian copula over single-peaked columns. Coarse columns and piles are kept as they are."""

    def __init__(self, x: np.ndarray, random: np.random.Generator):
        self.random, self.shape = random, x.shape
        self.coarse = np.array([is_coarse(column) for column in x.T])
        self.columns = np.sort(x.T, axis=1)
        for c in np.flatnonzero(~self.coarse):
            body, piles = without_piles(x[:, c])
            self.columns[c] = np.sort(np.append(single_peaked(untied(body, random)), piles))
        wanted = _rank_correlation(x)
        self._correlate(latent := wanted)
        if (np.diff(self.columns) == 0).any():
            # Ties weaken a correlation, so ask for more until enough comes out (Ruscio and Kaczetow 2008).
            for rate in (1, 1, 1, 0.7, 0.5, 0.3):
                latent = latent + rate * (wanted - _rank_correlation(self.draw()))
                self._correlate(latent)

    def _correlate(self, correlation: np.ndarray) -> None:
        root = _power(correlation, 0.5)
        self.mixing = root / np.linalg.norm(root, axis=0)

    def draw(self) -> np.ndarray:
        n, d = self.shape
        noise = self.random.normal(size=(n, d))
        if n > d:  # the table's correlations hold their share of chance already
            noise = noise @ _power(noise.T @ noise / n, -0.5)
        x = ndtr(noise @ self.mixing)
        for c, values in enumerate(self.columns):
            if self.coarse[c]:
                x[:, c] = values[np.minimum(x[:, c] * n, n - 1).astype(int)]
            else:
                x[:, c] = np.interp(x[:, c] * (n - 1), np.arange(n), values)
        return x
