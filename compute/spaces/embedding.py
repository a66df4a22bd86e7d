"""UMAP, on our own neighbour graph."""

import warnings

import numpy as np

from clusterdeck.compute.engine.steps import need_memory, progress, step
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.geometry.graph import Graph
from clusterdeck.compute.spaces.graphs import of_distinct_rows
from clusterdeck.compute.spaces.space import Space


def _cost(space: Space, dims: int, n_neighbors: int, min_dist: float, seed: int) -> float:
    need_memory(len(space) * n_neighbors * 90, "UMAP")
    return 0.3 + len(space) * 6e-5 + space.search_seconds()


@step("Drawing with UMAP", _cost, queue="map")
def umap(space: Space, dims: int, n_neighbors: int, min_dist: float, seed: int) -> np.ndarray:
    first, positions = distinct_rows(space.measured()[0])
    if len(first) <= dims + 2:  # too few for UMAP, and few enough for their own principal axes
        centred = space.x[first] - space.x[first].mean(axis=0)
        left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
        return np.pad(left * sizes, ((0, 0), (0, dims)))[positions, :dims]
    k = min(n_neighbors, len(first) - 1)
    wide = of_distinct_rows(space, k)[0]
    graph = Graph(wide.rows[:, :k], wide.distances[:, :k])
    progress(None)
    return embed(space.x[first], graph, dims, min_dist, seed)[positions]


def umap_epochs(rows: int) -> int:
    """Half of umap-learn's or less: with exact neighbours, trustworthiness has stopped rising by then."""
    return 100 if rows > 10_000 else 200


def embed(x: np.ndarray, graph: Graph, dims: int, min_dist: float, seed: int) -> np.ndarray:
    from umap import UMAP  # most of a minute of compiling on a new machine: only the map worker comes here

    # UMAP works in float32, so take out offsets and units first.
    x = x - x.mean(axis=0)
    x = np.pad(x, ((0, 0), (0, max(0, dims - x.shape[1]))))
    x = (x / np.abs(x).max()).astype(np.float32)
    distances = (graph.distances / (graph.distances[:, -1].mean() or 1)).astype(np.float32)
    model = UMAP(
        n_neighbors=graph.rows.shape[1],
        n_components=dims,
        min_dist=min_dist,
        random_state=seed,
        n_epochs=umap_epochs(len(x)),
        init="pca",  # as trustworthy as the default start, which takes half a minute more to compile
        compatibility_layout=False,  # seeded and parallel at once
        precomputed_knn=(graph.rows.copy(), distances),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about transforming new rows, which is never done
        return model.fit_transform(x).astype(float)
