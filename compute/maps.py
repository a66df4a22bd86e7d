"""Where each row is drawn, and how far a map can be trusted."""

from dataclasses import dataclass

import numpy as np

from compute import spaces
from compute.analysis import Analysis
from compute.geometry.cloud import Cloud
from compute.geometry.ranks import ranks
from compute.geometry.trees import neighbour_graph
from compute.prepare import Preparation, prepared
from compute.scores import seeded_rows
from compute.spaces import Space
from compute.steps import Call, step

TRUST_NEIGHBOURS = 10
TRUST_ROWS = 5000  # above this, trustworthiness is the mean over this many seeded rows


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
        pca = spaces.pca(prep)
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
    pca = spaces.pca(analysis.preparation, analysis.components)
    return pca.axes[: analysis.components] @ shown.basis.T, (pca.middle - shown.middle) @ shown.basis.T


@dataclass(frozen=True)
class Quality:
    trustworthiness: float | None
    kept: np.ndarray  # how many of each row's k true neighbours are among its k nearest on the map
    k: int


@step("Checking the map against the data", lambda space, points: space.scan_seconds() + len(space) * 3e-5)
def _quality(space: Space, points: Call[np.ndarray]) -> Quality:
    n = len(space)
    k = max(1, min(TRUST_NEIGHBOURS, (n - 1) // 2))
    true = spaces.neighbours(space, k + 1).rows[:, 1 : k + 1]
    seen = neighbour_graph(Cloud(points.get()), k + 1).rows[:, 1:]
    right = (seen[:, :, None] == true[:, None, :]).any(axis=2)
    rows = seeded_rows(n, TRUST_ROWS)
    # How far beyond k, in true rank, the map's false neighbours are.
    penalty = np.maximum(ranks(space.cloud(), rows, seen[rows]) - k, 0)[~right[rows]].sum()
    worst = len(rows) * k * (2 * n - 3 * k - 1) / 2
    score = float(1 - penalty / worst) if worst > 0 else None
    return Quality(score, right.sum(axis=1), k)


@step("Drawing the columns", lambda prep, dims: 0)
def _columns(prep: Preparation, dims: int) -> np.ndarray:
    return prepared(prep).x[:, :dims]


def quality(analysis: Analysis, kind: str) -> Quality:
    linear = spaces.pca_scores if kind == "pca" else _columns
    points = analysis.umap if kind == "umap" else linear.call(analysis.preparation, analysis.map_dims)
    return _quality(analysis.map_space, points)
