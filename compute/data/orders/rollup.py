"""A table with one row for each id, made from one with many."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.compute.data.needs import need_columns, need_numbers
from clusterdeck.compute.data.orders import dates, meanings
from clusterdeck.compute.data.orders.groups import Groups, repeated
from clusterdeck.compute.data.orders.plan import How, Measure, Plan, plan
from clusterdeck.compute.data.reading.roles import IS_CONSTANT, IS_NAME
from clusterdeck.compute.data.reading.summaries import summarise
from clusterdeck.compute.data.roles import known
from clusterdeck.compute.data.table import Column, Table, holds
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import counted, listed

# If this share of customers have one count, a logarithm would set 1, 2 and 3 so far apart that each was a cluster.
COARSE = 0.15
FACTS = 3  # recency, frequency and money, or what can stand in for them
SUMMED: tuple[How, ...] = ("total", "mean", "spend")  # the measures that add numbers up
IS_SPARE = "it is kept for description, so that no fact counts twice"
IS_CARRIED = "it describes the clusters unless you choose it"


@dataclass(frozen=True)
class Rollup:
    """What is asked for."""

    per: str
    first: str = ""  # "day" or "month" in dates; empty leaves it to the dates


@dataclass(frozen=True, kw_only=True)
class RolledUp(Table):
    """Its first column is the id. It keeps what is needed to roll other rows up in the same way."""

    plan: Plan
    lines: int  # the rows that it was made from
    starts: np.ndarray  # the first of those rows for each id
    choices: tuple[str, ...]  # their columns that `per` can name
    today: float = -np.inf  # the day that recency is measured from
    first: str = ""  # these two as in Days
    doubt: str = ""


def roll_up(lines: Table, asked: Rollup) -> RolledUp:
    per = known(lines, asked.per, "per")
    groups = Groups(lines.frame[per])
    if not 1 < len(groups.ids) < len(groups.rows):
        what = "has fewer than two values" if len(groups.ids) < 2 else "never repeats"
        remedy = "Choose an id that several rows share."
        raise Problem(f"“{per}” {what}, so rows cannot be rolled up by it.", remedy, "per", {"per": None})
    return _follow(lines, groups, plan(lines, groups, per), asked.first, -np.inf)


def alike(fitted: Table, new: Table, clustered: Iterable[str]) -> Table:
    """New rows as the fitted table has its own: rolled up in the same way, unless they are already.

    `clustered` are the columns that are needed.
    Recency counts from the fitted rows' last date, or from the new rows' if that is later.
    """
    if not isinstance(fitted, RolledUp):
        return new
    needed = set(clustered) - {""}
    counts = {measure.name for measure in fitted.plan.measures if measure.how == "rows"}
    if needed | counts <= set(new.columns):
        return new
    per, measures = fitted.plan.per, tuple(m for m in fitted.plan.measures if m.name in needed)
    used = dict.fromkeys([per, *(name for m in measures for name in (*m.of, m.once_per) if name)])
    need_columns(used, new.columns, "They need every column that was rolled up.")
    need_numbers(new, (name for m in measures if m.how in SUMMED for name in m.of))
    if not len((groups := Groups(new.frame[per])).ids):
        raise Problem(f"None of the new rows has a {per}.", "Check that column.")
    return _follow(new, groups, replace(fitted.plan, measures=measures, mixed={}), fitted.first, fitted.today)


def choices(table: Table) -> list[str]:
    """The columns of the file that `per` can name, whether or not the table is rolled up already."""
    return list(table.choices) if isinstance(table, RolledUp) else meanings.choices(table)


def as_cells(rolled: Table) -> pd.DataFrame:
    """Its frame with ids and counts as whole numbers, for export."""
    whole = [c.name for c in rolled.columns.values() if c.kind == "number" and c.discrete]
    return rolled.frame.astype({name: "Int64" for name in whole if rolled.frame[name].abs().max() < 2**53})


def labels_of(rolled: RolledUp, frame: pd.DataFrame | None) -> pd.Index:
    """The ids, of the type that they have in the user's own frame if there is one, so that they can be joined."""
    per = rolled.plan.per
    if frame is not None and list(frame.columns).count(per) == 1:
        return pd.Index(frame[per].iloc[rolled.starts])
    if frame is not None and frame.index.name == per:
        return frame.index[rolled.starts]
    return pd.Index(as_cells(rolled)[per])


def _follow(lines: Table, groups: Groups, plan: Plan, first: str, today: float) -> RolledUp:
    """Carry a plan out. Recency counts from `today`, or from the rows' last date if that is later."""
    per, notes = plan.per, []
    if nameless := len(lines.frame) - len(groups.rows):
        notes.append(f"{counted(nameless, 'row')} of the file left out: no {per}.")
    days = dates.Days(np.empty(0))
    made: dict[str, np.ndarray | pd.Series] = {per: pd.Series(groups.ids)}
    for measure in plan.measures:
        if measure.how == "recency":
            days = dates.read(lines.frame[measure.of[0]], first)
            today = np.fmax.reduce(days.values, initial=today)
            made[measure.name] = today - groups.reduce(days.values, "max")
            notes += _on_dates(measure, days.values[groups.rows], today)
        else:
            made[measure.name] = _measured(lines, groups, measure)
    frame = pd.DataFrame(made)
    return RolledUp(
        frame,
        _with_roles(frame, lines, plan),
        lines.how,
        (*lines.notes, *notes, *_on_numbers(lines, groups, plan), *_on_the_rest(lines, plan)),
        plan=plan,
        lines=len(lines.frame),
        starts=groups.reduce(np.arange(len(lines.frame)), "min").astype(int),
        choices=tuple(meanings.choices(lines)),
        today=today,
        first=days.first,
        doubt=days.doubt,
    )


def _code(column: Column) -> float | None:
    """A code for "unknown" that would wreck a total. 99 and 999 are too often prices."""
    code = column.missing_code
    return code if code is not None and column.evident_code and not -99 < code < 9999 else None


def _values(lines: Table, name: str) -> np.ndarray:
    values, code = lines.frame[name].to_numpy(float), _code(lines.columns[name])
    return values if code is None else np.where(holds(lines.frame[name], code), np.nan, values)


def _measured(lines: Table, groups: Groups, measure: Measure) -> np.ndarray | pd.Series:
    if measure.how == "rows":
        return groups.sizes
    column = lines.frame[measure.of[0]]
    if measure.how == "carried":
        return groups.first(column)
    if measure.how == "distinct":
        return groups.distinct(column)
    values = np.prod([_values(lines, name) for name in measure.of], axis=0)
    if measure.once_per:
        values[repeated([groups.of_each_row, lines.frame[measure.once_per], column])] = np.nan
    if measure.how == "mean":
        return groups.reduce(values, "mean")
    # Or a refund would leave 1e-14 in place of nothing, and 139.12 be exported as 139.11999999999998.
    size = np.fmax.reduce(np.abs(values), initial=1e-200)
    return groups.reduce(values, "sum").round(12 - int(np.log10(size)))


def _with_roles(frame: pd.DataFrame, lines: Table, plan: Plan) -> dict[str, Column]:
    found = {name: summarise(name, column).column for name, column in frame.items()}
    features = [name for name in plan.features if name in found and found[name].distinct > 1]
    features = features[:FACTS] if plan.money else features
    columns = {plan.per: replace(found[plan.per], role="name", reason=IS_NAME)}
    for measure in plan.measures:
        column, reason = found[measure.name], IS_SPARE
        if measure.how == "carried":
            before = lines.columns[measure.name]
            if before.role == "truth":
                columns[column.name] = replace(column, role="truth", reason=before.reason, hint=before.hint)
                continue
            column, reason = replace(column, hint=before.hint), before.reason or IS_CARRIED
            if before.kind == "category":  # a country is no less one for having few customers
                column = replace(column, kind="category" if column.distinct else "empty")
        else:
            column = _as_derived(column, frame[column.name], measure.how, column.name == plan.money)
        reason = "" if column.name in features else reason if column.distinct > 1 else IS_CONSTANT
        columns[column.name] = replace(column, role="describe" if reason else "feature", reason=reason)
    return columns


def _as_derived(column: Column, values: pd.Series, how: How, is_money: bool) -> Column:
    """Amended by what is known of it, for `scale=auto` to go by. A total of 99 is no code for "unknown"."""
    column = replace(column, missing_code=None, evident_code=False)
    if is_money:  # 10 against 100 is as great a difference as 100 against 1,000
        return replace(column, heavy_tailed=column.median > 0)
    if how in ("rows", "distinct") and values.value_counts(normalize=True).iloc[0] > COARSE:
        return replace(column, heavy_tailed=False, skewed=False)
    return column


def _on_dates(measure: Measure, days: np.ndarray, today: float) -> list[str]:
    name, notes = measure.of[0], []
    if np.isfinite(today):
        notes.append(f"Days since the last {name} are counted to the file's last, {dates.written(today)}.")
    if undated := int(np.isnan(days).sum()):
        notes.append(
            f"In {counted(undated, 'row')}, {name} is empty or no date. They count in all but the days."
        )
    return notes


def _on_numbers(lines: Table, groups: Groups, plan: Plan) -> list[str]:
    notes = []
    for measure in plan.measures:
        if measure.how == "spend":
            refunds = int((np.prod([_values(lines, n) for n in measure.of], axis=0)[groups.rows] < 0).sum())
            net = f", net of {counted(refunds, 'negative row')} such as refunds" * bool(refunds)
            notes.append(f"“{measure.name}” is the total of {' × '.join(measure.of)}{net}.")
    if once := {m.of[0]: m.once_per for m in plan.measures if m.once_per}:
        notes.append(f"Counted once for each {min(once.values())}, whose rows all repeat it: {listed(once)}.")
    summed = dict.fromkeys(n for m in plan.measures if m.how in SUMMED for n in m.of)
    if coded := [f"{code:g} in {name}" for name in summed if (code := _code(lines.columns[name]))]:
        notes.append(f"Taken for gaps before rolling up: {listed(coded)}.")
    gaps = {name: np.isnan(_values(lines, name)[groups.rows]).sum() for name in summed}
    if where := [f"{name} ({count:,})" for name, count in gaps.items() if count]:
        notes.append(f"Totals and means pass over the gaps in {listed(where)}.")
    return notes


def _on_the_rest(lines: Table, plan: Plan) -> list[str]:
    notes = [
        f"{counted(count, 'value')} of {plan.per} had more than one {name}. The first in the file was kept."
        for name, count in plan.mixed.items()
    ]
    used = {plan.per, *(name for measure in plan.measures for name in measure.of)}
    if dropped := [name for name in dict.fromkeys((*lines.columns, *lines.matrices)) if name not in used]:
        notes.append(f"Not rolled up, having no one value for each {plan.per}: {listed(dropped)}.")
    return notes
