import numpy as np
from helpers import stored
from playwright.sync_api import expect

# Whether the page has shown any sign of waiting from now on.
WATCH = """() => new MutationObserver(() => {
    window.busy ||= document.body.matches(".working, :not([data-state=ready])");
}).observe(document.body, { attributes: true })"""


def test_the_verdict_arrives_unasked_moves_nothing_and_leads_to_its_evidence(visit):
    x = np.random.default_rng(5).normal(size=(400, 2)) + np.repeat([[0, 0], [9, 9]], 200, axis=0)
    one = visit().open(f"/?data={stored(x)}&method=kmeans&kmeans.k=2")
    button, plot = one.page.locator(".judged"), one.page.locator("#panel-map .plot")
    before = button.bounding_box(), plot.bounding_box()
    one.page.evaluate(WATCH)
    expect(button).to_have_text("Separate groups")
    assert (button.bounding_box(), plot.bounding_box()) == before
    assert not one.page.evaluate("window.busy")
    one.changes(button.click)
    expect(one.page.locator(".verdict")).to_contain_text("Separate groups: gaps set both clusters apart")
    expect(one.page.locator(".verdict")).to_be_in_viewport()
