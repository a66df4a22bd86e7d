import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from helpers import drawn, link, said, same_partition, stored
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist
from sklearn.metrics import silhouette_score

from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.edits import Edits
from clusterdeck.compute.data import uploads
from clusterdeck.compute.engine import config, store
from clusterdeck.compute.export.labels import labelled
from clusterdeck.compute.export.script import script
from clusterdeck.compute.export.summary import summary
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved.editing import Wanted, edit
from clusterdeck.pages import PAGES

GROUPS = np.repeat([0, 1, 2, 3], [60, 50, 40, 30])
X = np.random.default_rng(0).normal(size=(180, 2)) + np.array([[0, 0], [30, 0], [0, 30], [8, 30]])[GROUPS]


def blobs(search="kmeans.k=4", x=X):
    return link(f"data={stored(x)}&scale=none&{search}")


def edited(analysis, kind, *clusters, rows=None, **more):
    return analysis.changed(edit(analysis, Wanted(kind=kind, clusters=clusters, **more), rows)[0])


def named(analysis, **names):
    return analysis.changed({"name": [f"{analysis.names.anchor(c)}:{name}" for name, c in names.items()]})


def test_a_merge_is_followed_by_scores_profiles_and_exports():
    merged = edited(named(blobs(), Small=3, Middling=2), "merge", 3, 2)
    expected, table = np.minimum(GROUPS, 2), labelled(merged)
    assert same_partition(table["cluster"], expected) and (table["fitted_cluster"] == GROUPS).all()
    assert table["cluster_name"].iloc[-1] == "Small + Middling"
    printed = summary(merged)
    assert printed["sizes"] == [70, 60, 50]
    assert printed["scores"] == {"silhouette": pytest.approx(silhouette_score(X, expected), abs=1e-5)}
    assert "edited by hand: merged Small with Middling" in said(merged)
    assert merged.clustering.profiles([0])[0].size == 70


def test_a_split_finds_the_groups_inside_and_the_name_stays_with_the_largest():
    coarse = named(blobs("kmeans.k=3"), North=0)
    split = edited(coarse, "split", 0)
    assert same_partition(split.clustering.fit.labels, GROUPS)
    assert split.names.given == {2: "North"}
    assert list(edited(coarse, "split", 0, parts=5).names.given.values()) == ["North"]


def test_rows_move_to_a_cluster_a_new_one_or_noise_and_lose_their_confidence():
    analysis = edited(blobs("gmm.k=4"), "move", 1, rows=np.arange(3))
    analysis = edited(edited(analysis, "move", rows=np.arange(3, 8)), "move", -1, rows=np.array([8]))
    fit = analysis.clustering.fit
    assert same_partition(fit.labels, [1, 1, 1, 9, 9, 9, 9, 9, -1, *GROUPS[9:]])
    assert np.isnan(fit.confidence[:9]).all() and (fit.confidence[9:] > 0.5).all()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_noise_joins_the_cluster_of_its_nearest_row(metric):
    analysis = blobs(f"dbscan.eps=0.8&dbscan.min_samples=5&metric={metric}")
    before, after = analysis.clustering.fit.labels, edited(analysis, "assign").clustering.fit.labels
    nearest = cdist(X, X[before >= 0], metric.replace("manhattan", "cityblock")).argmin(axis=1)
    assert (before < 0).any() and same_partition(after, before[before >= 0][nearest])


EDITS = st.tuples(st.sampled_from(["merge", "move", "new"]), st.integers(0, 99), st.integers(0, 99))


@settings(max_examples=15)
@given(st.lists(EDITS, min_size=1, max_size=5))
def test_any_edits_do_what_they_say_and_undo_retraces_them(steps):
    history = [blobs()]
    for kind, a, b in steps:
        labels = history[-1].clustering.fit.labels
        expected, one, other = labels.copy(), a % (labels.max() + 1), b % (labels.max() + 1)
        rows = np.arange(a, a + 70, 7)
        expected[labels == one if kind == "merge" else rows] = 99 if kind == "new" else other
        if not (expected == labels).all():
            clusters = {"merge": (one, other), "move": (other,), "new": ()}[kind]
            history.append(edited(history[-1], kind.replace("new", "move"), *clusters, rows=rows))
            assert same_partition(history[-1].clustering.fit.labels, expected)
    now = history.pop()
    for earlier in reversed(history):
        now = edited(now, "undo")
        assert now.settings.edits == earlier.settings.edits


def test_edits_outlive_the_cache_and_go_with_the_upload(monkeypatch, tmp_path):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    merged = edited(blobs(), "merge", 0, 1)
    store.clear_memory()
    shutil.rmtree(config.folder("cache"))
    assert link(str(links.pinned(merged))).clustering.fit.clusters == 3
    uploads.delete(uploads.find(merged.settings.data))
    assert not list((tmp_path / "work").rglob("*"))
    with pytest.raises(Problem, match="edits in this link are not here"):
        summary(blobs(f"kmeans.k=4&edits={merged.settings.edits}"))


def test_a_refit_sets_edits_aside_and_offers_the_way_back():
    refit = edited(blobs(), "merge", 0, 1).changed({"kmeans.k": 5, "metric": "euclidean", "sample": 170})
    (note,) = [note for note in refit.notes if "set aside" in note.text]
    assert note.warning and refit.clustering.fit.clusters == 5 and "fitted_cluster" not in labelled(refit)
    assert refit.changed(note.fix).clustering.fit.sizes.tolist() == [110, 40, 30]


def test_a_shared_link_keeps_its_edited_clusters_when_the_method_changes(monkeypatch):
    shared = str(links.pinned(edited(blobs(), "merge", 0, 1)))
    two = lambda space, values: METHODS["gmm"].fit(space, blobs("gmm.k=2").clustering.resolved | {"seed": 0})  # noqa: E731
    monkeypatch.setitem(METHODS, "kmeans", replace(METHODS["kmeans"], fit=two))
    later = link(shared)
    assert later.clustering.fit.sizes.tolist() == [110, 40, 30]
    assert "as they were saved" in said(later)


def test_the_script_holds_the_edits(monkeypatch, tmp_path):
    contents = pd.DataFrame(X, columns=["a", "b"]).to_csv(index=False).encode()
    merged = edited(link(f"data={stored(contents, 'x.csv')}&kmeans.k=4"), "merge", 0, 1)
    text, expected = script(merged), merged.clustering.fit.labels
    (tmp_path / "x.csv").write_bytes(contents)
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    exec(text, made := {})
    assert (made["table"]["cluster"] == expected).all()


def test_an_edited_cluster_can_be_explored():
    merged = edited(blobs(), "merge", 0, 1)
    assert merged.changed(links.inside(merged, "0")).data.prepared.rows.tolist() == list(range(110))


@pytest.mark.parametrize("page", [page for page in PAGES if page.listed], ids=lambda page: page.path)
def test_every_page_draws_an_edited_result(page):
    analysis = edited(edited(blobs("gmm.k=4"), "split", 0, parts=4), "move", -1, rows=np.arange(3))
    slots = drawn(page, analysis.changed({"evidence": 1, "row": 1}).settings.query)
    assert "could not be drawn" not in "".join(slots.values())


@pytest.mark.parametrize("value", ["!", "e30", "0" * 32, "../../uploads"])
def test_bad_edits_are_named(value):
    with pytest.raises(Problem, match="edits") as refusal:
        summary(blobs(f"kmeans.k=4&edits={value}"))
    assert refusal.value.fix == {"edits": None}


def test_an_edit_for_other_clusters_is_refused():
    analysis = blobs()
    for wanted in (Wanted(kind="merge", clusters=(0, 4)), Wanted(kind="merge", clusters=(0, 1), of="old")):
        with pytest.raises(Problem, match="Choose it again"):
            edit(analysis, wanted)
    assert Edits.begun(analysis.data.source, analysis.settings.query, np.arange(180), GROUPS).done == []


def test_a_name_goes_only_to_a_cluster_that_holds_most_of_its_rows():
    cloud = np.random.default_rng(1).normal(size=(900, 2))
    whole = named(blobs("kmeans.k=1", cloud), All=0)
    assert not whole.changed({"kmeans.k": 5}).names.given
    assert "No cluster holds most of the rows named “All”" in said(whole.changed({"kmeans.k": 5}))
    assert whole.changed({"sample": 300}).names.given == {0: "All"}
    assert "Too few of the rows named “All”" in said(whole.changed({"sample": 5}))


def test_noise_on_a_table_of_distances_joins_its_nearest_cluster():
    names = [f"site{i}" for i in range(60)]
    distances = pd.DataFrame(cdist(X[::3], X[::3], "cityblock"), names, names)
    analysis = link(
        f"data={stored(distances.to_csv().encode(), 'd.csv')}&dbscan.eps=1.2&dbscan.min_samples=4"
    )
    before, after = analysis.clustering.fit.labels, edited(analysis, "assign")
    nearest = distances.to_numpy()[:, before >= 0].argmin(axis=1)
    assert (before < 0).any() and same_partition(after.clustering.fit.labels, before[before >= 0][nearest])
    assert edited(after, "split", 0).clustering.fit.clusters == before.max() + 2
