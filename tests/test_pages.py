"""Every page on awkward data, without a browser."""

import json

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from flask import Flask
from helpers import drawn, link, on, stored, two_blobs

from clusterdeck.components.charts import colouring, dendrogram
from clusterdeck.components.charts.figures import MUTED, colour
from clusterdeck.components.page import View, to_json
from clusterdeck.components.server.drawing import Request, draw
from clusterdeck.compute.engine import steps
from clusterdeck.compute.evaluate.suggest import granularity, ranking
from clusterdeck.compute.methods import hierarchical
from clusterdeck.compute.scoring import scores
from clusterdeck.pages import PAGES, explore, kmeans, projection
from clusterdeck.pages import dendrogram as dendrogram_page

RANDOM = np.random.default_rng(0)
CASES = {
    "eleven rows": lambda: "data=eleven-points&row=3&branch=1",
    "3-D": lambda: "data=iris&map=pca&map.dims=3&row=3&gmm.draw=20&color=species",
    "all noise": lambda: (
        "data=six-points&dbscan.eps=0.001&hdbscan.min_cluster_size=50&color=silhouette&branch=900"
    ),
    "two rows": lambda: on([[1, 2], [3, 5]], "color=neighbours").settings.query,
    "identical": lambda: on(np.ones((12, 2))).settings.query,
    "one column": lambda: on(two_blobs()[:40, 0], "color=x0&row=1").settings.query,
    "categories": lambda: (
        f"data={stored(pd.DataFrame(RANDOM.choice(list('abc'), (40, 2)), columns=['<b>', '%{x}']))}&map=pca"
    ),
    "dust": lambda: (
        "data=moons&method=dbscan&dbscan.min_samples=1&dbscan.eps=0.04&kmeans.k=70&hierarchical.k=90&gmm.k=1"
    ),
}


@pytest.mark.parametrize("page", [page for page in PAGES if page.listed], ids=lambda page: page.path)
@pytest.mark.parametrize("case", CASES)
def test_pages_draw_valid_figures(page, case, caplog):
    slots = drawn(page, CASES[case]())
    assert not caplog.records and not [name for name, text in slots.items() if '"failure"' in text]
    for name, text in slots.items():
        if name.startswith("graph:") and text != "null" and case in ("eleven rows", "3-D"):
            go.Figure(json.loads(text))


def test_a_bad_value_is_named_beside_its_control():
    slots = drawn(kmeans.PAGE, "data=moons&kmeans.k=400&seed=x&colour=red")
    assert "only 180 rows" in slots["control-1"] and "not a valid seed" in slots["control-seed"]
    assert "Did you mean color" in slots["notices"]


@pytest.mark.parametrize(
    ("points", "linkage"),
    [(RANDOM.normal(size=(3000, 10)), "single"), (np.vstack([two_blobs(), np.zeros((1500, 2))]), "ward")],
)
def test_deep_trees_are_drawn_in_the_colours_of_the_map(points, linkage):
    analysis = on(points, f"method=hierarchical&hierarchical.linkage={linkage}&hierarchical.k=4")
    tree = hierarchical.dendrogram(analysis.clustering.space, linkage)
    joints = dendrogram.branches(analysis, tree, 2 * len(points) - 2)[0][-1]
    for (_, changes), shade in zip(joints["meta"]["shapes"], joints["marker"]["color"], strict=True):
        clusters = set(analysis.clustering.fit.labels[tree.rows(changes["branch"])].tolist())
        assert shade == (colour(*clusters) if len(clusters) == 1 else MUTED)


def test_kmeans_boundaries_lie_between_the_two_nearest_centres():
    centres = link("data=moons&method=kmeans&kmeans.k=6").clustering.fit.detail
    ends = kmeans.boundaries(centres, 10).reshape(-1, 2)
    nearest = np.sort(np.linalg.norm(ends[:, None] - centres, axis=2))
    assert len(ends) >= 10 and nearest[:, 0] == pytest.approx(nearest[:, 1])


def test_the_first_candidate_is_drawn_before_the_ranking_ends():
    address, jobs = Request(search=f"data={stored(two_blobs() * 3)}"), []
    with Flask(__name__).test_request_context():
        ranking.early(link(address.search).clustering.question)
        with steps.quick():
            early = draw(explore.PAGE, address, jobs.append)
        assert "first candidate" in str(early) and "graph:map" in early["slots"]
        assert [job.step for job in jobs] == [ranking.best, granularity.levels, ranking.suggestions]
        assert "first candidate" not in str(draw(explore.PAGE, address, pytest.fail))


def test_work_that_was_stopped_is_said_even_if_the_page_can_do_without_it():
    analysis = on(RANDOM.normal(size=(50, 2)), "method=kmeans&kmeans.k=2")
    stopped = {
        scores.row_silhouettes.call(analysis.clustering.space, analysis.clustering.call).key: (
            "Cancelled.",
            "",
            "",
            {},
        )
    }
    assert analysis.clustering.fit.clusters == 2
    with Flask(__name__).test_request_context(), steps.quick(0):
        result = draw(
            explore.PAGE, Request(search=str(analysis.settings.query), stopped=stopped), pytest.fail
        )
    assert "Part of this page is missing. Cancelled." in result["slots"]["notices"][1]


def test_thumbnails_of_linkages_that_keep_every_pair_come_from_a_stated_sample(monkeypatch):
    merged, real = [], hierarchical.dendrogram.function
    monkeypatch.setattr(
        hierarchical.dendrogram,
        "function",
        lambda space, how: merged.append((how, len(space))) or real(space, how),
    )
    monkeypatch.setattr(dendrogram_page, "THUMBNAIL_ROWS", 100)
    slots = drawn(
        dendrogram_page.PAGE, on(RANDOM.normal(size=(300, 2)), "hierarchical.linkage=average").settings.query
    )
    assert dict(merged) == {"average": 300, "ward": 300, "single": 300, "complete": 100}
    assert slots["panel-linkages-bottom"].count("sample of 100 rows") == 1


def test_maps_under_other_settings_show_their_own_clusters_where_the_embedding_is_clustered():
    analysis = link("data=no-clusters&space=umap&method=hdbscan&hdbscan.min_cluster_size=5")
    shown = to_json(projection.multiples(View(analysis)).bottom)
    other = analysis.changed({"umap.n_neighbors": 5, "umap.min_dist": 0.0}).clustering.fit
    assert other.clusters != analysis.clustering.fit.clusters and f"{other.clusters} clusters" in shown
    assert "same clusters" not in shown


def test_no_value_of_a_column_hides_another():
    values = np.repeat([0.0, 4, 5, 6, 10], [3, 20, 50, 20, 3])
    drawn = [values[group.positions[0]] for group in colouring.measure(values, "").groups]
    assert [abs(value - 5) for value in drawn] == [0, 1, 1, 5, 5]
    groups = colouring.categories(np.repeat([0, 1], [2, 30]), ["a", "b"], "").groups
    assert [(group.name, group.rank) for group in groups] == [("b", 2), ("a", 1)]


def answer(page, search):
    with Flask(__name__).test_request_context():
        return draw(page, Request(search=search), pytest.fail)


@pytest.mark.parametrize("colour", ["outlier_score", "role", "entropy", "probability_7"])
def test_another_methods_measure_gives_way_to_the_clusters(colour):
    drawing = answer(kmeans.PAGE, f"data=moons&color={colour}")
    assert "color" not in drawing["search"] and "to colour by" not in str(drawing["slots"])
    assert "to colour by" in str(answer(kmeans.PAGE, f"data=moons&color={colour}s")["slots"])


def test_the_framing_stays_in_the_link_and_out_of_the_drawing():
    plain, framed = (
        answer(kmeans.PAGE, f"data=moons{more}") for more in ("", "&zoom=map:0,1,0,1&isolate=map:1")
    )
    assert framed["slots"] == plain["slots"]
    assert all(framed[key] == f"{plain[key]}&zoom=map:0,1,0,1&isolate=map:1" for key in ("search", "pinned"))


def test_a_damaged_selection_is_named_and_the_page_is_drawn():
    slots = answer(kmeans.PAGE, "data=moons&select=rows.eNpjY")["slots"]
    assert "selection in this link is damaged" in slots["notices"][1] and "ready" in slots["panel-map"][1]


@pytest.mark.parametrize(("k", "told"), [(40, False), (70, True)])
def test_the_silhouette_plot_says_when_it_leaves_clusters_out(k, told):
    shown = kmeans.profile(View(link(f"data=moons&method=kmeans&kmeans.k={k}")))
    assert len(shown.figure["data"]) == 40
    assert (f"40 largest of {k} clusters" in to_json(shown.bottom)) == told


@pytest.mark.parametrize("k", [3, 50])
def test_the_ticks_of_k_thin_out_when_the_k_in_use_lies_past_the_sweep(k):
    figure = kmeans.over_k("inertia", View(link(f"data=moons&method=kmeans&kmeans.k={k}"))).figure
    assert 10 <= max(k, 12) / figure["layout"]["xaxis"]["dtick"] <= 13
