"""Two clusters, or the selection, set against each other."""

from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.page import Content, Panel, View
from clusterdeck.components.widgets import messages, rows
from clusterdeck.compute.analysis.segments import Segments, figure
from clusterdeck.compute.evaluate import contrasts

LISTED = 12  # columns
SELECTION, REST = "selection", "rest"


def _sides(view: View) -> dict[str, str]:
    """What can be compared, by its value of `versus.a` and `versus.b`."""
    analysis, given = view.analysis, view.analysis.names.given
    asked = (analysis.settings.versus_a, analysis.settings.versus_b)
    clusters = [c for c in analysis.clustering.fit.groups if c < rows.OFFERED or str(c) in asked]
    named = {str(c): f"{c}: {given[c][:40]}" if c in given else analysis.names.of(c) for c in clusters}
    return ({SELECTION: "The selection"} if rows.selected_positions(view).size else {}) | named


def is_open(view: View) -> bool:
    return view.analysis.settings.versus_a in _sides(view)


def _members(view: View, a: str, b: str) -> np.ndarray:
    """0 or 1 for each position on a side, else -1. A selected row counts only for the selection."""
    labels = view.analysis.clustering.fit.labels
    groups = np.full(len(labels), 1 if b == REST else -1, np.int8)
    for side, value in sorted(enumerate((a, b)), key=lambda one: one[1] == SELECTION):
        if value != REST:
            groups[rows.selected_positions(view) if value == SELECTION else labels == int(value)] = side
    return groups


def _differences(view: View, groups: np.ndarray, names: list[str]) -> list[Any]:
    found, facts = contrasts.versus(view.once(Segments).ranked, groups.tobytes())
    is_outcome = found["column"].isin(view.analysis.data.roles.outcomes)
    differing = found[~is_outcome & (found["effect"] != 0)]
    body: list[list[Any]] = [["Rows", *(f"{(groups == side).sum():,}" for side in (0, 1)), ""]]
    body += [[heading, *(side.get(heading, "") for side in facts), ""] for heading in facts[0] | facts[1]]
    for one in (*found[is_outcome].itertuples(), *differing[:LISTED].itertuples()):
        label = f"{one.column} is {one.value}" if one.value else one.column
        changes = {"distribution": one.column}
        link = messages.button(label[:100], changes, "link", title=label, data_scroll="panel-distribution")
        gap = rows.effect(one.effect) if one.effect else ""
        body.append([link, *(figure(mean, one.share, one.spread) for mean in (one.here, one.elsewhere)), gap])
    said = "Averages and shares, the widest gap first." + " Outcomes lead." * bool(is_outcome.any())
    said += " A gap is in standard deviations: 0.2 is small, and 0.8 large."
    table = rows.table(["", *names, "Gap" * bool(len(found))], body, "The two compared", "versus")
    return [table, messages.hint(said) if len(found) else None]


def _draw(view: View) -> Content | None:
    sides, given = _sides(view), view.analysis.settings
    if len(sides) < 2:
        return None
    a, opening = given.versus_a or "", {"data_scroll": "panel-versus"}
    if a not in sides:
        options = {label: {"versus.a": value or None} for value, label in ({"": "Choose…"} | sides).items()}
        selected = messages.button("The selection", {"versus.a": SELECTION, "versus.b": None}, **opening)
        parts = [html.Strong("Compare two"), selected if SELECTION in sides else None]
        return Content(html.Div([*parts, messages.select("Compare", options, "Choose…")], className="row"))
    others = {REST: "All the rest"} | {value: label for value, label in sides.items() if value != a}
    b = given.versus_b if given.versus_b in others else REST
    head = [
        messages.select("Compare", {label: {"versus.a": value} for value, label in sides.items()}, sides[a]),
        html.Span("against", className="aside"),
        messages.select("Compare with", {label: {"versus.b": v} for v, label in others.items()}, others[b]),
        messages.button("Close", {"versus.a": None, "versus.b": None}),
    ]
    groups = _members(view, a, b)
    if not ((groups == 0).any() and (groups == 1).any()):
        bottom: list[Any] = [messages.hint("The selection holds every row of the other side.")]
    else:
        bottom = _differences(view, groups, [sides[a], others[b]])
        if SELECTION in (a, b) and b != REST:
            bottom.append(messages.hint("Selected rows count only for the selection."))
    return Content(html.Div(head, className="row sides"), bottom=bottom)


PANEL = Panel("versus", "", _draw, "side")
