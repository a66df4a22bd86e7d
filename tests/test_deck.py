import io
import json
import subprocess
import sys
import zipfile
from dataclasses import replace
from urllib.request import Request, urlopen

import anndata
import numpy as np
import pandas as pd
import pytest
from flask import Flask
from helpers import among_strangers, drawing, link, said, stored, until
from PIL import Image

import clusterdeck
from clusterdeck import app
from clusterdeck.components.export import exports
from clusterdeck.components.server import routes
from clusterdeck.compute.analysis import links
from clusterdeck.compute.data import table, uploads, work
from clusterdeck.compute.engine import models, store
from clusterdeck.compute.features import images
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.saved import reopening
from clusterdeck.compute.saved.editing import Wanted, edit
from clusterdeck.compute.saved.kept import Kept
from clusterdeck.compute.saved.labelling import labeller
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.settings.query import Query

GROUPS = np.repeat([0, 1, 2], [40, 30, 20])
KMEANS = {"method": "kmeans", "kmeans__k": 3}
MERGED = np.repeat([1, 0], [40, 50])


def shops(seed=0):
    x = np.random.default_rng(seed).normal(size=(90, 2)) + np.array([[0, 0], [12, 0], [0, 12]])[GROUPS]
    return pd.DataFrame({"shop": [f"secret-{i}" for i in range(90)], "a": x[:, 0], "b": x[:, 1]})


@pytest.fixture(autouse=True)
def move(tmp_path, monkeypatch):
    """Each call goes to a machine with an empty home."""

    def move():
        home = tmp_path / f"home-{len(list(tmp_path.glob('home-*')))}"
        home.mkdir()
        monkeypatch.setenv("CLUSTERDECK_HOME", str(home))
        store.clear_memory()
        return home

    monkeypatch.chdir(tmp_path)
    move()
    return move


def edited(analysis, **wanted):
    return analysis.changed(edit(analysis, Wanted(**wanted))[0])


def merged():
    """An upload with its two smaller groups merged and named."""
    id = stored(shops().to_csv(index=False).encode(), "shops.csv")
    return edited(
        link(f"data={id}&method=kmeans&kmeans.k=3&name=41.42.43:Small"), kind="merge", clusters=(1, 2)
    )


@pytest.fixture
def path(tmp_path):
    exports.write(tmp_path / "q1.deck", merged())
    return tmp_path / "q1.deck"


def members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def rewrite(path, changes=(), **manifest):
    found = members(path)
    found["deck.json"] = json.dumps(json.loads(found["deck.json"]) | manifest).encode()
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in (found | dict(changes)).items():
            if contents is not None:
                archive.writestr(name, contents)


def settings_in(path):
    return Query.parse(json.loads(members(path)["deck.json"])["settings"])


def run(capsys, *arguments):
    assert app.main(list(map(str, arguments))) == 0
    out, error = capsys.readouterr()
    return json.loads(out), error


def put(path):
    server = Flask(__name__)
    server.register_blueprint(routes.api)
    answer = server.test_client().put(f"/api/uploads?name={path.name}", data=path.read_bytes())
    return answer.status_code, answer.json


def files_in(home):
    return [file for file in home.rglob("*") if file.is_file()]


def drift(monkeypatch):
    """As a later release might, k-means gives quite other clusters."""
    from clusterdeck.compute.engine.steps import step

    @step("Fitting", lambda *_: 0)
    def otherwise(space, k):
        return Fit(np.arange(len(space)) % k)

    later = replace(
        METHODS["kmeans"],
        fit=lambda space, values: otherwise.call(space, values["k"]),
        finish=lambda space, values, fit: fit,
    )
    monkeypatch.setitem(METHODS, "kmeans", later)
    monkeypatch.setattr(store, "put", lambda key, value: store.remember(key, value, 0))


def test_another_machine_gets_the_clusters_names_and_edits_and_keeps_no_rows(path, move, capsys):
    home = move()
    result = clusterdeck.load(path)
    assert result.labels.tolist() == MERGED.tolist()
    assert result.table()["cluster_name"].iloc[[0, -1]].tolist() == ["Cluster 1", "Small"]
    assert result.table()["fitted_cluster"].tolist() == GROUPS.tolist()
    printed, _ = run(capsys, "run", path, "--out", "labels.csv")
    assert printed["sizes"] == [50, 40] and "edited by hand" in printed["notes"][0]
    assert pd.read_csv("labels.csv")["shop"].equals(shops()["shop"])
    assert files_in(home) == []


def test_it_says_that_it_holds_the_rows_and_names_no_path_or_upload(tmp_path, capsys):
    (source := tmp_path / "shops.csv").write_text(shops().to_csv(index=False))
    id = stored(source.read_bytes(), "shops.csv")
    for given in (source, id):
        assert "contains the rows" in run(capsys, "run", given, "kmeans.k=3", "--out", "a.deck")[1]
        found = members("a.deck")
        assert b"contains the rows" in found["README.txt"] and found["data"] == source.read_bytes()
        assert not [
            name for name, text in found.items() if tmp_path.name.encode() in text or id.encode() in text
        ]


@pytest.mark.parametrize("by_hand", [False, True])
def test_the_saved_labels_win_over_a_fit_that_has_changed(by_hand, path, move, monkeypatch):
    if not by_hand:
        clusterdeck.cluster(shops(), **KMEANS).save(path)
    expected = (MERGED if by_hand else GROUPS).tolist()
    move(), drift(monkeypatch)
    assert clusterdeck.cluster(shops(), **KMEANS).labels.tolist()[:4] == [0, 1, 2, 0]
    for _ in range(2):  # also once the later release has saved it over itself
        result = clusterdeck.load(path)
        assert result.labels.tolist() == expected
        assert "as they were saved" in " ".join(result.summary["notes"])
        assert result.predict(shops(1))["cluster"].tolist() == expected
        result.save(path)
    assert link(put(path)[1]["analysis"]).clustering.fit.labels.tolist() == expected


def test_views_inside_and_beside_it_keep_their_labels_too(tmp_path, move, monkeypatch):
    whole = merged()
    inside = whole.changed(links.inside(whole, "0") | {"kmeans.k": 2, "pin": links.nested(whole)})
    exports.write(path := tmp_path / "a.deck", inside)
    move(), drift(monkeypatch)
    assert clusterdeck.load(path).labels.fillna(-9).tolist() == [-9] * 40 + [0] * 30 + [1] * 20
    shown = link(put(path)[1]["analysis"])
    assert shown.nested("pin").clustering.fit.labels.tolist() == MERGED.tolist()
    labels = pd.read_csv(io.BytesIO(exports.download(shown, ".csv")[1]))["cluster"]
    assert labels[40:].tolist() == [0] * 30 + [1] * 20


def test_a_setting_that_changes_the_fit_sets_the_edits_aside(path, capsys):
    printed, _ = run(capsys, "run", path, "kmeans.k=4")
    assert printed["clusters"] == 4 and "set aside" in printed["notes"][0]
    assert run(capsys, "run", path, "map=pca", "--out", path)[0]["sizes"] == [50, 40]
    assert clusterdeck.load(path).labels.tolist() == MERGED.tolist()


def test_new_rows_are_labelled_by_the_saved_labeller_while_the_clusters_are_the_saved_ones(
    path, move, monkeypatch, capsys
):
    move()
    monkeypatch.setattr(labeller.Reference, "of", lambda *_: pytest.fail("a new labeller was made"))
    found = clusterdeck.cluster(path, name=["0.1.2:Large"]).predict(shops(1))
    assert found["cluster"].tolist() == MERGED.tolist() and found["cluster_name"][0] == "Large"
    shown = link(put(path)[1]["analysis"])
    split = edited(shown, kind="split", clusters=(0,))
    for same in (shown, edited(split, kind="undo")):
        assert labeller.labeller_of(same).names == ["Small", "Cluster 1"]
    for other in (split, shown.changed({"kmeans.k": 4})):
        with pytest.raises(pytest.fail.Exception, match="a new labeller"):
            labeller.labeller_of(other)

    shops(1).to_csv("new.csv", index=False)
    printed, _ = run(capsys, "apply", path, path)
    assert (printed["rows"], printed["sizes"], printed["unusual"]) == (90, [50, 40], 0)
    rewrite(path, {"data": None})
    assert run(capsys, "apply", path, "new.csv", "--out", "out.csv")[0]["sizes"] == [50, 40]
    assert pd.read_csv("out.csv")["cluster_name"].tolist() == ["Cluster 1"] * 40 + ["Small"] * 50


def test_undoing_the_first_edit_to_one_leads_back_to_its_labeller(path):
    clusterdeck.cluster(shops(), **KMEANS).save(path)
    shown = link(put(path)[1]["analysis"])
    changed = edited(shown, kind="merge", clusters=(1, 2))
    assert Kept.of(changed) is None and Kept.of(edited(changed, kind="undo")).id == Kept.of(shown).id


def test_a_worker_without_the_store_is_handed_the_edits_and_the_labeller(path, monkeypatch):
    shown, jobs = link(put(path)[1]["analysis"]), []
    contents = exports._contents.function
    monkeypatch.setattr(exports, "_contents", lambda *arguments: jobs.append(arguments))
    exports.download(shown, ".csv"), exports.download(shown, ".deck")
    work.forget(shown.data.source.tag)
    monkeypatch.setattr(labeller.Reference, "of", lambda *_: pytest.fail("a new labeller was made"))
    assert pd.read_csv(io.BytesIO(contents(*jobs[0])))["cluster"].tolist() == MERGED.tolist()
    assert members(io.BytesIO(contents(*jobs[1]))) == members(path)


@pytest.mark.parametrize(
    "index",
    [
        pd.RangeIndex(90),
        pd.Index(np.arange(90)[::-1] * 7),
        pd.Index([f"{i:04}" for i in range(90)], name="a"),
        pd.date_range("2024-01-01", periods=90, tz="Europe/Zurich", name="day"),
        pd.period_range("2020-01", periods=90, freq="M"),
        pd.MultiIndex.from_product([["x", "y"], range(45)], names=["site", None]),
    ],
)
def test_labels_are_on_the_saved_index(index):
    frame = shops().set_axis(index).assign(visits=np.arange(90) % 2)
    before = clusterdeck.cluster(frame, **KMEANS, features=["a", "b"])
    before.save("a.deck")
    clusterdeck.load("a.deck").save("a.deck")
    after = clusterdeck.load("a.deck")
    pd.testing.assert_series_equal(after.labels, before.labels, check_freq=False)
    pd.testing.assert_frame_equal(after.table(), before.table(), check_freq=False)


def album(folder):
    folder.mkdir()
    for i in range(12):
        Image.new("RGB", (20, 20), (250 * (i < 7), 5 * i, 250 * (i >= 7))).save(folder / f"{i:02}.png")
    return folder


@pytest.mark.parametrize("kind", ["builtin", "npy", "anndata", "pictures", "orders"])
def test_every_kind_of_source_comes_back(kind, tmp_path, move):
    x, settings = shops()[["a", "b"]].to_numpy(), {}
    if kind == "builtin":
        data = "iris"
    elif kind == "npy":
        np.save(data := tmp_path / "x.npy", x)
    elif kind == "anndata":
        data = anndata.AnnData(x, pd.DataFrame(index=pd.Index(shops()["shop"], object)))
    elif kind == "pictures":
        data, settings = album(tmp_path / "photos"), {"encoder": "pixels"}
    else:
        data, settings = shops().assign(customer=np.arange(90) // 3 + 100), {"per": "customer"}
    before = clusterdeck.cluster(data, method="kmeans", kmeans__k=2, **settings)
    before.save("a.deck")
    move()
    after = clusterdeck.load("a.deck")
    assert after.labels.to_dict() == before.labels.to_dict()
    assert after.summary["notes"] == before.summary["notes"]
    shown = link(put(tmp_path / "a.deck")[1]["analysis"])
    assert shown.clustering.fit.labels.tolist() == before.labels.tolist()


def test_a_file_that_changed_since_the_fit_is_not_saved_with_its_labels():
    shops().to_csv("shops.csv")
    result = clusterdeck.cluster("shops.csv", **KMEANS)
    shops(1).to_csv("shops.csv")
    with pytest.raises(clusterdeck.Problem, match="has changed since"):
        result.save("a.deck")


def test_a_model_in_a_folder_travels_by_name_and_must_be_allowed(tmp_path, move, monkeypatch):
    (model := tmp_path / "private" / "lens").mkdir(parents=True)
    (model / "config.json").touch()
    pixels = images._embedder("pixels", "")
    monkeypatch.setattr(images, "_embedder", lambda name, _: models.fetch(name, "config.json") and pixels)
    photos = album(tmp_path / "photos")
    clusterdeck.cluster(photos, method="kmeans", kmeans__k=2, encoder=str(model)).save("a.deck")
    assert not [name for name, contents in members("a.deck").items() if b"private" in contents]
    move()
    for refused in (clusterdeck.load, reopening.saved_labeller):
        with pytest.raises(clusterdeck.Problem, match=r"“lens”.*CLUSTERDECK_MODELS"):
            refused(tmp_path / "a.deck")
    monkeypatch.setenv("CLUSTERDECK_MODELS", str(model))
    assert clusterdeck.load("a.deck").predict(photos)["cluster"].tolist() == [0] * 7 + [1] * 5


def test_in_the_app_it_is_an_upload_that_delete_and_expiry_cover(path, move, monkeypatch):
    home = move()
    monkeypatch.setenv("CLUSTERDECK_UPLOAD_DAYS", "1")
    for end in (
        uploads.delete,
        lambda _: (monkeypatch.setattr(uploads.Upload, "expired", True), uploads.tidy()),
    ):
        _, answer = put(path)
        upload, shown = uploads.find(answer["id"]), link(answer["analysis"])
        assert upload.filename == "shops.csv" and upload.expires
        assert shown.names.of(0) == "Small" and "edited by hand" in said(shown)
        assert {file.suffix for file in files_in(home / "work")} >= {".edits", ".labeller"}
        end(upload)
        assert files_in(home / "uploads") == files_in(home / "work") == []


def test_names_and_settings_in_it_choose_no_path_and_no_upload(path, tmp_path, move):
    home = move()
    other = stored(b"a,b\n1,2\n3,4\n", "other.csv")
    settings = str(settings_in(path).changed({"data": other, "new": other}))
    rewrite(
        path, {"../outside": b"x", "edits/../../outside": b"x"}, filename="../../outside", settings=settings
    )
    assert clusterdeck.load(path).labels.tolist() == MERGED.tolist()
    assert link(put(path)[1]["analysis"]).clustering.fit.labels.tolist() == MERGED.tolist()
    assert not [*tmp_path.rglob("outside"), *tmp_path.parent.glob("outside"), *home.glob("scratch/*")]


def first_of(path, folder):
    return next(name for name in members(path) if name.startswith(folder))


def flip_a_byte_of_the_data(path):
    with zipfile.ZipFile(path) as archive:
        at = archive.getinfo("data").header_offset + 900
    contents = bytearray(path.read_bytes())
    contents[at] ^= 1
    path.write_bytes(contents)


def with_setting(**changes):
    return lambda path: rewrite(path, settings=str(settings_in(path).changed(changes)))


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: path.write_bytes(b""), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-30]), "cut short"),
        (flip_a_byte_of_the_data, "damaged"),
        (lambda path: rewrite(path, {"deck.json": b"[]"}), "damaged"),
        (lambda path: rewrite(path, {"data": None}), "damaged"),
        (lambda path: rewrite(path, {first_of(path, "edits/"): b"{}"}), "damaged"),
        (lambda path: rewrite(path, {first_of(path, "labeller/"): b"{}"}), "damaged"),
        (lambda path: rewrite(path, {f"{i:0200}": b"" for i in range(10_000)}), "damaged"),
        (lambda path: rewrite(path, format=2, settings=None), "newer Clusterdeck"),
        (lambda path: rewrite(path, builtin="/etc/table.csv"), "built-in set"),
        (lambda path: rewrite(path, {"data": bytes(2_000_000)}), "limit of 1 MB"),
        (lambda path: rewrite(path, {"labeller/more": bytes(2_000_000)}), "limit of 1 MB"),
        (with_setting(edits="../../x"), "damaged"),
        (with_setting(edits=None), "damaged"),
        (with_setting(pin=f"new={'a' * 32}"), "damaged"),
        (with_setting(encoder="someone/model"), "cannot choose"),
        (with_setting(novel="1"), "no setting “novel”"),
    ],
)
def test_a_bad_one_is_refused_with_its_cause_and_leaves_nothing(spoil, message, path, move, monkeypatch):
    spoil(path)
    home = move()
    if "limit" in message:
        monkeypatch.setattr(table, "MAX_BYTES", 1_000_000)
    with pytest.raises(clusterdeck.Problem, match=message):
        clusterdeck.load(path)
    status, answer = put(path)
    assert status == 400 and message in answer["message"] and files_in(home) == []


def test_a_shared_server_bounds_the_work_that_one_brings(path, move, monkeypatch):
    home = move()
    among_strangers(monkeypatch)
    monkeypatch.setattr(reopening, "SHARED_BYTES", 100)
    assert "that this server keeps" in put(path)[1]["message"] and files_in(home) == []


def test_show_opens_one_and_hands_back_the_edits_made_there(path, move):
    home = move()

    def answer(edit=None):
        body = json.dumps(drawing({"search": str(query), "edit": edit})).encode()
        address = view.url.partition("?")[0] + "_dash-update-component"
        with urlopen(Request(address, body, {"Content-Type": "application/json"})) as response:
            return json.load(response)["response"]["drawn"]["data"]

    with clusterdeck.show(path, display=False) as view:
        query = Query.of_link(view.url)
        assert view.result.labels.tolist() == MERGED.tolist()
        query = query.changed(until(lambda: answer({"kind": "undo"})["edit"])["changes"])
        query = query.changed(until(lambda: answer({"kind": "merge", "clusters": [2, 0]})["edit"])["changes"])
        answer()
    assert view.result.labels.tolist() == [0] * 40 + [1] * 30 + [0] * 20
    view.result.save(path)
    assert clusterdeck.load(path).labels.equals(view.result.labels) and files_in(home) == []


HALTING = """
import pathlib, sys, time, zipfile
from clusterdeck import app
write = zipfile.ZipFile.writestr
def halting(archive, member, *rest):
    write(archive, member, *rest)
    if member.filename == "data":
        archive.fp.flush()
        pathlib.Path("halfway").touch()
        time.sleep(600)
zipfile.ZipFile.writestr = halting
app.main(sys.argv[1:])
"""


def test_a_kill_in_mid_save_leaves_the_earlier_save(path, tmp_path):
    before = path.read_bytes()
    with subprocess.Popen(
        [sys.executable, "-c", HALTING, "run", path, "name=0.1:New", "--out", path]
    ) as saver:
        try:
            until(lambda: (tmp_path / "halfway").exists() or saver.poll() is not None)
        finally:
            saver.kill()
    assert (tmp_path / "halfway").exists() and path.read_bytes() == before
    assert clusterdeck.load(path).labels.tolist() == MERGED.tolist()
