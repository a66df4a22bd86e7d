"""Which rows a large map draws: a sample that shows density, and one for every place that it would leave blank."""

import functools
from dataclasses import dataclass

import numpy as np

from clusterdeck.components.charts.colouring import Colouring
from clusterdeck.compute.analysis.maps import Map

EVERY_ROW = 30_000  # a map, or a zoomed view, of up to this many rows draws them all
SAMPLE, COVER = 10_000, 5_000  # rows in the sample; at most so many more for each kind of blank
CELLS = 2**16  # in the finest grid: one is about as wide as a point
# How far past a zoomed view the detail may reach, for panning and for wider screens.
AROUND = (3, 1.5, 1.1, 1)


@dataclass(frozen=True)
class Detail:
    drawn: np.ndarray  # a mask of the positions
    in_view: int  # rows, drawn or not
    drawn_in_view: int
    zoomed: bool


@functools.lru_cache(4)
def lots(count: int) -> np.ndarray:
    """A fixed number in [0, 1) for each position. A sample takes the lowest, so zooming in only adds to it."""
    return np.random.default_rng(0).random(count, np.float32)


def _cells(points: np.ndarray, low: np.ndarray, high: np.ndarray) -> tuple[list[np.ndarray], int]:
    """Each point's place along each axis of the finest grid, and the bits that a place takes."""
    bits = round(np.log2(CELLS) / len(low))
    scales = (2**bits - 0.01) / np.where(high > low, high - low, 1)
    along = (((values - a) * scale) for values, a, scale in zip(points.T, low, scales, strict=True))
    return [places.astype(np.int32).clip(0, 2**bits - 1) for places in along], bits


def _cover(cells: list[np.ndarray], bits: int, kinds: np.ndarray, taken: np.ndarray, most: int) -> np.ndarray:
    """One point for each kind in each cell that has none of it `taken`, on the finest grid where `most` do."""
    which: np.ndarray = np.arange(len(kinds))
    count = int(kinds.max(initial=0)) + 1
    for coarser in range(bits + 1):
        keys = kinds[which].astype(np.int32) if coarser else kinds.astype(np.int32)
        for places in cells:
            keys = keys << (bits - coarser) | (places[which] >> coarser if coarser else places)
        chosen = np.full(count << len(cells) * (bits - coarser), -1, np.int32)
        chosen[keys] = which
        chosen[keys[taken[which]]] = which[taken[which]]
        which = chosen[chosen >= 0]  # these stand for all on the next grid
        if np.count_nonzero(~taken[which]) <= most:
            break
    return which


def _thinned(
    points: np.ndarray, box: np.ndarray, kinds: np.ndarray, lot: np.ndarray, picked: np.ndarray, share: float
) -> np.ndarray:
    """A mask of points within `box`, which is (lows, highs). `share` is of the usual number."""
    drawn, (cells, bits) = lot < share * SAMPLE / max(len(lot), 1), _cells(points, *box)
    most, alike = int(share * COVER), np.zeros(len(lot), np.int8)
    drawn[_cover(cells, bits, kinds, drawn, most)] = True
    drawn[_cover(cells, bits, alike, drawn, most)] = True  # many colours may have made that grid coarse
    own = np.flatnonzero(picked)
    drawn[own[_cover([places[own] for places in cells], bits, alike[own], drawn[own], most)]] = True
    return drawn


def detail(shown: Map, paint: Colouring, zoom: np.ndarray | None, picked: np.ndarray) -> Detail:
    """`zoom` is (lows, highs). `picked` are selected positions, which must show however few they are."""
    points, count = shown.points, len(shown.points)
    kinds, chosen, drawn = np.zeros(count, np.int16), np.zeros(count, bool), np.zeros(count, bool)
    for kind, group in enumerate(paint.groups):
        kinds[group.positions] = kind
    chosen[picked], seen = True, ~np.isnan(points[:, 0])

    def thin(among: np.ndarray, box: np.ndarray, share: float = 1) -> None:
        at = slice(None) if among.all() else np.flatnonzero(among)
        drawn[at] |= _thinned(points[at], box, kinds[at], lots(count)[at], chosen[at], share)

    box, near, whole = shown.bounds, seen, True
    if zoom is not None:
        middle, half = zoom.mean(axis=0), (zoom[1] - zoom[0]) / 2
        away = np.maximum(*(np.abs(points[:, i] - middle[i]) / half[i] for i in (0, 1)))
        reach = next((far for far in AROUND if np.count_nonzero(away <= far) <= EVERY_ROW), AROUND[-2])
        near, whole = away <= reach, not (seen & (away > 1)).any()
        thin(seen, box, 0.2)  # what panning and zooming out show until their own detail comes
        box, seen = np.clip(middle + np.outer([-reach, reach], half), *box), away <= 1
    if np.count_nonzero(near) <= EVERY_ROW:
        drawn |= near
    else:
        thin(near, box)
    return Detail(drawn, int(np.count_nonzero(seen)), int(np.count_nonzero(drawn & seen)), not whole)


def worded(found: Detail, refines: bool) -> str:
    """For the line under the map. `refines` says whether zooming in adds rows."""
    if found.drawn_in_view == found.in_view:
        return "Every row in view is drawn."
    rows = f"{found.in_view:,} rows{' in view' * found.zoomed}"
    said = f"{found.drawn_in_view:,} of {rows} are drawn: a sample, plus outliers and small groups."
    return said + " Zoom in for the rest." * refines
