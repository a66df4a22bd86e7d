"""Has the data any gaps, and do they run between the clusters?"""

import numpy as np
import pytest
from bare_spaces import blobs, correlated, rng, space_of
from helpers import link
from scipy.stats import spearmanr
from sklearn.cluster import KMeans
from sklearn.datasets import make_moons
from sklearn.preprocessing import scale

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.evaluate.evidence import gaps, matched, null
from clusterdeck.compute.evaluate.evidence.borders import set_apart
from clusterdeck.compute.evaluate.evidence.null import verdict
from clusterdeck.compute.scoring.fit import Fit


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
