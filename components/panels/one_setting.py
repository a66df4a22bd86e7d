"""A sweep of one setting: a score along it, and where rows go as it asks for more and more clusters."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from clusterdeck.components.charts.figures import ACCENT, MUTED, axis, chart, rule, targets
from clusterdeck.components.charts.flow import flow
from clusterdeck.components.page import Content, Figure
from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.scoring import scores


def k_axis(ks: Iterable[int]) -> dict[str, Any]:
    """With a tick at each count up to 12, and fewer beyond. `ks` includes the k in use, which may lie past a sweep."""
    return axis("k", dtick=1 + max(ks) // 13, showgrid=False)


def curve(
    key: str,
    points: Mapping[float, tuple[float, str]],
    now: float,
    x: dict[str, Any],
    y: dict[str, Any],
    placed: Callable[[float], float] = float,
    **layout: Any,
) -> Figure:
    """A line whose points set `key`, with a dotted rule at its value `now`.

    `points` has the height and the hover text for each value, and `placed` gives a value's place along `x`.
    """
    heights, texts = map(list, zip(*points.values(), strict=True))
    changes = [{key: value} for value in points]
    line = targets([placed(value) for value in points], heights, texts, changes, size=9, color=ACCENT)
    return chart(
        [line | {"mode": "lines+markers", "line": {"color": ACCENT}}],
        x,
        y,
        shapes=[rule("x", placed(now), color=MUTED, dash="dot", width=1.5)],
        hovermode="x",
        hoverdistance=-1,
        **layout,
    )


def growth(analysis: Analysis, cells: Sequence[int], title: str) -> Content:
    """A column for each of these cells of the method's sweep, headed by its value in `title`."""
    clustering, grid = analysis.clustering, analysis.clustering.grid
    grid.table()  # one job for all of them
    labelings, xs = [grid.fits[cell].get().labels for cell in cells], [grid.xs[cell] for cell in cells]
    # Colours spread outwards from the column that is most like the map.
    start = int(np.abs(np.array(xs) - clustering.resolved[grid.x]).argmin())
    shades = {start: scores.matched(labelings[start], clustering.fit.labels)}
    for i in (*range(start + 1, len(labelings)), *range(start - 1, -1, -1)):
        shades[i] = scores.matched(labelings[i], shades[i - 1 if i > start else i + 1])
    figure = flow(
        labelings,
        [shades[i] for i in range(len(xs))],
        [title.format(x) for x in xs],
        [{f"{clustering.method.name}.{grid.x}": x} for x in xs],
    )
    said = "Clean splits suggest real groups; rows that keep regrouping do not. Click a column to use it."
    return Content(figure=figure, bottom=messages.hint(said))
