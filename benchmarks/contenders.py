"""Each piece of work, done our way and each peer's.

A contender takes a Case and returns the function to time; what it does before returning is not timed.
Ours go through the product's own steps, cache writes included.
"""

from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from helpers import same_partition
from shapes import planted
from sklearn.metrics import adjusted_rand_score

from clusterdeck.compute.analysis.settings import SETTINGS
from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.evaluate.suggest import candidates, ranking
from clusterdeck.compute.methods import dbscan, gmm, hdbscan, hierarchical, kmeans, leiden
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.spaces.embedding import umap
from clusterdeck.compute.spaces.graphs import recall, tree
from clusterdeck.compute.spaces.space import Space

SIZE, MIN_SAMPLES = 50, 10


@step("", lambda name: 0)
def points(name):
    raise LookupError("Case.space puts these in the cache")


@dataclass
class Case:
    x: np.ndarray
    metric: str
    radii: tuple = ()
    counts: tuple = ()
    approximate: bool = False

    @cached_property
    def space(self):
        call = points.call(f"{self.x.shape}")
        call.put(self.x.view())  # the cache makes it read-only, which a peer may refuse
        return Space(call, self.metric, self.approximate)

    @cached_property
    def unit(self):
        """For peers with no cosine: Euclidean distance on unit rows ranks pairs the same way."""
        return self.x / np.linalg.norm(self.x, axis=1, keepdims=True) if self.metric == "cosine" else self.x

    def plan(self):
        """The product's default sweep for this data."""
        defaults = {s.short: s.default for key, s in SETTINGS.items() if key.startswith("dbscan.")}
        grid = dbscan.grid(self.space, defaults)
        return grid.xs, grid.ys

    @property
    def eps(self):
        return self.radii[len(self.radii) // 2]


def our_dbscan_sweep(case):
    return lambda: [dbscan.fit(case.space, eps, m).labels for m in case.counts for eps in case.radii]


def sklearn_dbscan_sweep(case):
    from sklearn.cluster import DBSCAN
    from sklearn.neighbors import radius_neighbors_graph, sort_graph_by_row_values

    def run():
        graph = radius_neighbors_graph(case.x, case.radii[-1], mode="distance", metric=case.metric, n_jobs=-1)
        graph = sort_graph_by_row_values(graph, warn_when_not_sorted=False)
        return [
            DBSCAN(e, min_samples=m, metric="precomputed").fit_predict(graph)
            for m in case.counts
            for e in case.radii
        ]

    return run


def our_dbscan(case, again=False):
    if again:
        dbscan.fit(case.space, case.radii[0], 5)
    return lambda: [dbscan.fit(case.space, case.eps, 5).labels]


def sklearn_dbscan(case):
    from sklearn.cluster import DBSCAN

    return lambda: [DBSCAN(case.eps, metric=case.metric, n_jobs=-1).fit_predict(case.x)]


def our_hdbscan(case, again=False):
    if again:
        hdbscan.fit(case.space, 2 * SIZE, MIN_SAMPLES, "eom")

    def run():
        labels, weights = (
            hdbscan.fit(case.space, SIZE, MIN_SAMPLES, "eom").labels,
            tree(case.space, MIN_SAMPLES).length,
        )
        return labels, (np.sqrt(2 * weights) if case.metric == "cosine" else weights).sum()

    return run


def sklearn_hdbscan(case):
    from sklearn.cluster import HDBSCAN

    def run():
        model = HDBSCAN(SIZE, MIN_SAMPLES, metric=case.metric, n_jobs=-1, copy=True).fit(case.x)
        weights = model._single_linkage_tree_["value"]
        return model.labels_, (np.sqrt(2 * weights) if case.metric == "cosine" else weights).sum()

    return run


def package_hdbscan(case, name):
    # They count one less.
    model = __import__(name).HDBSCAN(min_cluster_size=SIZE, min_samples=MIN_SAMPLES - 1)
    return lambda: (model.fit(case.unit).labels_, model.single_linkage_tree_.to_numpy()[:, 2].sum())


def our_linkage(case, linkage):
    return lambda: hierarchical.dendrogram(Space(case.space.origin, "euclidean"), linkage).heights


def fastcluster_linkage(case, linkage, function="linkage"):
    import fastcluster

    if function == "linkage" and len(case.x) > 40_000:
        raise MemoryError
    return lambda: getattr(fastcluster, function)(case.x, linkage)[:, 2]


def our_umap(case):
    return lambda: umap(case.space, 2, 30, 0.3, 42)


def stock_umap(case, compatible):
    from umap import UMAP

    model = UMAP(30, metric=case.metric, min_dist=0.3, random_state=42, compatibility_layout=compatible)
    return lambda: model.fit_transform(case.x)


def our_kmeans(case):
    space = Space(case.space.origin, "euclidean")
    return lambda: [cell["inertia"] for cell in kmeans.grid(space, {"max_k": 12, "seed": 42}).table()]


def sklearn_kmeans(case):
    from sklearn.cluster import KMeans
    from sklearn.metrics import silhouette_score

    def one(k):
        model = KMeans(k, n_init=10, random_state=42).fit(case.x)
        # About as many pairs as we score on large data.
        silhouette_score(
            case.x, model.labels_, sample_size=scores.EXACT_ROWS if len(case.x) > scores.EXACT_ROWS else None
        )
        return model.inertia_

    return lambda: [one(k) for k in range(2, 13)]


def our_gmm(case):
    return lambda: min(cell["bic"] for cell in gmm.curve(case.space, {"max_k": 12, "seed": 42}, "full"))


def sklearn_gmm(case):
    from sklearn.mixture import GaussianMixture

    model = partial(GaussianMixture, n_init=5, random_state=42, reg_covar=gmm.reg_covar(case.x))
    return lambda: min(model(k).fit(case.x).bic(case.x) for k in range(1, 13))


def our_suggestion(case):
    def run():
        best = ranking.best(ranking.Question(case.space, 42, True))
        return candidates.call(case.space, best.method, best.values, 42).get().labels

    return run


def evoc(case):
    from evoc import EVoC

    return lambda: EVoC(random_state=None).fit_predict(case.x.astype(np.float32))  # a seed would slow it


def usual_hdbscan(case):
    """Our default settings for this data."""
    return hdbscan.resolve(case.space, {"min_cluster_size": None, "min_samples": None, "selection": "eom"})


def our_usual_hdbscan(case):
    return lambda: hdbscan.METHOD.fit(case.space, usual_hdbscan(case)).get().labels


def fast_usual_hdbscan(case):
    from fast_hdbscan import HDBSCAN

    usual = usual_hdbscan(case)
    model = HDBSCAN(min_cluster_size=usual["min_cluster_size"], min_samples=usual["min_samples"] - 1)
    return lambda: model.fit_predict(case.x)


def our_leiden(case):
    return lambda: leiden.fit(case.space, 1.0, 15, 42).labels


def scanpy_clustered(x):
    """An AnnData with scanpy's graph and its Leiden."""
    import scanpy
    from pynndescent import PyNNDescentTransformer
    from scipy.sparse import csr_matrix

    class Transformer(PyNNDescentTransformer):
        """scanpy's own choice and settings. Before 1.12 it cannot read the sparse array that this now returns."""

        def fit_transform(self, x, y=None):
            return csr_matrix(super().fit_transform(x))

    cells, trees = scanpy.AnnData(x.astype(np.float32)), min(64, 5 + round(len(x) ** 0.5 / 20))
    search = Transformer(n_neighbors=15, n_trees=trees, n_iters=round(np.log2(len(x))), random_state=0)
    scanpy.pp.neighbors(cells, 15, use_rep="X", transformer=search)
    scanpy.tl.leiden(cells, flavor="igraph", n_iterations=2, directed=False)
    return cells


def scanpy_leiden(case):
    return lambda: scanpy_clustered(case.x).obs["leiden"].cat.codes.to_numpy()


def our_all_four(case):
    """In one process, so that they share the graph. Returns its recall."""
    works = [ours(case) for ours, _, _ in AT_SCALE.values()]

    def run():
        for work in works:
            work()
        return recall(case.space, 15)

    return run


def same_groups(case, ours, theirs):
    a, b = (adjusted_rand_score(planted(len(case.x)), labels) for labels in (ours, theirs))
    return a >= b - 0.05, f"ARI to the planted groups {a:.3f} against {b:.3f}"


def same_partitions(case, ours, theirs):
    same = [same_partition(a, b) for a, b in zip(ours, theirs, strict=True)]
    return all(same), f"{sum(same)} of {len(same)} identical"


def same_tree(case, ours, theirs):
    ari, weight = adjusted_rand_score(ours[0], theirs[0]), abs(ours[1] / theirs[1] - 1)
    return ari >= 0.99 and weight < 1e-5, f"ARI {ari:.3f}, weight off {weight:.0e}"


def same_heights(case, ours, theirs):
    return np.allclose(ours, theirs, atol=1e-6), f"heights off {np.abs(ours - theirs).max():.0e}"


def same_trust(case, ours, theirs):
    from sklearn.manifold import trustworthiness

    rows = seeded_rows(len(case.x), 4000)
    a, b = (
        trustworthiness(case.x[rows], points[rows], n_neighbors=10, metric=case.metric)
        for points in (ours, theirs)
    )
    return a >= b - 0.005, f"trustworthiness {a:.3f} against {b:.3f}"


def same_inertia(case, ours, theirs):
    off = np.abs(np.divide(ours, theirs) - 1).max()
    return off < 0.005, f"inertia off {off:.0e}"


def same_bic(case, ours, theirs):
    return ours <= theirs + 1e-7 * abs(theirs), f"BIC {ours:.0f} against {theirs:.0f}"


HDBSCANS = {
    "fast_hdbscan": partial(package_hdbscan, name="fast_hdbscan"),
    "scikit-learn": sklearn_hdbscan,
    "hdbscan": partial(package_hdbscan, name="hdbscan"),
}
WARDS = {
    "fastcluster (vector)": partial(fastcluster_linkage, linkage="ward", function="linkage_vector"),
    "fastcluster": partial(fastcluster_linkage, linkage="ward"),
}
UMAPS = {
    "umap-learn, new layout": partial(stock_umap, compatible=False),
    "umap-learn, default": partial(stock_umap, compatible=True),
}
# name: ours, the peers, and the check of the answer
WORK = {
    "dbscan-sweep": (our_dbscan_sweep, {"scikit-learn, one graph": sklearn_dbscan_sweep}, same_partitions),
    "dbscan": (our_dbscan, {"scikit-learn": sklearn_dbscan}, same_partitions),
    "another-eps": (partial(our_dbscan, again=True), {"scikit-learn": sklearn_dbscan}, same_partitions),
    "hdbscan": (our_hdbscan, HDBSCANS, same_tree),
    "another-size": (partial(our_hdbscan, again=True), HDBSCANS, same_tree),
    "ward": (partial(our_linkage, linkage="ward"), WARDS, same_heights),
    "average": (
        partial(our_linkage, linkage="average"),
        {"fastcluster": partial(fastcluster_linkage, linkage="average")},
        same_heights,
    ),
    "umap": (our_umap, UMAPS, same_trust),
    "kmeans-sweep": (our_kmeans, {"scikit-learn": sklearn_kmeans}, same_inertia),
    "gmm-sweep": (our_gmm, {"scikit-learn": sklearn_gmm}, same_bic),
}
# Who checks the answer if the fastest peer cannot: fast_hdbscan's tree is approximate on wide data.
REFEREES = {"hdbscan": sklearn_hdbscan, "another-size": sklearn_hdbscan}
# The same for large.py: ours, the fastest peer with its name, and the check
AT_SCALE = {
    "suggestion": (our_suggestion, ("EVoC", evoc), same_groups),
    "HDBSCAN": (our_usual_hdbscan, ("fast_hdbscan", fast_usual_hdbscan), same_groups),
    "Leiden": (our_leiden, ("scanpy", scanpy_leiden), same_groups),
    "UMAP": (our_umap, ("umap-learn, new layout", partial(stock_umap, compatible=False)), same_trust),
}
