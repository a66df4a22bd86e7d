"""Agglomerative clustering: one linkage, and any cut of it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import Call, need_memory, step
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.geometry.chain import chain_linkage
from clusterdeck.compute.geometry.sphere import RADIUS
from clusterdeck.compute.geometry.trees import Edges, components, first_positions, to_linkage
from clusterdeck.compute.geometry.ward import ward
from clusterdeck.compute.methods import stock
from clusterdeck.compute.methods.animation import UNSEEN, Animation, Frame
from clusterdeck.compute.methods.method import (
    Method,
    Values,
    counts_to,
    k_within,
)
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.scoring.sweeps import Grid, rounded
from clusterdeck.compute.settings.declarations import choice, count, number
from clusterdeck.compute.spaces.graphs import recall, tree
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

SMALL = 2000  # up to here all pairs are cheap, and SciPy itself breaks the ties
LINKAGES = ("ward", "single", "complete", "average")


@dataclass(frozen=True)
class Dendrogram:
    """Nodes are numbered as in SciPy: rows first, then merges from lowest to highest."""

    merges: np.ndarray
    order: np.ndarray  # rows from left to right
    start: np.ndarray  # each node's first place in that order
    size: np.ndarray
    recall: float | None = None  # of the neighbours that it was built from, if they were approximate

    @property
    def heights(self) -> np.ndarray:
        return self.merges[:, 2]

    def rows(self, node: int) -> np.ndarray:
        return self.order[self.start[node] : self.start[node] + self.size[node]]

    def height_for(self, k: int) -> float:
        """The lowest cut that leaves at most k clusters."""
        return float(self.heights[-k]) if k <= len(self.heights) else -1.0

    def gaps(self, most: int = 30) -> list[tuple[int, float]]:
        """Cluster counts with the room between the merges around them, widest first."""
        top = self.heights[::-1][: min(most, max(2, len(self.order) // 2))]
        widths = top[:-1] - top[1:]
        return [(int(i) + 2, float(widths[i])) for i in np.argsort(-widths, kind="stable") if widths[i] > 0]


def _distances(space: Space, linkage: str, positions: np.ndarray | None = None) -> np.ndarray:
    """Between all points or some, in rising order, as SciPy's pdist lists them."""
    from scipy.spatial.distance import pdist

    if linkage == "ward":
        return pdist(space.straight if positions is None else space.straight[positions])
    x, metric = space.measured(positions)
    if len(x) > SMALL or metric in ("haversine", "precomputed"):
        return space.point_set(positions).pairs()
    return np.nan_to_num(pdist(x, "cityblock" if metric == "manhattan" else metric), copy=False, nan=1.0)


def _cost(space: Space, linkage: str) -> float:
    n, d = space.x.shape
    if linkage == "single":
        return n * 1e-6
    if linkage == "ward" and n > SMALL:
        return (4 if space.approximate else 1.5) * space.search_seconds() + n * 1e-5
    need_memory(n * n * 4.5, f"{linkage.capitalize()} linkage keeps the distance of every pair of rows, and")
    return n * n * (1e-8 + d * 2e-10)


@step("Merging rows", _cost)
def dendrogram(space: Space, linkage: str) -> Dendrogram:
    from scipy.cluster import hierarchy

    n, found = len(space), None
    if linkage == "single":
        merges, found = to_linkage(tree(space, 1)), recall(space, 1)
    elif linkage == "ward" and n > SMALL:
        merges, found = ward(space.straight, not space.approximate)
    elif n > SMALL:
        merges = chain_linkage(_distances(space, linkage), n, linkage == "average")
    else:
        merges = hierarchy.linkage(_distances(space, linkage), linkage)
    size = np.append(np.ones(n, np.int64), merges[:, 3].astype(np.int64))
    start = first_positions(merges, size)
    return Dendrogram(merges, np.argsort(start[:n]), start, size, found)


@step("Cutting the tree", lambda space, *_: len(space) * 3e-7)
def fit(space: Space, linkage: str, k: int | None, height: float | None) -> Fit:
    """Like SciPy's fcluster: merges at the cut's own height are made."""
    whole = dendrogram(space, linkage)
    cut = whole.height_for(k) if k else height
    ends = whole.order[whole.start[whole.merges[:, :2].astype(int)]]
    made = int((whole.heights <= cut).sum())
    labels, _ = by_size(components(Edges(ends[:, 0], ends[:, 1], whole.heights.copy()), made))
    found, notes = len(labels) - made, []
    if k and found < min(k, len(labels)):
        text = (
            f"{k} clusters were asked for, but merge heights tie: the cut gives {counted(found, 'cluster')}."
        )
        notes.append(Note(text, warning=True))
    elif found == 1:
        fix = {"hierarchical.k": "2", "hierarchical.height": None}
        notes.append(Note("The cut is above every merge. Lower it.", "Cut into 2", dict(fix), warning=True))
    return Fit(labels, notes=notes)


def _in_order(space: Space, linkage: str, positions: np.ndarray) -> np.ndarray:
    """The square of distances between these points, in their order."""
    from scipy.spatial.distance import squareform

    back = np.argsort(np.argsort(positions))
    return squareform(_distances(space, linkage, np.sort(positions)))[np.ix_(back, back)]


@step("Ordering the distances by the tree", lambda space, linkage, most: 0.01)
def ordered_distances(space: Space, linkage: str, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` points, evenly spaced in leaf order, and the square of their distances."""
    order = dendrogram(space, linkage).order
    positions = order[np.unique(np.linspace(0, len(order), most, endpoint=False).astype(int))]
    return positions, _in_order(space, linkage, positions)


@step("Comparing the tree with the distances", lambda space, linkage: min(len(space), SMALL) ** 2 * 6e-8)
def cophenetic(space: Space, linkage: str) -> float | None:
    """How well merge heights follow distances, over all pairs of up to SMALL seeded rows."""
    from scipy.spatial.distance import squareform

    whole, n = dendrogram(space, linkage), len(space)
    positions = seeded_rows(n, SMALL)
    # Two leaves meet at the highest of the merges that stand between them.
    between = np.empty(n - 1)
    between[whole.start[whole.merges[:, 1].astype(int)] - 1] = whole.heights
    steps = np.maximum.reduceat(between[: positions[-1]], positions[:-1])
    heights = np.concatenate([np.maximum.accumulate(steps[i:]) for i in range(len(steps))])
    distances = squareform(_in_order(space, linkage, whole.order[positions]), checks=False)
    return float(np.corrcoef(heights, distances)[0, 1]) if np.ptp(heights) and np.ptp(distances) else None


@step("Ordering the features by the tree", lambda prep, *_: prepared(prep).x.size * 1e-8)
def stripes(prep: Preparation, space: Space, linkage: str, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Runs of rows in leaf order: where each starts, and its mean of each feature in standard deviations."""
    x = prepared(prep).x[dendrogram(space, linkage).order]
    starts = np.unique(np.linspace(0, len(x), most, endpoint=False).astype(int))
    means = np.add.reduceat(x, starts) / np.diff(starts, append=len(x))[:, None]
    return starts, (means - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, x.std(axis=0, dtype=float), 1)


def resolve(space: Space, values: Values) -> Values:
    linkage = values["linkage"]
    if values["height"] is not None:
        return {"linkage": linkage, "height": values["height"]}
    if values["k"]:
        return {"linkage": linkage, "k": values["k"]}
    gaps = dendrogram(space, linkage).gaps()
    return {"linkage": linkage, "k": gaps[0][0] if gaps else 2}


def cut_height(space: Space, resolved: Values) -> float:
    """As given, or else half way between the last merge made and the next."""
    if "height" in resolved:
        return resolved["height"]
    whole = dendrogram(space, resolved["linkage"])
    made = int((whole.heights <= whole.height_for(resolved["k"])).sum())
    return float(np.concatenate([[0], whole.heights, [whole.heights[-1] * 1.06]])[made : made + 2].mean())


def grid(space: Space, values: Values) -> Grid:
    ks = tuple(range(2, min(12, len(space)) + 1))
    return Grid(space, "k", ks, tuple(fit.call(space, values["linkage"], k, None) for k in ks))


def _euclidean_only(values: Values) -> str:
    ward = values["linkage"] == "ward"
    return "Ward's linkage measures variance around means, which needs Euclidean distance." if ward else ""


def script(space: Space, values: Values) -> str:
    cut = f"{values['k']}, 'maxclust'" if "k" in values else f"{values['height']}, 'distance'"
    before, arguments = stock.straight(space), repr(values["linkage"])
    if values["linkage"] != "ward" and space.metric in ("haversine", "precomputed"):
        square = f"{RADIUS} * pairwise_distances(X, metric='haversine')" if space.unit else "X"
        before = "\n        from sklearn.metrics import pairwise_distances" * bool(space.unit)
        before += f"\n        X = ({square})[np.triu_indices(len(X), 1)]"
    elif values["linkage"] != "ward":
        arguments += f", {space.metric.replace('manhattan', 'cityblock')!r}"
    return f"""
        from scipy.cluster.hierarchy import fcluster, linkage{before}
        # Where distances tie, merges may come in another order.
        labels = fcluster(linkage(X, {arguments}), {cut})
    """


def _frames(space: Space, linkage: str, clusters: int) -> Iterator[Frame]:
    tree, n = dendrogram(space, linkage), len(space)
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


def _cut(space: Space, values: Values) -> Call[Fit]:
    return fit.call(space, values["linkage"], values.get("k"), values.get("height"))


def _on_subsample(values: Values, n: int, m: int) -> Values:
    if values["linkage"] == "ward" and values.get("height"):
        return values | {
            "height": values["height"] * (m / n) ** 0.5
        }  # a squared Ward height is a sum over rows
    return k_within(values, n, m)


def _groundwork(space: Space, values: Values) -> float:
    return _cost(space, values["linkage"]) + 2 * space.search_seconds() * (values["linkage"] == "single")


def _heights(space: Space, values: Values) -> list[float]:
    top = dendrogram(space, values["linkage"]).heights[-1]
    return [rounded(height) for height in np.linspace(0, top * 1.02, 81)[1:]]


METHOD = Method(
    name="hierarchical",
    title="Hierarchical",
    about="A tree of merges, cut where you choose.",
    page="/dendrogram",
    settings=(
        choice(
            "hierarchical.linkage",
            "Linkage",
            "How far apart two groups are.",
            *LINKAGES,
            clears=("hierarchical.height", "hierarchical.open", "branch"),
        ),
        count(
            "hierarchical.k",
            "At most k clusters",
            "Auto takes the suggested count for Ward, or else the widest gap.",
            1,
            1_000_000,
            replaces="hierarchical.height",
        ),
        number(
            "hierarchical.height",
            "Or cut at height",
            "Merges up to here are made.",
            low=0,
            refers_to="distance",
            replaces="hierarchical.k",
        ),
        count(
            "hierarchical.open",
            "Opened branch",
            "Shown in detail; the clusters stay.",
            0,
            2_000_000,
            refers_to="branch",
        ),
    ),
    main=("linkage", "k"),
    resolve=resolve,
    fit=_cut,
    euclidean_only=_euclidean_only,
    without_coordinates={"linkage": "average"},
    grid=grid,
    script=script,
    on_subsample=_on_subsample,
    groundwork=_groundwork,
    recall=lambda space, values: dendrogram(space, values["linkage"]).recall,
    stops={"k": counts_to(20), "height": _heights},
    shown={
        "k": lambda space, values: _cut(space, resolve(space, values)).get().clusters,
        "height": lambda space, values: rounded(cut_height(space, resolve(space, values)), 4),
    },
    # A height means nothing in another tree, but the number of clusters that it gave does.
    portable=lambda values, fit: {} if values["height"] is None else {"k": fit.clusters},
    animation=Animation(
        lambda space, values: [list(_frames(space, values["linkage"], _cut(space, values).get().clusters))],
        most_rows=50,
    ),
)
