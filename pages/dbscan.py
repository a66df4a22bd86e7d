"""DBSCAN: the sweep, the k-distance curve, and why each point has its role."""

import numpy as np
from dash import html

from clusterdeck.components.charts import colouring
from clusterdeck.components.charts.figures import (
    ACCENT,
    INK,
    NOISE,
    axis,
    chart,
    clickable,
    draggable,
    outline,
)
from clusterdeck.components.charts.map_labels import NAMED_ROWS
from clusterdeck.components.charts.scatter import Overlay, markers, ring, spokes
from clusterdeck.components.page import Content, Page, Panel, View
from clusterdeck.components.panels import evidence, map, sweep
from clusterdeck.components.panels.selection import selection_panel
from clusterdeck.components.widgets import messages, rows
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.maps import Map
from clusterdeck.compute.geometry import sphere
from clusterdeck.compute.methods import dbscan
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

SPOKES = 300
OUTLINED = ("euclidean", "manhattan", "haversine")  # the metrics in which eps has an outline


def neighbours(analysis: Analysis, place: int) -> np.ndarray:
    """Rows within eps, nearest first, the row itself among them."""
    distances = analysis.clustering.space.point_set().distances_from(place)
    inside = np.flatnonzero(distances <= analysis.clustering.resolved["eps"])
    return inside[np.argsort(distances[inside], kind="stable")]


def _within_eps(space: Space, place: int, eps: float) -> np.ndarray:
    """The outline of a point's neighbourhood in a plane: a circle or, under Manhattan distance, a diamond."""
    if space.metric == "haversine":
        return sphere.circle(space.x[place], eps)
    turn = np.linspace(0, 2 * np.pi, 5 if space.metric == "manhattan" else 80)
    return space.x[place] + eps * np.column_stack([np.cos(turn), np.sin(turn)])


def overlay(view: View, shown: Map) -> Overlay:
    analysis = view.analysis
    roles = analysis.clustering.fit.columns["role"]
    paint = colouring.restyled(
        colouring.clusters(analysis), roles.codes, [(1, {}), (0.9, {"symbol": "{}-open"})]
    )
    core, border, noise = (f"{count:,}" for count in roles.value_counts())
    result = Overlay(
        paint, caption=f"{core} core (●), {border} border (○), {noise} noise (×). Click a point to see why."
    )
    if (place := analysis.data.position_of(analysis.settings.row)) is None:
        return result
    result.over.append(spokes(shown.points, place, neighbours(analysis, place)[:SPOKES]))
    carry, space = maps.carrier(analysis, shown), analysis.clustering.space
    if carry and space.x.shape[1] == shown.points.shape[1] == 2 and space.metric in OUTLINED:
        edge = carry(_within_eps(space, place, analysis.clustering.resolved["eps"]))
        result.under.append(ring(shown, edge, color=INK, width=1.2, dash="dash"))
        if (shown.lengths != 1).any() and not shown.locate:
            result.caption += " eps is in scaled units, not those of the axes."
        result.reach = edge if len(space) <= NAMED_ROWS else None
    return result


def why(view: View) -> Content | None:
    analysis = view.analysis
    if (place := analysis.data.position_of(analysis.settings.row)) is None:
        return None
    fit, needed = analysis.clustering.fit, analysis.clustering.resolved["min_samples"]
    roles, near = fit.columns["role"], neighbours(analysis, place)
    cores = near[(roles[near] == "core") & (fit.labels[near] == fit.labels[place])]
    eps = f"{analysis.clustering.resolved['eps']:g}{analysis.clustering.space.unit}"
    text = f"It has {counted(len(near), 'point')} within eps {eps}, itself included, "
    if roles[place] == "core":
        text += f"and {needed} make a core point."
    elif roles[place] == "border":
        core = rows.title(analysis, analysis.data.prepared.rows[cores[0]])
        text += f"short of the {needed} that a core point needs. But {core}, a core point, is in reach."
    else:
        text += f"short of the {needed} that a core point needs, and no core point is within reach."
        if (roles[near] == "border").any():
            text += " A border point is, but only core points take others in."
    if len(near) > SPOKES:
        text += f" Lines go to the nearest {SPOKES}."
    role = "noise" if roles[place] == "noise" else f"a {roles[place]} point"
    head = [
        html.Strong(f"{rows.title(analysis, analysis.data.prepared.rows[place])} is {role}"),
        messages.button("Close", {"row": None}),
    ]
    return Content([html.Div(head, className="row"), html.P(text)])


def k_distance(view: View) -> Content:
    space, resolved = view.analysis.clustering.space, view.analysis.clustering.resolved
    found = dbscan.k_distances(space, resolved["min_samples"])
    bend, use, top = (
        f"{found.knee:g}{space.unit}",
        {"dbscan.eps": found.knee},
        max(found.top, resolved["eps"]),
    )
    mark = markers(np.array([[found.core_rows, found.knee]]), size=10, color=ACCENT, symbol="diamond")
    label = {"mode": "markers+text", "text": ["knee"], "textposition": "top left", "cliponaxis": False}
    figure = chart(
        [outline(found.curve, color=INK, width=2), clickable(mark, [(f"The knee, {bend}", use)]) | label],
        axis("Rows, from densest to sparsest"),
        axis(f"{space.unit.strip() or 'Distance'} to neighbour {found.k}", range=[0, top * 1.08]),
        **draggable("dbscan.eps", "y", resolved["eps"], "eps", found.top / 200, top),
    )
    said = html.Span("Rows under the line are core. A row is its own first neighbour.")
    offer = messages.button(f"Use the knee, {bend}", use)
    return Content(figure=figure, bottom=html.Div([said, offer], className="note"))


def over_eps(view: View) -> Content:
    space, resolved = view.analysis.clustering.space, view.analysis.clustering.resolved
    eps, found = resolved["eps"], dbscan.k_distances(space, resolved["min_samples"])
    radii = np.linspace(max(found.curve[0, 1] * 0.8, found.top / 200), found.top * 1.2, 300)
    counts, noise = dbscan.curves(space, resolved["min_samples"], tuple(radii.tolist()))
    lines = [
        outline(np.column_stack([radii, counts]), color=INK, width=2, shape="hv"),
        outline(np.column_stack([radii, noise]), color=NOISE, width=2) | {"yaxis": "y2", "fill": "tozeroy"},
    ]
    scale = (
        {"type": "log", "dtick": "D2", "minorloglabels": "complete"}
        if counts.max() > 40
        else {"rangemode": "tozero", "tickformat": "d", "dtick": 1 + counts.max() // 8}
    )
    figure = chart(
        lines,
        axis(space.titled("eps"), anchor="y2", range=[min(radii[0], eps), max(radii[-1], eps)]),
        axis("Clusters", domain=[0.45, 1], **scale),
        yaxis2=axis("Noise", domain=[0, 0.38], range=[0, 1], tickformat=".0%"),
        **draggable("dbscan.eps", "x", eps, "eps", radii[0], radii[-1]),
    )
    return Content(
        figure=figure,
        bottom=messages.hint(
            "A long flat stretch with little noise is a grouping that does not hang on eps."
        ),
    )


PAGE = Page(
    "/dbscan",
    "DBSCAN",
    lambda analysis: ["data", "dbscan.eps", "dbscan.min_samples", "dbscan.shade", "map", "color"],
    (
        map.panel(overlay),
        Panel("why", "", why, "side"),
        sweep.HEAT,
        Panel("reach", "k-distance: drag the line", k_distance, "side", "fill"),
        sweep.AROUND,
        Panel("curves", "Clusters and noise as eps grows", over_eps, "half", "tall"),
        evidence.PANEL,
        selection_panel(),
    ),
    {
        "Sweep range": (
            "dbscan.eps_from",
            "dbscan.eps_to",
            "dbscan.steps",
            "dbscan.samples_from",
            "dbscan.samples_to",
        ),
        "Point": ("row",),
    },
)
