import pandas as pd
from playwright.sync_api import expect


def test_a_count_opens_its_rows_to_page_sort_and_download(visit):
    one = visit().open("/clusters?data=wine&kmeans.k=3&map=pca")
    page, panel = one.page, one.page.locator("#panel-selection")
    expect(page.locator("#panel-map")).to_be_in_viewport(ratio=1)
    size = int((count := page.locator(".segmented .count").first).inner_text())
    one.changes(count.click)
    expect(panel.locator("strong").first).to_have_text(f"{size} rows selected")
    expect(panel).to_be_in_viewport(ratio=0.9)
    assert one.selected() == size

    one.press("Next page of rows")
    one.changes(lambda: page.keyboard.press("Enter"))  # the button keeps the focus
    expect(panel).to_contain_text(f"31–45 of {size} rows")
    one.changes(panel.get_by_role("button", name="proline", exact=True).click)
    expect(panel.locator("[aria-sort=ascending]")).to_have_text("proline")
    expect(panel).to_contain_text(f"1–15 of {size} rows")
    with page.expect_download() as download:
        panel.get_by_role("button", name="Download CSV").click()
    file = pd.read_csv(download.value.path())
    assert len(file) == size and file["proline"].is_monotonic_increasing
    assert panel.locator("tbody th").all_inner_texts() == list(map(str, file["row"][:15]))

    one.changes(panel.get_by_role("button", name="Clear").click)
    expect(page.locator("#panel-members")).to_contain_text("of 178 rows")
