"""Gaussian mixtures: how sure each row is, and which mixture to choose."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.charts import colouring
from clusterdeck.components.charts.figures import (
    ACCENT,
    INK,
    MUTED,
    NOISE,
    axis,
    chart,
    colour,
    draggable,
    ellipse,
    grid,
    heatmap,
    targets,
    ticks,
)
from clusterdeck.components.charts.scatter import Overlay, markers, point_size, ring
from clusterdeck.components.page import Content, Page, Panel, View
from clusterdeck.components.panels import evidence, map
from clusterdeck.components.panels.one_setting import k_axis
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages, row_table
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.lists import ambiguous
from clusterdeck.compute.analysis.maps import Map
from clusterdeck.compute.methods import gmm
from clusterdeck.compute.wording import counted, percent

OPACITIES = {0.99: 0.95, 0.9: 0.7, 0.75: 0.5, 0.6: 0.35, 0.0: 0.2}  # from this confidence up
DASHES = {
    "full": ("solid", "circle"),
    "tied": ("dash", "square"),
    "diag": ("dot", "diamond"),
    "spherical": ("dashdot", "triangle-up"),
}


Carry = Callable[[np.ndarray], np.ndarray]  # from the clustered space onto the map


def _ellipses(analysis: Analysis, shown: Map, carry: Carry) -> Iterator[dict[str, Any]]:
    """Each component at 1 and 2 standard deviations. A linear map shows the outline of its shadow."""
    mixture, onto = analysis.clustering.fit.detail, maps.from_space(analysis, shown)
    for c, mean in enumerate(mixture.means):
        for radius in (1, 2):
            if onto:
                edge = ellipse(carry(mean), onto[0].T @ mixture.full(c) @ onto[0], radius)
            else:
                edge = carry(ellipse(mean, mixture.full(c), radius))
            yield ring(shown, edge, color=colour(c), width=2 / radius)


def _new_points(analysis: Analysis, count: int, size: float, carry: Carry) -> Iterator[dict[str, Any]]:
    points, sources = gmm.sample(analysis.clustering.fit.detail, count, analysis.settings.seed)
    look = {"symbol": "diamond-open", "size": size}
    for c in np.unique(sources).tolist():
        yield markers(carry(points[sources == c]), **look, color=colour(c), line={"width": 1})


def overlay(view: View, shown: Map) -> Overlay:
    analysis = view.analysis
    levels = (np.asarray(analysis.clustering.fit.confidence)[:, None] < list(OPACITIES)).sum(axis=1)
    paint = colouring.restyled(
        colouring.clusters(analysis), levels, [(1, {"opacity": o}) for o in OPACITIES.values()]
    )
    size = point_size(len(levels)) * (1 if shown.points.shape[1] == 2 else 0.6)
    projected = analysis.settings.present == "1"
    rings = {
        "symbol": "circle-open",
        "size": size + (9 if projected else 4),
        "color": INK,
        "opacity": 0.8,
        "line": {"width": (1 if len(levels) > 1000 else 1.6) + projected},
    }
    offers = {"cluster": "Components", "entropy": "Entropy", "probability_0": "Probability of 0"}
    said: list = ["Fainter is less certain; ambiguous rows are ringed. "]
    result = Overlay(
        paint,
        marks=[colouring.Group(ambiguous(analysis), rings)],
        ringed=True,
        caption=html.Span(said),
        tools=[messages.segments("color", offers, analysis.settings.color, "Colour")],
    )
    if not (carry := maps.carrier(analysis, shown)):
        linear = {"map": "pca"} | ({"space": None} if analysis.spaces.kind == "umap" else {})
        said += [
            "This map is no flat view of the clustered space, so ellipses and new points would be false here. ",
            messages.button("Show them on PCA", linear, "link"),
        ]
        return result
    if shown.points.shape[1] == 2:
        said.append("Ellipses are at 1 and 2 standard deviations. ")
        result.over += _ellipses(analysis, shown, carry)
    if count := analysis.settings["gmm.draw"]:
        said.append(f"Hollow diamonds are {count:,} new points from the mixture.")
        result.over += _new_points(analysis, count, max(size * 0.8, 4), carry)
    return result


def certainty(view: View) -> Content:
    analysis = view.analysis
    top, threshold = np.asarray(analysis.clustering.fit.confidence), analysis.clustering.resolved["threshold"]
    low = min(0.5, np.floor(top.min() * 10) / 10, threshold)
    edges = np.linspace(low, 1, round((1 - low) * 50) + 1)
    bars = [
        {
            "type": "bar",
            "x": edges[:-1] + 0.01,
            "y": np.histogram(top[side], edges)[0],
            "width": 0.018,
            "marker": {"color": tint},
            "hoverinfo": "skip",
        }
        for side, tint in ((top < threshold, ACCENT), (top >= threshold, NOISE))
    ]
    figure = chart(
        bars,
        axis("Probability of own cluster", range=[low - 0.01, 1.01]),
        axis("Rows (log scale)", type="log", dtick=1, range=[-0.3, np.log10(len(top)) + 0.1]),
        barmode="stack",
        **draggable("gmm.threshold", "x", threshold, "threshold", low, 1),
    )
    count = len(ambiguous(analysis))
    said: list = [
        html.Strong(
            row_table.opener(view, counted(count, "ambiguous row"), "ambiguous")
            if count
            else "No ambiguous row"
        ),
        f" ({percent(count / len(top))}) under {threshold:g}",
    ]
    saturated = [messages.hint(note.text) for note in analysis.clustering.fit.notes if not note.warning]
    kinds = {"checked": "Checked", "fitted": "Fitted"}
    kind = analysis.clustering.values["certainty"]
    source = "From refits that left each row out." if kind == "checked" else "From the fit itself."
    return Content(
        [html.P(said), *saturated],
        figure,
        html.Div(
            [html.Span(source), messages.segments("gmm.certainty", kinds, kind, "Probabilities")],
            className="note",
        ),
    )


def best_offer(analysis: Analysis, k: int, shape: str) -> html.Div:
    """Names the starred mixture, with a button to use it unless it is on show."""
    resolved = analysis.clustering.resolved
    use = (
        html.Span("in use", className="tag")
        if (resolved["k"], resolved["covariance"]) == (k, shape)
        else messages.button("Use it", {"gmm.k": k, "gmm.covariance": shape})
    )
    return html.Div([html.Span(["★ Best: ", html.Strong(f"{shape}, k = {k}")]), use], className="note")


def _curve(shape: str, cells: list[dict], name: str, tint: str) -> dict[str, Any]:
    """The criterion `name` over k, for one shape of covariance."""
    dash, symbol = DASHES[shape]
    texts = [
        f"{shape}, k = {cell['k']}: {cell[name]:,.0f}"
        + ", collapsed" * cell["collapsed"]
        + ", not converged" * (not cell["converged"])
        for cell in cells
    ]
    ks, values = [cell["k"] for cell in cells], [cell[name] for cell in cells]
    changes = [{"gmm.k": k, "gmm.covariance": shape} for k in ks]
    symbols = [symbol + "-open" * cell["collapsed"] for cell in cells]
    points = targets(ks, values, texts, changes, size=8, color=tint, symbol=symbols)
    line = {"color": tint, "dash": dash, "width": 1.5}
    return points | {"mode": "lines+markers", "line": line, "name": shape, "showlegend": True}


def criteria(view: View) -> Content:
    analysis, name, traces = view.analysis, view.analysis.settings["gmm.criterion"], []
    own, missing = analysis.clustering.values["covariance"], False
    sound: list[tuple[float, int, str]] = []
    for shape in sorted(gmm.SHAPES, key=lambda shape: shape != own):
        cells = view.soon(partial(gmm.curve, analysis.clustering.space, analysis.clustering.values, shape))
        missing |= cells is None
        if cells:
            sound += [(cell[name], cell["k"], shape) for cell in cells if not cell["collapsed"]]
            traces.append(_curve(shape, cells, name, ACCENT if shape == own else MUTED))
    now = np.array([[analysis.clustering.resolved["k"], analysis.clustering.fit.scores[name]]])
    traces.append(markers(now, symbol="circle-open", size=18, color=INK, line={"width": 2}))
    offer = None
    if sound and not missing:
        value, k, shape = min(sound)
        traces.append(markers(np.array([[k, value]]), symbol="star", size=13, color=INK))
        offer = best_offer(analysis, k, shape)
    figure = chart(
        traces,
        k_axis([analysis.clustering.resolved["k"], *(k for _, k, _ in sound)]),
        axis(name.upper()),
        showlegend=True,
        legend={"indentation": -8},
    )
    said = html.Span("Lower is better. Hollow marks collapsed." + " More curves are on their way." * missing)
    return Content(
        offer,
        figure,
        html.Div(
            [said, messages.segments("gmm.criterion", {"bic": "BIC", "aic": "AIC"}, name, "Criterion")],
            className="note",
        ),
    )


def listed(view: View) -> Content | None:
    table = row_table.clustered(view, "ambiguous", "Ambiguous rows")
    return Content(bottom=table) if table else None


def overlap(view: View) -> Content | None:
    fit, k = view.analysis.clustering.fit, view.analysis.clustering.resolved["k"]
    if k < 2:
        return None
    own = np.column_stack([fit.columns[f"probability_{c}"] for c in range(k)])
    matrix = np.array([own[fit.labels == c].mean(axis=0) for c in range(fit.clusters)], float)
    np.fill_diagonal(matrix, np.nan)
    texts = [
        [f"{value:.1%}" if value >= 0.0005 and len(row) <= 12 else "" for value in row] for row in matrix
    ]
    cells = heatmap(
        matrix, "%{z:.2%}", zmin=0, zmax=max(0.1, np.nanmax(matrix)), text=texts, texttemplate="%{text}"
    )
    x = axis("…in this component", **ticks(range(k)))
    y = axis("Rows of cluster…", autorange="reversed", **ticks(range(fit.clusters)))
    return Content(
        figure=grid(cells, x, y),
        bottom=messages.hint("Their mean probability there. A blank matrix means no overlap."),
    )


PAGE = Page(
    "/gmm",
    "Mixture",
    lambda analysis: ["data", "gmm.k", "gmm.covariance", "gmm.threshold", "gmm.draw", "map", "color"],
    (
        map.panel(overlay),
        Panel("certainty", "Certainty: drag the threshold", certainty, "side", "fill"),
        Panel("criteria", "Which mixture: click one", criteria, "side", "fill"),
        Panel("ambiguous", "Ambiguous rows", listed),
        Panel("overlap", "Overlap between components", overlap, "half", "short"),
        evidence.PANEL,
        row_panel(),
        selection_panel(kind="ambiguous"),
    ),
    {"Sweep range": ("gmm.max_k",)},
)
