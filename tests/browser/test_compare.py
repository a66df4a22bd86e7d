from helpers import link
from playwright.sync_api import expect
from sklearn.metrics import adjusted_rand_score


def test_pin_compare_and_read_a_verdict(visit):
    one = visit().open("/?data=moons")
    expect(one.headline).to_contain_text("2 clusters")
    suggested = link("data=moons")
    one.press("Pin to compare")
    one.choose("method", "k-means")
    expect(one.page.locator("#panel-map .source")).to_contain_text("k-means")
    one.changes(one.page.get_by_role("link", name="Compare").click)
    ari = adjusted_rand_score(
        suggested.clustering.fit.labels, link("data=moons&kmeans.k=2").clustering.fit.labels
    )
    expect(one.page.locator("#panel-moves")).to_contain_text(f"ARI {ari:.2f}")
    expect(one.page.locator("#panel-all img")).to_have_count(6)
    one.press("Show on the maps")
    assert one.selected() == one.selected("pinned") > 30
    expect(one.page.locator("#panel-moves")).to_contain_text(f"{one.selected()} rows changed")
    expect(one.page.locator("#panel-selection thead")).to_contain_text("RowNowPinned")
    one.changes(one.page.locator(".judged").click)
    expect(one.page.locator(".verdict")).to_contain_text("Repeatable, but off the gaps")
    one.open("/?data=no-clusters&map=pca&kmeans.k=4&evidence=1&color=stability")
    expect(one.page.locator(".verdict")).to_contain_text("Arbitrary cuts")


def test_tuning_a_suggestion_starts_from_its_values(visit):
    one, suggested = visit().open("/?data=stretched"), link("data=stretched").clustering.suggested
    assert suggested.method == "gmm"
    one.type("gmm.k", 4)
    assert (one.setting("method"), one.setting("gmm.covariance")) == (
        "gmm",
        suggested.values["covariance"],
    )
