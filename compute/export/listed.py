"""A list of rows as a file: all of them and every column, in the order of the table on the page."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis import lists, selection, subsets
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.listing import ROW, Asked, Listing
from clusterdeck.compute.data import sources
from clusterdeck.compute.export import labels


def extension(kind: str, selected: bool) -> str:
    return f"{'.selected' * selected}.{kind}.csv"


EXPORTS = {extension(kind, selected): (kind, selected) for kind in lists.KINDS for selected in (False, True)}


def restated(analysis: Analysis, rows: np.ndarray | None, export: str) -> Analysis:
    """What to export for a page with these rows selected. For a list, the settings then say all that the page knew."""
    if export not in EXPORTS:
        return Analysis(analysis.settings)
    changes = {"select": None if rows is None else subsets.pack(rows), "page": None}
    return Analysis(
        analysis.settings.changed(changes | ({"edits": None} if analysis.clustering.unedited else {}))
    )


def frame(listing: Listing, cells: pd.DataFrame, first: Sequence[str]) -> pd.DataFrame:
    """`cells` are the table's as they were written. `first` are the columns that follow the measures."""
    added: dict[str, object] = {ROW: listing.rows}
    for key, measure in listing.measures.items():
        added[key] = pd.array(measure.values, "Int32") if measure.names else measure.values
        if names := measure.names:
            codes, clusters = pd.factorize(measure.values)
            added[f"{key}_name"] = np.array([*(names(int(c)) for c in clusters), ""], object)[codes]
    whole, width = labels.beside(cells.iloc[listing.rows], pd.DataFrame(added)), cells.shape[1]
    places = {name: place for place, name in enumerate(listing.table.get().columns) if place < width}
    name, others = ([places[one] for one in part if one in places] for part in ([listing.name], first))
    order = [width, *name, *range(width + 1, whole.shape[1]), *others, *range(width)]
    return whole.iloc[:, list(dict.fromkeys(order))]


def of(analysis: Analysis, export: str) -> pd.DataFrame:
    """The table to write for one of `EXPORTS`."""
    (kind, selected), asked = EXPORTS[export], Asked.of(analysis.settings)
    rows = selection.rows(analysis) if selected else None
    listing = lists.KINDS[kind](analysis, None if rows is None else lists.positions_of(analysis, rows))
    first = lists.columns(analysis, lists.telling(analysis, listing.of_cluster(asked.only).rows))
    return frame(listing.arranged(asked), sources.cells(analysis.data.source), first)
