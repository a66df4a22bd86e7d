import csv
import io
import shutil

import numpy as np
import pandas as pd
import pytest
from helpers import Server, link, two_blobs
from playwright.sync_api import expect
from stalling import stalled_link
from visitor import Visitor

from clusterdeck.compute.analysis import maps
from clusterdeck.compute.engine import config, steps

PICTURE = (
    "(plot) => JSON.stringify(plot._fullData.map((trace) => [trace.name, trace.marker.color, [...trace.x]]))"
)


def test_the_first_picture_does_not_wait_for_umap(visit, tmp_path):
    with Server(CLUSTERDECK_HOME=str(tmp_path), NUMBA_CACHE_DIR=str(tmp_path / "new machine")) as new:
        page = visit(new.url).page
        page.goto(new.url)
        expect(page.locator("#panel-map")).to_contain_text("UMAP is on its way", timeout=Visitor.patience)
        expect(page.locator("#panel-map")).to_contain_text("10 clusters · 25% noise")
        expect(page.locator("#panel-map")).to_contain_text("drawn with PCA")
        expect(page.locator("#stage")).to_contain_text("Compiling UMAP")
        page.close()


def test_umap_is_swapped_in_and_no_clustering_refits_it(visit):
    one = visit().open("/")
    expect(one.page.locator("#panel-map")).to_contain_text("Clustered in 61 dimensions, drawn with UMAP")
    expect(one.page.locator("#panel-truth")).to_contain_text("0.97")
    with steps.quick(0):
        umap = link("").spaces.umap
        points = umap.get()
    jobs = []
    one.page.on("request", lambda request: jobs.append(request.post_data or ""))
    one.choose("method", "k-means")
    one.type("kmeans.k", 4)
    one.press("PCA")
    expect(one.headline).to_contain_text("4 clusters")
    assert one.setting("space") == "pca" and umap.key not in "".join(jobs)
    shown = one.plot("map", "(plot) => plot._fullData.flatMap((trace) => [...trace.x])")
    assert sorted(shown) == pytest.approx(sorted(points[:, 0]), abs=1e-4)


def test_back_forward_reload_pages_and_a_copied_link_give_the_same_picture(visit):
    one = visit().open("/?data=moons&method=kmeans")
    pictures = [one.plot("map", PICTURE)]
    polls = []
    one.page.on("request", lambda request: "cacheKey" in request.url and polls.append(request.url))
    for k in (3, 5):
        one.type("kmeans.k", k)
        expect(one.headline).to_contain_text(f"{k} clusters")
        pictures.append(one.plot("map", PICTURE))
    assert not polls and len(set(pictures)) == 3
    for move, picture in (
        (one.page.go_back, 1),
        (one.page.go_back, 0),
        (one.page.go_forward, 1),
        (one.page.reload, 1),
    ):
        move()
        assert one.settle().plot("map", PICTURE) == pictures[picture]
    expect(one.page.locator('[id="input-kmeans.k"]')).to_have_value("3")
    one.changes(one.page.get_by_role("link", name="Clusters", exact=True).click)
    assert one.plot("map", PICTURE) == pictures[1]
    one.page.get_by_role("button", name="Share").click()
    one.page.get_by_role("button", name="Copy link").click()
    expect(one.page.locator("#dialog")).to_contain_text("Others cannot open this link")
    expect(one.page.get_by_alt_text("QR code")).to_be_visible()
    copied = one.page.evaluate("navigator.clipboard.readText()")
    assert "scale=none" in copied
    assert visit().open(copied.removeprefix(one.url)).plot("map", PICTURE) == pictures[1]


def test_a_slider_works_from_the_keyboard_and_keeps_its_focus(visit):
    one = visit().open("/?data=moons&method=kmeans&kmeans.k=3")
    one.page.locator('[id="slider-kmeans.k"]').focus()
    for _ in range(2):
        one.changes(lambda: one.page.keyboard.press("ArrowRight"))
    expect(one.headline).to_contain_text("5 clusters")


def test_bad_values_and_empty_results_say_what_to_do(visit):
    one = visit().open(
        "/?data=breast-cancer&map=pca&method=hdbscan&hdbscan.min_cluster_size=30&hdbscan.min_samples=11&seed=x"
    )
    expect(one.page.locator('[data-key="seed"] .error')).to_be_visible()
    one.press("Try 10 and 4")
    expect(one.headline).to_contain_text("2 clusters")
    one.press("UMAP")
    expect(one.page.locator("#panel-map")).to_contain_text("can invent groups")


def test_a_quick_lasso_counts_its_last_stretch(visit):
    one, points = visit().open("/?map=pca"), maps.draw(link("map=pca")).points
    first, *rest = (one.pixel("map", *corner) for corner in ((-20, -20), (20, -20), (20, 20), (-20, 20)))
    one.page.mouse.move(*first)
    one.page.mouse.down()
    for corner in rest:
        one.page.mouse.move(*corner)
    one.page.mouse.up()
    expect(one.page.locator("#panel-selection")).to_contain_text("rows selected")
    assert one.settle().selected() == pytest.approx((np.abs(points) < 20).all(axis=1).sum(), rel=0.03)


def test_hover_lasso_zoom_and_exploring_inside(visit):
    one = visit().open("/?map=pca")
    points = maps.draw(link("map=pca")).points
    row = int(points[:, 0].argmax())
    one.page.mouse.move(*one.pixel("map", *points[row]), steps=3)
    expect(one.page.locator("#tooltip")).to_contain_text(f"Row {row}")
    expect(one.page.locator("#tooltip img")).to_be_visible()
    one.drag("map", (10, -20), (33, -20), (33, 20), (10, 20))
    expected = ((points[:, 0] > 10) & (np.abs(points[:, 1]) < 20)).sum()
    count = one.selected()
    assert count == pytest.approx(expected, rel=0.03)
    expect(one.page.locator("#panel-selection")).to_contain_text(f"{count} rows selected")
    one.page.locator('#panel-map [data-val="zoom"]').click(force=True)
    one.drag("map", (0, 0), (10, 10))
    zoomed = one.plot("map", "(plot) => plot._fullLayout.xaxis.range")
    one.choose("color", "Confidence")
    assert one.plot("map", "(plot) => plot._fullLayout.xaxis.range") == pytest.approx(zoomed, abs=2)
    assert zoomed[1] < 20 and one.selected() == count
    one.press("Explore inside")
    expect(one.page.locator("#panel-map")).to_contain_text(f"{count} of 1,797 rows")
    one.press("Back to the whole")
    expect(one.headline).to_contain_text("10 clusters")


@pytest.mark.parametrize("name", ["blobs.csv", "blobs.parquet"])
def test_upload(visit, name):
    frame = pd.DataFrame(two_blobs(), columns=["a", "b"])
    one = visit().open("/?data=six-points")
    one.upload(name, frame.to_parquet() if "parquet" in name else frame.to_csv(index=False).encode())
    expect(one.headline).to_contain_text("2 clusters")
    expect(one.page.locator("#data-name")).to_have_text(name)


def test_cancel_stops_only_the_visitor_who_pressed_it(visit):
    leaver, stayer = (visit().open("/?data=six-points") for _ in range(2))
    with stalled_link(1) as address:
        for visitor in (stayer, leaver):
            visitor.go(address)
            expect(visitor.page.locator("#stage")).to_have_text("Merging rows")
        leaver.page.get_by_role("button", name="Cancel").click()
        expect(leaver.page.locator("#panel-map")).to_contain_text("Cancelled")
    expect(stayer.settle().headline).to_contain_text("3 clusters")
    leaver.page.get_by_role("button", name="Retry").click()
    expect(leaver.headline).to_contain_text("3 clusters")


def test_a_killed_worker_and_a_deleted_cache_end_in_a_message_and_a_retry(visit, server):
    one = visit()
    with stalled_link(2) as address:
        one.page.goto(one.url + address)
        expect(one.page.locator("#stage")).to_have_text("Merging rows")
        for worker in server.workers():
            worker.kill()
        expect(one.page.locator("#panel-map")).to_contain_text("worker stopped")
    shutil.rmtree(config.folder("cache"), ignore_errors=True)
    one.page.get_by_role("button", name="Retry").click()
    expect(one.headline).to_contain_text("3 clusters")


def test_from_an_awkward_file_to_named_clusters_and_downloads(visit, tmp_path):
    evil = '<img src=x onerror="alert(1)">'
    text = io.StringIO()
    writer = csv.writer(text, delimiter=";")
    writer.writerows([["Export of März"], [], ["id", evil, "=spend", "note"]])
    for i, (a, b) in enumerate(two_blobs()):
        numbers = ["NA", "NA"] if i == 7 else [f"{value:.2f}".replace(".", ",") for value in (a, b)]
        writer.writerow([f"{i:04d}", *numbers, ['=cmd("x")', evil][i > 99]])
    one = visit().open("/data")
    one.upload("<b>mine.csv", text.getvalue().encode("utf-8-sig"))
    expect(one.page.locator("#panel-preview")).to_contain_text("200 rows × 4 columns")
    for role in ("Feature", "Description only"):
        one.changes(lambda role=role: one.page.get_by_label("Role of note").select_option(label=role))
        expect(one.page.locator("#panel-preparation")).to_contain_text(
            "in 4 dim" if role == "Feature" else "in 2 dim"
        )
    one.changes(one.page.get_by_role("link", name="Clusters", exact=True).click)
    for cluster, name in enumerate([evil, "=low"]):
        one.page.get_by_label(f"Name of cluster {cluster}").fill(name)
        one.changes(lambda: one.page.keyboard.press("Enter"))
    one.choose("method", "k-means")
    expect(one.page.locator("#panel-map .annotation-text").first).to_contain_text("<img src=x")
    one.page.get_by_label("Search the rows").fill("0150")
    one.changes(lambda: one.page.keyboard.press("Enter"))
    expect(one.page.locator("#panel-members tbody tr")).to_have_count(1)
    assert one.page.locator('img[src="x"]').count() == 0

    saved = pd.read_csv(one.download("Labels as CSV"), dtype=str, keep_default_na=False)
    assert saved["id"].tolist() == [f"{i:04d}" for i in range(200)]
    assert list(saved.columns[:4]) == ["id", evil, "'=spend", "note"] and saved["note"][0] == '\'=cmd("x")'
    assert saved["cluster_name"].tolist() == ["'=low"] * 7 + [""] + ["'=low"] * 92 + [evil] * 100
    assert one.download("Map as PNG").read_bytes().startswith(b"\x89PNG")
    assert b"<svg" in one.download("Map as SVG").read_bytes()
    report = shutil.copy(one.download("Report"), tmp_path / "report.html")
    offline = visit(offline=True).page
    offline.goto(report.as_uri())
    expect(offline.locator(".scatterlayer .point")).to_have_count(199)
    expect(offline.locator(".card").first).to_contain_text(evil)

    address = f"/data?data={one.setting('data')}"
    expect(visit().open(address).page.get_by_role("button", name="Delete")).to_have_count(0)
    one.open(address).page.on("dialog", lambda dialog: dialog.accept())
    one.press("Delete")
    expect(one.open(address).page.locator(".failure")).to_contain_text("has been deleted")


def test_pasted_cells_and_a_reading_override(visit):
    one = visit().open("/data")
    one.page.get_by_label("Pasted cells").fill("a\tb\n1,200\t5,100\n2,300\t6,400\n3,100\t7,900")
    one.press("Use these cells")
    expect(one.page.locator('[data-key="read.decimal"] .error')).to_be_visible()
    one.press("Comma")
    expect(one.page.locator("#panel-preview")).to_contain_text("1.2")
