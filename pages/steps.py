"""An algorithm step by step. All frames go to the browser at once, and assets/room.js plays them."""

from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.charts import dendrogram
from clusterdeck.components.charts.figures import (
    ACCENT,
    INK,
    MUTED,
    NOISE,
    PALETTE,
    SURFACE,
    axis,
    chart,
    colour,
    ellipse,
    fitted,
    outline,
    segments,
    ticks,
)
from clusterdeck.components.charts.map_labels import NAMED_ROWS
from clusterdeck.components.charts.scatter import markers, own_axis, point_size
from clusterdeck.components.page import Content, Figure, Page, Panel, View, if_ready, method_controls
from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.engine import config
from clusterdeck.compute.features.preparation import UNSAMPLED
from clusterdeck.compute.methods import hierarchical
from clusterdeck.compute.methods.animation import MOST_ROWS, Frame
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.teaching import animations

# Unseen, noise, then each colour filled and hollow.
STYLES = [
    (MUTED, "circle-open"),
    (NOISE, "x"),
    *((tint, shape) for tint in PALETTE for shape in ("circle", "circle-open")),
]
SECOND = {"xaxis": "x2", "yaxis": "y2"}


def extras(analysis: Analysis, frame: Frame, shades: dict[int, int]) -> list[dict[str, Any]]:
    """What a frame adds to the points: rings on the rows in hand, eps, centres and ovals, or the tree so far."""
    space, resolved = analysis.clustering.space, analysis.clustering.resolved
    x, traces = space.x, []
    if frame.focus:
        traces.append(markers(x[frame.focus], symbol="circle-open", size=point_size(len(x)) + 12, color=INK))
    if frame.focus and "eps" in resolved and space.metric in ("euclidean", "haversine"):
        circle = ellipse(x[frame.focus[0]], np.eye(2), resolved["eps"])
        traces.append(outline(circle, color=INK, dash="dash", width=1.2))
    if frame.centres is not None:
        tints = [colour(shades.get(c, c)) for c in range(len(frame.centres))]
        traces.append(
            markers(frame.centres, symbol="cross", size=20, color=tints, line={"color": INK, "width": 1.5})
        )
        for centre, shape, tint in zip(frame.centres, frame.covariances, tints, strict=False):
            traces.append(outline(ellipse(centre, shape, 2), color=tint, width=2))
    if frame.merges:
        tree = hierarchical.dendrogram(space, resolved["linkage"])
        lines = np.array(
            [line for joint in dendrogram.joints(tree, 2 * len(x) - 2)[1][: frame.merges] for line in joint]
        )
        traces.append(segments(lines[:, 0], lines[:, 1], color=INK, width=1.5) | SECOND)
        traces.append(segments(lines[-3:, 0], lines[-3:, 1], color=ACCENT, width=4) | SECOND)
    return traces


def away_from_neighbours(x: np.ndarray) -> list[str]:
    """For each point, the corner for its number that faces away from the nearest other point."""
    offsets = x[:, None] - x
    nearest = (np.square(offsets).sum(axis=2) + np.diag(np.full(len(x), np.inf))).argmin(axis=1)
    return [
        f"{'top' if up > 0 else 'bottom'} {'left' if across < 0 else 'right'}"
        for across, up in x - x[nearest]
    ]


def few_rows(analysis: Analysis) -> Analysis:
    """A sample that the algorithm can be followed on. It stays out of the address, and so off other pages."""

    def at_most(analysis: Analysis, most: int) -> Analysis:
        rows = min(len(analysis.data.table.frame), analysis.settings.sample or np.inf)
        return analysis.changed({"sample": most} if rows > most else {})

    analysis = at_most(analysis, MOST_ROWS)
    animation = if_ready(lambda: analysis.clustering.method.animation)
    return at_most(analysis, animation.most_rows) if animation else analysis


def source(analysis: Analysis) -> html.Div | None:
    """Says so if the walk is not on the data as it is."""
    data = analysis.data.prepared
    used, unsampled = len(data.rows), len(data.left_out.get(UNSAMPLED, ()))
    said = [f"a seeded sample of {used:,} of {used + unsampled:,} rows"] if unsampled else []
    said += {"pca": ["the first two principal components"], "umap": ["the UMAP embedding"]}.get(
        analysis.spaces.kind, []
    )
    own = {"haversine": "a plane of km east and north", "precomputed": "a classical scaling of the distances"}
    said += filter(None, [own.get(analysis.clustering.space.metric)])
    return messages.note(Note(f"Stepping through {', in '.join(said)}.", warning=True)) if said else None


def _shades(frames: list[Frame], fit: Fit) -> dict[int, int]:
    """The colour of each label in the frames: that of its cluster in the fit, or a spare one if it does not last."""
    last = frames[-1].labels
    shades = dict(zip(last.tolist(), scores.matched(last, fit.labels).tolist(), strict=True))
    every = dict.fromkeys(np.concatenate([frame.labels for frame in frames]).tolist())
    passing = [label for label in every if label >= 0 and label not in shades]
    return shades | {label: fit.clusters + i for i, label in enumerate(passing)}


def _looks(frame: Frame, shades: dict[int, int]) -> list[int]:
    """Each point's place in STYLES."""
    hollow = np.zeros(len(frame.labels), bool) if frame.hollow is None else frame.hollow
    return [
        label + 2 if label < 0 else 2 + shades[label] % len(PALETTE) * 2 + is_open
        for label, is_open in zip(frame.labels.tolist(), hollow.tolist(), strict=True)
    ]


def _figure(analysis: Analysis) -> Figure:
    clustering, x = analysis.clustering, analysis.clustering.space.x
    values = tuple(sorted((clustering.resolved | {"seed": analysis.settings.seed}).items()))
    frames = animations.frames(clustering.space, clustering.method.name, values)
    shades = _shades(frames, clustering.fit)
    points = markers(x, size=point_size(len(x)) + 2, line={"width": 1.2, "color": SURFACE})
    if len(x) <= NAMED_ROWS:
        points |= {
            "mode": "markers+text",
            "text": list(range(len(x))),
            "textposition": away_from_neighbours(x),
        }
    margin = 0.12 * (np.ptp(x, axis=0).max() or 1)
    across, up = (
        axis(**fitted(column.min() - margin, column.max() + margin)) | own_axis(analysis, dim)
        for dim, column in enumerate(x.T)
    )
    traces, layout, upright = [points], {}, {}
    if clustering.method.name == "hierarchical":
        tree = hierarchical.dendrogram(clustering.space, clustering.resolved["linkage"])
        across["domain"] = [0, 0.45]
        leaves = axis(
            domain=[0.56, 1], anchor="y2", range=[-1, len(x)], **ticks(tree.order.tolist(), 1 + len(x) // 25)
        )
        layout = {
            "xaxis2": leaves,
            "yaxis2": axis("Merge height", anchor="x2", range=[0, tree.heights[-1] * 1.05 or 1]),
        }
        # On a phone the tree stands under the points.
        upright = {"xaxis": [0, 1], "yaxis": [0.48, 1], "xaxis2": [0, 1], "yaxis2": [0, 0.38]}
        traces.append(outline(np.zeros((1, 2))) | SECOND)  # so that the axes stand before the first merge
    played = [
        {"text": frame.text, "looks": _looks(frame, shades), "traces": extras(analysis, frame, shades)}
        for frame in frames
    ]
    meta = {"frames": played, "styles": STYLES, "upright": upright}
    return chart(traces, across, up | {"scaleanchor": "x"}, meta=meta, **layout)


def player(view: View) -> Content:
    analysis, figure = view.analysis, _figure(view.analysis)
    moves = {"Restart": "start", "Back": -1, "Step": 1, "End": "end"}
    buttons = [messages.action(label, "frame", "plain", data_by=by) for label, by in moves.items()]
    buttons.insert(2, messages.action("Play", "play", "primary", id="play"))
    if config.current().takes_uploads and not analysis.settings.lesson:
        buttons.append(messages.action("Draw your own data", "sketch", "link"))
    return Content(
        [source(analysis), html.Div(buttons, className="row wrap"), html.P(id="caption", role="status")],
        figure,
    )


PAGE = Page(
    "/steps",
    "Step by step",
    lambda analysis: ["data", *method_controls(analysis)],
    (Panel("player", "", player, "lead", "fill"),),
    {"Map options": ()},
    narrow=few_rows,
    listed=False,
)
