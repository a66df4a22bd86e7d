"""Leiden: groups of rows that are each other's neighbours far more than chance would have it."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.engine.threads import in_parallel
from clusterdeck.compute.geometry import modularity
from clusterdeck.compute.methods.method import Method, Values, thinned
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.scoring.sweeps import Grid, rounded
from clusterdeck.compute.settings.declarations import count, number
from clusterdeck.compute.spaces.graphs import recall, weighted
from clusterdeck.compute.spaces.space import Space

NEIGHBOURS = 15
ROUNDS = 2  # as in scanpy; more gain under 0.002 of modularity
LADDER = tuple(rounded(2 ** (i / 2)) for i in range(-12, 13))  # resolutions from 1/64 to 64


def kept_inside(graph: Any, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each node, the weight of its edges within its own cluster, and of all its edges."""
    nodes = np.repeat(np.arange(len(labels)), np.diff(graph.indptr))
    inside = graph.data * (labels[nodes] == labels[graph.indices])
    return np.bincount(nodes, inside, len(labels)), np.bincount(nodes, graph.data, len(labels))


def _fitted(space: Space, graph: Any, nodes: np.ndarray, resolution: float, seed: int) -> Fit:
    """A row's confidence is the share of its edges' weight that stays in its cluster."""
    found = modularity.leiden(graph, resolution, ROUNDS, seed)
    inside, degree = kept_inside(graph, found)
    total = degree.sum() or 1
    score = inside.sum() / total - np.square(np.bincount(found, degree) / total).sum()
    confidence = np.divide(inside, degree, out=np.ones(len(found)), where=degree > 0)
    labels, notes = by_size(found[nodes])[0], []
    if not labels.any() and resolution < LADDER[-1]:
        higher = rounded(max(1, 2 * resolution))
        text = "At this resolution every row is in one cluster."
        notes.append(Note(text, f"Try {higher:g}", {"leiden.resolution": f"{higher:g}"}, warning=True))
    return Fit(labels, confidence[nodes], {"modularity": float(score)}, notes=notes)


@step("Finding communities", lambda space, resolution, neighbours, seed: len(space) * neighbours * 4e-7)
def fit(space: Space, resolution: float, neighbours: int, seed: int) -> Fit:
    return _fitted(space, *weighted(space, neighbours), resolution, seed)


def together(space: Space, resolutions: Sequence[float], neighbours: int, seed: int) -> list[Fit]:
    """`fit` at each resolution. Those that are not cached share the cores."""
    graph, nodes = weighted(space, neighbours)
    calls = {resolution: fit.call(space, resolution, neighbours, seed) for resolution in resolutions}
    new = [resolution for resolution, call in calls.items() if not call.cached]
    fits = in_parallel(lambda resolution: _fitted(space, graph, nodes, resolution, seed), new, report=False)
    for resolution, found in zip(new, fits, strict=True):
        calls[resolution].put(found)
    return [call.get() for call in calls.values()]


def _fit(space: Space, values: Values) -> Call[Fit]:
    return fit.call(space, float(values["resolution"]), values["n_neighbors"], values["seed"])


def grid(space: Space, values: Values) -> Grid:
    return Grid(space, "resolution", LADDER, tuple(_fit(space, values | {"resolution": r}) for r in LADDER))


METHOD = Method(
    name="leiden",
    title="Leiden",
    about="Groups of rows that are each other's neighbours. It suits many dimensions.",
    page="/leiden",
    settings=(
        number(
            "leiden.resolution",
            "Resolution",
            "Higher gives more, smaller clusters.",
            high=10_000,
            stops=LADDER,
            clears=("branch",),
        ),
        count(
            "leiden.n_neighbors",
            "Neighbours",
            "Each row is linked to this many, itself counted.",
            2,
            200,
            NEIGHBOURS,
            stops=(5, 8, 10, 15, 20, 30, 50, 100),
            clears=("branch",),
        ),
    ),
    main=("resolution", "n_neighbors"),
    resolve=lambda space, values: {
        "resolution": values["resolution"] or 1.0,
        "n_neighbors": values["n_neighbors"],
    },
    fit=_fit,
    grid=grid,
    on_subsample=thinned("n_neighbors"),
    groundwork=lambda space, values: space.search_seconds(),
    recall=lambda space, values: recall(space, values["n_neighbors"], distinct=True),
)
