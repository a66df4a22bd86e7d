"""CSV, TSV and TXT."""

from __future__ import annotations

import csv
import io
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice, tee
from statistics import multimode

import pyarrow as pa
from pyarrow import csv as arrow_csv

from clusterdeck.compute.data import table
from clusterdeck.compute.data.reading.layout import HEAD_ROWS, TOP_ROWS, filled, find_start, is_footnote, tidy
from clusterdeck.compute.data.reading.limits import STRING, check_memory, check_shape
from clusterdeck.compute.data.reading.numbers import is_number
from clusterdeck.compute.data.reading.raw import Raw
from clusterdeck.compute.data.reading.triangles import read_triangle
from clusterdeck.compute.data.reading.wording import FORMATS, quoted
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import counted

SAMPLE_BYTES = 200_000
BLOCK_BYTES = 16_000_000  # for each thousand columns
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "pipe": "|", "space": " "}
QUOTED_CELL = re.compile(r'(?<![^,;\t|\n])"[^"]*(?:""[^"]*)*"')
OTHER_FORMAT = re.compile(rb"\s*(%PDF|<\?xml|<!doctype|<html)", re.IGNORECASE)

_reading = threading.Lock()


@contextmanager
def _long_cells() -> Iterator[None]:
    """The csv module's limit belongs to the whole process, which may be a user's own."""
    with _reading:
        usual = csv.field_size_limit(table.MAX_BYTES)
        try:
            yield
        finally:
            csv.field_size_limit(usual)


@dataclass(frozen=True)
class Text:
    data: bytes  # UTF-8
    separator: str
    quotes: bool = True
    padded: bool = False  # spaces follow the separator
    start: int = 0  # lines above the first row

    def lines(self) -> Iterator[str]:
        for line in io.TextIOWrapper(io.BytesIO(self.data), encoding="utf-8", newline=""):
            if len(line) > table.MAX_ROWS and (cells := line.count(self.separator)) > table.MAX_ROWS:
                check_shape(0, cells)  # too wide even to transpose, so never split it
            yield line.strip().replace("\t", " ") if self.separator == " " else line

    def rows(self, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
        """Each row with the line on which it starts."""
        reader = csv.reader(
            islice(self.lines(), self.start, None),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=self.padded or self.separator == " ",
            strict=strict,
        )
        line = self.start + 1
        try:
            for row in reader:
                yield line, row
                line = self.start + reader.line_num + 1
        except csv.Error as error:
            raise Problem(
                f"Line {line:,} has a quotation mark that is not closed at the end of its cell: "
                f"{quoted(next(islice(self.lines(), line - 1, None), ''))}.",
                'Close or remove it; inside a quoted cell, write it twice (""). Or is the file cut short?',
            ) from error

    def head(self) -> list[list[str]]:
        return [row for _, row in islice(self.rows(), HEAD_ROWS)]


@_long_cells()
def read_delimited(data: bytes, encoding: str, options: ReadOptions) -> Raw:
    """`data` is UTF-8, and `encoding` what the file had."""
    if OTHER_FORMAT.match(data[:1000]):
        raise Problem("The file holds HTML, XML or PDF, not a table.", FORMATS)
    separator = options.separator or _sniff(data)
    if separator not in SEPARATORS:
        what = f"{quoted(separator)} is not a known separator."
        raise Problem(what, f"Choose one of {', '.join(SEPARATORS)}.", "read.separator")
    mark = SEPARATORS[separator]
    text = Text(data, mark, padded=bool(re.search(rf'[{mark}] +"[^"]'.encode(), data[:SAMPLE_BYTES])))
    if mark == "\t" and b'"' in data:
        try:
            all(text.rows(strict=True))
        except Problem:  # in most tab-separated files a quotation mark is an ordinary character
            text = replace(text, quotes=False)
    how = replace(options, sheet=None, separator=separator, encoding=encoding)
    if triangle := read_triangle((row for _, row in text.rows()), how):
        return triangle
    first, again = tee(text.rows())
    skip, notes = find_start([row for _, row in islice(first, HEAD_ROWS)], options.skip)
    cells, sentences = _parse(text, list(islice(again, skip, skip + HEAD_ROWS)), options.transpose)
    top = zip(*(column.to_pylist() for column in cells.slice(0, TOP_ROWS).columns), strict=True)
    source = tidy(Raw(cells.to_pandas(), replace(how, skip=skip), notes=notes), list(map(list, top)))
    for place, problem in sentences.items():
        if len(source.cells) and place <= source.cells.index[-1]:  # no footnote, so a broken row
            raise problem
    return source


def _likeliest(marks: list[str], lines: list[str]) -> str:
    """Of several marks that most of the lines hold."""
    from clevercsv import Detector  # a third of a second, which most files are spared

    dialect = Detector().detect("\n".join(lines), delimiters=marks)
    return (dialect and dialect.delimiter) or marks[0]


def _sniff(data: bytes) -> str:
    """A key of SEPARATORS."""
    sample = data[:SAMPLE_BYTES].decode(errors="ignore")
    if declared := re.match(r'"?sep=([,;\t|])', sample):  # Excel's own hint
        mark = declared[1]
    else:
        lines = [line[:500] for line in QUOTED_CELL.sub("text", sample).splitlines() if line.strip()][:50]
        marks = [mark for mark in ",;\t|" if 2 * sum(mark in line for line in lines) > len(lines)]
        if marks == [","] and "," not in lines[0] and all(map(is_number, lines[1:])):
            marks = []  # one column of numbers such as 1,5
        mark = _likeliest(marks, lines) if len(marks) > 1 else "".join(marks)
    # Spaces also part words, so they separate only where that gives an even table of numbers.
    if mark in ("", "\t"):
        by_space, by_tab = (
            [row for row in Text(data, one).head() if row and row[0] != "#"][-20:] for one in " \t"
        )
        if not by_space:
            return "tab"
        even = len({len(row) for row in by_space}) == 1 and len(by_space[0]) > 1
        cells = [cell for row in by_space for cell in row[:50]]
        numeric = 2 * sum(map(is_number, cells)) >= len(cells) - len(by_space[0][:50])
        if even and numeric and (not mark or len({len(row) for row in by_tab}) > 1):
            return "space"
    # Without a separator there is one column, and tabs leave the commas in its sentences alone.
    return next((name for name, one in SEPARATORS.items() if one == mark), "tab")


def _parse(
    text: Text, top: list[tuple[int, list[str]]], transpose: bool
) -> tuple[pa.Table, dict[int, Problem]]:
    """Every row from the `top` ones on, as strings, and by position those that can only be footnotes."""
    head = [row for _, row in top if row]
    if not head:
        return pa.table({}), {}
    text = replace(text, start=top[0][0] - 1)  # a title can be one row of several lines
    width = max(multimode(map(len, head)))
    lines = text.data.count(b"\n") + (not text.data.endswith(b"\n")) - text.start
    quotes = text.data.count(b'"') if text.quotes else 0
    check_shape(0 if quotes else lines - text.data.count(b"\n\n") - 1, width, transpose)
    count = lines * width
    if quotes:  # a quoted cell may run over many lines
        count = min(count, lines + text.data.count(text.separator.encode()))
    check_memory(count * STRING + 1.5 * len(text.data))
    if (
        lines <= table.MAX_ROWS + 1
        and lines * width <= table.MAX_CELLS
        and quotes % 2 == 0
        and not text.padded
    ):
        try:
            cells = _arrow(text, width, max(BLOCK_BYTES, width * BLOCK_BYTES // 1000))
            if len(cells) == lines:  # otherwise a stray quote may have swallowed rows
                return cells, {}
        except pa.ArrowInvalid:
            pass
    even, sentences = _even_rows(text, width, head, transpose)
    return _arrow(Text(even, ","), width, len(even) + 1), sentences


def _arrow(text: Text, width: int, block: int) -> pa.Table:
    """Parses `block` bytes at a time, which spares memory, and raises for a row that is longer."""
    names = [str(i) for i in range(width)]
    return arrow_csv.read_csv(
        pa.BufferReader(text.data),
        arrow_csv.ReadOptions(column_names=names, skip_rows=text.start, block_size=block),
        arrow_csv.ParseOptions(
            delimiter=text.separator,
            quote_char='"' if text.quotes else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    )


def _even_rows(
    text: Text, width: int, head: list[list[str]], transpose: bool
) -> tuple[bytes, dict[int, Problem]]:
    """Go row by row, which is slower but can name a faulty line.

    Gives CSV with rows of one width, and the first row that had to be joined into a sentence to fit.
    """
    out = io.TextIOWrapper(io.BytesIO(), encoding="utf-8", newline="")
    writer = csv.writer(out)
    ends_empty = not any(filled(row[width - 1 :]) for row in head)
    sentences: dict[int, Problem] = {}
    footnote, count = None, 0
    for place, (line, row) in enumerate(text.rows(strict=True)):
        has_values = any(map(str.strip, row))
        if has_values:
            if footnote and not is_footnote(row):  # so it was a broken row
                raise footnote
            check_shape(count, width, transpose)
            count += 1
        if len(row) != width:
            if has_values and len(row) == width - 1 and count == 1 and not ends_empty and width > 2:
                row = ["", *row]  # R leaves out the header of its row names
            elif has_values and (filled(row[width:]) or len(row) < width - ends_empty):
                problem = _ragged(text, line, row, width)
                if not is_footnote(row):
                    raise problem
                footnote = footnote or problem
                if len(filled(row)) > 1:
                    sentences = sentences or {place: problem}
                row = [text.separator.join(filled(row))]
            row = (row + [""] * width)[:width]
        writer.writerow(row)
    out.seek(0)
    return out.buffer.read(), sentences


def _ragged(text: Text, line: int, row: list[str], width: int) -> Problem:
    return Problem(
        f"Line {line:,} has {counted(len(row), 'cell')} where the other rows have {width:,}: "
        f"{quoted(text.separator.join(row))}.",
        "Put quotes around cells that hold the separator, or choose another separator."
        if len(row) > width
        else "Complete or remove the line, or choose another separator. Or is the file cut short?",
        "read.separator",
    )
