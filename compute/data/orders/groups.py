"""The rows of a table grouped by an id, and what can be counted over each group."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

NOBODY = ("guest", "anonymous", "unknown", "none", "-")  # what tills write in place of an id


def _without_placeholders(ids: pd.Series) -> pd.Series:
    if ids.dtype.kind != "f":
        return ids.mask(ids.str.lower().isin(NOBODY))
    return ids.mask(ids.isin((0, -1))) if ids[ids > 0].min() > 100 else ids


class Groups:
    """In the order of their ids. Each method takes a value for every row and gives one for every group."""

    def __init__(self, ids: pd.Series):
        codes, self.ids = pd.factorize(_without_placeholders(ids), sort=True)
        self.rows = np.flatnonzero(codes >= 0)  # those that have an id
        self.codes, self.of_each_row = codes[self.rows], pd.Series(codes, dtype=float)

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.bincount(self.codes).astype(float)

    def reduce(self, values: np.ndarray, how: str) -> np.ndarray:
        """By a method of pandas' groupby, which passes gaps over. A group of nothing but gaps has a gap."""
        options = {"min_count": 1} if how == "sum" else {}
        return (
            pd.Series(values[self.rows], dtype=float).groupby(self._key).agg(how, **options).to_numpy(float)
        )

    @cached_property
    def _key(self) -> pd.Categorical:
        return pd.Categorical.from_codes(self.codes, range(len(self.ids)))  # spares each groupby its hashing

    def distinct(self, column: pd.Series) -> np.ndarray:
        return self.reduce(_as_numbers(column), "nunique")

    def first(self, column: pd.Series) -> pd.Series:
        """Its first value that is no gap."""
        rows = self.reduce(np.where(column.isna(), np.nan, np.arange(len(column))), "min")
        return column.iloc[np.nan_to_num(rows).astype(int)].reset_index(drop=True).mask(np.isnan(rows))

    def disagreement(self, column: pd.Series) -> tuple[int, int]:
        """How many groups have different values, and how many could have, since they have two or more."""
        values = _as_numbers(column)
        differ = self.reduce(values, "min") < self.reduce(values, "max")
        return int(differ.sum()), int((self.reduce(values, "count") > 1).sum())


def _as_numbers(column: pd.Series) -> np.ndarray:
    """Equal where the cells are equal, with NaN for gaps."""
    if column.dtype.kind == "f":
        return column.to_numpy(float)
    codes = pd.factorize(column)[0]
    return np.where(codes < 0, np.nan, codes)


def repeated(columns: Sequence[pd.Series]) -> np.ndarray:
    """Whether each row has no gap in these columns, and the same values as an earlier one."""
    frame = pd.DataFrame(dict(enumerate(map(_as_numbers, columns))))
    return (frame.duplicated() & frame.notna().all(axis=1)).to_numpy()
