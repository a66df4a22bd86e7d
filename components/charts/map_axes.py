"""The axes of a map, flat or in 3-D, with equal scales wherever distance means something."""

from typing import Any

import numpy as np

from clusterdeck.components.charts import coastlines
from clusterdeck.components.charts.figures import (
    GRID,
    MUTED,
    at_point,
    fitted,
    marked,
    plain,
)
from clusterdeck.components.charts.map_labels import NAMED_ROWS
from clusterdeck.compute.analysis.maps import Map, bounds

DIAGONAL = 1.6  # of the box around a 3-D map, which then fits its panel however it is turned


def _scene(shown: Map, axes: list[dict[str, Any]], labels: list[dict[str, Any]]) -> dict[str, Any]:
    """A box of equal scales, as large as fits. No side is so short that its ticks and title have no room."""
    low, high = shown.bounds
    sides = 1.06 * (high - low) * shown.lengths
    sides = np.maximum(sides, sides.max() / 3 or 1)
    ratio = DIAGONAL * sides / np.linalg.norm(sides)
    ranges = ((low + high) / 2 + np.outer([-0.5, 0.5], sides / shown.lengths)).T.tolist()
    look = {
        "gridcolor": GRID,
        "showspikes": False,
        "zeroline": False,
        "tickfont": {"size": 10, "color": MUTED},
    }
    scene: dict[str, Any] = {}
    for name, axis, span, length in zip("xyz", axes, ranges, ratio, strict=True):
        title = {
            "text": axis["title"]["text"].replace(" of the variance", ""),
            "font": {"size": 12, "color": MUTED},
        }
        scene[f"{name}axis"] = axis | look | {"title": title, "range": span, "nticks": int(3 + 4 * length)}
    # Titles stand outside the box, while UMAP has none and leaves its corners empty.
    far = 0.4 * ratio.max() + (0.62 if shown.axes else 0.35)
    return scene | {
        "aspectmode": "manual",
        "aspectratio": at_point(ratio),
        "camera": {
            "eye": at_point(far * np.array([0.9, -1.6, 0.85])),
            "center": {"z": -0.2 if shown.axes else 0},
        },
        "annotations": [one | {"showarrow": False} for one in labels],
    }


def map_axes(shown: Map, labels: list[dict[str, Any]], reach: np.ndarray | None) -> dict[str, Any]:
    """Its layout, with `labels` in it. `reach` are more points that must be in view."""
    titles = [plain(title, 60) for title in shown.axes] or [""] * shown.points.shape[1]
    axes: list[dict[str, Any]] = [
        {"title": {"text": title}, "visible": bool(title)} | marked(shown.marks.get(dim, {}))
        for dim, title in enumerate(titles)
    ]
    if len(axes) == 3:
        return {"scene": _scene(shown, axes, labels)}
    # Fixed ranges keep overlays such as a large eps circle from shrinking the points.
    low, high = shown.bounds if reach is None else bounds(np.vstack([shown.bounds, reach]))
    extent = shown.sides.max() or 1
    margins = (0.08 if len(shown.points) <= NAMED_ROWS else 0.04) * extent / shown.lengths
    x, y = (axis | fitted(a, b) for axis, a, b in zip(axes, low - margins, high + margins, strict=True))
    y |= {} if shown.free else {"scaleanchor": "x", "scaleratio": shown.stretch}
    if shown.locate:
        x |= {"ticksuffix": "°", "labelalias": coastlines.past_180(shown.bounds)}
        y |= {"ticksuffix": "°", "labelalias": coastlines.PAST_THE_POLES}
    return {"xaxis": x, "yaxis": y, "annotations": labels, "dragmode": "lasso"}
