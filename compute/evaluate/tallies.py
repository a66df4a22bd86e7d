"""One column, summed up for each group of rows in its own units. Gaps are left out of every figure."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from clusterdeck.compute.data.sources import table
from clusterdeck.compute.data.table import FEW_VALUES, Column
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.evaluate.effects import quantiles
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

Group = int | str  # a cluster, -1 for the noise, or ALL
Kind = Literal["number", "rate", "category"]


@dataclass(frozen=True)
class Cells:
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
    commonest: dict[Group, list[tuple[str, float]]]  # a category's values and shares, where any is known
    quantiles: pd.DataFrame  # a number's QUANTILES
    spread: float  # the standard deviation of all its values
    adds_up: bool  # False where negative values cancel so much that a share of the sum misleads


def is_flag(column: Column) -> bool:
    """Whether a column of numbers holds 1 for yes and 0 for no."""
    return column.discrete and not column.answers and (column.low, column.high) == (0, 1)


def cells_of(prep: Preparation, name: str, labels: tuple[str, ...]) -> Cells:
    """`labels` names the columns whose numbers only stand for groups."""
    read, rows = table(prep.source), prepared(prep).rows
    column = read.columns[name]
    if column.kind == "number" and name not in prep.unordered:
        codes = prep.missing
        if column.evident_code and column.missing_code is not None and name not in prep.features:
            codes += ((name, column.missing_code),)
        x = as_matrix(read.frame, [name], codes)[rows, 0].astype(float)
        if is_flag(column):
            return Cells("rate", x, counted="yes")
        if column.answers or name not in labels or not column.discrete:
            return Cells("number", x)
    codes, texts = pd.factorize(read.texts(name), sort=True)
    codes = codes[rows]
    known = codes >= 0
    if 1 < column.distinct <= FEW_VALUES and set(texts.str.lower()) <= YES | NO:
        return Cells("rate", np.where(known, texts.str.lower().isin(YES)[codes], np.nan), counted="yes")
    # One value among gaps is a ticked box.
    if column.kind in ("date", "vector", "image") or (column.distinct == 1 and column.gaps):
        return Cells("rate", known.astype(float), counted="filled in")
    counts = np.bincount(codes[known], minlength=len(texts))
    order = np.argsort(-counts, kind="stable")
    places = np.append(np.argsort(order), np.nan)
    return Cells("category", places[codes], tuple(texts[order[: np.count_nonzero(counts)]].tolist()))


def _shares(column: Column, found: Cells, parts: list[np.ndarray], index: pd.Index) -> pd.DataFrame:
    """`Tally.shares`, from each group's sorted values with no gaps."""
    if found.kind == "category":
        names: dict[float, str] = dict(enumerate(found.levels[:LEVELS]))
    elif column.answers:
        names = {code: column.answer_near(code) for code in sorted({code for _, code in column.answers})}
    elif found.kind == "number" and column.distinct <= FEW_VALUES:
        names = {value: readable(value) for value in np.unique(parts[-1])}
    else:
        names = {}
    values = {name: value for value, name in names.items()}
    wanted = np.array(list(values.values()), float)
    shares = [(x.searchsorted(wanted, "right") - x.searchsorted(wanted)) / (len(x) or np.nan) for x in parts]
    return pd.DataFrame(np.array(shares), index, list(values))


def _commonest(levels: tuple[str, ...], codes: np.ndarray) -> list[tuple[str, float]]:
    present, counts = np.unique(codes, return_counts=True)
    first = np.argsort(-counts, kind="stable")[:COMMONEST]
    return [(levels[int(present[i])], float(counts[i] / len(codes))) for i in first]


def _members(labels: np.ndarray) -> dict[Group, np.ndarray | slice]:
    """The positions of each group, and then of ALL."""
    order = np.argsort(labels, kind="stable")
    groups, starts = np.unique(labels[order], return_index=True)
    return {**dict(zip(groups.tolist(), np.split(order, starts[1:]), strict=True)), ALL: slice(None)}


def _tally(column: Column, found: Cells, members: dict[Group, np.ndarray | slice]) -> Tally:
    index, category = pd.Index(list(members), object), found.kind == "category"
    parts = [np.sort(x[~np.isnan(x)]) for x in (found.x[positions] for positions in members.values())]
    amounts = [x[:0] for x in parts] if category else parts
    sums, every = np.array([x.sum() for x in amounts]), amounts[-1]
    spreads = [quantiles(x, QUANTILES) if len(x) else [np.nan] * len(QUANTILES) for x in amounts]
    return Tally(
        column,
        found.kind,
        found.counted,
        pd.Series([len(x) for x in parts], index),
        pd.Series(sums / [len(x) or np.nan for x in amounts], index),
        pd.Series(sums / (sums[-1] or np.nan), index),
        _shares(column, found, parts, index),
        {g: _commonest(found.levels, x) for g, x in zip(members, parts, strict=True) if category and len(x)},
        pd.DataFrame(np.array(spreads), index, list(QUANTILES)),
        float(every.std(ddof=1)) if len(every) > 1 else np.nan,
        bool(sums[-1] > np.abs(every).sum() / 2),
    )


def _cost(prep: Preparation, call: Call[Fit], names: tuple[str, ...], labels: tuple[str, ...]) -> float:
    return len(names) * (0.004 + len(prepared(prep).rows) * 4e-7)


@step("Summing up the columns", _cost)
def tallies(
    prep: Preparation, call: Call[Fit], names: tuple[str, ...], labels: tuple[str, ...]
) -> dict[str, Tally]:
    columns, members = table(prep.source).columns, _members(call.get().labels) if names else {}
    return {name: _tally(columns[name], cells_of(prep, name, labels), members) for name in names}
