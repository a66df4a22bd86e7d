"""From a customer file to next month's labels on another machine."""

import numpy as np
import pandas as pd
from helpers import Server
from playwright.sync_api import expect

MIDDLES = np.array([[20, 20], [40, 20], [20, 40], [40, 40]])


def customers(seed, sizes):
    groups = np.repeat(range(4), sizes)
    x = MIDDLES[groups] + np.random.default_rng(seed).normal(size=(len(groups), 2))
    return pd.DataFrame(x.round(2), columns=["visits", "spend"])


def test_upload_name_edit_restart_save_and_label_on_an_empty_home(visit, tmp_path):
    home, empty = (str(tmp_path / name) for name in ("mine", "theirs"))
    with Server(CLUSTERDECK_HOME=home) as server:
        one = visit(server.url).open("/data?data=six-points")
        page = one.page
        one.upload("march.csv", customers(0, [50, 40, 30, 20]).to_csv(index=False).encode())
        one.open(f"/clusters?data={one.setting('data')}&kmeans.k=4&map.x=visits&map.y=spend")
        page.get_by_label("Name of cluster 2").fill("Premium")
        one.changes(lambda: page.keyboard.press("Enter"))
        one.changes(lambda: page.get_by_label("Split or merge cluster 3").select_option(label="2: Premium"))
        one.drag("map", (35, 25), (35, 16.5), (43.5, 16.5), (43.5, 25), (36, 25))
        with page.expect_response("**/api/work/follow"):
            one.changes(lambda: page.get_by_label("Move the selected rows").select_option(label="Cluster 0"))
        cookies = page.context.cookies()
        page.goto("about:blank")

    with Server(CLUSTERDECK_HOME=home) as server:
        two = visit(server.url)
        two.page.context.add_cookies(cookies)
        two.open("/data").changes(two.page.locator("#work .entry").click)
        expect(two.page.locator("#panel-map .edited")).to_contain_text("2 edits")
        expect(two.page.get_by_label("Name of cluster 1")).to_have_value("Premium")
        saved = two.download("Save analysis (.deck)").read_bytes()
        two.page.goto("about:blank")

    with Server(CLUSTERDECK_HOME=empty) as server:
        other = visit(server.url).open("/data?data=six-points")
        other.upload("march.deck", saved)
        expect(other.headline).to_contain_text("2 clusters")
        other.tab("Clusters")
        other.changes(other.page.locator("main").get_by_role("button", name="Label another file").click)
        other.upload("april.csv", customers(1, [5] * 4)[["spend", "visits"]].to_csv(index=False).encode())
        with other.page.expect_download() as download:
            other.page.get_by_role("button", name="Download the labels").click()
        assert (
            pd.read_csv(download.value.path())["cluster_name"].tolist()
            == ["Cluster 0"] * 10 + ["Premium"] * 10
        )
        other.page.goto("about:blank")
