"""Seeded property tests of the shared structures, against scikit-learn and SciPy."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, link, on, same_partition
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet, fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import DBSCAN
from sklearn.manifold import trustworthiness
from sklearn.metrics import adjusted_rand_score, silhouette_samples

from clusterdeck.compute.analysis import maps
from clusterdeck.compute.geometry import trees
from clusterdeck.compute.geometry.chain import chain_linkage
from clusterdeck.compute.geometry.graph import neighbour_graph
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.geometry.silhouette import silhouettes
from clusterdeck.compute.geometry.ward import ward
from clusterdeck.compute.methods import dbscan, hierarchical
from clusterdeck.compute.scoring import scores

SCIPY = {"euclidean": "euclidean", "cosine": "cosine", "manhattan": "cityblock"}
metrics = st.sampled_from(list(SCIPY))


@st.composite
def tables(draw, ties=True):
    random = np.random.default_rng(draw(st.integers(0, 10**6)))
    n, d = int(random.integers(5, 250)), int(random.choice([2, 3, 7, 20]))
    x = random.normal(size=(n, d)) + random.normal(0, 5, (4, d))[random.integers(0, 4, n)]
    if ties and draw(st.booleans()):
        x = x.round() + 0.5
    if ties and draw(st.booleans()):
        x = x[random.integers(0, n // 2, n)]
    return x


@given(tables(), metrics, st.integers(1, 40), st.floats(0.01, 0.5))
def test_dbscan_equals_scikit_learn(x, metric, min_samples, share):
    distances, min_samples = squareform(pdist(x, SCIPY[metric])), min(min_samples, len(x))
    # On a grid, eps is exactly the distance of many pairs. Elsewhere rounding would decide, so it is nudged.
    exact = metric != "cosine" and (x % 1 == 0.5).all()
    eps = float(max(np.quantile(distances, share, method="lower"), 1e-6) * (1 if exact else 1 + 1e-6))
    analysis = on(x, f"method=dbscan&metric={metric}&dbscan.eps={eps!r}&dbscan.min_samples={min_samples}")
    stock, fit = (
        DBSCAN(eps, min_samples=min_samples, metric="precomputed").fit(distances),
        analysis.clustering.fit,
    )
    assert same_partition(fit.labels, stock.labels_)
    assert np.flatnonzero(fit.columns["role"] == "core").tolist() == stock.core_sample_indices_.tolist()
    (count,), (noise,) = dbscan.curves(analysis.clustering.space, min_samples, (eps,))
    assert (count, round(noise * len(x))) == (fit.clusters, fit.noise)


@given(tables(), metrics, st.sampled_from(hierarchical.LINKAGES), st.integers(1, 12), st.floats(0, 1))
def test_cuts_equal_scipy(x, metric, method, k, share):
    metric = "euclidean" if method == "ward" else metric
    analysis = on(x, f"method=hierarchical&metric={metric}&hierarchical.linkage={method}&hierarchical.k={k}")
    merges = hierarchical.dendrogram(analysis.clustering.space, method).merges
    if k < len(x) - 1:
        assert same_partition(analysis.clustering.fit.labels, fcluster(merges, k, "maxclust"))
    height = float(np.quantile(merges[:, 2], share, method="lower"))
    assert same_partition(
        analysis.changed({"hierarchical.height": height}).clustering.fit.labels,
        fcluster(merges, height, "distance"),
    )


@given(tables(ties=False), metrics, st.sampled_from(hierarchical.LINKAGES))
def test_linkages_equal_scipy(x, metric, method):
    metric = "euclidean" if method == "ward" else metric
    space, stock = on(x, f"metric={metric}").clustering.space, linkage(x, method, SCIPY[metric])
    assert hierarchical.dendrogram(space, method).merges == pytest.approx(stock, abs=1e-9)
    assert hierarchical.cophenetic(space, method) == pytest.approx(
        cophenet(stock, pdist(x, SCIPY[metric]))[0]
    )


@given(x=tables(), metric=metrics, min_samples=st.integers(1, 5))
def test_spanning_trees_are_minimal(x, metric, min_samples):
    point_set, distances = PointSet(x, metric), cdist(x, x, SCIPY[metric])
    assert point_set.pairs() == pytest.approx(pdist(x, SCIPY[metric]), abs=1e-9)
    graph = neighbour_graph(point_set, 5)
    assert graph.distances == pytest.approx(np.sort(distances)[:, :5], abs=1e-9)
    core = np.sort(distances)[:, min_samples - 1]
    reach = squareform(np.maximum(distances, np.maximum.outer(core, core)), checks=False)
    tree = trees.spanning_tree(graph, trees.bridges(point_set, graph), min_samples)
    assert tree.length == pytest.approx(linkage(reach, "single")[:, 2], abs=1e-9)


@given(x=tables(ties=False), copies=st.integers(0, 30))
def test_ward_in_rounds_equals_scipy(x, copies):
    x = np.vstack([x, x[:copies]])
    assert cophenet(ward(x)[0]) == pytest.approx(cophenet(linkage(x, "ward")), abs=1e-9)


AWKWARD = {
    "plain": lambda x: x,
    "far from zero": lambda x: x + 1e9,
    "one vast outlier": lambda x: np.vstack([x, x[:1] * 1e25]),
    "tight groups far apart": lambda x: x + 1e8 * (np.arange(len(x)) % 3)[:, None],
    "tiny": lambda x: x * 1e-100,
    "on a grid": lambda x: (x / 4).round(),
    "mostly one row": lambda x: np.vstack([x[:400], np.tile(x[0], (4200, 1))]),
}


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("dims, k", [(1, 5), (3, 300), (24, 32), (140, 9)])
@pytest.mark.parametrize("kind", AWKWARD)
def test_the_search_is_exact_across_boxes(kind, dims, k, metric):
    random = np.random.default_rng(dims)
    x = AWKWARD[kind](
        random.normal(size=(1100, dims)) + random.normal(0, 3, (5, dims))[random.integers(0, 5, 1100)]
    )
    point_set, some = PointSet(x, metric), np.arange(0, len(x), len(x) // 300)
    graph, distances = neighbour_graph(point_set, k), cdist(x[some], x, SCIPY[metric])
    np.testing.assert_allclose(graph.distances[some], np.sort(distances)[:, :k], rtol=1e-12)
    np.testing.assert_allclose(
        graph.distances[some], np.take_along_axis(distances, graph.rows[some], 1), rtol=1e-12
    )
    apart = graph.distances[some, -1] > 0  # any of a row's many copies may be listed
    distances[np.arange(len(some)), some] = -1
    if kind == "on a grid":
        assert (graph.rows[some] == np.argsort(distances, kind="stable")[:, :k])[apart].all()
    assert (np.diff(np.sort(graph.rows)) > 0).all()
    if len(x) < 2000:
        tree = trees.spanning_tree(graph, trees.bridges(point_set, graph), 1)
        np.testing.assert_allclose(tree.length, linkage(x, "single", SCIPY[metric])[:, 2], rtol=1e-12)


@pytest.mark.parametrize("dims", [2, 24, 140])
def test_ward_across_boxes_equals_scipy(dims):
    random = np.random.default_rng(dims)
    x = random.normal(size=(1500, dims)) * random.lognormal(size=(1500, 1))
    assert ward(x)[0] == pytest.approx(linkage(x, "ward"))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("apart", [5, 1e7])
def test_silhouettes_keep_their_digits_far_from_the_middle(apart, metric):
    labels = np.arange(603) % 5
    x = np.random.default_rng(0).normal(size=(603, 20)) + (labels + apart * (labels > 2))[:, None]
    stock = silhouette_samples(cdist(x, x, SCIPY[metric]), labels, metric="precomputed")
    assert silhouettes(x, metric, labels[None], np.arange(603))[0] == pytest.approx(stock, abs=1e-5)


def test_ward_with_ties_accounts_for_all_the_variance():
    x = np.random.default_rng(0).integers(0, 9, (3000, 4)).astype(float)
    assert np.square(ward(x)[0][:, 2]).sum() / 2 == pytest.approx(np.square(x - x.mean(axis=0)).sum())


@given(st.lists(st.tuples(st.integers(-1, 4), st.integers(-1, 4)), min_size=2))
def test_ari_equals_scikit_learn(pairs):
    a, b = np.array(pairs).T
    assert scores.ari(a, b) == pytest.approx(adjusted_rand_score(a, b))
    assert same_partition(scores.matched(a, b), a)


def test_matched_colours_follow_the_overlap():
    assert scores.matched(np.array([0, 0, 0, 1, 1, 2, -1]), np.array([1, 1, 1, 0, 0, 0, 0])).tolist() == [
        1,
        1,
        1,
        0,
        0,
        2,
        -1,
    ]


@pytest.mark.parametrize("metric", SCIPY)
def test_trustworthiness_equals_scikit_learn(metric):
    analysis = link(f"data=breast-cancer&metric={metric}")
    stock = trustworthiness(
        analysis.clustering.space.x, maps.draw(analysis, "pca").points, n_neighbors=10, metric=metric
    )
    assert maps.quality(analysis, "pca").trustworthiness == pytest.approx(stock, abs=1e-4)


@pytest.mark.parametrize(
    "settings", ["map=pca", "map=columns", "map=columns&space=pca&pca.components=13", "map=pca&space=pca"]
)
def test_centres_and_ellipses_are_carried_onto_linear_maps(settings):
    analysis = link(f"data=wine&{settings}")
    shown = maps.draw(analysis)
    matrix, offset = maps.from_space(analysis, shown)
    assert analysis.clustering.space.x @ matrix + offset == pytest.approx(shown.points)


def test_a_processor_with_fewer_registers_finds_the_same_neighbours(tmp_path):
    x = np.random.default_rng(0).normal(size=(601, 30))
    np.save(tmp_path / "x.npy", x)
    code = """if True:
        import sys, numpy as np
        from clusterdeck.compute.geometry import graph, points, scan
        assert scan.STRIDE == 2
        np.save(sys.argv[1], graph.neighbour_graph(points.PointSet(np.load(sys.argv[1])), 9).rows)
    """
    plainest = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    subprocess.run([sys.executable, "-c", code, tmp_path / "x.npy"], cwd=ROOT, env=plainest, check=True)
    assert (np.load(tmp_path / "x.npy") == np.argsort(cdist(x, x))[:, :9]).all()


@pytest.mark.parametrize("method", ["ward", "complete", "average"])
def test_tied_distances_merge_as_in_scipy_with_no_other_library(method, monkeypatch):
    monkeypatch.setitem(sys.modules, "fastcluster", None)
    x = np.random.default_rng(1).normal(0, 2, (200, 3)).round()
    assert (hierarchical.dendrogram(on(x).clustering.space, method).merges == linkage(x, method)).all()


@pytest.mark.skipif(sys.platform != "linux", reason="reads Linux's record of peak memory")
def test_the_memory_estimate_of_a_linkage_matches_a_real_run(monkeypatch):
    def peak():
        return 1024 * int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0])

    space, estimates = on(np.random.default_rng(0).normal(size=(5000, 2))).clustering.space, []
    # Compiling takes memory too.
    hierarchical.dendrogram(on(space.x[: hierarchical.SMALL + 1]).clustering.space, "average")
    monkeypatch.setattr(hierarchical.merging, "need_memory", lambda size, what: estimates.append(size))
    Path("/proc/self/clear_refs").write_text("5")  # starts the record afresh
    before = peak()
    hierarchical.dendrogram(space, "average")
    assert 0.7 * estimates[0] < peak() - before < 1.2 * estimates[0]


@pytest.mark.parametrize("method", ["complete", "average"])
@pytest.mark.parametrize("digits", [0, 9], ids=["tied", "untied"])
def test_the_chain_merges_as_scipy_does(method, digits):
    distances = pdist(np.random.default_rng(2).normal(0, 2, (300, 3)).round(digits))
    stock, ours = linkage(distances, method), chain_linkage(distances.copy(), 300, method == "average")
    assert (np.sort(ours[:, :2]) == stock[:, :2]).all() and (ours[:, 2:] == stock[:, 2:]).all()
