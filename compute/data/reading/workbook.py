"""Excel workbooks."""

from __future__ import annotations

import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import date, datetime
from typing import IO

import pandas as pd
import python_calamine as calamine

from clusterdeck.compute.data.reading.archives import File
from clusterdeck.compute.data.reading.layout import HEAD_ROWS, find_start, tidy
from clusterdeck.compute.data.reading.limits import OBJECT, check_memory, check_shape, check_unpacked
from clusterdeck.compute.data.reading.raw import Raw, as_text, whole_as_integers
from clusterdeck.compute.data.reading.triangles import read_triangle
from clusterdeck.compute.data.reading.wording import examples, quoted
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem

LABELS, SEGMENTS = "Clusters", "Segments"  # the first sheets of an export


@contextmanager
def _opened(path: File) -> Iterator[calamine.CalamineWorkbook]:
    """The workbook. Whatever goes wrong while it is read becomes a Problem."""
    try:
        with path.open("rb") as file:
            if zipfile.is_zipfile(file):
                _check_archive(file)
            file.seek(0)
            with calamine.CalamineWorkbook.from_filelike(file) as book:
                yield book
    except Problem:
        raise
    except calamine.PasswordError as error:
        raise Problem("The workbook is protected by a password.", "Save a copy without one.") from error
    except (calamine.CalamineError, zipfile.BadZipFile, zlib.error, OSError, ValueError) as error:
        raise Problem(
            "The file is not an Excel workbook, or is damaged or cut short.",
            "Save it again, or as CSV.",
        ) from error


def _sheets(book: calamine.CalamineWorkbook) -> dict[str, bool]:
    """Each sheet of cells, and whether it is visible."""
    about = (one for one in book.sheets_metadata if one.typ == calamine.SheetTypeEnum.WorkSheet)
    return {one.name: one.visible == calamine.SheetVisibleEnum.Visible for one in about}


def sheet_names(path: File) -> tuple[str, ...]:
    with _opened(path) as book:
        return tuple(_sheets(book))


def read_workbook(path: File, options: ReadOptions) -> Raw:
    with _opened(path) as book:
        sheets = _sheets(book)
        if options.sheet is not None and options.sheet not in sheets:
            what = f"The workbook has no sheet {quoted(options.sheet)}."
            raise Problem(what, f"Choose one of {examples(list(sheets), 10)}.", "read.sheet")
        choices = [name for name in sheets if sheets[name]] if options.sheet is None else [options.sheet]
        if choices[:2] == [LABELS, SEGMENTS]:  # our own export, whose ranking can be its largest sheet
            choices = [LABELS]
        # Notes run down one column, so a sheet's first column does not count towards its size.
        loaded = (book.get_sheet_by_name(name, load_merged_cells=False) for name in choices)
        sheet = max(loaded, key=lambda s: (s.height * (s.width - 1), s.height))
        check_shape(sheet.height - 1, sheet.width, options.transpose)
        check_memory(sheet.height * sheet.width * OBJECT)
        rows = sheet.to_python(skip_empty_area=False)
    if not rows:
        raise Problem(
            f"The sheet {quoted(sheet.name)} is empty.", "Choose another sheet or file.", "read.sheet"
        )
    how = ReadOptions(sheet=sheet.name, decimal=options.decimal, header=options.header, skip=options.skip)
    if triangle := read_triangle((list(map(as_text, row)) for row in rows), how):
        return triangle
    skip, notes = find_start([list(map(as_text, row)) for row in rows[:HEAD_ROWS]], options.skip)
    if len(sheets) > 1 and options.sheet is None:
        notes.insert(0, f"Of {len(sheets)} sheets, the largest was read: {quoted(sheet.name)}.")
    source = tidy(Raw(pd.DataFrame(rows[skip:], dtype=object), replace(how, skip=skip), notes=notes))
    cells = source.cells.mask(source.cells == "").infer_objects()
    return replace(source, cells=cells.apply(_uniform))


def _uniform(column: pd.Series) -> pd.Series:
    """A column as Excel shows it, and as it should be exported: 7 arrives as 7.0, and midnight as a bare date."""
    if column.dtype == object and set(column.dropna().map(type)) == {date, datetime}:
        return pd.to_datetime(column)
    return whole_as_integers(column)


def _check_archive(file: IO[bytes]) -> None:
    """calamine allocates the whole rectangle around a sheet's values, so measure that first."""
    with zipfile.ZipFile(file) as archive:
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
