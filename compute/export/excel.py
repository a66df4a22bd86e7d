"""Writing tables as an Excel workbook, so that each cell opens as what it was, and what Excel cannot hold."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.data import sources
from clusterdeck.compute.data.reading.raw import as_text
from clusterdeck.compute.data.reading.wording import quoted
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.export.labels import ADDED
from clusterdeck.compute.export.tables import as_texts
from clusterdeck.compute.problem import Problem

EXTENSION = ".xlsx"
COLUMNS, ROWS, CHARACTERS = 16_384, 1_048_575, 32_767  # Excel's own limits; the header takes a row
CELLS = 20_000_000
LONGEST_NUMBER = 30  # characters, with what parts it from the next in a list
BLOCK_CELLS = 500_000
INSTEAD = "Use CSV or Parquet."
FIRST_DAY = (1900, 3)  # Excel has no dates before 1900, and takes that year for a leap year


@dataclass(frozen=True)
class Sheet:
    name: str
    frame: pd.DataFrame
    formats: Mapping[str, str] = field(default_factory=dict)  # Excel's number formats, by column
    notes: Sequence[str] = ()  # under the table
    fitted: bool = True  # whether columns are as wide as their text


def check(source: sources.Source, table: Table) -> None:
    """Refuse a table whose labels file Excel could not hold, before anything is fitted or written."""
    _check_shape(len(table.frame), len(table.columns) + len(ADDED))
    # The table has only the start of each list of numbers.
    lists = [table.matrices[name] for name, column in table.columns.items() if column.kind == "vector"]
    long = any(matrix.values.shape[1] * LONGEST_NUMBER > CHARACTERS for matrix in lists)
    if what := _too_long_as_written(source) if long else _too_long(table.frame):
        raise Problem(what, INSTEAD)


def _check_shape(rows: int, columns: int) -> None:
    limits = ("columns", columns, COLUMNS), ("rows", rows, ROWS), ("cells", rows * columns, CELLS)
    for unit, count, most in limits:
        if count > most:
            what = (
                f"The table is too large for Excel: it would have {count:,} {unit}, and the most is {most:,}."
            )
            raise Problem(what, INSTEAD)


def _too_long(frame: pd.DataFrame) -> str:
    """Says which cell is longer than Excel allows; empty if none is."""
    allows = f"is longer than Excel allows, which is {CHARACTERS:,} characters"
    for place, (name, dtype) in enumerate(frame.dtypes.items()):
        if len(str(name)) > CHARACTERS:
            return f"The name of column {place + 1:,} {allows}."
        if dtype.kind in "OU":
            long = (as_texts(frame.iloc[:, place]).str.len() > CHARACTERS).to_numpy()
            if long.any():
                return f"In {quoted(str(name))}, the cell in row {long.argmax() + 1:,} {allows}."
    return ""


@step("Looking into the file", lambda _: 5)
def _too_long_as_written(source: sources.Source) -> str:
    return _too_long(sources.cells(source))


def write_table(frame: pd.DataFrame, path: Path) -> None:
    write_workbook([Sheet("Labels", frame, fitted=False)], path)


def write_workbook(sheets: Sequence[Sheet], path: Path) -> None:
    """Text is written as text, so nothing becomes a formula or a link."""
    import xlsxwriter

    for sheet in sheets:
        _check_shape(*sheet.frame.shape)
    # Its temporary files hold rows too, so they go where Delete finds them.
    with xlsxwriter.Workbook(path, {"constant_memory": True, "tmpdir": path.parent}) as book:
        for sheet in sheets:
            _write_sheet(book, sheet)


def _write_sheet(book: Any, content: Sheet) -> None:
    frame, columns = content.frame, [cells for _, cells in content.frame.items()]
    timed = [cells.dtype.kind == "M" and (cells > cells.dt.normalize()).any() for cells in columns]
    formats = [content.formats.get(name, "") for name in frame.columns]
    sheet = book.add_worksheet(content.name)
    # Or text would become a link, and {=...} a formula.
    sheet.add_write_handler(str, lambda sheet, *cell: sheet.write_string(*cell))
    style = functools.cache(lambda shown: book.add_format({"num_format": shown}) if shown else None)
    sheet.freeze_panes(1, 0)
    sheet.write_row(0, 0, list(frame.columns), book.add_format({"bold": True}))
    widths = dict(enumerate(map(_width, columns))) if content.fitted else {}
    for number, row in enumerate(_rows(columns), 1):
        for place, cell in enumerate(row):
            if type(cell) is float and abs(cell) < np.inf:  # most cells, by a shorter way
                sheet.write_number(number, place, cell, style(formats[place]))
                continue
            value, shown = _for_excel(cell, timed[place])
            if sheet.write(number, place, value, style(formats[place] or shown)):
                raise Problem(_too_long(frame), INSTEAD)
            if shown:  # a date that does not fit shows as ####
                widths[place] = max(widths.get(place, 16), len(shown) + 1)
    for number, note in enumerate(filter(None, content.notes), len(frame) + 2):
        sheet.write(number, 0, note)
    for place, width in widths.items():
        sheet.set_column(place, place, width)


def _rows(columns: list[pd.Series]) -> Iterator[tuple]:
    """As Python's own values, of which only a block is held at a time."""
    arrays, height = [cells.array for cells in columns], BLOCK_CELLS // len(columns)
    for start in range(0, len(arrays[0]), height):
        parts = (array[start : start + height] for array in arrays)
        # Widened directly, a single-precision 0.1 would show as 0.100000001.
        exact = (
            np.asarray(part).astype(str).astype(float) if part.dtype.name == "float32" else part
            for part in parts
        )
        yield from zip(*(part.astype(object).tolist() for part in exact), strict=True)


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
