"""k-means: choosing k, and what the centres do."""

from functools import partial
from itertools import combinations

import numpy as np

from clusterdeck.components.charts.figures import (
    BEYOND,
    INK,
    MUTED,
    SURFACE,
    axis,
    chart,
    clickable_area,
    colour,
    rule,
    segments,
)
from clusterdeck.components.charts.scatter import Overlay, markers
from clusterdeck.components.page import Content, Page, Panel, View
from clusterdeck.components.panels import evidence, map
from clusterdeck.components.panels.one_setting import curve, growth, k_axis
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.maps import Map
from clusterdeck.compute.methods import kmeans
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.wording import percent

PLOTTED = 40  # the most clusters that get boundaries, or silhouettes
COLUMNS = 11  # of the flow


def boundaries(centres: np.ndarray, reach: float) -> np.ndarray:
    """For each pair of centres, the stretch of their bisector that no third is nearer to, as (start, end)."""
    lines = []
    for a, b in combinations(range(len(centres)), 2):
        middle, along = (centres[a] + centres[b]) / 2, (centres[b] - centres[a])[::-1] * [1, -1]
        along /= np.linalg.norm(along)
        others = np.delete(centres, [a, b], axis=0) - middle
        own = centres[a] - middle
        slope, room = 2 * others @ along, np.square(others).sum(axis=1) - own @ own
        low = (room[slope < 0] / slope[slope < 0]).max(initial=-reach)
        high = (room[slope > 0] / slope[slope > 0]).min(initial=reach)
        if low < high and (room[slope == 0] >= 0).all():
            lines.append([middle + low * along, middle + high * along])
    return np.array(lines).reshape(-1, 2, 2)


def overlay(view: View, shown: Map) -> Overlay:
    analysis, under = view.analysis, []
    centres, x = analysis.clustering.fit.detail, analysis.clustering.space.x
    onto = (
        (np.eye(x.shape[1]), 0)
        if analysis.spaces.kind == shown.kind == "umap"
        else maps.from_space(analysis, shown)
    )
    if shown.locate and (carry := maps.carrier(analysis, shown)):
        positions, caption = carry(centres), "Crosses are the centres."
    elif onto:
        positions, caption = centres @ onto[0] + onto[1], "Crosses are the centres."
        if x.shape[1] == shown.points.shape[1] == 2 and len(centres) <= PLOTTED:
            lines = boundaries(centres, 4 * np.ptp(x, axis=0).max()) @ onto[0] + onto[1]
            under = [segments(lines[:, 0], lines[:, 1], color=MUTED, width=1.2)]
            caption = "Crosses are the centres, lines the boundaries."
    else:
        positions = shown.points[[np.square(x - centre).sum(axis=1).argmin() for centre in centres]]
        caption = "A centre has no place on this map: crosses mark the row nearest to each."
    size = 15 if positions.shape[1] == 2 else 8
    crosses = markers(positions, symbol="cross", size=size, color=INK, line={"color": SURFACE, "width": 1.5})
    return Overlay(under=under, over=[crosses], caption=caption, lift=True)


def over_k(score: str, view: View) -> Content:
    """The sweep's "inertia" with its elbow marked, or its "silhouette" with the best."""
    clustering = view.analysis.clustering
    values = {cell["k"]: cell[score] for cell in clustering.grid.table() if cell[score] is not None}
    if not values:
        return Content(messages.hint("The rows are too alike to score."))
    if score == "inertia":
        said, best = "elbow", kmeans.elbow(clustering.space, clustering.values)
    else:
        said, best = "best", max(values, key=values.__getitem__)
    beside = {"yshift": 14, "xanchor": "left", "xshift": 4, "font": {"color": MUTED}}
    figure = curve(
        "kmeans.k",
        {k: (value, f"k = {k}: {score} {value:,.4g}") for k, value in values.items()},
        clustering.resolved["k"],
        k_axis([*values, clustering.resolved["k"]]),
        axis(score.capitalize()),
        annotations=[{"x": best, "y": values[best], "text": said} | beside],
    )
    return Content(figure=figure)


def profile(view: View) -> Content | None:
    analysis, fit = view.analysis, view.analysis.clustering.fit
    values = analysis.clustering.silhouettes
    if (mean := scores.mean(values)) is None:
        return None
    traces, middles, top = [], {}, 0.0
    for cluster, size in enumerate(fit.sizes[:PLOTTED].tolist()):
        own = values[(fit.labels == cluster) & ~np.isnan(values)]
        if own.size:
            steps = np.linspace(0, 1, min(len(own) + 1, 150))
            edge = np.column_stack([np.quantile(own, 1 - steps, method="nearest"), top + size * steps])
            ring = np.vstack([[(0, top)], edge, [(0, top + size)]])
            text = f"Cluster {cluster}: mean {own.mean():.2f}, {percent((own < 0).mean())} nearer another"
            traces.append(clickable_area([(ring, (text, {"branch": cluster}))], colour(cluster)))
            middles[str(cluster)] = top + size / 2
        top += size + len(values) * 0.015
    names = {"tickvals": list(middles.values()), "ticktext": list(middles)}
    y = axis("Cluster", autorange="reversed", showgrid=False, **names)
    line = rule("x", mean, f"mean {mean:.2f}", dash="dot", width=1.5)
    figure = chart(traces, axis("Silhouette"), y, shapes=[line], margin=BEYOND["x"])
    said = "Rows below 0 are nearer another cluster. Click a cluster to select it."
    said += f" The {PLOTTED} largest of {fit.clusters:,} clusters are drawn." * (fit.clusters > PLOTTED)
    return Content(figure=figure, bottom=messages.hint(said))


def flow(view: View) -> Content:
    return growth(view.analysis, range(len(view.analysis.clustering.grid.xs[:COLUMNS])), "k = {}")


def highlight(analysis: Analysis) -> np.ndarray | None:
    if analysis.settings.branch is None:
        return None
    return analysis.data.prepared.rows[analysis.clustering.fit.labels == analysis.settings.branch]


PAGE = Page(
    "/kmeans",
    "k-means",
    lambda analysis: ["data", "kmeans.k", "kmeans.max_k", "map", "color"],
    (
        map.panel(overlay),
        Panel("elbow", "Elbow: click a k", partial(over_k, "inertia"), "side", "fill"),
        Panel("silhouette", "Silhouette over k", partial(over_k, "silhouette"), "side", "fill"),
        Panel("profile", "Silhouette of each row", profile, "half", "tall"),
        Panel("flow", "Where rows go as k grows", flow, "half", "tall"),
        evidence.PANEL,
        row_panel(),
        selection_panel(),
    ),
    highlight=highlight,
)
