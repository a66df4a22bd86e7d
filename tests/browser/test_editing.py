"""Merging, splitting and moving, as someone at the page does."""

import numpy as np
from helpers import stored
from playwright.sync_api import expect

X = np.random.default_rng(0).normal(size=(120, 2)) + 12 * np.repeat(
    [[0, 0], [1, 0], [0, 1]], [50, 40, 30], axis=0
)


def test_edits_show_at_once_are_undone_and_are_asked_about_before_a_refit(visit):
    one = visit().open(f"/clusters?data={stored(X)}&scale=none&kmeans.k=3")
    page, menu = one.page, one.page.get_by_label("Split or merge cluster 2")
    page.get_by_label("Name of cluster 2").fill("North")
    menu.focus()  # typed, and straight on to the menu
    one.changes(lambda: menu.select_option(label="Cluster 1"))
    expect(one.headline).to_contain_text("2 clusters")
    expect(page.get_by_label("Name of cluster 0")).to_have_value("North")
    one.changes(lambda: page.get_by_label("Split or merge cluster 1").select_option(label="3 parts"))
    expect(one.headline).to_contain_text("4 clusters")
    one.changes(page.locator("#panel-map").get_by_role("button", name="Undo").click)
    expect(page.locator("#panel-map .edited")).to_contain_text("merged North with Cluster 1")

    one.drag("map", (7, 4), (7, -3.5), (15, -3.5), (15, 4), (8, 4))
    one.changes(lambda: page.get_by_label("Move the selected rows").select_option(label="A new cluster"))
    expect(one.headline).to_contain_text("3 clusters")
    assert not one.selected()

    asked, field = [], page.locator('[id="input-kmeans.k"]')
    page.once("dialog", lambda dialog: (asked.append(dialog.message), dialog.dismiss()))
    field.fill("5")
    field.press("Enter")
    expect(field).to_have_value("3")
    assert "sets your 2 edits aside" in asked[0]
    page.wait_for_timeout(600)
    page.once("dialog", lambda dialog: dialog.accept())
    one.type("kmeans.k", 5)
    one.press("Go back to it")
    expect(page.locator("#panel-map .edited")).to_contain_text("2 edits")
    one.tab("k-means")
    expect(page.locator("#panel-map")).to_contain_text("without your 2 edits")
