import sys

import numpy as np
import pandas as pd
import pytest
from helpers import assert_the_script_agrees, link, said, same_partition, stored
from scipy.cluster.hierarchy import linkage
from sklearn.cluster import DBSCAN
from sklearn.metrics import silhouette_samples
from sklearn.metrics.pairwise import haversine_distances

from clusterdeck.components.charts import coastlines
from clusterdeck.compute.analysis import links, maps
from clusterdeck.compute.geometry import sphere
from clusterdeck.compute.methods.hierarchical import dendrogram
from clusterdeck.compute.problem import Problem

GROUPS = np.repeat([0, 1, 2], 40)


def places(centres=((-17, 180), (-21, -175), (-13, 172)), spread=0.3):
    degrees = np.array(centres, float)[GROUPS] + np.random.default_rng(0).normal(0, spread, (120, 2))
    return pd.DataFrame({"lat": degrees[:, 0], "lon": (degrees[:, 1] + 180) % 360 - 180})


WORLD = places(((80, 10), (-40, 179), (5, -70)), 2.5)


def km(frame):
    return haversine_distances(np.radians(frame[["lat", "lon"]])) * sphere.RADIUS


def of(frame, search=""):
    return link(f"data={stored(frame)}&{search}")


def test_the_date_line_parts_neither_clusters_nor_the_map():
    analysis = of(places())
    assert same_partition(analysis.clustering.fit.labels, GROUPS)
    shown = maps.draw(analysis)
    assert np.ptp(shown.points[:, 0]) < 16
    assert shown.stretch == pytest.approx(1 / np.cos(np.radians(17)), abs=0.01)
    assert shown.locate(analysis.clustering.space.x) == pytest.approx(shown.points)
    assert coastlines.past_180(shown.points)["185°"] == "−175°"
    facts = analysis.clustering.profiles([int(analysis.clustering.fit.labels[0])])[0].facts
    assert facts["Centre"].startswith(("16.9", "17.0")) and facts["Centre"].split()[1][:3] in ("179", "180")
    assert link(str(links.pinned(analysis))).clustering.call.key == analysis.clustering.call.key


@pytest.mark.parametrize(
    ("frame", "eps"), [(WORLD, 150), (places(((50, 8), (50, 8.001), (50.001, 8)), 1e-4), 0.006)]
)
def test_distances_are_great_circles_in_km(frame, eps):
    clustering, true = of(frame, f"method=dbscan&dbscan.eps={eps}&dbscan.min_samples=5").clustering, km(frame)
    labels = clustering.fit.labels
    assert clustering.fit.noise and same_partition(
        labels, DBSCAN(eps, metric="precomputed").fit_predict(true)
    )
    used = labels >= 0
    expected = silhouette_samples(true[np.ix_(used, used)], labels[used], metric="precomputed")
    assert clustering.silhouettes[used] == pytest.approx(expected, abs=1e-4)
    for kind in ("single", "average"):
        heights = linkage(true[np.triu_indices(120, 1)], kind)[:, 2]
        assert dendrogram(clustering.space, kind).heights == pytest.approx(heights, rel=1e-6)


def test_the_eps_circle_is_round_on_the_globe():
    centre = np.array([10.0, 20.0])
    edge = sphere.to_degrees(sphere.circle(sphere.to_flat(np.array([[70.0, -100]]), centre)[0], 900), centre)
    assert haversine_distances(np.radians(edge), np.radians([[70, -100]])) * sphere.RADIUS == pytest.approx(
        900
    )


@pytest.mark.parametrize(
    "names",
    [
        ("Latitude", "Longitude"),
        ("decimalLatitude", "decimalLongitude"),
        ("pickup_lat", "pickup_lng"),
        ("Lat (°N)", "Long (°E)"),
        ("reclat", "reclong"),
        ("Breitengrad", "Längengrad"),
    ],
)
def test_the_usual_names_in_either_order_and_from_0_to_360(names):
    frame = pd.DataFrame(
        {names[1]: places().lon % 360, "price": np.arange(120) ** 1.5, names[0]: places().lat}
    )
    analysis = of(frame)
    assert analysis.data.roles.features == names
    assert analysis.clustering.space.point_set().distances_from(0) == pytest.approx(km(places())[0])


def test_among_many_measurements_places_are_only_offered():
    many = places().join(pd.DataFrame(np.random.default_rng(1).normal(size=(120, 4)), columns=list("abcd")))
    analysis = of(many)
    assert analysis.data.metric == "euclidean"
    (offer,) = (note for note in analysis.notes if note.action == "Cluster by place")
    assert analysis.changed(offer.fix).data.roles.features == ("lat", "lon")
    with pytest.raises(Problem, match="a cannot count"):
        _ = analysis.changed(offer.fix | {"include": "a"}).data.roles


@pytest.mark.parametrize("search", ["features=lat,lon&scale=standard&metric=euclidean", "scale=robust"])
def test_settings_that_say_otherwise_keep_their_meaning(search):
    assert of(places(), search).data.content is None


def test_rows_that_are_no_place_are_left_out():
    frame = places()
    frame.iloc[:3] = [[np.nan, 5], [91, 5], [0, 0]]
    analysis = of(frame)
    assert "2 rows left out: its latitude or longitude is missing or out of range" in said(analysis)
    (zero,) = (note for note in analysis.notes if "0°N 0°E" in note.text)
    assert len(analysis.changed(zero.fix).data.prepared.rows) == 117


def test_a_mixture_refuses_the_whole_globe():
    with pytest.raises(Problem, match="too much of the globe"):
        _ = of(WORLD, "method=gmm&gmm.k=3").clustering.fit
    assert same_partition(of(WORLD, "groups=3").clustering.fit.labels, GROUPS)


@pytest.mark.parametrize(
    "settings",
    [
        {"method": "dbscan", "dbscan__eps": 20, "dbscan__min_samples": 4},
        {"method": "hdbscan", "hdbscan__min_cluster_size": 15, "hdbscan__min_samples": 5},
        {"method": "kmeans", "kmeans__k": 5},
        {"method": "gmm", "gmm__k": 3},
        {"method": "hierarchical", "hierarchical__height": 100},
        {"method": "hierarchical", "hierarchical__linkage": "average", "hierarchical__height": 50},
    ],
)
def test_the_script_agrees_with_the_stock_library(settings, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["script.py", "--check"])
    text = places().to_csv(index=False) + "95,10\n"
    assert_the_script_agrees(tmp_path, "places.csv", text.encode(), **settings)
    assert "stock library: 1.0000" in capsys.readouterr().out


def test_coastlines_pass_by_known_capes_on_both_sides_of_180():
    path = coastlines._path(172, -42, 190, -12)
    for cape in ([178.55, -37.69], [360 - 172.78, -13.52]):  # East Cape, and the west end of Savai'i
        assert np.nanmin(np.linalg.norm(path - cape, axis=1)) < 0.2
