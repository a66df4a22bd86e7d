from helpers import stored
from playwright.sync_api import expect


def test_orders_become_customers_with_one_click_and_there_is_a_way_back(visit):
    lines = "".join(f"{700 + i // 2},{1 + i % 7},{1.5 + i % 11},{9000 + i * i % 41}\n" for i in range(200))
    data = stored(f"InvoiceNo,Quantity,UnitPrice,CustomerID\n{lines}".encode(), "orders.csv")
    one = visit().open(f"/?data={data}&kmeans.k=2&features=Quantity,UnitPrice&name=0:Mine")
    one.changes(one.page.locator("#panel-map").get_by_role("button", name="One row per CustomerID").click)
    expect(one.page.locator("#panel-map")).to_contain_text("on 21 rows")
    assert [one.setting(key) for key in ("per", "kmeans.k", "features", "name")] == [
        "CustomerID",
        "2",
        None,
        None,
    ]
    one.tab("Data")
    one.press("Back to the file's rows")
    expect(one.page.locator("#panel-preview")).to_contain_text("200 rows × 4 columns")
