"""Maps of more rows than are drawn: what is kept, what a zoom adds, and the lasso."""

import base64
import io
import json

import numpy as np
import pandas as pd
import pytest
from flask import Flask
from helpers import link, stored
from PIL import Image
from scipy.spatial import KDTree
from sklearn.decomposition import PCA

from clusterdeck.components.charts import colouring, thinning
from clusterdeck.components.export.report import report
from clusterdeck.components.server import routes
from clusterdeck.components.server.drawing import Request, draw
from clusterdeck.components.widgets import thumbnails
from clusterdeck.compute.analysis import lasso, subsets
from clusterdeck.compute.analysis.maps import Map
from clusterdeck.compute.data.table import MAX_ROWS
from clusterdeck.compute.engine import steps
from clusterdeck.compute.settings.query import Query
from clusterdeck.pages import PAGES, compare, explore

ROWS, NONE = 40_000, np.array([], int)
STAR = np.array([[0, 2], [1.2, -1.6], [-1.9, 0.6], [1.9, 0.6], [-1.2, -1.6]])  # its middle is outside


def inside(point, outline):
    """The even-odd rule is the parity of the turns that the outline makes around the point."""
    rays = (outline - point) @ [1, 1j]
    return round(np.angle(np.roll(rays, -1) / rays).sum() / (2 * np.pi)) % 2 == 1


def thinned(points, labels, zoom=None, picked=NONE):
    paint = colouring.categories(labels, list(map(str, range(20))), "Noise")
    return thinning.detail(Map("pca", points, [], "", ""), paint, zoom and np.array(zoom, float), picked)


@pytest.fixture(scope="module")
def table():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(ROWS, 2)), columns=["x", "y"])
    frame["side"] = np.where(frame["x"] < 0.5, "left", "right")
    frame.loc[::1000, ["x", "y"]] = np.nan  # so that positions are not rows
    return frame, f"data={stored(frame)}&features=x,y&scale=none&method=column&column.name=side"


def shown(search, page=explore.PAGE, panel="map"):
    """The drawn rows, the figure's meta, and the lines under it."""
    with Flask(__name__).test_request_context():
        slots = draw(page, Request(search=search), pytest.fail)["slots"]
    figure = json.loads(slots[f"graph:{panel}"][1])
    rows = b"".join(
        base64.b64decode(trace["meta"]["rows"]["bdata"]) for trace in figure["data"] if "meta" in trace
    )
    return (
        set(np.frombuffer(rows, "<i4").tolist()),
        figure["layout"]["meta"],
        slots[f"panel-{panel}-bottom"][1],
    )


def lassoed(**asked):
    app = Flask(__name__)
    app.config["PAGES"] = {page.path: page for page in PAGES}
    app.register_blueprint(routes.api)
    return app.test_client().post("/api/lasso", json={"path": "/", "panel": "map"} | asked)


@pytest.mark.parametrize("dims", [2, 3])
def test_thinning_keeps_outliers_small_groups_and_density(dims):
    random = np.random.default_rng(dims)
    points, labels = random.normal(size=(200_000, dims)), np.repeat([0, 1], [160_000, 40_000])
    points[labels == 1] += 9
    points[:40], labels[:40] = random.uniform(-15, 25, (40, dims)), 0  # in the colour of the crowd
    points[40:43], labels[40:43] = 0.01, 2  # buried in it
    points[50] = np.nan
    found = thinned(points, labels, picked=np.array([70]))
    drawn = found.drawn
    assert found.in_view == 199_999 and found.drawn_in_view == drawn.sum() < thinning.EVERY_ROW
    assert drawn[40:43].any() and not drawn[50]
    cell = 40 / (256, 32)[dims - 2]
    for group in range(3):
        own = (labels == group) & ~np.isnan(points[:, 0])
        assert KDTree(points[own & drawn]).query(points[own], p=np.inf)[0].max() < cell
    dense, sparse = (drawn[np.linalg.norm(points - middle, axis=1) < 1].sum() for middle in (0, 9))
    assert 3 < dense / sparse < 5


def test_many_mixed_colours_and_identical_rows_stay_within_bounds():
    random = np.random.default_rng(0)
    labels = random.integers(-1, 500, 200_000)
    for points in (random.random((200_000, 2)), np.ones((200_000, 2))):
        for zoom in (None, [[0.1, 0.1], [1.1, 1.1]], [[5, 5], [6, 6]]):
            drawn = thinned(points, labels, zoom, np.arange(0, 200_000, 2)).drawn
            assert drawn.sum() <= thinning.EVERY_ROW and set(labels[drawn]) >= set(range(-1, 20))


def test_a_zoom_draws_more_and_at_last_every_row():
    points, labels = np.random.default_rng(0).normal(size=(200_000, 2)), np.zeros(200_000, int)
    shares = []
    for half in (9, 1, 0.45, 0.01):
        found, seen = thinned(points, labels, [[-half] * 2, [half] * 2]), (np.abs(points) <= half).all(axis=1)
        assert (found.in_view, found.drawn_in_view) == (seen.sum(), found.drawn[seen].sum())
        shares.append(found.drawn[seen].mean())
    assert shares[0] < shares[1] < shares[2] == shares[3] == 1


def test_an_outline_holds_the_points_that_it_winds_around():
    random = np.random.default_rng(0)
    points = random.normal(size=(1500, 2))
    points[::2, 1] = points[::2, 1].round(1)  # level with corners, and with an edge
    points = points[(points[:, 1] != 0.6) | (np.abs(points[:, 0]) > 1.9)]
    for outline in (STAR, random.normal(size=(60, 2))):
        expected = [i for i, point in enumerate(points) if inside(point, outline)]
        assert lasso.enclosed(np.vstack([points, [np.nan] * 2]), outline).tolist() == expected != []


def test_the_page_says_what_it_draws_and_follows_zoom_selection_and_row(table):
    frame, search = table
    rows, _, said = shown(search)
    assert f"{len(rows):,} of 39,960 rows are drawn" in said and "Zoom in" in said
    seen = set(frame.query("0 <= x <= 1 and -1 <= y <= 0.5").index)
    zoomed, _, said = shown(f"{search}&zoom=map:0,1,0.5,-1")
    assert seen <= zoomed and not seen <= rows and "Every row in view" in said
    for other in ("pinned:0,1,-1,0.5", "map:0,0,0,0", "map:nan,1,2,3", "map:1,2,3,4,5,6", "x"):
        assert shown(f"{search}&zoom={other}")[0] == rows
    absent = sorted(seen - rows)[0]
    assert absent in shown(f"{search}&row={absent}")[0]
    assert absent in shown(f"{search}&select={subsets.pack(np.array([absent]))}")[0]
    page = report(link(search))
    assert "of 39,960 rows are drawn" in page and "Zoom in for" not in page


def test_a_small_map_draws_every_row_whatever_the_zoom():
    rows, meta, said = drawn = shown("data=iris&map=pca&kmeans.k=3")
    assert len(rows) == 150 and "thinned" not in meta and "are drawn" not in said
    assert shown("data=iris&map=pca&kmeans.k=3&zoom=map:0,1,0,1") == drawn


def test_a_lasso_selects_undrawn_rows_but_no_hidden_ones(table):
    frame, search = table
    rows, meta, _ = shown(search)
    asked = {"search": search, "map": meta["thinned"]["map"], "outline": STAR.tolist()}
    whole = frame.dropna()
    expected = whole[[inside(point, STAR) for point in whole[["x", "y"]].to_numpy()]]

    def selected(**changes):
        return subsets.unpack(lassoed(**asked | changes).json["select"], ROWS, "select").tolist()

    assert selected() == list(expected.index) and set(expected.index) - rows
    assert selected(hidden=["0 left"]) == list(expected.query("side == 'right'").index)
    assert lassoed(**asked | {"outline": (STAR + 50).tolist()}).json == {"select": None}
    for wrong in ({"map": "another"}, {"panel": "sizes"}, {"outline": [[0, 0]]}, {"outline": [["a", 0]] * 3}):
        assert lassoed(**asked | wrong).status_code == 400

    # The pinned map has its own axes.
    pin = Query.parse(search).changed({"data": None, "map": "columns", "map.x": "y", "map.y": "x"})
    search = str(Query.parse(search).changed({"pin": pin}))
    key = shown(search, compare.PAGE, "pinned")[1]["thinned"]["map"]
    turned = STAR[:, ::-1].tolist()
    assert selected(path="/compare", panel="pinned", search=search, map=key, outline=turned) == selected()


def test_the_least_compressible_selection_fits_an_address():
    rows = np.flatnonzero(np.random.default_rng(0).random(MAX_ROWS) < 0.5)
    search = Request(search=f"select={subsets.pack(rows)}&name={'x' * 30_000}").search
    assert (subsets.unpack(Query.parse(search).texts()["select"][0], MAX_ROWS, "select") == rows).all()


def test_a_thumbnail_shows_one_row_among_many():
    points, labels = np.random.default_rng(0).normal(size=(100_000, 2)), np.zeros(100_000, int)
    points[:2], labels[:2] = [[20, 0], [-20, 0]], [1, -1]
    file = base64.b64decode(thumbnails.image(points, labels).src.partition(",")[2])
    pixels = np.array(Image.open(io.BytesIO(file)))
    assert set(pixels[:, :20].flat) == {0, 1} and set(pixels[:, -20:].flat) == {0, 3}


def test_the_rows_are_drawn_while_their_clusters_are_on_the_way_unless_an_old_picture_stays():
    search = f"data={stored(np.random.default_rng(1).normal(size=(300, 5)))}&map=pca"
    link(search).data.prepared  # noqa: B018  (as after the job that reads it)
    jobs = []

    def drawn(search, have):
        with Flask(__name__).test_request_context(), steps.quick(0):
            return draw(explore.PAGE, Request(search=search, frame="/", have=have), jobs.append)["slots"]

    first = drawn(search, {})
    (trace,) = json.loads(first["graph:map"][1])["data"]
    points = np.column_stack([np.frombuffer(base64.b64decode(trace[axis]["bdata"]), "<f4") for axis in "xy"])
    assert np.allclose(np.abs(points), np.abs(PCA(2).fit_transform(link(search).data.prepared.x)), atol=1e-4)
    assert jobs and "waiting" in first["panel-map"][1] and "looking for groups" in first["panel-map-top"][1]
    other = drawn(f"{search}&sample=100", {name: digest for name, (digest, _) in first.items()})
    assert "100 rows" in other["panel-map-top"][1]
    later = drawn(search, {"panel-map-top": "of an earlier result"})
    assert "waiting" in later["panel-map"][1] and "graph:map" not in later
