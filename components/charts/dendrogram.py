"""Drawing a dendrogram, or its top, without recursion."""

import heapq
from typing import Any

import numpy as np

from clusterdeck.components.charts.figures import (
    INK,
    MUTED,
    Target,
    axis,
    clickable,
    colour,
    plain,
    segments,
    ticks,
)
from clusterdeck.components.charts.scatter import markers
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.methods.hierarchical import Dendrogram

ALL_LEAVES, TOP_LEAVES = 50, 32


def visible(tree: Dendrogram, root: int) -> tuple[list[int], list[int]]:
    """The leaves from left to right, and the merges from lowest to highest, of the top of one branch."""
    n, heap, merges = len(tree.order), [-root], []
    most = ALL_LEAVES if tree.size[root] <= ALL_LEAVES else TOP_LEAVES
    while len(heap) < most and -heap[0] >= n:
        merges.append(-heapq.heappop(heap))
        for child in tree.merges[merges[-1] - n, :2]:
            heapq.heappush(heap, -int(child))
    return sorted((-node for node in heap), key=tree.start.__getitem__), merges[::-1]


def joints(tree: Dendrogram, root: int) -> tuple[dict[int, tuple[float, float]], list[list[list]]]:
    """Where each visible node stands, leaves first; and each merge's bar, left stem and right stem."""
    leaves, merges = visible(tree, root)
    at, lines = {node: (float(x), 0.0) for x, node in enumerate(leaves)}, []
    for node in merges:
        left, right, y, _ = tree.merges[node - len(tree.order)].tolist()
        a, b = at[int(left)], at[int(right)]
        at[node] = (a[0] + b[0]) / 2, y
        lines.append([[(a[0], y), (b[0], y)], [a, (a[0], y)], [b, (b[0], y)]])
    return at, lines


def branches(analysis: Analysis, tree: Dendrogram, root: int) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """The traces and the x axis. A branch takes its colour from the fit's own labels, so it is the map's."""
    n, fit = len(tree.order), analysis.clustering.fit
    leaves, merges = visible(tree, root)
    at, drawn = joints(tree, root)

    def shade(node: int) -> str:
        return colour(int(fit.labels[tree.rows(node)[0]])) if node < 2 * n - fit.clusters else MUTED

    names = dict(
        zip(
            leaves,
            analysis.data.row_names(analysis.data.prepared.rows[tree.order[tree.start[leaves]]]),
            strict=True,
        )
    )
    folded = {node for node in leaves if node >= n}

    def target(node: int) -> Target:
        if node < n:
            return names[node][:80], {"branch": node}
        rows = f"{tree.size[node]:,} rows, joined at {tree.heights[node - n]:.4g}{analysis.clustering.space.unit}"
        if node in folded:
            return f"{rows}\nClick to open", {"branch": node, "hierarchical.open": node}
        return rows, {"branch": node}

    # A bar belongs to its merge, and a stem to the branch that hangs from it.
    lines: dict[str, list[tuple[list, Target]]] = {}
    for node, three in zip(merges, drawn, strict=True):
        for owner, line in zip((node, *map(int, tree.merges[node - n, :2])), three, strict=True):
            lines.setdefault(shade(owner), []).append((line, target(owner)))
    traces = []
    for tint, own in lines.items():
        pairs, meanings = zip(*own, strict=True)
        traces.append(clickable(segments(*np.array(pairs).transpose(1, 0, 2), color=tint, width=2), meanings))
    chosen = analysis.settings.branch
    dots = markers(
        np.array(list(at.values())),
        symbol=["triangle-up" if node in folded else "circle" for node in at],
        color=[shade(node) for node in at],
        size=[13 if node == chosen else 10 if node in folded else 6 for node in at],
        line={"color": INK, "width": [2 * (node == chosen) for node in at]},
        opacity=1,
    )
    traces.append(clickable(dots, [target(node) for node in at]) | {"cliponaxis": False})
    labels = [plain(names[node], 16) if node < n else f"({tree.size[node]:,})" for node in leaves]
    upright = -90 if sum(map(len, labels)) > 50 else 0
    font = {"size": 10} if len(leaves) > 20 else {}
    return traces, axis(range=[-0.7, len(leaves) - 0.3], tickangle=upright, tickfont=font, **ticks(labels))
