"""Panels for the lassoed rows, and for the clicked one."""

from functools import partial
from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.page import Content, Panel, View
from clusterdeck.components.panels import editing
from clusterdeck.components.widgets import messages, row_table
from clusterdeck.components.widgets.rows import card, chip, inside_button, selected_positions
from clusterdeck.compute.analysis import selection, subsets
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.wording import counted

MIXED = 6


def _mix(analysis: Analysis, positions: np.ndarray) -> list[Any]:
    """The commonest clusters among these rows. A click lists one alone, and a second all again."""
    sizes, only = np.bincount(analysis.clustering.fit.labels[positions] + 1), analysis.settings.only
    clusters = (np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)] - 1).tolist()
    if len(clusters) == 1:
        return [chip(analysis, clusters[0])]
    buttons = [
        messages.button(
            [chip(analysis, c), f": {sizes[c + 1]:,}"],
            {"only": None if c == only else c},
            aria_pressed=str(c == only).lower(),
        )
        for c in clusters[:MIXED]
    ]
    return [*buttons, html.Span(f"and {len(clusters) - MIXED:,} more") if len(clusters) > MIXED else None]


def _selection(kind: str, view: View) -> Content | None:
    analysis, positions = view.analysis, selected_positions(view)
    if not positions.size:
        return None
    named = analysis.settings.branch is None
    whole = selection.whole_cluster(analysis) if named else None
    part = subsets.pack(analysis.data.prepared.rows[positions]) if whole is None else str(whole)
    said = selection.worded(analysis) if named and whole is None else ""
    about = [html.Span(said)] if said else _mix(analysis, positions)
    tools = [
        inside_button(analysis, part) if len(positions) > 1 else None,
        editing.of_selection(analysis),
        messages.action("Clear", "unselect"),
    ]
    head = [
        html.Strong(f"{counted(len(positions), 'row')} selected"),
        html.Div(about, className="note mix"),
        html.Div(tools, className="row wrap"),
    ]
    return Content(
        html.Div(head, className="row wrap selected"),
        bottom=row_table.clustered(view, kind, "Selected rows", positions),
    )


def _row(view: View) -> Content | None:
    row = view.analysis.settings.row
    if row is None or not (shown := card(view.analysis, row)):
        return None
    head = [
        html.Strong(shown["title"]),
        html.Span(shown["cluster"], className="aside"),
        messages.button("Close", {"row": None}),
    ]
    fields = html.Dl([part for name, value in shown["fields"] for part in (html.Dt(name), html.Dd(value))])
    image = shown["image"] and html.Img(
        src=shown["image"], alt="The row as an image", className=shown["style"]
    )
    return Content(html.Div(head, className="row"), bottom=html.Div([image, fields], className="row wrap"))


def selection_panel(place: Any = "wide", kind: str = "rows") -> Panel:
    """`kind` is the page's own list, whose measures the selected rows get too."""
    return Panel("selection", "", partial(_selection, kind), place)


def row_panel(place: Any = "third") -> Panel:
    return Panel("row", "", _row, place)
