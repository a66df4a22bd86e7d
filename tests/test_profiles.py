import numpy as np
import pandas as pd
import pytest
from helpers import link, said, stored

from clusterdeck.compute.export import labels
from clusterdeck.compute.export.profiles import caveats, profile_table

IRIS = "data=iris&method=kmeans&kmeans.k=3"


def test_traits_are_in_original_units_with_cohens_d():
    analysis = link(f"{IRIS}&scale=standard")
    for profile in analysis.clustering.profiles([0, 1, 2]):
        trait, inside = profile.traits[0], analysis.clustering.fit.labels == profile.cluster
        own, rest = analysis.data.column(trait.column)[inside], analysis.data.column(trait.column)[~inside]
        pooled = np.sqrt((own.var() * (len(own) - 1) + rest.var() * (len(rest) - 1)) / 148)
        assert (trait.own, trait.rest, trait.effect) == pytest.approx(
            (own.mean(), rest.mean(), (own.mean() - rest.mean()) / pooled)
        )
        assert inside[profile.typical + profile.borderline].all()
        assert (
            analysis.clustering.fit.confidence[profile.typical].min()
            > analysis.clustering.fit.confidence[profile.borderline].max()
        )


def test_a_rule_has_the_precision_and_recall_that_it_claims():
    analysis = link("data=wine&method=kmeans&kmeans.k=3")
    for profile in analysis.clustering.profiles([0, 1, 2]):
        rule = profile.rule
        met = analysis.data.table.frame.eval(
            " and ".join(f"`{c}` {how.replace('≤', '<=')} {v}" for c, how, v in rule.conditions)
        )
        hits = (met & (analysis.clustering.fit.labels == profile.cluster)).sum()
        assert (rule.precision, rule.recall) == pytest.approx((hits / met.sum(), hits / profile.size))
        assert len(rule.conditions) <= 3 and min(rule.precision, rule.recall) > 0.8


def test_categories_and_keywords():
    assert ("species", "setosa", 1, 0) in link(IRIS).clustering.profiles([1])[0].levels
    texts = [f"my card was {word} by the bank" for word in ["stolen"] * 12 + ["declined"] * 8]
    analysis = link(f"data={stored(pd.DataFrame({'note': texts}))}&text=note&method=kmeans&kmeans.k=2")
    assert [p.facts["Keywords"] for p in analysis.clustering.profiles([0, 1])] == [
        "card was stolen",
        "card was declined",
    ]


def named(analysis, *names):
    found = analysis.clustering.profiles(list(range(len(names))))
    return analysis.changed(
        {"name": [f"{'.'.join(map(str, p.typical))}:{n}" for p, n in zip(found, names, strict=True)]}
    )


def test_names_follow_their_members_through_a_refit():
    analysis = named(link(IRIS), "Middling", "Small: setosa")
    refit = analysis.changed({"method": "hierarchical", "hierarchical.k": 5})
    assert analysis.clustering.fit.labels[0] != refit.clustering.fit.labels[0]
    assert refit.names.of(refit.clustering.fit.labels[0]) == "Small: setosa"
    assert "Middling" in said(analysis.changed({"method": "dbscan", "dbscan.eps": 0.01}))


def test_two_clusters_with_one_name_export_as_one_group():
    counts = labels.labelled(named(link(IRIS), "Large", "Small", "Large"))["cluster_name"].value_counts()
    assert counts.to_dict() == {"Large": 100, "Small": 50}


def cloud(**more):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc")).assign(**more)


@pytest.mark.parametrize("values", [[0, 20], [0, 20, 40]])
def test_a_split_that_is_only_one_column_says_so(values):
    frame = cloud(plan=np.random.default_rng(1).choice(values, 300))
    analysis = link(f"data={stored(frame)}&scale=none&kmeans.k={len(values)}")
    assert profile_table(analysis)["description"].str.contains("Only plan sets it apart").all()
    assert len(caveats(analysis)) == len(values)


def test_a_cluster_of_the_imputed_rows_says_so():
    frame = cloud(income=np.append(np.tile([-30.0, 30.0], 120), [np.nan] * 60))
    (line,) = [
        line for line in caveats(link(f"data={stored(frame)}&scale=none&kmeans.k=3")) if "gaps" in line
    ]
    assert line.startswith("Cluster 2: These are the rows with gaps in income")


@pytest.mark.parametrize("search", [IRIS, "data=wine&kmeans.k=3", "data=moons&kmeans.k=2"])
def test_ordinary_clusters_carry_no_caveat(search):
    assert caveats(link(search)) == []
