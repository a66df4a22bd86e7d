"""Excel workbooks."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from pathlib import Path

import pandas as pd
import python_calamine as calamine

from clusterdeck.compute.data.reading.layout import HEAD_ROWS, find_start, tidy
from clusterdeck.compute.data.reading.limits import check_shape, check_unpacked
from clusterdeck.compute.data.reading.raw import Raw, as_text
from clusterdeck.compute.data.reading.wording import examples, quoted
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem


@contextmanager
def _opened(path: Path) -> Iterator[calamine.CalamineWorkbook]:
    """The workbook. Whatever goes wrong while it is read becomes a Problem."""
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path)
        with path.open("rb") as file, calamine.CalamineWorkbook.from_filelike(file) as book:
            yield book
    except Problem:
        raise
    except calamine.PasswordError as error:
        raise Problem("The workbook is protected by a password.", "Save a copy without one.") from error
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, OSError, ValueError) as error:
        raise Problem(
            "The file is not an Excel workbook, or is damaged or cut short.",
            "If it is a zip archive, unpack it first. Otherwise save it again, or as CSV.",
        ) from error


def _sheets(book: calamine.CalamineWorkbook) -> dict[str, bool]:
    """Each sheet of cells, and whether it is visible."""
    about = (one for one in book.sheets_metadata if one.typ == calamine.SheetTypeEnum.WorkSheet)
    return {one.name: one.visible == calamine.SheetVisibleEnum.Visible for one in about}


def sheet_names(path: Path) -> tuple[str, ...]:
    with _opened(path) as book:
        return tuple(_sheets(book))


def read_workbook(path: Path, options: ReadOptions) -> Raw:
    with _opened(path) as book:
        sheets = _sheets(book)
        if options.sheet is not None and options.sheet not in sheets:
            what = f"The workbook has no sheet {quoted(options.sheet)}."
            raise Problem(what, f"Choose one of {examples(list(sheets), 10)}.", "read.sheet")
        choices = [name for name in sheets if sheets[name]] if options.sheet is None else [options.sheet]
        # Notes run down one column, so a sheet's first column does not count towards its size.
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in choices)
        sheet = max(loaded, key=lambda s: (s.height * (s.width - 1), s.height))
        check_shape(sheet.height - 1, sheet.width, options.transpose)
        rows = sheet.to_python(skip_empty_area=False)
    if not rows:
        raise Problem(
            f"The sheet {quoted(sheet.name)} is empty.", "Choose another sheet or file.", "read.sheet"
        )
    skip, notes = find_start([list(map(as_text, row)) for row in rows[:HEAD_ROWS]], options.skip)
    if len(sheets) > 1 and options.sheet is None:
        notes.insert(0, f"Of {len(sheets)} sheets, the largest was read: {quoted(sheet.name)}.")
    how = ReadOptions(sheet=sheet.name, decimal=options.decimal, header=options.header, skip=skip)
    source = tidy(Raw(pd.DataFrame(rows[skip:], dtype=object), how, notes=notes))
    cells = source.cells.mask(source.cells == "").infer_objects()
    return replace(source, cells=cells.apply(_uniform))


def _uniform(column: pd.Series) -> pd.Series:
    """A column as Excel shows it, and as it should be exported: 7 arrives as 7.0, and midnight as a bare date."""
    if column.dtype == object and set(column.dropna().map(type)) == {date, datetime}:
        return pd.to_datetime(column)
    if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all() and column.abs().max() < 2**63:
        return column.astype("Int64")
    return column


def _check_archive(path: Path) -> None:
    """calamine allocates the whole rectangle around a sheet's values, so measure that first."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked(sum(part.file_size for part in archive.infolist()))
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                with archive.open(name) as part:
                    claimed = re.findall(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
                try:
                    _check_corners(claimed)
                except Problem:  # the claim includes cells that are only formatted
                    cells = re.finditer(rb'<c r="([A-Z]+)(\d+)"[^>/]*><[vfi]', archive.read(name))
                    _check_corners(cell.groups() for cell in cells)


def _check_corners(corners: Iterable[tuple[bytes, ...]]) -> None:
    rows = columns = 0
    for letters, row in corners:
        column = sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))
        rows, columns = max(rows, int(row)), max(columns, column)
        check_shape(rows - 1, columns)
