"""A column of categories: one 0/1 column for each, together weighing as much as one scaled column."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine.steps import need_memory
from clusterdeck.compute.features.balance import step_between
from clusterdeck.compute.problem import Problem

MAX_CATEGORIES = 200


def _texts(values: pd.Series) -> pd.Series:
    return values.astype("str").fillna("(missing)")  # a gap is a category too


@dataclass(frozen=True)
class Categories:
    column: str
    levels: list[str]
    spread: float

    @classmethod
    def fit(cls, values: pd.Series, scale: str) -> tuple["Categories", np.ndarray]:
        """Learn from a named column. Also returns its rows, transformed."""
        name, levels = str(values.name), sorted(_texts(values).unique())
        if len(levels) > MAX_CATEGORIES:
            what = f"“{name}” has {len(levels):,} different values, too many for a category."
            raise Problem(what, "Take it out of the features, or give it the role of text.", "features")
        need_memory(len(values) * len(levels) * 32, f"Encoding “{name}”")
        hot = cls(name, levels, 1)._encoded(pd.Index(levels).get_indexer(_texts(values)))
        unlike = hot.var(axis=0).sum() or 1
        # Over the root of 2, two different values are 1 apart.
        spreads = {"minmax": np.sqrt(2), "balanced": np.sqrt(2) / step_between(unlike)}
        spread = float(spreads.get(scale, np.sqrt(unlike)))
        return cls(name, levels, spread), hot / spread

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return [(self.column, f"{self.column} = {level}") for level in self.levels]

    def transform(self, table: Table) -> np.ndarray:
        """A category that the fit never saw is 0 in every column."""
        return self._encoded(self.codes(table))

    def codes(self, table: Table) -> np.ndarray:
        """Each row's place among the levels, or -1."""
        codes = pd.Index(self.levels).get_indexer(_texts(table.texts(self.column)))
        if table.columns[self.column].kind == "number":  # with no "A7" beside it, "07" is read as 7
            numbers = pd.to_numeric(pd.Series(self.levels), errors="coerce").dropna().drop_duplicates()
            found = pd.Index(numbers).get_indexer(table.frame[self.column])
            codes = np.where(codes < 0, np.append(numbers.index, -1)[found], codes)
        return codes

    def _encoded(self, codes: np.ndarray) -> np.ndarray:
        return (codes[:, None] == np.arange(len(self.levels))) / self.spread
