"""The spaces that rows are clustered and drawn in: the prepared features, PCA, or a UMAP embedding."""

import warnings
from dataclasses import dataclass

import numpy as np

from compute import store
from compute.geometry.cloud import Cloud
from compute.geometry.trees import Edges, Graph, bridges, distinct_rows, neighbour_graph, spanning_tree
from compute.prepare import Preparation, prepared
from compute.steps import Call, Recipe, need_memory, progress, step

WIDE = 100  # above this many columns, work in the first WIDE_COMPONENTS principal components
WIDE_COMPONENTS = 50


@dataclass(frozen=True)
class Space(Recipe):
    """Points and a metric. `origin` is a preparation, or any call that returns the points."""

    origin: Preparation | Call[np.ndarray]
    metric: str

    @property
    def x(self) -> np.ndarray:
        return prepared(self.origin).x if isinstance(self.origin, Preparation) else self.origin.get()

    def __len__(self) -> int:
        return len(self.x)

    def cloud(self) -> Cloud:
        """Kept in memory only: one job's searches share its tree, which is quicker to build than to store."""
        cloud = store.get(self.key)
        if cloud is store.MISSING:
            cloud = Cloud(self.x, self.metric)
            store.remember(self.key, cloud, 2 * cloud.x.nbytes)
        return cloud

    def scan_seconds(self) -> float:
        """About how long one pass over all pairs takes."""
        n, d = self.x.shape
        return n * n * (3e-10 + d * 1e-11)

    def search_seconds(self) -> float:
        """Boxes save most of the scan in a few dimensions, and cannot be counted on in many."""
        n, d = self.x.shape
        return n * 3e-6 + min(self.scan_seconds(), n * 1e-7 * 1.7 ** min(d, 40))


def seeded_rows(count: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


@step("Taking a sample", lambda *_: 0)
def _sample(space: Space, rows: int) -> np.ndarray:
    return space.x[seeded_rows(len(space), rows)]


def sampled(space: Space, rows: int) -> Space:
    """The `seeded_rows` of a space, with their distances as they are in it."""
    return Space(_sample.call(space, rows), space.metric)


@dataclass(frozen=True)
class Pca:
    scores: np.ndarray
    axes: np.ndarray  # components x dims
    middle: np.ndarray
    variance: np.ndarray  # each component's share of the total


def pca_solver(rows: int, dims: int) -> str:
    """Exact wherever that is quick."""
    return "randomized" if min(rows, dims) > 1000 else "covariance_eigh" if rows >= dims else "full"


@step("Finding principal components", lambda prep, count: prepared(prep).x.size * 5e-8)
def _pca(prep: Preparation, count: int) -> Pca:
    from sklearn.decomposition import PCA

    x = prepared(prep).x
    middle = x.mean(axis=0)
    model = PCA(min(count, *x.shape), svd_solver=pca_solver(*x.shape), random_state=0)
    with np.errstate(invalid="ignore"):  # identical rows have no variance to share out
        scores = model.fit_transform(x - middle)
    return Pca(
        scores.astype(float), model.components_, middle, np.nan_to_num(model.explained_variance_ratio_)
    )


def pca(prep: Preparation, at_least: int = 0) -> Pca:
    narrow = prepared(prep).x.shape[1] <= WIDE
    return _pca(prep, WIDE if narrow else max(at_least, WIDE_COMPONENTS))


@step("Finding principal components", lambda prep, count: 0)
def pca_scores(prep: Preparation, count: int) -> np.ndarray:
    x, (first, places) = pca(prep, count).scores[:, :count], distinct_rows(prepared(prep).x)
    return x[first[places]]  # rounding must not part identical rows


def _graph_cost(space: Space, width: int) -> float:
    need_memory(len(space) * width * 40, "The neighbour graph")
    return space.search_seconds() + len(space) * width * width * 1e-9


@step("Finding neighbours", _graph_cost)
def _graph(space: Space, width: int) -> Graph:
    return neighbour_graph(space.cloud(), width)


def _width(k: int) -> int:
    """Graphs come in a few widths, so that nearly every setting shares one."""
    return max(32, 1 << (k - 1).bit_length())


def neighbours(space: Space, k: int) -> Graph:
    """A graph with at least k neighbours a row, the row itself counted."""
    return _graph(space, _width(k))


@step("Building the spanning tree", lambda space, width: space.search_seconds())
def _bridges(space: Space, width: int) -> Edges:
    return bridges(space.cloud(), _graph(space, width))


@step("Building the spanning tree", lambda space, min_samples: len(space) * _width(min_samples) * 4e-8)
def tree(space: Space, min_samples: int) -> Edges:
    return spanning_tree(neighbours(space, min_samples), _bridges(space, _width(min_samples)), min_samples)


@step("Drawing with UMAP", lambda space, *_: 0.3 + len(space) * 6e-5 + space.search_seconds(), lane="map")
def umap(space: Space, dims: int, n_neighbors: int, min_dist: float, seed: int) -> np.ndarray:
    first, places = distinct_rows(space.x)
    if len(first) <= dims + 2:  # too few for UMAP, and few enough for their own principal axes
        centred = space.x[first] - space.x[first].mean(axis=0)
        left, sizes, _ = np.linalg.svd(centred, full_matrices=False)
        return np.pad(left * sizes, ((0, 0), (0, dims)))[places, :dims]
    k = min(n_neighbors, len(first) - 1)
    x = space.x[first]
    graph = neighbours(space, k) if len(x) == len(space) else neighbour_graph(Cloud(x, space.metric), k)
    progress(None)
    return embed(x, Graph(graph.rows[:, :k], graph.distances[:, :k]), dims, min_dist, seed)[places]


def umap_epochs(rows: int) -> int:
    """Half of umap-learn's or less: with exact neighbours, trustworthiness has stopped rising by then."""
    return 100 if rows > 10_000 else 200


def embed(x: np.ndarray, graph: Graph, dims: int, min_dist: float, seed: int) -> np.ndarray:
    from umap import UMAP  # a minute of compiling on a new machine: only the map worker comes here

    # UMAP works in float32, so take out offsets and units first.
    x = x - x.mean(axis=0)
    x = np.pad(x, ((0, 0), (0, max(0, dims - x.shape[1]))))
    distances = graph.distances / (graph.distances[:, -1].mean() or 1)
    model = UMAP(
        n_neighbors=graph.rows.shape[1],
        n_components=dims,
        min_dist=min_dist,
        random_state=seed,
        n_epochs=umap_epochs(len(x)),
        init="pca",  # as trustworthy as the default start, which takes half a minute more to compile
        compatibility_layout=False,  # seeded and parallel at once
        precomputed_knn=(graph.rows.copy(), distances.astype(np.float32)),
    )
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about transforming new rows, which is never done
        return model.fit_transform((x / np.abs(x).max()).astype(np.float32)).astype(float)
