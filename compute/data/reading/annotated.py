"""AnnData, as an .h5ad file or an object: `obs` becomes the columns, and X, `raw` and `obsm` the matrices."""

from __future__ import annotations

import hashlib
import io
import warnings
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.data import table
from clusterdeck.compute.data.reading.archives import File
from clusterdeck.compute.data.reading.frames import FlatFrame, as_frame
from clusterdeck.compute.data.reading.limits import REMEDY, check_memory, check_shape
from clusterdeck.compute.data.reading.raw import UNNAMED, Raw, unique_names
from clusterdeck.compute.data.reading.roles import IS_MAP, IS_NAME
from clusterdeck.compute.data.reading.summaries import summarise
from clusterdeck.compute.data.table import Matrix, ReadOptions, Table, dense
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import counted

MAIN, RAW = "X", "raw"  # keys of the matrices that have genes
NARROW = 30  # an X with fewer columns is an ordinary table's
DENSE_CELLS = 10_000_000  # a sparse array up to this size is read as any other array is
MARK = "clusterdeck.row_names"  # of a file that stands for an object in memory
IS_OBS = "it annotates the rows"


@dataclass(frozen=True, eq=False)
class Annotated(FlatFrame):
    """The first column of `cells` names the rows."""

    matrices: dict[str, Matrix]
    notes: tuple[str, ...] = ()

    def raw(self) -> Raw:
        return replace(super().raw(), matrices=self.matrices, notes=list(self.notes))

    def digest(self) -> str:
        digest = hashlib.sha256(super().digest().encode())
        for key, matrix in self.matrices.items():
            x = matrix.values
            digest.update(repr((key, matrix.names, x.shape)).encode())
            for part in [x] if isinstance(x, np.ndarray) else [x.data, x.indices, x.indptr]:
                digest.update(np.ascontiguousarray(part).data)
        return digest.hexdigest()

    def as_file(self) -> bytes:
        """The frame as Parquet, inside HDF5: anndata before 0.13 cannot write the strings of pandas 3."""
        import h5py
        from anndata.io import write_elem

        with h5py.File(contents := io.BytesIO(), "w") as file:
            file.attrs[MARK] = self.row_names
            write_elem(file, "cells", np.frombuffer(super().as_file(), np.uint8))
            write_elem(file, "notes", np.array(self.notes, object))
            write_elem(file, "keys", np.array(list(self.matrices), object))
            for i, matrix in enumerate(self.matrices.values()):
                write_elem(file, str(i), {"values": matrix.values, "names": np.array(matrix.names, object)})
        return contents.getvalue()


def flattened(data: Any) -> tuple[pd.DataFrame, FlatFrame]:
    """Any data from Python: the frame that its labels are added to, and what the reader takes."""
    if hasattr(data, "obsm"):
        return as_frame(data.obs), _of_anndata(data, copy=True)
    if hasattr(data, "tocsr") and data.ndim == 2 and np.prod(data.shape) > DENSE_CELLS:
        rows, width = data.shape
        check_shape(rows, 1)
        if width >= NARROW:
            values, notes = _values(data, MAIN, copy=True)
            matrix = Matrix(values, tuple(UNNAMED.format(i + 1) for i in range(width)))
            cells = pd.DataFrame({"row": pd.RangeIndex(rows).astype("str")})
            return pd.DataFrame(index=cells.index), Annotated(cells, True, {MAIN: matrix}, notes)
    frame = as_frame(data)
    return frame, FlatFrame.of(frame)


def read_h5ad(path: File, options: ReadOptions) -> Raw:
    import anndata
    import h5py

    if not isinstance(path, Path):
        raise Problem("An .h5ad file cannot be read inside a zip archive.", "Unpack it first.")
    try:
        with h5py.File(path) as file:
            _check(file)
            if MARK in file.attrs:
                return _of_own_file(file).raw()
            if "obs" not in file:
                raise Problem("This HDF5 file holds no AnnData.", "Save it with write_h5ad, as .h5ad.")
        with warnings.catch_warnings(action="ignore"):  # of old layouts, and of names that repeat
            return _of_anndata(anndata.read_h5ad(path), copy=False).raw()
    except Problem:
        raise
    except Exception as error:  # anndata's own errors share no base class
        raise Problem("The .h5ad file is damaged or cut short.", "Save or copy it again.") from error


def _check(file: Any) -> None:
    """HDF5 can point at other files on this machine, and can unpack to any size."""
    import h5py

    links: dict[str, Any] = {}
    file.visititems_links(links.__setitem__)
    items = [file[name] for name, link in links.items() if isinstance(link, h5py.HardLink)]
    arrays = [item for item in items if isinstance(item, h5py.Dataset)]
    if len(items) < len(links) or any(array.external or array.is_virtual for array in arrays):
        raise Problem("The .h5ad file links to data kept elsewhere.", "Save it whole, with write_h5ad.")
    arrays = [array for array in arrays if array.shape]
    if (size := sum(array.nbytes for array in arrays)) > (most := 8 * table.MAX_CELLS):
        raise Problem(f"Unpacked, the file is larger than the limit of {most / 1e6:,g} MB.", REMEDY)
    check_memory(size + 3 * sum(array.size for array in arrays))  # for the masks of gaps, or a float32 copy


def _of_own_file(file: Any) -> Annotated:
    from anndata.io import read_elem

    parts = {name: read_elem(item) for name, item in file.items()}
    matrices = {
        key: Matrix(_values(parts[str(i)]["values"], key, False)[0], tuple(parts[str(i)]["names"]))
        for i, key in enumerate(parts["keys"])
    }
    cells = pd.read_parquet(io.BytesIO(parts["cells"].tobytes()))
    return Annotated(cells, bool(file.attrs[MARK]), matrices, tuple(parts["notes"]))


def _of_anndata(data: Any, copy: bool) -> FlatFrame:
    check_shape(data.n_obs, data.obs.shape[1])
    if copy and data.isbacked:
        data = data.to_memory()
    main = data.X if data.X is not None else next(iter(data.layers.values()), None)
    if main is None or not data.n_vars:
        raise Problem("The AnnData has no X.", "Put the values to cluster in X.")
    values, notes = _values(main, MAIN, copy)
    matrices = {MAIN: Matrix(values, _genes(data.var_names))}
    if data.raw is not None and (data.raw.n_vars > data.n_vars or values.min() < 0):
        values, more = _values(data.raw.X, RAW, copy)
        matrices[RAW], notes = Matrix(values, _genes(data.raw.var_names)), notes + more
    axes: dict[str, np.ndarray] = {}
    for key, entry in data.obsm.items():
        entry = entry.to_numpy() if isinstance(entry, pd.DataFrame) else entry
        if isinstance(entry, np.ndarray) and entry.ndim == 2 and entry.dtype.kind in "fiu" and entry.size:
            matrices.setdefault(key, Matrix(entry.astype(np.float32)))
            axes |= dict(zip(_axes(key, matrices[key]), entry.T, strict=False))
    frame = data.obs.assign(**axes)
    return Annotated(FlatFrame.of(frame.set_axis(frame.index.astype("str"))).cells, True, matrices, notes)


def _genes(names: Any) -> tuple[str, ...]:
    """Numbered where they repeat, as columns are."""
    return tuple(unique_names(names)[0])


def _axes(key: str, matrix: Matrix) -> list[str]:
    """The columns that repeat an entry of `obsm`, if it is narrow enough to be a map."""
    width = matrix.values.shape[1]
    return [f"{key}_{i + 1}" for i in range(width)] if width in (2, 3) and not matrix.names else []


def _values(x: Any, key: str, copy: bool) -> tuple[Any, tuple[str, ...]]:
    """In single precision, as CSR if it was sparse, and with no gap. Also returns a note if there were gaps."""
    from scipy import sparse

    if sparse.issparse(x):
        if x.format in ("csr", "csc"):
            x.check_format()  # an index out of range would end the process
        x = sparse.csr_array(x, dtype=np.float32, copy=copy)
        x.sum_duplicates()
        x.data[gaps := ~np.isfinite(x.data)] = 0
        x.eliminate_zeros()
        filled = "0"
    else:
        x = np.array(x, np.float32, copy=copy or None)
        gaps, filled = ~np.isfinite(x), "the column's median"
        for j in np.flatnonzero(gaps.any(axis=0)):
            x[gaps[:, j], j] = 0 if gaps[:, j].all() else np.median(x[~gaps[:, j], j])
    count = int(gaps.sum())
    return x, (f"In {key}, {counted(count, 'missing value')} imputed with {filled}.",) * bool(count)


def flipped(source: Raw) -> Raw:
    """X's columns as the rows. What annotated the old rows has no place."""
    matrix = source.matrices[MAIN]
    values = matrix.values.T if isinstance(matrix.values, np.ndarray) else matrix.values.T.tocsr()
    cells = pd.DataFrame({"name": pd.array(matrix.names, "str")})
    turned = Matrix(values, _genes(source.cells.iloc[:, 0]))
    return replace(source, cells=cells, header=["name"], matrices={MAIN: turned})


def beside(read: Table, matrices: dict[str, Matrix]) -> Table:
    """The table of `obs` with its matrices. Its own columns are no features unless they are asked for."""
    if not matrices:
        return read
    axes = {name for key, matrix in matrices.items() for name in _axes(key, matrix)}
    columns = dict(read.columns)
    for i, (name, column) in enumerate(read.columns.items()):
        if i == 0:
            columns[name] = replace(column, role="name", reason=IS_NAME, hint="")
        elif name in axes:
            columns[name] = replace(column, role="describe", reason=IS_MAP, hint="map")
        elif column.role not in ("truth", "describe"):
            columns[name] = replace(column, role="describe", reason=IS_OBS)
    main = matrices[MAIN]
    if len(main.names) >= NARROW:
        return replace(read, columns=columns, matrices=matrices)
    own = pd.DataFrame(
        dense(main.values), columns=[f"{n} ({MAIN})" if n in columns else n for n in main.names]
    )
    columns |= {str(name): summarise(str(name), cells).column for name, cells in own.items()}
    embeddings = {key: matrix for key, matrix in matrices.items() if not matrix.names}
    return replace(read, frame=read.frame.join(own), columns=columns, matrices=embeddings)
