"""One contract for every method, checked against the stock libraries."""

import graspologic_native
import numpy as np
import pytest
from helpers import drawn, link, on, same_partition
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.cluster import DBSCAN, HDBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import NearestNeighbors

from clusterdeck.compute.analysis import links
from clusterdeck.compute.engine import store
from clusterdeck.compute.methods import METHODS, dbscan, gmm
from clusterdeck.compute.problem import Problem
from clusterdeck.pages import dbscan as dbscan_page

X = make_blobs([120, 70, 40], 4, cluster_std=[1, 1.4, 0.6], random_state=3)[0]


def stock_leiden(x, values, metric):
    """The library, on umap-learn's own graph."""
    from umap.umap_ import fuzzy_simplicial_set

    graph = fuzzy_simplicial_set(x, values["n_neighbors"], None, metric, {}, *neighbours(x, values, metric))[
        0
    ].tocoo()
    edges = [
        (str(a), str(b), float(w)) for a, b, w in zip(graph.row, graph.col, graph.data, strict=True) if a < b
    ]
    found = graspologic_native.leiden(edges, resolution=values["resolution"], seed=42)[1]
    return np.array([found[str(row)] for row in range(len(x))])


def neighbours(x, values, metric):
    return NearestNeighbors(n_neighbors=values["n_neighbors"], metric=metric).fit(x).kneighbors(x)[::-1]


STOCK = {
    "leiden": stock_leiden,
    "kmeans": lambda x, v, metric: KMeans(v["k"], n_init=10, random_state=42).fit_predict(x),
    "dbscan": lambda x, v, metric: DBSCAN(v["eps"], min_samples=v["min_samples"], metric=metric).fit_predict(
        x
    ),
    "hdbscan": lambda x, v, metric: HDBSCAN(
        v["min_cluster_size"], v["min_samples"], metric=metric, copy=True
    ).fit_predict(x),
    "hierarchical": lambda x, v, metric: fcluster(
        linkage(x, v["linkage"], metric.replace("manhattan", "cityblock")), v["k"], "maxclust"
    ),
    "gmm": lambda x, v, metric: GaussianMixture(v["k"], n_init=5, random_state=42).fit_predict(x),
}
every_method = pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.fitted])


@every_method
@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
def test_contract(method, metric):
    analysis = on(X, f"method={method}&metric={metric}")
    if metric != "euclidean" and method in ("kmeans", "gmm", "hierarchical"):
        with pytest.raises(Problem, match="Euclidean") as refusal:
            _ = analysis.clustering.fit
        assert refusal.value.setting == "metric"
        if method != "hierarchical":
            return
        analysis = analysis.changed({"hierarchical.linkage": "average"})
    fit = analysis.clustering.fit
    assert None not in analysis.clustering.resolved.values()
    stock = STOCK[method](X, analysis.clustering.resolved, metric)
    # Edges of HDBSCAN's tree tie, and Leiden visits rows at random: each library has its own order.
    assert same_partition(fit.labels, stock) or (
        adjusted_rand_score(fit.labels, stock) > {"hdbscan": 0.98, "leiden": 0.95}.get(method, 1)
    )
    assert fit.sizes.tolist() == sorted(fit.sizes, reverse=True) and fit.sizes.min() > 0
    assert fit.sizes.sum() + fit.noise == len(X)
    kept = fit.labels >= 0
    assert analysis.clustering.scores["silhouette"] == pytest.approx(
        silhouette_score(X[kept], fit.labels[kept], metric=metric), abs=1e-5
    )
    if fit.confidence is not None:
        assert ((fit.confidence[kept] >= 0) & (fit.confidence[kept] <= 1)).all() and np.isnan(
            fit.confidence[~kept]
        ).all()


@every_method
def test_a_copied_link_gives_the_same_labels_from_an_empty_cache(method):
    analysis = link(f"data=wine&method={method}")
    labels, copied = analysis.clustering.fit.labels, str(links.pinned(analysis))
    store.forget("wine")
    assert (link(copied).clustering.fit.labels == labels).all()


@every_method
def test_every_cell_of_a_sweep_is_that_fit(method):
    analysis = link(f"data=moons&method={method}")
    for cell in analysis.clustering.grid.table()[::7]:
        chosen = analysis.changed(
            {f"{method}.{key}": cell[key] for key in analysis.clustering.grid.settings(0)}
        )
        assert (cell["clusters"], cell["noise"]) == (
            chosen.clustering.fit.clusters,
            chosen.clustering.fit.noise,
        )
        kept = chosen.clustering.fit.labels >= 0
        if cell["clusters"] > 1:
            assert cell["silhouette"] == pytest.approx(
                silhouette_score(chosen.clustering.space.x[kept], chosen.clustering.fit.labels[kept]),
                abs=1e-5,
            )


@every_method
@pytest.mark.parametrize(("shift", "factor"), [(1.7e6, 1), (0, 2.0**-30), (-40, 1000)])
def test_units_and_constant_columns_change_nothing(method, shift, factor):
    plain = on(X, f"method={method}")
    values = {
        f"{method}.{key}": value * factor if key == "eps" else value
        for key, value in plain.clustering.resolved.items()
    }
    moved = np.column_stack([X * factor + [shift, 0, 0, 0], np.full(len(X), 0.1)])
    assert same_partition(
        plain.clustering.fit.labels, on(moved, f"method={method}").changed(values).clustering.fit.labels
    )


ODD = {
    "one row": [[1, 2]],
    "two rows": [[1, 2], [3, 5]],
    "identical": np.ones((30, 3)),
    "one column": X[:, :1],
    "wide": np.random.default_rng(0).normal(size=(6, 130)),
}


@every_method
@pytest.mark.parametrize("name", ODD)
def test_odd_shapes_give_a_result_or_a_message(method, name):
    analysis = on(ODD[name], f"method={method}").changed({"space": None})
    if name == "one row":
        with pytest.raises(Problem, match="only one row"):
            _ = analysis.clustering.fit
        return
    assert len(analysis.clustering.fit.labels) == len(ODD[name]) and analysis.clustering.grid.table()
    assert all(value is None or np.isfinite(value) for value in analysis.clustering.scores.values())
    assert name != "identical" or analysis.clustering.fit.clusters <= 1


@pytest.mark.parametrize("shape", gmm.SHAPES)
def test_mixtures_equal_scikit_learn(shape):
    analysis = link(f"data=wine&method=gmm&gmm.k=4&gmm.covariance={shape}&gmm.certainty=fitted")
    x, fit = analysis.clustering.space.x, analysis.clustering.fit
    stock = GaussianMixture(4, covariance_type=shape, n_init=5, random_state=42).fit(x)
    assert (fit.scores["bic"], fit.scores["aic"]) == pytest.approx((stock.bic(x), stock.aic(x)))
    assert fit.confidence == pytest.approx(stock.predict_proba(x).max(axis=1))
    assert same_partition(fit.labels, stock.predict(x))


def test_a_wide_mixture_equals_scikit_learn():
    x = np.random.default_rng(0).normal(size=(700, 100)) + (np.arange(700) % 2)[:, None]
    fit = on(x, "method=gmm&gmm.k=2&space=features").clustering.fit
    stock = GaussianMixture(2, n_init=5, random_state=42, reg_covar=gmm.reg_covar(x)).fit(x)
    assert fit.scores["bic"] == pytest.approx(stock.bic(x))


def test_new_points_follow_their_component():
    mixture = link("data=iris&method=gmm&gmm.k=3").clustering.fit.detail
    points, sources = gmm.sample(mixture, 30_000, 0)
    assert np.cov(points[sources == 1].T) == pytest.approx(mixture.covariances[1], abs=0.01)


@pytest.mark.parametrize("selection", ["eom", "leaf"])
def test_hdbscan_details_equal_the_package(selection):
    from hdbscan import HDBSCAN

    # With min_samples=1 no edges tie, so nothing is left to chance.
    fit = on(
        X, f"method=hdbscan&hdbscan.min_cluster_size=5&hdbscan.min_samples=1&hdbscan.selection={selection}"
    ).clustering.fit
    distances = np.linalg.norm(X[:, None] - X, axis=2)
    stock = HDBSCAN(5, 1, metric="precomputed", cluster_selection_method=selection).fit(distances)
    assert same_partition(fit.labels, stock.labels_)
    assert np.nan_to_num(fit.confidence) == pytest.approx(stock.probabilities_)
    assert fit.columns["outlier_score"] == pytest.approx(stock.outlier_scores_)
    assert sorted(fit.detail.persistence) == pytest.approx(sorted(stock.cluster_persistence_))
    tree, table = fit.detail.tree, stock.condensed_tree_.to_pandas()
    assert sorted(tree.size[1:]) == sorted(table.child_size[table.child_size > 1])
    for cluster, branch in enumerate(fit.detail.branches):
        assert (tree.under(branch)[tree.home] == (fit.labels == cluster)).all()


def test_plateaus_find_the_moons_and_never_count_one_cluster():
    grid = link("data=moons-outliers&method=dbscan").clustering.grid
    regions, cells = grid.plateaus().regions, grid.table()
    assert (len(grid.xs), len(grid.ys)) == (20, 6)
    assert all(cells[cell]["clusters"] > 1 for region in regions for cell in region)
    assert (
        adjusted_rand_score(
            grid.fits[regions[0][0]].get().labels, link("data=moons-outliers").data.column("group")
        )
        > 0.95
    )


def test_a_second_drawing_of_dbscan_reads_no_core_distance_again(monkeypatch):
    analysis = on(np.random.default_rng(5).normal(size=(150, 2)), "method=dbscan")
    first = drawn(dbscan_page.PAGE, analysis.settings.query)
    found = dbscan.k_distances(analysis.clustering.space, 5)
    stock = NearestNeighbors(n_neighbors=5).fit(x := analysis.clustering.space.x).kneighbors(x)[0][:, -1]
    assert found.curve[:, 1] == pytest.approx(np.sort(stock))
    assert found.core_rows == (stock <= found.knee).sum()
    monkeypatch.setattr(dbscan.fitting, "neighbours", lambda *_: pytest.fail("They were read again."))
    again = drawn(dbscan_page.PAGE, analysis.changed({"dbscan.shade": "noise"}).settings.query)
    assert again["graph:reach"] == first["graph:reach"] != "null"
