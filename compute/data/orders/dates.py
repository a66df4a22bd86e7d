"""Calendar days from dates as people write them. Times of day are passed over."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.compute.data.orders.meanings import is_named
from clusterdeck.compute.data.table import Column

NAMED_SO = re.compile(
    r".*(date|datum|fecha|timestamp).*|.*(created|ordered|purchased)(at|on)|.*(?<!life)time|day|data"
)
TIME = r"(?i)(^|[ ,t]+)\d\d?:\d\d.*"
EITHER_ORDER = r"^(\d\d?)([-/.])(\d\d?)[-/.](\d\d|\d{4})$"
EXCEL_1970 = 25_569
EARLIEST, LATEST = EXCEL_1970 - 2, 84_000  # days before and after 1970: 1900 to 2200
# Dates that are numbers, by the range of their median: Excel's days, and seconds or milliseconds since 1970.
COUNTS = {(20_000, 80_000): (1, EXCEL_1970), (3e8, 4e9): (86_400, 0), (3e11, 4e12): (86_400_000, 0)}
DIGITS = (19_000_101, 22_000_101)  # as 20240131


@dataclass(frozen=True)
class Days:
    values: np.ndarray  # whole days since 1970, with NaN for a gap and for what is no date
    first: str = ""  # "day" or "month", where dates are written like 03/04/2024
    doubt: str = ""  # one such date, if the column does not settle which comes first


def holds_dates(column: Column) -> bool:
    if column.kind != "number":
        return column.kind == "date"
    return any(
        low <= column.median < high and column.spread < low / 2 for low, high in (*COUNTS, DIGITS)
    ) and is_named(NAMED_SO, column)


def written(day: float) -> str:
    date = pd.Timestamp(day, unit="D")
    return f"{date.day} {date.month_name()} {date.year}"


def read(cells: pd.Series, first: str = "") -> Days:
    """`first` decides for the dates that could be either way round, unless all that can be only one way disagree."""
    if cells.dtype.kind == "f":
        return Days(_plausible(_from_numbers(cells.to_numpy(float))))
    # Parsing is slow, and even a million rows have only a few thousand days.
    positions, stamps = pd.factorize(cells)
    days = pc.replace_substring_regex(pa.array(stamps, pa.large_string()), TIME, "")
    day_positions, distinct = pd.factorize(pd.Series(days, dtype="str"))
    found = _from_texts(pd.Series(distinct), first)
    values = np.append(_plausible(found.values)[day_positions], np.nan)[positions]
    return Days(values, found.first, found.doubt)


def _plausible(days: np.ndarray) -> np.ndarray:
    """9999-12-31 and the like stand for "never"."""
    return np.where((days > -EARLIEST) & (days < LATEST), days, np.nan)


def _since_1970(dates: pd.Series) -> np.ndarray:
    return np.floor(
        ((dates - pd.Timestamp(0, tz="UTC").as_unit("s")) / np.timedelta64(1, "D")).to_numpy(float)
    )


def _calendar(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    parts = pd.DataFrame({"year": year, "month": month, "day": day})
    return _since_1970(pd.to_datetime(parts, errors="coerce", utc=True))


def _from_numbers(values: np.ndarray) -> np.ndarray:
    days = np.full(len(values), np.nan)
    for (low, high), (in_a_day, start) in COUNTS.items():
        fits = (values >= low) & (values < high)
        days[fits] = values[fits] // in_a_day - start
    if (fits := (values >= DIGITS[0]) & (values < DIGITS[1])).any():
        digits, positions = np.unique(values[fits].astype(int), return_inverse=True)
        days[fits] = _calendar(digits // 10_000, digits // 100 % 100, digits % 100)[positions]
    return days


def _from_texts(texts: pd.Series, first: str) -> Days:
    parts = texts.str.replace(r"^[A-Za-z]+,? (?=\d+[-/.])", "", regex=True).str.extract(EITHER_ORDER)
    either = parts[0].notna().to_numpy()
    days = _from_numbers(pd.to_numeric(texts, errors="coerce").to_numpy(float))  # Excel mixes both kinds
    plain = ~either & np.isnan(days) & texts.str.contains(r"\d\d.*\d\d|\d{4}|\d.*[A-Za-z].*\d").to_numpy(bool)
    days[plain] = _since_1970(pd.to_datetime(texts[plain], format="mixed", errors="coerce", utc=True))
    if not either.any():
        return Days(days)
    a, b, year = (parts[i][either].astype(int).to_numpy() for i in (0, 2, 3))
    year = np.where(year < 69, year + 2000, np.where(year < 100, year + 1900, year))
    ways = {"day": _calendar(year, b, a), "month": _calendar(year, a, b)}
    possible = {order: ~np.isnan(values) for order, values in ways.items()}
    both = possible["day"] & possible["month"]
    votes = {order: int((fits & ~both).sum()) for order, fits in possible.items()}
    settled = sum(map(bool, votes.values())) == 1
    if settled or (any(votes.values()) and not first):
        first = max(votes, key=votes.__getitem__)
    elif not first:  # nobody writes the month first with points; else orders lie close together
        spans = {order: np.ptp(values[both]) if both.any() else 0 for order, values in ways.items()}
        first = "day" if (parts[1] == ".").any() else min(spans, key=spans.__getitem__)
    days[either] = np.where(possible[first], ways[first], np.fmin(ways["day"], ways["month"]))
    unclear = texts[either][both & (a != b)]
    return Days(days, first, "" if settled or unclear.empty else unclear.iloc[0])
