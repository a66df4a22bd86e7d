"""A mixture's checked probabilities: how often they are right, what follows them, and who pays for them."""

from itertools import product

import numpy as np
import pytest
from helpers import link, on, said
from scipy.optimize import linear_sum_assignment
from scipy.special import softmax
from scipy.stats import entropy
from sklearn.datasets import load_breast_cancer, load_iris, load_wine, make_blobs
from sklearn.metrics.cluster import contingency_matrix

from clusterdeck.compute.engine.steps import quick
from clusterdeck.compute.export.labels import labelled
from clusterdeck.compute.methods import gmm
from clusterdeck.compute.methods.gmm import left_out

CANCER = "data=breast-cancer&method=gmm&gmm.k=2&scale=standard&map=pca"


def planted(n, d, k, apart, seed):
    """Rows of k unit Gaussians whose neighbouring centres are `apart`, each row's group, and the centres."""
    random = np.random.default_rng(seed)
    if k <= d:
        centres = np.linalg.qr(random.normal(size=(d, d)))[0][:k] * apart / np.sqrt(2)
    else:
        angles = np.arange(k) * 2 * np.pi / k
        centres = np.column_stack([np.cos(angles), np.sin(angles)]) * apart / 2 / np.sin(np.pi / k)
    groups = random.integers(k, size=n)
    return centres[groups] + random.normal(size=(n, d)), groups, centres


def matched(labels, truth):
    """Each row's label, as the true group that its cluster stands for."""
    return linear_sum_assignment(contingency_matrix(labels, truth), maximize=True)[1][labels]


def measured(n, d, k, apart, shape, seed):
    """The share of rows that are right, and the mean confidence, checked and fitted."""
    x, groups, _ = planted(n, d, k, apart, seed)
    found = on(x, f"method=gmm&gmm.k={k}&gmm.covariance={shape}").clustering
    right = matched(found.fit.labels, groups) == groups
    return right.mean(), found.fit.confidence.mean(), found.plain.confidence.mean()


@pytest.mark.parametrize(
    "case",
    [
        (1000, 2, 2, 2, "full"),
        (1000, 2, 4, 3, "spherical"),
        (1000, 10, 4, 3, "full"),
        (600, 30, 2, 3, "full"),
        (600, 30, 4, 3, "diag"),
        (300, 50, 3, 5, "full"),
        (600, 50, 2, 3, "tied"),
        (2000, 50, 2, 3, "full"),
        (12_000, 5, 3, 2.5, "full"),
    ],
    ids=str,
)
def test_mean_confidence_is_the_share_that_is_right(case):
    right, checked, _ = np.mean([measured(*case, seed) for seed in range(3)], axis=0)
    assert checked == pytest.approx(right, abs=0.03)


@pytest.mark.parametrize(
    ("name", "load", "k"),
    [("iris", load_iris, 3), ("wine", load_wine, 3), ("breast-cancer", load_breast_cancer, 2)],
)
def test_on_real_tables_the_wrong_rows_are_the_less_certain(name, load, k):
    found, truth = link(f"data={name}&method=gmm&gmm.k={k}&scale=standard").clustering, load().target
    right, confidence = matched(found.fit.labels, truth) == truth, found.fit.confidence
    assert confidence.mean() == pytest.approx(right.mean(), abs=0.04)
    assert (confidence[~right] < 0.9).mean() > 4 * (confidence[right] < 0.9).mean() > 0


def test_each_row_is_near_its_true_probability():
    x, groups, centres = planted(600, 30, 2, 3, 0)
    found = on(x, "method=gmm&gmm.k=2").clustering
    true = softmax(-0.5 * np.square(x[:, None] - centres).sum(axis=2), axis=1)
    true = true[np.arange(len(x)), matched(found.fit.labels, groups)]
    checked, fitted = (np.square(fit.confidence - true).mean() for fit in (found.fit, found.plain))
    assert checked < 0.7 * fitted


def test_small_groups_that_kmeans_misses_are_not_doubted():
    x, groups = make_blobs([3000, 100, 50], 10, cluster_std=[3, 1, 1], random_state=1)
    fit = on(x, "method=gmm&gmm.k=3").clustering.fit
    assert (fit.labels == groups).all() and fit.confidence.mean() > 0.99


def test_the_labels_stay_and_all_else_follows_the_certainty():
    checked, fitted = link(CANCER), link(f"{CANCER}&gmm.certainty=fitted")
    assert checked.clustering.call == fitted.clustering.call
    assert labelled(checked)["cluster"].equals(labelled(fitted)["cluster"])
    assert checked.clustering.fit.scores == fitted.clustering.fit.scores
    for analysis in (checked, fitted):
        table = labelled(analysis)
        shares = table[["probability_0", "probability_1"]].to_numpy()
        assert shares.sum(axis=1) == pytest.approx(1)
        own = shares[np.arange(len(table)), table["cluster"].to_numpy(int)]
        assert table["confidence"].to_numpy() == pytest.approx(own, abs=1e-6)
        assert table["entropy"].to_numpy() == pytest.approx(entropy(shares, base=2, axis=1), abs=1e-5)
        assert f"{(own < 0.9).sum()} rows have a confidence under 0.9" in said(analysis)
    assert (checked.clustering.fit.confidence < 0.9).sum() > 20
    assert "saturate" in said(fitted) and "saturate" not in said(checked)


def test_only_the_fit_on_show_is_checked(monkeypatch):
    monkeypatch.setattr(left_out, "probabilities", lambda *_: pytest.fail("It was checked."))
    found = link("data=stretched&method=gmm&gmm.max_k=4&seed=71").clustering
    assert found.grid.table() and found.scores["ari"] > 0.9 and found.stability and found.suggestions
    assert found.profiles([0])
    with pytest.raises(pytest.fail.Exception):
        _ = found.fit


def test_the_threshold_refits_nothing():
    analysis = link(CANCER)
    before = analysis.clustering.fit.confidence
    with quick(0):
        assert (analysis.changed({"gmm.threshold": 0.6}).clustering.fit.confidence == before).all()


def test_many_rows_need_less_refitting():
    assert left_out.plan(np.array([300, 300]), 991) == left_out.Plan(3, 450)
    assert left_out.plan(np.array([500_000, 500_000]), 11) == left_out.Plan(1, 5000)
    assert left_out.plan(np.array([999_900, 100]), 11) == left_out.Plan(1, 750_000)


@pytest.mark.parametrize("shape", gmm.SHAPES)
@pytest.mark.parametrize(
    ("points", "k"),
    [([[0, 1], [1, 0], [5, 5]], 3), ([[0, 0], [1, 1]] * 10, 4), (np.eye(6, 40), 2)],
    ids=["3", "copies", "wide"],
)
def test_too_few_rows_still_get_probabilities(points, k, shape):
    fit = on(points, f"method=gmm&gmm.k={k}&gmm.covariance={shape}").clustering.fit
    assert sum(fit.columns[f"probability_{c}"] for c in range(k)) == pytest.approx(1)
    assert np.isfinite(fit.columns["entropy"]).all()


if __name__ == "__main__":  # the table in docs/gmm.md
    grid = product((300, 2000), (2, 10, 30, 50), (2, 4), (2, 3, 4), gmm.SHAPES)
    cases = np.array([measured(*case, seed) for seed, case in enumerate(grid, 1000)])
    for low, high in ((0.9, 1.1), (0.8, 0.9), (0, 0.8), (0, 1.1)):
        some = cases[(cases[:, 0] >= low) & (cases[:, 0] < high)]
        gaps = some[:, 1:] - some[:, :1]
        print(f"right from {low} to {min(high, 1)}: {len(some)} cases; checked, fitted:", end=" ")
        print("bias", gaps.mean(axis=0).round(3), "gap", abs(gaps).mean(axis=0).round(3), end=" ")
        print("within 0.03", (abs(gaps) <= 0.03).mean(axis=0).round(2))
