"""The teaching sets give the answers that the stock libraries give."""

import numpy as np
import pytest
from helpers import link, on, said

from clusterdeck.compute.methods import hierarchical
from clusterdeck.compute.spaces.graphs import tree
from clusterdeck.compute.spaces.pca import principal_components


def dbscan(data, eps, min_samples):
    return link(f"data={data}&method=dbscan&dbscan.eps={eps}&dbscan.min_samples={min_samples}")


def test_the_app_opens_on_ten_digits():
    opened = link("")
    assert opened.clustering.resolved == {"min_cluster_size": 30, "min_samples": 3, "selection": "eom"}
    assert (opened.settings["scale"], opened.clustering.fit.clusters) == ("none", 10)
    assert opened.clustering.fit.noise / 1797 == pytest.approx(0.25, abs=0.01)
    assert opened.clustering.scores["ari_clustered"] == pytest.approx(0.97, abs=0.01)


def test_breast_cancer():
    kmeans = link("data=breast-cancer&method=kmeans&kmeans.k=2")
    assert kmeans.clustering.fit.sizes.tolist() == [375, 194]
    assert (round(kmeans.clustering.scores["ari"], 3), round(kmeans.clustering.scores["inertia"], 1)) == (
        0.654,
        11595.5,
    )
    mixture = link("data=breast-cancer&method=gmm&gmm.k=2&gmm.certainty=fitted")
    assert (round(mixture.clustering.scores["ari"], 3), round(mixture.clustering.scores["bic"])) == (
        0.774,
        6094,
    )
    assert mixture.clustering.fit.confidence.min() >= 0.9 and "saturate" in said(mixture)
    strict = link("data=breast-cancer&method=hdbscan&hdbscan.min_cluster_size=30&hdbscan.min_samples=11")
    assert strict.clustering.fit.noise == 569
    looser = strict.changed(strict.clustering.fit.notes[0].fix)
    assert looser.clustering.resolved == {"min_cluster_size": 10, "min_samples": 4, "selection": "eom"}
    assert (looser.clustering.fit.sizes.tolist(), looser.clustering.fit.noise) == ([233, 14], 322)
    assert principal_components(kmeans.data.preparation).variance[:2].round(3).tolist() == [0.443, 0.190]


def test_six_points():
    six = dbscan("six-points", 0.5, 4)
    assert [(six.clustering.space.point_set().distances_from(i) <= 0.5).sum() for i in range(6)] == [
        4,
        5,
        4,
        4,
        3,
        2,
    ]
    assert list(six.clustering.fit.columns["role"]) == ["core"] * 4 + ["border", "noise"]


def test_moons():
    fit = dbscan("moons", 0.22, 6).clustering.fit
    assert (fit.sizes.tolist(), (fit.columns["role"] == "border").sum()) == ([90, 90], 4)


@pytest.mark.parametrize(
    ("data", "k", "ari"), [("moons", 2, 0.213), ("rings", 2, -0.006), ("stretched", 3, 0.583)]
)
def test_where_kmeans_fails(data, k, ari):
    assert round(link(f"data={data}&method=kmeans&kmeans.k={k}").clustering.scores["ari"], 3) == ari


GRID = {
    3: {0.18: (3, 4), 0.22: (2, 4), 0.26: (1, 4)},
    6: {0.12: (17, 41), 0.18: (3, 6), 0.22: (2, 4), 0.26: (2, 4), 0.40: (1, 4)},
    12: {0.18: (1, 172), 0.22: (8, 20), 0.26: (2, 6)},
}


@pytest.mark.parametrize(
    ("data", "eps", "min_samples", "answer"),
    [("moons-outliers", eps, m, answer) for m, row in GRID.items() for eps, answer in row.items()]
    + [("varied-density", 0.7, 5, (3, 83)), ("varied-density", 3, 5, (1, 8))],
)
def test_clusters_and_noise(data, eps, min_samples, answer):
    fit = dbscan(data, eps, min_samples).clustering.fit
    assert (fit.clusters, fit.noise) == answer


def test_bridge():
    joined = dbscan("bridge", 0.22, 5)
    assert joined.clustering.fit.sizes.tolist() == [153]
    assert on(
        joined.clustering.space.x[:120], "method=dbscan&dbscan.eps=0.22"
    ).clustering.fit.sizes.tolist() == [60, 58]


def test_eleven_points():
    cut = link("data=eleven-points&method=hierarchical&hierarchical.height=0.7")
    merges = hierarchical.dendrogram(cut.clustering.space, "ward").merges[:3, :3].round(3).tolist()
    assert (merges, cut.clustering.fit.clusters) == ([[0, 2, 0.201], [5, 9, 0.369], [4, 7, 0.611]], 7)
    edges = tree(cut.clustering.space, 1)
    assert ({edges.a[-2], edges.b[-2]}, np.round(edges.length[-2], 3)) == ({6, 8}, 1.218)


@pytest.mark.parametrize(("linkage", "sizes"), [("single", [25, 10]), ("complete", [19, 16])])
def test_chain(linkage, sizes):
    search = f"data=chain&method=hierarchical&hierarchical.k=2&hierarchical.linkage={linkage}"
    assert link(search).clustering.fit.sizes.tolist() == sizes
