"""Where the table is in a grid of cells: titles above, a header or none, notes below, empty lines."""

from __future__ import annotations

import re
from dataclasses import replace
from statistics import multimode

import numpy as np
import pandas as pd

from clusterdeck.compute.data.reading.annotations import count_annotation_rows
from clusterdeck.compute.data.reading.headers import (
    find_header,
    has_header,
    has_questions,
    has_units,
    is_upper_level,
)
from clusterdeck.compute.data.reading.numbers import is_number, is_word, numeric_columns
from clusterdeck.compute.data.reading.raw import Raw, as_text
from clusterdeck.compute.data.reading.wording import examples
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import counted

HEAD_ROWS = 100
HEAD_COLUMNS = 200
TOP_ROWS = 3  # the most that a header takes
NOTE = re.compile(r"[#*©]|```|(sources?|notes?)\b|\w[\w ]*:", re.IGNORECASE)
TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt):?", re.IGNORECASE)


def filled(row: list[str]) -> list[str]:
    return list(filter(str.strip, row))


def is_footnote(row: list[str]) -> bool:
    """Whether the row reads as a sentence, perhaps split at its commas. A number in one follows a space."""
    cells = filled(row)
    if not cells or not is_word(cells[0]) or any(is_number(cell) and cell[0] != " " for cell in cells):
        return False
    return bool(re.search(r"\S \S|^(?:[#*]|```|\w+:,)", ",".join(cells)))


def find_start(head: list[list[str]], skip: int | None) -> tuple[int, list[str]]:
    """How many rows lie above the table, and a note on those that held anything."""
    if skip is None:
        skip = _count_titles(head)
        if skip and is_upper_level(head[skip - 1], head[skip]):
            skip -= 1
    if skip < 0 or len(head) <= skip < HEAD_ROWS:
        raise Problem(f"Skipping {counted(skip, 'row')} leaves no table.", "Skip fewer rows.", "read.skip")
    titles = [" ".join(filled(row)) for row in head[:skip] if filled(row)]
    return skip, [f"Skipped {counted(skip, 'row')} above the table: {examples(titles)}."] if titles else []


def _count_titles(head: list[list[str]]) -> int:
    rows = [(i, row, filled(row)) for i, row in enumerate(head) if any(map(str.strip, row))]
    if not rows:
        return 0
    width = max(multimode(len(row) for _, row, _ in rows[len(rows) // 2 :]))
    full = max(len(cells) for _, row, cells in rows if len(row) == width)
    sparse = True  # so far, rows too short to be part of the table
    start = None
    for place, (i, row, cells) in enumerate(rows):
        words = all(map(is_word, cells[:HEAD_COLUMNS]))
        if " ".join(cells[:2]).startswith(("# ", "sep=")) and len(cells) != full:
            continue
        if len(cells) >= full or (len(cells) == full - 1 and not row[0].strip() and (words or full > 2)):
            below = rows[place + 1][2][:HEAD_COLUMNS] if place + 1 < len(rows) else []
            # Whatever stands above a full row of words over numbers is a title.
            return i if start is None or (words and any(map(is_number, below))) else start
        sparse = sparse and 2 * len(cells) <= full and is_word(cells[0])
        if not sparse and start is None:
            start = i
    return start or 0


def tidy(source: Raw, top: list[list[str]] | None = None) -> Raw:
    """Take the header, the footer and what is empty out of a grid whose titles are gone.

    `top` is its first TOP_ROWS rows, if the caller has them: pandas is slow to give a row of many columns.
    """
    grid, notes = source.cells, list(source.notes)
    blank = _blank_rows(grid)
    if blank.all():
        return replace(source, cells=pd.DataFrame())
    end = _find_end(grid, blank)
    footer = _texts(grid.iloc[end:]) if end < len(grid) else []  # each slice of a wide grid takes a while
    if below := [_opening(row) for row in footer if filled(row)]:
        notes.append(
            f"Skipped {counted(len(below), 'row')} of totals or notes below the table: {examples(below)}."
        )
    if empty := int(blank[:end].sum()):
        notes.append(f"Skipped {counted(empty, 'empty row')}.")
    if empty or end < len(grid):
        grid = grid.iloc[:end][~blank[:end]] if empty else grid.iloc[:end]
    top = top[:end] if top and not blank[:TOP_ROWS].any() else _texts(grid.iloc[:TOP_ROWS])
    unused = [i for i, cell in enumerate(top[0]) if not cell.strip() and _blank(grid.iloc[:, i]).all()]
    if unused:
        notes.append(f"Skipped {counted(len(unused), 'empty column')} with no name.")
        grid = grid.drop(columns=grid.columns[unused])
        top = _texts(grid.iloc[:TOP_ROWS])
    head = _texts(grid.iloc[:HEAD_ROWS, :HEAD_COLUMNS])
    header = source.how.header
    if header is None:
        header = has_header(head)
        if not header:
            notes.append("The first row looks like data, so the columns were numbered.")
    source = replace(source, cells=grid, how=replace(source.how, header=header), notes=notes)
    return _below_header(source, top, head) if header else source


def _below_header(source: Raw, top: list[list[str]], head: list[list[str]]) -> Raw:
    """Take the header off a grid, with any further rows that describe the columns."""
    grid, notes = source.cells, list(source.notes)
    header = find_header(top, head[1:])
    start, questions, annotations = header.rows, header.questions, []
    if start > 1:
        notes.append(f"The first {start} rows were read as the header.")
    if count := count_annotation_rows(head[start:]):
        annotations = [" ".join(row[0].split()) for row in head[start : start + count]]
        if not source.how.transpose:
            start += count
            what = counted(count, "row that describes", "rows that describe")
            notes.append(f"Skipped {what} the columns: {examples(annotations, 8)}.")
    elif start == 1 and (has_units(head) or has_questions(head)):
        start, questions = 2, top[1]
        notes.append(f"Skipped a row of units or subheadings below the header: {examples(filled(head[1]))}.")
    return replace(
        source,
        cells=grid.iloc[start:],
        header=header.names,
        notes=notes,
        questions=questions,
        annotations=tuple(annotations) if source.how.transpose else (),
    )


def _opening(row: list[str]) -> str:
    return ",".join(filled(row)) if is_footnote(row) else filled(row)[0]


def _texts(grid: pd.DataFrame) -> list[list[str]]:
    return [list(map(as_text, row)) for row in grid.to_numpy()] if len(grid) else []


def _blank(column: pd.Series) -> np.ndarray:
    return (column.astype("str").str.strip() == "").to_numpy()


def _blank_rows(grid: pd.DataFrame) -> np.ndarray:
    blank = np.ones(len(grid), dtype=bool)
    for _, column in grid.items():
        blank[blank] = _blank(column[blank])
        if not blank.any():
            break
    return blank


def _find_end(grid: pd.DataFrame, blank: np.ndarray) -> int:
    """The position after the last row of data."""
    positions = np.flatnonzero(~blank)[-HEAD_ROWS:]
    rows = _texts(grid.iloc[positions, :HEAD_COLUMNS])
    end = len(rows)
    if any(len(filled(row)) > 1 for row in rows):
        numeric = numeric_columns([row for row in rows if not is_footnote(row)])
        while end > 2 and is_footnote(last := rows[end - 1]):
            if len(filled(last)) > 1 and not any(is_word(last[i]) for i in numeric):
                break
            end -= 1
        # Such a row is data, unless it is set apart, opens as only a note does, or opens where a number belongs.
        marks_tell = not any(NOTE.match(row[0]) for row in rows[1:end])
        while end < len(rows) and not (
            blank[positions[end] - 1]
            or (marks_tell and NOTE.match(filled(rows[end])[0]))
            or (0 in numeric and filled(rows[end]) == rows[end][:1])
        ):
            end += 1
        if end > 3 and TOTAL.fullmatch("".join(filled(rows[end - 1])[:1]).strip()):
            end -= 1
    return int(positions[end - 1]) + 1
