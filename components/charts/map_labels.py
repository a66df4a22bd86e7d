"""The names on a map: of its clusters and, if they are few, of its rows. assets/labels.js keeps them apart."""

import textwrap
from typing import Any

import numpy as np

from clusterdeck.components.charts import colouring, thinning
from clusterdeck.components.charts.colouring import Colouring
from clusterdeck.components.charts.figures import (
    MUTED,
    SURFACE,
    at_point,
    plain,
)
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.maps import Map

LABELLED, NAMED = 30, 120  # the largest clusters get their number or name on the map
LISTED = 10  # with more names than this, a legend would take the map's room to repeat them
SMALL = 0.03  # about half a label, as a share of the map
LINE = 16  # about the letters in one line of a label
BOX = {"bgcolor": SURFACE, "bordercolor": MUTED, "borderpad": 1, "opacity": 0.92}
HALO = {"font": {"shadow": "auto"}}
# Up to this many rows, each point gets its name, or failing that its number.
NAMED_ROWS, NUMBERED_ROWS = 40, 20
MEMBERS = 5000  # of a larger cluster on a large map, about so many decide where its label stands


def _uncrowded(points: np.ndarray, drawn: np.ndarray) -> np.ndarray:
    """A mask of the drawn points whose names would not lie on an earlier one."""
    room, kept = np.ptp(points[drawn], axis=0).max() * np.array([4 * SMALL, 1.3 * SMALL]), drawn.copy()
    for i in np.flatnonzero(drawn):
        kept[i] = not (np.abs(points[:i, :2] - points[i, :2]) < room)[kept[:i]].all(axis=1).any()
    return kept


def _two_lines(name: str) -> list[str]:
    """A long name on one line would lie across other clusters."""
    first, *rest = textwrap.wrap(name, LINE + 2, break_long_words=False) or [""]
    return [plain(first, 2 * LINE), *([plain(" ".join(rest), LINE + 2)] if rest else [])]


def _members(labels: np.ndarray, drawn: np.ndarray, count: int) -> list[np.ndarray]:
    """The drawn positions of the first `count` clusters."""
    if len(labels) > thinning.EVERY_ROW:
        rates = MEMBERS / np.bincount(labels + 1).clip(1).astype(np.float32)
        drawn = drawn & (thinning.lots(len(labels)) < rates[labels + 1])
    positions = np.flatnonzero(drawn & (labels >= 0) & (labels < count))
    positions = positions[np.argsort(labels[positions].astype(np.int16), kind="stable")]
    return np.split(positions, np.bincount(labels[positions]).cumsum()[:-1])


def map_labels(
    analysis: Analysis, shown: Map, paint: Colouring, clusters: bool, lift: bool
) -> list[dict[str, Any]]:
    """Plotly annotations. With `lift`, those of clusters leave their middles free."""
    points, drawn = shown.points, ~np.isnan(shown.points[:, 0])
    labels, few = [], len(points) <= NAMED_ROWS and not analysis.data.table.pictures
    names = analysis.data.row_names(analysis.data.prepared.rows) if few else []
    numbered = all(name.isdigit() for name in names)
    if few and (len(points) <= NUMBERED_ROWS or not numbered):
        # Lessons point at rows by number, so each keeps its label. assets/labels.js finds it a free side.
        named = _uncrowded(shown.even, drawn) if analysis.data.content else drawn
        style = {"font": {"color": MUTED}, "xanchor": "left", "xshift": 10, "yshift": -13}
        labels += [at_point(points[i]) | style | {"text": plain(names[i], 16)} for i in np.flatnonzero(named)]
    if not clusters:
        return labels
    # At a projector's sizes, so many numbers would hide what they count.
    if (
        analysis.settings.present == "1"
        and analysis.clustering.fit.clusters > colouring.IN_LEGEND
        and not analysis.names.given
    ):
        return labels
    extent, taken = shown.sides.max(), list[np.ndarray]()
    tints = {group.name: group.marker["color"] for group in paint.groups if group.name}
    many = len(analysis.names.given) > LISTED
    boxed = analysis.clustering.fit.clusters <= LISTED  # more frames would bury the points
    every = _members(analysis.clustering.fit.labels, drawn, NAMED if many else LABELLED)
    for cluster, positions in enumerate(every):
        if not positions.size:
            continue
        members = points[positions] * shown.lengths
        gaps = np.square(members - np.median(members, axis=0)).sum(axis=1)
        # A label stands above a cluster that it would hide. Otherwise on a member: a ring's middle is empty.
        above = few or np.sqrt(gaps.mean()) < SMALL * extent
        position = positions[members[:, 1].argmax() if above else gaps.argmin()]
        at = points[position] * shown.lengths
        shift = 22 if few or lift else 14 if above else 0
        if not many and sum(np.abs(at - other).max() < SMALL * extent for other in taken) % 2:
            shift -= 20  # out of the way of a larger cluster's label
        taken.append(at)
        name = str(analysis.names.given.get(cluster, f"Cluster {cluster}" if few else cluster))
        lines = [plain(name, 2 * LINE)] if many else _two_lines(name)
        text = "\u2009<br>\u2009".join(lines)
        label = {
            "text": f"<b>\u2009{text}\u2009</b>",
            "name": colouring.entry(analysis, cluster) if analysis.settings.color == "cluster" else "",
            "yshift": shift,
        }
        # A label may have to stand aside, so its frame says whose it is.
        framed = BOX | {"bordercolor": tints.get(str(label["name"]), MUTED), "borderwidth": 1.5}
        look = {"font": {"size": 11}} | BOX | {"bordercolor": None, "borderpad": 0, "opacity": 0.85}
        labels.append(
            at_point(points[position]) | label | (look if many or not boxed else HALO if above else framed)
        )
    return labels
