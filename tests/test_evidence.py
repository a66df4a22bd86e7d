import hashlib

import numpy as np
import pytest
from flask import Flask
from helpers import link, stored
from scipy.cluster.hierarchy import linkage
from scipy.stats import spearmanr
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_moons
from sklearn.preprocessing import scale
from threadpoolctl import threadpool_limits

from clusterdeck.components.export.markup import markup
from clusterdeck.components.export.report import report
from clusterdeck.components.notebook.overview import overview
from clusterdeck.components.page import View
from clusterdeck.components.panels import evidence
from clusterdeck.components.server.drawing import Request, draw
from clusterdeck.compute.engine.steps import Pending, quick, reporting, step
from clusterdeck.compute.evaluate.evidence import gaps, matched, null
from clusterdeck.compute.evaluate.evidence.borders import set_apart
from clusterdeck.compute.evaluate.evidence.conclusion import conclude
from clusterdeck.compute.evaluate.evidence.null import verdict
from clusterdeck.compute.evaluate.evidence.stability import (
    FOLDS,
    RUNS,
    STABLE,
    best_matches,
    drawn_rows,
    resample,
    stability,
)
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space
from clusterdeck.pages import explore

ARRAYS = {}


@pytest.fixture(autouse=True, scope="module")
def one_thread():
    """Hundreds of tiny k-means fits crawl when their threads have to wait for a core."""
    with threadpool_limits(1):
        yield


@step("Test points", lambda name: 0)
def points(name):
    return ARRAYS[name]


def space_of(x, metric="euclidean"):
    x = np.ascontiguousarray(x, dtype=float)
    name = f"{x.shape} {hashlib.sha256(x.tobytes()).hexdigest()}"
    ARRAYS[name] = x
    return Space(points.call(name), metric)


def rng(seed=0):
    return np.random.default_rng(seed)


def blobs(n=120):
    return rng().normal(size=(n, 2)) + np.where(np.arange(n)[:, None] % 2, [12, 0], [0, 12])


def items(**values):
    return tuple(sorted(values.items()))


SETTINGS = [
    ("kmeans", items(k=2)),
    ("gmm", items(k=2, covariance="full", threshold=0.9)),
    ("hierarchical", items(linkage="ward", k=2)),
    ("hierarchical", items(linkage="average", k=2)),
    ("hierarchical", items(linkage="single", height=4.0)),
    ("dbscan", items(eps=3.0, min_samples=2)),
    ("hdbscan", items(min_cluster_size=20, min_samples=2, selection="eom")),
]

# Stability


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


# Is there any cluster at all?


def test_valley_by_hand():
    apart = np.append(np.linspace(0, 1, 30), np.linspace(9, 10, 50))
    assert gaps.valley(apart) == pytest.approx(np.sqrt(2 * 30 + 0.75) - np.sqrt(0.75))
    assert gaps.valley(np.linspace(0, 1, 5000) ** 3) < 0.5


def test_neck_of_a_clean_split_is_its_smaller_side():
    x = rng().normal(size=(100, 3)) + 1000 * (np.arange(100) < 30)[:, None]
    assert gaps.neck(x, "euclidean") == pytest.approx(30 / gaps.LEAK)


def test_matched_data_keeps_correlation_and_answers_but_not_groups():
    shared = rng().normal(size=(1000, 1)) + rng(1).normal(size=(1000, 3)) / 2
    x = np.column_stack([shared[:, 0] + 8 * (shared[:, 0] > 0), np.exp(shared[:, 1]), shared[:, 2] > 0.5])
    drawn = matched.OneGroup(x, rng(2)).draw()
    np.testing.assert_allclose(spearmanr(drawn)[0], spearmanr(x)[0], atol=0.06)
    assert set(drawn[:, 2]) == {0, 1}
    assert drawn[:, 2].mean() == pytest.approx(x[:, 2].mean(), abs=0.05)
    assert gaps.valley(drawn[:, 0]) < 5 < gaps.valley(x[:, 0])


@pytest.mark.parametrize(
    ("name", "answer"),
    [("no-clusters", "none"), ("six-points", "unclear")]
    + [(name, "clusters") for name in ("digits", "iris", "wine", "moons", "rings")],
)
def test_built_in_data(name, answer):
    space = link(f"data={name}").clustering.space
    found = verdict(space, 42)
    assert found.answer == answer
    assert found.example.shape == np.unique(space.x, axis=0).shape
    assert answer != "clusters" or found.real > found.nulls.max()


def correlated(n, d):
    return rng().normal(size=(n, 1)) + rng(1).normal(size=(n, d)) / 2


ONE_GROUP = {
    "survey": rng().integers(1, 6, (200, 4)),
    "polarised survey": rng().choice(5, (200, 6), p=[0.42, 0.06, 0.04, 0.06, 0.42]),
    "related yes or no": correlated(300, 20) > 0,
    "a binary column": np.column_stack([rng().normal(size=(300, 2)), rng(1).random(300) < 0.5]),
    "a category": np.column_stack([rng().normal(size=300), np.eye(3)[rng(1).integers(3, size=300)]]),
    "copies": np.repeat(rng().normal(size=(100, 2)), [80] + [5] * 99, axis=0),
    "clipped": correlated(400, 3).clip(-1, 1),
    "mostly rounded": np.where(
        rng(2).random((600, 2)) < 0.95, (4 * correlated(600, 2)).round(), 4 * correlated(600, 2)
    ),
    "skewed": np.exp(correlated(300, 5)),
    "box": rng().random((300, 2)),
    "one column": rng().normal(size=(300, 1)),
    "more columns than rows": rng().normal(size=(40, 150)),
}


@pytest.mark.parametrize("name", ONE_GROUP)
def test_one_group_is_not_called_clusters(name):
    found = verdict(space_of(scale(ONE_GROUP[name].astype(float))), 0)
    assert found.answer != "clusters"
    assert np.isfinite([found.real, *found.nulls, *found.example.ravel()]).all()
    assert found.example.shape[1] == ONE_GROUP[name].shape[1]


@pytest.mark.parametrize("dims", [1, 30])
def test_a_split_in_one_column_is_found(dims):
    x = rng().normal(size=(200, dims))
    x[:60, 0] += 7
    assert verdict(space_of(scale(x)), 0).answer == "clusters"


def test_patterns_of_survey_answers_are_found():
    kinds = rng().choice([2, 4], (3, 12))[rng(1).integers(3, size=200)]
    x = (kinds + 0.7 * rng(2).normal(size=kinds.shape)).round().clip(1, 5)
    assert verdict(space_of(x), 0).answer == "clusters"


@pytest.mark.parametrize("metric", ["cosine", "manhattan"])
def test_verdict_under_other_metrics(metric):
    assert verdict(space_of(blobs(), metric), 0).answer == "clusters"
    assert verdict(space_of(rng().normal(size=(200, 5)), metric), 0).answer == "none"


def test_units_offsets_and_constant_columns_do_not_matter():
    plain = verdict(space_of(blobs()), 0)
    moved = verdict(space_of(np.column_stack([blobs() * 1000 + 1.7e9, np.ones(120)])), 0)
    assert (moved.answer, moved.real) == (plain.answer, pytest.approx(plain.real, rel=1e-3))
    assert np.abs(moved.example[:, :2] - 1.7e9).max() < 1e5


@pytest.mark.parametrize("x", [blobs(2), blobs(11), np.ones((50, 3)), np.eye(2)[np.arange(60) % 2]])
def test_too_few_different_rows_are_unclear(x):
    found = verdict(space_of(x), 0)
    assert (found.answer, found.nulls.size, found.example.shape[1]) == ("unclear", 0, x.shape[1])
    assert "too few" in found.text


def test_sampling_is_reported(monkeypatch):
    monkeypatch.setattr(null, "MOST_ROWS", 150)
    found = verdict(space_of(blobs(5000)), 0)
    assert (found.answer, len(found.example)) == ("clusters", 150)
    assert "150 of the 5,000 rows" in found.notes[0].text


@pytest.mark.parametrize(("check", "settings"), [(verdict, ()), (stability, SETTINGS[-1])])
def test_slow_checks_go_to_a_worker_and_report_progress(check, settings, tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    space, seen = space_of(blobs(401)), []
    with quick(), pytest.raises(Pending):
        check(space, *settings, 0)
    with reporting(lambda stage, fraction: seen.append(fraction)):
        check(space, *settings, 0)
    assert seen[1:] == sorted(seen[1:])
    assert seen[-1] == 1


def concluded(search):
    return link(search).clustering.evidence.conclusion


@pytest.mark.parametrize(
    ("search", "label"),
    [
        ("data=iris&kmeans.k=2", "Separate groups"),
        ("data=iris&kmeans.k=3", "Repeatable, partly separate"),
        ("data=iris&kmeans.k=10", "Mostly arbitrary cuts"),
        ("data=iris&method=column", "Partly separate"),
        ("data=moons&dbscan.eps=0.22&dbscan.min_samples=6", "Separate groups"),
        ("data=moons&kmeans.k=2", "Repeatable, but off the gaps"),
        ("data=moons&kmeans.k=1", "No split to judge"),
        ("data=moons&dbscan.eps=0.001&dbscan.min_samples=6", "No split to judge"),
        ("data=stretched&gmm.k=3&gmm.covariance=full", "Separate groups"),
        ("data=no-clusters&kmeans.k=4", "Arbitrary cuts"),
        ("data=six-points&kmeans.k=2", "Too few rows to tell"),
    ],
)
def test_the_verdict_is_about_the_result(search, label):
    assert concluded(search).label == label


@pytest.mark.parametrize(
    "x", [correlated(300, 5), np.exp(correlated(300, 2) / 2), rng().normal(size=(300, 1))]
)
def test_a_cloud_that_is_cut_in_the_same_place_is_repeatable_and_no_more(x):
    found = concluded(f"data={stored(x)}&kmeans.k=2")
    assert found.kind == "repeatable" and "may be segments of one cloud" in found.text


def apart(x, labels):
    """For clusters that are given as labels."""
    return set_apart(space_of(x), given.call(tuple(map(int, labels))), 0).tolist()


@step("Test labels", lambda labels: 0)
def given(labels):
    return Fit(np.array(labels))


@pytest.mark.parametrize("dims", [1, 2, 40])
def test_halves_of_a_group_are_not_set_apart_though_another_group_is(dims):
    x = rng().normal(size=(240, dims))
    x[:80, 0] += 12
    assert apart(x, np.where(x[:, 0] > 6, 0, 1 + (x[:, -1] > 0))) == [True, False, False]


def test_a_cut_through_thin_arms_is_no_gap():
    x, moon = make_moons(600, noise=0.07, random_state=0)
    x = scale(x)
    assert apart(x, moon) == [True, True]
    assert apart(x, KMeans(2, random_state=0).fit_predict(x)) == [False, False]


def test_calling_a_border_noise_makes_no_gap():
    x = rng().normal(size=(600, 2))
    x[:200, 0] += 12
    labels = np.select([x[:, 0] > 6, x[:, 1] > 0.5, x[:, 1] < -0.5], [0, 1, 2], -1)
    assert apart(x, labels) == [True, False, False]


@pytest.mark.parametrize(
    ("sizes", "parted", "stable", "start", "words"),
    [
        ([50] * 4, [1, 0, 0, 0], [0.9, 0.4, 0.4, 0.4], "Mostly arbitrary", "3 of the 4 dissolve"),
        ([50] * 2, [1, 1], [0.4, 0.4], "Apart, but not repeatable", "both dissolve"),
        ([50] * 2, [1, 1], [0.6, 0.9], "Separate groups", "none dissolves"),
        ([98, 2], [0, 0], [1, 1], "No split", "nearly all"),
        ([90, 4, 3, 3], [0, 1, 1, 1], [1] * 4, "Repeatable, partly", "3 of the 4 clusters apart"),
    ],
)
def test_mixed_evidence_is_told_as_it_is(sizes, parted, stable, start, words):
    text = conclude("clusters", np.array(sizes), np.array(parted, bool), np.array(stable)).text
    assert text.startswith(start) and words in text


def drawing(search, idle):
    """The map's top, whether more may come, and the jobs that were started."""
    submitted = []
    with Flask(__name__).test_request_context():
        found = draw(explore.PAGE, Request(search=search, idle=idle), submitted.append)
    return found["slots"]["panel-map-top"][1], found["extras"], submitted


def test_a_cheap_verdict_waits_until_the_page_rests():
    search = f"data={stored(blobs(402))}&method=kmeans&kmeans.k=2"
    top, extras, submitted = drawing(search, idle=False)
    assert "Are they real?" in top and extras and not submitted
    with quick():
        top, extras, (job,) = drawing(search, idle=True)
    assert extras and job.step is verdict
    assert "Separate groups" in drawing(search, idle=True)[0]
    top, extras, _ = drawing(search, idle=False)
    assert "Separate groups" in top and not extras


def test_a_dear_verdict_waits_to_be_asked_for_and_is_then_kept():
    analysis = link(f"data={stored(blobs(122))}&kmeans.k=2")
    view = View(analysis, spare_seconds=0)
    assert evidence.unasked(view) is None and not view.extras
    assert analysis.clustering.evidence.conclusion == evidence.unasked(view)


def test_a_lesson_does_not_give_the_verdict_away():
    assert evidence.unasked(View(link("data=moons&kmeans.k=2&lesson=maps"))) is None


@pytest.mark.parametrize("asked", ["", "&evidence=1"])
def test_the_report_and_the_notebook_give_the_same_sentence_once(asked):
    analysis = link(f"data=moons&kmeans.k=2{asked}")
    said = markup(evidence.sentence(analysis.clustering.evidence.conclusion))
    assert report(analysis).count(said) == overview(analysis).count(said) == 1
