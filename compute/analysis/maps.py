"""Where each row is drawn."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.units import Unit, unit
from clusterdeck.compute.data.roles import known
from clusterdeck.compute.data.sources import table
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.features.numbers import as_matrix
from clusterdeck.compute.features.places import Places, Projection
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.geometry import sphere
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.spaces.pca import pca_scores, principal_components
from clusterdeck.compute.spaces.quality import Quality, map_quality
from clusterdeck.compute.wording import counted

SETTINGS = ("map", "map.dims", "map.x", "map.y", "umap.n_neighbors", "umap.min_dist", "color")
LIKE_RANGES = 4  # two columns whose ranges are within this factor are taken to share a unit


@dataclass(frozen=True)
class Map:
    kind: str
    points: np.ndarray  # (positions, 2 or 3); NaN for a row with a gap in a chosen column
    axes: list[str]  # empty for UMAP, whose axes mean nothing
    key: str
    about: str  # as in "drawn with PCA"
    # For a linear map, points = (prepared values - middle) @ basis.T
    basis: np.ndarray | None = None
    middle: np.ndarray | None = None
    stretch: float = 1  # how much longer a unit is drawn up than across
    depth: float = 1  # and in 3-D, how much longer on the third axis
    free: bool = False  # its axes have unlike units and no distance to keep, so each may fill the plot
    marks: dict[int, dict[float, float]] = field(default_factory=dict)  # of each bent axis, as in a `Unit`
    # For a map of the Earth, whose points are (longitude, latitude): where flat places are on it.
    locate: Callable[[np.ndarray], np.ndarray] | None = None

    @cached_property
    def bounds(self) -> np.ndarray:
        """(lows, highs)."""
        return bounds(self.points)

    @cached_property
    def even(self) -> np.ndarray:
        """The points in the proportions that they are drawn in."""
        return self.points if self.stretch == self.depth == 1 else self.points * self.lengths

    @property
    def lengths(self) -> np.ndarray:
        """How long a unit of each axis is drawn."""
        return np.array([1, self.stretch, self.depth])[: self.points.shape[1]]

    @property
    def sides(self) -> np.ndarray:
        """Of the box around the points, in the proportions that they are drawn in."""
        return np.ptp(self.bounds, axis=0) * self.lengths


def bounds(points: np.ndarray) -> np.ndarray:
    """(lows, highs), gaps apart. Column by column, which is many times faster than along an axis."""
    return np.array([[end.reduce(column) for column in points.T] for end in (np.fmin, np.fmax)])


def chosen_columns(analysis: Analysis) -> tuple[str, str] | None:
    """The columns that `map.x` and `map.y` name. For one that is not given, the first other feature stands in."""
    table, given = analysis.data.table, {key: analysis.settings[key] for key in ("map.x", "map.y")}
    usual = (
        n
        for n in analysis.data.roles.features
        if n not in given.values() and table.columns[n].kind == "number"
    )
    if not any(given.values()):
        return None
    for key, name in given.items():
        given[key] = name = known(table, name or next(usual, next(filter(None, given.values()))), key)
        if table.columns[name].kind != "number":
            raise Problem(f"“{name}” does not hold numbers.", "Draw on another column.", key, {key: None})
    return given["map.x"], given["map.y"]


@step("Drawing the columns", lambda *_: 0)
def _own_columns(prep: Preparation, names: tuple[str, str]) -> np.ndarray:
    points = as_matrix(table(prep.source).frame, list(names), prep.missing)[prepared(prep).rows].astype(float)
    points[np.isnan(points).any(axis=1)] = np.nan
    return points


def _on_columns(analysis: Analysis, names: tuple[str, str]) -> Map:
    call = _own_columns.call(analysis.data.preparation, names)
    points, about = call.get(), f"drawn on {names[0]} and {names[1]}"
    if (gaps := int(np.isnan(points[:, 0]).sum())) == len(points):
        raise Problem(f"No row has both {names[0]} and {names[1]}.", "Draw on other columns.", "map.x")
    about += f" (less {counted(gaps, 'row')} with a gap there)" * bool(gaps)
    across, up = (np.nanmax(column) - np.nanmin(column) or 1 for column in points.T)
    alike = 1 / LIKE_RANGES < across / up < LIKE_RANGES
    stretch = 1 if alike else float(across / up)
    return Map("columns", points, list(names), call.key, about, stretch=stretch, free=not alike)


def _west(longitudes: np.ndarray) -> float:
    """Where a map of 360 degrees starts: in the middle of the widest stretch that has no place."""
    around = np.sort((longitudes + 180) % 360 - 180)
    gaps = np.diff(around, prepend=around[-1] - 360)
    return float(around[gaps.argmax()] - gaps.max() / 2)


def _on_earth(analysis: Analysis, places: Places) -> Map:
    """Equirectangular, and true to shape at the data's middle latitude."""
    data = analysis.data.prepared
    degrees, projection = places.degrees(data.rows), data.fitted.encoders[0]
    assert isinstance(projection, Projection)
    west = _west(degrees[:, 1])

    def drawn(degrees: np.ndarray) -> np.ndarray:
        return np.column_stack([degrees[:, 1] - (degrees[:, 1] - west) // 360 * 360, degrees[:, 0]])

    latitude = np.radians(np.quantile(degrees[:, 0], [0.02, 0.98]).mean())
    return Map(
        "columns",
        drawn(degrees),
        ["Longitude", "Latitude"],
        f"{analysis.data.preparation.key}earth",
        "drawn with Natural Earth's coastlines",
        stretch=float(1 / max(np.cos(latitude), 0.02)),
        locate=lambda flat: drawn(sphere.to_degrees(flat, projection.centre)),
    )


def draw(analysis: Analysis, kind: str = "") -> Map:
    """The chosen map, or one of another `kind`."""
    kind, dims = kind or analysis.spaces.map_kind, analysis.spaces.map_dims
    if kind == "columns" and (names := chosen_columns(analysis)):
        return _on_columns(analysis, names)
    if kind == "umap":
        return Map(kind, analysis.spaces.umap.get(), [], analysis.spaces.umap.key, "drawn with UMAP")
    prep = analysis.data.preparation
    if kind == "columns" and isinstance(prep.content, Places):
        return _on_earth(analysis, prep.content)
    key = f"{prep.key}{kind}{dims}"
    if kind != "pca" or analysis.data.metric == "precomputed":
        return _on_features(analysis, kind, dims, key)
    pca = principal_components(prep)
    axes = [f"PC{i + 1} ({share:.1%} of the variance)" for i, share in enumerate(pca.variance[:dims])]
    short = dims - len(axes)
    points, basis = (
        np.pad(pca.scores[:, :dims], ((0, 0), (0, short))),
        np.pad(pca.axes[:dims], ((0, short), (0, 0))),
    )
    return Map(kind, points, axes + [""] * short, key, "drawn with PCA", basis, pca.middle)


def without_umap(analysis: Analysis) -> Map:
    """The chosen map, or PCA in place of a UMAP."""
    return draw(analysis, "pca" if analysis.spaces.map_kind == "umap" else "")


def _on_features(analysis: Analysis, kind: str, dims: int, key: str) -> Map:
    """The first prepared columns in their own units, each stretched so that the rows lie as they were clustered."""
    x = analysis.data.prepared.x
    units = [unit(analysis.data, dim) if dim < x.shape[1] else Unit("") for dim in range(dims)]
    centres, spreads = np.array([(one.centre, one.spread) for one in units]).T
    basis, middle = (
        spreads[:, None] * np.eye(dims, x.shape[1]),
        -(centres / spreads) @ np.eye(dims, x.shape[1]),
    )
    columns = (x[:, dim] if dim < x.shape[1] else np.zeros(len(x)) for dim in range(dims))
    points = np.array([one.astype(float) * spreads[dim] + centres[dim] for dim, one in enumerate(columns)]).T
    about = f"drawn on the first {dims} columns" if x.shape[1] > dims else "drawn on its own columns"
    if analysis.data.metric == "precomputed":
        about = "drawn by classical scaling"
    elif (spreads != 1).any() or any(one.bent for one in units):
        about += " (in their units, but spaced as scaled)"
    return Map(
        kind,
        points,
        [one.title for one in units],
        key,
        about,
        basis,
        middle,
        stretch=float(spreads[0] / spreads[1]),
        depth=float(spreads[0] / spreads[2]) if dims == 3 else 1,
        marks={dim: one.marks for dim, one in enumerate(units) if one.bent},
    )


def from_space(analysis: Analysis, shown: Map) -> tuple[np.ndarray, np.ndarray] | None:
    """(matrix, offset) that carry a point of the clustering space onto the map; None where there is no such matrix."""
    if shown.basis is None or shown.middle is None or analysis.spaces.kind == "umap":
        return None
    if analysis.spaces.kind == "features":
        return shown.basis.T, -shown.middle @ shown.basis.T
    pca = principal_components(analysis.data.preparation, analysis.spaces.components)
    return pca.axes[: analysis.spaces.components] @ shown.basis.T, (pca.middle - shown.middle) @ shown.basis.T


def carrier(analysis: Analysis, shown: Map) -> Callable[[np.ndarray], np.ndarray] | None:
    """What carries points of the clustering space onto the map, if anything does."""
    if shown.locate and analysis.spaces.kind == "features":
        return shown.locate
    onto = from_space(analysis, shown)
    return (lambda points: points @ onto[0] + onto[1]) if onto else None


@step("Drawing the columns", lambda prep, dims: 0)
def _columns(prep: Preparation, dims: int) -> np.ndarray:
    return prepared(prep).x[:, :dims]


def quality(analysis: Analysis, kind: str) -> Quality:
    spaces, preparation = analysis.spaces, analysis.data.preparation
    if kind == "columns" and (names := chosen_columns(analysis)):
        points = _own_columns.call(preparation, names)
        if np.isnan(points.get()).any():
            what = "Neighbours on this map cannot be counted, since some rows have no place on it."
            raise Problem(what, "Colour by something else.", "color", {"color": None})
    else:
        points = (
            spaces.umap
            if kind == "umap"
            else (pca_scores if kind == "pca" else _columns).call(preparation, spaces.map_dims)
        )
    return map_quality(spaces.mapped, points)
