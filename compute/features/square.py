"""Finding a table that has a value for each pair of its rows, and telling distances from similarities."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import need_memory, step

JUDGED = 100  # rows whose triples are looked at
ROUNDING = 1e-6  # of the largest value

Diagonal = Literal["empty", "zero", "other"]
Meaning = Literal["distances", "similarities", ""]


@dataclass(frozen=True)
class Square:
    columns: tuple[str, ...]  # one for each row, in the rows' order
    triangle: bool  # only one half is filled
    symmetric: bool  # or nearly; a triangle is
    unequal: int  # pairs whose two values differ
    diagonal: Diagonal
    meaning: Meaning  # what the values look like
    largest: float


def _columns(read: Table) -> list[str]:
    """Those named as the rows are; or else all numbers, or all but a first of row numbers, or the features."""
    count = len(read.frame)
    numbers = [c.name for c in read.columns.values() if c.numeric]
    first = read.texts(next(iter(read.columns))).tolist()
    if len(set(first) & set(numbers)) == count:
        return first
    features = [name for name in numbers if read.columns[name].role == "feature"]
    return next((names for names in (numbers, numbers[1:], features) if len(names) == count), [])


def numbers(read: Table, columns: tuple[str, ...]) -> np.ndarray:
    """A new array, with NaN for all that is no number."""
    part = read.frame[list(columns)]
    if any(dtype.kind != "f" for dtype in part.dtypes):
        part = part.apply(pd.to_numeric, errors="coerce")
    return part.to_numpy(float, copy=True)


def _unused_half(values: np.ndarray) -> np.ndarray | None:
    """A mask of the triangle that holds only gaps or zeros, while the other is filled."""
    below, filled = np.tri(len(values), k=-1, dtype=bool), np.nan_to_num(values) != 0
    for half in (below, below.T):
        blank = np.isnan(values[half]).all()
        if not filled[half].any() and (blank or filled[half.T].mean() > 0.9):
            return half
    return None


def mirrored(values: np.ndarray) -> np.ndarray:
    """Symmetric: for each pair the one value that is given, or the mean of two, or NaN. `values` is changed."""
    if (half := _unused_half(values)) is not None:
        values[half] = np.nan
    np.copyto(values, values.T, where=np.isnan(values))
    return (values + values.T) / 2


def _high_goes_together(values: np.ndarray) -> bool:
    """Whether, beyond chance, two rows that both have a high value with a third have one with each other.

    That is so for similarities, and the reverse for distances. The diagonal is not looked at.
    """
    values = np.where(np.eye(len(values), dtype=bool), np.nan, values)
    means = np.nansum(values, axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
    rest = np.nan_to_num(values - means - means[:, None] + means.mean())
    rest /= np.linalg.norm(rest) or 1
    return bool((rest @ rest * rest).sum() > max(0.1, 7 / len(values) ** 1.5))


def _diagonal(own: np.ndarray, largest: float) -> Diagonal:
    if np.isnan(own).all():
        return "empty"
    return "zero" if np.nanmax(np.abs(own)) <= ROUNDING * largest else "other"


def _meaning(values: np.ndarray, diagonal: Diagonal) -> Meaning:
    """Of a symmetric matrix."""
    own, pairs = values.diagonal(), values[np.triu_indices(len(values), 1)]
    if np.isfinite(pairs).mean() < 0.5:
        return ""
    pairs = pairs[np.isfinite(pairs)]
    if diagonal == "other":
        if np.nanmean(own) > pairs.mean():
            return "similarities"
        return "distances" if (own <= np.fmin.reduce(values)).all() and own.min() >= 0 else ""
    if pairs.min() < -ROUNDING * pairs.max() or (pairs == 0).mean() > 0.5:
        return "similarities"
    # A network or a table of flows also has a diagonal of zeros, but there a detour is often "shorter".
    detours = (values[:, None] > 1.05 * (values[:, :, None] + values)).mean()
    doubtful = diagonal == "empty" or detours > 0.01
    return "similarities" if doubtful and _high_goes_together(values) else "distances"


def _cost(source: Source) -> float:
    need_memory(len(table(source).frame) ** 2 * 32, "Reading the table as a matrix")
    return len(table(source).frame) ** 2 * 1e-7


@step("Looking for a matrix", _cost)
def _square(source: Source) -> Square | None:
    read = table(source)
    if not (columns := tuple(_columns(read))):
        return None
    values = numbers(read, columns)
    largest, triangle = np.nanmax(np.abs(values), initial=0), _unused_half(values)
    diagonal = _diagonal(values.diagonal(), largest)
    gaps = np.zeros(0) if triangle is not None else np.abs(values - values.T)
    unequal, asymmetry = int((gaps > ROUNDING * largest).sum()) // 2, np.nansum(gaps)
    values = mirrored(values)
    symmetric = not unequal or bool(asymmetry < 0.3 * np.nansum(np.abs(values - np.nanmean(values))))
    some = seeded_rows(len(values), JUDGED)
    meaning = _meaning(values[np.ix_(some, some)], diagonal)
    return Square(columns, triangle is not None, symmetric, unequal, diagonal, meaning, float(largest))


def square(source: Source) -> Square | None:
    """None unless the table has a column of numbers for each of its rows."""
    read = table(source)
    return _square(source) if 3 <= len(read.frame) <= len(read.columns) else None
