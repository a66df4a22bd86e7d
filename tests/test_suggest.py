from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from helpers import link, on, said
from sklearn.datasets import make_blobs, make_moons

from clusterdeck.compute.analysis import links
from clusterdeck.compute.engine import store
from clusterdeck.compute.engine.steps import Pending, quick, reporting, step
from clusterdeck.compute.evaluate.suggest import communities, ranking, shapes
from clusterdeck.compute.evaluate.suggest.candidates import can_lead
from clusterdeck.compute.evaluate.suggest.ranking import Question
from clusterdeck.compute.evaluate.suggest.valleys import refines, valleys
from clusterdeck.compute.export.summary import summary
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring.fit import Fit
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


def suggestions(space, seed, euclidean):
    return ranking.suggestions(Question(space, seed, euclidean))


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
    for shape in [(300, 5), (300, 30), (600, 100)]:
        assert first(random.normal(size=shape) * np.linspace(1, 3, shape[1]))[1].clusters == 1


def test_rounded_values_do_not_become_clusters():
    space = space_of(np.random.default_rng(0).normal(size=(300, 2)).round())
    found = suggestions(space, 0, True)
    assert not any(fit_of(space, s).flags.get("collapsed") for s in found)
    assert fit_of(space, found[0]).clusters <= 5
    assert "that touch" in found[0].reason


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
    monkeypatch.setattr(shapes, "SAMPLE", 400)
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


@pytest.mark.parametrize(
    ("name", "least"), [("digits", 0.8), ("breast-cancer", 0.7), ("wine", 0.85), ("iris", 0.7)]
)
def test_real_tables_get_near_their_known_labels(name, least):
    assert link(f"data={name}&method=auto").clustering.scores["ari"] > least


def families():
    """Three families of three groups each, in 12 columns."""
    random = np.random.default_rng(0)
    centres = np.repeat(random.normal(size=(3, 12)) * 5, 3, axis=0) + random.normal(size=(9, 12)) * 1.5
    return make_blobs(900, centers=centres, random_state=0)


def test_levels_run_from_coarse_to_fine_and_hold_the_first_answer():
    x, truth = families()
    analysis = on(x, "scale=none")
    listed = summary(analysis)["levels"]
    assert [level["level"] for level in listed] == ["coarse", "medium", "fine"]
    assert listed[0]["clusters"] < listed[1]["clusters"] < listed[2]["clusters"]
    assert links.resolved(analysis) in [level["settings"] for level in listed]
    scores = []
    for level in listed:
        with quick(0):  # they are fitted already
            chosen = analysis.changed({"level": level["level"]})
            assert chosen.clustering.plain.clusters == level["clusters"]
        assert links.resolved(chosen) == level["settings"] and "level" not in str(links.pinned(chosen))
        scores.append(ari(chosen.clustering.fit.labels, truth))
    assert max(scores) > 0.95


@pytest.mark.parametrize("data", ["digits", "moons-outliers", "no-clusters", "wine&metric=manhattan"])
@pytest.mark.parametrize(("groups", "counts"), [("5", {5}), ("4-6", {4, 5, 6}), ("1", {1})])
def test_groups_gives_that_many_with_every_row_in_one(data, groups, counts):
    fit = link(f"data={data}&groups={groups}").clustering.fit
    assert fit.clusters in counts and fit.noise == 0


@pytest.mark.parametrize(
    ("groups", "said"),
    [("0", "not a valid"), ("few", "such as 5 or 4-6"), ("4.5", "not a valid"), ("7", "only 6 rows")],
)
def test_groups_that_cannot_be_had_are_refused(groups, said):
    with pytest.raises(Problem, match=said):
        _ = link(f"data=six-points&groups={groups}").clustering.fit


def test_groups_beside_a_chosen_method_is_said_to_be_unused():
    assert "“groups” is not used" in said(link("data=iris&kmeans.k=2&groups=5"))


@pytest.mark.parametrize("name", ["moons", "wine", "varied-density", "digits"])
def test_each_methods_auto_is_its_suggestion(name):
    analysis = link(f"data={name}&method=auto")
    for one in analysis.clustering.suggestions:
        assert analysis.changed({"method": one.method}).clustering.resolved == one.values


@pytest.mark.parametrize("more", ["", "&dbscan.min_samples=5"])
def test_dbscan_finds_eight_blobs_among_many_rows(more):
    x, _ = make_blobs(40_000, centers=[(i % 4 * 9, i // 4 * 9) for i in range(8)], random_state=0)
    assert on(x, f"method=dbscan{more}").clustering.fit.clusters == 8


@pytest.mark.parametrize("name", ["moons", "wine"])
def test_dbscan_finds_two_groups_on_small_sets(name):
    assert link(f"data={name}&method=dbscan").clustering.fit.clusters == 2


def test_a_giant_with_crumbs_and_the_top_of_a_column_as_noise_cannot_lead():
    space, top = space_of(BLOBS), BLOBS[:, 0] > np.quantile(BLOBS[:, 0], 0.95)
    assert can_lead(space, Fit(HALVES))
    assert can_lead(space, Fit(np.where(np.arange(200) % 20, HALVES, -1)))
    assert not can_lead(space, Fit(np.where(top, -1, HALVES)))
    assert not can_lead(space, Fit(np.repeat([0, 1, 2], [192, 4, 4])))


def test_leiden_is_carried_from_a_sample_to_all_rows(monkeypatch):
    monkeypatch.setattr(communities, "SAMPLE", 600)
    digits = link("data=digits&method=auto&seed=3").clustering
    assert digits.suggested.reason.startswith("In a seeded sample of 600 rows")
    assert digits.method.name == "leiden" and len(digits.fit.labels) == 1797
    assert digits.scores["ari"] > 0.75
    for one in digits.suggestions:
        assert link(f"data=digits&method={one.method}&seed=3").clustering.resolved == one.values
