"""Principal components of the prepared features."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.engine.steps import need_memory, step
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.geometry.duplicates import distinct_rows

WIDE = 100  # above this many columns, work in the first WIDE_COMPONENTS principal components
WIDE_COMPONENTS = 50


@dataclass(frozen=True)
class Pca:
    scores: np.ndarray  # column by column, so that a map reads only the two that it draws
    axes: np.ndarray  # components x dims
    middle: np.ndarray
    variance: np.ndarray  # each component's share of the total


def pca_solver(rows: int, dims: int) -> str:
    """Exact wherever that is quick."""
    return "randomized" if min(rows, dims) > 1000 else "covariance_eigh" if rows >= dims else "full"


def _cost(prep: Preparation, count: int) -> float:
    x = prepared(prep).x
    need_memory(x.nbytes + 16 * len(x) * min(count, x.shape[1]), "Finding principal components")
    return x.size * 5e-8


@step("Finding principal components", _cost)
def _pca(prep: Preparation, count: int) -> Pca:
    from sklearn.decomposition import PCA

    x = prepared(prep).x
    middle = x.mean(axis=0)
    model = PCA(min(count, *x.shape), svd_solver=pca_solver(*x.shape), random_state=0)
    with np.errstate(invalid="ignore"):  # identical rows have no variance to share out
        scores = model.fit_transform(x - middle)
    return Pca(
        scores.astype(float, order="F"),
        model.components_,
        middle,
        np.nan_to_num(model.explained_variance_ratio_),
    )


def principal_components(prep: Preparation, at_least: int = 0) -> Pca:
    narrow = prepared(prep).x.shape[1] <= WIDE
    return _pca(prep, WIDE if narrow else max(at_least, WIDE_COMPONENTS))


@step("Finding principal components", lambda prep, count: 0)
def pca_scores(prep: Preparation, count: int) -> np.ndarray:
    x, (first, positions) = (
        principal_components(prep, count).scores[:, :count],
        distinct_rows(prepared(prep).x),
    )
    return x[first[positions]]  # rounding must not part identical rows
