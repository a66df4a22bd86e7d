"""How far some rows lie from the rest, column by column."""

from collections.abc import Collection, Sequence

import numpy as np

from clusterdeck.compute.features.numbers import log_like, log_unit


def comparable(raw: np.ndarray, names: Sequence[str], logged: Collection[str]) -> np.ndarray:
    """A copy of these columns on the scale where their effects are measured."""
    x, logged = raw.copy(), set(logged)
    for column in (values for name, values in zip(names, x.T, strict=True) if name in logged):
        column[:] = log_like(column, log_unit(column[~np.isnan(column)]))
    x -= np.nan_to_num(np.fmin.reduce(x, axis=0))  # an offset would swamp the sums of squares
    return x


def moments(x: np.ndarray) -> np.ndarray:
    """Each column's count, sum and sum of squares, gaps left out."""
    known = ~np.isnan(x)
    x = x if known.all() else np.where(known, x, 0)
    return np.array([known.sum(axis=0), x.sum(axis=0, dtype=float), np.einsum("ij,ij->j", x, x, dtype=float)])


def cohens_d(own: np.ndarray, everyone: np.ndarray) -> np.ndarray:
    """From moments. It is capped at about 20, which a column that is constant on both sides would exceed."""
    rest = everyone - own
    with np.errstate(all="ignore"):
        within = sum(squares - total**2 / count for count, total, squares in (own, rest))
        whole = (everyone[2] - everyone[1] ** 2 / everyone[0]) / everyone[0]
        pooled = np.maximum(within / np.maximum(everyone[0] - 2, 1), whole / 100)
        return np.nan_to_num((own[1] / own[0] - rest[1] / rest[0]) / np.sqrt(pooled), posinf=0, neginf=0)


def quantiles(ordered: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """As NumPy's, of values that are sorted already. A sort takes less time than its selection does."""
    places = np.multiply(shares, len(ordered) - 1)
    low, high = ordered[np.floor(places).astype(int)], ordered[np.ceil(places).astype(int)]
    part = places % 1
    return np.where(part < 0.5, low + (high - low) * part, high - (high - low) * (1 - part))
