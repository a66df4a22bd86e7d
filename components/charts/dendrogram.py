"""Drawing a dendrogram, or its top, without recursion."""

import heapq
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np

from clusterdeck.components.charts.figures import (
    INK,
    MUTED,
    NOISE,
    Target,
    axis,
    clickable,
    clickable_area,
    colour,
    faded,
    plain,
    segments,
    ticks,
)
from clusterdeck.components.charts.scatter import markers
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.methods.hierarchical import Dendrogram

ALL_LEAVES, TOP_LEAVES = 50, 32
UPRIGHT_NAMES = 20  # more names than this are read more easily down the side
LARGEST = 10  # clusters that stand out from a crowd of small ones
BURIED = 1 / 3  # the share of the rows that one folded branch of several clusters may hide


@dataclass(frozen=True)
class Top:
    """The part of a tree that is drawn. A leaf -m is all that a run of merges, ending in m, adds to a branch."""

    leaves: list[int]  # from left to right
    merges: dict[int, tuple[int, int]]  # each with its two sides, from lowest to highest
    # The merges of each such leaf, from highest to lowest.
    runs: dict[int, list[int]] = field(default_factory=dict)


def _sides(tree: Dendrogram, node: int) -> tuple[int, int]:
    left, right = tree.merges[node - len(tree.order), :2]
    return int(left), int(right)


def highest(tree: Dendrogram, root: int) -> Top:
    """The highest merges of one branch."""
    n, heap, merges = len(tree.order), [-root], []
    most = ALL_LEAVES if tree.size[root] <= ALL_LEAVES else TOP_LEAVES
    while len(heap) < most and -heap[0] >= n:
        merges.append(-heapq.heappop(heap))
        for child in _sides(tree, merges[-1]):
            heapq.heappush(heap, -child)
    leaves = sorted((-node for node in heap), key=tree.start.__getitem__)
    return Top(leaves, {node: _sides(tree, node) for node in merges[::-1]})


def _inside(tree: Dendrogram, nodes: Any, branch: int) -> np.ndarray:
    return (tree.start[branch] <= tree.start[nodes]) & (
        tree.start[nodes] < tree.start[branch] + tree.size[branch]
    )


def _clusters(tree: Dendrogram, root: int, unmade: int) -> np.ndarray:
    """The nodes of the clusters in a branch that the cut divides. `unmade` is the lowest merge above the cut."""
    sides = tree.merges[unmade - len(tree.order) :, :2].astype(int).ravel()
    return sides[(sides < unmade) & _inside(tree, sides, root)]


def _around(tree: Dendrogram, root: int, large: np.ndarray) -> Top:
    """How these clusters join each other, with all else folded into runs."""
    top, waiting, starts = Top([], {}), [root], tree.start[large].tolist()

    def holding(node: int) -> list[int]:
        spans = {
            side: range(tree.start[side], tree.start[side] + tree.size[side]) for side in _sides(tree, node)
        }
        return [side for side, span in spans.items() if any(start in span for start in starts)]

    while waiting:
        node = below = waiting.pop()
        if node < 0 or node in large or not _inside(tree, large, node).any():
            top.leaves.append(node)
            continue
        run = []
        while below not in large and len(held := holding(below)) == 1:
            run.append(below)
            below = held[0]
        if len(run) > 1:
            top.runs[-node] = run
        top.merges[node] = (-node, below) if len(run) > 1 else _sides(tree, node)
        waiting += top.merges[node][::-1]
    return replace(top, merges=dict(sorted(top.merges.items())))


def visible(tree: Dendrogram, root: int, clusters: int) -> Top:
    """The highest merges, unless they only peel small clusters off and leave the large ones folded together."""
    top, unmade = highest(tree, root), 2 * len(tree.order) - clusters
    if not any(leaf >= unmade and tree.size[leaf] > BURIED * tree.size[root] for leaf in top.leaves):
        return top
    found = _clusters(tree, root, unmade)
    large = found[np.argsort(-tree.size[found], kind="stable")[:LARGEST]]
    return _around(tree, root, large[tree.size[large] > 1]) if tree.size[large[0]] > 1 else top


def joints(
    tree: Dendrogram, root: int, top: Top | None = None
) -> tuple[dict[int, tuple[float, float]], list[list[list]]]:
    """Where each visible node stands, leaves first; and each merge's bar, left stem and right stem."""
    top = top or highest(tree, root)
    at, lines = {node: (float(x), 0.0) for x, node in enumerate(top.leaves)}, []
    for node, (left, right) in top.merges.items():
        a, b, y = at[left], at[right], float(tree.heights[node - len(tree.order)])
        at[node] = (b[0] if left in top.runs else (a[0] + b[0]) / 2), y
        lines.append([[(a[0], y), (b[0], y)], [a, (a[0], y)], [b, (b[0], y)]])
    return at, lines


class Drawing(NamedTuple):
    traces: list[dict[str, Any]]
    leaves: dict[str, Any]  # the axis that they stand on
    sideways: bool  # whether that is the y axis
    key: str  # what its marks mean


def branches(analysis: Analysis, tree: Dendrogram, root: int) -> Drawing:
    """A branch takes its colour from the fit's own labels, so it is the map's."""
    n, fit, unit = len(tree.order), analysis.clustering.fit, analysis.clustering.space.unit
    top, unmade = visible(tree, root, fit.clusters), 2 * n - fit.clusters
    at, drawn = joints(tree, root, top)
    single = [node for node in top.leaves if 0 <= node < n]
    names = dict(zip(single, analysis.data.row_names(analysis.data.prepared.rows[single]), strict=True))
    folded = {node for node in top.leaves if node >= n}
    sideways = len(single) > UPRIGHT_NAMES and not all(name.isdigit() for name in names.values())
    turn = slice(None, None, -1 if sideways else 1)

    def shade(node: int) -> str:
        return colour(int(fit.labels[tree.rows(node)[0]])) if 0 <= node < unmade else MUTED

    def size(node: int) -> int:
        return int(tree.size[node] if node >= 0 else tree.size[-node] - tree.size[top.merges[-node][1]])

    def span(run: int) -> np.ndarray:
        return tree.heights[[top.runs[run][-1] - n, -run - n]]

    def target(node: int) -> Target:
        if node in top.runs:
            low, high = span(node)
            joining = f"{len(top.runs[node]):,} branches join one by one, from {low:.4g} to {high:.4g}{unit}"
            return f"{size(node):,} rows in smaller clusters\n{joining}", None
        if node < n:
            return names[node][:80], {"branch": node}
        rows = f"{size(node):,} rows, joined at {tree.heights[node - n]:.4g}{unit}"
        if node not in folded:
            return rows, {"branch": node}
        held = np.unique(fit.labels[tree.rows(node)])
        where = f"In cluster {held[0]}" if len(held) == 1 else f"In {len(held):,} clusters"
        return f"{rows}\n{where}. Click to open", {"branch": node, "hierarchical.open": node}

    bands = []
    for run in top.runs:
        (low, high), left, right = span(run), at[run][0], at[-run][0]
        bands.append(
            (np.array([(left, low), (right, low), (right, high), (left, high)])[:, turn], target(run))
        )
    traces = [clickable_area(bands, faded(NOISE, 0.25))] if bands else []
    # A bar belongs to its merge, and a stem to the branch that hangs from it.
    lines: dict[tuple[str, bool], list[tuple[list, Target]]] = {}
    for (node, sides), three in zip(top.merges.items(), drawn, strict=True):
        for owner, line in zip((node, *sides), three, strict=True):
            lines.setdefault((shade(owner), owner in top.runs), []).append((line, target(owner)))
    for (tint, of_run), own in lines.items():
        pairs, meanings = zip(*own, strict=True)
        look = {"width": 1, "dash": "dot"} if of_run else {"width": 2}
        traces.append(
            clickable(segments(*np.array(pairs).transpose(1, 0, 2)[..., turn], color=tint, **look), meanings)
        )
    chosen, triangle = analysis.settings.branch, "triangle-right" if sideways else "triangle-up"
    dots = markers(
        np.array(list(at.values()))[:, turn],
        symbol=[triangle if node in folded else "square" if node in top.runs else "circle" for node in at],
        color=[shade(node) for node in at],
        size=[13 if node == chosen else 10 if node in folded else 6 for node in at],
        line={"color": INK, "width": [2 * (node == chosen) for node in at]},
        opacity=1,
    )
    traces.append(clickable(dots, [target(node) for node in at]) | {"cliponaxis": False})
    labels = [plain(names[node], 16) if node in names else f"({size(node):,})" for node in top.leaves]
    along = axis(
        range=[-0.7, len(labels) - 0.3][turn],
        tickangle=-90 if sum(map(len, labels)) > 50 and not sideways else 0,
        tickfont={"size": 10} if len(labels) > 20 else {},
        **ticks(labels),
    )
    key = {
        "A triangle opens the rows counted at it, and changes no cluster.": folded,
        "A grey one holds several clusters.": any(node >= unmade for node in folded),
        "Squares gather smaller clusters, which join one by one in the grey bands.": top.runs,
    }
    return Drawing(traces, along, sideways, " ".join(text for text, applies in key.items() if applies))
