"""The map as a figure: points, labels and axes."""

import textwrap
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clusterdeck.components.charts import coastlines, colouring, thinning
from clusterdeck.components.charts.colouring import Colouring, Group
from clusterdeck.components.charts.figures import (
    GRID,
    INK,
    MUTED,
    SURFACE,
    SVG_POINTS,
    coordinates,
    figure,
    fitted,
    marked,
    outline,
    packed,
    plain,
    segments,
)
from clusterdeck.components.page import Figure
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.maps import Map, bounds
from clusterdeck.compute.analysis.units import unit

LABELLED, NAMED = 30, 120  # the largest clusters get their number or name on the map
LISTED = 10  # with more names than this, a legend would take the map's room to repeat them
SMALL = 0.03  # about half a label, as a share of the map
LINE = 16  # about the letters in one line of a label
BOX = {"bgcolor": SURFACE, "bordercolor": MUTED, "borderpad": 1, "opacity": 0.92}
HALO = {"font": {"shadow": "auto"}}
NAMED_ROWS, NUMBERED_ROWS = (
    40,
    20,
)  # up to this many rows, each point gets its name, or failing that its number
MEMBERS = 5000  # of a larger cluster on a large map, about so many decide where its label stands
DIAGONAL = 1.6  # of the box around a 3-D map, which then fits its panel however it is turned


@dataclass
class Overlay:
    """What a method's page adds to the map."""

    colouring: Colouring | None = None  # used in place of plain cluster colours
    under: list[dict[str, Any]] = field(default_factory=list)
    over: list[dict[str, Any]] = field(default_factory=list)
    marks: list[Group] = field(default_factory=list)  # such as rings, over those of their rows that are drawn
    caption: Any = ""
    tools: list[Any] = field(default_factory=list)  # buttons under the headline
    reach: np.ndarray | None = None  # more points that must be in view
    lift: bool = False  # cluster numbers make way for marks at the middles
    ringed: bool = False  # some points have dark rings, so no other gets a dark outline


def point_size(rows: int) -> float:
    return float(np.interp(np.log10(rows), np.log10([10, 300, 30_000, 300_000]), [14, 8.5, 3, 2]))


def scatter(
    analysis: Analysis,
    shown: Map,
    paint: Colouring,
    overlay: Overlay | None = None,
    clusters: bool = True,
    detail: thinning.Detail | None = None,
) -> Figure:
    """With `clusters`, points are sized by confidence and clusters are labelled. `detail` thins the rows."""
    overlay, points, rows = overlay or Overlay(), shown.points, analysis.data.prepared.rows
    solid = points.shape[1] == 3
    kind = "scatter3d" if solid else "scatter" if len(rows) <= SVG_POINTS else "scattergl"
    crowd = int(np.clip(detail.in_view, thinning.EVERY_ROW / 10, thinning.EVERY_ROW)) if detail else len(rows)
    size = point_size(crowd) * (0.6 if solid else 1) * (1.2 if analysis.settings.present == "1" else 1)
    confidence = analysis.clustering.fit.confidence if clusters else None
    traces: list[dict[str, Any]] = []
    named: set[str] = set()
    for group in _drawn(paint.groups, detail):
        marker: dict[str, Any] = {
            "opacity": 0.9,
            "size": size * group.grow,
            "line": {"width": 0},
        } | group.marker
        if confidence is not None and np.isfinite(confidence[group.positions]).all():
            marker["size"] = packed(np.maximum(2, marker["size"] * (0.5 + 0.5 * confidence[group.positions])))
        if marker.get("symbol", "").endswith("-open"):
            marker["line"] = {"width": 1.5}
        elif analysis.settings.present == "1":
            marker["line"] = {"width": 0.8, "color": SURFACE if overlay.ringed else INK}
        if solid:  # fewer shapes exist in 3-D, and its crosses are huge
            flat = marker.get("symbol", "circle")
            marker["symbol"] = (
                "cross" if flat == "x" else "diamond-open" if flat.startswith("triangle") else flat
            )
        trace: dict[str, Any] = {"type": kind, "mode": "markers", "marker": marker, "hoverinfo": "none"}
        trace |= {
            name: coordinates(values) for name, values in zip("xyz", points[group.positions].T, strict=False)
        }
        trace |= {"name": group.name, "legendgroup": group.name, "showlegend": group.name not in {"", *named}}
        trace["legendrank"] = group.rank
        if not solid:
            trace["unselected"] = {"marker": {"opacity": 0.12}}
        traces.append(trace | {"meta": {"rows": packed(rows[group.positions], "i4")}})
        named.add(group.name)
    if paint.scale:
        nowhere = dict.fromkeys("xyz"[: points.shape[1]], (None,))
        traces.append({"type": kind, "mode": "markers", "marker": paint.scale, "showlegend": False} | nowhere)
    over = [markers(points[group.positions], **group.marker) for group in _drawn(overlay.marks, detail)]
    over += overlay.over + _marked(analysis, points, size)
    # WebGL lies above SVG, so what belongs over the points must be of their kind.
    over = [trace | {"type": kind} for trace in over]
    layout = _axes(shown, _labels(analysis, shown, paint, clusters, overlay.lift), overlay.reach)
    land = [coastlines.land(shown.bounds)] if shown.locate else []
    legend = {
        "itemsizing": "constant",
        "itemclick": "toggleothers",
        "itemdoubleclick": "toggle",
        "y": 0,
        "yanchor": "bottom",
        "yref": "container",
        "xref": "container",
        "x": 0.5,
        "xanchor": "center",
    }
    return figure(
        land + overlay.under + traces + over,
        showlegend=bool(named - {""})
        and not (
            analysis.settings.color == "cluster"
            and (analysis.settings.present == "1" or (clusters and len(analysis.names.given) > LISTED))
        ),
        legend=legend | {"tracegroupgap": 0, "indentation": -12 * (len(named) > 6)},
        uirevision=shown.key,  # zoom survives recolouring
        meta={
            "umap": analysis.data.preparation.key if shown.kind == "umap" else "",
            "legend": True,
            "pictures": bool(analysis.data.table.pictures) and not solid,
            "aspect": None if solid or shown.free else _aspect(shown),
        },
        **layout,
    )


def _drawn(groups: list[Group], detail: thinning.Detail | None) -> list[Group]:
    if not detail:
        return groups
    return [replace(group, positions=group.positions[detail.drawn[group.positions]]) for group in groups]


def markers(points: np.ndarray, **marker: Any) -> dict[str, Any]:
    """Extra points, which are no rows."""
    where = {name: coordinates(values) for name, values in zip("xyz", points.T, strict=False)}
    return {"mode": "markers", "marker": marker, "hoverinfo": "skip", "showlegend": False} | where


def ring(shown: Map, points: np.ndarray, **line: Any) -> dict[str, Any]:
    """A closed line, broken where it leaves a map of the Earth on one side to come back on the other."""
    jumps = np.flatnonzero(np.abs(np.diff(points[:, 0])) > (180 if shown.locate else np.inf)) + 1
    return outline(np.insert(points, jumps, np.nan, axis=0), **line)


def spokes(points: np.ndarray, place: int, others: np.ndarray) -> dict[str, Any]:
    """Lines from one row to some others."""
    return segments(np.tile(points[place], (len(others), 1)), points[others], color=INK, width=1)


def own_axis(analysis: Analysis, dim: int) -> dict[str, Any]:
    """Settings for an axis that is one dimension of the clustered space, to read it in the data's own units."""
    if analysis.spaces.kind != "features" or not (own := unit(analysis.data, dim)).marks:
        return {}
    return {"title": {"text": plain(own.title, 60)}} | (
        marked(own.marks) if own.bent or (own.centre, own.spread) != (0, 1) else {}
    )


def _sides(shown: Map) -> np.ndarray:
    """In the proportions that they are drawn in."""
    return np.ptp(shown.bounds, axis=0) * shown.lengths


def _aspect(shown: Map) -> float:
    across, up = _sides(shown)
    return round(max(float(up / across), 0.6), 2) if across else 1  # a flatter map has no room for labels


def _at(point: np.ndarray) -> dict[str, float]:
    return dict(zip("xyz", point.tolist(), strict=False))


def _marked(analysis: Analysis, points: np.ndarray, size: float) -> list[dict[str, Any]]:
    if (place := analysis.data.position_of(analysis.settings.row)) is None:
        return []
    return [markers(points[[place]], symbol="circle-open", size=size + 10, color=INK, line={"width": 2})]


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


def _labels(
    analysis: Analysis, shown: Map, paint: Colouring, clusters: bool, lift: bool
) -> list[dict[str, Any]]:
    points, drawn = shown.points, ~np.isnan(shown.points[:, 0])
    labels, few = [], len(points) <= NAMED_ROWS and not analysis.data.table.pictures
    names = analysis.data.row_names(analysis.data.prepared.rows) if few else []
    numbered = all(name.isdigit() for name in names)
    if few and (len(points) <= NUMBERED_ROWS or not numbered):
        # Lessons point at rows by number, so each keeps its label. assets/labels.js finds it a free side.
        named = _uncrowded(shown.even, drawn) if analysis.data.content else drawn
        style = {"font": {"color": MUTED}, "xanchor": "left", "xshift": 10, "yshift": -13}
        labels += [_at(points[i]) | style | {"text": plain(names[i], 16)} for i in np.flatnonzero(named)]
    if not clusters:
        return labels
    # At a projector's sizes, so many numbers would hide what they count.
    if (
        analysis.settings.present == "1"
        and analysis.clustering.fit.clusters > colouring.IN_LEGEND
        and not analysis.names.given
    ):
        return labels
    extent, taken = _sides(shown).max(), list[np.ndarray]()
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
            _at(points[position]) | label | (look if many or not boxed else HALO if above else framed)
        )
    return labels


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
        "aspectratio": _at(ratio),
        "camera": {"eye": _at(far * np.array([0.9, -1.6, 0.85])), "center": {"z": -0.2 if shown.axes else 0}},
        "annotations": [one | {"showarrow": False} for one in labels],
    }


def _axes(shown: Map, labels: list[dict[str, Any]], reach: np.ndarray | None) -> dict[str, Any]:
    titles = [plain(title, 60) for title in shown.axes] or [""] * shown.points.shape[1]
    axes: list[dict[str, Any]] = [
        {"title": {"text": title}, "visible": bool(title)} | marked(shown.marks.get(dim, {}))
        for dim, title in enumerate(titles)
    ]
    if len(axes) == 3:
        return {"scene": _scene(shown, axes, labels)}
    # Fixed ranges keep overlays such as a large eps circle from shrinking the points.
    low, high = shown.bounds if reach is None else bounds(np.vstack([shown.bounds, reach]))
    extent = _sides(shown).max() or 1
    margins = (0.08 if len(shown.points) <= NAMED_ROWS else 0.04) * extent / shown.lengths
    x, y = (axis | fitted(a, b) for axis, a, b in zip(axes, low - margins, high + margins, strict=True))
    y |= {} if shown.free else {"scaleanchor": "x", "scaleratio": shown.stretch}
    if shown.locate:
        x |= {"ticksuffix": "°", "labelalias": coastlines.past_180(shown.bounds)}
        y |= {"ticksuffix": "°", "labelalias": coastlines.PAST_THE_POLES}
    return {"xaxis": x, "yaxis": y, "annotations": labels, "dragmode": "lasso"}
