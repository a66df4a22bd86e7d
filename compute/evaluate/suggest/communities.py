"""The rule for many columns: of Leiden's partitions that beat one Gaussian's, the one that the others agree with."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from clusterdeck.compute.engine.steps import progress, step
from clusterdeck.compute.evaluate.suggest import candidates, shapes
from clusterdeck.compute.evaluate.suggest.candidates import Candidate, agreement, can_lead
from clusterdeck.compute.evaluate.suggest.valleys import dips
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.methods import kmeans, leiden
from clusterdeck.compute.methods.leiden import LADDER, NEIGHBOURS
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.graphs import weighted
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import percent

SAMPLE = 3_000  # larger data is judged by this many of its rows
MOST_CUT = 0.3  # of the links' weight. A partition that cuts more is slicing through groups.
BEATS = 0.75  # times the cut that one Gaussian needs for as fine a partition
CLEAN = 0.01  # a partition that cuts less is of islands
FINE_CUT = 0.5  # a fine level may slice groups, while most links stay inside
SMALLEST = 5  # rows in a cluster, on average


class Rung(NamedTuple):
    resolution: float
    fit: Fit
    cut: float


@step("Counting different rows", lambda space: space.x.size * 1e-8)
def suits(space: Space) -> bool:
    """Up to three columns, shapes say more than neighbours do. A graph also needs enough rows that differ."""
    return space.x.shape[1] > 3 and len(distinct_rows(space.x)[0]) >= max(4 * NEIGHBOURS, len(space) / 2)


def cost(space: Space) -> float:
    return 0.3 + min(len(space), SAMPLE) * 3e-4


def cut(space: Space, labels: np.ndarray) -> float:
    """The share of the neighbour graph's weight that lies between clusters."""
    graph, nodes = weighted(space, NEIGHBOURS)
    of_nodes = np.empty(graph.shape[0], labels.dtype)
    of_nodes[nodes] = labels
    inside, degree = leiden.kept_inside(graph, of_nodes)
    return float(1 - inside.sum() / degree.sum())


def _entropy(fit: Fit) -> float:
    shares = fit.sizes / fit.sizes.sum()
    return float(-(shares * np.log(shares)).sum())


def _climb(space: Space, resolutions: Sequence[float], seed: int) -> Iterator[Rung]:
    """The partitions into two or more, coarsest first. They are fitted a few at a time, as they are asked for."""
    for start in range(0, len(resolutions), 2):
        some = resolutions[start : start + 2]
        for resolution, fit in zip(some, leiden.together(space, some, NEIGHBOURS, seed), strict=True):
            if fit.clusters > 1:
                yield Rung(resolution, fit, cut(space, fit.labels))


@step("Comparing clusterings", lambda space, seed, most_cut: cost(space) / 2)
def rungs(space: Space, seed: int, most_cut: float) -> list[Rung]:
    """The partitions up the ladder, until they cut that share of the links or become dust."""
    found: list[Rung] = []
    for rung in _climb(space, LADDER, seed):
        if rung.fit.clusters > len(space) / SMALLEST or rung.cut >= most_cut:
            break
        found.append(rung)
    return found


@step("Drawing one Gaussian", lambda space, seed: space.x.size * min(space.x.shape) * 1e-9)
def _gaussian(space: Space, seed: int) -> np.ndarray:
    """As many points as there are different rows, with their mean and covariance."""
    x = space.x[distinct_rows(space.x)[0]]
    _, sizes, axes = np.linalg.svd(x - x.mean(axis=0), full_matrices=False)
    normal = np.random.default_rng(seed).normal(size=(len(x), len(sizes)))
    return x.mean(axis=0) + normal * sizes / np.sqrt(len(x)) @ axes


def _chance_cuts(space: Space, found: list[Rung], seed: int) -> np.ndarray:
    """For each rung, what it costs to cut one Gaussian as finely. Long thin data is cheap to cut anywhere."""
    wanted, entropies, cuts = [_entropy(rung.fit) for rung in found], [0.0], [0.0]
    for rung in _climb(Space(_gaussian.call(space, seed), space.metric), LADDER[::2], seed):
        entropies.append(max(_entropy(rung.fit), entropies[-1]))
        cuts.append(rung.cut)
        if entropies[-1] >= max(wanted):
            break
    return np.interp(wanted, entropies, cuts)


def described(space: Space, rung: Rung, seed: int, euclidean: bool) -> Candidate:
    """The rung, or k-means with its count if that cuts no more links, within a standard error.

    Where groups are round, a centre is read from all of a group's rows, and so places its edge better than a
    row's few neighbours do.
    """
    k, values = rung.fit.clusters, {"resolution": rung.resolution, "n_neighbors": NEIGHBOURS}
    method, fit, lost, kind = "leiden", rung.fit, rung.cut, "groups of neighbours"
    if euclidean and k <= candidates.MOST_CLUSTERS:
        circles = candidates.call(space, "kmeans", {"k": k}, seed).get()
        if (its := cut(space, circles.labels)) <= lost + np.sqrt(lost / len(space)):
            method, values, fit, lost, kind = "kmeans", {"k": k}, circles, its, "round groups"
    return Candidate(method, values, fit, f"{k} {kind}, which keep {percent(1 - lost)} of the links inside.")


def _parts_in_two(x: np.ndarray, seed: int) -> bool:
    """Groups can be too blurred for neighbours to show, and still thin out along the line between their centres.

    Half the rows draw the line and the others are counted, since a line can be found that parts any rows.
    """
    drawing, counted = np.array_split(np.random.default_rng(seed).permutation(x), 2)
    a, b = kmeans.lloyd(drawing, 2, 3, seed)[1]
    along = ((counted - (a + b) / 2) @ (b - a))[:, None]
    return bool(along.min() < 0 < along.max()) and dips(along[along[:, 0] < 0], along[along[:, 0] >= 0])


def _weights(voters: list[Rung]) -> np.ndarray:
    """The coarsest split repeats down to the ladder's foot, and would outvote the groups in it. A clean one may."""
    repeats = np.array([rung.fit.clusters == voters[0].fit.clusters and rung.cut >= CLEAN for rung in voters])
    return np.where(repeats, max(1, repeats.sum()) ** -0.5, 1)


@step("Comparing clusterings", lambda space, seed, euclidean, exact: cost(space))
def lead(space: Space, seed: int, euclidean: bool, exact: bool) -> Candidate:
    found = rungs(space, seed, MOST_CUT)
    progress(0.5)
    chance = _chance_cuts(space, found, seed) if found else np.empty(0)
    sound = [rung for rung, usual in zip(found, chance, strict=True) if rung.cut < BEATS * usual]
    if voters := [rung for rung in sound if can_lead(space, rung.fit)]:
        weights = _weights(voters)
        votes = [round(weights @ [agreement(rung.fit, other.fit) for other in voters], 1) for rung in voters]
        central = max(zip(votes, voters, strict=True), key=lambda pair: (pair[0], pair[1].resolution))[1]
        return described(space, central, seed, euclidean)
    if sound or _parts_in_two(space.x, seed):
        for other in shapes.compact(space, seed, euclidean, exact)[:1]:
            if can_lead(space, other.fit):
                return other
    return candidates.whole(space, seed, euclidean, "the rows split no more easily than one Gaussian cloud")
