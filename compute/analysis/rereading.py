"""Carrying settings over when a file is read in another way, so that all that still applies is kept."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.analysis import names
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import SETTINGS, Settings
from clusterdeck.compute.data import roles
from clusterdeck.compute.data.orders.rollup import RolledUp
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.problem import Changes
from clusterdeck.compute.settings.query import Query

Translation = Callable[[str], str | None]  # None where a value no longer applies
# Of a list of features, only a customer's age might outlive rolling up, and nobody asked to cluster on that alone.
FOR_THESE_COLUMNS = ("features", "log", "missing", "scale")


@dataclass(frozen=True)
class Rereading:
    """One file under two readings."""

    old: Table
    new: Table

    @property
    def same_table(self) -> bool:
        old, new = ((table.how.sheet, table.how.transpose) for table in (self.old, self.new))
        return old == new and not self.regrouped

    @property
    def regrouped(self) -> bool:
        """Whether rows are rolled up in another way, so that no row of one reading is a row of the other."""
        if isinstance(self.old, RolledUp) and isinstance(self.new, RolledUp):
            return not np.array_equal(self.old.starts, self.new.starts)
        return isinstance(self.old, RolledUp) or isinstance(self.new, RolledUp)

    @property
    def shift(self) -> int:
        """How far rows have moved down: a header or a skipped title only adds or removes rows at the top."""
        return len(self.new.frame) - len(self.old.frame)

    @property
    def same_rows(self) -> bool:
        return self.same_table and not self.shift

    def column(self, name: str) -> str | None:
        """An old column's new name. Another encoding or header renames columns, and leaves them in place."""
        if name in self.new.columns:
            return name
        if name in self.old.columns and self.same_table and len(self.old.columns) == len(self.new.columns):
            return self.new.frame.columns[self.old.frame.columns.get_loc(name)]
        return None

    def _code(self, entry: str) -> str | None:
        name, _, code = entry.rpartition("=")
        return (column := self.column(name)) and f"{column}={code}"

    def _row(self, row: str) -> str | None:
        moved = int(row) + self.shift if row.isdecimal() else -1
        return str(moved) if self.same_table and moved >= 0 else None

    def _name(self, entry: str) -> str | None:
        if self.same_rows:
            return entry
        moved = [int(row) for row in map(self._row, map(str, names.anchors(entry))) if row]
        return f"{names.written(moved)}:{entry.partition(':')[2]}" if moved else None

    def _colour(self, name: str) -> str | None:
        column = name.removeprefix("column:")
        if column not in self.old.columns:
            return name
        return (renamed := self.column(column)) and name.removesuffix(column) + renamed

    def _view(self, search: str) -> str | None:
        return str(self.carry(Query.parse(search))[0]) if self.same_table else None

    def carry(self, query: Query) -> tuple[Query, list[str]]:
        """The settings of the old reading in terms of the new, and the labels of those that lost something."""
        by_referent: dict[str, Translation] = {
            "column": lambda name: self.column(name) if name in self.old.columns else name,
            "distance": lambda value: value if self.same_table else None,
            "branch": lambda value: value if self.same_rows else None,
        }
        by_key: dict[str, Translation] = {
            "part": lambda part: (
                part if (self.same_rows if part.startswith("rows.") else self.same_table) else None
            ),
            "select": lambda rows: rows if self.same_rows else None,
            "within": self._view,
            "pin": self._view,
            "missing": self._code,
            "color": self._colour,
            "name": self._name,
            "row": self._row,
        }
        changes: Changes = {}
        lost = []
        for key, value in Settings.sifted(query)[0].given.items():
            setting = SETTINGS[key]
            if self.regrouped and key in FOR_THESE_COLUMNS:
                changes[key] = None
                lost += [setting.label] * bool(value)
                continue
            if not (translate := by_key.get(key) or by_referent.get(setting.refers_to)):
                continue
            before = list(value) if setting.kind == "list" else [str(value)]
            if setting.kind == "list" and setting.refers_to == "column":
                before = roles.split(self.old, before)
            after = [text for text in map(translate, before) if text is not None]
            if after != before:
                changes[key] = after or None
            if len(after) < len(before):
                lost.append(setting.label)
        return query.changed(changes), lost


def reread(before: Query, query: Query) -> tuple[Query, list[str]]:
    """As `Rereading.carry`, for a query whose settings still refer to the reading that `before` names."""

    def table(one: Query) -> Table:
        return Analysis(Settings.sifted(one)[0]).data.table

    lost = []
    if (per := Settings.sifted(query)[0].per) and per == Settings.sifted(before)[0].per:
        # It names a column of the file, which has to be found before there is a new table at all.
        lines = Rereading(*(table(one.changed({"per": None})) for one in (before, query)))
        renamed = lines.column(per) if lines.same_table else None
        query, lost = query.changed({"per": renamed}), [SETTINGS["per"].label] * (not renamed)
    query, more = Rereading(table(before), table(query)).carry(query)
    return query, lost + more
