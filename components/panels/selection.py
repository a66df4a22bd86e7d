"""Panels for the lassoed rows, and for the clicked one."""

from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.page import Content, Panel, View
from clusterdeck.components.panels import editing
from clusterdeck.components.widgets import messages, pictures
from clusterdeck.components.widgets.rows import LISTED, card, chip, inside_button, listing, selected_positions
from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.wording import counted

SHEET = 96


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
        editing.of_selection(analysis),
        messages.action("Clear", "unselect"),
    ]
    if analysis.data.roles.images:
        shown, most, said = (
            pictures.sheet(analysis, pictures.evenly(positions, SHEET)),
            SHEET,
            f"{SHEET} are shown.",
        )
    else:
        shown, most, said = listing(analysis, positions[:LISTED]), LISTED, f"The first {LISTED} are listed."
    return Content(
        [html.Div(head, className="row wrap"), html.Div(mix, className="row wrap")],
        bottom=[shown, messages.hint(said) if len(positions) > most else None],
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


def selection_panel(place: Any = "wide") -> Panel:
    return Panel("selection", "", _selection, place)


def row_panel(place: Any = "third") -> Panel:
    return Panel("row", "", _row, place)
