"""Which space a data set is clustered in, and which it is drawn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clusterdeck.compute.analysis.dataset import Dataset
from clusterdeck.compute.analysis.old_links import before_approximate_neighbours
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.features.preparation import Preparation
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.spaces.embedding import umap
from clusterdeck.compute.spaces.graphs import recall
from clusterdeck.compute.spaces.pca import WIDE, WIDE_COMPONENTS, pca_scores, principal_components
from clusterdeck.compute.spaces.space import Space, slow_to_search

FEW_ROWS = 100  # a smaller table of distances is drawn by classical scaling, however many axes it has
FEW_DIMS = 3  # up to here the exact search is the quicker, at any size


@dataclass(frozen=True)
class Spaces:
    settings: Settings
    data: Dataset

    @property
    def wide(self) -> bool:
        return self.data.prepared.x.shape[1] > WIDE

    @property
    def kind(self) -> str:
        """Of the clustered space: features, pca or umap."""
        return self.settings.space or (
            "pca" if self.wide and self.data.metric != "correlation" else "features"
        )

    @cached_property
    def components(self) -> int:
        """How many principal components are kept, if the kind is pca."""
        if not (count := self.settings.components):
            enough = np.searchsorted(principal_components(self.data.preparation).variance.cumsum(), 0.9) + 1
            count = WIDE_COMPONENTS if self.wide else max(2, int(enough))
        return min(count, *self.data.prepared.x.shape)

    @property
    def _metric(self) -> str:
        """Rows that are prepared for correlation are centred, which leaves their cosine."""
        return "cosine" if self.data.metric == "correlation" else self.data.metric

    @property
    def features(self) -> Space:
        return self._space(self.data.preparation, self._metric, self.data.prepared.x.shape[1])

    def _principal(self, components: int) -> Space:
        metric = "euclidean" if self._metric in ("haversine", "precomputed") else self._metric
        return self._space(pca_scores.call(self.data.preparation, components), metric, components)

    def _space(self, origin: Preparation | Call[np.ndarray], metric: str, dims: int) -> Space:
        return Space(origin, metric, self.neighbours == "approximate" and dims > FEW_DIMS)

    @cached_property
    def neighbours(self) -> str:
        """exact or approximate: one answer for all the spaces, from the widest of them."""
        rows, dims = self.data.prepared.x.shape
        if self.wide and self.kind != "features":
            dims = min(dims, max(WIDE_COMPONENTS, self.settings.components or 0))
        if dims <= FEW_DIMS or rows < FEW_ROWS or self._metric == "precomputed":
            return "exact"
        if self.settings.neighbours:
            return self.settings.neighbours
        slow = slow_to_search(rows, dims) and not before_approximate_neighbours(
            self.settings, self.data.source
        )
        return "approximate" if slow else "exact"

    @property
    def map_recall(self) -> float | None:
        """Of the neighbours that UMAP draws from. None if they are exact."""
        return recall(self.mapped, self.settings.n_neighbors, distinct=True)

    @cached_property
    def clustered(self) -> Space:
        if self.kind == "umap":
            return Space(self.umap, "euclidean")
        return self._principal(self.components) if self.kind == "pca" else self.features

    @property
    def dims(self) -> list[str]:
        """A name for each dimension of the clustered space."""
        if self.kind == "features":
            return list(self.data.prepared.dims)
        return [f"{'PC' if self.kind == 'pca' else 'UMAP'}{i + 1}" for i in range(self.clustered.x.shape[1])]

    def transform(self, table: Table) -> np.ndarray:
        """Every row of another table, as (rows, dims) in the clustered space."""
        if self.kind == "umap":
            raise Problem(
                "New rows have no place in a UMAP embedding.", "Cluster on the features or on PCA.", "space"
            )
        x = self.data.prepared.fitted.transform(table)
        if self.kind == "features":
            return x
        pca = principal_components(self.data.preparation, self.components)
        return (x - pca.middle) @ pca.axes[: self.components].T

    @property
    def euclidean(self) -> bool:
        """Whether Euclidean distance ranks the rows as their own does: also for unit rows, and for places in 3-D."""
        if self.data.metric == "correlation" and self.kind == "features":
            return True
        content = self.data.content if self.data.only_content else None
        return self.clustered.metric in ("euclidean", "haversine") or bool(
            content and content.metric == self.data.metric == "cosine"
        )

    def refusal(self, reason: str) -> Problem:
        """For a method that needs Euclidean distance, where there is none."""
        if self.data.metric == "precomputed":
            remedy = (
                "Use another method, or cluster in PCA: here that is classical scaling, an approximation."
            )
            what = f"{reason} This table has only distances, and no coordinates."
            return Problem(what, remedy, "space", {"space": "pca"})
        return Problem(
            reason, "Use Euclidean distance, or another method.", "metric", {"metric": "euclidean"}
        )

    @property
    def mapped(self) -> Space:
        """What UMAP draws. It does not follow the clustered space, so no clustering refits a map."""
        return (
            self._principal(min(WIDE_COMPONENTS, len(self.data.prepared.x))) if self.wide else self.features
        )

    @property
    def map_kind(self) -> str:
        """umap, pca or columns."""
        given = self.settings
        if given.map or given.map_x or given.map_y:
            return given.map or "columns"
        (rows, dims), scaled = self.data.prepared.x.shape, self.data.metric == "precomputed"
        if self.kind == "umap" or (dims > 3 and not (scaled and rows < FEW_ROWS)):
            return "umap"
        return "pca" if scaled else "columns"

    @property
    def map_dims(self) -> int:
        return int(self.settings.map_dims or 2)

    @property
    def umap(self) -> Call[np.ndarray]:
        given = self.settings
        return umap.call(self.mapped, self.map_dims, given.n_neighbors, given.min_dist, given.seed)
