"""Clusters: what each one is, its name, and its rows."""

import numpy as np
from dash import html

from clusterdeck.components.page import Content, Page, Panel, View, method_controls
from clusterdeck.components.panels import cards, evidence, map, markers
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages, rows
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.evaluate import profiles
from clusterdeck.compute.evaluate.profiles import Profile

CARDS, ROWS, OFFERED = 12, 15, 60


def described(analysis: Analysis) -> tuple[int, list[Profile]]:
    clusters = analysis.clustering.fit.groups
    page, part = rows.page_of(analysis.settings.profiles, len(clusters), CARDS)
    return page, analysis.clustering.profiles(clusters[part])


def dot_plot(view: View) -> Content | None:
    return markers.dot_plot(view.analysis, [profile.cluster for profile in view.once(described)[1]])


def named(view: View) -> Content:
    analysis = view.analysis
    (page, found), total = view.once(described), len(analysis.clustering.fit.groups)
    said = "Names travel in the link and follow their rows through a refit. Clusters with one name export as one group."
    pager = rows.pager("profiles", page, total, CARDS, "group") if total > CARDS else None
    return Content([messages.hint(said), pager], bottom=cards.cards(analysis, found))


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
        map.panel(),
        row_panel("side"),
        selection_panel("side"),
        Panel("markers", "Markers", dot_plot, "side", "fill"),
        Panel(
            "effects",
            "Clusters against features",
            lambda view: cards.effects(view.analysis, view.once(described)[1]),
            "side",
            "fill",
        ),
        Panel("cards", "Who is in each cluster", named, "wide"),
        evidence.PANEL,
        Panel("members", "Rows", members, "wide"),
    ),
)
