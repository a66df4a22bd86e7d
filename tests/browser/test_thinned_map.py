import numpy as np
import pandas as pd
from playwright.sync_api import expect


def test_a_thinned_map_lassoes_every_row_and_draws_them_once_zoomed(visit):
    # A wide gap lies along the lasso, so that the rows inside it do not depend on its pixels.
    frame = pd.DataFrame(np.random.default_rng(0).random((40_000, 2)).round(5), columns=["x", "y"])
    frame["x"] += (frame["x"] > 0.4) * 0.3
    one = visit().open("/data?data=iris")
    one.upload("many.csv", frame.to_csv(index=False).encode())
    one.open(f"/?data={one.setting('data')}&scale=none&method=kmeans&kmeans.k=2")
    line, count = one.page.locator("#panel-map .drawn"), one.page.locator("#panel-selection strong").first
    expect(line).to_contain_text("of 40,000 rows are drawn")

    one.changes(
        lambda: one.drag("map", (0.55, 1.02), (0.55, -0.03), (-0.03, -0.03), (-0.03, 1.03), (0.5, 1.03))
    )
    expect(count).to_have_text(said := f"{(frame['x'] < 0.55).sum():,} rows selected")
    one.page.reload()
    expect(count).to_have_text(said)
    assert 1000 < one.settle().selected() < 15_000

    one.page.locator("#panel-map .plot").hover()
    one.page.locator('#panel-map [data-attr="dragmode"][data-val="zoom"]').click()
    one.changes(lambda: one.drag("map", (0.07, 0.07), (0.2, 0.2)))
    expect(line).to_have_text("Every row in view is drawn.")
    row = frame.query("0.12 < x < 0.14 and 0.12 < y < 0.14").index[0]
    one.click("map", *frame.loc[row])
    assert one.setting("row") == str(row)
