"""Agglomerative clustering: one linkage, and any cut of it."""

import numpy as np

from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.geometry.sphere import RADIUS
from clusterdeck.compute.geometry.trees import Edges, components
from clusterdeck.compute.methods import stock
from clusterdeck.compute.methods.animation import Animation
from clusterdeck.compute.methods.hierarchical.animation import frames
from clusterdeck.compute.methods.hierarchical.leaf_order import cophenetic, ordered_distances, stripes
from clusterdeck.compute.methods.hierarchical.merging import LINKAGES, SMALL, Dendrogram, dendrogram
from clusterdeck.compute.methods.method import Method, Values, counts_to, k_within
from clusterdeck.compute.problem import Changes, Note
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.scoring.sweeps import Grid, rounded
from clusterdeck.compute.settings.declarations import choice, count, number
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

__all__ = [
    "LINKAGES",
    "METHOD",
    "SMALL",
    "Dendrogram",
    "cophenetic",
    "cut_height",
    "dendrogram",
    "fit",
    "ordered_distances",
    "stripes",
]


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
        fix: Changes = {"hierarchical.k": "2", "hierarchical.height": None}
        notes.append(Note("The cut is above every merge. Lower it.", "Cut into 2", fix, warning=True))
    return Fit(labels, notes=notes)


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


def _cut(space: Space, values: Values) -> Call[Fit]:
    return fit.call(space, values["linkage"], values.get("k"), values.get("height"))


def _on_subsample(values: Values, n: int, m: int) -> Values:
    if values["linkage"] == "ward" and values.get("height"):
        # A squared Ward height is a sum over rows.
        return values | {"height": values["height"] * (m / n) ** 0.5}
    return k_within(values, n, m)


def _groundwork(space: Space, values: Values) -> float:
    return dendrogram.cost(space, values["linkage"]) + 2 * space.search_seconds() * (
        values["linkage"] == "single"
    )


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
        lambda space, values: [list(frames(space, values["linkage"], _cut(space, values).get().clusters))],
        most_rows=50,
    ),
)
