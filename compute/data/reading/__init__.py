"""From a user's file to a typed table. Every failure is a Problem that names its cause."""

from __future__ import annotations

import io
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import pandas as pd

from clusterdeck.compute.data.reading.annotated import beside, flipped, read_h5ad
from clusterdeck.compute.data.reading.archives import File, is_workbook, tables_in, unzipped
from clusterdeck.compute.data.reading.arrays import read_npy, read_parquet
from clusterdeck.compute.data.reading.columns import as_array, type_table
from clusterdeck.compute.data.reading.content import typed
from clusterdeck.compute.data.reading.decoding import unpack
from clusterdeck.compute.data.reading.delimited import OTHER_FORMAT
from clusterdeck.compute.data.reading.frames import FlatFrame
from clusterdeck.compute.data.reading.labelled import read_dta, read_sav
from clusterdeck.compute.data.reading.limits import NUMBER, check_bytes, check_memory, check_shape
from clusterdeck.compute.data.reading.previews import previews
from clusterdeck.compute.data.reading.raw import Raw, named, transposed
from clusterdeck.compute.data.reading.texts import read_text
from clusterdeck.compute.data.reading.wording import quoted
from clusterdeck.compute.data.reading.workbook import read_workbook, sheet_names
from clusterdeck.compute.data.table import ReadOptions, Table
from clusterdeck.compute.problem import Problem

__all__ = ["encodings", "format_of", "read_cells", "read_table", "sheets", "table_from_frame"]

# A file's first bytes are more reliable than its name: many an ".xls" is tab-separated text.
SIGNATURES = {
    b"PAR1\x15": "parquet",
    b"\x93NUMPY": "npy",
    b"\x89HDF\r\n\x1a\n": "h5ad",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_d": "dta",
}
EXTENSIONS = {
    ".parquet": "parquet",
    ".npy": "npy",
    ".h5ad": "h5ad",
    ".sav": "sav",
    ".dta": "dta",
    ".json": "json",
    ".jsonl": "json",
}


def _read_zip(path: File, options: ReadOptions) -> Raw:
    """`read.sheet` chooses among several tables, or among the sheets of a lone workbook."""
    names = tables_in(path)
    several = len(names) > 1
    member = unzipped(path, options.sheet if several else None)
    if (kind := format_of(member, member.name)) == "zip":
        raise Problem("The zip archive holds another.", "Unpack it first.")
    source = READERS[kind](member, replace(options, sheet=None) if several else options)
    if not several:
        return source
    note = f"Of {len(names):,} tables in the zip archive, the largest was read: {quoted(member.name)}."
    notes = source.notes if options.sheet else [note, *source.notes]
    return replace(source, how=replace(source.how, sheet=member.name), notes=notes)


READERS: dict[str, Callable[[File, ReadOptions], Raw]] = {
    "parquet": read_parquet,
    "npy": read_npy,
    "workbook": read_workbook,
    "text": read_text,
    "json": partial(read_text, is_json=True),
    "h5ad": read_h5ad,
    "sav": read_sav,
    "dta": read_dta,
    "zip": _read_zip,
}


def read_table(path: Path | FlatFrame, filename: str, options: ReadOptions) -> Table:
    """Read, type and give default roles. `filename` is the user's name for the file at `path`."""
    source = _read(path, filename, options)
    # Floats are only copied.
    check_memory(
        len(source.cells) * sum(t.itemsize if t.kind == "f" else NUMBER for t in source.cells.dtypes)
    )
    return beside(typed(source), source.matrices)


def read_cells(path: Path | FlatFrame, filename: str, options: ReadOptions) -> pd.DataFrame:
    """The rows and columns of `read_table`, with their cells as the file has them."""
    return _read(path, filename, options).cells


def table_from_frame(frame: pd.DataFrame) -> Table:
    """Type a frame that is already in memory. Its index is ignored."""
    source = named(Raw(frame, ReadOptions(), header=list(frame.columns)))
    return type_table(source, {str(name): as_array(cells) for name, cells in source.cells.items()})


def encodings(path: Path) -> dict[str, str]:
    """Values for `read.encoding`, each with a label such as "Western: Müller". Empty unless the file is text."""
    with suppress(Problem):
        if format_of(path, path.name) == "text" and not OTHER_FORMAT.match((data := unpack(path))[:1000]):
            return previews(data)
    return {}


def sheets(path: Path, filename: str) -> tuple[str, ...]:
    """A workbook's sheets or an archive's tables. Empty for other formats, and for a file that cannot be opened."""
    with suppress(Problem):
        if (kind := format_of(path, filename)) == "zip":
            names = tables_in(path)
            return tuple(names) if len(names) > 1 else sheet_names(unzipped(path, None))
        if kind == "workbook":
            return sheet_names(path)
    return ()


def format_of(path: File, filename: str) -> str:
    """A key of READERS. Raises a Problem for a file that is missing, empty or too large."""
    try:
        with path.open("rb") as file:
            start = file.read(8)
            check_bytes(file.seek(0, io.SEEK_END))
    except OSError as error:
        raise Problem(f"{filename} could not be opened.", "Check that it is still there.") from error
    if not start:
        raise Problem("The file is empty.", "Choose a file that holds a table.")
    if start.startswith(b"PK\x03\x04") and not is_workbook(path):
        return "zip"
    by_name = EXTENSIONS.get(Path(filename).suffix.lower(), "text")
    return next((kind for mark, kind in SIGNATURES.items() if start.startswith(mark)), by_name)


def _read(path: Path | FlatFrame, filename: str, options: ReadOptions) -> Raw:
    source = path.raw() if isinstance(path, FlatFrame) else READERS[format_of(path, filename)](path, options)
    if options.transpose and not source.cells.empty:
        source = flipped(source) if source.matrices else transposed(source)
    if source.cells.empty:
        raise Problem("The table has no rows of data.", "Choose a file that holds a table.")
    check_shape(*source.cells.shape)
    source = replace(source, how=replace(source.how, transpose=options.transpose))
    return named(source, copy=isinstance(path, FlatFrame))
