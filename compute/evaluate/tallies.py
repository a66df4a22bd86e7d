"""One column, summed up for each group of rows in its own units. Gaps are left out of every figure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from clusterdeck.compute.data.sources import table
from clusterdeck.compute.data.table import FEW_VALUES, Column
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.features.numbers import as_matrix
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.wording import readable

YES = {"yes", "y", "true", "t", "1", "ja", "oui", "si", "sí", "sì", "sim"}
NO = {"no", "n", "false", "f", "0", "nein", "non", "nee", "não"}
LEVELS = 30  # of a category, that get a share each
COMMONEST = 4  # of each group
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
ALL = "all"  # in a tally's index, every clustered row

Kind = Literal["number", "rate", "category"]


@dataclass(frozen=True)
class Values:
    """A column of the prepared rows as floats, with NaN for gaps."""

    kind: Kind
    x: np.ndarray  # a rate's are 0 or 1, and a category's are places in `levels`
    levels: tuple[str, ...] = ()  # a category's, commonest first
    counted: str = ""  # what a rate is the share of


@dataclass(frozen=True)
class Tally:
    """Each series and frame has a row for each cluster, the noise (-1) if there is any, and ALL."""

    column: Column
    kind: Kind
    counted: str  # what a rate is the share of
    known: pd.Series  # rows with a value
    means: pd.Series  # or rates; NaN for a category
    totals: pd.Series  # each group's share of the column's sum
    shares: pd.DataFrame  # by value, for a category, a rating or a few whole numbers; else no column
    commonest: dict[int | str, list[tuple[str, float]]]  # a category's values and shares, where any is known
    quantiles: pd.DataFrame  # a number's QUANTILES
    spread: float  # the standard deviation of all its values
    adds_up: bool  # False where negative values cancel so much that a share of the sum misleads


def is_flag(column: Column) -> bool:
    """Whether a column of numbers holds 1 for yes and 0 for no."""
    return column.discrete and not column.answers and (column.low, column.high) == (0, 1)


def values_of(prep: Preparation, name: str, labels: tuple[str, ...]) -> Values:
    """`labels` names the columns whose numbers only stand for groups."""
    read, rows = table(prep.source), prepared(prep).rows
    column = read.columns[name]
    if column.kind == "number" and name not in prep.unordered:
        codes = prep.missing
        if column.evident_code and column.missing_code is not None and name not in prep.features:
            codes += ((name, column.missing_code),)
        x = as_matrix(read.frame, [name], codes)[rows, 0].astype(float)
        if is_flag(column):
            return Values("rate", x, counted="yes")
        if column.answers or name not in labels or not column.discrete:
            return Values("number", x)
    cells = read.texts(name).iloc[rows]
    known, levels = cells.notna().to_numpy(), cells.value_counts().sort_index()
    levels = levels.sort_values(ascending=False, kind="stable").index
    if (
        1 < column.distinct <= FEW_VALUES
        and {v.lower() for v in read.texts(name).dropna().unique()} <= YES | NO
    ):
        return Values("rate", np.where(known, cells.str.lower().isin(YES), np.nan), counted="yes")
    # One value among gaps is a ticked box.
    if column.kind in ("date", "vector", "image") or (column.distinct == 1 and column.gaps):
        return Values("rate", known.astype(float), counted="filled in")
    return Values("category", np.where(known, levels.get_indexer(cells), np.nan), tuple(levels))


def _shares(column: Column, found: Values, groups: pd.Series) -> pd.DataFrame:
    x = pd.Series(found.x)
    if found.kind == "category":
        names: dict[float, str] = dict(enumerate(found.levels[:LEVELS]))
    elif column.answers:
        names = {code: column.answer_near(code) for code in sorted({code for _, code in column.answers})}
    elif found.kind == "number" and column.distinct <= FEW_VALUES:
        names = {value: readable(value) for value in np.unique(x.dropna())}
    else:
        names = {}
    hits = pd.DataFrame({name: x == value for value, name in names.items()}, x.index)[x.notna()]
    return pd.concat([hits.groupby(groups).mean(), hits.mean().to_frame(ALL).T])


def _commonest(found: Values, groups: pd.Series) -> dict[int | str, list[tuple[str, float]]]:
    if found.kind != "category":
        return {}
    x = pd.Series(found.x).dropna().astype(int)
    shares = {
        group: np.bincount(codes) / len(codes)
        for group, codes in [*x.groupby(groups), (ALL, x)]
        if len(codes)
    }
    return {
        group: [
            (found.levels[i], float(one[i])) for i in np.argsort(-one, kind="stable")[:COMMONEST] if one[i]
        ]
        for group, one in shares.items()
    }


def tally(column: Column, found: Values, labels: np.ndarray) -> Tally:
    """`labels` has a group for each of the values."""
    groups, index = pd.Series(labels), pd.Index([*np.unique(labels).tolist(), ALL], object)
    x = pd.Series(found.x)
    amounts = x * np.nan if found.kind == "category" else x

    def each(values: pd.Series, how: str) -> pd.Series:
        return pd.Series([*values.groupby(groups).agg(how), values.agg(how)], index)

    sums, spread = each(amounts, "sum"), list(QUANTILES)
    quantiles = [amounts.groupby(groups).quantile(spread).unstack(), amounts.quantile(spread).to_frame(ALL).T]
    return Tally(
        column,
        found.kind,
        found.counted,
        each(x, "count"),
        each(amounts, "mean"),
        sums / (sums[ALL] or np.nan),
        _shares(column, found, groups).reindex(index),
        _commonest(found, groups),
        pd.concat(quantiles).reindex(index),
        float(amounts.std()),
        bool(sums[ALL] > amounts.abs().sum() / 2),
    )


def _cost(prep: Preparation, call: Call[Fit], names: tuple[str, ...], labels: tuple[str, ...]) -> float:
    return len(names) * (0.004 + len(prepared(prep).rows) * 4e-7)


@step("Summing up the columns", _cost)
def tallies(
    prep: Preparation, call: Call[Fit], names: tuple[str, ...], labels: tuple[str, ...]
) -> dict[str, Tally]:
    columns = table(prep.source).columns
    return {name: tally(columns[name], values_of(prep, name, labels), call.get().labels) for name in names}
