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
from clusterdeck.compute.geometry.condensed import Condensed
from clusterdeck.compute.methods.hdbscan import Selection
from clusterdeck.compute.wording import score

BRANCHES = 200  # the largest are drawn
LISTED = 30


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


def condensed(view: View) -> Content:
    analysis = view.analysis
    chosen: Selection = analysis.clustering.fit.detail
    tree, sizes = chosen.tree, chosen.tree.size
    own, cluster = np.bincount(tree.home, minlength=len(sizes)), np.full(len(sizes), -1)
    cluster[chosen.branches] = np.arange(len(chosen.branches))
    for branch in range(1, len(own)):
        cluster[branch] = max(cluster[branch], cluster[tree.parent[branch]])
    drawn = np.sort(np.argsort(-sizes, kind="stable")[:BRANCHES])
    centres = lay_out(tree, drawn)
    # Heights are distances, 1 / lambda. The root starts where nearly all rows have joined.
    leaves, births = 1 / tree.leaves_at, 1 / np.maximum(tree.birth, 1e-300)
    births[0] = max(np.quantile(leaves, 0.995), births[1:].max(initial=0)) * 1.08
    splits = np.zeros(len(own))
    splits[tree.parent[1:]] = births[1:]

    shapes: dict[str, list[tuple[np.ndarray, Target]]] = {}
    traces, unit = [], analysis.clustering.space.unit
    for branch in drawn.tolist():
        falls = np.sort(leaves[tree.home == branch])
        heights = np.geomspace(births[branch], splits[branch] or falls[0], 30)
        half = (sizes[branch] - own[branch] + np.searchsorted(falls, heights * (1 + 1e-9))) / 2
        ring = np.column_stack(
            [centres[branch] + np.append(-half, half[::-1]), np.append(heights, heights[::-1])]
        )
        if branch == analysis.settings.branch:
            traces.append(area([ring], "rgba(0,0,0,0)", color=INK, width=2))
        name = f"In cluster {cluster[branch]}" if cluster[branch] >= 0 else "Not selected"
        text = f"{name}: {sizes[branch]:,} rows\nFrom distance {heights[0]:.3g} to {heights[-1]:.3g}{unit}"
        fill = colour(cluster[branch]) if cluster[branch] >= 0 else faded(NOISE, 0.45)
        shapes.setdefault(fill, []).append((ring, (text, {"branch": branch})))
    children = drawn[1:]
    starts, ends = (
        np.column_stack([centres[b], births[children]]) for b in (children, tree.parent[children])
    )
    traces = [
        *(clickable_area(own, fill) for fill, own in shapes.items()),
        segments(starts, ends, color=MUTED, width=1),
        *traces,
    ]
    labels = [
        {"x": centres[b], "y": np.log10(births[b]), "text": f"<b>{c}</b>", "yshift": 8} | HALO
        for c, b in enumerate(chosen.branches[:LISTED].tolist())
        if b in drawn
    ]
    figure = chart(
        traces,
        axis(visible=False),
        axis(analysis.clustering.space.titled("Distance"), type="log", minorloglabels="complete"),
        annotations=labels,
    )
    cut = f" The {BRANCHES} largest of {len(own):,} branches are drawn." if len(own) > BRANCHES else ""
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


def overlay(view: View, shown: object) -> Overlay:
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
