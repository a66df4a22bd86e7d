import io
import json
import pickle
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawings import album, written
from helpers import drawn, link, same_partition, stored
from scipy.spatial.distance import cdist
from simulated_cells import annotated, simulate

import clusterdeck
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.data import sources, uploads
from clusterdeck.compute.data.pairs import Pair
from clusterdeck.compute.data.reading.annotated import flattened
from clusterdeck.compute.engine import config, steps
from clusterdeck.compute.export import new_rows
from clusterdeck.compute.export.applying import Applied, apply
from clusterdeck.compute.jobs import worker
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved.editing import Wanted, edit
from clusterdeck.compute.saved.labelling.labeller import MAIN, Labeller, labeller_of
from clusterdeck.compute.saved.labelling.shifts import Summary, shifts
from clusterdeck.pages import apply as page

SAMPLE = Path(__file__).with_name("samples") / "labeller-1"
THREE = {"method": "kmeans", "kmeans__k": 3}


def planted(rows, seed, apart=7, dims=4):
    groups = np.arange(rows) % 3
    x = np.random.default_rng(seed).normal(size=(rows, dims)) + apart * np.eye(3, dims)[groups]
    return pd.DataFrame(x, columns=[f"{name}_mm" for name in "abcdefgh"[:dims]]), groups


def customers(rows, seed):
    frame, groups = planted(rows, seed)
    return frame.assign(region=np.array(["north", "south", "07"])[groups]), groups


def labelled(labeller, frame):
    """By a labeller that has been through its files."""
    again = Labeller.from_files(labeller.to_files())
    return Applied.of(again, sources.in_memory(flattened(frame)[1])).columns()


def share_right(old_labels, old_groups, new_labels, new_groups):
    cluster_of = pd.Series(np.asarray(old_labels)).groupby(old_groups).agg(lambda own: own.mode()[0])
    assert cluster_of.is_unique
    return np.mean(np.asarray(new_labels) == cluster_of[new_groups].to_numpy())


@pytest.mark.parametrize(
    "settings",
    [{"method": name} for name in METHODS if name not in ("column", "kmeans", "gmm", "hierarchical")]
    + [{f"{name}__k": 3} for name in ("kmeans", "gmm", "hierarchical")]
    + [
        {"column__name": "group"},
        THREE | {"space": "pca"},
        THREE | {"space": "umap"},
        {"method": "hdbscan", "metric": "manhattan"},
    ],
    ids=str,
)
def test_held_out_rows_get_their_group_and_far_rows_are_marked(settings):
    (old, groups), (new, new_groups) = planted(450, 0), planted(900, 1)
    result = clusterdeck.cluster(old.assign(group=groups) if "column__name" in settings else old, **settings)
    found = labelled(result.labeller, new)
    assert share_right(result.labels, groups, found["cluster"], new_groups) >= 0.95
    assert (found["status"] == "unusual").mean() < 0.02
    assert found["confidence"][found["cluster"] >= 0].between(0, 1).all()

    far = labelled(result.labeller, pd.concat([new[:30] + 40, new[:30].assign(d_mm=25), new[:30] * 1e9]))
    assert (far["status"] == "unusual").all() and (far["cluster"] >= 0).all()
    own = result.predict(old)
    assert own["cluster"].equals(result.labels) and own["status"].equals(result.table()["status"])


def test_overlapping_groups_are_parted_as_scikit_learn_parts_them():
    from sklearn.cluster import KMeans
    from sklearn.mixture import GaussianMixture

    old, new = planted(600, 0, 2.5)[0], planted(2000, 1, 2.5)[0]
    found = clusterdeck.cluster(old, scale="none", **THREE).predict(new)
    assert same_partition(found["cluster"], KMeans(3, n_init=10, random_state=42).fit(old).predict(new))
    for shape in ("full", "tied", "diag", "spherical"):
        found = clusterdeck.cluster(old, scale="none", gmm__k=3, gmm__covariance=shape)
        stock = GaussianMixture(3, covariance_type=shape, n_init=5, random_state=42).fit(old)
        found = labelled(found.labeller, new)
        assert same_partition(found["cluster"], stock.predict(new))
        assert found["confidence"].to_numpy() == pytest.approx(stock.predict_proba(new).max(axis=1), abs=1e-4)


def test_a_row_among_old_noise_is_noise_and_a_far_one_keeps_its_nearest_cluster():
    random = np.random.default_rng(0)
    blobs = random.normal(size=(400, 2)) * 0.3 + [[0, 0], [10, 0]] * 200
    old = np.vstack([blobs, random.uniform([-10, 10], [20, 30], (60, 2))])
    result = clusterdeck.cluster(old, scale="none", dbscan__eps=0.5, dbscan__min_samples=8)
    found = result.predict(np.array([[5.1, 20.2], [0.1, 0.1], [100.5, 100.5]]))
    assert found["status"].tolist() == ["noise", "clustered", "unusual"]
    assert found["cluster"].tolist() == [-1, *result.labels[:2]]


def test_a_far_value_is_marked_though_scaling_pulls_it_in_beside_an_old_outlier():
    old, new = planted(600, 0)[0], planted(3, 1)[0]
    old.loc[:2, "d_mm"] = 2000
    result = clusterdeck.cluster(old, scale="balanced", log=[], **THREE)
    found = result.predict(new.assign(d_mm=[0.3, 60, 1e6]))
    assert found["status"].tolist() == ["clustered", "unusual", "unusual"]


@pytest.mark.parametrize("method", ["kmeans.k=3", "gmm.k=3", "hierarchical.k=3"])
def test_merges_moves_and_names_count(method):
    (old, groups), (new, new_groups) = planted(600, 0, dims=2), planted(600, 1, dims=2)
    analysis = link(f"data={stored(old)}&{method}&name=2.5.8:Third")
    first, second = analysis.clustering.fit.labels[:2].tolist()
    analysis = analysis.changed(edit(analysis, Wanted(kind="merge", clusters=(first, second)))[0])
    moved = np.flatnonzero((groups == 0) & (old["b_mm"] > 0.5))
    analysis = analysis.changed(edit(analysis, Wanted(kind="move"), moved)[0])
    labeller, labels = labeller_of(analysis), analysis.clustering.fit.labels
    found = labelled(labeller, new)
    expected = np.where(new_groups == 2, labels[2], 0)
    expected[(new_groups == 0) & (new["b_mm"] > 0.5)] = labels[moved[0]]
    assert (found["cluster"] == expected).mean() > 0.98
    assert set(found["cluster_name"][new_groups == 2]) == {"Third"}
    assert (labelled(labeller, old)["cluster"] == labels).all()


def test_columns_come_in_any_order_and_what_is_wrong_is_said():
    old, new = customers(300, 0)[0], customers(9, 1)[0].set_axis(list("rstuvwxyz"))
    result = clusterdeck.cluster(old, features=list(old), **THREE)
    usual = result.predict(new)
    assert result.predict(new[new.columns[::-1]].assign(more=1.5)).equals(usual)
    assert result.predict(new[:1]).equals(usual[:1]) and usual.attrs["notes"] == []
    assert result.predict(new[2:3].assign(region=7)).equals(usual[2:3])
    with pytest.raises(Problem, match="lack b_mm"):
        result.predict(new.drop(columns="b_mm"))

    new.loc[["r", "s"], "region"], new.loc["t", "d_mm"], new.loc["u", old.columns[:3]] = (
        "east",
        np.nan,
        np.nan,
    )
    found = result.predict(new)
    assert found["cluster"].drop("u").equals(usual["cluster"].drop("u"))
    assert found["status"]["u"] == "left out: most of its values are missing" and pd.isna(
        found["cluster"]["u"]
    )
    notes = " ".join(found.attrs["notes"])
    assert "1 row left out" in notes and "d_mm (1)" in notes and "east (2)" in notes
    assert result.predict(new.loc[["u"]])["cluster"].isna().all()


def test_a_gap_or_an_unseen_category_does_not_make_a_row_unusual():
    old, new = customers(600, 0)[0], customers(60, 1)[0]
    result = clusterdeck.cluster(old, features=list(old), **THREE)
    for changed in (new.assign(a_mm=np.nan), new.assign(region="east")):
        assert (result.predict(changed)["status"] == "unusual").mean() < 0.05
        assert (result.predict(changed.assign(d_mm=30))["status"] == "unusual").all()


def test_a_row_that_is_far_only_in_what_pca_leaves_out_is_marked():
    (old, settings), new = vectors(0), np.stack(vectors(1)[0]["embedding"])
    result = clusterdeck.cluster(old, **settings, **THREE)
    axes, away = result.labeller.components.axes, np.random.default_rng(0).normal(size=new.shape)
    found = result.predict(pd.DataFrame({"embedding": list(new + 9 * (away - away @ axes.T @ axes))}))
    assert (found["status"] == "unusual").all()


def texts(seed):
    topics = ["rain cloud storm wind snow", "bank loan card money debt", "goal team match coach ball"]
    random = np.random.default_rng(seed)
    rows = [" ".join(random.choice(topics[i % 3].split(), 8)) for i in range(90)]
    return pd.DataFrame({"said": rows}), {"text": "said", "encoder": "words"}


def vectors(seed):
    x = np.random.default_rng(seed).normal(size=(90, 120)) + 9 * np.eye(3, 120)[np.arange(90) % 3]
    return pd.DataFrame({"embedding": list(x.astype(np.float32))}), {"vectors": "embedding"}


def places(seed):
    x = np.random.default_rng(seed).normal(size=(90, 2)) / 9 + [[48, 2], [-17, 179.9], [35, 139]] * 30
    return pd.DataFrame({"lat": x[:, 0], "lon": (x[:, 1] + 180) % 360 - 180}), {}


def cells(seed):
    x, kinds = simulate(240)
    return annotated(x[seed * 120 :][:120], kinds[:120]), {}


def orders(seed):
    random, who = np.random.default_rng(seed), np.arange(360) % 90
    amounts = (10 * 8.0 ** (who % 3) * random.uniform(0.9, 1.1, 360)).round(2)
    frame = pd.DataFrame({"customer_id": [f"C{seed}{one:02}" for one in who], "amount": amounts})
    return frame, {"per": "customer_id"}


def distances(seed):
    old, names = planted(90, 0)[0], [f"item {i}" for i in range(90)]
    between = cdist(planted(90, seed)[0], old, "cityblock")
    return pd.DataFrame(between, columns=names), {"metric": "precomputed", "hierarchical__k": 3}


@pytest.mark.parametrize("make", [texts, vectors, places, cells, orders, distances])
def test_every_kind_of_content(make):
    (old, settings), new = make(0), make(1)[0]
    result = clusterdeck.cluster(old, **(settings if make is distances else settings | THREE))
    found, groups = labelled(result.labeller, new), np.arange(len(result.labels)) % 3
    assert share_right(result.labels, groups, found["cluster"], groups) >= 0.95
    assert (found["status"] == "unusual").mean() < 0.1
    assert result.predict(old)["cluster"].equals(result.labels)


def test_pictures_and_the_model_that_a_file_names(tmp_path):
    folder = written(tmp_path / "all", album(4))
    result = clusterdeck.cluster(folder, encoder="pixels", **THREE)
    files = result.labeller.to_files()
    assert Applied.of(Labeller.from_files(files), folder).found.labels.tolist() == result.labels.tolist()
    files[MAIN] = files[MAIN].replace(b'"pixels"', b'"someone/else"')
    with pytest.raises(Problem, match="someone/else"):
        Labeller.from_files(files)
    assert Labeller.from_files(files, "someone/else").names == result.labeller.names


def test_shifts_are_in_the_columns_own_units():
    (old, groups), new = planted(300, 0), planted(300, 1)[0]
    new.loc[groups == 1, "d_mm"] += 1.5
    labeller = (result := clusterdeck.cluster(old, **THREE)).labeller
    table = labeller.intake.read(sources.in_memory(flattened(new)[1]))[1]
    found = labeller.label(table)
    now = Summary.of(labeller.intake.preparation, table, found.rows, found.labels, 3)
    top = shifts(labeller.summary, now).iloc[0]
    assert (top["cluster"], top["feature"]) == (result.labels[1], "d_mm")
    assert [top["before"], top["after"]] == pytest.approx([x["d_mm"][groups == 1].mean() for x in (old, new)])


def test_apply_writes_a_labels_file_and_spares_its_inputs(tmp_path):
    old, new = planted(300, 0)[0], planted(30, 1)[0].assign(cluster="=1+1")
    new.loc[0, "a_mm"] = 500
    old.to_csv(first := tmp_path / "old.csv", index=False, sep=";", decimal=",")
    new.to_csv(path := tmp_path / "new.csv", index=False)
    labeller = clusterdeck.cluster(first, read__separator="semicolon", **THREE).labeller
    printed = json.loads(json.dumps(apply(labeller, path, out := tmp_path / "out.csv")))
    assert [printed[key] for key in ("rows", "used", "sizes", "unusual")] == [30, 30, [10, 10, 10], 1]
    saved = pd.read_csv(out)
    assert list(saved)[4:] == ["cluster_source", "cluster", "cluster_name", "confidence", "status"]
    assert saved["status"][0] == "unusual" and saved["cluster_source"][0] == "'=1+1"
    for arguments in ((path, path), (path, out, out)):
        with pytest.raises(Problem, match="overwritten"):
            apply(labeller, *arguments)


def sample_files():
    return {path.name: path.read_bytes() for path in SAMPLE.iterdir()}


def test_the_kept_sample_of_format_1_opens():
    new, groups = customers(30, 1)
    found = labelled(Labeller.from_files(sample_files()), new)
    assert found["cluster_name"].tolist() == np.array(["First", "Second", "Third"])[groups].tolist()


def test_damage_is_a_problem():
    files = sample_files()

    def saved(array):
        np.save(stream := io.BytesIO(), array)
        return stream.getvalue()

    damaged = [{MAIN: text} for text in (b"", b"[]", b"[" * 100_000, files[MAIN].replace(b"centres", b"os"))]
    for name in files.keys() - {MAIN}:
        array = np.load(io.BytesIO(files[name]))
        damaged += [{name: files[name][:-1]}, {name: saved(array.astype(object))}, {name: saved(array[1:])}]
    for change in damaged:
        with pytest.raises(Problem, match="damaged"):
            Labeller.from_files(files | change)
    with pytest.raises(Problem, match="newer"):
        Labeller.from_files(files | {MAIN: files[MAIN].replace(b'"format":1', b'"format":2')})


@pytest.mark.parametrize("deleted", ["data", "new"])
def test_deleting_either_upload_erases_what_came_from_both(deleted):
    seed = 20 + 2 * len(deleted)
    old, new = planted(90, seed)[0], planted(30, seed + 1)[0]
    analysis = link(f"data={stored(old)}&new={stored(new)}&kmeans.k=3&name=0:First")
    with pytest.raises(steps.Pending) as pending, steps.quick(0.5):
        new_rows.download(analysis, ".new.csv")
    while not isinstance((call := pending.value.call).root, Pair):
        assert worker.run(call, lambda *_: None) is None
        with pytest.raises(steps.Pending) as pending, steps.quick(0.5):
            new_rows.download(analysis, ".new.csv")
    assert worker.run(pickle.loads(pickle.dumps(call)), lambda *_: None) is None
    with steps.quick(0):
        assert new_rows.download(analysis, ".new.csv").contents.tobytes().count(b"First") == 10
    assert list(config.folder("cache").glob(f"*{call.key}*"))

    uploads.delete(uploads.find(analysis.settings[deleted]))
    assert not call.cached and not list(config.folder("cache").glob(f"*{call.key}*"))
    assert "deleted" in str(worker.run(call, lambda *_: None)) and not call.cached


@pytest.mark.parametrize("search", ["map=pca", "map=columns", "map.x=d_mm&map.y=b_mm", "map=pca&map.dims=3"])
def test_copies_of_old_rows_are_drawn_where_those_are(search):
    old = planted(90, 0)[0]
    analysis = link(f"data={stored(old)}&new={stored(old[:20])}&kmeans.k=3&{search}")
    shown, some = maps.draw(analysis), new_rows.outcome(analysis).some
    with_no_formula = replace(shown, kind="umap", basis=None)
    for one in (shown, with_no_formula):
        points, exact = new_rows.placed(analysis, one, some)
        assert points == pytest.approx(shown.points[:20]) and exact == (one is shown)
    assert "20 new rows labelled" in str(drawn(page.PAGE, analysis.settings.query))
