"""Each page's main gestures."""

import pytest
from helpers import link
from playwright.sync_api import expect
from sklearn.mixture import GaussianMixture

from clusterdeck.compute.analysis import maps
from clusterdeck.compute.methods import hierarchical


def test_dbscan(visit):
    one, grid = (
        visit().open("/dbscan?data=moons-outliers"),
        link("data=moons-outliers&method=dbscan").clustering.grid,
    )
    one.click("sweep", 7, 2)
    assert (one.setting("dbscan.eps"), one.setting("dbscan.min_samples")) == (
        str(grid.xs[7]),
        str(grid.ys[2]),
    )
    expect(one.headline).to_contain_text(f"{grid.table()[47]['clusters']} clusters")
    expect(one.page.locator("#panel-around img")).to_have_count(9)
    before = one.page.url
    one.drag("reach", (60, grid.xs[7]), (60, 0.4))
    assert float(one.setting("dbscan.eps")) == pytest.approx(0.4, abs=0.02)
    expect(one.headline).to_contain_text("1 cluster ·")
    one.changes(one.page.go_back)
    assert one.page.url == before
    one.press("Use it")
    expect(one.headline).to_contain_text("2 clusters")
    one.open("/dbscan?data=six-points").click("map", 1, 0)
    expect(one.page.locator("#panel-why")).to_contain_text("Row 5 is noise")
    expect(one.page.locator("#panel-why")).to_contain_text("2 points within eps 0.5")


def test_hdbscan(visit):
    one, fit = visit().open("/hdbscan?map=pca"), link("").clustering.fit
    one.changes(one.page.locator("#panel-persistence button").first.click)
    assert (one.setting("branch"), one.selected()) == (str(fit.detail.branches[0]), fit.sizes[0])
    one.press("Finest (leaf)")
    assert (one.setting("branch"), one.selected()) == (None, 0)


def test_dendrogram(visit):
    one = visit().open("/dendrogram?data=eleven-points&hierarchical.height=2")
    one.drag("tree", (0.5, 2), (0.5, 0.7))
    expect(one.headline).to_contain_text("7 clusters")
    one.press("3 clusters")
    assert one.setting("hierarchical.height") is None
    tree = hierarchical.dendrogram(link("data=wine").clustering.space, "ward")
    one.open("/dendrogram?data=wine&map=pca&hierarchical.k=3").click("tree", 3, 0)
    assert one.selected() == tree.size[int(one.setting("hierarchical.open"))]
    expect(one.headline).to_contain_text("3 clusters")
    one.choose("metric", "Cosine")
    expect(one.page.locator("#panel-map")).to_contain_text("needs Euclidean distance")


def test_gmm(visit):
    one, analysis = visit().open("/gmm?data=iris&map=pca&gmm.k=3"), link("data=iris&method=gmm&gmm.k=3")
    one.drag("certainty", (0.9, 10), (0.7, 10))
    count = (analysis.clustering.fit.confidence < float(one.setting("gmm.threshold"))).sum()
    expect(one.page.locator("#panel-ambiguous tbody tr")).to_have_count(int(count))
    assert count > 1
    one.press("Fitted")
    expect(one.page.locator("#panel-ambiguous tbody tr")).to_have_count(1)
    one.click(
        "criteria",
        2,
        analysis.changed({"gmm.k": 2, "gmm.covariance": "spherical"}).clustering.fit.scores["bic"],
    )
    assert (one.setting("gmm.k"), one.setting("gmm.covariance")) == ("2", "spherical")
    x = analysis.clustering.space.x
    stock = {
        (str(k), shape): GaussianMixture(k, covariance_type=shape, n_init=5, random_state=42).fit(x).bic(x)
        for k in range(1, 6)
        for shape in ("full", "tied", "diag", "spherical")
    }
    one.press("Use it")
    assert (one.setting("gmm.k"), one.setting("gmm.covariance")) == min(stock, key=stock.get)
    expect(one.page.locator("#panel-criteria")).to_contain_text("in use")


def test_kmeans(visit):
    one = visit().open("/kmeans?data=stretched")
    one.click("elbow", 4, 200)
    expect(one.headline).to_contain_text("4 clusters")
    one.click("profile", 0.2, 10)
    assert one.selected() == link("data=stretched&method=kmeans&kmeans.k=4").clustering.fit.sizes[0]


def test_projection(visit):
    one, points = (
        visit().open("/projection?data=wine&method=kmeans"),
        maps.draw(link("data=wine"), "pca").points,
    )
    expect(one.page.locator("#panel-multiples img")).to_have_count(9)
    one.drag("pca", (2, -4), (4.7, -4), (4.7, 4), (2, 4))
    assert one.selected("pca") == one.selected("map") == pytest.approx((points[:, 0] > 2).sum(), abs=1)
    one.click("pca", *points[points[:, 1].argmax()])
    expect(one.page.locator("#panel-map")).to_contain_text("This row keeps")
