"""HDBSCAN: the condensed tree, persistence, and the sweep."""

from dataclasses import replace

import numpy as np

from clusterdeck.components.charts.figures import (
    INK,
    MUTED,
    NOISE,
    Target,
    area,
    axis,
    chart,
    clickable_area,
    colour,
    faded,
    segments,
)
from clusterdeck.components.charts.map_labels import HALO
from clusterdeck.components.charts.scatter import Overlay
from clusterdeck.components.page import Content, Page, Panel, View
from clusterdeck.components.panels import evidence, map, sweep
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages, rows
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.maps import Map
from clusterdeck.compute.geometry.condensed import Condensed
from clusterdeck.compute.methods.hdbscan import Selection
from clusterdeck.compute.wording import score

BRANCHES = 200  # the largest are drawn
LABELLED = 30  # clusters


def lay_out(tree: Condensed, drawn: np.ndarray) -> np.ndarray:
    """Each branch's centre. A branch is as wide as its rows, and never overlaps another."""
    sizes = tree.size
    gap, below = sizes[0] * 0.03, np.zeros(len(sizes))
    for branch in drawn[:0:-1]:
        below[tree.parent[branch]] += max(sizes[branch] + gap, below[branch])
    centres, cursor = np.zeros(len(sizes)), -below / 2
    for branch in drawn[1:]:
        width, parent = max(sizes[branch] + gap, below[branch]), tree.parent[branch]
        centres[branch] = centres[parent] + cursor[parent] + width / 2
        cursor[parent] += width
    return centres


def _clusters(chosen: Selection) -> np.ndarray:
    """The cluster that each branch is, or lies in; -1 for one that is in none."""
    clusters = np.full(len(chosen.tree.size), -1)
    clusters[chosen.branches] = np.arange(len(chosen.branches))
    for branch in range(1, len(clusters)):
        clusters[branch] = max(clusters[branch], clusters[chosen.tree.parent[branch]])
    return clusters


def _births(tree: Condensed) -> np.ndarray:
    """The distance, 1 / lambda, at which each branch starts. The root does where nearly all rows have joined."""
    births = 1 / np.maximum(tree.birth, 1e-300)
    births[0] = max(np.quantile(1 / tree.leaves_at, 0.995), births[1:].max(initial=0)) * 1.08
    return births


def _outline(tree: Condensed, branch: int, births: np.ndarray) -> np.ndarray:
    """A branch's ring about 0, from its birth down to where it splits or its last row falls away."""
    falls, children = np.sort(1 / tree.leaves_at[tree.home == branch]), births[1:][tree.parent[1:] == branch]
    heights = np.geomspace(births[branch], children[-1] if children.size else falls[0], 30)
    half = (tree.size[branch] - len(falls) + np.searchsorted(falls, heights * (1 + 1e-9))) / 2
    return np.column_stack([np.append(-half, half[::-1]), np.append(heights, heights[::-1])])


def condensed(view: View) -> Content:
    analysis, unit = view.analysis, view.analysis.clustering.space.unit
    chosen: Selection = analysis.clustering.fit.detail
    tree, sizes, clusters = chosen.tree, chosen.tree.size, _clusters(chosen)
    drawn = np.sort(np.argsort(-sizes, kind="stable")[:BRANCHES])
    centres, births = lay_out(tree, drawn), _births(tree)

    by_fill: dict[str, list[tuple[np.ndarray, Target]]] = {}
    picked = []
    for branch in drawn.tolist():
        ring, cluster = _outline(tree, branch, births) + np.array([centres[branch], 0]), clusters[branch]
        if branch == analysis.settings.branch:
            picked.append(area([ring], "rgba(0,0,0,0)", color=INK, width=2))
        name = f"In cluster {cluster}" if cluster >= 0 else "Not selected"
        span = f"From distance {ring[0, 1]:.3g} to {ring[len(ring) // 2, 1]:.3g}{unit}"
        target = f"{name}: {sizes[branch]:,} rows\n{span}", {"branch": branch}
        by_fill.setdefault(colour(cluster) if cluster >= 0 else faded(NOISE, 0.45), []).append((ring, target))
    children = drawn[1:]
    starts, ends = (
        np.column_stack([centres[b], births[children]]) for b in (children, tree.parent[children])
    )
    traces = [
        *(clickable_area(shapes, fill) for fill, shapes in by_fill.items()),
        segments(starts, ends, color=MUTED, width=1),
        *picked,
    ]
    labels = [
        {"x": centres[b], "y": np.log10(births[b]), "text": f"<b>{c}</b>", "yshift": 8} | HALO
        for c, b in enumerate(chosen.branches[:LABELLED].tolist())
        if b in drawn
    ]
    figure = chart(
        traces,
        axis(visible=False),
        axis(analysis.clustering.space.titled("Distance"), type="log", minorloglabels="complete"),
        annotations=labels,
    )
    cut = f" The {BRANCHES} largest of {len(sizes):,} branches are drawn." if len(sizes) > BRANCHES else ""
    return Content(
        figure=figure,
        bottom=messages.hint(f"Width is rows. Going down, sparse rows fall away and groups split.{cut}"),
    )


def persistence(view: View) -> Content | None:
    analysis, fit = view.analysis, view.analysis.clustering.fit
    if not fit.clusters:
        return None
    chosen: Selection = fit.detail
    clusters, pager = rows.paged(analysis, list(range(fit.clusters)))
    body = [
        [
            messages.button(rows.chip(analysis, c), {"branch": int(chosen.branches[c])}, "link"),
            rows.bar(c, chosen.persistence[c], chosen.persistence.max()),
            score(chosen.persistence[c], 3),
            rows.count(f"{size:,}", c),
            score(float(np.asarray(fit.confidence)[fit.labels == c].mean())),
        ]
        for c, size in zip(clusters, fit.sizes[clusters].tolist(), strict=True)
    ]
    table = rows.table(["Cluster", "Persistence", "Value", "Rows", "Strength"], body, "Persistence", "sizes")
    return Content(
        bottom=[
            table,
            pager,
            messages.hint(
                "A persistent cluster lasts over a wide range of densities. Strength is its rows' mean."
            ),
        ]
    )


def overlay(view: View, shown: Map) -> Overlay:
    offers = {"cluster": "Clusters", "confidence": "Membership strength", "outlier_score": "Outlier score"}
    return Overlay(tools=[messages.segments("color", offers, view.analysis.settings.color, "Colour")])


def highlight(analysis: Analysis) -> np.ndarray | None:
    if analysis.settings.branch is None:
        return None
    tree: Condensed = analysis.clustering.fit.detail.tree
    return analysis.data.prepared.rows[tree.under(analysis.settings.branch)[tree.home]]


PAGE = Page(
    "/hdbscan",
    "HDBSCAN",
    lambda analysis: [
        "data",
        "hdbscan.min_cluster_size",
        "hdbscan.min_samples",
        "hdbscan.selection",
        "hdbscan.shade",
        "map",
        "color",
    ],
    (
        map.panel(overlay),
        Panel("tree", "Condensed tree: click a branch", condensed, "side", "fill"),
        sweep.HEAT,
        Panel("persistence", "Persistence", persistence, "wide"),
        replace(sweep.AROUND, place="wide"),
        evidence.PANEL,
        row_panel(),
        selection_panel(),
    ),
    highlight=highlight,
)
