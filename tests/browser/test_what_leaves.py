"""Links, pictures and hover cards are of what is on screen."""

import numpy as np
import pandas as pd
import pytest
from helpers import link, stored, two_blobs
from playwright.sync_api import expect
from stalling import stalled_link

from clusterdeck.compute.analysis import maps
from clusterdeck.compute.settings.query import Query


def link_in_dialog(one):
    return one.page.locator("#dialog[open] input").input_value()


def shared(one):
    one.page.get_by_role("button", name="Share").click()
    return link_in_dialog(one)


@pytest.mark.parametrize("hold", [0, 400], ids=["quick click", "slow click"])
def test_what_was_just_typed_goes_into_a_link_a_pin_and_a_part(visit, hold):
    one = visit().open("/clusters?data=wine&kmeans.k=3&map=pca")

    def type_then_click(field, text, button):
        one.settle()
        field.fill(text)
        one.page.get_by_role("button", name=button).first.click(delay=hold)

    k, name = one.page.locator('[id="input-kmeans.k"]'), one.page.get_by_label("Name of cluster 0")
    for field, text, wanted in ((k, "7", "kmeans.k=7"), (name, "Dry", ":Dry")):
        type_then_click(field, text, "Share")
        assert wanted in link_in_dialog(one)
        one.page.keyboard.press("Escape")
    type_then_click(k, "4", "Pin to compare")
    one.page.wait_for_url("**pin=**")
    assert "kmeans.k=4" in one.settle().setting("pin")
    type_then_click(name, "Sweet", "Explore inside")
    expect(one.page.locator("#notices")).to_contain_text("Exploring inside Sweet")
    one.press("Back to the whole")
    assert one.setting("name").endswith(":Sweet")


def test_share_works_before_the_first_drawing_and_with_the_server_down(visit):
    one, held = visit(), []
    one.page.route("**/_dash-update-component*", lambda route: held.append(route))
    one.page.goto(f"{one.url}/?data=six-points&dbscan.eps=0.5")
    one.page.get_by_role("button", name="Share").click()
    one.page.wait_for_timeout(300)
    one.page.unroute_all(behavior="ignoreErrors")
    for route in held:
        route.fallback()
    assert "dbscan.eps=0.5" in link_in_dialog(one)
    one.page.keyboard.press("Escape")
    one.settle().page.context.set_offline(True)
    assert shared(one) == one.page.url
    expect(one.page.locator("#dialog")).to_contain_text("not answering")
    one.faults.clear()  # the browser logs the lost request


def test_a_map_of_earlier_settings_is_neither_saved_nor_hovered(visit):
    one, downloads = visit().open("/?data=moons&kmeans.k=2"), []
    one.page.on("download", lambda download: downloads.append(download))
    point = one.pixel("map", *maps.draw(link("data=moons")).points[5])

    def save():
        one.page.locator("summary", has_text="Export").click()
        one.page.get_by_role("button", name="Map as PNG").click()
        return expect(one.page.locator("#toast"))

    with stalled_link(3) as address:
        one.go(address)
        expect(one.page.locator("#stage")).to_have_text("Merging rows")
        one.page.mouse.move(*point, steps=3)
        one.page.wait_for_timeout(600)
        expect(one.page.locator("#tooltip")).to_be_hidden()
        save().to_contain_text("still being computed")
        one.page.get_by_role("button", name="Cancel").click()
        expect(one.page.locator("#panel-map")).to_contain_text("Cancelled")
        save().to_contain_text("no picture")
    one.go("/?data=moons&kmeans.k=2")
    assert one.settle().download("Map as PNG").read_bytes().startswith(b"\x89PNG")
    one.type("kmeans.k", 400)
    save().to_contain_text("no picture")
    assert len(downloads) == 1


def test_the_pinned_map_tells_of_the_pinned_clusters(visit):
    one = visit().open("/compare?data=moons&kmeans.k=2&pin=method%3Dkmeans%26kmeans.k%3D6")
    pinned = link("data=moons&kmeans.k=6")
    points = maps.draw(pinned).points
    row = int(
        np.flatnonzero(pinned.clustering.fit.labels == 5)[
            points[pinned.clustering.fit.labels == 5, 0].argmax()
        ]
    )
    one.page.mouse.move(*one.pixel("pinned", *points[row]), steps=3)
    expect(one.page.locator("#tooltip")).to_contain_text("Cluster 5")


def test_a_link_too_long_for_any_server_reloads_exports_and_is_shared(visit):
    names = [f"{i} {'very long heading ' * 50}".strip() for i in range(80)]
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 80)), columns=names)
    frame[["a", "b"]] = two_blobs()
    one = visit().open(f"/?data={stored(frame)}&kmeans.k=2")
    one.changes(lambda: one.page.evaluate("(ignore) => deck.go({ ignore })", names))
    assert len(one.page.url) > 70_000
    one.page.reload()
    expect(one.settle().page.locator("#panel-map")).to_contain_text("Clustered in 2 dimensions")
    assert pd.read_csv(one.download("Labels as CSV"))["cluster"].nunique() == 2
    assert Query.of_link(shared(one)).texts()["ignore"] == names
    expect(one.page.locator("#dialog")).to_contain_text("Anyone who has this link")
