"""Clusters: what each one is, its name, and its rows."""

import numpy as np
from dash import html

from clusterdeck.components.page import Content, Page, Panel, View, method_controls
from clusterdeck.components.panels import cards, evidence, map, markers, segments, versus
from clusterdeck.components.panels.distribution import distribution
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages, rows
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.evaluate import profiles
from clusterdeck.compute.evaluate.profiles import Profile

CARDS, ROWS, OFFERED = 12, 15, 60


def on_page(analysis: Analysis) -> tuple[int, list[int]]:
    """The page of clusters that the table, the charts and the cards all show."""
    clusters = analysis.clustering.fit.groups
    page, part = rows.page_of(analysis.settings.profiles, len(clusters), CARDS)
    return page, clusters[part]


def described(analysis: Analysis) -> tuple[int, list[Profile]]:
    page, clusters = on_page(analysis)
    return page, analysis.clustering.profiles(clusters)


def segment_table(view: View) -> Content:
    (page, clusters), total = on_page(view.analysis), len(view.analysis.clustering.fit.groups)
    shown = segments.table(view.once(Segments), clusters)
    tools = [
        rows.pager("profiles", page, total, CARDS, "group") if total > CARDS else None,
        messages.action("Columns and outcomes", "unfold", data_control="outcomes"),
    ]
    head = html.Div(
        [html.H2("Segments"), shown.top, html.Div(tools, className="row")], className="row wrap titled"
    )
    return Content(head, bottom=shown.bottom)


def _asked(view: View) -> bool:
    """Whether an answer needs the room beside the map."""
    return bool(view.analysis.settings.distribution) or versus.is_open(view)


def dot_plot(view: View) -> Content | None:
    return None if _asked(view) else markers.dot_plot(view.analysis, on_page(view.analysis)[1])


def effects(view: View) -> Content | None:
    return None if _asked(view) else cards.effects(view.analysis, view.once(described)[1])


def named(view: View) -> Content:
    analysis = view.analysis
    (page, found), total = view.once(described), len(analysis.clustering.fit.groups)
    said = "Names travel in the link and follow their rows through a refit. Clusters with one name export as one group."
    pager = rows.pager("profiles", page, total, CARDS, "group") if total > CARDS else None
    another = messages.button("Label another file", {}, path="/apply")
    top = html.Div([html.Span(said), another], className="note")
    return Content([top, pager], bottom=cards.cards(analysis, found))


def members(view: View) -> Content:
    analysis, only = view.analysis, view.analysis.settings.only
    positions = (
        np.arange(len(analysis.clustering.fit.labels))
        if view.selection is None
        else rows.selected_positions(view)
    )
    if only is not None:
        positions = positions[analysis.clustering.fit.labels[positions] == only]
    if analysis.settings.find:
        positions = positions[
            np.isin(
                analysis.data.prepared.rows[positions],
                profiles.search(analysis.data.source, analysis.settings.find),
            )
        ]
    page, part = rows.page_of(analysis.settings.page, len(positions), ROWS)

    def label(cluster: int | None) -> str:
        return (
            "All clusters"
            if cluster is None
            else f"{cluster}: {analysis.names.given[cluster]}"
            if cluster in analysis.names.given
            else analysis.names.of(cluster)
        )

    offered = [
        None,
        *analysis.clustering.fit.groups[:OFFERED],
        *([-1] if analysis.clustering.fit.noise else []),
        only,
    ]
    tools = [
        rows.search_box(analysis, "Search the rows"),
        messages.select("Cluster", {label(cluster): {"only": cluster} for cluster in offered}, label(only)),
        html.Span("Within the selection", className="tag") if view.selection is not None else None,
    ]
    confidence = analysis.clustering.fit.confidence
    extra = (
        {}
        if confidence is None
        else {"Confidence": ["" if np.isnan(c) else f"{c:.2f}" for c in confidence[positions[part]]]}
    )
    table = rows.listing(analysis, positions[part], extra, 10, "whole")
    return Content(
        html.Div(tools, className="row wrap"),
        bottom=[table, rows.pager("page", page, len(positions), ROWS, "row")],
    )


PAGE = Page(
    "/clusters",
    "Clusters",
    lambda analysis: [
        "data",
        *method_controls(analysis),
        "map",
        "color",
    ],
    (
        Panel("segments", "", segment_table, "head"),
        map.panel(),
        row_panel("side"),
        Panel(
            "distribution",
            "",
            lambda view: distribution(view.once(Segments), on_page(view.analysis)[1]),
            "side",
            "fill",
        ),
        versus.PANEL,
        selection_panel("side"),
        Panel("markers", "Markers", dot_plot, "side", "fill"),
        Panel(
            "effects",
            "Clusters against features",
            effects,
            "side",
            "fill",
        ),
        Panel("cards", "Who is in each cluster", named, "wide"),
        evidence.PANEL,
        Panel("members", "Rows", members, "wide"),
    ),
    {"Segment table": ("outcomes", "segments.columns", "segments.totals")},
)
