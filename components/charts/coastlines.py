"""Land under a map of places, from Natural Earth (assets/coastlines.txt)."""

import functools
from typing import Any

import numpy as np

from clusterdeck.components.charts.figures import NOISE, faded, outline
from clusterdeck.compute.engine.config import ROOT

DETAIL = 250  # about how many points a coast keeps across the data


@functools.cache
def _world() -> tuple[np.ndarray, np.ndarray]:
    """(longitude, latitude) of each point, and the number of its ring."""
    with np.load(ROOT / "assets" / "coastlines.npz") as file:
        return file["steps"].cumsum(axis=1).T / 100, np.repeat(np.arange(len(file["sizes"])), file["sizes"])


@functools.lru_cache(8)
def _path(west: float, south: float, east: float, north: float) -> np.ndarray:
    """All rings, parted by NaN. They grow coarser away from these bounds, so zooming out costs little."""
    points, rings = _world()
    middle, span = np.array([west + east, south + north]) / 2, max(east - west, north - south, 1)
    # Each ring goes to the turn of the globe that is nearest the data; a large one may show on both sides.
    turns = np.round((middle[0] - np.bincount(rings, points[:, 0]) / np.bincount(rings)) / 360)
    points = points + np.outer(360 * turns[rings], [1, 0])
    paths = []
    for turn in (-360, 0, 360):
        moved = points + np.array([turn, 0])
        away = np.abs(moved - middle).max(axis=1)
        cell = 2 ** np.round(np.log2(np.maximum(span, 6 * (away - span)) / DETAIL))
        ends = np.diff(rings, prepend=-1, append=-1) != 0
        kept = np.diff(moved // cell[:, None], axis=0, prepend=0).any(axis=1) | ends[1:] | ends[:-1]
        shown = (np.bincount(rings, kept) > 4) & (np.bincount(rings, away <= max(180, 0.6 * span)) > 0)
        kept &= shown[rings]
        paths.append(np.insert(moved[kept], np.flatnonzero(ends[1:][kept]) + 1, np.nan, axis=0))
    return np.vstack(paths)


def land(points: np.ndarray) -> dict[str, Any]:
    """A trace for a map of these (longitude, latitude) points, whose longitudes may run past 180."""
    path = _path(*points.min(axis=0).tolist(), *points.max(axis=0).tolist())
    fill = {"fill": "toself", "fillcolor": faded(NOISE, 0.13)}
    return outline(path, color=faded(NOISE, 0.7), width=0.8) | fill


def past_180(points: np.ndarray) -> dict[str, str]:
    """Plotly's `labelalias`: the usual name of each longitude past 180 that is likely to get a tick."""
    west, east = points[:, 0].min(), points[:, 0].max()
    if east < 120:
        return {}
    step = 10 ** min(0, np.floor(np.log10(east - west or 1)) - 2)
    near = np.arange(np.floor(west / step) - 300, np.ceil(east / step) + 300) * step
    ticks = np.append(np.arange(181, 541), near[near > 180 + step / 2])
    return {f"{tick:.10g}°": f"{round(tick - 360, 9):.10g}°".replace("-", "−") for tick in ticks}


# A wide map can be taller than the globe. Ticks beyond the poles get no label.
PAST_THE_POLES = {f"{sign}{tick}°": " " for tick in range(100, 400, 10) for sign in ("", "−")}
