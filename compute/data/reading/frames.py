"""Tables that are already in memory, from Python."""

import hashlib
import io
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.compute.data.reading.limits import check_shape
from clusterdeck.compute.data.reading.raw import Raw, as_text, named
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem

MARK = b"clusterdeck.row_names"  # in a Parquet file that stands for a frame: whether its first column is the index


def as_frame(data: Any) -> pd.DataFrame:
    """Any table as a DataFrame that later changes to the original do not reach."""
    if isinstance(data, pd.DataFrame):
        return data.copy(deep=False)  # pandas copies on write
    if hasattr(data, "to_pandas"):  # Arrow, Polars
        return pd.DataFrame(data.to_pandas())
    if hasattr(data, "toarray"):  # SciPy's sparse arrays
        check_shape(*data.shape)
        data = data.toarray()
    try:
        frame = pd.DataFrame(data)
    except (TypeError, ValueError) as error:
        what = f"This {type(data).__name__} is no table ({error})."
        raise Problem(what, "Give a DataFrame, an array with a row for each item, or a path.") from error
    # An array's columns are numbered as those of a file with no header are.
    return (
        frame.set_axis([""] * frame.shape[1], axis=1) if isinstance(frame.columns, pd.RangeIndex) else frame
    )


def names_rows(index: pd.Index) -> bool:
    """An unnamed index of numbers does not: it is only what was left of the row numbers after filtering."""
    return any(index.names) or not pd.api.types.is_numeric_dtype(index)


def _joined(label: object) -> str:
    return " ".join(map(as_text, label)).strip() if isinstance(label, tuple) else as_text(label)


def _plain(column: pd.Series) -> pd.Series:
    """In a type that Parquet gives back as it is."""
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    if column.dtype.kind in "fiubMm" or column.dtype == "str":
        return column
    texts = column.astype(object).map(as_text, na_action="ignore").astype("str")
    return texts.astype("category") if isinstance(column.dtype, pd.CategoricalDtype) else texts


@dataclass(frozen=True, eq=False)
class FlatFrame:
    """A frame as a file would hold it: unique names, plain types, and an index that says anything as column 0."""

    cells: pd.DataFrame
    row_names: bool

    @classmethod
    def of(cls, frame: pd.DataFrame) -> "FlatFrame":
        header, index = list(map(_joined, frame.columns)), frame.index
        cells = named(Raw(frame, ReadOptions(), header)).cells
        for name, dtype in cells.dtypes.items():
            if not (isinstance(dtype, np.dtype) and dtype.kind in "fiu"):
                cells[name] = _plain(cells[name])
        if row_names := names_rows(index):
            name = " ".join(_joined(tuple(index.names)).split()) or "index"
            while name in cells:
                name += " (index)"
            cells = pd.concat([pd.Series(list(map(_joined, index)), name=name, dtype="str"), cells], axis=1)
        return cls(cells, row_names)

    def raw(self) -> Raw:
        header = list(self.cells.columns)
        return Raw(self.cells, ReadOptions(), header, first_is_name=self.row_names, categorical=True)

    def digest(self) -> str:
        digest = hashlib.sha256(repr((self.row_names, self.cells.dtypes.astype(str).to_dict())).encode())
        for _, column in self.cells.items():
            numeric = isinstance(column.dtype, np.dtype)
            values = column if numeric else pd.util.hash_pandas_object(column, index=False)
            digest.update(values.to_numpy().tobytes())
        return digest.hexdigest()

    def as_file(self) -> bytes:
        """A Parquet file that is read as this frame is."""
        import pyarrow.parquet as pq

        table, file = pa.Table.from_pandas(self.cells, preserve_index=False), io.BytesIO()
        marked = table.replace_schema_metadata(table.schema.metadata | {MARK: bytes([self.row_names])})
        pq.write_table(marked, file, use_dictionary=False, compression="lz4")
        return file.getvalue()
