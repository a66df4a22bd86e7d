"""DBSCAN at any eps, read off the spanning tree in linear memory."""

import numpy as np
import pandas as pd

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.geometry.trees import components
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.scoring.sweeps import rounded
from clusterdeck.compute.spaces.graphs import neighbours, tree
from clusterdeck.compute.spaces.space import Space

ROLES = ("core", "border", "noise")


def core_distances(space: Space, min_samples: int) -> np.ndarray:
    """The eps at which each row becomes a core point."""
    return neighbours(space, min_samples).distances[:, min_samples - 1]


@step("Reading off DBSCAN", lambda space, eps, min_samples: len(space) * 2e-7)
def fit(space: Space, eps: float, min_samples: int) -> Fit:
    edges, graph, n = tree(space, min_samples), neighbours(space, min_samples), len(space)
    core = core_distances(space, min_samples) <= eps
    groups = np.where(core, components(edges, int(np.searchsorted(edges.length, eps, "right"))), n)
    # A component is named by its first row, so the least name in reach is scikit-learn's choice for a border point.
    rest = np.flatnonzero(~core)
    reach = graph.distances[rest, :min_samples] <= eps
    groups[rest] = np.where(reach, groups[graph.rows[rest, :min_samples]], n).min(axis=1, initial=n)
    labels, _ = by_size(np.where(groups < n, groups, -1))
    roles = np.where(core, 0, np.where(labels >= 0, 1, 2)).astype(np.int8)
    return Fit(
        labels,
        columns={"role": pd.Categorical.from_codes(roles, ROLES)},
        notes=_advice(space, labels, eps, min_samples),
        core=core,
    )


def _advice(space: Space, labels: np.ndarray, eps: float, min_samples: int) -> list[Note]:
    """A better eps to try, if there are fewer than two clusters."""
    if labels.max() > 0:
        return []
    reach = core_distances(space, min_samples)
    if labels.max() < 0:
        text = "Every row is noise: none has enough neighbours within eps. Raise eps, or lower min_samples."
        better = rounded(np.quantile(reach, 0.6) * 1.01)
    else:
        text = "Everything that is dense forms one cluster. Lower eps to split it, or raise min_samples."
        better = rounded(min(0.8 * eps, np.quantile(reach, 0.6)) or 0.8 * eps)
    return [Note(text, f"Try eps {better:g}{space.unit}", {"dbscan.eps": repr(better)}, warning=True)]


@step("Following DBSCAN over eps", lambda space, min_samples, radii: len(space) * min_samples * 2e-8)
def curves(space: Space, min_samples: int, radii: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The cluster count and the noise share at each eps, with no fit at all."""
    graph, core = neighbours(space, min_samples), core_distances(space, min_samples)
    claimed = np.maximum(graph.distances[:, :min_samples], core[graph.rows[:, :min_samples]]).min(axis=1)

    def within(values: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(values), radii, "right")

    return within(core) - within(tree(space, min_samples).length), 1 - within(claimed) / len(core)
