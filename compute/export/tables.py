"""Writing a table as CSV, Parquet or Excel, so that each cell opens as what it was."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.compute.data.reading.raw import as_text
from clusterdeck.compute.problem import Problem

SPACE = r"\s\pZ\v\x1c-\x1f\x85"  # all that Python takes for one
RISKY = rf"^(?:[{SPACE}]*[=+\-@]|[\t\r])"
NUMBER = rf"^[{SPACE}]*[+-][\d{SPACE}.,$€£%]*(?:[eE][+-]?\d+)?$"
FIRST_DAY = (1900, 3)  # Excel has no dates before 1900, and takes that year for a leap year


def _inert(texts: pd.Series) -> pd.Series:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. Signed numbers stay as they are."""
    texts = texts.astype("str")
    cells = pa.array(texts, pa.large_string())  # pandas would match one Python string at a time
    risky, number = (pc.match_substring_regex(cells, pattern).fill_null(False) for pattern in (RISKY, NUMBER))
    risky = np.asarray(pc.and_not(risky, number))
    return texts.mask(risky, "'" + texts) if risky.any() else texts


def _texts(cells: pd.Series) -> pd.Series:
    return (
        cells if cells.dtype == "str" else cells.astype(object).map(as_text, na_action="ignore").astype("str")
    )


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    """UTF-8 with a byte-order mark, without which Excel assumes a legacy encoding."""
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(["object", "str", "category", "timedelta"]):
        frame[name] = _inert(_texts(frame[name]))
    frame.to_csv(path, index=False, header=list(_inert(frame.columns.to_series())), encoding="utf-8-sig")


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    # A spreadsheet's column can mix types, which Parquet cannot hold.
    mixed = [
        name
        for name in frame.columns[frame.dtypes == "object"]
        if frame[name].dropna().map(type).nunique() > 1
    ]
    frame = frame.copy(deep=False)
    for name in mixed:
        frame[name] = _texts(frame[name])
    frame.to_parquet(path, index=False)


@dataclass(frozen=True)
class Sheet:
    name: str
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)  # Excel's number formats, by column
    notes: Sequence[str] = ()  # under the table
    fitted: bool = True  # whether columns are as wide as their text


def write_excel(frame: pd.DataFrame, path: Path) -> None:
    write_workbook([Sheet("Labels", frame, fitted=False)], path)


def write_workbook(sheets: Sequence[Sheet], path: Path) -> None:
    """Text is written as text, so nothing becomes a formula or a link."""
    import xlsxwriter

    if any(sheet.frame.shape[1] > 16_384 or sheet.frame.size > 20_000_000 for sheet in sheets):
        raise Problem(
            "The table is too large for Excel: 16,384 columns or 20 million cells.", "Use CSV or Parquet."
        )
    # Its temporary files hold rows too, so they go where Delete finds them.
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        for sheet in sheets:
            _write_sheet(book, sheet)


def _write_sheet(book: Any, content: Sheet) -> None:
    frame = content.frame
    # Widened directly, a single-precision 0.1 would show as 0.100000001.
    if len(singles := frame.columns[frame.dtypes == "float32"]):
        frame = frame.astype(dict.fromkeys(singles, "str")).astype(dict.fromkeys(singles, float))
    timed = [cells.dtype.kind == "M" and (cells > cells.dt.normalize()).any() for _, cells in frame.items()]
    formats = [content.formats.get(name, "") for name in frame.columns]
    sheet = book.add_worksheet(content.name)
    # Or text would become a link, and {=...} a formula.
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
    style = functools.cache(lambda shown: book.add_format({"num_format": shown}) if shown else None)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, list(frame.columns), book.add_format({"bold": True}))
    widths = (
        {place: _width(cells) for place, (_, cells) in enumerate(frame.items())} if content.fitted else {}
    )
    for number, row in enumerate(frame.itertuples(index=False, name=None), 1):
        for place, cell in enumerate(row):
            value, shown = _for_excel(cell, timed[place])
            if sheet.write(number, place, value, style(formats[place] or shown)):
                what = f"Row {number:,} has a cell longer than Excel allows."
                raise Problem(what, "Use CSV or Parquet.")
            if shown:  # a date that does not fit shows as ####
                widths[place] = max(widths.get(place, 16), len(shown) + 1)
    for number, note in enumerate(filter(None, content.notes), len(frame) + 2):
        sheet.write(number, 0, note)
    for place, width in widths.items():
        sheet.set_column(place, place, width)


def _width(cells: pd.Series) -> int:
    """In characters."""
    texts = [cells.name, *(() if cells.dtype.kind == "f" else cells.iloc[:1000])]
    return int(np.clip(max(len(str(text)) for text in texts) + 2, 12, 60))


def _for_excel(cell: Any, timed: bool) -> tuple[object, str]:
    """A value and its number format. What Excel cannot hold exactly becomes text.

    `timed` says that the column has times of day, so that midnight is one too.
    """
    if not pd.api.types.is_scalar(cell):
        return as_text(cell), ""
    if pd.isna(cell) or cell == "":
        return None, ""
    if isinstance(cell, bool | np.bool_):
        return bool(cell), ""
    if isinstance(cell, float | np.floating) and np.isfinite(cell):
        return cell, ""
    if isinstance(cell, int | np.integer) and abs(int(cell)) < 10**15:
        return cell, "0" if abs(int(cell)) >= 10**11 else ""  # or it would show as 4.01E+12
    if isinstance(cell, Decimal) and Decimal(f"{cell:.15g}") == cell:
        return float(cell), ""
    if isinstance(cell, date | time | timedelta) and (shown := _time_format(cell, timed)):
        return cell / timedelta(days=1) if isinstance(cell, timedelta) else cell, shown
    return as_text(cell), ""


def _time_format(cell: date | time | timedelta, timed: bool) -> str:
    """Empty for what Excel lacks: time zones, early dates, negative durations, parts of a millisecond."""
    micro = cell.microseconds if isinstance(cell, timedelta) else getattr(cell, "microsecond", 0)
    if micro % 1000 or getattr(cell, "nanosecond", 0) or getattr(cell, "tzinfo", None):
        return ""
    rest = ":mm:ss.000" if micro else ":mm:ss"
    if isinstance(cell, timedelta):
        return f"[h]{rest}" if cell.days >= 0 else ""
    if isinstance(cell, time):
        return f"hh{rest}"
    if (cell.year, cell.month) < FIRST_DAY:
        return ""
    return (
        f"yyyy-mm-dd hh{rest}"
        if isinstance(cell, datetime) and (timed or cell.time() != time())
        else "yyyy-mm-dd"
    )
