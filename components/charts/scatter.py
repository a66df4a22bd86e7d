"""The map as a figure, and the marks that pages lay over it."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from clusterdeck.components.charts import coastlines, thinning
from clusterdeck.components.charts.colouring import Colouring, Group
from clusterdeck.components.charts.figures import (
    INK,
    SURFACE,
    SVG_POINTS,
    figure,
    marked,
    outline,
    packed,
    plain,
    segments,
    xyz,
)
from clusterdeck.components.charts.map_axes import map_axes
from clusterdeck.components.charts.map_labels import LISTED, map_labels
from clusterdeck.components.page import Figure
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.maps import Map
from clusterdeck.compute.analysis.units import unit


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
        trace |= xyz(points[group.positions])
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
    layout = map_axes(shown, map_labels(analysis, shown, paint, clusters, overlay.lift), overlay.reach)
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
    return {"mode": "markers", "marker": marker, "hoverinfo": "skip", "showlegend": False} | xyz(points)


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


def _aspect(shown: Map) -> float:
    across, up = shown.sides
    return round(max(float(up / across), 0.6), 2) if across else 1  # a flatter map has no room for labels


def _marked(analysis: Analysis, points: np.ndarray, size: float) -> list[dict[str, Any]]:
    if (place := analysis.data.position_of(analysis.settings.row)) is None:
        return []
    return [markers(points[[place]], symbol="circle-open", size=size + 10, color=INK, line={"width": 2})]
