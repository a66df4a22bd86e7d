"""Does each cluster come back from a subsample?"""

import numpy as np
import pytest
from bare_spaces import blobs, items, rng, space_of
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import DBSCAN

from clusterdeck.compute.engine import config, store
from clusterdeck.compute.evaluate.evidence import stability as stability_module
from clusterdeck.compute.evaluate.evidence.stability import (
    FOLDS,
    RUNS,
    STABLE,
    Resample,
    best_matches,
    drawn_rows,
    resample,
    stability,
)
from clusterdeck.compute.geometry.graph import Graph
from clusterdeck.compute.methods import METHODS, gmm

SETTINGS = [
    ("kmeans", items(k=2)),
    ("gmm", items(k=2, covariance="full", threshold=0.9)),
    ("hierarchical", items(linkage="ward", k=2)),
    ("hierarchical", items(linkage="average", k=2)),
    ("hierarchical", items(linkage="single", height=4.0)),
    ("dbscan", items(eps=3.0, min_samples=2)),
    ("hdbscan", items(min_cluster_size=20, min_samples=2, selection="eom")),
]


def test_best_matches_by_hand():
    before = np.array([0, 0, 0, 0, 1, 1, 2, 2, -1, -1])
    after = np.array([1, 1, 1, 0, 0, 0, -1, -1, -1, 1])
    jaccard, stayed = best_matches(before, after, 4)
    np.testing.assert_allclose(jaccard, [3 / 5, 2 / 3, 0, np.nan])
    assert stayed.tolist() == [1, 1, 1, 0, 1, 1, 0, 0, 1, 0]


@pytest.mark.parametrize("count", [2, 3, 6, 11, 100])
def test_every_row_is_drawn_in_most_runs(count):
    runs = [drawn_rows(count, 1, number) for number in range(RUNS)]
    assert all(len(set(rows)) == len(rows) >= 2 for rows in runs)
    assert np.bincount(np.concatenate(runs), minlength=count).min() >= RUNS - RUNS // FOLDS


def test_counts_shrink_with_the_subsample():
    assert METHODS["dbscan"].on_subsample({"eps": 0.5, "min_samples": 10}, 300, 200) == {
        "eps": 0.5,
        "min_samples": 7,
    }
    small = METHODS["hdbscan"].on_subsample({"min_cluster_size": 30, "min_samples": 1}, 300, 200)
    assert small == {"min_cluster_size": 20, "min_samples": 1}
    assert METHODS["kmeans"].on_subsample({"k": 6}, 6, 4) == {"k": 4}
    assert (
        METHODS["hierarchical"].on_subsample({"linkage": "average", "height": 3.0}, 300, 200)["height"] == 3
    )


def test_a_ward_cut_just_under_the_last_merge_is_stable():
    height = 0.9 * linkage(blobs(), "ward")[-1, 2]  # above the last merge of any subsample
    found = stability(space_of(blobs()), "hierarchical", items(linkage="ward", height=float(height)), 0)
    assert found.clusters.tolist() == [1, 1]


def test_a_resample_agrees_with_scikit_learn():
    x = rng(3).normal(size=(150, 2))
    run = resample(space_of(x), "dbscan", items(eps=0.3, min_samples=4), 0, 5)
    whole = DBSCAN(0.3, min_samples=4).fit_predict(x)[run.rows]
    part = DBSCAN(0.3, min_samples=3).fit_predict(x[run.rows])
    expected = [
        max(
            ((whole == a) & (part == b)).sum() / ((whole == a) | (part == b)).sum()
            for b in range(part.max() + 1)
        )
        for a in set(whole) - {-1}
    ]
    np.testing.assert_allclose(np.sort(run.jaccard[~np.isnan(run.jaccard)]), sorted(expected))


@pytest.mark.parametrize(("method", "values"), SETTINGS)
def test_separate_groups_are_stable(method, values):
    found = stability(space_of(blobs()), method, values, 0)
    assert found.clusters.tolist() == [1, 1]
    assert found.rows.tolist() == [1] * 120
    assert (found.runs, found.share) == (RUNS, pytest.approx(2 / 3))


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
@pytest.mark.parametrize(
    ("method", "values"), [SETTINGS[3], SETTINGS[6], ("dbscan", items(eps=0.5, min_samples=1))]
)
def test_other_metrics(metric, method, values):
    x = blobs() if metric == "cosine" else blobs() / 10
    found = stability(space_of(x, metric), method, values, 0)
    assert found.clusters.tolist() == pytest.approx([1, 1], abs=0.1)


def test_slices_of_one_group_are_not_stable():
    found = stability(space_of(rng().normal(size=(200, 10))), "kmeans", items(k=4), 0)
    assert found.clusters.max() < STABLE
    assert found.rows.mean() < STABLE


@pytest.mark.parametrize("rows", [2, 6, 11])
@pytest.mark.parametrize(("method", "values"), SETTINGS)
def test_tiny_inputs(rows, method, values):
    found = stability(space_of(blobs(rows)), method, values, 0)
    assert len(found.rows) == rows
    assert all(0 <= value <= 1 for value in [*found.rows, *found.clusters])


@pytest.mark.parametrize(("eps", "clusters"), [(1e-6, []), (100.0, [1])])
def test_all_noise_and_one_cluster(eps, clusters):
    found = stability(space_of(blobs()), "dbscan", items(eps=eps, min_samples=5), 0)
    assert found.clusters.tolist() == clusters
    assert found.rows.min() == 1


def with_no_room(monkeypatch):
    monkeypatch.setattr(stability_module, "ROW_BYTES", config.current().cache_limit)


@pytest.mark.parametrize(
    ("method", "values"),
    [("dbscan", items(eps=0.3, min_samples=4)), ("leiden", items(resolution=1.0, n_neighbors=10))],
)
def test_large_subsamples_are_not_stored_and_give_the_same_answer(method, values, monkeypatch):
    space, stored = space_of(rng(4).normal(size=(300, 2))), []
    METHODS[method].fit(space, dict(values) | {"seed": 0}).get()
    monkeypatch.setattr(store, "put", lambda key, value: stored.append(type(value)))
    with monkeypatch.context() as patched:
        with_no_room(patched)
        found = resample(space, method, values, 0, 1)
    assert stored == [np.ndarray, Resample]  # the refit's labels, and the result
    usual = resample(space, method, values, 0, 1)
    assert Graph in stored
    np.testing.assert_array_equal(found.jaccard, usual.jaccard)
    np.testing.assert_array_equal(found.stayed, usual.stayed)


def test_a_threshold_refits_no_large_subsample(monkeypatch):
    with_no_room(monkeypatch)
    space = space_of(blobs(124))
    resample(space, "gmm", items(k=2, covariance="full", threshold=0.9), 0, 0)
    monkeypatch.setattr(gmm.fitting, "starts", lambda *_: pytest.fail("It was refitted."))
    assert resample(space, "gmm", items(k=2, covariance="full", threshold=0.6), 0, 0).stayed.all()
