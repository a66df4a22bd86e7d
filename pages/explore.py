"""Explore: any method on any data, on the map."""

from clusterdeck.components.page import Content, Page, Panel, View, method_controls
from clusterdeck.components.panels import evidence, map, results
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis.analysis import Analysis


def controls(analysis: Analysis) -> list[str]:
    return [
        "data",
        *method_controls(analysis),
        "space",
        "map",
        "color",
    ]


def other_suggestions(view: View) -> Content | None:
    return results.suggestions(view) if view.analysis.settings.method == "auto" else None


def notes(view: View) -> Content | None:
    shown = results.notes(view)
    return shown and Content(
        bottom=[*shown.bottom, messages.button("Change it on the Data page", {}, "link", "/data")]
    )


PAGE = Page(
    "/",
    "Explore",
    controls,
    (
        map.panel(),
        row_panel("side"),
        selection_panel("side"),
        Panel("truth", "Against the known labels", results.truth, "side", "short"),
        Panel("sizes", "Clusters", results.sizes, "side"),
        Panel("suggestions", "Suggestions, best first", other_suggestions, "wide"),
        evidence.PANEL,
        Panel("notes", "What was done to the data", notes, "side"),
    ),
    wide_side=False,
)
