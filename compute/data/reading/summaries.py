"""What one column's values are like, whatever its name and its neighbours."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from clusterdeck.compute.data.table import Answers, Column, Kind

BINS = 12
SAMPLE = 1000
NINES = [10**digits - 1 for digits in range(2, 10)]
MISSING_CODES = {-1, -9, -999.9, -999.25, *NINES, *(-code for code in NINES)}
MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
TIME = r"\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)? ?(?:[ap]m)? ?(?:z|utc|[-+]\d\d:?(?:\d\d)?)?"
DAY = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d\d){1,2}|(?:19|20)\d\d[-/](?:[01]\d|q[1-4])"
    rf"|(?:\d\d?[-. ]+)?{MONTH}[- ](?:\d\d?,? )?(?:\d\d){{1,2}}"
)
DATE = rf"(?:(?:[a-z]+, )?(?:{DAY})(?:,?[ t]{TIME})?|{TIME})"


@dataclass(frozen=True)
class ColumnSummary:
    column: Column  # with a role yet to be given
    count: int  # values that are not gaps
    whole: bool = False  # whole numbers only
    low: float = 0  # unlike the column's own, these two count a code for "unknown"
    high: float = 0
    words: float = 0  # in an average cell

    @property
    def unique(self) -> bool:
        return self.column.distinct == self.count


def summarise(
    name: str, column: pd.Series | np.ndarray | ExtensionArray, answers: Answers = (), question: str = ""
) -> ColumnSummary:
    found = (
        _numbers(name, np.asarray(column)) if column.dtype.kind == "f" else _strings(name, pd.Series(column))
    )
    found = found or ColumnSummary(Column(name, "empty", "describe", "", len(column), 0, ()), 0)
    question = " ".join(question.split())
    if answers or question not in ("", name):
        return replace(
            found, column=replace(found.column, answers=answers, question=question * (question != name))
        )
    return found


def _numbers(name: str, values: np.ndarray) -> ColumnSummary | None:
    ordered = np.sort(values)  # one sort gives the gaps, the distinct values, the bins and the quantiles
    ordered = ordered[: ordered.searchsorted(ordered.dtype.type("nan"))]
    count = len(ordered)
    if not count:
        return None
    low, high = float(ordered[0]), float(ordered[-1])
    distinct = int(np.count_nonzero(ordered[1:] != ordered[:-1])) + 1
    whole = low.is_integer() and high.is_integer() and bool((ordered == ordered.round()).all())
    bins = 1 if distinct == 1 else int(min(BINS, high - low + 1)) if whole else BINS
    shares = np.arange(1, bins) / bins
    edges = ordered.searchsorted((low * (1 - shares) + high * shares).astype(ordered.dtype)).tolist()
    histogram = tuple(end - start for start, end in zip([0, *edges], [*edges, count], strict=True))
    code = _missing_code(ordered) if distinct > 2 else None
    real = ordered if code is None else ordered[ordered != code]
    step = len(real) // SAMPLE + 1
    sample = real[step // 2 :: step].astype(float)
    skewed = distinct > BINS and _is_skewed(sample)
    size = max(abs(sample[0]), abs(sample[-1])) or 1  # squares of huge values would overflow
    column = Column(
        name,
        "number",
        "feature",
        reason="",
        gaps=len(values) - count,
        distinct=distinct,
        histogram=histogram,
        skewed=skewed,
        missing_code=code,
        discrete=whole,
        evident_code=code is not None and _is_evident(code, count - len(real), real),
        heavy_tailed=skewed and _is_heavy_tailed(sample),
        low=float(real[0]),
        median=float(sample[len(sample) // 2]),
        high=float(real[-1]),
        spread=float((sample / size).std() * size),
    )
    return ColumnSummary(column, count, whole, low, high)


def _missing_code(ordered: np.ndarray) -> float | None:
    """A conventional code at one end of the values, well away from the rest."""
    for end in (ordered[0], ordered[-1]):
        code = round(float(end), 2)
        if code in MISSING_CODES and end == code:  # in the column's own precision
            rest = ordered[ordered != end]
            low, high = float(rest[0]), float(rest[-1])
            if code == -1:  # also an ordinary value, unless it recurs below values that stay clear of zero
                if low > 1 and high > 10 and len(ordered) - len(rest) > 1:
                    return code
            elif max(low - code, code - high) > high - low or (code <= -99 and low >= 0):
                return code
    return None


def _is_evident(code: float, times: int, real: np.ndarray) -> bool:
    """A lone 99 or 999 may be the largest real value, unless it is ten times the next."""
    return bool(code < 0 or times > 1 or code > 10 * real[-1])


def _is_heavy_tailed(sample: np.ndarray) -> bool:
    """Whether sorted values are amounts of which the top hundredth is five times the usual one."""
    amounts = sample[sample > 0]
    # A few refunds do not make a column of money something else.
    if sample[len(sample) // 20] < 0 or not amounts.size:
        return False
    return bool(amounts[(len(amounts) - 1) * 99 // 100] / 5 >= amounts[len(amounts) // 2])


def _is_skewed(sample: np.ndarray) -> bool:
    """Whether sorted values have a long right tail that a logarithm would shorten."""
    median = sample[len(sample) // 2]
    if sample[-1] - median <= 3 * (median - sample[0]):
        return False
    skew = _skew(sample)
    return skew > 1.5 and abs(_skew(np.sign(sample) * np.log1p(np.abs(sample)))) < 0.7 * skew


def _skew(values: np.ndarray) -> float:
    centred = values / np.abs(values).max()
    centred -= centred.mean()
    return float((centred**3).mean() / (centred.std() ** 3 or 1))


def _strings(name: str, column: pd.Series) -> ColumnSummary | None:
    counts = column.value_counts()
    count, distinct = int(counts.sum()), len(counts)
    if not count:
        return None
    sample = counts.index[:: distinct // SAMPLE + 1].str.strip()
    # Chinese and Japanese have no spaces, and about two characters to a word.
    words = float(np.mean(sample.str.count(r"\s+") + 1 + sample.str.count("[\u3040-\u9fff]") / 2))
    kind: Kind = "category"
    if np.mean(sample.str.fullmatch(DATE, case=False)) >= 0.8:
        kind = "date"
    elif (
        distinct == count > 2
        or distinct > max(20, count / 2)
        or (words >= 4 and distinct >= max(8, count / 10))
    ):
        kind = "text"
    histogram = tuple(counts.iloc[:BINS].tolist())
    return ColumnSummary(
        Column(name, kind, "describe", "", len(column) - count, distinct, histogram), count, words=words
    )
