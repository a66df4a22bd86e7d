import numpy as np
import pandas as pd
import pytest
from helpers import assert_the_script_agrees, link, said, stored

import clusterdeck
from clusterdeck.compute.analysis import links, maps
from clusterdeck.compute.features import automatic

ROWS = 300
GROUP = np.arange(ROWS) % 3


def customers():
    random = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "age": np.where(np.arange(ROWS) < 6, -999, random.normal(30 + 15 * GROUP, 3).round(1)),
            "spend, total": random.lognormal(3 + 1.5 * GROUP, 0.5),
            "height": np.append(random.normal(160 + 9 * (GROUP[:-1] == 1), 3), 17_000),
            "complained": (random.random(ROWS) < 0.03) * 1,
            "tier": random.choice([1, 2, 5], ROWS, p=[0.9, 0.07, 0.03]),
        }
    )


def opened(frame, search=""):
    return link(f"data={stored(frame)}&method=kmeans&kmeans.k=3&{search}")


def pixels(random):
    ink = np.linspace(0.02, 1, 64) ** 0.5
    return random.integers(1, 256, (ROWS, 64)) * (random.random((ROWS, 64)) < ink) * np.minimum(1, 3 * ink)


SHARED = {
    "yes/no": lambda random: random.random((ROWS, 12)) < np.linspace(0.02, 0.5, 12),
    "survey": lambda random: random.integers(1, 6, (ROWS, 4)),
    "time course": lambda random: random.normal(size=(ROWS, 10)) * np.linspace(1, 1.5, 10),
    "embedding": lambda random: random.normal(size=(ROWS, 128)) * random.uniform(0.5, 1.5, 128),
    "pixels": pixels,
    "counts": lambda random: random.poisson(random.uniform(0.1, 3, 40), (ROWS, 40)),
}


@pytest.mark.parametrize("kind", SHARED)
def test_columns_that_share_a_unit_stay_as_they_are_until_another_joins_them(kind):
    random = np.random.default_rng(0)
    x = SHARED[kind](random).astype(float)
    analysis = opened(x)
    assert (analysis.data.prepared.x == x).all()
    (note,) = [note for note in analysis.notes if "share a unit" in note.text]
    assert analysis.changed(note.fix).data.prepared.x.std(axis=0) == pytest.approx(1)
    assert (
        opened(np.column_stack([x, random.normal(50_000, 9000, ROWS)])).data.prepared.shares[f"x{x.shape[1]}"]
        < 0.5
    )


def test_many_columns_in_two_units_are_scaled():
    x = np.random.default_rng(0).normal(5, 1, (ROWS, 40)) * np.repeat([100, 1], [25, 15])
    assert opened(x).data.prepared.x.std(axis=0) == pytest.approx(1)


def test_uneven_counts_are_all_transformed_and_the_link_stays_short():
    random = np.random.default_rng(0)
    analysis = opened(random.poisson(random.lognormal(0, 2, 200) * random.gamma(0.3, 1, (ROWS, 200))))
    analysis = analysis.changed({"counts": "no"})
    shared = links.pinned(analysis)
    assert (shared.texts()["log"], shared.texts()["scale"]) == (["all"], ["none"])
    assert np.array_equal(link(str(shared)).data.prepared.x, analysis.data.prepared.x)


def test_flags_codes_tails_and_gaps_do_not_decide_the_clusters():
    analysis = opened(customers().assign(label=GROUP))
    x = pd.DataFrame(analysis.data.prepared.x, columns=analysis.data.prepared.dims)
    twice_its_spread = 2 * customers()["complained"].std(ddof=0)
    assert (np.ptp(x["complained"]), np.ptp(x["tier"])) == pytest.approx((twice_its_spread, 2))
    assert x.abs().max().max() < 5 and x["height"].idxmax() == ROWS - 1
    assert x["height"][:-1].std() == pytest.approx(1, abs=0.1)
    assert analysis.clustering.scores["ari"] > 0.85


def test_a_rare_category_weighs_as_a_flag():
    frame = customers().assign(complained=lambda f: f["complained"].map({0: "no", 1: "yes"}))
    assert opened(frame, "include=complained").data.prepared.shares == pytest.approx(
        opened(customers()).data.prepared.shares
    )


@pytest.mark.parametrize(
    ("action", "undone"),
    [
        ("Standardise all alike", {"scale": "standard"}),
        ("Undo the transform", {"log": []}),
        ("Keep as values", {"missing": []}),
    ],
)
@pytest.mark.parametrize("shared", [False, True])
def test_each_note_undoes_its_own_step_alone(action, undone, shared):
    analysis = opened(customers())
    analysis = link(str(links.pinned(analysis))) if shared else analysis
    done = {"log": ["spend, total"], "missing": ["age=-999"], "scale": "balanced"}
    (note,) = [note for note in analysis.notes if note.action == action]
    assert analysis.data.treatment == done
    assert analysis.changed(note.fix).data.treatment == done | undone


@pytest.mark.parametrize("scale", ["balanced", "standard", "robust", "minmax", "none"])
def test_a_named_scaling_transforms_nothing_and_makes_no_gaps(scale):
    data = opened(customers(), f"scale={scale}").data
    assert (data.roles.log, data.roles.missing, data.preparation.scale) == ((), (), scale)


def test_a_shared_link_and_the_script_need_no_auto(monkeypatch, tmp_path):
    frame = customers()
    assert_the_script_agrees(tmp_path, "shop.csv", frame.to_csv(index=False).encode(), kmeans__k=3)
    analysis = opened(frame)
    shared, labels = str(links.pinned(analysis)), analysis.clustering.fit.labels
    for choice in ("codes", "logs", "scaling"):
        monkeypatch.delattr(automatic, choice)
    assert np.array_equal(link(shared).data.prepared.x, analysis.data.prepared.x)
    assert np.array_equal(link(shared).clustering.fit.labels, labels)


def test_new_rows_go_through_the_same_steps():
    frame = customers()
    result = clusterdeck.cluster(frame, kmeans__k=3)
    rows = [0, 10, ROWS - 1]
    assert np.array_equal(result.transform(frame.iloc[rows]), result.points().iloc[rows])


def test_a_lone_999_may_be_real():
    frame = customers().assign(age=np.append(np.linspace(20, 400, ROWS - 1) % 379, 999))
    assert not opened(frame).data.roles.missing and "999 in age may stand for" in said(opened(frame))


def test_shapes_in_a_plane_are_not_bent():
    x = np.random.default_rng(0).lognormal(0, 2, (ROWS, 2))
    assert opened(x).data.prepared.x == pytest.approx((x - x.mean(axis=0)) / x.std(axis=0))


def test_axis_titles_say_which_columns_were_bent():
    titles = {
        "features=height,complained": ["height (far values pulled in)", "complained"],
        "features=spend, total&features=age,tier": [
            "spend, total (log scale)",
            "age",
        ],
    }
    assert {search: maps.draw(opened(customers(), search)).axes for search in titles} == titles


@pytest.mark.parametrize(
    ("search", "scale"),
    [("wine", "standard"), ("breast-cancer", "standard"), ("iris", "none"), ("wine&scale=auto", "balanced")],
)
def test_built_in_sets_keep_their_own_scaling(search, scale):
    assert link(f"data={search}").data.scale == scale
