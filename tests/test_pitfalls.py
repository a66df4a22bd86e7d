"""Ordinary inputs on which the libraries go wrong."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, TWO, link, on, said, stored, two_blobs

from clusterdeck.compute.analysis import maps
from clusterdeck.compute.export import labels
from clusterdeck.compute.methods import gmm
from clusterdeck.compute.problem import Problem

B = two_blobs()


@pytest.fixture
def random():
    return np.random.default_rng(0)


def test_copies_of_a_row_leave_the_other_strengths_alone():
    settings = "method=hdbscan&hdbscan.min_cluster_size=10&hdbscan.min_samples=10"
    plain, copied = on(B, settings).clustering.fit, on(np.vstack([B, [B[0]] * 20]), settings)
    assert (
        copied.clustering.fit.clusters == 2
        and np.isfinite(copied.clustering.fit.columns["outlier_score"]).all()
    )
    assert np.abs(copied.clustering.fit.confidence[:200] - plain.confidence).mean() < 0.05
    assert "20 rows are duplicates" in said(copied)


def test_heavy_ties_are_pointed_out(random):
    assert "many distances tie" in said(
        on(random.integers(1, 6, (200, 4)), "method=hdbscan&hdbscan.min_cluster_size=5")
    )


def test_one_blob_is_explained(random):
    (note,) = on(
        random.normal(size=(100, 2)), "method=hdbscan&hdbscan.min_cluster_size=15&hdbscan.min_samples=15"
    ).clustering.fit.notes
    assert "No split into dense groups" in note.text and int(note.fix["hdbscan.min_cluster_size"]) < 15


def test_nan_and_inf_are_gaps_and_not_noise():
    x = B.copy()
    x[3, 0], x[150, 1] = np.nan, np.inf
    analysis = on(x, "method=kmeans&kmeans.k=2")
    assert (len(analysis.clustering.fit.labels), analysis.clustering.fit.noise) == (200, 0)
    assert "2 missing values imputed" in said(analysis) and "infinite" in said(analysis)


def test_a_huge_eps_needs_no_more_memory(random):
    search = on(random.random((50_000, 2)), "method=dbscan&dbscan.eps=2").settings.query
    code = (
        "import psutil, sys; from helpers import link; fit = link(sys.argv[1]).clustering.fit;"
        "print(fit.clusters, fit.noise, psutil.Process().memory_info().rss < 1e9)"
    )
    done = subprocess.run(
        [sys.executable, "-c", code, str(search)], cwd=ROOT / "tests", capture_output=True, text=True
    )
    assert done.stdout.split() == ["1", "0", "True"]


def test_a_large_offset_loses_no_precision():
    x = np.array([[0, 0], [0, 1], [0, 5]]) + 1.7e9
    assert on(x, "method=dbscan&dbscan.eps=2&dbscan.min_samples=1").clustering.fit.labels.tolist() == [
        0,
        0,
        1,
    ]


def test_an_id_is_left_out_with_a_way_to_undo(random):
    order = random.permutation(200)
    frame = pd.DataFrame({"n": np.arange(200), "a": B[order, 0], "b": B[order, 1], "label": TWO[order]})
    analysis = link(f"data={stored(frame)}&scale=none&method=kmeans&kmeans.k=2")
    assert analysis.clustering.scores["ari"] == 1
    (note,) = [note for note in analysis.notes if "id" in note.text.split()[-1]]
    assert set(analysis.changed(note.fix).data.roles.features) == {"n", "a", "b"}


def test_tied_heights_are_explained():
    analysis = on(np.arange(10), "method=hierarchical&hierarchical.linkage=single&hierarchical.k=3")
    assert analysis.clustering.fit.clusters == 1 and "heights tie" in said(analysis)


def test_a_cut_makes_the_merges_at_its_own_height():
    assert (
        on(
            [0, 1, 3, 7], "method=hierarchical&hierarchical.linkage=single&hierarchical.height=2"
        ).clustering.fit.clusters
        == 2
    )


def test_zero_rows_are_left_out_by_name_under_cosine():
    frame = pd.DataFrame({"name": [f"r{i}" for i in range(202)]}).assign(
        a=[0, 0, *B[:, 0]], b=[0, 0, *B[:, 1]]
    )
    analysis = link(
        f"data={stored(frame)}&scale=none&metric=cosine&method=hierarchical&hierarchical.linkage=average"
    )
    assert len(
        analysis.clustering.fit.labels
    ) == 200 and "no direction under cosine distance (r0, r1)" in said(analysis)
    assert labels.labelled(analysis)["cluster"].isna().tolist()[:3] == [True, True, False]


def test_a_mixture_fits_columns_and_their_total():
    fit = on(np.column_stack([B, B.sum(axis=1)]) * 1e6, "method=gmm&gmm.k=2").clustering.fit
    assert fit.sizes.tolist() == [100, 100] and not fit.flags["collapsed"]


def test_auto_passes_over_collapsed_mixtures(random):
    analysis = on(random.normal(size=(300, 2)).round(), "method=gmm")
    assert analysis.clustering.resolved["k"] < 4 and not analysis.clustering.fit.flags["collapsed"]
    assert "collapsed" in said(analysis) and analysis.changed({"gmm.k": 12}).clustering.fit.flags["collapsed"]


def test_auto_does_not_pick_the_edge_of_the_sweep():
    rows = [{"k": k, "bic": 1000 / k**2, "collapsed": False} for k in range(1, 13)]
    assert gmm.best_k(rows) == (3, True)


def test_work_that_cannot_fit_is_refused_before_it_starts(random):
    with pytest.raises(Problem, match="GB") as refusal:
        _ = on(random.random((900_000, 1)), "method=hierarchical&hierarchical.linkage=average").clustering.fit
    assert refusal.value.fix == {"sample": "10000"}


def test_identical_rows_share_a_place_on_umap(random):
    points = maps.draw(on(np.vstack([random.normal(size=(100, 4)), np.zeros((100, 4))]))).points
    assert len(np.unique(points[100:], axis=0)) == 1 and len(np.unique(points, axis=0)) == 101


@pytest.mark.parametrize("rows", [2, 4, 5, 6, 60])
@pytest.mark.parametrize("dims", [2, 3])
def test_umap_draws_every_row_of_tiny_tables_and_isolated_rows(random, rows, dims):
    x = random.normal(size=(rows, 4))
    x[0] += 1e6
    points = maps.draw(on(x, f"map.dims={dims}")).points
    assert points.shape == (rows, dims) and np.isfinite(points).all()
