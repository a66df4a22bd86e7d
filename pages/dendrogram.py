"""Hierarchical clustering: cutting the tree, and how the linkage shapes it."""

import numpy as np
from dash import html

from clusterdeck.components.charts import dendrogram
from clusterdeck.components.charts.figures import (
    PALETTE,
    axis,
    chart,
    colour_bar,
    draggable,
    heatmap,
    plain,
    rows_high,
    signed,
    ticks,
)
from clusterdeck.components.page import Content, Page, Panel, View
from clusterdeck.components.panels import evidence, map
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages, thumbnails
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.methods import hierarchical
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.spaces.space import sampled
from clusterdeck.compute.wording import listed, score

STRIPES, FEATURES, CELLS = 300, 30, 120
NAME_HIGH, STRIP = 10, 18  # pixels for a row with a name, and for the strip of clusters
NO_FEATURES = ("haversine", "precomputed")
THUMBNAIL_ROWS = 5000  # all their pairs take 100 MB


def whole(analysis: Analysis) -> hierarchical.Dendrogram:
    return hierarchical.dendrogram(analysis.clustering.space, analysis.clustering.values["linkage"])


def tree(view: View) -> Content:
    analysis, merges = view.analysis, whole(view.analysis)
    n, opened = len(merges.order), analysis.settings["hierarchical.open"]
    root = opened if opened is not None and n <= opened < 2 * n - 1 else 2 * n - 2
    drawing = dendrogram.branches(analysis, merges, root)
    top = (merges.heights[root - n] or 1) * 1.05
    cut = hierarchical.cut_height(analysis.clustering.space, analysis.clustering.resolved)
    line = draggable("hierarchical.height", "x" if drawing.sideways else "y", cut, "cut", 0, top)
    height = axis(analysis.clustering.space.titled("Merge height"), range=[-0.02 * top, 1.04 * top])
    if drawing.sideways:
        line["meta"] |= {"height": NAME_HIGH * len(drawing.leaves["tickvals"])}
    figure = chart(
        drawing.traces, *((height, drawing.leaves) if drawing.sideways else (drawing.leaves, height)), **line
    )
    gaps = [
        messages.button(
            f"{k} clusters",
            {"hierarchical.k": k, "hierarchical.height": None},
            title=f"A gap of {width:.3g}",
            aria_pressed=str(k == analysis.clustering.fit.clusters).lower(),
        )
        for k, width in merges.gaps()[:3]
    ]
    tools = [html.Span("Widest gaps:"), *gaps] if gaps else []
    if root != 2 * n - 2:
        above = n + int(np.flatnonzero((merges.merges[:, :2] == root).any(axis=1))[0])
        tools = [
            html.Span(f"One branch of {merges.size[root]:,} rows" + ", all under the cut" * bool(cut > top)),
            messages.button("Up", {"hierarchical.open": above, "branch": above}),
            messages.button("Whole tree", {"hierarchical.open": None, "branch": None}),
        ]
    said = f"Click a branch to select its rows. {drawing.key}"
    return Content(html.Div(tools, className="note"), figure, messages.hint(said))


def thumbnail(view: View, points: np.ndarray, linkage: str) -> html.Button:
    """Another linkage, cut into as many clusters. One that keeps every pair is tried on a sample of a long table."""
    analysis, k, title = view.analysis, view.analysis.clustering.fit.clusters, linkage.capitalize()
    changes = {"hierarchical.linkage": linkage, "hierarchical.k": k, "hierarchical.height": None}
    space, current, lines = analysis.clustering.space, linkage == analysis.clustering.values["linkage"], []
    try:
        _ = analysis.changed(changes).clustering.values  # raises if the metric rules this linkage out
        positions = np.arange(len(space))
        if linkage in ("complete", "average") and len(space) > THUMBNAIL_ROWS and not current:
            space, positions = sampled(space, THUMBNAIL_ROWS), seeded_rows(len(space), THUMBNAIL_ROWS)
            lines = [f"on a seeded sample of {THUMBNAIL_ROWS:,} rows"]
        fit = view.soon(lambda: hierarchical.fit(space, linkage, k, None))
    except Problem as problem:
        return thumbnails.tile(thumbnails.blank(problem.what), title, [], changes, False)
    if not fit:
        return thumbnails.tile(thumbnails.awaited(view), title, lines, changes, False)
    correlation = view.soon(lambda: hierarchical.cophenetic(space, linkage))
    lines += [f"sizes {listed(fit.sizes, 4)}", f"cophenetic correlation {score(correlation)}"]
    picture = thumbnails.image(
        points[positions], scores.matched(fit.labels, analysis.clustering.fit.labels[positions]), points
    )
    return thumbnails.tile(picture, title, lines, changes, current)


def linkages(view: View) -> Content:
    shown, _ = map.current(view)
    tiles = [thumbnail(view, shown.even, linkage) for linkage in hierarchical.LINKAGES]
    said = "Cophenetic correlation is how closely merge heights follow the distances between rows"
    if len(shown.points) > hierarchical.SMALL:
        said += f", here over a seeded {hierarchical.SMALL:,} of them"
    return Content(bottom=[html.Div(tiles, className="thumbnails four"), messages.hint(f"{said}.")])


def distances(view: View) -> Content | None:
    """In place of the features, for places and for a table of distances."""
    analysis, space = view.analysis, view.analysis.clustering.space
    if analysis.data.metric not in NO_FEATURES:
        return None
    positions, square = hierarchical.ordered_distances(space, analysis.clustering.values["linkage"], CELLS)
    few = len(space) <= dendrogram.ALL_LEAVES
    names = analysis.data.row_names(analysis.data.prepared.rows[positions]) if few else []
    labels = {"tickfont": {"size": 10}, **ticks([plain(name, 16) for name in names])}
    cells = heatmap(
        square.astype(np.float32),
        "%{z:.4g}" + space.unit,
        reversescale=True,
        showscale=True,
        colorbar=colour_bar(space.titled("Distance")),
    )
    said = "Rows run in the tree's order, so each cluster is a block on the diagonal."
    said += f" {CELLS} evenly spaced rows of {len(space):,} are shown." * (len(space) > CELLS)
    figure = chart(
        [cells],
        axis(**labels),
        axis(autorange="reversed", **labels),
        meta=rows_high(len(names) or 30, NAME_HIGH, 30),
    )
    return Content(figure=figure, bottom=messages.hint(said))


def features(view: View) -> Content | None:
    if view.analysis.data.metric in NO_FEATURES:
        return None
    analysis, order = view.analysis, whole(view.analysis).order
    data, n = analysis.data.prepared, len(order)
    starts, means = hierarchical.stripes(
        analysis.data.preparation, analysis.clustering.space, analysis.clustering.values["linkage"], STRIPES
    )
    shown = np.sort(np.argsort(-means.var(axis=0), kind="stable")[:FEATURES])
    names = (
        [plain(name, 16) for name in analysis.data.row_names(data.rows[order])]
        if n <= dendrogram.ALL_LEAVES
        else []
    )
    tints = analysis.clustering.fit.labels[order[starts]] % len(PALETTE)
    steps = [[(i + end) / len(PALETTE), tint] for i, tint in enumerate(PALETTE) for end in (0, 1)]
    high = rows_high(len(shown), NAME_HIGH, 30)["height"]
    strip = heatmap(
        [tints],
        colorscale=steps,
        zmin=-0.5,
        zmax=len(PALETTE) - 0.5,
        yaxis="y2",
        hovertemplate="",
        hoverinfo="skip",
    )
    figure = chart(
        [heatmap(means[:, shown].T.round(2), **signed(2.5, "SD")), strip],
        axis(**ticks(names)),
        axis(
            domain=[0, high / (high + STRIP)],
            autorange="reversed",
            tickfont={"size": 10},
            **ticks([plain(data.dims[i], 24) for i in shown]),
        ),
        yaxis2=axis(domain=[(high + 4) / (high + STRIP), 1], **ticks(["Cluster"])),
        meta={"height": high + STRIP},
    )
    said = "Rows run left to right in the tree's order. Shades are standard deviations (SD) from the mean."
    if n > STRIPES:
        said += f" Each stripe is the mean of about {n / STRIPES:,.0f} rows."
    if len(data.dims) > FEATURES:
        said += f" The {FEATURES} of {len(data.dims):,} features that change most along it are shown."
    return Content(figure=figure, bottom=messages.hint(said))


def highlight(analysis: Analysis) -> np.ndarray | None:
    node = analysis.settings.branch
    if node is None or node >= 2 * len(analysis.clustering.space) - 1:
        return None
    return analysis.data.prepared.rows[whole(analysis).rows(node)]


PAGE = Page(
    "/dendrogram",
    "Dendrogram",
    lambda analysis: [
        "data",
        "hierarchical.linkage",
        "hierarchical.k",
        "hierarchical.height",
        "metric",
        "map",
        "color",
    ],
    (
        map.panel(),
        Panel("tree", "Dendrogram: drag the cut", tree, "side", "fill"),
        Panel("linkages", "The four linkages, cut into as many clusters", linkages, "wide"),
        Panel("features", "Features in leaf order", features, "wide", "tall"),
        Panel("distances", "Distances in leaf order", distances, "wide", "tall"),
        evidence.PANEL,
        row_panel(),
        selection_panel(),
    ),
    highlight=highlight,
)
