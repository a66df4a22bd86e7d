"""The drawn shape is the target, wherever in it the click falls."""

import numpy as np
from helpers import link
from playwright.sync_api import expect

from clusterdeck.components.charts import dendrogram
from clusterdeck.components.charts.figures import colour
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.methods import hierarchical

FILLED = """(plot, fill) => plot._fullData.filter((_, i) => plot.data[i].fillcolor === fill)
    .flatMap((trace) => [...trace.x].map((x, i) => [x, trace.y[i]])).filter(([x]) => Number.isFinite(x))"""


def test_a_branch_of_the_condensed_tree_near_its_edges(visit):
    one = visit().open("/hdbscan?data=iris&map=pca")
    # The first 60 points run down the branch's left side and up its right.
    ring = np.array(one.plot("tree", FILLED, colour(0)))[:60]
    for depth, across in ((1, 0.12), (8, 0.9)):
        (left, y), (right, _) = ring[depth], ring[59 - depth]
        one.click("tree", left + across * (right - left), y)
        assert one.selected() == 100
        expect(one.page.locator("#panel-selection")).to_contain_text("100 rows selected")
        one.press("Clear")


def test_the_bottom_of_a_silhouette_is_its_own_cluster(visit):
    one, sizes = (
        visit().open("/kmeans?data=iris&map=pca"),
        link("data=iris&method=kmeans").clustering.fit.sizes,
    )
    one.page.mouse.move(*one.pixel("profile", 0.05, sizes[0] * 0.93), steps=2)
    expect(one.page.locator("#tooltip")).to_contain_text("Cluster 0")
    one.click("profile", 0.05, sizes[0] * 0.93)
    assert (one.setting("branch"), one.selected()) == ("0", sizes[0])
    one.click("flow", 2, 5)
    assert one.setting("kmeans.k") == "4"


def test_a_joint_under_the_cut_and_the_end_of_a_bar(visit):
    tree = hierarchical.dendrogram(link("data=eleven-points").clustering.space, "ward")
    at, lines = dendrogram.joints(tree, 20)
    x, height = at[18]
    cut = f"{height + 0.01:.3f}"
    one = visit().open(f"/dendrogram?data=eleven-points&hierarchical.height={cut}")
    one.click("tree", x, height)
    assert (one.setting("branch"), one.setting("hierarchical.height")) == ("18", cut)
    (left, top), (right, _) = lines[-1][0]
    one.click("tree", left + 0.15 * (right - left), top)
    assert one.selected() == 11


def test_the_knee_under_the_eps_line(visit):
    one = visit().open("/dbscan?data=moons")
    knee = one.plot("reach", "(plot) => [plot._fullData[1].x[0], plot._fullData[1].y[0]]")
    one.type("dbscan.eps", round(knee[1] * 1.02, 4))
    one.click("reach", *knee)
    assert abs(float(one.setting("dbscan.eps")) - knee[1]) < 1e-6


def test_the_worst_points_lie_on_top_and_stand_out_in_both_themes(visit):
    def lightness(rgb):
        return np.dot([float(part) for part in rgb[4:-1].split(",")], [0.3, 0.59, 0.11])

    for scheme in ("light", "dark"):
        one = visit(color_scheme=scheme).open("/?data=wine&map=pca&kmeans.k=3&color=neighbours")
        drawn = one.plot("map", "(plot) => plot.data.slice(0, -1).map((trace) => trace.marker.color)")
        paper = lightness(one.plot("map", "(plot) => plot._fullLayout.plot_bgcolor"))
        contrast = [abs(lightness(shade) - paper) for shade in drawn]
        assert contrast == sorted(contrast) and contrast[0] > 30 and contrast[-1] > 130
        kept = maps.quality(link("data=wine"), "pca").kept
        assert one.plot("map", "(plot) => plot._fullData.at(-2).x.length") == (kept == kept.min()).sum()
