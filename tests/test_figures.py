"""What the figures show: own units, heights that follow their rows, and trees cut low."""

import json
from base64 import b64decode

import numpy as np
import pandas as pd
import pytest
from helpers import drawn, link, on, stored
from scipy.spatial.distance import pdist

from clusterdeck.components.charts import colouring, dendrogram, scatter
from clusterdeck.components.charts.figures import colour
from clusterdeck.components.page import View
from clusterdeck.components.panels import results
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.segments import figure
from clusterdeck.compute.evaluate.profiles import Trait
from clusterdeck.compute.evaluate.rules import Rule
from clusterdeck.compute.methods import hierarchical
from clusterdeck.pages import dbscan, kmeans
from clusterdeck.pages import dendrogram as dendrogram_page

RANDOM = np.random.default_rng(0)
LONG = np.arange(120) % 2
ERUPTIONS = pd.DataFrame(
    {
        "minutes": RANDOM.normal(2 + 2.3 * LONG, 0.3),
        "waiting": RANDOM.normal(55 + 25 * LONG, 6),
        "litres": RANDOM.lognormal(7, 2, 120),
    }
)


def eruptions(search):
    return link(f"data={stored(ERUPTIONS)}&{search}")


@pytest.mark.parametrize("scale", ["standard", "robust", "minmax", "none"])
@pytest.mark.parametrize("dims", [2, 3])
def test_a_map_of_columns_is_in_their_units_and_keeps_the_clustered_distances(scale, dims):
    names = list(ERUPTIONS)[:dims]
    analysis = eruptions(f"features={','.join(names)}&scale={scale}&map.dims={dims}&method=kmeans&kmeans.k=2")
    shown = maps.draw(analysis)
    assert shown.axes == names and shown.points == pytest.approx(ERUPTIONS[names].to_numpy())
    layout = scatter.scatter(analysis, shown, colouring.clusters(analysis))["layout"]
    if scene := layout.get("scene"):
        lengths = [scene["aspectratio"][name] / np.ptp(scene[f"{name}axis"]["range"]) for name in "xyz"]
    else:
        lengths = [1, layout["yaxis"]["scaleratio"]]
    ratios = pdist(shown.points * lengths) / pdist(analysis.clustering.space.x)
    assert ratios == pytest.approx(ratios[0])


def test_centres_and_the_eps_circle_are_in_those_units_too():
    analysis, own = eruptions("features=minutes,waiting&method=kmeans&kmeans.k=2"), ERUPTIONS.iloc[:, :2]
    crosses = kmeans.overlay(View(analysis), maps.draw(analysis)).over[0]
    means = own.groupby(analysis.clustering.fit.labels).mean().to_numpy()
    assert points_of(crosses) == pytest.approx(means, rel=1e-5)
    analysis = eruptions("features=minutes,waiting&scale=standard&method=dbscan&dbscan.eps=0.4&row=7")
    circle = points_of(dbscan.overlay(View(analysis), maps.draw(analysis)).under[0])
    away = (circle - own.iloc[7].to_numpy()) / own.std(ddof=0).to_numpy()
    assert np.linalg.norm(away, axis=1) == pytest.approx(0.4, rel=1e-4)


def points_of(trace):
    return np.column_stack([np.frombuffer(b64decode(trace[n]["bdata"]), trace[n]["dtype"]) for n in "xy"])


def test_marks_on_a_log_axis_stand_where_such_rows_do():
    analysis = eruptions("features=litres,waiting&log=litres&scale=standard")
    shown, order = maps.draw(analysis), ERUPTIONS["litres"].argsort()
    litres, places = ERUPTIONS["litres"].to_numpy()[order], shown.points[order, 0]
    assert shown.axes == ["litres (log scale)", "waiting"] and {1e3, 1e4} <= {*shown.marks[0].values()}
    for place, value in shown.marks[0].items():
        assert np.searchsorted(places, place) == np.searchsorted(litres, value)


def test_a_walk_through_reads_its_scaled_axes_in_own_units():
    marks = scatter.own_axis(eruptions("features=minutes,waiting&scale=standard"), 1)
    own = ERUPTIONS["waiting"]
    assert np.array(marks["tickvals"]) * own.std(ddof=0) + own.mean() == pytest.approx(
        np.array(marks["ticktext"], float)
    )


def test_a_heat_map_is_as_high_as_its_rows_need():
    few, many = (
        results.truth(View(link(f"data=iris&method=kmeans&kmeans.k={k}"))).figure["layout"]["meta"]["height"]
        for k in (2, 11)
    )
    assert few < 100 and many >= 11 * 18


@pytest.mark.parametrize("opened", [0, 20])
def test_a_low_cut_shows_the_largest_clusters_and_counts_every_row(opened):
    analysis = link("data=digits&method=hierarchical&hierarchical.linkage=single&hierarchical.height=22")
    fit, tree = analysis.clustering.fit, hierarchical.dendrogram(analysis.clustering.space, "single")
    root = 2 * len(fit.labels) - 2 - opened
    drawing = dendrogram.branches(analysis, tree, root)
    sizes = [
        int(text.strip("()").replace(",", "")) if "(" in text else 1 for text in drawing.leaves["ticktext"]
    ]
    leaves = set(zip(sizes, drawing.traces[-1]["marker"]["color"], strict=False))
    assert sum(sizes) == tree.size[root] and len(sizes) <= dendrogram.TOP_LEAVES
    assert {(fit.sizes[c], colour(c)) for c in range(10)} <= leaves and "smaller clusters" in drawing.key


def test_many_names_run_down_the_side_of_their_tree():
    frame = ERUPTIONS[:45].assign(name=[f"Geyser {i}" for i in range(45)])
    named, numbered = (
        json.loads(drawn(dendrogram_page.PAGE, search)["graph:tree"])["layout"]
        for search in (f"data={stored(frame)}", on(ERUPTIONS[:45]).settings.query)
    )
    assert sorted(named["yaxis"]["ticktext"]) == sorted(frame["name"])
    assert [layout["meta"]["drag"]["axis"] for layout in (named, numbered)] == ["x", "y"]


def test_years_have_no_comma_and_amounts_keep_theirs():
    assert Trait("born", 1, 1979.2, 1964.8, "mean").sides == ["1979", "1965"]
    assert Trait("spend", 1, 1979.2, 5230, "mean").sides == ["1,979", "5,230"]
    assert str(Rule([("born", ">", 1979), ("pay", "≤", 52000)], 1, 1)) == "born > 1979 and pay ≤ 52,000"
    assert (figure(1979.2, False, 12), figure(1979.2, False, 900)) == ("1979", "1,979")
