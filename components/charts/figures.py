"""What all figures share. They are plain dicts, since Plotly's classes spend longer checking than we do drawing.

`var(--name)` is a colour of assets/theme.css, which the browser fills in. These `meta` fields make a figure
interactive (assets/plots.js, pointing.js and handles.js):

- a trace's `rows`: the source row of each point, for hover, click and the lasso
- a trace's `set`: the settings that a click on each point, or heat map cell, changes
- a trace's `shapes`: (text, settings) for each of its fills, lines or markers, which is then itself the target
- the layout's `legend`: true for a map, whose zoom and isolated entries are in the address
- the layout's `interim`: true for a map that stands in for another, whose zoom is not its own
- the layout's `thinned`: for a map that leaves rows undrawn, its key, whether it is zoomed, and what it draws
- the layout's `drag`: the setting that the first shape, a line, stands for
- the layout's `height`: the pixels that its rows of cells or names need, margins apart (assets/sizing.js)
- the layout's `aspect`: a map's height over its width, for screens on which it has a row to itself
"""

import base64
import html
from collections.abc import Sequence
from typing import Any

import numpy as np

from clusterdeck.components.page import Figure

Target = tuple[str, Any]  # the plain text that a shape shows on hover, and the settings that a click changes

PALETTE = (
    "#0072B2",
    "#E69F00",
    "#009E73",
    "#CC79A7",
    "#56B4E9",
    "#D55E00",
    "#AA0000",
    "#9977FF",
    "#4444CC",
    "#88BB77",
)
SYMBOLS = ("circle", "square", "diamond", "triangle-up", "triangle-down")
NOISE = "#8d949e"
INK, MUTED, GRID, SURFACE, ACCENT = (
    f"var(--{name})" for name in ("ink", "muted", "grid", "surface", "accent")
)
SVG_POINTS = 700  # up to here SVG repaints as fast as WebGL, and starts sooner
CELLS_HIGH = 220  # pixels that the rows of a heat map share, unless they are very few or many
# A line's label stands past its end, outside the plot, where nothing else is drawn.
BEYOND = {"x": {"t": 26}, "y": {"r": 64}}

_AXIS = {
    "gridcolor": GRID,
    "zeroline": False,
    "ticks": "",
    "ticklabelstandoff": 3,
    "automargin": True,
    "title": {"standoff": 6, "font": {"color": MUTED, "size": 12}},
    "tickfont": {"color": MUTED},
}
_TEMPLATE = {
    "layout": {
        "font": {"family": "system-ui, sans-serif", "size": 12, "color": INK},
        "paper_bgcolor": SURFACE,
        "plot_bgcolor": SURFACE,
        "colorway": PALETTE,
        "margin": {"l": 8, "r": 8, "t": 8, "b": 8},
        "xaxis": _AXIS,
        "yaxis": _AXIS,
        "hovermode": "closest",
        "hoverlabel": {"bgcolor": SURFACE, "bordercolor": MUTED, "font": {"color": INK}},
        "modebar": {"bgcolor": "rgba(0,0,0,0)", "color": MUTED, "activecolor": ACCENT},
        "legend": {"orientation": "h", "y": 1, "yanchor": "bottom"},
        "annotationdefaults": {"showarrow": False},
    }
}


def colour(cluster: int) -> str:
    return NOISE if cluster < 0 else PALETTE[cluster % len(PALETTE)]


def symbol(cluster: int) -> str:
    return SYMBOLS[cluster // len(PALETTE) % len(SYMBOLS)]


def faded(hex: str, opacity: float) -> str:
    return f"rgba({int(hex[1:3], 16)},{int(hex[3:5], 16)},{int(hex[5:7], 16)},{opacity})"


def plain(text: object, most: int = 40) -> str:
    """Users' text for Plotly, which would read it as markup. Never put it in a template."""
    text = " ".join(str(text).split())
    short = text if len(text) <= most else text[: most - 1] + "…"
    return html.escape(short, quote=False).replace("var(", "var&#40;").replace("%{", "%&#123;")


def packed(values: Any, dtype: str = "f4") -> dict[str, str]:
    """An array in Plotly's binary form."""
    return {
        "dtype": dtype,
        "bdata": base64.b64encode(np.ascontiguousarray(values, f"<{dtype}").tobytes()).decode(),
    }


def coordinates(values: np.ndarray) -> dict[str, str]:
    """Single precision, unless an offset would swallow the differences."""
    values = np.asarray(values, float)
    known = values[np.isfinite(values)]
    coarse = known.size and not 1e-30 < np.abs(known).max() < min(1e30, 1e3 * np.ptp(known))
    return packed(values, "f8" if coarse else "f4")


def xyz(points: np.ndarray) -> dict[str, Any]:
    """The coordinates of a trace, from (points, 2 or 3)."""
    return {name: coordinates(values) for name, values in zip("xyz", points.T, strict=False)}


def at_point(point: np.ndarray) -> dict[str, float]:
    """The coordinates of one thing, such as a label."""
    return dict(zip("xyz", point.tolist(), strict=False))


def figure(traces: list[dict[str, Any]], **layout: Any) -> Figure:
    return {"data": traces, "layout": {"template": _TEMPLATE, "showlegend": False} | layout}


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    """For charts that are clicked and dragged on, not zoomed."""
    return {"title": {"text": title}, "fixedrange": True} | more


def fitted(low: float, high: float) -> dict[str, Any]:
    """For axes of equal scale. Plotly would widen a plain range at each resize, and never narrow it again."""
    return {"autorange": True, "autorangeoptions": {"minallowed": low, "maxallowed": high}}


def chart(traces: list[dict[str, Any]], x: dict[str, Any], y: dict[str, Any], **layout: Any) -> Figure:
    return figure(traces, xaxis=x, yaxis=y, dragmode=False, modebar={"remove": ["lasso"]}, **layout)


def rows_high(rows: int, least: int = 18, most: int = 44) -> dict[str, Any]:
    """The `meta` of a figure whose height follows its rows, each between `least` and `most` pixels."""
    return {"height": int(np.clip(CELLS_HIGH, rows * least, rows * most))}


def rule(along: str, value: float, label: str = "", **line: Any) -> dict[str, Any]:
    """A line across the plot where the axis `along` has this value. A label needs the margin `BEYOND[along]`."""
    across = "y" if along == "x" else "x"
    return {
        "type": "line",
        f"{along}0": value,
        f"{along}1": value,
        f"{across}ref": "paper",
        f"{across}0": 0,
        f"{across}1": 1,
        "line": {"color": ACCENT, "width": 2} | line,
        "label": {
            "text": label,
            "textposition": "end",
            "textangle": 0,
            "padding": 4,
            "font": {"color": ACCENT},
        }
        | (
            {"yanchor": "middle", "xanchor": "left"}
            if along == "y"
            else {"xanchor": "center", "yanchor": "bottom"}
        ),
    }


def draggable(key: str, along: str, value: float, label: str, low: float, high: float) -> dict[str, Any]:
    """Layout for a line that sets `key`."""
    said = f"↕ {label}<br>" if along == "y" else f"↔ {label} "
    drag = {"key": key, "axis": along, "low": low, "high": high, "label": said}
    line = rule(along, value, f"{said}{value:.4g}", width=2.5)
    if along == "x":  # Plotly cuts a label off at the plot's sides
        line["label"]["xanchor"] = "left" if value < (low + high) / 2 else "right"
    return {"shapes": [line], "margin": BEYOND[along], "meta": {"drag": drag}}


def segments(starts: np.ndarray, ends: np.ndarray, **line: Any) -> dict[str, Any]:
    """One trace of separate straight lines."""
    path = np.stack([starts, ends, np.full(ends.shape, np.nan)], axis=1).reshape(-1, ends.shape[1])
    return outline(path, **line)


def outline(path: np.ndarray, **line: Any) -> dict[str, Any]:
    kind = "scatter3d" if path.shape[1] == 3 else "scatter"
    return {"type": kind, "mode": "lines", "line": line, "hoverinfo": "skip", "showlegend": False} | xyz(path)


def ticks(labels: Sequence[Any], every: int = 1) -> dict[str, Any]:
    """Axis settings that put these labels at 0, 1, 2 and so on."""
    places = list(range(0, len(labels), every))
    return {
        "tickvals": places,
        "ticktext": [str(labels[i]) for i in places],
        "showgrid": False,
        "ticklabeloverflow": "allow",
    }


def marked(marks: dict[float, float]) -> dict[str, Any]:
    """Axis settings that write these values at these places."""
    texts = [_short(value).replace("-", "−") for value in marks.values()]
    return {"tickvals": list(marks), "ticktext": texts, "tickangle": 0} if marks else {}


def _short(value: float) -> str:
    """As Plotly writes its own ticks: 5000, 50k, 5M."""
    for least, size, letter in ((1e9, 1e9, "B"), (1e6, 1e6, "M"), (1e4, 1e3, "k")):
        if abs(value) >= least:
            return f"{value / size:.12g}{letter}"
    return f"{value:.12g}"


def heatmap(z: Any, hover: str = "%{z:.2f}", **more: Any) -> dict[str, Any]:
    """From the surface to the accent colour. Cells that are None or NaN stay blank."""
    look = {"colorscale": [[0, SURFACE], [1, ACCENT]], "showscale": False, "hoverongaps": False}
    return {"type": "heatmap", "z": z, "hovertemplate": f"{hover}<extra></extra>"} | look | more


def grid(cells: dict[str, Any], x: dict[str, Any], y: dict[str, Any]) -> Figure:
    """A chart of one heat map, as high as its cells need."""
    return chart([{"xgap": 2, "ygap": 2} | cells], x, y, meta=rows_high(len(cells["z"])))


def signed(limit: float, title: str) -> dict[str, Any]:
    """For a heat map of values on both sides of zero."""
    scale = [[0, "#2f7ed8"], [0.5, SURFACE], [1, "#d9571f"]]
    return {
        "zmin": -limit,
        "zmax": limit,
        "colorscale": scale,
        "showscale": True,
        "colorbar": colour_bar(title),
    }


def colour_bar(title: str = "") -> dict[str, Any]:
    heading = {"text": title, "side": "right", "font": {"color": MUTED}}
    return {"title": heading, "thickness": 10, "outlinewidth": 0, "ticks": "", "tickfont": {"color": MUTED}}


def area(rings: Sequence[np.ndarray], fill: str, **line: Any) -> dict[str, Any]:
    """One trace of filled shapes."""
    path = np.vstack([part for ring in rings for part in (ring, ring[:1], [[np.nan, np.nan]])])
    return outline(path, **({"width": 0} | line)) | {"fill": "toself", "fillcolor": fill}


def targets(x: Any, y: Any, texts: Sequence[str], changes: Sequence[Any], **marker: Any) -> dict[str, Any]:
    """Points that explain themselves on hover and change settings on a click."""
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "text": texts,
        "hovertemplate": "%{text}<extra></extra>",
        "marker": marker,
        "showlegend": False,
        "meta": {"set": changes},
    }


def clickable(trace: dict[str, Any], shapes: Sequence[Target]) -> dict[str, Any]:
    """Makes a target of each ring of an `area`, line of `segments`, or marker of a trace."""
    return trace | {"hoverinfo": "skip", "meta": {"shapes": shapes}}


def clickable_area(shapes: Sequence[tuple[np.ndarray, Target]], fill: str) -> dict[str, Any]:
    rings, meanings = zip(*shapes, strict=True)
    return clickable(area(rings, fill), meanings)


def ellipse(mean: np.ndarray, covariance: np.ndarray, radius: float) -> np.ndarray:
    variances, axes = np.linalg.eigh(covariance)
    turn = np.linspace(0, 2 * np.pi, 70)
    return (
        mean
        + radius
        * (np.column_stack([np.cos(turn), np.sin(turn)]) * np.sqrt(np.maximum(variances, 0)))
        @ axes.T
    )
