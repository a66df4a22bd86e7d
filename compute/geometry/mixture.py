"""Expectation-maximisation for Gaussian mixtures: scikit-learn's steps and stopping rule, with less work.

The E-step is one matrix product for all components, in blocks that stay in cache. The M-step skips rows that a
component has no share in, which is most of them.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.compute.engine.threads import blocks

TOLERANCE, MAX_STEPS = 1e-3, 100
BAND = 96  # rows of a triangular matrix that are multiplied together


@dataclass(frozen=True)
class Mixture:
    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray  # k x d x d, or k x d variances for diag and spherical
    converged: bool = False

    def full(self, component: int) -> np.ndarray:
        covariance = self.covariances[component]
        return covariance if covariance.ndim == 2 else np.diag(covariance)


def maximise(x: np.ndarray, responsibilities: np.ndarray, kind: str, reg_covar: float) -> Mixture:
    """The best components for the given k x n responsibilities."""
    totals = responsibilities.sum(axis=1) + 10 * np.finfo(float).eps
    means = responsibilities @ x / totals[:, None]
    k, d = means.shape
    if kind == "tied":
        pooled = (x.T @ x - (totals * means.T) @ means) / totals.sum() + reg_covar * np.eye(d)
        return Mixture(totals / totals.sum(), means, np.broadcast_to(pooled, (k, d, d)))
    if kind == "full":
        covariances = np.empty((k, d, d))
        for c in range(k):
            rows = np.flatnonzero(responsibilities[c] > 1e-14 * responsibilities[c].max())
            gaps = x[rows]
            gaps -= means[c]
            gaps *= np.sqrt(responsibilities[c, rows])[:, None]
            covariances[c] = gaps.T @ gaps / totals[c] + reg_covar * np.eye(d)
    else:
        covariances = np.maximum(responsibilities @ np.square(x) / totals[:, None] - means**2, 0) + reg_covar
        if kind == "spherical":
            covariances[:] = covariances.mean(axis=1, keepdims=True)
    return Mixture(totals / totals.sum(), means, covariances)


def expect(x: np.ndarray, mixture: Mixture, kind: str) -> tuple[np.ndarray, float]:
    """Each component's share in each row (k x n), and the mean log-likelihood."""
    from scipy.linalg.lapack import dtrtri

    (k, d), means = mixture.means.shape, mixture.means
    if kind in ("diag", "spherical"):
        precision = 1 / mixture.covariances
        log_scale = 0.5 * np.log(precision).sum(axis=1)
        far = precision @ np.square(x).T - 2 * (means * precision) @ x.T
        far += (means**2 * precision).sum(axis=1)[:, None]
    else:
        roots = np.linalg.cholesky(mixture.covariances[: 1 if kind == "tied" else k])
        whiten = np.array([dtrtri(root, lower=True)[0] for root in roots])
        log_scale = np.log(np.diagonal(whiten, axis1=1, axis2=2)).sum(axis=1)
        centres = (whiten @ means[:, :, None])[:, :, 0]
        if kind == "tied":
            white = x @ whiten[0].T
            far = np.einsum("ij,ij->i", white, white) - 2 * centres @ white.T
            far += np.square(centres).sum(axis=1)[:, None]
        else:
            far = _squared_lengths(x, whiten, centres)
    far *= -0.5
    far += (log_scale + np.log(mixture.weights) - 0.5 * d * np.log(2 * np.pi))[:, None]
    top = far.max(axis=0)
    far -= top
    responsibilities = np.exp(np.maximum(far, -300, out=far), out=far)  # denormal numbers are slow
    total = responsibilities.sum(axis=0)
    responsibilities /= total
    return responsibilities, float((top + np.log(total)).mean())


def _squared_lengths(x: np.ndarray, whiten: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Of each whitened row from each centre. The matrices are triangular, so a band needs only its first columns."""
    k, d = centres.shape
    lengths = np.zeros((k, len(x)))
    bands = [
        np.concatenate([-centres[:, band, None], whiten[:, band, : band.stop]], axis=2)
        for band in blocks(d, BAND)
    ]
    for part in blocks(len(x), max(512 if d > BAND else 64, 100_000 // (k * d))):
        rows = np.column_stack([np.ones(len(x[part])), x[part]])
        for band in bands:
            width = band.shape[2]
            white = (band.reshape(-1, width) @ rows[:, :width].T).reshape(k, -1, len(rows))
            lengths[:, part] += np.einsum("kdn,kdn->kn", white, white)
    return lengths


def ascent(
    x: np.ndarray, labels: np.ndarray, k: int, kind: str, reg_covar: float
) -> Iterator[tuple[float, Mixture]]:
    """EM from a hard assignment: each mixture, with the log-likelihood of the one before it."""
    likelihood, mixture = (
        -np.inf,
        maximise(x, (labels == np.arange(k)[:, None]).astype(float), kind, reg_covar),
    )
    yield likelihood, mixture
    for _ in range(MAX_STEPS):
        before = likelihood
        responsibilities, likelihood = expect(x, mixture, kind)
        mixture = replace(
            maximise(x, responsibilities, kind, reg_covar), converged=abs(likelihood - before) < TOLERANCE
        )
        yield likelihood, mixture
        if mixture.converged:
            return


def fit_em(x: np.ndarray, labels: np.ndarray, k: int, kind: str, reg_covar: float) -> tuple[float, Mixture]:
    return deque(ascent(x, labels, k, kind, reg_covar), maxlen=1)[0]


def steadied(mixture: Mixture, rows: int, kind: str) -> Mixture:
    """A mixture that was fitted on `rows` rows, made fit to judge other rows.

    An oval from barely more rows than dimensions is paper-thin in directions that are chance, and those would decide a
    new row. So it is blended with the pooled covariance, by the square of its dimensions per row. The pooled
    correlations count only as far as they exceed chance.
    """
    if kind in ("diag", "spherical"):
        return mixture
    d = mixture.means.shape[1]
    support = rows * (mixture.weights if kind == "full" else np.ones(1))
    blend = np.minimum(1, d / support)[:, None, None] ** 2
    pooled = np.tensordot(mixture.weights, mixture.covariances, 1)
    variances = np.diag(pooled)
    found, by_chance = (pooled**2 / np.outer(variances, variances)).sum() - d, d * (d - 1) / rows
    pooled += (np.diag(variances) - pooled) * (by_chance / found if found > by_chance > 0 else 1)
    blended = (1 - blend) * mixture.covariances[: len(blend)] + blend * pooled
    return replace(mixture, covariances=np.broadcast_to(blended, mixture.covariances.shape))


def parameter_count(k: int, d: int, kind: str) -> int:
    shape = {"full": k * d * (d + 1) // 2, "tied": d * (d + 1) // 2, "diag": k * d, "spherical": k}[kind]
    return shape + k * d + k - 1


def bic(likelihood: float, rows: int, parameters: int) -> float:
    """From the mean log-likelihood of a row."""
    return parameters * np.log(rows) - 2 * rows * likelihood
