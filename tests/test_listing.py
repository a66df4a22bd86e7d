"""The table of rows, the counts that open it, and its download."""

import io
import json
from urllib.parse import quote

import numpy as np
import pandas as pd
import pytest
from drawings import album, zipped
from flask import Flask
from helpers import link, stored, two_blobs

from clusterdeck.components.export import exports
from clusterdeck.components.server.drawing import Request, draw
from clusterdeck.components.widgets import row_table, rows
from clusterdeck.compute.analysis import lists, selection, subsets
from clusterdeck.compute.analysis.listing import Asked
from clusterdeck.compute.analysis.pinned import Comparison
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.pages import apply, clusters, compare, explore, gmm


def drawing(page, search, export=""):
    with Flask(__name__).test_request_context():
        return draw(page, Request(search=search, export=export), pytest.fail)


def elements(part, tag):
    if isinstance(part, list):
        return [found for child in part for found in elements(child, tag)]
    if not isinstance(part, dict):
        return []
    return [part["props"]] if part["type"] == tag else elements(part["props"].get("children"), tag)


def text(part):
    if isinstance(part, dict):
        return text(part.get("props", part).get("children"))
    return "".join(map(text, part)) if isinstance(part, list) else "" if part is None else str(part)


def slot(page, search, name):
    return json.loads(drawing(page, search)["slots"][f"panel-{name}"][1]).get("children")


def table(page, search, panel):
    found = elements(slot(page, search, f"{panel}-bottom"), "Tr")
    head, *body = ([text(cell) for cell in row["children"]] for row in found)
    return pd.DataFrame(body, columns=head)


def downloaded(page, search, export):
    asked = drawing(page, search, export)["export"]
    return pd.read_csv(io.BytesIO(exports.download(link(asked["search"]), export)[1]))


@pytest.fixture(scope="module")
def shops():
    """Two groups that differ only in `tell`, which is far to the right."""
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(100, 30)).round(3)).add_prefix("v")
    frame["tell"] = np.repeat([0, 60], [60, 40]) + random.normal(size=100).round(3)
    frame.insert(0, "shop", [f"{'sS'[i % 2]}hop {99 - i:02}" for i in range(100)])
    frame["cluster"] = random.choice(["=1+1", "plain"], 100)
    frame["opened"] = pd.date_range("2020-12-13", periods=100, freq="5D").strftime("%d/%m/%Y")
    frame.loc[[3, 70], "v1"] = np.nan
    data = stored(frame.to_csv(index=False).encode(), "shops.csv")
    return (
        frame,
        f"data={data}&kmeans.k=2&scale=none&map=pca&rowname=shop&truth=&ignore=cluster&ignore=opened",
    )


def test_pages_hold_every_row_once_with_the_telling_column_first(shops):
    frame, search = shops
    pages = [table(explore.PAGE, f"{search}&select=cluster:1&page={n}", "selection") for n in (1, 2, 99)]
    assert pd.concat(pages)["shop"].tolist() == frame["shop"][60:].tolist()
    assert list(pages[0].columns[:4]) == ["shop", "Cluster", "Confidence", "tell"]
    odd = subsets.pack(frame["v22"].nlargest(10).index.to_numpy())
    assert table(explore.PAGE, f"{search}&select={odd}", "selection").columns[3] == "v22"


@pytest.mark.parametrize("down", [False, True])
def test_sorting_agrees_with_pandas(shops, down):
    frame, search = shops
    listing = lists.KINDS["rows"](analysis := link(search), None)
    expected = {
        "v1": frame["v1"],
        "shop": frame["shop"].str.lower(),
        "opened": pd.to_datetime(frame["opened"], dayfirst=True),
        "column:cluster": frame["cluster"],
        "cluster": pd.Series(analysis.clustering.fit.labels),
        "confidence": pd.Series(analysis.clustering.fit.confidence),
    }
    for key, values in expected.items():
        order = values.sort_values(ascending=not down, kind="stable").index
        assert listing.sorted(key, down).rows.tolist() == order.tolist(), key
    assert listing.sorted("no such column", down).rows.tolist() == list(range(100))


def test_a_sorted_column_says_so_and_is_shown(shops):
    hidden = next(name for name in shops[0] if name not in table(clusters.PAGE, shops[1], "members"))
    found = elements(
        slot(clusters.PAGE, f"{shops[1]}&sort=column:{hidden}&sort.order=down", "members-bottom"), "Th"
    )
    assert hidden in map(text, found)
    found = elements(slot(clusters.PAGE, f"{shops[1]}&sort=v3&sort.order=down", "members-bottom"), "Th")
    assert [(text(one), one["aria-sort"]) for one in found if "aria-sort" in one] == [("v3", "descending")]


def test_search_finds_words_and_numbers():
    analysis = link("data=gapminder&kmeans.k=2")
    listing = lists.KINDS["rows"](analysis, None)
    for wanted, name in {"ZEAL": "New Zealand", "82.603": "Japan"}.items():
        assert analysis.data.row_names(listing.arranged(Asked(find=wanted)).rows) == [name]
    assert "No row matches" in text(
        slot(clusters.PAGE, "data=gapminder&kmeans.k=2&map=pca&find=(", "members-bottom")
    )


def test_the_download_has_every_row_and_column_in_the_order_shown(shops):
    frame, search = shops
    search += "&select=cluster:0&sort=v2&sort.order=down&find=%3D1&page=2"
    file, shown = (
        downloaded(explore.PAGE, search, ".selected.rows.csv"),
        table(explore.PAGE, search, "selection"),
    )
    expected = frame[:60].query("cluster == '=1+1'").sort_values("v2", ascending=False)
    assert (
        file["row"].tolist() == expected.index.tolist() and file["v29"].tolist() == expected["v29"].tolist()
    )
    assert file["shop"][15:30].tolist() == shown["shop"].tolist()
    assert list(file.columns[:6]) == ["row", "shop", "cluster", "cluster_name", "confidence", "tell"]
    assert set(file["cluster_source"]) == {"'=1+1"} and set(frame) <= set(file)


def test_a_cell_of_the_known_labels_selects_as_many_rows_as_it_counts():
    search = "data=iris&map=pca&dbscan.eps=0.5&dbscan.min_samples=5"
    cells = json.loads(drawing(explore.PAGE, search)["slots"]["graph:truth"][1])["data"][0]
    pairs = [
        pair for row in zip(cells["z"], cells["meta"]["set"], strict=True) for pair in zip(*row, strict=True)
    ]
    found = [
        (count, len(selection.rows(link(search).changed(changes)))) for count, changes in pairs if changes
    ]
    assert all(count == size for count, size in found) and sum(size for _, size in found) == 150
    for nothing in ("cluster:99", "pinned:0", "known:rose"):
        assert selection.rows(link(f"{search}&select={nothing}")) is None


def test_ambiguous_rows_are_all_listed_and_give_way_to_a_selection():
    search = "data=no-clusters&map=pca&gmm.k=3&gmm.threshold=0.95&gmm.max_k=3"
    file, fit = downloaded(gmm.PAGE, search, ".ambiguous.csv"), link(search).clustering.fit
    assert len(file) == (fit.confidence < 0.95).sum() > 30 and file["confidence"].is_monotonic_increasing
    shares = np.column_stack([fit.columns[f"probability_{c}"] for c in range(3)])[file["row"]]
    others = [
        max({0, 1, 2} - {own}, key=row.__getitem__) for own, row in zip(file["cluster"], shares, strict=True)
    ]
    assert file["best_other"].tolist() == others
    assert slot(gmm.PAGE, f"{search}&select=cluster:0", "ambiguous-bottom") is None
    assert "Best other" in table(gmm.PAGE, f"{search}&select=cluster:0", "selection")


@pytest.mark.parametrize("pin", ["kmeans.k=3", "kmeans.k=6&sample=90", "dbscan.eps=0.5"])
def test_a_pinned_cluster_has_one_number_everywhere(pin):
    search = f"data=iris&map=pca&kmeans.k=4&sample=120&pin={quote(pin + '&map=pca')}"
    pair, slots = Comparison(analysis := link(search)), drawing(compare.PAGE, search)["slots"]
    file = downloaded(compare.PAGE, search, ".changed.csv")
    assert len(file) and (file["cluster_name"] != file["pinned_name"]).all()
    assert file["row"].tolist() == pair.rows[pair.changed].tolist()
    row, name = int(file["row"][0]), file["pinned_name"][0]
    assert rows.card(analysis, row)["cluster"].endswith(f"Pinned: {name}")
    assert table(compare.PAGE, search, "changed")["Pinned"][0] == name
    legend = {trace["name"] for trace in json.loads(slots["graph:pinned"][1])["data"]}
    assert legend - {"Noise"} == {str(number) for number in pair.numbers if number >= 0}
    for trace in json.loads(slots["graph:moves"][1])["data"]:
        for said, changes in trace["meta"]["shapes"]:
            assert len(selection.rows(analysis.changed(changes))) == int(said.split()[-2]), said


def test_a_pinned_clusters_name_goes_with_its_matched_number():
    pinned = "kmeans.k=2&name=0.1.2.3:Small"  # setosa is the second of two by size
    pair = Comparison(link(f"data=iris&method=column&column.name=species&pin={quote(pinned)}"))
    assert pair.other.names.given == {1: "Small"} and pair.names.given == {0: "Small"}
    assert not pair.drawn({}).clustering.fit.labels[:50].any()


def test_no_box_is_drawn_for_no_rows():
    search = f"data=iris&map=pca&kmeans.k=3&pin={quote('kmeans.k=3&map=pca')}"
    slots = drawing(compare.PAGE, search)["slots"]
    assert "gone" in slots["panel-changed"][1] and "no row changed" in slots["panel-moves-top"][1]


def test_lists_of_clusters_page_and_sort():
    search = "data=iris&map=pca&kmeans.k=14"
    assert table(explore.PAGE, f"{search}&profiles=2", "sizes")["Cluster"].tolist() == [
        "Cluster 12",
        "Cluster 13",
    ]
    column = next(iter(Segments(analysis := link(search)).sortable))
    means = analysis.data.column(column).groupby(analysis.clustering.fit.labels).mean()
    ordered = Segments(analysis.changed({"segments.sort": column})).ordered
    assert sorted(ordered) == list(range(14)) and (np.diff(means[ordered]) < 1e-6).all()


def test_all_new_rows_are_listed_with_the_unusual_first():
    old = pd.DataFrame(two_blobs(), columns=["a", "b"])
    new = pd.concat([old[::3], pd.DataFrame({"a": [-60.5], "b": [-50.5]})], ignore_index=True)
    search = f"data={stored(old)}&new={stored(new)}&kmeans.k=2"
    assert table(apply.PAGE, search, "new-unusual").loc[0, ["Unusual", "a"]].tolist() == ["yes", "-60.5"]
    file = downloaded(apply.PAGE, f"{search}&sort=b&sort.order=down", ".new.rows.csv")
    assert file["row"].tolist() == new["b"].sort_values(ascending=False).index.tolist()


def test_selected_pictures_are_a_paged_sheet_and_pixels_are_no_columns(monkeypatch):
    monkeypatch.setattr(row_table, "TILES", 4)
    search = f"data={stored(zipped(album(2)), 'a.zip')}&encoder=pixels&kmeans.k=1&map=pca&select=cluster:0"
    pages = [slot(explore.PAGE, f"{search}&page={n}", "selection-bottom") for n in (1, 2)]
    assert [len(elements(page, "Img")) for page in pages] == [4, 2] and not elements(pages, "Table")
    assert lists.columns(link("data=digits")) == ["digit"]
