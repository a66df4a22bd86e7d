"""Where rows go as one setting asks for more and more clusters."""

from collections.abc import Sequence

import numpy as np

from clusterdeck.components.charts.flow import flow
from clusterdeck.components.page import Content
from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.scoring import scores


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
