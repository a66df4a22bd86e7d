"""A change of one thing leaves the rest of the work as it was."""

import pandas as pd
from helpers import stored, two_blobs
from playwright.sync_api import expect
from stalling import stalled_link

SHOPS = pd.DataFrame(two_blobs()[::5], columns=["Größe", "y"]).assign(
    Maß=range(3, 123, 3), shop=["north side", "south side"] * 20
)


def role(one, column, name):
    one.changes(lambda: one.page.get_by_label(f"Role of {column}").select_option(label=name))


def option(one, key, label):
    one.changes(one.page.locator(f'[id="input-{key}"] button', has_text=label).click)


def test_another_reading_keeps_what_still_applies_and_offers_the_rest_back(visit):
    id = stored(SHOPS.to_csv(index=False).encode(), "shops.csv")
    one = visit().open(f"/data?data={id}&read.encoding=windows-1252&kmeans.k=4&name=1.2:Mine")
    role(one, "MaÃŸ", "Description only")
    option(one, "read.transpose", "No")
    one.choose("read.encoding", "Unicode", exact=False)
    assert [one.setting(key) for key in ("ignore", "kmeans.k", "name")] == ["Maß", "4", "1.2:Mine"]
    expect(one.page.locator("#panel-preparation")).to_contain_text("in 2 dimensions")
    expect(one.page.locator("#toast")).to_be_hidden()
    option(one, "read.transpose", "Yes")
    assert [one.setting(key) for key in ("ignore", "kmeans.k", "name")] == [None, "4", None]
    expect(one.page.locator("#toast")).to_contain_text("Cluster names")
    one.press("Undo")
    assert [one.setting(key) for key in ("ignore", "name", "read.transpose")] == ["Maß", "1.2:Mine", "no"]


def test_an_empty_sheet_leaves_the_menu_and_each_sheet_has_its_own_layout(visit, tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        SHOPS.to_excel(book, sheet_name="Titled", startrow=3, index=False)
        SHOPS[:30].to_excel(book, sheet_name="Plain", index=False)
        book.book.add_worksheet("Empty")
    one = visit().open(
        f"/data?data={stored((tmp_path / 'book.xlsx').read_bytes(), 'b.xlsx')}&read.skip=3&ignore=y"
    )
    one.choose("read.sheet", "Empty")
    expect(one.page.locator(".failure")).to_contain_text("is empty")
    one.page.reload()
    one.settle().choose("read.sheet", "Plain")
    expect(one.page.locator("#panel-preview")).to_contain_text("30 rows × 4 columns")
    assert (one.setting("read.skip"), one.setting("ignore")) == (None, "y")


def test_a_role_changes_only_its_own_column(visit):
    one = visit().open(f"/data?data={stored(SHOPS)}")
    for column in ("y", "Maß"):  # the second is chosen before the first is drawn
        one.page.get_by_label(f"Role of {column}").select_option(label="Description only")
    expect(one.page.locator("#panel-preparation")).to_contain_text("in 1 dimension")
    role(one, "shop", "Text")
    expect(one.page.get_by_label("Role of Größe").locator("option:checked")).to_have_text("Feature")
    one.page.get_by_text("Data and distance").click()
    one.choose("features", "y")
    for column, name in {"y": "Feature", "Maß": "Description only", "shop": "Text"}.items():
        expect(one.page.get_by_label(f"Role of {column}").locator("option:checked")).to_have_text(name)


def test_back_to_the_whole_restores_the_view_from_any_depth(visit):
    one = visit().open("/clusters?data=moons&pin=kmeans.k%3D2")
    for _ in range(2):
        one.press("Explore inside")
        one.tab("Clusters")
    one.changes(lambda: one.page.evaluate("deck.go({ present: 1 })"))
    deep = one.page.url
    one.press("Up one level")
    expect(one.page.locator("#panel-map")).to_contain_text("90 of 180 rows")
    one.open(deep.removeprefix(one.url)).press("Back to the whole")
    assert sorted(one.page.url.partition("?")[2].split("&")) == [
        "data=moons",
        "pin=kmeans.k%3D2",
        "present=1",
    ]


def test_a_dragged_cut_keeps_its_count_in_another_tree(visit):
    one = visit().open("/dendrogram?data=wine&map=pca&hierarchical.height=10")
    expect(one.headline).to_contain_text("9 clusters")
    option(one, "hierarchical.linkage", "Ward")
    assert one.setting("hierarchical.height") == "10"
    option(one, "hierarchical.linkage", "Complete")
    expect(one.headline).to_contain_text("9 clusters")
    assert one.setting("hierarchical.height") is None


def test_a_drawing_outlives_a_failed_upload_and_a_closed_dialog(visit):
    one = visit().open("/data")
    refusal = {"status": 507, "json": {"message": "No room."}}
    one.page.route("**/api/uploads*", lambda route: route.fulfill(**refusal), times=1)
    one.page.get_by_role("button", name="Draw points").click()
    for x in (50, 90, 200, 260):
        one.page.locator("dialog canvas").click(position={"x": x, "y": x / 2})
    one.page.get_by_role("button", name="Use these points").click()
    expect(one.page.locator("#dialog[open]")).to_contain_text("No room.")
    one.faults.clear()  # the browser logs the refusal
    one.page.keyboard.press("Escape")
    one.page.get_by_role("button", name="Draw points").click()
    one.press("Use these points")
    expect(one.page.locator("#panel-map")).to_contain_text("on 4 rows")


def test_only_retry_restarts_a_cancelled_job(visit):
    one = visit()
    with stalled_link(4) as address:
        one.page.goto(one.url + address)
        expect(one.page.locator("#stage")).to_have_text("Merging rows")
        one.page.get_by_role("button", name="Cancel").click()
        expect(one.page.locator("#panel-map")).to_contain_text("Cancelled")
        one.changes(lambda: one.page.evaluate("deck.go({ row: 3 })"))
        expect(one.page.locator("#panel-map.bare")).to_contain_text("Cancelled")
        one.page.get_by_role("button", name="Retry").first.click()
        expect(one.page.get_by_text("Cancelled").locator("visible=true")).to_have_count(0)
    expect(one.headline).to_contain_text("3 clusters")


def test_delete_offers_no_undo(visit):
    one = visit().open("/data")
    one.upload("shops.csv", SHOPS.to_csv(index=False).encode())
    one.open(f"/data?data={one.setting('data')}&name=1:Mine").page.on(
        "dialog", lambda dialog: dialog.accept()
    )
    one.press("Delete")
    expect(one.page.locator("#toast")).to_have_text("The file was deleted.")


def test_each_walk_takes_its_own_sample_and_says_so(visit):
    one = visit().open("/steps?data=moons&method=hierarchical")
    expect(one.page.locator("#panel-player")).to_contain_text("sample of 50 of 180 rows")
    one.choose("method", "k-means")
    expect(one.page.locator("#panel-player")).not_to_contain_text("sample")
    assert one.plot("player", "(plot) => plot._fullData[0].x.length") == 180 and one.setting("sample") is None
