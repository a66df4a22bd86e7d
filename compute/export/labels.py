"""The labels file: every source row, in order and unchanged, then what the clustering says about it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.arrays import IntegerArray

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.reading.numbers import GAPS
from clusterdeck.compute.data.reading.raw import joined
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.export import tables

ADDED = ("cluster", "cluster_name", "confidence", "status")  # a method may add more
PLAIN = r"^-?(?:0|[1-9]\d{0,14})(?:[.,]\d+)?(?:[eE][-+]?\d+)?$"


def labelled(analysis: Analysis, cells: pd.DataFrame | None = None) -> pd.DataFrame:
    """The source's cells as they were written, or the same rows as `cells` has them, with the added columns."""
    added = added_columns(analysis)
    return beside(sources.cells(analysis.data.source) if cells is None else cells, added)


def write_csv(analysis: Analysis, path: Path) -> None:
    """`labelled`, whose two parts need not be joined first. That takes long if there are many columns."""
    added = added_columns(analysis)
    tables.write_csv(_making_way(sources.cells(analysis.data.source), added), path, added)


def added_columns(analysis: Analysis) -> pd.DataFrame:
    """What the clustering says about every source row."""
    fit, data = analysis.clustering.fit, analysis.data.prepared
    names = np.array([analysis.names.of(cluster) for cluster in (*range(fit.clusters), -1)], object)
    stability = analysis.clustering.stability if analysis.settings.evidence == "1" else None
    added = pd.DataFrame(
        {
            "cluster": pd.array(fit.labels, "Int32"),
            "cluster_name": names[fit.labels],
            "confidence": np.nan if fit.confidence is None else fit.confidence,
            "status": np.where(fit.labels < 0, "noise", "clustered"),
            **fit.columns,
            **({"stability": stability.rows} if stability else {}),
        },
        index=data.rows,
    )
    return on_all_rows(added, len(analysis.data.table.frame), data.left_out)


def on_all_rows(added: pd.DataFrame, count: int, left_out: dict[str, np.ndarray]) -> pd.DataFrame:
    """The added columns of the rows that were used, with a status for each of the others."""
    added = added.reindex(range(count))
    for reason, rows in left_out.items():
        added.loc[rows, "status"] = f"left out: {reason}"
    return added


def beside(cells: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """One frame of the same rows, on the index of `cells`."""
    return pd.concat([_making_way(cells, added), added.set_axis(cells.index)], axis=1)


def _making_way(cells: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A source's column that has the name of an added one is renamed."""
    taken, renamed = {*cells.columns, *added.columns}, {}
    for name in added.columns.intersection(cells.columns):
        renamed[name] = f"{name}_source"
        while renamed[name] in taken:
            renamed[name] += "_source"
    return cells.rename(columns=renamed) if renamed else cells


def typed(analysis: Analysis) -> pd.DataFrame:
    """The labels file with a text file's plain numbers as numbers. `0001` and `$5` stay text."""
    return with_numbers(labelled(analysis), analysis.data.table)


def with_numbers(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    """A frame that starts with this table's cells, typed."""
    arrays = {name: cells.array for name, cells in frame.items()}
    numbers = [
        (name, column.name)
        for name, column in zip(frame.columns, table.columns.values(), strict=False)
        if column.kind == "number" and arrays[name].dtype == "str"
    ]
    # A pattern takes longer to compile than to try on a short column.
    width = max(1, tables.BLOCK_CELLS // len(frame))
    for start in range(0, len(numbers), width):
        block = numbers[start : start + width]
        cells = joined(pa.array(arrays[name]) for name, _ in block)
        values = table.frame[[name for _, name in block]].to_numpy(float).T
        plain = (
            np.asarray(pc.match_substring_regex(cells, PLAIN).fill_null(False)) & ~np.isnan(values).ravel()
        )
        plain[~plain] = pc.is_in(cells.filter(~plain), pa.array(GAPS))
        for (name, _), own, fits in zip(block, values, plain.reshape(values.shape).all(axis=1), strict=True):
            if fits:
                gaps = np.isnan(own)
                whole = (own % 1 == 0)[~gaps].all() and not _has_point(pa.array(arrays[name]))
                arrays[name] = IntegerArray(np.where(gaps, 0, own).astype("int64"), gaps) if whole else own
    return pd.DataFrame(arrays, frame.index, copy=False)


def _has_point(cells: pa.Array) -> bool:
    return pc.any(pc.match_substring_regex(cells, "[.,eE]")).as_py()
