import pandas as pd
from helpers import stored, two_blobs
from playwright.sync_api import expect


def test_a_second_file_is_labelled_downloaded_and_deleted(visit):
    old = pd.DataFrame(two_blobs(), columns=["a", "b"])
    one = visit().open(f"/clusters?data={stored(old)}&kmeans.k=2&name=0:Low")
    one.changes(one.page.locator("main").get_by_role("button", name="Label another file").click)
    one.upload("next.csv", b"b,a\n0.1,0.2\n8.1,7.9\n-60.5,-50.5\n")
    expect(one.page.locator("#panel-map")).to_contain_text("3 new rows labelled · 1 unusual")
    with one.page.expect_download() as download:
        one.page.get_by_role("button", name="Download the labels").click()
    labels = pd.read_csv(download.value.path())
    assert (labels["cluster_name"] == "Low").tolist() == [True, False, True]
    assert labels["status"].tolist() == ["clustered", "clustered", "unusual"]

    one.page.once("dialog", lambda dialog: dialog.accept())
    one.press("Delete")
    assert one.setting("new") is None and one.setting("name") == "0:Low"
