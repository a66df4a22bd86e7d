"""Panels for the lassoed rows, and for the clicked one."""

from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.page import Content, Panel, View
from clusterdeck.components.widgets import messages
from clusterdeck.components.widgets.rows import LISTED, card, chip, inside_button, listing, selected_positions
from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.wording import counted


def _selection(view: View) -> Content | None:
    analysis, positions = view.analysis, selected_positions(view)
    if not positions.size:
        return None
    clusters, sizes = np.unique(analysis.clustering.fit.labels[positions], return_counts=True)
    mix = [html.Span([chip(analysis, int(clusters[i])), f": {sizes[i]:,}"]) for i in np.argsort(-sizes)[:6]]
    head = [
        html.Strong(f"{counted(len(positions), 'row')} selected"),
        inside_button(analysis, subsets.pack(analysis.data.prepared.rows[positions]))
        if len(positions) > 1
        else None,
        messages.action("Clear", "unselect"),
    ]
    more = messages.hint(f"The first {LISTED} are listed.") if len(positions) > LISTED else None
    return Content(
        [html.Div(head, className="row"), html.Div(mix, className="row wrap")],
        bottom=[listing(analysis, positions[:LISTED]), more],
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
        src=shown["image"], alt="The row as an image", className="thumb large"
    )
    return Content(html.Div(head, className="row"), bottom=html.Div([image, fields], className="row"))


def selection_panel(place: Any = "wide") -> Panel:
    return Panel("selection", "", _selection, place)


def row_panel(place: Any = "third") -> Panel:
    return Panel("row", "", _row, place)
