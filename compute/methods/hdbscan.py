"""HDBSCAN at any cluster size, from the shared spanning tree. The hdbscan package selects the clusters."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.geometry.condensed import Condensed, condense
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.geometry.trees import Edges, components, to_linkage
from clusterdeck.compute.methods.dbscan import MAX_MIN_SAMPLES, SHADES, core_distances
from clusterdeck.compute.methods.method import (
    DensitySearch,
    Measure,
    Method,
    Values,
    at_most_rows,
    counts_to,
    thinned,
)
from clusterdeck.compute.problem import Changes, Note
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.scoring.sweeps import Grid, spread_counts
from clusterdeck.compute.settings.declarations import choice, count
from clusterdeck.compute.spaces.graphs import recall, tree
from clusterdeck.compute.spaces.space import Space


@dataclass(frozen=True)
class Selection:
    tree: Condensed
    branches: np.ndarray  # each cluster's
    persistence: np.ndarray


@step("Building the hierarchy", lambda space, min_samples: len(space) * 2e-7)
def hierarchy(space: Space, min_samples: int) -> np.ndarray:
    """The single linkage of the mutual reachability distances, as SciPy writes one."""
    edges = tree(space, min_samples)
    if zeros := int((edges.length == 0).sum()):
        # Identical rows join one at a time, so that no split parts them, and at a finite density.
        first = components(edges, zeros)
        copies = np.flatnonzero(first != np.arange(len(first)))
        least = edges.length[zeros] / 2 if zeros < len(edges.length) else 1.0
        a, b = np.append(first[copies], edges.a[zeros:]), np.append(copies, edges.b[zeros:])
        edges = Edges(a, b, np.maximum(edges.length, least))
    return to_linkage(edges)


def _cap_copies(density: np.ndarray, labels: np.ndarray, space: Space, size: int, min_samples: int) -> None:
    """Copies of a row are endlessly dense, and would leave every other member a strength near zero.

    So a cluster with such copies ends where fewer than `size` different rows are left in it.
    """
    endless = np.unique(labels[(core_distances(space, max(min_samples, 2)) == 0) & (labels >= 0)])
    if not endless.size:
        return
    distinct = distinct_rows(space.measured()[0])[0]
    caps = np.full(labels.max() + 2, np.inf)
    for cluster in endless:
        caps[cluster] = np.sort(density[distinct[labels[distinct] == cluster]])[-size:][0]
    np.minimum(density, caps[labels], out=density)


def _select(condensed: Condensed, stabilities: np.ndarray, selection: str) -> np.ndarray:
    """Each branch's cluster, or -1. The package is slow over rows, so it gets one stand-in row for each branch."""
    # Private, since no public function selects from a given tree. The version is bounded.
    from hdbscan._hdbscan_tree import get_clusters

    count = len(condensed.parent)
    every = np.arange(count)
    table = np.empty(
        2 * count - 1,
        [("parent", np.intp), ("child", np.intp), ("lambda_val", float), ("child_size", np.intp)],
    )
    table["parent"] = count + np.append(condensed.parent[1:], every)
    table["child"] = np.append(count + every[1:], every)
    table["lambda_val"] = np.append(condensed.birth[1:], condensed.deaths())
    table["child_size"] = 1 + (table["child"] > count)  # only tells branches from rows
    return get_clusters(table, dict(enumerate(stabilities.tolist(), count)), selection)[0]


@step("Selecting HDBSCAN clusters", lambda space, size, *_: len(space) * (2e-7 + 1e-5 / size))
def fit(space: Space, size: int, min_samples: int, selection: str) -> Fit:
    condensed = condense(hierarchy(space, min_samples), size)
    stabilities = condensed.stabilities()
    clusters = _select(condensed, stabilities, selection)
    labels, order = by_size(clusters[condensed.home])
    highest = np.unique(clusters, return_index=True)[1][1:]  # the root is in no cluster
    branches = highest[order]
    persistence = stabilities[branches] / (condensed.size[branches] * condensed.leaves_at.max())
    _cap_copies(condensed.leaves_at, labels, space, size, min_samples)
    end = np.append(condensed.deaths()[branches], np.nan)[labels]
    return Fit(
        labels,
        np.minimum(condensed.leaves_at / end, 1),
        columns={"outlier_score": condensed.outlier_scores()},
        notes=[] if len(order) else [_advice(size, min_samples)],
        detail=Selection(condensed, branches, persistence),
    )


def _advice(size: int, min_samples: int) -> Note:
    text = "No split into dense groups: every row is noise. The rows may be one group"
    if size <= 2 and min_samples <= 1:
        return Note(f"{text}.", warning=True)
    size, min_samples = max(2, size // 3), max(1, min_samples // 3 + (min_samples > 3))
    fix: Changes = {"hdbscan.min_cluster_size": str(size), "hdbscan.min_samples": str(min_samples)}
    text += "; smaller groups show with a lower minimum cluster size and min samples."
    return Note(text, f"Try {size} and {min_samples}", fix, warning=True)


def _usual_size(rows: int) -> int:
    return max(round(0.7 * rows**0.5), min(5, max(2, rows // 4)))


def _usual_samples(space: Space) -> int:
    """Distances bunch up as dimensions grow, and a wide density estimate then smooths the groups away."""
    n, dims = space.x.shape
    return min(_usual_size(n), 10 if dims <= 3 else 5 if dims <= 20 else 3)


def resolve(space: Space, values: Values) -> Values:
    n, min_samples = len(space), values["min_samples"] or _usual_samples(space)
    return {
        "min_cluster_size": values["min_cluster_size"] or _usual_size(n),
        "min_samples": at_most_rows(space, min_samples, "hdbscan.min_samples"),
        "selection": values["selection"],
    }


def grid(space: Space, values: Values) -> Grid:
    n, usual = len(space), _usual_size(len(space))
    sizes = spread_counts(max(2, usual // 4), max(2, min(usual * 5, n // 2)), 10)
    counts = spread_counts(2 if n > 30 else 1, min(max(5, n // 8), 30, n), 5)
    fits = tuple(fit.call(space, size, m, values["selection"]) for m in counts for size in sizes)
    return Grid(space, "min_cluster_size", sizes, fits, "min_samples", counts)


def script(space: Space, values: Values) -> str:
    sizes = f"{values['min_cluster_size']}, min_samples={values['min_samples']}"
    return f"""
        from sklearn.cluster import HDBSCAN
        # Where edges of the spanning tree tie, or rows are identical, labels and even the number of clusters
        # can differ from the app's, and change with the order of the rows.
        model = HDBSCAN({sizes}, metric={space.metric!r}, cluster_selection_method={values["selection"]!r}, copy=True)
        labels = model.fit_predict(X)
    """


def _usual(space: Space, given: Values) -> list[Values]:
    return [resolve(space, {"min_cluster_size": None, "min_samples": None, "selection": "eom"} | given)]


def _options(space: Space, given: Values) -> list[Values]:
    usual = _usual_size(len(space))
    sizes = (max(usual // 2, min(usual, 5)), usual, 2 * usual, 4 * usual)
    pairs = dict.fromkeys(  # ties go to the most usual
        (given.get("min_cluster_size", size), given.get("min_samples", min_samples))
        for min_samples, size in product((10, 5, 20, 2), sizes)
    )
    return [
        {"min_cluster_size": size, "min_samples": min_samples, "selection": given.get("selection", "eom")}
        for size, min_samples in pairs
        if max(size, min_samples) <= len(space) / 2
    ]


def _scaled_up(values: Values, factor: float) -> list[Values]:
    """Over 32 min samples would need a wider neighbour graph, which large data cannot afford."""
    size, min_samples = (round(values[key] * factor) for key in ("min_cluster_size", "min_samples"))
    return [values | {"min_cluster_size": size, "min_samples": min(min_samples, 32)}]


METHOD = Method(
    name="hdbscan",
    title="HDBSCAN",
    about="Groups of any shape and density; the rest is noise.",
    page="/hdbscan",
    settings=(
        count(
            "hdbscan.min_cluster_size",
            "Smallest cluster",
            "Smaller groups count as noise.",
            2,
            1_000_000,
            clears=("branch",),
        ),
        count(
            "hdbscan.min_samples",
            "Min samples",
            "Higher is stricter, and gives more noise.",
            1,
            MAX_MIN_SAMPLES,
            clears=("branch",),
        ),
        choice(
            "hdbscan.selection",
            "Selection",
            "The most persistent groups, or the finest.",
            "eom:Persistent (eom)",
            "leaf:Finest (leaf)",
            clears=("branch",),
        ),
        choice("hdbscan.shade", "Colour the sweep by", "What each cell shows.", *SHADES),
    ),
    main=("min_cluster_size", "min_samples"),
    resolve=resolve,
    fit=lambda space, values: fit.call(
        space, values["min_cluster_size"], values["min_samples"], values["selection"]
    ),
    grid=grid,
    script=script,
    on_subsample=thinned("min_cluster_size", "min_samples"),
    groundwork=lambda space, values: 2 * space.search_seconds(),
    recall=lambda space, values: recall(space, values["min_samples"]),
    density=DensitySearch(_options, _scaled_up, _usual),
    stops={
        "min_cluster_size": lambda space, values: spread_counts(2, max(2, len(space) // 3), 60),
        "min_samples": counts_to(32),
    },
    measures={"outlier_score": Measure(worst="high")},
)
