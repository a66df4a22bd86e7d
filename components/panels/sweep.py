"""A two-setting sweep as a heat map with its plateaus, and the small maps around the chosen cell."""

from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.charts.figures import (
    INK,
    SURFACE,
    axis,
    chart,
    colour_bar,
    heatmap,
    rows_high,
    segments,
    ticks,
)
from clusterdeck.components.charts.scatter import markers
from clusterdeck.components.page import Content, Panel, View
from clusterdeck.components.panels import map
from clusterdeck.components.widgets import messages, thumbnails
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import SETTINGS
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.wording import counted, percent, score

OUTLINED = 4  # plateaus


def _changes(analysis: Analysis, cell: int) -> dict[str, Any]:
    return {
        f"{analysis.clustering.method.name}.{key}": value
        for key, value in analysis.clustering.grid.settings(cell).items()
    }


def _named(analysis: Analysis, cell: int) -> str:
    return ", ".join(f"{key} {value:g}" for key, value in analysis.clustering.grid.settings(cell).items())


def _position(analysis: Analysis) -> tuple[float, float]:
    """Where the current settings lie in the grid; between cells if they are not one of them."""
    grid, now = analysis.clustering.grid, analysis.clustering.resolved

    def along(value: float, values: tuple) -> float:
        return float(np.interp(value, values, range(len(values)), -0.4, len(values) - 0.6))

    return along(now[grid.x], grid.xs), along(now[grid.y], grid.ys)


def _borders(region: list[int], width: int) -> np.ndarray:
    """The edges of a region's cells that no other of its cells shares, as (start, end) pairs."""
    edges: set[tuple[tuple[int, int], tuple[int, int]]] = set()
    for cell in region:
        y, x = divmod(cell, width)
        edges ^= {
            ((x, y), (x + 1, y)),
            ((x, y + 1), (x + 1, y + 1)),
            ((x, y), (x, y + 1)),
            ((x + 1, y), (x + 1, y + 1)),
        }
    return np.array(sorted(edges)) - 0.5


def _heat(view: View) -> Content:
    analysis, grid = view.analysis, view.analysis.clustering.grid
    cells, plateaus, n = grid.table(), grid.plateaus(), len(analysis.clustering.space)
    key, shape = f"{analysis.clustering.method.name}.shade", (len(grid.ys), len(grid.xs))
    shade = analysis.settings[key]
    values = np.array(plateaus.agreement if shade == "agreement" else [cell[shade] for cell in cells], float)
    bar = colour_bar(SETTINGS[key].choices[shade])
    if shade == "clusters":  # on a log scale, or a few cells of dust would take all the colours
        marks = sorted({round(mark) for mark in np.geomspace(1, max(2, values.max()), 5)})
        bar |= {"tickvals": np.log(marks), "ticktext": [str(mark) for mark in marks]}
        values = np.log(np.where(values > 0, values, np.nan))
    elif shade in ("noise", "largest_share"):
        values, bar = values / (n if shade == "noise" else 1), bar | {"tickformat": ".0%"}

    def by_row(items: list[Any]) -> list[list[Any]]:
        return [items[start : start + shape[1]] for start in range(0, len(items), shape[1])]

    texts = [
        f"<b>{_named(analysis, i)}</b><br>{counted(cell['clusters'], 'cluster')} · "
        f"{percent(cell['noise'] / n)} noise · silhouette {score(cell['silhouette'])}"
        for i, cell in enumerate(cells)
    ]
    heat = heatmap(
        values.reshape(shape), "%{hovertext}", hovertext=by_row(texts), hoverongaps=True, xgap=1, ygap=1
    )
    heat |= {
        "colorscale": "Viridis",
        "showscale": True,
        "colorbar": bar,
        "textfont": {"size": 13 if analysis.settings.present == "1" else 9},
        "texttemplate": "%{text}",
    }
    heat["text"] = by_row([str(cell["clusters"]) if 0 < cell["clusters"] < 100 else "" for cell in cells])
    heat["meta"] = {"set": by_row([_changes(analysis, i) for i in range(len(cells))])}
    traces = [heat]
    for rank, region in list(enumerate(plateaus.regions[:OUTLINED]))[::-1]:
        edges = _borders(region, shape[1])
        traces.append(segments(edges[:, 0], edges[:, 1], color=SURFACE, width=3.5 if rank else 6))
        traces.append(segments(edges[:, 0], edges[:, 1], color=INK, width=1.2 if rank else 3))
    for colour, width in (("#1b2230", 4.5), ("#ffffff", 2.2)):
        ring = markers(
            np.array([_position(analysis)]),
            symbol="circle-open",
            size=19,
            color=colour,
            line={"width": width},
        )
        traces.append(ring | {"cliponaxis": False})
    x = axis(
        grid.space.titled(grid.x) if grid.x == "eps" else grid.x,
        range=[-0.55, shape[1] - 0.45],
        **ticks([f"{x:g}" for x in grid.xs], 1 + shape[1] // 6 * (shape[1] > 10)),
        tickangle=0,
    )
    y = axis(grid.y, range=[-0.55, shape[0] - 0.45], **ticks(grid.ys))

    offer: Any = messages.hint("No plateau: no split into clusters holds while the settings move.")
    if plateaus.regions:
        best = plateaus.regions[0][0]
        said = f"Steadiest plateau (bold outline): {thumbnails.outcome(grid.fits[best].get())}."
        use = messages.button("Use it", _changes(analysis, best), title=_named(analysis, best))
        offer = html.Div([html.Span(said), use], className="note")
    return Content(figure=chart(traces, x, y, meta=rows_high(shape[0], most=24)), bottom=offer)


def _around(view: View) -> Content:
    analysis, grid = view.analysis, view.analysis.clustering.grid
    grid.table()  # one job for all the cells
    shown, _ = map.current(view)

    def three(at: float, count: int) -> range:
        first = int(np.clip(round(at) - 1, 0, max(0, count - 3)))
        return range(first, min(count, first + 3))

    x, y = _position(analysis)
    tiles = []
    for cell in (
        row * len(grid.xs) + column
        for row in three(y, len(grid.ys))[::-1]
        for column in three(x, len(grid.xs))
    ):
        fit = grid.fits[cell].get()
        picture = thumbnails.image(shown.even, scores.matched(fit.labels, analysis.clustering.fit.labels))
        current = grid.fits[cell].key == analysis.clustering.call.key
        tiles.append(
            thumbnails.tile(
                picture, thumbnails.outcome(fit), [_named(analysis, cell)], _changes(analysis, cell), current
            )
        )
    return Content(bottom=html.Div(tiles, className="thumbnails"))


HEAT = Panel("sweep", "Sweep: click a cell", _heat, "side", "fill")
AROUND = Panel("around", "The cells around this one", _around)
