"""The spaces that rows are clustered and drawn in: the prepared features, PCA, or a UMAP embedding."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.engine import store
from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import Call, Recipe, step
from clusterdeck.compute.features.distances import Distances
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.geometry import sphere
from clusterdeck.compute.geometry.matrix import DistanceMatrix
from clusterdeck.compute.geometry.points import PointSet

FLAT_KM = 5000  # this far from its centre, the plane of places is stretched by a ninth
SLOW_SEARCH = 5  # estimated seconds


@dataclass(frozen=True)
class Space(Recipe):
    """Points and a metric. `origin` is a preparation, or any call that returns the points.

    Under haversine the points are flat places (`geometry.sphere`). Under precomputed they are a classical scaling,
    good for drawing and rough rules, and all distances come from the table.
    """

    origin: Preparation | Call[np.ndarray]
    metric: str
    approximate: bool = False  # whether its neighbours are

    @property
    def x(self) -> np.ndarray:
        """(rows, dims), read-only."""
        return prepared(self.origin).x if isinstance(self.origin, Preparation) else self.origin.get()

    @property
    def preparation(self) -> Preparation:
        """The one that its points come from."""
        return next(recipe for recipe in self.lineage() if isinstance(recipe, Preparation))

    def __len__(self) -> int:
        return len(self.x)

    @property
    def unit(self) -> str:
        """Of its distances, to follow a number."""
        return " km" if self.metric == "haversine" else ""

    def titled(self, title: str) -> str:
        """The title of an axis of distances."""
        return f"{title} ({self.unit.strip()})" if self.unit else title

    @property
    def flat(self) -> bool:
        """False for places that cover too much of the globe for one plane."""
        if self.metric != "haversine":
            return True
        return bool(np.quantile(np.linalg.norm(prepared(self.preparation).x, axis=1), 0.98) <= FLAT_KM)

    @property
    def straight(self) -> np.ndarray:
        """The points to take means of. Places are in 3-D, so that no edge of a map parts them."""
        return sphere.lifted(self.x) if self.metric == "haversine" else self.x

    @property
    def rows(self) -> np.ndarray | None:
        """The source row of each point; None for points that were computed."""
        if isinstance(self.origin, Preparation):
            return prepared(self.origin).rows
        if self.origin.step is not _part or (rows := self.origin.args[0].rows) is None:
            return None
        return rows[self.origin.args[1].get()]

    def measured(self, positions: np.ndarray | None = None) -> tuple[np.ndarray, str]:
        """An array and a metric as scikit-learn takes them, for all points or for some, in rising order."""
        some = slice(None) if positions is None else positions
        if self.metric != "precomputed":
            return self.x[some], self.metric
        content, rows = self.preparation.content, self.rows
        if rows is None or not isinstance(content, Distances):
            return self.x[some], "euclidean"  # points that were made up, as for a null, are in no table
        return content.among(rows[some]), self.metric

    def point_set(self, positions: np.ndarray | None = None) -> PointSet | DistanceMatrix:
        """That of all points is kept in memory: one job's searches share its tree, quicker to build than to store."""
        point_set = self.cache.get(self.key) if positions is None else store.MISSING
        if point_set is store.MISSING:
            x, metric = self.measured(positions)
            point_set = DistanceMatrix(x) if metric == "precomputed" else PointSet(x, metric)
            if positions is None:
                self.cache.remember(self.key, point_set, 2 * point_set.x.nbytes)
        return point_set

    def off_centre(self, positions: np.ndarray) -> np.ndarray:
        """For each of these points, a value that grows with its distance from their middle."""
        x, metric = self.measured(positions)
        return x.sum(axis=1) if metric == "precomputed" else np.square(x - np.median(x, axis=0)).sum(axis=1)

    def scan_seconds(self) -> float:
        """About how long one pass over all pairs takes."""
        n, d = self.x.shape
        return n * n * 2e-8 if self.metric == "precomputed" else _scan_seconds(n, d)

    def search_seconds(self) -> float:
        """About how long finding every point's neighbours takes."""
        if self.metric == "precomputed":
            return 4 * self.scan_seconds()
        return (_approximate_seconds if self.approximate else _exact_seconds)(*self.x.shape)


def _scan_seconds(rows: int, dims: int) -> float:
    return rows * rows * (3e-10 + dims * 1e-11)


def _exact_seconds(rows: int, dims: int) -> float:
    """Boxes save most of the scan in a few dimensions, and cannot be counted on in many."""
    return rows * 3e-6 + min(_scan_seconds(rows, dims), rows * 1e-7 * 1.7 ** min(dims, 40))


def _approximate_seconds(rows: int, dims: int) -> float:
    """For data with groups. One even cloud in many dimensions takes nearly as long as the exact search."""
    return rows * 6e-6 + min(_scan_seconds(rows, dims) * 30 / rows**0.5, _exact_seconds(rows, dims) / 4)


def slow_to_search(rows: int, dims: int) -> bool:
    """Whether exact neighbours would be a wait, and approximate ones much less of one."""
    return _exact_seconds(rows, dims) > max(SLOW_SEARCH, 2 * _approximate_seconds(rows, dims))


@step("Taking a sample", lambda *_: 0)
def _part(space: Space, positions: Call[np.ndarray]) -> np.ndarray:
    return space.x[positions.get()]


def part(space: Space, positions: Call[np.ndarray], approximate: bool = False) -> Space:
    """Some points of a space, in rising order, with their distances as they are in it."""
    return Space(_part.call(space, positions), space.metric, approximate)


@step("Taking a sample", lambda *_: 0)
def _seeded(space: Space, rows: int) -> np.ndarray:
    return seeded_rows(len(space), rows)


def sampled(space: Space, rows: int) -> Space:
    """The `seeded_rows` of a space."""
    return part(space, _seeded.call(space, rows))
