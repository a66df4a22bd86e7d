from playwright.sync_api import expect


def test_from_an_outcome_to_a_distribution_and_a_comparison(visit):
    one = visit().open("/clusters?data=iris&kmeans.k=3&map=pca")
    page = one.page
    page.get_by_role("button", name="Columns and outcomes").click()
    one.choose("outcomes", "species")
    page.keyboard.press("Escape")
    expect(page.locator(".segmented thead")).to_contain_text("% setosa")
    one.changes(page.locator(".segmented thead button").last.click)
    expect(page.locator("#panel-distribution")).to_be_in_viewport(ratio=0.95)
    expect(page.locator("#panel-distribution .boxlayer .box")).to_have_count(4)
    one.changes(page.locator("#panel-distribution").get_by_role("button", name="Close").click)

    one.changes(lambda: page.get_by_label("Compare", exact=True).select_option(label="Cluster 1"))
    expect(page.locator(".versus tbody tr").nth(1)).to_contain_text("species is setosa100%0%")
    one.changes(page.locator("#panel-versus").get_by_role("button", name="Close").click)
    one.drag("map", (-1.6, 1), (-3.2, 1), (-3.2, -0.5), (-1.6, -0.5))
    one.press("The selection")
    expect(page.locator(".versus tbody tr").first).to_contain_text(
        f"Rows{one.selected()}{150 - one.selected()}"
    )
