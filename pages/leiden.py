"""Leiden: choosing the resolution, and how clusters split as it grows."""

import math

import numpy as np

from clusterdeck.components.charts.figures import axis
from clusterdeck.components.page import Content, Figure, Page, Panel, View
from clusterdeck.components.panels import evidence, map
from clusterdeck.components.panels.one_setting import curve, growth
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.wording import counted

COLUMNS = 9  # of the tree
MARKS = {1 / 64: "1/64", 1 / 16: "1/16", 1 / 4: "1/4", 1: "1", 4: "4", 16: "16", 64: "64"}


def _over_resolution(analysis: Analysis, points: dict[float, tuple[float, str]], y: dict) -> Figure:
    """The `curve` of these points, on a log scale."""
    marks = {"tickvals": np.log2(list(MARKS)).tolist(), "ticktext": list(MARKS.values())}
    x = axis("Resolution", showgrid=False, range=[-6.4, 6.4], **marks)
    return curve("leiden.resolution", points, analysis.clustering.resolved["resolution"], x, y, math.log2)


def counts(view: View) -> Content:
    points = {
        cell["resolution"]: (
            cell["clusters"],
            f"Resolution {cell['resolution']:g}: {counted(cell['clusters'], 'cluster')}",
        )
        for cell in view.analysis.clustering.grid.table()
    }
    y = axis("Clusters", type="log", tickvals=[1, 3, 10, 30, 100, 300, 1000])
    return Content(figure=_over_resolution(view.analysis, points, y))


def agreement(view: View) -> Content:
    grid = view.analysis.clustering.grid
    grid.table()  # one job for all of them
    points = {
        resolution: (alike, f"Resolution {resolution:g}: ARI {alike:.2f} with the next ones")
        for resolution, alike in zip(grid.xs, grid.plateaus().agreement, strict=True)
        if alike is not None
    }
    if not points:
        return Content(messages.hint("Every resolution gives one cluster."))
    return Content(figure=_over_resolution(view.analysis, points, axis("Agreement (ARI)", range=[0, 1.06])))


def tree(view: View) -> Content:
    """One column for each count of clusters, around the one on the map."""
    clustering = view.analysis.clustering
    cells, now = clustering.grid.table(), np.log(clustering.resolved["resolution"])
    nearest_first = np.argsort(np.abs(np.log(clustering.grid.xs) - now)).tolist()
    by_count = {cells[cell]["clusters"]: cell for cell in reversed(nearest_first)}
    columns = sorted(by_count.values())
    first = int(np.clip(columns.index(nearest_first[0]) - COLUMNS + 3, 0, max(0, len(columns) - COLUMNS)))
    return growth(view.analysis, columns[first : first + COLUMNS], "{:.2g}")


PAGE = Page(
    "/leiden",
    "Leiden",
    lambda analysis: ["data", "leiden.resolution", "leiden.n_neighbors", "map", "color"],
    (
        map.panel(),
        Panel("counts", "Clusters: click a resolution", counts, "side", "fill"),
        Panel("agreement", "Agreement with the next resolutions", agreement, "side", "fill"),
        Panel("flow", "How clusters split as the resolution grows", tree, "wide", "tall"),
        evidence.PANEL,
        row_panel(),
        selection_panel(),
    ),
)
