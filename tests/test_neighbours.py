from concurrent.futures import ThreadPoolExecutor

import graspologic_native
import numpy as np
import pytest
from helpers import link, on, stored
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, HDBSCAN
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

import clusterdeck
from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.edited import same_settings
from clusterdeck.compute.analysis.edits import Edits
from clusterdeck.compute.engine import threads
from clusterdeck.compute.export.script import script
from clusterdeck.compute.export.summary import summary
from clusterdeck.compute.geometry import modularity, trees, ward
from clusterdeck.compute.geometry.fuzzy import fuzzy_graph
from clusterdeck.compute.geometry.graph import approximate_graph, neighbour_graph
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.methods import leiden
from clusterdeck.compute.saved.labelling import neighbours
from clusterdeck.compute.spaces import space

BLOBS, GROUPS = make_blobs(3000, 12, centers=8, random_state=0)
CLOUD = np.random.default_rng(0).normal(size=(3000, 20))
SHAPES = {
    "groups": BLOBS,
    "one cloud": CLOUD,
    "half are one row": np.vstack([CLOUD[:1500], np.repeat(CLOUD[:1], 1500, axis=0)]),
    "few different rows": np.tile(CLOUD[:5], (200, 1)),
    "answers from 1 to 3": np.random.default_rng(1).integers(1, 4, (3000, 8)).astype(float),
    "a far outlier": np.vstack([BLOBS, np.full((1, 12), 1e9)]),
}


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("shape", SHAPES)
def test_the_recall_is_high_and_is_what_it_says(shape, metric):
    x = SHAPES[shape]
    graph = approximate_graph(PointSet(x, metric), 32)
    every = cdist(x, x, metric.replace("manhattan", "cityblock"))
    listed = np.take_along_axis(every, graph.rows, axis=1)
    assert graph.distances == pytest.approx(listed, rel=1e-9, abs=1e-12)
    assert (graph.rows[:, 0] == np.arange(len(x))).all() and (np.diff(graph.distances) >= 0).all()
    assert (np.diff(np.sort(graph.rows)) > 0).all()
    recall = (listed[:, 1:16] <= np.partition(every, 15, axis=1)[:, 15:16] + 1e-12).mean()
    assert recall > 0.96 and graph.recall == pytest.approx(recall, abs=0.01)


def test_rows_that_float32_cannot_tell_apart_are_searched_exactly():
    x = CLOUD[:1200] + 1e10 * (np.arange(1200) % 3)[:, None]
    graph = approximate_graph(PointSet(x), 16)
    assert graph.recall is None and (graph.rows == cdist(x, x).argsort(axis=1)[:, :16]).all()


def test_the_number_of_threads_has_no_say(monkeypatch):
    found, libraries = [], threads._pool()[1]
    for count in (1, 5):
        with ThreadPoolExecutor(count) as pool:
            monkeypatch.setattr(threads, "_pool", lambda pool=pool: (pool, libraries))
            found.append(approximate_graph(PointSet(CLOUD), 32))
    assert all(map(np.array_equal, *found))


@pytest.mark.parametrize("centres", [6, 80])
def test_islands_are_joined_about_where_they_are_nearest(centres):
    x = make_blobs(4000, 10, centers=centres, cluster_std=0.5, random_state=1)[0]
    points = PointSet(x)
    graph = approximate_graph(points, 32)
    lengths = trees.spanning_tree(graph, trees.bridges(points, graph), 1).length
    true = linkage(x, "single")[:, 2]
    assert lengths[-centres:] == pytest.approx(true[-centres:], rel=0.03)
    assert lengths.sum() == pytest.approx(true.sum(), rel=0.005)


@pytest.mark.parametrize(
    ("search", "stock"),
    [
        ("hdbscan.min_cluster_size=40&hdbscan.min_samples=5", HDBSCAN(40, 5, copy=True).fit_predict),
        ("dbscan.eps=3&dbscan.min_samples=5", DBSCAN(3).fit_predict),
        ("hierarchical.k=8", lambda x: fcluster(linkage(x, "ward"), 8, "maxclust")),
        ("leiden.resolution=0.5", lambda x: GROUPS),
    ],
)
def test_each_method_finds_what_the_stock_one_does_and_says_its_recall(search, stock, monkeypatch):
    monkeypatch.setattr(ward, "FEW_STALE", 500)
    analysis = on(BLOBS, f"{search}&neighbours=approximate")
    assert adjusted_rand_score(analysis.clustering.fit.labels, stock(BLOBS)) > 0.98
    said = summary(analysis)
    assert said["settings"]["neighbours"] == "approximate" and 0.95 < said["recall"] <= 1
    (note,) = (note for note in analysis.notes if "recall" in note.text)
    assert f"{said['recall']:.1%}" in note.text and "neighbours='approximate'" in script(analysis)
    assert "recall" not in summary(analysis.changed(note.fix))


def test_a_method_that_reads_no_neighbours_claims_no_recall():
    assert "recall" not in summary(on(BLOBS, "kmeans.k=8&neighbours=approximate"))


@pytest.mark.parametrize("resolution", [0.3, 1, 4])
def test_our_leiden_scores_as_the_library_does_and_its_clusters_are_connected(resolution):
    graph = fuzzy_graph(neighbour_graph(PointSet(CLOUD[:, :4]), 15), 15)

    def quality(labels):
        inside, degree = leiden.kept_inside(graph, labels)
        return (
            inside.sum() - resolution * np.square(np.bincount(labels, degree)).sum() / degree.sum()
        ) / degree.sum()

    labels = modularity.leiden(graph, resolution, leiden.ROUNDS, 0)
    arrays = graph.indptr.astype(np.int64), graph.indices, graph.data
    stock = graspologic_native.leiden_csr(*arrays, len(labels), resolution, iterations=leiden.ROUNDS, seed=0)[
        1
    ]
    assert quality(labels) > quality(np.array([stock[node] for node in range(len(labels))])) - 0.01
    assert all(connected_components(graph[labels == c][:, labels == c])[0] == 1 for c in set(labels))
    assert (labels == modularity.leiden(graph, resolution, leiden.ROUNDS, 0)).all()


def test_auto_is_approximate_only_for_many_rows_in_many_columns():
    assert space.slow_to_search(100_000, 50) and space.slow_to_search(50_000, 384)
    assert not (space.slow_to_search(50_000, 50) or space.slow_to_search(1_000_000, 5))
    assert links.resolved(link("data=wine"))["neighbours"] == "exact"
    flat = on(BLOBS[:, :2], "method=hdbscan&neighbours=approximate")
    assert flat.spaces.neighbours == "exact" and any("no quicker" in note.text for note in flat.notes)


@pytest.fixture
def large(monkeypatch):
    """An upload that counts as large."""
    monkeypatch.setattr("clusterdeck.compute.analysis.spaces.slow_to_search", lambda rows, dims: True)
    return f"data={stored(BLOBS)}&hdbscan.min_cluster_size=40&hdbscan.min_samples=5"


def test_links_and_edits_from_before_the_choice_stay_exact(large):
    now = link(large)
    shared = links.pinned(now)
    assert shared.texts()["neighbours"] == ["approximate"]
    assert link(shared).clustering.call.key == now.clustering.call.key
    old = link(shared.changed({"neighbours": None}))
    assert old.spaces.neighbours == "exact"
    assert link(f"{old.settings.query}&neighbours=auto").spaces.neighbours == "approximate"

    fit = links.of_the_fit(old).changed({"neighbours": None})
    edits = Edits.begun(old.data.source, fit, old.data.prepared.rows, old.clustering.plain.labels)
    edits.store()
    edited = link(f"{large}&edits={edits.id}")
    assert edited.spaces.neighbours == "exact" and edited.clustering.as_edited
    assert same_settings(link(links.pinned(edited)).settings, edits)


def test_a_deck_keeps_its_approximate_result(tmp_path):
    result = clusterdeck.cluster(BLOBS, leiden__resolution=3, neighbours="approximate")
    result.save(tmp_path / "a.deck")
    loaded = clusterdeck.load(tmp_path / "a.deck")
    assert loaded.labels.equals(result.labels) and loaded.summary["recall"] == result.summary["recall"]


@pytest.mark.parametrize("manhattan", [False, True])
@pytest.mark.parametrize("exact", [False, True])
def test_new_rows_share_the_search(exact, manhattan, monkeypatch):
    monkeypatch.setattr(neighbours, "FEW_PAIRS", 0)
    monkeypatch.setattr(neighbours, "EXACT_ROWS_PER_DIM", 0)
    monkeypatch.setattr(neighbours, "EXACT_ROWS", 3000 * exact)
    old, new = BLOBS[:2500], BLOBS[2500:]
    near, every = (
        neighbours.nearest(old, new, 7, manhattan),
        cdist(new, old, "cityblock" if manhattan else "euclidean"),
    )
    assert (near.points == every.argsort(axis=1)[:, :7]).mean() >= (1 if exact else 0.9)
    assert near.distances == pytest.approx(np.take_along_axis(every, near.points, axis=1))
    assert (neighbours.nearest(old, new[:9], 7, manhattan).points == near.points[:9]).all()
    assert (neighbours.nearest(old, old, 1, manhattan).points[:, 0] == np.arange(2500)).all()
    far = neighbours.nearest(old, np.eye(12)[:1] * 1e30, 1, manhattan)
    assert far.points[0, 0] >= 0 and far.distances[0, 0] == pytest.approx(1e30)
