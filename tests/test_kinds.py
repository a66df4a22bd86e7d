"""Which kind a table is taken for where several could claim it, and the buttons that change it."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import link, stored
from simulated_cells import annotated, simulate

import clusterdeck
from clusterdeck.components.frame.knock_on import CLEARS
from clusterdeck.compute.analysis import links
from clusterdeck.compute.export.excel import write_table
from clusterdeck.pages.data import recognised

ROWS = 60
GROUPS = np.arange(ROWS) % 3
SUBJECTS = np.array(["late parcel", "wrong invoice", "lost password"])
SENTENCES = [
    f"on day {i} we wrote to them once more about the {s} and had no reply"
    for i, s in enumerate(SUBJECTS[GROUPS])
]
PHRASES = [f"{subject} {i}" for i, subject in enumerate(SUBJECTS[GROUPS])]


def numbers(names, low=0, high=500):
    random = np.random.default_rng(0)
    return {name: random.integers(low, high + 1, ROWS) for name in names.split()}


def embedding():
    random = np.random.default_rng(0)
    return random.normal(size=(3, 24))[GROUPS] + 0.2 * random.normal(size=(ROWS, 24))


def opened(columns, search=""):
    return link(f"data={stored(pd.DataFrame(columns))}&{search}")


def pressed(analysis, label):
    """From the link that Share gives, which has every setting written out."""
    shared = link(str(links.pinned(analysis)))
    note = next(note for note in recognised(shared) + shared.notes if note.action == label)
    return link(str(shared.settings.query.changed(note.fix)))


@pytest.mark.parametrize(
    "columns",
    [
        {"full_text": SENTENCES, **numbers("likes replies shares quotes views followers friends")},
        {"Top queries": PHRASES, **numbers("clicks impressions")},
        {"title": [f"Why The {phrase.title()} Matters Today" for phrase in PHRASES], **numbers("points")},
        {"Why?": [text if i % 2 else None for i, text in enumerate(SENTENCES)], **numbers("score", 0, 10)},
        {"review": SENTENCES, **numbers("room food staff value", 1, 5)},
    ],
    ids=lambda columns: next(iter(columns)),
)
def test_a_text_is_not_displaced_by_the_numbers_about_it(columns):
    assert opened(columns).data.roles.text == next(iter(columns))


@pytest.mark.parametrize(
    "columns",
    [
        {"comment": SENTENCES, **numbers("q1 q2 q3 q4", 1, 5)},
        {"notes": SENTENCES, **numbers("income spend visits")},
        {"description": SENTENCES, "lat": 50 + GROUPS / 7, "lon": GROUPS / 3},
        {"description": SENTENCES, **numbers("Quantity price")},
    ],
    ids=["survey", "customers", "places", "orders"],
)
def test_a_remark_displaces_no_other_kind_and_is_one_click_away(columns):
    text, *others = columns
    analysis = opened(columns, "kmeans.k=3")
    assert list(analysis.data.roles.features) == others
    roles = pressed(analysis, "Cluster on this text").data.roles
    assert (roles.text, roles.features) == (text, ())


def test_names_and_short_titles_are_no_text():
    names = [f"Ann {i} Smith" for i in range(ROWS)]
    analysis = opened({"title": names, "author": names, "car name": PHRASES, **numbers("sales")})
    assert analysis.data.roles.features == ("sales",) and not recognised(analysis)


def test_the_columns_beside_a_text_can_be_clustered_from_a_shared_link():
    analysis = opened({"text": SENTENCES, **numbers("likes views")}, "encoder=words&kmeans.k=3")
    plain = pressed(analysis, "Cluster on those instead")
    assert (plain.data.roles.features, plain.data.metric) == (("likes", "views"), "euclidean")
    assert plain.clustering.fit.clusters == 3
    shares = pressed(analysis, "Use anyway").data.prepared.shares
    assert shares["text"] == pytest.approx(0.9)


def test_numbered_columns_beside_a_text_are_an_embedding_with_a_way_out_and_back():
    frame = pd.DataFrame({"query": PHRASES, **numbers("tokens")}).join(
        pd.DataFrame(embedding()).rename(columns=str)
    )
    analysis = opened(frame, "kmeans.k=3")
    assert {analysis.names.of(cluster) for cluster in range(3)} == set(SUBJECTS)
    plain = pressed(analysis, "Cluster on that instead")
    assert plain.data.roles.features == ("tokens",)
    assert links.resolved(pressed(plain, "Cluster on 0…23")) == links.resolved(analysis)
    note = analysis.data.content.recognised
    straight = link(str(analysis.settings.query.changed(note.fix)))
    assert straight.data.prepared.x == pytest.approx(embedding())
    assert pressed(straight, "Use cosine distance").data.metric == "cosine"


def test_a_role_given_to_one_column_leaves_a_spread_embedding_whole():
    frame = pd.DataFrame(embedding()).add_prefix("e").assign(**numbers("price"))
    analysis = opened(frame)
    for role, features in (("feature", ("price",)), ("truth", ()), ("describe", ())):
        changed = link(str(analysis.settings.query.changed(analysis.data.roles.reassigned(["price"], role))))
        assert (changed.data.roles.vectors, changed.data.roles.features) == ("e0…e23", features)


def test_a_shared_link_repeats_an_embedding_with_a_feature_beside_it():
    analysis = opened({"vector": list(embedding()), **numbers("price")}, "include=price&kmeans.k=3")
    assert link(str(links.pinned(analysis))).data.prepared.x == pytest.approx(analysis.data.prepared.x)


def test_excel_keeps_every_number_of_a_long_vector(tmp_path):
    vector = np.arange(1100) / 7
    write_table(pd.DataFrame({"vector": [vector]}), tmp_path / "out.xlsx")
    assert json.loads(pd.read_excel(tmp_path / "out.xlsx", engine="calamine").iloc[0, 0]) == vector.tolist()


def test_a_term_called_class_is_a_count_and_a_last_column_is_not():
    frame = pd.DataFrame(np.random.default_rng(0).poisson(0.7, (ROWS, 120))).add_prefix("word")
    frame = frame.rename(columns={"word40": "class", "word41": "code"}).assign(label=GROUPS // 2)
    roles = opened(frame).data.roles
    assert roles.truth == "label" and {"class", "code"} <= set(roles.features)


def test_cells_clustered_on_an_embedding_are_named_by_their_markers():
    x, kinds = simulate()
    cells = annotated(
        x, kinds, obsm={"X_pca": 5 * np.eye(10)[kinds] + np.random.default_rng(0).random((len(kinds), 10))}
    )
    own, embedded = (clusterdeck.cluster(cells, kmeans__k=3, **more) for more in ({}, {"vectors": "X_pca"}))
    assert embedded.summary["settings"]["vectors"] == "X_pca"
    assert set(embedded.profiles()["name"]) == set(own.profiles()["name"])
    assert not embedded.profiles()["name"].str.startswith("Cluster").any()


def test_rolling_up_leaves_the_distance_of_the_lines_behind():
    lines = {"customer": np.arange(ROWS) % 20, "description": SENTENCES, **numbers("quantity price", 1)}
    shared = links.pinned(opened(lines, "text=description&encoder=words&kmeans.k=3"))
    rolled = link(str(shared.changed(dict.fromkeys(CLEARS["per"]) | {"per": "customer"})))
    assert rolled.data.metric == "euclidean" and rolled.data.automatic
