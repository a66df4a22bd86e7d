from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import link
from sklearn.datasets import make_blobs, make_moons

from clusterdeck.compute.engine import store
from clusterdeck.compute.engine.steps import Pending, quick, reporting, step
from clusterdeck.compute.evaluate import suggest
from clusterdeck.compute.evaluate.suggest import suggestions
from clusterdeck.compute.evaluate.suggest.valleys import refines, valleys
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.scoring.scores import ari
from clusterdeck.compute.spaces.space import Space

HALVES = np.repeat([0, 1], 100)
BLOBS = np.random.default_rng(0).normal(size=(200, 2)) + 8 * HALVES[:, None]


@step("Reading points", lambda *_: 0)
def points(owner, data, columns):
    return np.frombuffer(data).reshape(-1, columns).copy()


def space_of(x, metric="euclidean"):
    x = np.asarray(x, float)
    return Space(points.call("test", x.tobytes(), x.shape[1]), metric)


def fit_of(space, suggestion):
    return METHODS[suggestion.method].fit(space, suggestion.values | {"seed": 0}).get()


def first(x):
    space = space_of(x)
    best = suggestions(space, 0, True)[0]
    return best, fit_of(space, best)


@pytest.mark.parametrize(
    ("name", "method", "clusters", "least"),
    [
        ("moons", "hdbscan", 2, 0.95),
        ("rings", "hdbscan", 2, 0.99),
        ("stretched", "gmm", 3, 0.99),
        ("wine", "kmeans", 3, 0.89),
    ],
)
def test_each_shape_gets_the_method_that_suits_it(name, method, clusters, least):
    analysis = link(f"data={name}")
    best = suggestions(analysis.clustering.space, 0, True)[0]
    fit = fit_of(analysis.clustering.space, best)
    assert (best.method, fit.clusters) == (method, clusters)
    assert ari(fit.labels, pd.factorize(analysis.data.column(analysis.data.roles.truth))[0]) > least
    assert best.reason.startswith(f"{clusters} ")


@pytest.mark.parametrize("name", ["moons", "wine", "varied-density", "bridge"])
def test_suggestions_are_resolved_cached_and_different(name):
    analysis = link(f"data={name}&seed=0")
    found = suggestions(analysis.clustering.space, 0, True)
    assert 1 <= len(found) <= 4
    with quick(0):
        labelings = [fit_of(analysis.clustering.space, s).labels for s in found]
    assert all(ari(a, b) < 0.8 for a, b in combinations(labelings, 2))
    for s in found:
        settings = {"method": s.method} | {f"{s.method}.{key}": value for key, value in s.values.items()}
        linked = analysis.changed(settings)
        assert linked.clustering.resolved == s.values
        assert linked.clustering.call == METHODS[s.method].fit(
            analysis.clustering.space, s.values | {"seed": 0}
        )


def test_thirty_touching_groups():
    centres = 4.5 * np.array([(i, j) for i in range(6) for j in range(5)])
    x, truth = make_blobs(1500, centers=centres, random_state=0)
    _, fit = first(x)
    assert fit.clusters == 30
    assert ari(fit.labels, truth) > 0.88


def test_groups_within_far_apart_families_come_first():
    x, truth = make_blobs(800, centers=[(0, 0), (4.5, 0), (40, 40), (44.5, 40)], random_state=0)
    space = space_of(x)
    fits = [fit_of(space, s) for s in suggestions(space, 0, True)]
    assert [fit.clusters for fit in fits[:2]] == [4, 2]
    assert ari(fits[0].labels, truth) > 0.93


def test_sixty_columns():
    x, truth = make_blobs(300, 60, centers=12, cluster_std=4, random_state=0)
    assert ari(first(x)[1].labels, truth) == 1


def test_one_cloud_is_not_passed_off_as_groups():
    random = np.random.default_rng(0)
    best, fit = first(random.normal(size=(300, 2)))
    assert fit.clusters == 1
    assert best.reason.startswith("One group")
    assert "no clear gaps" in first(random.normal(size=(300, 30)))[0].reason


def test_rounded_values_do_not_become_clusters():
    space = space_of(np.random.default_rng(0).normal(size=(300, 2)).round())
    found = suggestions(space, 0, True)
    assert not any(fit_of(space, s).flags.get("collapsed") for s in found)
    assert fit_of(space, found[0]).clusters <= 5
    assert "no clear gaps" in found[0].reason


@pytest.mark.parametrize(
    "x", [BLOBS[:, :1], BLOBS * 1e6 + 1.7e9, np.c_[BLOBS, np.ones(200)], np.r_[BLOBS, [BLOBS[0]] * 20]]
)
def test_units_constants_and_copies_change_nothing(x):
    assert ari(first(x)[1].labels[:200], HALVES) == 1


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
@pytest.mark.parametrize("x", [BLOBS[:1], BLOBS[:2], np.ones((50, 3))])
def test_nothing_to_split_gives_one_group(x, metric):
    space = space_of(x, metric)
    (only,) = suggestions(space, 0, metric == "euclidean")
    assert fit_of(space, only).labels.tolist() == [0] * len(x)


@pytest.mark.parametrize("metric", ["manhattan", "cosine"])
def test_other_metrics_get_only_methods_that_take_them(metric):
    x, truth = make_blobs(200, centers=[(9, 0, 0), (0, 9, 0), (0, 0, 9)], random_state=0)
    space = space_of(x, metric)
    found = suggestions(space, 0, False)
    assert not any(METHODS[s.method].euclidean_only(s.values) for s in found)
    assert ari(fit_of(space, found[0]).labels, truth) == 1


def test_large_data_is_judged_by_a_sample_and_says_so(monkeypatch):
    monkeypatch.setattr(suggest, "SAMPLE", 400)
    x, truth = make_moons(4000, noise=0.05, random_state=0)
    best, fit = first(x)
    assert best.reason.startswith("In a seeded sample of 400 rows: 2 dense groups")
    assert len(fit.labels) == 4000
    assert ari(fit.labels, truth) > 0.98


def test_it_goes_to_a_worker_and_reports_progress():
    store.forget("test")
    space, seen = space_of(BLOBS[::2]), []
    with quick(), pytest.raises(Pending):
        suggestions(space, 0, True)
    with reporting(lambda stage, fraction: seen.append((stage, fraction))):
        suggestions(space, 0, True)
    assert seen[-1] == ("Comparing clusterings", 1)


def test_separation_rewards_gaps_and_not_noise():
    space = space_of(BLOBS)
    far_out = np.linalg.norm(BLOBS - 8 * HALVES[:, None], axis=1) > 1
    whole = valleys(space, HALVES).separation
    assert whole > 0.8
    assert valleys(space, np.where(far_out, -1, HALVES)).separation < whole / 2
    assert valleys(space, (BLOBS[:, 0] > BLOBS[:, 1]).astype(int)).separation < 0.1


def test_slicing_a_group_does_not_refine_it():
    space = space_of(BLOBS)
    assert refines(space, HALVES, np.zeros(200, int))
    assert not refines(space, HALVES * 2 + (BLOBS[:, 0] > BLOBS[:, 1]), HALVES)
