"""Work comes back after the tab is closed and the server restarted."""

import pandas as pd
from helpers import Server, two_blobs
from playwright.sync_api import expect

TABLE = (
    pd.DataFrame(two_blobs(), columns=["a", "b"])
    .assign(c=[0.5, 1.25, 4, 2] * 50)
    .to_csv(index=False)
    .encode()
)


def test_work_comes_back_and_a_fresh_start_keeps_it(visit, tmp_path):
    (file := tmp_path / "shops.csv").write_bytes(TABLE)
    with Server(CLUSTERDECK_HOME=str(tmp_path)) as server:
        one = visit(server.url).open("/data?data=six-points")
        one.upload("shops.csv", TABLE)
        one.changes(lambda: one.page.get_by_label("Role of c").select_option(label="Description only"))
        one.tab("Clusters")
        one.page.get_by_label("Name of cluster 0").fill("<b>Big")
        with one.page.expect_response("**/api/work/follow"):
            one.page.keyboard.press("Enter")
        one.page.close()
    with Server(str(file), CLUSTERDECK_HOME=str(tmp_path)) as server:
        two = visit(server.url)
        bar, name = two.page.locator("#work"), two.page.get_by_label("Name of cluster 0")
        two.open("/data")
        expect(bar).to_contain_text("shops.csv2 clusters · “<b>Big”")
        two.changes(bar.locator(".entry").click)
        expect(name).to_have_value("<b>Big")
        assert (two.setting("ignore"), two.setting("method")) == ("c", None)
        two.open("/data?data=six-points").upload("shops.csv", TABLE)
        expect(bar).to_contain_text("Your work on shops.csv is back.")
        two.open(f"/?data={two.setting('data')}#resume")
        expect(bar).to_contain_text("is back")
        assert two.settle().setting("name").endswith(":<b>Big")
        two.press("Start afresh")
        assert two.setting("name") is None
        two.page.get_by_role("button", name="Recent", exact=True).click()
        two.changes(two.page.locator("dialog .entry").click)
        assert two.setting("name").endswith(":<b>Big")
        assert len(list((tmp_path / "uploads").iterdir())) == 2  # the first browser's, and the command's
        two.page.close()
