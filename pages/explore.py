"""Explore: any method on any data, on the map."""

from components import map, results, rows
from components.page import Page, Panel
from compute.analysis import Analysis


def controls(analysis: Analysis) -> list[str]:
    return [
        "data",
        "method",
        *(setting.key for setting in analysis.method.settings[:2]),
        "space",
        "map",
        "color",
    ]


PAGE = Page(
    "/",
    "Explore",
    controls,
    (
        map.panel(),
        rows.row_panel("side"),
        rows.selection_panel("side"),
        Panel("truth", "Against the known labels", results.truth, "side", "short"),
        Panel("sizes", "Clusters", results.sizes, "side"),
        Panel("notes", "What was done to the data", results.notes, "wide"),
    ),
    wide_side=False,
)
