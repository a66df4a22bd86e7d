"""The verdict that the checks add up to, and when pages work it out."""

import numpy as np
import pytest
from bare_spaces import blobs, correlated, items, rng, space_of
from flask import Flask
from helpers import link, stored

from clusterdeck.components.export.markup import markup
from clusterdeck.components.export.report import report
from clusterdeck.components.notebook.overview import overview
from clusterdeck.components.page import View
from clusterdeck.components.panels import evidence
from clusterdeck.components.server.drawing import Request, draw
from clusterdeck.compute.engine.steps import Pending, quick, reporting
from clusterdeck.compute.evaluate.evidence.conclusion import conclude
from clusterdeck.compute.evaluate.evidence.null import verdict
from clusterdeck.compute.evaluate.evidence.stability import (
    stability,
)
from clusterdeck.pages import explore

HDBSCAN = "hdbscan", items(min_cluster_size=20, min_samples=2, selection="eom")


@pytest.mark.parametrize(("check", "settings"), [(verdict, ()), (stability, HDBSCAN)])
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
