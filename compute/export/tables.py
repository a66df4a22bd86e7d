"""Writing a table as CSV or Parquet, so that each cell opens as what it was."""

import codecs
import os
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.compute.data.reading.raw import as_text, joined

SPACE = r"\s\pZ\v\x1c-\x1f\x85"  # all that Python takes for one
RISKY = rf"^(?:[{SPACE}]*[=+\-@]|[\t\r])"
NUMBER = rf"^[{SPACE}]*[+-][\d{SPACE}.,$€£%]*(?:[eE][+-]?\d+)?$"
BLOCK_CELLS = 1_000_000
FEWEST_ROWS = 100  # of a block, since each column of each block has its cost
TEXT = pa.large_string()


def as_texts(cells: pd.Series) -> pd.Series:
    return (
        cells if cells.dtype == "str" else cells.astype(object).map(as_text, na_action="ignore").astype("str")
    )


def write_csv(frame: pd.DataFrame, path: Path, *beside: pd.DataFrame) -> None:
    """As pandas would write it, with a byte-order mark, without which Excel assumes a legacy encoding.

    `beside` are further columns of the same rows.
    """
    names = [str(name) for part in (frame, *beside) for name in part.columns.tolist()]
    columns = [_array(cells) for part in (frame, *beside) for _, cells in part.items()]
    with path.open("wb") as file:
        file.write(codecs.BOM_UTF8)
        for cells in chain([_inert(pa.array(names, TEXT))], _blocks(columns)):
            file.write(_lines(cells, len(names)))


def _blocks(columns: list[pa.Array | pa.ChunkedArray]) -> Iterator[pa.Array]:
    """The cells as CSV has them, row after row. All columns of a type go together, however many there are."""
    by_type = defaultdict[pa.DataType, list[int]](list)
    for place, column in enumerate(columns):
        by_type[column.type].append(place)
    order = np.argsort(np.concatenate(list(by_type.values())))
    height = max(FEWEST_ROWS, BLOCK_CELLS // len(columns))
    for start in range(0, len(columns[0]), height):
        rows, written = min(height, len(columns[0]) - start), []
        for kind, places in by_type.items():
            cells = joined(columns[place].slice(start, rows) for place in places)
            spell = _inert if kind == TEXT else _floats if pa.types.is_floating(kind) else _plain
            written.append(spell(cells))
        yield pa.concat_arrays(written).take((order * rows + np.arange(rows)[:, None]).ravel())


def _array(cells: pd.Series) -> pa.Array | pa.ChunkedArray:
    """Numbers as they are, and all else as text."""
    kind = cells.dtype.kind
    if isinstance(cells.dtype, pd.StringDtype):
        return pa.array(cells.array, TEXT)
    if kind in "iuf" and cells.dtype != "float16":
        return pa.array(
            cells.to_numpy() if isinstance(cells.dtype, np.dtype | pd.SparseDtype) else cells.array
        )
    return pa.array((cells.astype("str") if kind in "bfM" else as_texts(cells)).array, TEXT)


def _plain(cells: pa.Array) -> pa.Array:
    return cells.cast(TEXT).fill_null("")


def _floats(cells: pa.Array) -> pa.Array:
    """Arrow finds the same digits as Python, but leaves off .0 and has its own exponents."""
    values = cells.to_numpy(zero_copy_only=False)
    sizes, texts = np.abs(values), _plain(pa.array(values, from_pandas=True))
    far = (sizes >= (1e10 if values.itemsize == 8 else 1e6)) | ((sizes <= 1e-4) & (sizes > 0))
    texts = _changed(texts, far, lambda _: pa.array(values[far].astype(str), TEXT))
    return _changed(texts, (values == np.floor(values)) & ~far, lambda some: _between("", some, ".0"))


def _inert(cells: pa.Array) -> pa.Array:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. Signed numbers stay as they are."""

    def guarded(texts: pa.Array) -> pa.Array:
        risky = _matches(texts, RISKY)
        risky[risky] = ~_matches(texts.filter(risky), NUMBER)
        texts = _changed(texts, risky, lambda some: _between("'", some, ""))
        return _changed(
            texts,
            _matches(texts, r'[",\r\n]'),
            lambda some: _between('"', pc.replace_substring(some, '"', '""'), '"'),
        )

    cells = cells.fill_null("")
    # Most cells are bare numbers, and this finds them sooner than a pattern would.
    plain = pc.is_in(pc.ascii_rtrim(cells, "0123456789."), pa.array(["", "-"], TEXT))
    return _changed(cells, ~np.asarray(plain), guarded)


def _matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return np.array(pc.match_substring_regex(texts, pattern))


def _changed(texts: pa.Array, where: np.ndarray, change: Callable[[pa.Array], pa.Array]) -> pa.Array:
    return pc.replace_with_mask(texts, where, change(texts.filter(where))) if where.any() else texts


def _between(before: str, texts: pa.Array, after: str) -> pa.Array:
    return pc.binary_join_element_wise(pa.scalar(before, TEXT), pa.scalar(after, TEXT), texts)


def _lines(cells: pa.Array, width: int) -> pa.Buffer:
    """The bytes of cells that come row after row, `width` to a line."""
    rows = pa.LargeListArray.from_arrays(np.arange(0, len(cells) + 1, width), cells)
    lines = _between("", pc.binary_join(rows, pa.scalar(",", TEXT)), os.linesep)
    return lines.buffers()[2][: pc.sum(pc.binary_length(lines)).as_py()]


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    # A spreadsheet's column can mix types, which Parquet cannot hold.
    mixed = [
        name
        for name in frame.columns[frame.dtypes == "object"]
        if frame[name].dropna().map(type).nunique() > 1
    ]
    frame = frame.copy(deep=False)
    for name in mixed:
        frame[name] = as_texts(frame[name])
    # Floats seldom repeat, and trying a dictionary on them takes several times as long as writing them.
    repeating = [name for name, dtype in frame.dtypes.items() if dtype.kind != "f"]
    frame.to_parquet(path, index=False, use_dictionary=repeating)
