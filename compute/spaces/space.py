"""The spaces that rows are clustered and drawn in: the prepared features, PCA, or a UMAP embedding."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.engine import store
from clusterdeck.compute.engine.steps import Call, Recipe, step
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.geometry.points import PointSet


@dataclass(frozen=True)
class Space(Recipe):
    """Points and a metric. `origin` is a preparation, or any call that returns the points."""

    origin: Preparation | Call[np.ndarray]
    metric: str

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

    def point_set(self) -> PointSet:
        """Kept in memory only: one job's searches share its tree, which is quicker to build than to store."""
        point_set = self.cache.get(self.key)
        if point_set is store.MISSING:
            point_set = PointSet(self.x, self.metric)
            self.cache.remember(self.key, point_set, 2 * point_set.x.nbytes)
        return point_set

    def scan_seconds(self) -> float:
        """About how long one pass over all pairs takes."""
        n, d = self.x.shape
        return n * n * (3e-10 + d * 1e-11)

    def search_seconds(self) -> float:
        """Boxes save most of the scan in a few dimensions, and cannot be counted on in many."""
        n, d = self.x.shape
        return n * 3e-6 + min(self.scan_seconds(), n * 1e-7 * 1.7 ** min(d, 40))


def seeded_rows(count: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


@step("Taking a sample", lambda *_: 0)
def _sample(space: Space, rows: int) -> np.ndarray:
    return space.x[seeded_rows(len(space), rows)]


def sampled(space: Space, rows: int) -> Space:
    """The `seeded_rows` of a space, with their distances as they are in it."""
    return Space(_sample.call(space, rows), space.metric)
