"""Where each row is drawn, and how far a map can be trusted."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.spaces.pca import pca_scores, principal_components
from clusterdeck.compute.spaces.quality import Quality, map_quality


@dataclass(frozen=True)
class Map:
    kind: str
    points: np.ndarray
    axes: list[str]  # empty for UMAP, whose axes mean nothing
    key: str
    # For a linear map, points = (prepared values - middle) @ basis.T
    basis: np.ndarray | None = None
    middle: np.ndarray | None = None

    @property
    def drawn_with(self) -> str:
        return {"umap": "drawn with UMAP", "pca": "drawn with PCA"}.get(self.kind, "drawn on its own columns")


def draw(analysis: Analysis, kind: str = "") -> Map:
    kind, dims = kind or analysis.map_kind, analysis.map_dims
    if kind == "umap":
        return Map(kind, analysis.umap.get(), [], analysis.umap.key)
    prep, data = analysis.preparation, analysis.prepared
    if kind == "pca":
        pca = principal_components(prep)
        points, basis, middle = pca.scores[:, :dims], pca.axes[:dims], pca.middle
        axes = [f"PC{i + 1} ({share:.1%} of the variance)" for i, share in enumerate(pca.variance[:dims])]
    else:
        points, middle = data.x[:, :dims].astype(float), np.zeros(data.x.shape[1])
        basis = np.eye(points.shape[1], len(middle))
        axes = [name + _treatment(analysis, name) for name in data.dims[:dims]]
    short = dims - points.shape[1]
    points, basis = np.pad(points, ((0, 0), (0, short))), np.pad(basis, ((0, short), (0, 0)))
    return Map(kind, points, axes + [""] * short, f"{prep.key}{kind}{dims}", basis, middle)


def _treatment(analysis: Analysis, name: str) -> str:
    scale = {"standard": "standardised", "robust": "scaled", "minmax": "scaled"}.get(
        analysis.preparation.scale
    )
    done = [word for word in ("log-like" if name in analysis.roles.log else None, scale) if word]
    return f" ({', '.join(done)})" if done else ""


def from_space(analysis: Analysis, shown: Map) -> tuple[np.ndarray, np.ndarray] | None:
    """(matrix, offset) that carry a point of the clustering space onto the map; None where UMAP is involved."""
    if shown.basis is None or shown.middle is None or analysis.space_kind == "umap":
        return None
    if analysis.space_kind == "features":
        return shown.basis.T, -shown.middle @ shown.basis.T
    pca = principal_components(analysis.preparation, analysis.components)
    return pca.axes[: analysis.components] @ shown.basis.T, (pca.middle - shown.middle) @ shown.basis.T


@step("Drawing the columns", lambda prep, dims: 0)
def _columns(prep: Preparation, dims: int) -> np.ndarray:
    return prepared(prep).x[:, :dims]


def quality(analysis: Analysis, kind: str) -> Quality:
    linear = pca_scores if kind == "pca" else _columns
    points = analysis.umap if kind == "umap" else linear.call(analysis.preparation, analysis.map_dims)
    return map_quality(analysis.map_space, points)
