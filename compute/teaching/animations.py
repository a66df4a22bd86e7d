"""The algorithms one step at a time, as the textbook tells them, for teaching on a few points in a plane."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.geometry import mixture as em
from clusterdeck.compute.methods import gmm, hierarchical, kmeans
from clusterdeck.compute.problem import Changes, Problem
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.scoring.scores import ari
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

UNSEEN = -2
MOST_ROWS, MOST_MERGED = 400, 50


@dataclass(frozen=True)
class Frame:
    text: str
    labels: np.ndarray  # -1 is noise, UNSEEN not yet decided
    hollow: np.ndarray | None = None  # border points, or unsure ones
    focus: list[int] = field(default_factory=list)  # the rows in hand
    centres: np.ndarray | None = None
    covariances: list[np.ndarray] = field(default_factory=list)
    merges: int = 0


def _dbscan(space: Space, eps: float, needed: int) -> Iterator[Frame]:
    point_set, n = space.point_set(), len(space)
    near = [np.flatnonzero(point_set.distances_from(row) <= eps) for row in range(n)]
    labels, border, cluster = np.full(n, UNSEEN), np.zeros(n, bool), -1

    def frame(text: str, *focus: int) -> Frame:
        return Frame(text, labels.copy(), border.copy(), list(focus))

    yield frame(
        f"No point has been visited. A core point has {needed} points within {eps:g}, itself included."
    )
    for first in range(n):
        if labels[first] != UNSEEN:
            continue
        if len(near[first]) < needed:
            labels[first] = -1
            yield frame(f"Point {first} counts only {len(near[first])} in its circle: noise, for now.", first)
            continue
        cluster += 1
        labels[first], queue = cluster, [first]
        for row in queue:
            if len(near[row]) < needed:
                border[row] = True
                yield frame(
                    f"Point {row} counts only {len(near[row])}: a border point, which takes nobody in.", row
                )
                continue
            new, claimed = (near[row][labels[near[row]] == state] for state in (UNSEEN, -1))
            labels[new] = labels[claimed] = cluster
            border[claimed] = True
            queue += new.tolist()
            text = f"Point {row} counts {len(near[row])}: a core point. "
            text += "It starts a cluster and takes in " if row == first else "It takes in "
            text += f"{counted(len(new), 'new point')}."
            if claimed.size:
                text += (
                    f" It also claims {', '.join(map(str, claimed))}, marked as noise earlier: now border."
                )
            if new.size or claimed.size or row == first or n <= 40:
                yield frame(text, row)
    yield frame(
        f"Every point has been visited: {counted(cluster + 1, 'cluster')}, and {(labels < 0).sum()} noise."
    )


def _merges(space: Space, linkage: str, clusters: int) -> Iterator[Frame]:
    tree, n = hierarchical.dendrogram(space, linkage), len(space)
    labels = np.full(n, UNSEEN)
    yield Frame(f"Each of the {n} points starts as a cluster of its own.", labels.copy())
    for done, (left, right, height, _) in enumerate(tree.merges[: n - clusters].tolist(), 1):
        sides = tree.rows(int(left)), tree.rows(int(right))
        older = max(sides, key=len)[0]
        joined = np.concatenate(sides)
        labels[joined] = labels[older] if labels[older] >= 0 else older
        a, b = (f"point {side[0]}" if len(side) == 1 else f"a group of {len(side)}" for side in sides)
        text = f"The closest pair is {a} and {b}. They merge at height {height:.3f}, leaving {n - done}."
        yield Frame(text, labels.copy(), focus=joined.tolist(), merges=done)
    alone = np.flatnonzero(labels == UNSEEN)
    labels[alone] = alone
    yield Frame(f"The cut is reached, with {counted(clusters, 'cluster')}.", labels, merges=n - clusters)


def _lloyd(x: np.ndarray, centres: np.ndarray) -> Iterator[Frame]:
    labels = np.full(len(x), UNSEEN)
    yield Frame(
        f"{counted(len(centres), 'point')}, spread out at random, start as centres.", labels, centres=centres
    )
    still = False
    for _ in range(300):
        before, labels = labels, np.square(x[:, None] - centres).sum(axis=2).argmin(axis=1)
        moved = int((before != labels).sum())
        if still or not moved:
            yield Frame("The centres have settled, so k-means stops.", labels, centres=centres)
            return
        yield Frame(f"Each point joins its nearest centre: {moved} changed.", labels, centres=centres)
        means = np.array(
            [x[labels == c].mean(axis=0) if (labels == c).any() else at for c, at in enumerate(centres)]
        )
        still, centres = np.square(means - centres).sum() <= 1e-4 * x.var(axis=0).mean(), means
        yield Frame("Each centre moves to the mean of its points.", labels, centres=centres)


def _kmeans(space: Space, k: int, seed: int) -> list[list[Frame]]:
    from sklearn.cluster import kmeans_plusplus

    x, random = space.x, np.random.RandomState(seed)
    picks = [kmeans_plusplus(x - x.mean(axis=0), k, random_state=random)[1] for _ in range(kmeans.STARTS)]
    return [list(_lloyd(x, x[rows])) for rows in picks]


def _em(space: Space, k: int, shape: str, start: np.ndarray) -> Iterator[Frame]:
    middle = space.x.mean(axis=0)
    x = space.x - middle
    for number, (_, mixture) in enumerate(em.ascent(x, start, k, shape, gmm.reg_covar(x))):
        responsibilities, likelihood = em.expect(x, mixture, shape)
        text = (
            "Points are shared out by probability, and each oval refits its share."
            if number
            else "The first ovals come from k-means."
        )
        text += f" Mean log-likelihood {likelihood:.3f}." + " It has stopped rising." * mixture.converged
        shapes = [mixture.full(c) for c in range(k)]
        yield Frame(
            text,
            responsibilities.argmax(axis=0),
            responsibilities.max(axis=0) < 0.9,
            [],
            mixture.means + middle,
            shapes,
        )


WALKS: dict[str, Callable[..., list[list[Frame]]]] = {
    "dbscan": lambda fit, space, eps, needed: [list(_dbscan(space, eps, needed))],
    "hierarchical": lambda fit, space, linkage, *cut: [list(_merges(space, linkage, fit.clusters))],
    "kmeans": lambda fit, space, k, seed: _kmeans(space, k, seed),
    "gmm": lambda fit, space, k, shape, seed: [
        list(_em(space, k, shape, s)) for s in gmm.starts(space, k, seed)
    ],
}


def _cost(call: Call[Fit], method: str) -> float:
    dims = call.args[0].x.shape[1]
    if dims < 2:
        raise Problem("Stepping through needs two features.", "Try the moons.", "data", {"data": "moons"})
    wants: list[tuple[bool, str, Changes]] = [
        (method not in WALKS, "DBSCAN in place of HDBSCAN", {"method": "dbscan"}),
        (dims > 2, "the first two principal components", {"space": "pca", "pca.components": "2"}),
    ]
    if unmet := {text: fix for needed, text, fix in wants if needed}:
        fix = {key: value for changes in unmet.values() for key, value in changes.items()}
        what = "Stepping through needs points in a plane, and a method other than HDBSCAN."
        raise Problem(what, f"Use {' and '.join(unmet)}.", fix=fix)
    return 0.1


@step("Following the algorithm", _cost)
def walk(call: Call[Fit], method: str) -> list[Frame]:
    """Of a method's several starts, one that leads to the real fit; the longest has the most to show."""
    fit = call.get()
    return max(
        WALKS[method](fit, *call.args), key=lambda frames: (ari(frames[-1].labels, fit.labels), len(frames))
    )
