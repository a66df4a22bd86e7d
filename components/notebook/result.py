"""A clustering as pandas and Plotly objects. Each is the caller's own, to change freely."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pandas as pd

from clusterdeck.compute.analysis import links, maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.opening import from_keywords
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.data import reading, sources
from clusterdeck.compute.data.orders import rollup
from clusterdeck.compute.data.reading.annotated import flattened
from clusterdeck.compute.data.table import ReadOptions, Table
from clusterdeck.compute.engine.steps import need_memory
from clusterdeck.compute.export import labels, summary
from clusterdeck.compute.export.applying import Applied
from clusterdeck.compute.export.profiles import marker_table, profile_table
from clusterdeck.compute.export.segments import segment_table
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved import deck
from clusterdeck.compute.saved.labelling.labeller import Labeller, labeller_of
from clusterdeck.compute.saved.reopening import new_rows
from clusterdeck.compute.wording import counted

if TYPE_CHECKING:
    from plotly.graph_objects import Figure


class Result:
    """What `cluster` returns. Rows are on the data's own index, or numbered from 0 for a file."""

    def __init__(self, analysis: Analysis, frame: pd.DataFrame | None, sweep: bool = False):
        self._analysis, self._sweep = analysis, sweep
        self._index = row_index(analysis.data.table, frame)
        # Transposed or rolled up, the rows are no longer the frame's.
        self._frame = None if analysis.data.table.how.transpose or analysis.settings.per else frame
        if sweep:
            analysis.clustering.grid.table()  # before the fit, as in `summary`
        self._fit = analysis.clustering.fit

    @cached_property
    def labels(self) -> pd.Series:
        """Each row's cluster, from 0 by falling size. Noise is -1, and a row that was left out is <NA>."""
        return self._on_all_rows(pd.DataFrame({"cluster": self._fit.labels}, dtype="Int64"))["cluster"]

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What `clusterdeck run` prints."""
        return summary.summary(self._analysis, self._sweep)

    @property
    def settings(self) -> dict[str, Any]:
        """The settings that decided it, with every `auto` written out."""
        return links.resolved(self._analysis)

    def table(self) -> pd.DataFrame:
        """The labels file: the data, then `cluster`, `cluster_name`, `confidence`, `status` and the method's own."""
        if self._frame is not None:
            return labels.labelled(self._analysis, self._frame)
        return labels.typed(self._analysis).set_axis(self._index.rename(None))

    def profiles(self) -> pd.DataFrame:
        """A row for each cluster, and for noise: its name, size, what sets it apart, and each feature's mean."""
        return profile_table(self._analysis)

    def segments(self, columns: list[str] | None = None, totals: list[str] | None = None) -> pd.DataFrame:
        """The segment table: by cluster, its size, the outcomes, shares of `totals`, and `columns` summed up."""
        chosen = {"segments.columns": columns, "segments.totals": totals}
        changed = self._analysis.changed({key: names for key, names in chosen.items() if names is not None})
        return segment_table(Segments(changed))

    def markers(self) -> pd.DataFrame:
        """For cells and counts: a row for each gene that is higher in a cluster than elsewhere, best first."""
        return marker_table(self._analysis)

    def points(self) -> pd.DataFrame:
        """The clustered rows, in the space where they were clustered."""
        return pd.DataFrame(
            self._analysis.clustering.space.x, self._clustered, self._analysis.spaces.dims, copy=True
        )

    def distances(self) -> pd.DataFrame:
        """The distance between each two clustered rows, as the methods had it."""
        from scipy.spatial.distance import squareform

        need_memory(len(space := self._analysis.clustering.space) ** 2 * 20, "The table of all distances")
        return pd.DataFrame(squareform(space.point_set().pairs()), self._clustered, self._clustered)

    def transform(self, data: Any) -> pd.DataFrame:
        """Other rows in the space of `points`, through this result's own medians, scales, categories and axes."""
        if isinstance(data, str | os.PathLike):
            table, frame = sources.table(sources.of_file(Path(data), ReadOptions())), None
        else:
            frame, flat = flattened(data)
            table = reading.read_table(flat, "", ReadOptions())
        roles = self._analysis.data.roles
        table = rollup.alike(self._analysis.data.table, table, roles.clustered)
        index = row_index(table, frame)
        return pd.DataFrame(self._analysis.spaces.transform(table), index, self._analysis.spaces.dims)

    def predict(self, data: Any) -> pd.DataFrame:
        """`cluster`, `cluster_name`, `confidence` and `status` for other rows, by this result as it stands.

        `data` is a DataFrame, an array, an AnnData or a path. The frame's `attrs["notes"]` count gaps and the like.
        """
        file: sources.File
        if isinstance(data, str | os.PathLike):
            frame, file = None, new_rows(Path(data))
        else:
            frame, flat = flattened(data)
            file = sources.in_memory(flat)
        applied = Applied.of(self.labeller, file)
        found = applied.columns().astype({"cluster": "Int64"}).set_axis(row_index(applied.table, frame))
        found.attrs["notes"] = applied.found.notes
        return found

    @cached_property
    def labeller(self) -> Labeller:
        """What `predict` goes by."""
        return labeller_of(self._analysis)

    def map(self, **settings: Any) -> pd.DataFrame:
        """Where each row is drawn, as `x`, `y` and in 3-D `z`. Settings such as `map="pca"` choose another map."""
        points = maps.draw(self._changed(settings)).points
        return self._on_all_rows(pd.DataFrame(points, columns=list("xyz")[: points.shape[1]]))

    def figure(self, **settings: Any) -> "Figure":
        """The map as a Plotly figure. It takes the settings of `map`, and `color`."""
        from clusterdeck.components.export.standalone import map_figure  # these need Dash

        return map_figure(self._changed(settings))

    def write(self, path: str | os.PathLike) -> None:
        """As `--out`: labels (.csv, .parquet, .xlsx), .markers.csv, a report (.html), a script (.py) or a .deck."""
        from clusterdeck.components.export import exports

        exports.check(Path(path), self._analysis)
        exports.write(Path(path), self._analysis)

    def save(self, path: str | os.PathLike) -> None:
        """As a .deck file for `clusterdeck.load`, the command or the app. It contains the rows."""
        if not deck.is_deck(path):
            raise Problem(
                f"Cannot save “{Path(path).name}”.", "End its name in .deck, or use write for exports."
            )
        self.write(path)

    def _changed(self, settings: dict[str, Any]) -> Analysis:
        return self._analysis.changed(from_keywords(settings, only=maps.SETTINGS))

    @property
    def _clustered(self) -> pd.Index:
        return self._index[self._analysis.data.prepared.rows]

    def _on_all_rows(self, clustered: pd.DataFrame) -> pd.DataFrame:
        """On the data's own index, with gaps for the rows that were left out."""
        by_row = clustered.set_axis(self._analysis.data.prepared.rows)
        return by_row.reindex(range(len(self._index))).set_axis(self._index)

    def __repr__(self) -> str:
        found = f"{counted(self._fit.clusters, 'cluster')} and {self._fit.noise:,} noise"
        return (
            f"<{self._analysis.clustering.method.title}: {found} in {counted(len(self._fit.labels), 'row')}>"
        )

    def _repr_html_(self) -> str:
        from clusterdeck.components.notebook.overview import overview

        return overview(self._analysis)


def row_index(table: Table, frame: pd.DataFrame | None) -> pd.Index:
    """A label for each of the table's rows. `frame` is what it was read from, unless that was a file."""
    if isinstance(table, rollup.RolledUp):
        return rollup.labels_of(table, frame)
    if frame is None:
        return pd.RangeIndex(len(table.frame))
    return pd.Index(table.frame.iloc[:, 0]).rename(None) if table.how.transpose else frame.index
