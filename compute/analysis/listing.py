"""A list of rows, searched and sorted as the settings ask. The table on a page and its download both read it."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data.orders import dates
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine.steps import Call, step

ROW, COLUMN = "row", "column:"  # `sort` by the rows' numbers; and by a column that has a measure's name


@dataclass(frozen=True)
class Asked:
    """The settings that filter and sort a list."""

    only: int | None = None
    find: str = ""
    sort: str = ""
    down: bool = False

    @classmethod
    def of(cls, given: Settings) -> "Asked":
        return cls(given.only, given.find or "", given.sort or "", given.sort_order == "down")


@dataclass(frozen=True)
class Measure:
    """A value for each listed row, which is not in the table. NaN is none."""

    heading: str
    values: np.ndarray
    names: Callable[[int], str] | None = None  # if the values are clusters


@step("Searching the rows", lambda table, text: table.get().frame.size * 2e-8)
def search(table: Call[Table], text: str) -> np.ndarray:
    """Rows with a cell that holds this text, in any case, or equals this number."""
    frame = table.get().shown()
    number = pd.to_numeric(text, errors="coerce")
    found = (frame.select_dtypes("number") == number).any(axis=1).to_numpy()
    for _, column in frame.select_dtypes(exclude="number").items():
        found = found | column.str.contains(text, case=False, regex=False, na=False).to_numpy()
    return np.flatnonzero(found)


def _order(values: np.ndarray, down: bool) -> np.ndarray:
    """Gaps come last either way, and ties keep their order."""
    return np.argsort(-values.astype(float) if down else values, kind="stable")


def _sorting_seconds(table: Call[Table], name: str, down: bool) -> float:
    return len(table.get().frame) * (2e-7 if table.get().columns[name].kind == "number" else 2e-6)


@step("Sorting the rows", _sorting_seconds)
def _sorted(table: Call[Table], name: str, down: bool) -> np.ndarray:
    """All rows by one column: ratings in their order, dates by their day, and other text in any case."""
    cells, kind = table.get().frame[name], table.get().columns[name].kind
    if cells.dtype.kind == "f":
        return _order(cells.to_numpy(), down)
    codes, texts = pd.factorize(cells.str.lower(), sort=True)
    days = dates.read(cells).values * len(texts) if kind == "date" else 0
    return _order(np.where(codes < 0, np.nan, days + codes), down)


@dataclass(frozen=True)
class Listing:
    table: Call[Table]
    rows: np.ndarray  # of that table, in the list's own order
    measures: dict[str, Measure]  # by their value of `sort`; `cluster` is the first
    name: str = ""  # the column that names the rows

    @property
    def labels(self) -> np.ndarray:
        return self.measures["cluster"].values

    def part(self, which: np.ndarray | slice) -> "Listing":
        measures = {key: replace(one, values=one.values[which]) for key, one in self.measures.items()}
        return replace(self, rows=self.rows[which], measures=measures)

    def key(self, column: str) -> str:
        """The value of `sort` for one of the table's columns."""
        taken = column in (ROW, *self.measures) or column.startswith(COLUMN)
        return COLUMN + column if taken else column

    def column(self, key: str) -> str:
        """The table's column that a value of `sort` names; empty if it names none."""
        name = key.removeprefix(COLUMN)
        return name if key not in (ROW, *self.measures) and name in self.table.get().columns else ""

    def of_cluster(self, cluster: int | None) -> "Listing":
        return self if cluster is None else self.part(self.labels == cluster)

    def found(self, text: str) -> "Listing":
        if not text:
            return self
        wanted = np.isin(self.rows, search(self.table, text))
        if not self.name and text.isdecimal() and len(text) < 10:  # its number is then the row's name
            wanted |= self.rows == int(text)
        return self.part(wanted)

    def sorted(self, key: str, down: bool) -> "Listing":
        """As it is, if it has nothing of that name."""
        if column := self.column(key):
            every = _sorted(self.table, column, down)
            places = np.full(len(every), -1)
            places[self.rows] = np.arange(len(self.rows))
            places = places[every]
            return self.part(places[places >= 0])
        if key == ROW or key in self.measures:
            return self.part(_order(self.rows if key == ROW else self.measures[key].values, down))
        return self

    def arranged(self, asked: Asked) -> "Listing":
        return self.of_cluster(asked.only).found(asked.find).sorted(asked.sort, asked.down)
