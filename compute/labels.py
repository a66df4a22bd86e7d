"""The labels file: every source row, in order and unchanged, then what the clustering says about it."""

from datetime import date, time
from pathlib import Path

import numpy as np
import pandas as pd

from compute import sources
from compute.analysis import Analysis
from compute.problem import Problem
from compute.reading.numbers import GAPS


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
            **({"stability": analysis.stability.rows} if analysis["evidence"] == "1" else {}),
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


def write_parquet(frame: pd.DataFrame, path: Path) -> None:
    # A spreadsheet's column can mix types, which Parquet cannot hold.
    mixed = [
        name
        for name in frame.columns[frame.dtypes == "object"]
        if frame[name].dropna().map(type).nunique() > 1
    ]
    frame.astype(dict.fromkeys(mixed, "str")).to_parquet(path, index=False)


def write_excel(frame: pd.DataFrame, path: Path) -> None:
    """Text is written as text, so nothing becomes a formula or a link."""
    import xlsxwriter

    if frame.shape[1] > 16_384 or frame.size > 20_000_000:
        raise Problem(
            "The table is too large for Excel: 16,384 columns or 20 million cells.", "Use CSV or Parquet."
        )
    options = {"strings_to_formulas": False, "strings_to_urls": False, "constant_memory": True}
    with xlsxwriter.Workbook(
        path, options | {"default_date_format": "yyyy-mm-dd", "remove_timezone": True}
    ) as book:
        sheet = book.add_worksheet("Clusters")
        sheet.add_write_handler(
            str, lambda sheet, *cell: sheet.write_string(*cell)
        )  # or {=...} would be a formula
        sheet.freeze_panes(1, 0)
        sheet.write_row(0, 0, list(frame.columns), book.add_format({"bold": True}))
        for number, row in enumerate(frame.itertuples(index=False, name=None), 1):
            if sheet.write_row(number, 0, map(_for_excel, row)):
                raise Problem(f"Row {number:,} has a cell longer than Excel allows.", "Use CSV or Parquet.")


def _for_excel(cell: object) -> object:
    if not pd.api.types.is_scalar(cell):
        return str(cell)
    if pd.isna(cell) or cell == "":
        return None
    exact = isinstance(cell, int | np.integer) and abs(int(cell)) < 10**15
    if (
        exact
        or isinstance(cell, str | date | time)
        or (isinstance(cell, float | np.floating) and np.isfinite(cell))
    ):
        return cell
    return str(cell)


def with_numbers(analysis: Analysis, frame: pd.DataFrame) -> pd.DataFrame:
    """A text file's plain numbers as numbers, for formats that tell the two apart. `0001` and `$5` stay text."""
    frame = frame.copy(deep=False)
    for name, column in zip(frame.columns, analysis.table.columns.values(), strict=False):
        if column.kind == "number" and frame[name].dtype == "str":
            cells, values = frame[name], analysis.table.frame[column.name]
            plain = (
                cells.str.fullmatch(r"-?(?:0|[1-9]\d{0,14})(?:[.,]\d+)?(?:[eE][-+]?\d+)?") & values.notna()
            )
            if (plain | cells.isin(GAPS)).all():
                frame[name] = values.astype("Int64") if not cells.str.contains("[.,eE]").any() else values
    return frame
