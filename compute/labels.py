"""The labels file: every source row, in order and unchanged, then what the clustering says about it."""

from pathlib import Path

import numpy as np
import pandas as pd

from compute import sources
from compute.analysis import Analysis


def labelled(analysis: Analysis) -> pd.DataFrame:
    fit, data, cells = analysis.fit, analysis.prepared, sources.cells(analysis.source)
    names = np.array([analysis.name_of(cluster) for cluster in (*range(fit.clusters), -1)], object)
    added = pd.DataFrame(
        {
            "cluster": pd.array(fit.labels, "Int32"),
            "cluster_name": names[fit.labels],
            "confidence": np.nan if fit.confidence is None else fit.confidence,
            "status": np.where(fit.labels < 0, "noise", "clustered"),
            **fit.columns,
        },
        index=data.rows,
    ).reindex(range(len(cells)))
    for reason, rows in data.left_out.items():
        added.loc[rows, "status"] = f"left out: {reason}"
    taken, renamed = {*cells.columns, *added.columns}, {}
    for name in added.columns.intersection(cells.columns):
        renamed[name] = f"{name}_source"
        while renamed[name] in taken:
            renamed[name] += "_source"
    return pd.concat([cells.rename(columns=renamed), added], axis=1)


def _inert(texts: pd.Series) -> pd.Series:
    """A leading apostrophe keeps a spreadsheet from running text as a formula. Signed numbers stay as they are."""
    texts = texts.astype("str")
    risky = texts.str.match(r"\s*[=+\-@]|[\t\r]") & ~texts.str.fullmatch(
        r"\s*[+-][\d\s.,$€£%]*(?:[eE][+-]?\d+)?"
    )
    return texts.mask(risky, "'" + texts)


def write_csv(frame: pd.DataFrame, path: Path) -> None:
    frame = frame.copy(deep=False)
    for name in frame.select_dtypes(["object", "str", "category"]):
        frame[name] = _inert(frame[name])
    frame.to_csv(path, index=False, header=list(_inert(frame.columns.to_series())))
