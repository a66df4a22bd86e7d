"""The labels file: every source row, in order and unchanged, then what the clustering says about it."""

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.reading.numbers import GAPS
from clusterdeck.compute.data.table import Table


def labelled(analysis: Analysis, cells: pd.DataFrame | None = None) -> pd.DataFrame:
    """The source's cells as they were written, or the same rows as `cells` has them, with the added columns."""
    fit, data = analysis.clustering.fit, analysis.data.prepared
    cells = sources.cells(analysis.data.source) if cells is None else cells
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
    return beside(cells, on_all_rows(added, len(cells), data.left_out))


def on_all_rows(added: pd.DataFrame, count: int, left_out: dict[str, np.ndarray]) -> pd.DataFrame:
    """The added columns of the rows that were used, with a status for each of the others."""
    added = added.reindex(range(count))
    for reason, rows in left_out.items():
        added.loc[rows, "status"] = f"left out: {reason}"
    return added


def beside(cells: pd.DataFrame, added: pd.DataFrame) -> pd.DataFrame:
    """A source's column that has the name of an added one is renamed."""
    taken, renamed = {*cells.columns, *added.columns}, {}
    for name in added.columns.intersection(cells.columns):
        renamed[name] = f"{name}_source"
        while renamed[name] in taken:
            renamed[name] += "_source"
    return pd.concat([cells.rename(columns=renamed), added.set_axis(cells.index)], axis=1)


def typed(analysis: Analysis) -> pd.DataFrame:
    """The labels file with a text file's plain numbers as numbers. `0001` and `$5` stay text."""
    return with_numbers(labelled(analysis), analysis.data.table)


def with_numbers(frame: pd.DataFrame, table: Table) -> pd.DataFrame:
    """Types, in place, a frame that starts with this table's cells."""
    for name, column in zip(frame.columns, table.columns.values(), strict=False):
        if column.kind == "number" and frame[name].dtype == "str":
            cells, values = frame[name], table.frame[column.name]
            plain = (
                cells.str.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:[.,]\d+)?(?:[eE][-+]?\d+)?") & values.notna()
            )
            if (plain | cells.isin(GAPS)).all():
                frame[name] = values.astype("Int64") if not cells.str.contains("[.,eE]").any() else values
    return frame
