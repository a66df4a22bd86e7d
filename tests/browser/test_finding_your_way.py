"""What keeps a newcomer oriented: nothing changes or vanishes without a way back."""

import re

import numpy as np
import pytest
from helpers import stored, two_blobs, until
from playwright.sync_api import expect

SPAN = "(plot) => plot._fullLayout.xaxis.range[1] - plot._fullLayout.xaxis.range[0]"


def test_a_look_at_another_method_offers_the_way_back(visit):
    one = visit().open("/?data=moons&method=kmeans&kmeans.k=5")
    for name in ("DBSCAN", "Dendrogram", "Clusters"):
        one.tab(name)
    expect(one.page.locator("#toast")).to_contain_text("Showing Hierarchical")
    one.press("Back to k-means")
    expect(one.headline).to_contain_text("5 clusters")
    one.tab("DBSCAN")
    one.type("dbscan.min_samples", 4)
    one.tab("Explore")
    expect(one.page.locator("#toast")).to_be_hidden()


def test_a_dropped_file_opens_and_can_be_undone(visit):
    one = visit().open("/?data=moons&method=kmeans")
    text = "x,y\n" + "\n".join(f"{x},{y}" for x, y in two_blobs())
    files = one.page.evaluate_handle(
        "(text) => { const files = new DataTransfer(); files.items.add(new File([text], 'two.csv')); return files; }",
        text,
    )
    one.changes(lambda: one.page.dispatch_event("main", "drop", {"dataTransfer": files}))
    expect(one.page.locator("#panel-map")).to_contain_text("200 rows")
    one.press("Undo")
    assert (one.setting("data"), one.setting("method")) == ("moons", "kmeans")


def test_a_map_grows_back_after_its_panel_was_narrow(visit):
    one = visit().open("/?data=moons&method=kmeans")
    before = one.plot("map", SPAN)
    for width, height in ((1150, 900), (1700, 500), (1366, 768)):
        one.page.set_viewport_size({"width": width, "height": height})
        one.page.wait_for_timeout(700)
    assert until(lambda: one.plot("map", SPAN) == pytest.approx(before, rel=0.02), 20)


@pytest.mark.parametrize(
    "button, goal",
    [
        (re.compile("Are they real|Separate groups"), "#panel-evidence table"),
        ("Describe and name them", ".rename >> nth=1"),
    ],
)
def test_a_button_brings_its_answer_into_view(visit, button, goal):
    one = visit().open("/?data=moons")
    one.press(button)
    expect(one.page.locator(goal)).to_be_in_viewport(ratio=0.95)


def test_isolating_a_cluster_hides_the_other_labels(visit):
    x = np.random.default_rng(0).normal(size=(90, 2)) + np.repeat([[0, 0], [9, 0], [0, 9]], 30, axis=0)
    one = visit().open(f"/?data={stored(x)}&method=kmeans&kmeans.k=3")
    labels = one.page.locator("#panel-map .annotation-text")
    for shown in (["1"], ["0", "1", "2"]):
        one.page.locator("#panel-map .legendtoggle").nth(1).click()
        expect(labels).to_have_text(shown)
        one.page.wait_for_timeout(500)  # or the two clicks would be a double click


def test_one_button_makes_any_table_fit_for_stepping_through(visit):
    one = visit().open("/steps")
    one.press("Do that")
    expect(one.page.locator("#caption")).to_contain_text("No point has been visited")


def test_one_map_serves_every_page_and_starts_whole_on_each(visit):
    one = visit().open("/?data=digits&map=pca")
    whole = one.plot("map", SPAN)
    one.plot("map", "(plot) => { window.first = plot.querySelector('canvas'); }")
    one.page.locator('#panel-map [data-val="zoom"]').click()
    one.drag("map", (-5, -5), (5, 5))
    one.page.locator("#panel-map .legendtoggle").nth(1).click()
    expect(one.page.locator("#panel-map .annotation-text")).not_to_have_count(10)
    assert one.plot("map", SPAN) < whole / 2
    for name in ("Data", "HDBSCAN", "Explore"):
        one.tab(name)
    assert one.plot("map", "(plot) => window.first === plot.querySelector('canvas')")
    assert one.plot("map", "(plot) => plot._fullData.every((trace) => trace.visible === true)")
    assert one.plot("map", SPAN) == pytest.approx(whole, rel=0.02)
