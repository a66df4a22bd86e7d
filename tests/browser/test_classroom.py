import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from clusterdeck.compute.teaching import lessons
from clusterdeck.pages import PAGES

PHONE = {"viewport": {"width": 390, "height": 844}, "has_touch": True, "is_mobile": True}
OVERFLOW = "() => document.documentElement.scrollWidth - document.documentElement.clientWidth"
# What a clicker could not bring into view.
UNREACHED = """() => [document.documentElement, ...document.querySelectorAll(".panel, .scroll, aside")]
    .filter((box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth + 1)
    .map((box) => box.id || box.tagName)"""


def test_a_clicker_walks_every_step_of_every_lesson(visit):
    one = visit(viewport={"width": 1024, "height": 720}).open("/lessons?present=1")
    one.pause = 0  # the mouse is never over a plot
    page = one.page
    for lesson in lessons.all_lessons().values():
        one.changes(page.get_by_role("button", name=lesson.title).click)
        for step in lesson.steps:
            expect(page.locator(".question")).to_have_text(step.question)
            expect(page.locator(".answer")).to_have_count(0)
            for revealed in (True, False):
                if step.path == "/steps":
                    page.get_by_role("button", name="End", exact=True).click()
                assert page.locator(".failure, .error").count() == 0
                assert page.evaluate(UNREACHED) == [], step.question
                one.changes(lambda: page.keyboard.press("PageDown"))
                if revealed:
                    expect(page.locator(".answer > p")).to_have_text(step.filled())
        assert page.url.endswith("/lessons?present=1")


def test_a_slider_keeps_the_arrows_only_for_the_keyboard(visit):
    one = visit().open(
        "/dbscan?data=varied-density&dbscan.eps=0.7&dbscan.min_samples=5&lesson=one-density&reveal=1"
    )
    one.pause, page = 0, one.page
    slider = page.locator('[data-key="dbscan.eps"] [type=range]')
    one.changes(lambda: slider.click(position={"x": 130, "y": 10}))
    expect(page.locator(".put-away")).to_be_visible()
    one.changes(lambda: page.keyboard.press("ArrowRight"))
    assert (one.setting("step"), one.setting("dbscan.eps")) == ("2", "0.7")
    slider.focus()
    one.changes(lambda: page.keyboard.press("ArrowRight"))
    assert one.setting("dbscan.eps") != "0.7" and not one.setting("reveal")
    for key in ("PageDown", "ArrowRight"):
        one.changes(lambda key=key: page.keyboard.press(key))
    assert one.setting("step") == "3"


def test_the_player_needs_no_request(visit):
    one, requests = (
        visit().open("/steps?data=eleven-points&method=dbscan&dbscan.eps=0.8&dbscan.min_samples=3"),
        [],
    )
    caption = one.page.locator("#caption")
    one.page.on("request", lambda request: requests.append(request.url))
    for key, shown in (("ArrowRight", 2), ("ArrowRight", 3), ("ArrowLeft", 2)):
        one.page.keyboard.press(key)
        expect(caption).to_contain_text(f"{shown} / ")
    one.page.get_by_role("button", name="Play").click()
    expect(caption).to_contain_text("4 / ")
    one.page.get_by_role("button", name="Pause").click()
    one.page.get_by_role("button", name="End", exact=True).click()
    expect(caption).to_contain_text("3 clusters, and 1 noise")
    assert requests == []
    one.go("/not-found")
    expect(caption).to_have_count(0)
    one.page.go_back()
    expect(caption).to_contain_text("1 / 13")


def test_draw_your_own_data(visit):
    one = visit().open("/data")
    one.page.get_by_role("button", name="Draw points").click()
    box = one.page.locator("dialog canvas").bounding_box()
    for x in (80, 350):
        one.page.mouse.move(box["x"] + x, box["y"] + 100)
        one.page.mouse.down()
        one.page.mouse.move(box["x"] + x + 10, box["y"] + 110, steps=29)
        one.page.mouse.up()
    one.press("Step through them")
    expect(one.page.locator("#caption")).to_contain_text("No point has been visited")
    assert one.plot("player", "(plot) => plot.data[0].marker.color.length") == 60


@pytest.mark.parametrize("options", [PHONE, {"color_scheme": "dark"}], ids=["phone", "dark"])
def test_every_page_fits_and_has_no_serious_accessibility_finding(visit, options):
    one = visit(**options).open("/data?data=moons")
    one.pause = 0
    addresses = [f"{page.path}?data=moons&row=3&evidence=1" for page in PAGES]
    for address in [*addresses, "/dbscan?data=six-points&lesson=core-border-noise&reveal=1"]:
        one.go(address)
        assert one.settle().page.evaluate(OVERFLOW) == 0, address
        found = Axe().run(one.page).response["violations"]
        serious = [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")]
        assert not serious, address


def test_touch_picks_a_point_and_drags_a_line(visit):
    one = visit(**PHONE).open("/dbscan?data=six-points")
    one.changes(lambda: one.page.touchscreen.tap(*one.pixel("map", 0.55, 0)))
    expect(one.page.locator("#panel-why")).to_contain_text("Row 4 is a border point")
    touch = one.page.context.new_cdp_session(one.page)
    for kind, eps in (("touchStart", 0.5), ("touchMove", 0.6), ("touchMove", 0.8), ("touchEnd", None)):
        points = [dict(zip("xy", one.pixel("reach", 2, eps), strict=True))] if eps else []
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    assert float(one.settle().setting("dbscan.eps")) == pytest.approx(0.8, abs=0.05)
