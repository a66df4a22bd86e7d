"""The header, the bar that leads to an answer, and what a link keeps of the view."""

import re

import numpy as np
import pytest
from helpers import stored
from playwright.sync_api import expect

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
RANGE = "(plot) => plot._fullLayout.xaxis.range"
SHOWN = (
    "(plot) => plot._fullData.filter((one) => one.legendgroup && one.visible === true).map((one) => one.name)"
)
AROUND_THE_FIRST = ((-3.5, -3.5), (3.5, -3.5), (3.5, 3.5), (-3.5, 3.5), (-3.5, -3.5))


@pytest.fixture
def three():
    """Groups of 40, 30 and 20 rows, the first around the origin."""
    centres = np.repeat([[0, 0], [9, 0], [0, 9], [-9, -9]], [40, 30, 20, 10], axis=0)
    return f"data={stored(np.random.default_rng(0).normal(size=(100, 2)) * 0.7 + centres)}&scale=none"


def test_nothing_in_the_header_is_cut_off_at_any_width(visit):
    one = visit().open("/dendrogram?data=breast-cancer&map=pca")
    expect(one.page.locator("#tune summary")).to_have_text("Tune: Dendrogram")
    for width in (1366, 1280, 1024, 981, 800, 561, 390, 320):
        one.page.set_viewport_size({"width": width, "height": 768})
        cut = one.page.evaluate(
            """() => [...document.querySelectorAll('header > *, nav > *')].filter((part) =>
                part.getBoundingClientRect().right > innerWidth
                || part.id === 'data-name' && part.scrollHeight > part.clientHeight + 2
            ).map((part) => part.innerText)"""
        )
        assert (width, cut) == (width, [])
    one.page.locator("#tune summary").click()
    for link in one.page.locator("#tune a").all():
        expect(link).to_be_in_viewport(ratio=1)
    one.tab("Clusters")
    expect(one.page.locator("nav [aria-current]")).to_have_text("Clusters")


def test_share_and_reload_keep_the_selection_the_zoom_and_the_isolated_cluster(visit, three):
    one = visit().open(f"/kmeans?{three}&kmeans.k=4")
    whole = one.plot("map", RANGE)
    one.changes(lambda: one.drag("map", *AROUND_THE_FIRST))
    one.page.locator('#panel-map [data-val="zoom"]').click()
    one.changes(lambda: one.drag("map", (-4, -4), (4, 4)))
    one.changes(one.page.locator("#panel-map .legendtoggle").first.click)
    zoomed = one.plot("map", RANGE)
    assert np.ptp(zoomed) < np.ptp(whole) / 2

    one.page.get_by_role("button", name="Share").click()
    link = one.page.get_by_label("Link").input_value()
    one.page.keyboard.press("Escape")
    expect(one.page.locator("#dialog")).to_be_hidden()
    assert one.selected() == 40

    other = visit().open(link.removeprefix(one.url))
    one.page.reload()
    for visitor in (one.settle(), other):
        assert (visitor.selected(), visitor.plot("map", SHOWN)) == (40, ["0"])
        assert visitor.plot("map", RANGE) == pytest.approx(zoomed, abs=0.05)
    other.changes(other.page.locator('#panel-map [data-val="reset"]').click)
    assert other.plot("map", RANGE) == pytest.approx(whole, abs=0.05)

    one.type("kmeans.k", 3)  # other clusters, on the same map
    assert (one.selected(), len(one.plot("map", SHOWN))) == (40, 3)
    assert one.plot("map", RANGE) == pytest.approx(zoomed, abs=0.05)
    one.page.locator("h1").evaluate("() => document.activeElement.blur()")
    one.changes(lambda: one.page.keyboard.press("Escape"))
    assert one.selected() == 0
    one.changes(one.page.go_back)
    assert one.selected() == 40


def test_on_a_phone_a_bar_leads_to_each_answer_and_exploring_inside_shows_the_map(visit, three):
    one = visit(**PHONE).open(f"/hdbscan?{three}")
    bar = one.page.locator("#answer")
    expect(bar).to_be_hidden()
    one.page.locator('#panel-map [data-val="lasso"]').click()
    one.changes(lambda: one.drag("map", *AROUND_THE_FIRST))
    expect(bar).to_contain_text("40 rows selected")
    expect(bar).to_be_in_viewport(ratio=1)
    bar.get_by_role("button", name=re.compile("Show")).tap()
    expect(one.page.locator("#panel-selection strong").first).to_be_in_viewport()
    expect(bar).to_be_hidden()

    one.press("Explore inside")
    expect(one.page.locator("#panel-map .source")).to_contain_text("40 of 100 rows")
    expect(one.headline).to_be_in_viewport()
    expect(one.page.locator("#panel-selection")).to_be_hidden()

    one.open(f"/kmeans?{three}&kmeans.k=4")
    one.page.locator("#panel-evidence").scroll_into_view_if_needed()
    one.go(f"/kmeans?{three}&kmeans.k=2")
    expect(bar).to_contain_text("2 clusters")
    bar.get_by_role("button", name=re.compile("Show the map")).tap()
    expect(one.headline).to_be_in_viewport()


def test_a_colour_of_one_method_and_the_hover_card_stay_behind(visit, three):
    one = visit().open(f"/hdbscan?{three}&color=outlier_score")
    one.tab("k-means")
    assert one.setting("color") is None
    expect(one.page.locator(".error")).to_have_count(0)
    one.changes(one.page.go_back)
    x, y = one.plot("map", "(plot) => [plot._fullData[0].x[0], plot._fullData[0].y[0]]")
    one.page.mouse.move(*one.pixel("map", x, y), steps=3)
    expect(one.page.locator("#tooltip")).to_be_visible()
    one.changes(one.page.go_forward)
    expect(one.page.locator("#tooltip")).to_be_hidden()
