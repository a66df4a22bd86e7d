"""What every format's reader returns, and the steps they share: transposing and naming."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import timedelta

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.compute.data.reading.limits import check_shape
from clusterdeck.compute.data.reading.wording import examples
from clusterdeck.compute.data.table import Matrix, ReadOptions

UNNAMED = "column {}"


@dataclass(frozen=True)
class ValueLabels:
    """What a statistics package knows of a column that it stores as codes."""

    codes: dict[str, float]  # by the cell's text
    gaps: frozenset[str]  # those that stand for no answer
    ordered: bool  # whether the file says so


@dataclass
class Raw:
    cells: pd.DataFrame  # the rows of data, untouched
    how: ReadOptions
    header: list[str] | None = None  # as written, so perhaps blank or repeated
    notes: list[str] = field(default_factory=list)
    first_is_name: bool = False  # whether the first column is known to name the rows
    categorical: bool = False  # whether a Categorical column stays one, even if it holds digits
    questions: list[str] = field(default_factory=list)  # each column's longer wording, if there is any
    value_labels: dict[str, ValueLabels] = field(default_factory=dict)
    annotations: tuple[str, ...] = ()  # rows that describe the columns, kept since they are to be transposed
    matrices: dict[str, Matrix] = field(default_factory=dict)  # an AnnData's


def as_text(cell: object) -> str:
    """A typed cell as a spreadsheet shows it: no .0 on whole numbers, no midnight on dates, hours for days."""
    if isinstance(cell, str):
        return cell
    if cell is None or cell is pd.NA or cell is pd.NaT:
        return ""
    if isinstance(cell, np.ndarray):  # printed, it would be rounded and cut short
        return str(cell.tolist())
    if isinstance(cell, bytes):
        return cell.decode(errors="replace")
    if isinstance(cell, timedelta):
        minutes, rest = divmod(abs(cell), timedelta(minutes=1))
        seconds = f"{rest / timedelta(seconds=1):012.9f}".rstrip("0").removesuffix(".")
        return f"{'-' * (cell.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds}"
    return str(cell).removesuffix(".0").removesuffix(" 00:00:00")


def joined(columns: Iterable[pa.Array | pa.ChunkedArray]) -> pa.Array:
    """Columns of one type, end to end."""
    return pa.concat_arrays([part for column in columns for part in getattr(column, "chunks", [column])])


def whole_as_integers(column: pd.Series) -> pd.Series:
    """For formats that store 7 as 7.0, which is not how it should be exported."""
    if column.dtype.kind == "f" and (column.dropna() % 1 == 0).all() and column.abs().max() < 2**63:
        return column.astype("Int64")
    return column


def unique_names(header: Iterable[object]) -> tuple[list[str], list[str]]:
    """A name for each column, with blank and repeated ones numbered; and those that were repeats."""
    wanted = [" ".join(as_text(name).split()) or UNNAMED.format(i) for i, name in enumerate(header, 1)]
    taken, seen = set(wanted), Counter[str]()
    names, renamed = [], []
    for name in wanted:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            name = f"{name} ({seen[name]})"
            renamed.append(name)
        names.append(name)
    return names, renamed


def named(source: Raw, copy: bool = True) -> Raw:
    """Give the cells a plain index and unique, non-empty column names. Cells that nobody else has need no `copy`."""
    names, renamed = unique_names(source.header or [""] * source.cells.shape[1])
    notes = [f"Repeated column names were numbered: {examples(renamed)}."] if renamed else []
    cells = source.cells.copy(deep=False) if copy else source.cells
    cells.columns, cells.index = pd.Index(names), pd.RangeIndex(len(cells))
    return replace(source, cells=cells, notes=source.notes + notes)


def transposed(source: Raw) -> Raw:
    """Swap rows and columns. The header becomes a column of row names, and row names the header."""
    first = source.cells.iloc[:, 0].map(as_text)
    numbers = pd.to_numeric(first.str.replace(",", "."), errors="coerce")
    ids = source.header is not None and numbers.is_unique and (numbers % 1 == 0).all()
    start = int(ids or (numbers.isna() & (first != "")).mean() > 0.5)
    check_shape(len(first), source.cells.shape[1], transpose=True)
    cells = _flip(source.cells.iloc[:, start:])
    header = list(first) if start else [""] * len(first)
    if source.header is not None:
        cells.insert(0, "name", pd.array([as_text(name) for name in source.header[start:]], dtype="str"))
        header.insert(0, (source.header[0] if start else "") or "name")
    return replace(
        source,
        cells=cells,
        header=header,
        first_is_name=source.header is not None,
        questions=[],
        value_labels={},
    )


def _flip(cells: pd.DataFrame) -> pd.DataFrame:
    rows, columns = cells.shape
    if not columns or any(dtype != "str" for dtype in cells.dtypes):
        return cells.T.infer_objects()
    # pandas would make a Python object of every string.
    flat = joined(pa.array(column) for _, column in cells.items())
    steps = np.arange(columns) * rows
    return pd.DataFrame({row: pd.array(flat.take(steps + row), dtype="str") for row in range(rows)})
