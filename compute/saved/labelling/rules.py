"""The methods that have a rule of their own for a new row: k-means and Gaussian mixtures."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.analysis.clustering import Clustering
from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.geometry import mixture as em
from clusterdeck.compute.geometry import sphere


@dataclass(frozen=True)
class Centres:
    means: np.ndarray  # (clusters, dims); for places, in 3-D

    def judge(self, x: np.ndarray, heirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The nearest centre, and its margin over the nearest of another cluster."""
        from scipy.spatial.distance import cdist

        distances = cdist(x if x.shape[1] == self.means.shape[1] else sphere.lifted(x), self.means)
        found, own = distances.argmin(axis=1), distances.min(axis=1)
        distances[heirs[found, None] == heirs] = np.inf
        return found, np.clip(1 - own / distances.min(axis=1).clip(1e-300), 0, 1)


@dataclass(frozen=True)
class Ovals:
    """As a `Mixture` has them."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray

    def judge(self, x: np.ndarray, heirs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The likeliest component, and the probability of all that are in one cluster with it."""
        middle, shape = self.weights @ self.means, "full" if self.covariances.ndim == 3 else "diag"
        shares = em.expect(
            x - middle, em.Mixture(self.weights, self.means - middle, self.covariances), shape
        )[0]
        found = shares.argmax(axis=0)
        return found, (shares * (heirs[:, None] == heirs[found])).sum(axis=0).clip(0, 1)


@dataclass(frozen=True)
class Rule:
    """A method's own model, and what the edits made of its clusters."""

    model: Centres | Ovals
    fitted: np.ndarray  # the model's cluster for each reference point
    heirs: np.ndarray  # for each of the model's clusters, the one that holds most of its rows now

    def judge(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's cluster in the model, and the confidence in it."""
        parts = in_parallel(lambda part: self.model.judge(x[part], self.heirs), blocks(len(x), 8192))
        found, confidence = map(np.concatenate, zip(*parts, strict=True))
        return found, confidence


def rule_of(clustering: Clustering, positions: np.ndarray) -> Rule | None:
    """None where neighbours alone must do. `positions` are those of the reference points."""
    drifted = clustering.edits and not clustering.as_edited
    if drifted or clustering.spaces.kind == "umap" or clustering.method.name not in ("kmeans", "gmm"):
        return None
    fit, space = clustering.fitted.get(), clustering.space
    members, k = [fit.labels == cluster for cluster in range(fit.clusters)], fit.clusters
    model: Centres | Ovals
    if clustering.method.name == "gmm":
        model = Ovals(fit.detail.weights[:k], fit.detail.means[:k], fit.detail.covariances[:k])
    elif space.metric == "haversine":
        straight = space.straight
        model = Centres(np.array([straight[own].mean(axis=0) for own in members]))
    else:
        model = Centres(fit.detail)
    heirs = [np.bincount(clustering.plain.labels[own] + 1).argmax() - 1 for own in members]
    return Rule(model, fit.labels[positions], np.array(heirs))
