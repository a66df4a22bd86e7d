"""Rolling order lines up into customers. Answers are checked against pandas, or worked out by hand."""

import numpy as np
import pandas as pd
import pytest
from helpers import assert_the_script_agrees, link, said, stored
from sklearn.metrics import adjusted_rand_score

import clusterdeck
from clusterdeck.compute.analysis import data_notes, links, subsets
from clusterdeck.compute.analysis.rereading import reread
from clusterdeck.compute.data.orders import dates, meanings
from clusterdeck.compute.data.reading import table_from_frame
from clusterdeck.compute.export.labels import labelled
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.query import Query

DAYS = "days since last InvoiceDate"


def order_lines(customers=90):
    """Regulars, the lapsed, and newcomers. The first seven lines have no customer."""
    random = np.random.default_rng(0)
    buyer = np.repeat(np.arange(customers), 1 + random.poisson(np.resize([14, 3, 1], customers)))
    day = random.integers(*np.array([(0, 365), (0, 90), (330, 365)])[buyer % 3].T)
    order = np.repeat(np.arange(len(buyer)), random.integers(1, 5, len(buyer)))
    frame = pd.DataFrame(
        {
            "InvoiceNo": 500_000 + order,
            "StockCode": [f"P{i}" for i in random.integers(0, 60, len(order))],
            "Quantity": random.integers(1, 12, len(order)),
            "InvoiceDate": pd.Timestamp("2023-01-01 09:30") + pd.to_timedelta(day[order], unit="D"),
            "UnitPrice": random.lognormal(1, 0.4, len(order)).round(2),
            "CustomerID": np.where(np.arange(len(order)) < 7, np.nan, 12_000 + buyer[order]),
            "Country": np.array(["France", "Norway"])[buyer[order] % 2],
            "segment": np.array(["regular", "lapsed", "new"])[buyer[order] % 3],
        }
    )
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


LINES = order_lines()
CSV = LINES.to_csv(index=False, date_format="%d/%m/%Y %H:%M").encode()


@pytest.fixture(scope="module")
def data():
    return f"data={stored(CSV, 'orders.csv')}"


def rolled(per="customer", search="", **columns):
    return link(f"data={stored(pd.DataFrame(columns))}&per={per}&{search}").data


def test_the_customer_is_offered_and_nothing_is_applied_unasked(data):
    plain = link(data).data
    (offer,) = (note for note in data_notes.every(plain) if "per" in note.fix)
    assert (offer.fix, offer.warning) == ({"per": "CustomerID"}, True) and "per=CustomerID" in offer.text
    assert len(plain.table.frame) == len(LINES)
    assert not any(note.warning for note in link(f"{data}&per=").notes if "per" in note.fix)


@pytest.mark.parametrize(
    ("columns", "offered"),
    [
        ({"Order ID": 3, "Product ID": 4, "Customer Name": 10}, "Customer Name"),
        ({"Rechnungsnummer": 3, "Kunden-Nr.": 10}, "Kunden-Nr."),
        ({"sensor_id": 12}, "sensor_id"),
        ({"invoice": 3, "sku": 4}, "invoice"),
        ({"customer_id": 1, "store_id": 12}, None),
        ({"zip code": 6, "customer type": 12}, None),
    ],
)
def test_which_id_is_offered(columns, offered):
    frame = pd.DataFrame({name: [f"A{i // times}" for i in range(120)] for name, times in columns.items()})
    found = meanings.repeating(table_from_frame(frame.assign(x=np.linspace(0, 1, 120))))
    assert (found[0].name if found else None) == offered


def test_each_customer_has_what_pandas_gives(data):
    analysis = link(f"{data}&per=CustomerID&kmeans.k=3")
    each = LINES.assign(paid=LINES["Quantity"] * LINES["UnitPrice"]).groupby("CustomerID")
    expected = {
        "rows": each.size(),
        "orders": each["InvoiceNo"].nunique(),
        "spend": each["paid"].sum(),
        DAYS: (LINES["InvoiceDate"].max() - each["InvoiceDate"].max()).dt.days,
        "total Quantity": each["Quantity"].sum(),
        "mean Quantity": each["Quantity"].mean(),
        "mean UnitPrice": each["UnitPrice"].mean(),
        "distinct StockCode": each["StockCode"].nunique(),
        "Country": each["Country"].first(),
        "segment": each["segment"].first(),
    }
    written = labelled(analysis).set_index("CustomerID")
    assert set(written.columns[:11]) == {*expected, "cluster"} and list(written.index) == list(each.groups)
    for name, values in expected.items():
        assert written[name].tolist() == pytest.approx(values.tolist()), name
    assert set(analysis.data.roles.features) == {"orders", "spend", DAYS}
    assert analysis.data.roles.truth == "segment" and analysis.clustering.scores["ari"] > 0.9
    assert "7 rows of the file left out: no CustomerID" in said(analysis)


def test_an_orders_total_counts_once_and_a_refund_is_netted():
    found = rolled(
        customer=[*"aaaabbbbcccc", "Guest"],
        order_id=[f"o{i // 2}" for i in range(13)],
        qty=[1, 2, 3, -1, *[1] * 9],
        price=[1.5, 2.5] * 6 + [9.0],
        order_total=[10.5 * (1 + i // 2) for i in range(13)],
        discount=[0.1, 0.2] * 6 + [0.0],
    )
    frame = found.table.frame
    assert frame["spend"].tolist() == [8.5, 8, 8] and frame["total order_total"].tolist() == [
        31.5,
        73.5,
        115.5,
    ]
    assert not {"total price", "total discount"} & set(frame)
    assert "1 row of the file left out: no customer." in found.table.notes


def test_visits_are_clustered_on_their_means_and_on_what_is_constant():
    found = rolled(
        "patient",
        patient=[*"aabbbcc"],
        age=[30, 30, 41, 41, None, 52, 52],
        pulse=[60, 62, 70, -999, 74, 80, 90],
    )
    assert found.roles.features == ("rows", "mean pulse", "age")
    assert found.table.frame[["mean pulse", "age"]].to_numpy().tolist() == [[61, 30], [72, 41], [85, 52]]


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-03-04", "2024-03-25T23:59:01+02:00"],
        ["04/03/2024 08:26", "25/03/2024 17:00"],
        ["3/4/24 8:26 AM", "3/25/24 5:00 PM"],
        ["4.3.2024", "25.3.2024"],
        ["4-Mar-24", "Monday, March 25, 2024"],
        ["2024/03/04 10:00", "25/03/2024"],
        ["45355", "25/03/2024"],
        [45355.4, 45376.9],
        [20240304.0, 20240325.0],
        [1709546400.0, 1711360800.0],
    ],
)
def test_dates_as_people_write_them(cells):
    found = dates.read(pd.Series([*cells, None]))
    assert list(map(dates.written, found.values[:2])) == ["4 March 2024", "25 March 2024"]
    assert np.isnan(found.values[2]) and not found.doubt


def test_ambiguous_dates_are_told_and_can_be_turned():
    columns = {"customer": [*"aabb"], "date": ["12/1/2010", "12/2/2010", "12/3/2010", "12/9/2010"]}
    guessed = rolled(**columns)
    (doubt,) = (note for note in data_notes.every(guessed) if note.warning)
    assert guessed.table.frame["days since last date"].tolist() == [7, 0] and doubt.fix == {
        "per.dates": "day"
    }
    turned = rolled(search="per.dates=day", **columns)
    assert turned.table.frame["days since last date"].tolist() == [212, 0]


@pytest.mark.parametrize(
    ("per", "cause"),
    [("custmer", "Did you mean “customer”"), ("x", "never repeats"), ("shop", "fewer than two")],
)
def test_a_column_that_cannot_be_used_is_named(per, cause):
    with pytest.raises(Problem, match=cause) as raised:
        _ = rolled(per, customer=[*"aabb"], x=[1, 2, 3, 4], shop=["one"] * 4).table
    assert raised.value.fix == {"per": None}


@pytest.mark.parametrize("as_text", [False, True])
def test_python_results_join_back_on_the_id(as_text):
    lines = LINES.dropna().astype({"CustomerID": int}).astype({"CustomerID": str if as_text else int})
    result = clusterdeck.cluster(lines, per="CustomerID", kmeans__k=3)
    assert adjusted_rand_score(lines["segment"], lines["CustomerID"].map(result.labels)) > 0.9
    assert result.table()["cluster"].tolist() == result.labels.tolist() and len(result.labels) == 90
    points = result.points()
    few = lines[lines["segment"] == "lapsed"]  # whose own last date is months earlier
    pd.testing.assert_frame_equal(result.transform(few), points[points.index.isin(few["CustomerID"])])
    pd.testing.assert_frame_equal(result.transform(result.table()), points, check_names=False)
    with pytest.raises(Problem, match="lack UnitPrice"):
        result.transform(few.drop(columns="UnitPrice"))


def test_links_parts_pins_and_the_script_keep_to_customers(data, tmp_path):
    whole = link(f"{data}&per=CustomerID&kmeans.k=3")
    fit = whole.clustering.fit
    assert (link(links.pinned(whole)).clustering.fit.labels == fit.labels).all()
    for part, rows in (("1", np.flatnonzero(fit.labels == 1)), (subsets.pack(np.arange(20)), np.arange(20))):
        assert whole.changed(links.inside(whole, part)).data.prepared.rows.tolist() == rows.tolist()
    pinned = whole.changed({"pin": links.nested(whole), "kmeans.k": 2}).nested("pin")
    assert (pinned.clustering.fit.labels == fit.labels).all()
    assert len(assert_the_script_agrees(tmp_path, "orders.csv", CSV, per="CustomerID", kmeans__k=3)) == 90


@pytest.mark.parametrize(
    ("old", "new"), [("", "CustomerID"), ("CustomerID", ""), ("CustomerID", "InvoiceNo")]
)
def test_a_change_of_per_clears_what_was_about_other_rows(data, old, new):
    kept = f"{data}&per={new}&truth=segment&color=Country&kmeans.k=3"
    gone = "features=Country&scale=none&name=0:Mine&row=3&dbscan.eps=2&pin=seed%3D1&within=seed%3D1&part=0"
    query, lost = reread(Query.parse(f"{data}&per={old}"), Query.parse(f"{kept}&{gone}"))
    assert query.texts() == Query.parse(kept).texts() and len(lost) == 8


def test_per_follows_its_column_into_another_reading():
    text = "Käufer,x\n" + "".join(f"k{i % 6},{i}.5\n" for i in range(30))
    before = Query.parse(f"data={stored(text.encode(), 't.csv')}&per=Käufer&row=2")
    query, lost = reread(before, before.changed({"read.encoding": "windows-1252"}))
    assert (query.texts()["per"], query.texts()["row"], lost) == (["KÃ¤ufer"], ["2"], [])
    query, lost = reread(before, before.changed({"read.transpose": "yes"}))
    assert "per" not in query.texts() and lost == ["One row per", "Row"]
