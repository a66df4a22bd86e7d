"""The user's own labels as the clustering, and their own columns as the map."""

import numpy as np
import pandas as pd
import pytest
from helpers import TWO, drawn, link, same_partition, stored, two_blobs
from sklearn.metrics import silhouette_score

import clusterdeck
from clusterdeck.components.charts import colouring
from clusterdeck.compute.analysis import links, maps
from clusterdeck.pages import PAGES

X = np.column_stack([two_blobs(), two_blobs()[::-1] * [1, 2]])
CELLS = (
    pd.DataFrame(X)
    .add_prefix("gene ")
    .assign(
        louvain=np.repeat([7, 3, -1], [60, 130, 10]),
        UMAP1=X[:, 0] * 2,
        UMAP2=X[:, 1] + 100,
        batch=[1, 2] * 100,
    )
)


def test_another_tools_clusters_and_map_are_left_out_and_offered():
    analysis = link(f"data={stored(CELLS)}&kmeans.k=2")
    assert analysis.data.roles.features == ("gene 0", "gene 1", "gene 2", "gene 3", "batch")
    offers = {note.action: note.fix for note in analysis.notes}
    own = analysis.changed(offers["Show louvain"] | offers["Draw on them"])
    assert own.clustering.fit.sizes.tolist() == [130, 60] and own.names.of(0) == "louvain 3"
    assert maps.draw(own).points == pytest.approx(CELLS[["UMAP1", "UMAP2"]].to_numpy())
    assert link(str(links.pinned(own))).clustering.call.key == own.clustering.call.key


@pytest.mark.parametrize("name", ["leiden_0.5", "seurat_clusters", "RNA_snn_res.0.8", "kmeans", "Cluster ID"])
@pytest.mark.parametrize("axes", [("tSNE_1", "tSNE_2"), ("X_umap_0", "X_umap_1"), ("umap_x", "umap_y")])
def test_their_usual_names(name, axes):
    frame = CELLS.rename(columns={"louvain": name, "UMAP1": axes[0], "UMAP2": axes[1]})
    assert len(link(f"data={stored(frame)}").data.roles.features) == 5


@pytest.mark.parametrize("columns", [["UMAP1", "UMAP2"], ["a", "umap1", "umap2", "umap3", "umap4"]])
def test_an_embedding_that_is_the_data_stays_the_features(columns):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(50, len(columns))), columns=columns)
    assert link(f"data={stored(frame)}").data.roles.features == tuple(columns)


def test_any_column_is_scored_profiled_and_judged_and_is_never_a_feature():
    frame = pd.DataFrame(X).add_prefix("x").assign(mine=pd.Series(TWO * 5).mask(np.arange(200) < 3))
    result = clusterdeck.cluster(
        frame, column__name="mine", features=["x0", "x1", "mine"], scale="none", evidence=True
    )
    assert same_partition(result.labels, np.where(np.arange(200) < 3, -1, TWO))
    assert result.summary["features"] == ["x0", "x1"]
    assert result.summary["scores"]["silhouette"] == pytest.approx(
        silhouette_score(X[3:, :2], TWO[3:]), abs=1e-5
    )
    assert result.summary["evidence"] == {
        "summary": "Separate groups: gaps set both clusters apart; given or edited labels have no refit to test.",
        "verdict": "clusters",
        "stability": None,
    }
    assert result.profiles()["name"].tolist() == ["mine 5", "mine 0", "Noise"]
    assert clusterdeck.cluster("iris", method="column").table()["cluster_name"].nunique() == 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({}, "No column looks like"),
        ({"column__name": "gene 0"}, "fractions"),
        ({"column__name": "btch"}, "“batch”"),
    ],
)
def test_a_column_that_is_no_labels_is_refused(settings, cause):
    with pytest.raises(clusterdeck.Problem, match=cause):
        clusterdeck.cluster(CELLS.drop(columns="louvain"), method="column", **settings)


def test_naming_a_map_changes_no_clustering():
    analysis = link(f"data={stored(CELLS)}&kmeans.k=3")
    assert (
        analysis.changed({"map.x": "gene 0", "map.y": "UMAP1"}).clustering.call.key
        == analysis.clustering.call.key
    )


def test_whole_number_labels_get_a_legend_and_amounts_a_colour_bar():
    for more, bar in (("color=louvain", False), ("color=batch&ignore=batch", False), ("color=batch", True)):
        analysis = link(f"data={stored(CELLS)}&kmeans.k=2&map=pca&{more}")
        assert bool(colouring.chosen(analysis, maps.draw(analysis)).scale) == bar


@pytest.mark.parametrize("page", [page for page in PAGES if page.listed], ids=lambda page: page.path)
def test_every_page_draws_them_even_with_gaps_in_the_map(page, caplog):
    frame = CELLS.assign(UMAP2=(CELLS["UMAP2"] * 1000).mask(CELLS["louvain"] == 7))
    slots = drawn(page, f"data={stored(frame)}&column.name=louvain&map.x=UMAP1&map.y=UMAP2&evidence=1&row=2")
    assert not caplog.records and not [name for name, text in slots.items() if '"failure"' in text]
    if "panel-map-bottom" in slots and page.path != "/projection":
        assert "less 60 rows with a gap" in slots["panel-map-bottom"]
