"""Gaussian mixtures: how sure each row is, and which mixture to choose."""

from functools import partial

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


def responsibilities(analysis: Analysis) -> np.ndarray:
    return np.column_stack(
        [
            analysis.clustering.fit.columns[f"probability_{c}"]
            for c in range(analysis.clustering.resolved["k"])
        ]
    )


def overlay(view: View, shown: Map) -> Overlay:
    analysis, mixture = view.analysis, view.analysis.clustering.fit.detail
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
    onto = maps.from_space(analysis, shown)
    if shown.points.shape[1] == 2:
        said.append("Ellipses are at 1 and 2 standard deviations. ")
        for c, mean in enumerate(mixture.means):
            for r in (1, 2):
                edge = (
                    ellipse(carry(mean), onto[0].T @ mixture.full(c) @ onto[0], r)
                    if onto
                    else carry(ellipse(mean, mixture.full(c), r))
                )
                result.over.append(ring(shown, edge, color=colour(c), width=2 / r))
    if count := analysis.settings["gmm.draw"]:
        points, sources = gmm.sample(mixture, count, analysis.settings.seed)
        said.append(f"Hollow diamonds are {count:,} new points from the mixture.")
        for c in np.unique(sources).tolist():
            look = {
                "symbol": "diamond-open",
                "size": max(size * 0.8, 4),
                "color": colour(c),
                "line": {"width": 1},
            }
            result.over.append(markers(carry(points[sources == c]), **look))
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


def criteria(view: View) -> Content:
    analysis, name, traces = view.analysis, view.analysis.settings["gmm.criterion"], []
    own, missing = analysis.clustering.values["covariance"], False
    sound: list[tuple[float, int, str]] = []
    for shape in sorted(gmm.SHAPES, key=lambda shape: shape != own):
        cells = view.soon(partial(gmm.curve, analysis.clustering.space, analysis.clustering.values, shape))
        missing |= cells is None
        if cells:
            sound += [(cell[name], cell["k"], shape) for cell in cells if not cell["collapsed"]]
            (dash, symbol), tint = DASHES[shape], ACCENT if shape == own else MUTED
            ks, values = [cell["k"] for cell in cells], [cell[name] for cell in cells]
            texts = [
                f"{shape}, k = {c['k']}: {c[name]:,.0f}"
                + ", collapsed" * c["collapsed"]
                + ", not converged" * (not c["converged"])
                for c in cells
            ]
            changes = [{"gmm.k": k, "gmm.covariance": shape} for k in ks]
            line = targets(
                ks,
                values,
                texts,
                changes,
                size=8,
                color=tint,
                symbol=[symbol + "-open" * c["collapsed"] for c in cells],
            )
            traces.append(
                line
                | {
                    "mode": "lines+markers",
                    "line": {"color": tint, "dash": dash, "width": 1.5},
                    "name": shape,
                    "showlegend": True,
                }
            )
    now = np.array([[analysis.clustering.resolved["k"], analysis.clustering.fit.scores[name]]])
    traces.append(markers(now, symbol="circle-open", size=18, color=INK, line={"width": 2}))
    offer = None
    if sound and not missing:
        value, k, shape = min(sound)
        traces.append(markers(np.array([[k, value]]), symbol="star", size=13, color=INK))
        offer = best_offer(analysis, k, shape)
    every = 2 if any(k > gmm.USUAL_K for _, k, _ in sound) else 1
    figure = chart(
        traces,
        axis("k", dtick=every, showgrid=False),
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
    analysis, fit = view.analysis, view.analysis.clustering.fit
    if analysis.clustering.resolved["k"] < 2:
        return None
    own = responsibilities(analysis)
    matrix = np.array([own[fit.labels == c].mean(axis=0) for c in range(fit.clusters)], float)
    np.fill_diagonal(matrix, np.nan)
    texts = [
        [f"{value:.1%}" if value >= 0.0005 and len(row) <= 12 else "" for value in row] for row in matrix
    ]
    cells = heatmap(
        matrix, "%{z:.2%}", zmin=0, zmax=max(0.1, np.nanmax(matrix)), text=texts, texttemplate="%{text}"
    )
    x, y = (
        axis("…in this component", **ticks(range(own.shape[1]))),
        axis("Rows of cluster…", autorange="reversed", **ticks(range(fit.clusters))),
    )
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
