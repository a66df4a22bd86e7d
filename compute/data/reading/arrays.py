"""Parquet and .npy: formats that carry their own types."""

from __future__ import annotations

from pathlib import Path
from tokenize import TokenError

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.compute.data.reading.archives import File
from clusterdeck.compute.data.reading.frames import MARK, FlatFrame, names_rows
from clusterdeck.compute.data.reading.limits import check_shape, check_unpacked
from clusterdeck.compute.data.reading.raw import Raw
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem

BATCH_CELLS = 500_000


def read_parquet(path: File, options: ReadOptions) -> Raw:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path if isinstance(path, Path) else path.open("rb")) as file:
            about, schema = file.metadata, file.schema_arrow
            check_shape(about.num_rows, about.num_columns, options.transpose)
            check_unpacked(sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups)))
            # Repeated values are stored once, so the true size shows only while reading.
            batches, size = [], 0
            for batch in file.iter_batches(min(8192, max(1024, BATCH_CELLS // max(1, len(schema))))):
                size += batch.nbytes
                check_unpacked(size)
                batches.append(batch)
        table = pa.Table.from_batches(batches, schema)
        cells = table.to_pandas(types_mapper=_keep_integers)
    except Problem:
        raise
    except (pa.ArrowException, OSError, ValueError) as error:
        raise Problem("The Parquet file is damaged or cut short.", "Save or copy it again.") from error
    if mark := (schema.metadata or {}).get(MARK):
        return FlatFrame(cells, mark != b"\0" and cells.dtypes.iloc[0] == "str").raw()
    if names_rows(cells.index):
        cells = cells.reset_index(allow_duplicates=True)
    return Raw(cells, ReadOptions(), header=list(cells.columns))


def _keep_integers(kind: pa.DataType) -> pd.ArrowDtype | None:
    """With a gap in the column, NumPy's integers would become floats and long ids lose digits."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None


def read_npy(path: File, options: ReadOptions) -> Raw:
    if not isinstance(path, Path):
        raise Problem("The zip archive holds a .npy file.", "Unpack it first.")
    try:
        # Mapping checks the header against the file's size, and refuses pickled objects.
        mapped = np.lib.format.open_memmap(path, mode="r")
    except (ValueError, OSError, OverflowError, SyntaxError, TokenError) as error:
        raise Problem(
            "The .npy file is damaged, is cut short or holds Python objects, which are not safe to load.",
            "Save it again as an array of numbers, such as np.save(name, array.astype(float)).",
        ) from error
    fields = mapped.dtype.names
    kinds = [mapped.dtype[name] for name in fields] if fields else [mapped.dtype]
    if mapped.ndim not in ((1,) if fields else (1, 2)) or any(kind.kind in "cV" for kind in kinds):
        raise Problem(
            f"The array has shape {mapped.shape} and type {mapped.dtype.name}, which is no table.",
            "Save real numbers with one row for each item, such as array.reshape(len(array), -1).",
        )
    check_shape(len(mapped), mapped.shape[1] if mapped.ndim == 2 else len(kinds), options.transpose)
    array = np.array(mapped, dtype=mapped.dtype.newbyteorder("="))
    return Raw(pd.DataFrame(array, copy=False), ReadOptions(), header=list(fields) if fields else None)
