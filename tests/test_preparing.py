import numpy as np
import pandas as pd
import pytest
from helpers import link, said, stored
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

from clusterdeck.compute.analysis import links, subsets
from clusterdeck.compute.analysis.settings import SETTINGS, Settings
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.query import Query

RANDOM = np.random.default_rng(1)
FRAME = pd.DataFrame(
    {
        "age": RANDOM.normal(40, 9, 90).round(1),
        "spend, total": RANDOM.lognormal(5, 2, 90),
        "visits": RANDOM.normal(5, 1, 90),
        "region": RANDOM.choice(list("NSEW"), 90),
    }
)


@pytest.mark.parametrize(
    ("scale", "scaler"), {"standard": StandardScaler, "robust": RobustScaler, "minmax": MinMaxScaler}.items()
)
def test_scaling_equals_scikit_learn(scale, scaler):
    assert link(f"data={stored(FRAME)}&scale={scale}").data.prepared.x == pytest.approx(
        scaler().fit_transform(FRAME.iloc[:, :3])
    )


def test_a_category_weighs_as_one_column():
    assert list(
        link(f"data={stored(FRAME)}&include=region&scale=standard").data.prepared.shares.values()
    ) == pytest.approx([0.25] * 4)


def test_gaps_are_imputed_and_mostly_empty_rows_left_out():
    frame = FRAME.copy()
    frame.iloc[4, :2] = frame.iloc[7, 0] = np.nan
    analysis = link(f"data={stored(frame)}&scale=none")
    assert 4 not in analysis.data.prepared.rows and analysis.data.prepared.x[6, 0] == frame["age"].median()
    assert "1 row left out: most of its values are missing" in said(analysis)


def test_a_code_for_unknown_is_pointed_out_and_can_become_a_gap():
    frame = FRAME.assign(age=FRAME["age"].mask(FRAME.index < 4, -999))
    analysis = link(f"data={stored(frame)}&scale=none")
    (note,) = [note for note in analysis.notes if "-999" in note.text]
    assert analysis.changed(note.fix).data.prepared.x[:, 0].min() == frame["age"][4:].min()


def test_a_code_with_decimals_becomes_a_gap_in_single_precision_too():
    frame = FRAME.assign(age=FRAME["age"].mask(FRAME.index < 4, -999.9).astype(np.float32))
    ages = link(f"data={stored(frame)}&scale=none&missing=age%3D-999.9").data.prepared.x[:, 0]
    assert ages[:4] == pytest.approx([frame["age"][4:].median()] * 4)


def test_the_offered_transform_tames_a_skewed_column():
    analysis = link(f"data={stored(FRAME)}&scale=standard")
    (note,) = [note for note in analysis.notes if note.action == "Transform"]
    assert (
        abs(pd.Series(analysis.changed(note.fix).data.prepared.x[:, 1]).skew())
        < 1
        < FRAME["spend, total"].skew()
    )


def test_column_lists_take_commas_repeats_and_names_with_commas():
    analysis = link(f"data={stored(FRAME)}&features=age,visits&features=spend, total")
    assert (
        analysis.data.roles.features
        == link(str(links.pinned(analysis))).data.roles.features
        == ("age", "visits", "spend, total")
    )
    with pytest.raises(Problem, match="Did you mean “visits”"):
        _ = analysis.changed({"features": "vists"}).data.roles


@pytest.mark.parametrize("role", ["feature", "describe", "name", "truth"])
@pytest.mark.parametrize("column", ["alcohol", "cultivar"])
def test_any_column_can_take_any_role_even_in_a_copied_link(role, column):
    analysis = link(str(links.pinned(link("data=wine&method=kmeans&kmeans.k=2"))))
    changed = analysis.changed(analysis.data.roles.reassigned([column], role)).data.roles
    assert changed.of(column) == role and changed.of("hue") == "feature"


def test_wide_tables_are_clustered_after_pca():
    analysis = link(f"data={stored(RANDOM.normal(size=(70, 101)))}&method=kmeans&kmeans.k=2")
    assert (analysis.spaces.kind, analysis.clustering.space.x.shape) == ("pca", (70, 50))


def test_text_is_clustered_by_its_words():
    topics = ["card lost stolen wallet blocked", "transfer money abroad fee exchange"]
    texts = [" ".join(RANDOM.permutation(topics[i % 2].split())[:4]) for i in range(60)]
    frame = pd.DataFrame({"message": [*texts, "zzz qqq xxx yyy"], "label": [0, 1] * 30 + [0]})
    analysis = link(f"data={stored(frame)}&method=kmeans&kmeans.k=2&encoder=words")
    assert (analysis.data.metric, analysis.clustering.scores["ari"], len(analysis.clustering.fit.labels)) == (
        "cosine",
        1,
        60,
    )


def test_a_sample_is_seeded_and_said():
    first, other = (link(f"data=wine&method=kmeans&sample=50&seed={seed}") for seed in (1, 2))
    assert len(first.clustering.fit.labels) == 50 and set(first.data.prepared.rows) != set(
        other.data.prepared.rows
    )
    assert "128 rows left out: not in the sample" in said(first)


def test_exploring_inside_a_cluster_or_a_selection():
    whole = link("data=iris&method=kmeans&kmeans.k=2")
    inside = link(str(whole.changed(links.inside(whole, "0")).settings.query))
    assert inside.data.prepared.rows.tolist() == np.flatnonzero(whole.clustering.fit.labels == 0).tolist()
    picked = inside.data.prepared.rows[::3]
    assert (
        inside.changed(links.inside(inside, subsets.pack(picked))).data.prepared.rows.tolist()
        == picked.tolist()
    )
    with pytest.raises(Problem, match="damaged"):
        _ = whole.changed({"part": subsets.pack(picked)[:-6]}).data.prepared


@pytest.mark.parametrize(
    "pair",
    ["kmeans.k=0", "kmeans.k=2.5", "dbscan.eps=0", "dbscan.eps=nan", "seed=1e99", "scale=big", "eps=1"],
)
def test_a_bad_setting_is_named(pair):
    (settings, errors), key = Settings.sifted(Query.parse(pair)), pair.partition("=")[0]
    assert not settings.given and key in str(errors[key])
    with pytest.raises(Problem, match=key):
        link("data=iris").changed(Query.parse(pair).as_changes())


def test_equal_values_share_a_cache_key():
    assert (
        link("method=dbscan&dbscan.eps=3").clustering.call.key
        == link("dbscan.eps=3.0&method=dbscan&dbscan.min_samples=5.0").clustering.call.key
    )


@pytest.mark.parametrize("data", ["/etc/passwd", "../app.py", "app.py", "0" * 32])
def test_data_is_never_a_path(data):
    with pytest.raises(Problem, match="no data set"):
        _ = link(f"data={data}").data.table


def test_every_setting_is_in_the_manual():
    from helpers import ROOT

    manual = "".join(path.read_text("utf-8") for path in (ROOT / "docs").glob("*.md"))
    assert [key for key in SETTINGS if f"`{key}`" not in manual] == []


def test_transposing_a_mixed_table_names_the_cause():
    rows = "".join(f"C{i},2024-01-0{i},{i * 7},north,free\n" for i in range(1, 9))
    data = stored(f"id,day,spend,region,plan\n{rows}".encode(), "mixed.csv")
    with pytest.raises(Problem, match="After transposing") as raised:
        _ = link(f"data={data}&read.transpose=yes").data.prepared
    assert link(f"data={data}&read.transpose=yes").changed(raised.value.fix).data.roles.features
