"""Cells, wide tables of counts, markers, and genes in rows."""

import h5py
import numpy as np
import pandas as pd
import pytest
from helpers import assert_the_script_agrees, drawn, link, same_partition, stored
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import pdist
from simulated_cells import MARKERS, annotated, simulate, write_h5ad
from sklearn.decomposition import PCA

import clusterdeck
from clusterdeck.components.charts import colouring
from clusterdeck.compute.analysis import links, maps
from clusterdeck.compute.data.reading import annotated as reader
from clusterdeck.compute.features import reduction
from clusterdeck.pages import clusters

COUNTS, KINDS = simulate()
DENSE = COUNTS.toarray()
LOGS = np.log1p(DENSE / DENSE.sum(axis=1, keepdims=True) * np.median(DENSE.sum(axis=1)))
SCALED = (LOGS - LOGS.mean(axis=0)) / LOGS.std(axis=0).clip(1e-9)
TABLE = pd.DataFrame(DENSE.astype(int)).add_prefix("G")
pytestmark = pytest.mark.filterwarnings("ignore::pandas.errors.Pandas4Warning")
THREE = {"method": "kmeans", "kmeans__k": 3}


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    obsm = {"X_umap": LOGS[:, :2], "X_pca": LOGS[:, :10]}
    return write_h5ad(tmp_path_factory.mktemp("cells") / "cells.h5ad", COUNTS, KINDS, obsm=obsm)


def test_a_file_of_raw_counts_needs_no_option(file):
    result = clusterdeck.cluster(file)
    assert result.summary["scores"]["ari"] == 1 and result.summary["features"] == ["X"]
    assert (result.settings["counts"], result.settings["truth"]) == ("yes", "cell_type")
    assert sparse.issparse(result._analysis.data.table.matrices["X"].values)
    assert np.allclose(result.map(map__x="X_umap_1", map__y="X_umap_2"), LOGS[:, :2])
    assert "X_pca" in [note.fix.get("vectors") for note in result._analysis.notes]


def test_the_points_are_those_of_the_recipe_on_dense_arrays():
    def trend(values):
        order = np.argsort(LOGS.mean(axis=0, dtype=float))
        medians = pd.Series(np.pad(values[order], 50, "symmetric")).rolling(101).median()[100:]
        return medians.to_numpy()[np.argsort(order)]

    depth = np.log(DENSE.sum(axis=1, dtype=float))
    x = (LOGS - np.outer(depth, trend(np.polyfit(depth, LOGS, 1)[0]))) / np.sqrt(
        trend(LOGS.var(axis=0)) + 0.1
    )
    points = clusterdeck.cluster(annotated(COUNTS, KINDS), pca__components=5, **THREE).points()
    stock = PCA(5, svd_solver="full").fit_transform(x)
    assert np.allclose(pdist(points, "cosine"), pdist(stock, "cosine"), atol=1e-3)
    assert points.index[0] == "cell0"


def test_a_type_of_large_cells_is_not_taken_for_depth():
    counts, kinds = simulate(types=2, depth=20_000)
    totals = np.where(kinds, 3000, 400) / counts.sum(axis=1)
    thinned = np.random.default_rng(0).poisson(counts.toarray() * totals[:, None])
    assert same_partition(clusterdeck.cluster(annotated(thinned, kinds)).labels, kinds)


def test_faint_markers_are_kept_among_louder_genes(monkeypatch):
    monkeypatch.setattr(reduction, "VARIABLE", 100)
    counts, kinds = simulate(900, 2000, depth=500)
    fitted = clusterdeck.cluster(annotated(counts, kinds), **THREE)._analysis.data.prepared.fitted
    assert (fitted.encoders[0].variable < 3 * MARKERS).sum() >= 50


def test_markers_are_the_planted_genes_with_their_shares(file, tmp_path):
    result = clusterdeck.cluster(file, **THREE)
    for cluster, found in result.markers().groupby("cluster"):
        inside, genes = (result.labels == cluster).to_numpy(bool), found["gene"].str[1:].astype(int)
        assert set(genes[:MARKERS] // MARKERS) == set(KINDS[inside])
        own, rest = LOGS[inside][:, genes], LOGS[~inside][:, genes]
        assert np.allclose(found["share"], (own > 0).mean(axis=0))
        assert np.allclose(found["share_elsewhere"], (rest > 0).mean(axis=0))
        gap, spread = own.mean(axis=0) - rest.mean(axis=0), np.sqrt((own.var(axis=0) + rest.var(axis=0)) / 2)
        assert np.allclose(found["effect"], gap / spread, atol=1e-3) and (gap > 0).all()
        assert set(found["cluster_name"]) == {", ".join(found["gene"][:2])}
    result.write(tmp_path / "all.markers.csv")
    assert list(pd.read_csv(tmp_path / "all.markers.csv")["gene"]) == list(result.markers()["gene"])
    with pytest.raises(clusterdeck.Problem, match="Only cells and counts"):
        clusterdeck.cluster("iris", **THREE).markers()


@pytest.mark.parametrize("x", [LOGS, sparse.csc_array(LOGS), SCALED], ids=["logs", "sparse logs", "scaled"])
def test_only_raw_counts_are_normalised(x):
    result = clusterdeck.cluster(annotated(x, KINDS), **THREE)
    assert result.settings["counts"] == "no" and same_partition(result.labels, KINDS)
    best, values = result.markers().iloc[0], SCALED if x is SCALED else LOGS
    inside = (result.labels == best["cluster"]).to_numpy(bool)
    assert best["mean"] == pytest.approx(values[inside, int(best["gene"][1:])].mean(), 1e-4)
    assert np.isnan(best["share"]) == (x is SCALED)


def test_markers_of_scaled_data_come_from_raw(file, tmp_path):
    scaled = write_h5ad(tmp_path / "scaled.h5ad", SCALED[:, :100], KINDS, raw=COUNTS)
    found = [clusterdeck.cluster(one, column__name="cell_type").markers() for one in (scaled, file)]
    pd.testing.assert_frame_equal(*found)
    with pytest.raises(clusterdeck.Problem, match="cannot be taken as counts"):
        clusterdeck.cluster(scaled, counts="yes")


def test_scaled_genes_are_chosen_by_what_they_share(monkeypatch):
    monkeypatch.setattr(reduction, "VARIABLE", 100)
    noise = np.random.default_rng(0).normal(size=(len(KINDS), 200))
    noise *= 1.01 / noise.std(axis=0)
    assert same_partition(clusterdeck.cluster(annotated(np.c_[noise, SCALED], KINDS), **THREE).labels, KINDS)


def test_tables_and_sparse_arrays_of_counts_give_the_same_points(monkeypatch):
    monkeypatch.setattr(reader, "DENSE_CELLS", 1000)
    table = TABLE.assign(mito=np.linspace(0, 0.2, len(TABLE)))
    results = [clusterdeck.cluster(data, **THREE) for data in (annotated(COUNTS, KINDS), table, COUNTS)]
    for result in results[1:]:
        assert np.allclose(pdist(result.points()), pdist(results[0].points()), atol=0.01)
    assert "mito" not in results[1].summary["features"] and "G" in results[1].profiles()["name"][0]
    for settings in ({"counts": "no"}, {"scale": "standard"}):  # as older links have it
        assert clusterdeck.cluster(TABLE, **settings, **THREE)._analysis.data.content is None


def test_pixels_ratings_and_flags_are_not_counts():
    random, shape = np.random.default_rng(0), (100, 150)
    seldom = random.random(shape) < 0.2
    for x in (
        (random.normal(150, 90, shape).clip(0, 255) * seldom).round(),
        random.normal(100, 20, shape).clip(0).round(),
        random.integers(1, 6, shape) * seldom,
        seldom,
    ):
        frame = pd.DataFrame(x.astype(int)).add_prefix("x").assign(age=random.integers(18, 900, 100))
        assert link(f"data={stored(frame)}").data.content is None


def test_new_cells_are_matched_by_gene_name():
    result = clusterdeck.cluster(data := annotated(COUNTS, KINDS), **THREE)
    for new in (data[:5, ::-1], TABLE.iloc[:5, ::-1].assign(other=900)):
        assert np.allclose(result.transform(new), result.points()[:5], atol=1e-5)
    with pytest.raises(clusterdeck.Problem, match="lack G0"):
        result.transform(data[:, 1:])


def test_odd_cells_and_genes_are_accounted_for():
    x = DENSE.copy()
    x[0], x[1, 5] = 0, np.nan
    data = annotated(sparse.csr_array(x), KINDS)
    data.var_names = ["same", "same", *data.var_names[2:]]
    result = clusterdeck.cluster(data, **THREE)
    notes = " ".join(result.summary["notes"])
    assert pd.isna(result.labels["cell0"]) and "counts are zero" in notes and "1 missing value" in notes
    assert {"same", "same (2)"} <= set(result.markers()["gene"]) and np.isnan(data.X[1, 5])
    assert len(clusterdeck.cluster(data, read__transpose=True, **THREE).labels) == x.shape[1]


def test_a_narrow_x_is_an_ordinary_table():
    result = clusterdeck.cluster(annotated(LOGS[:, [0, 20, 40]], KINDS), **THREE)
    assert result.summary["features"] == ["G0", "G1", "G2"]


def test_bad_files_are_refused_by_their_cause(file, tmp_path):
    bad = tmp_path / "bad.h5ad"

    def out_of_range(opened):
        opened["X/indices"][0] = 10**6

    for spoil, cause in [
        (lambda opened: opened.pop("obs"), "no AnnData"),
        (lambda opened: opened.update(other=h5py.ExternalLink(file, "X")), "kept elsewhere"),
        (lambda opened: opened.create_dataset("huge", (10**5, 10**5), "f4", chunks=True), "limit"),
        (out_of_range, "damaged"),
    ]:
        bad.write_bytes(file.read_bytes())
        with h5py.File(bad, "r+") as opened:
            spoil(opened)
        with pytest.raises(clusterdeck.Problem, match=cause):
            clusterdeck.cluster(bad)
    bad.write_bytes(file.read_bytes()[:5000])
    with pytest.raises(clusterdeck.Problem, match="damaged"):
        clusterdeck.cluster(bad)


def test_an_object_reads_the_same_from_the_file_that_show_sends():
    data = annotated(COUNTS, KINDS, obsm={"X_umap": LOGS[:, :2]})
    sent = link(f"data={stored(reader.flattened(data)[1].as_file(), 'DataFrame')}&method=kmeans&kmeans.k=3")
    own = clusterdeck.cluster(data, **THREE)._analysis
    assert sent.data.table.columns == own.data.table.columns
    assert np.array_equal(sent.data.prepared.x, own.data.prepared.x)


def test_an_upload_has_its_dot_plot_and_any_gene_as_a_colour(file):
    search = f"data={stored(file.read_bytes(), 'cells.h5ad')}&method=kmeans&kmeans.k=3&map=pca&color=G299"
    analysis = link(search)
    assert colouring.chosen(analysis, maps.draw(analysis)).scale["cmax"] == pytest.approx(LOGS[:, 299].max())
    page = drawn(clusters.PAGE, search)
    assert (
        analysis.names.of(0).split(",")[0] in page["graph:markers"] and "express it" in page["graph:markers"]
    )
    assert np.array_equal(link(links.pinned(analysis)).data.prepared.x, analysis.data.prepared.x)


def test_the_script_repeats_cells_and_counts(file, tmp_path):
    assert_the_script_agrees(tmp_path, "cells.h5ad", file.read_bytes(), **THREE)
    assert_the_script_agrees(tmp_path, "counts.csv", TABLE.to_csv(index=False).encode(), **THREE)


@pytest.mark.parametrize("columns", [6, 150])
def test_correlation_is_scipys(columns):
    x = np.random.default_rng(0).normal(size=(60, columns)) + np.arange(60)[:, None]
    x[:, 0] = 1
    result = clusterdeck.cluster(
        np.vstack([x, np.full(columns, 0.1)]),
        metric="correlation",
        scale="none",
        features=[f"column {i + 1}" for i in range(columns)],
        hierarchical__linkage="average",
        hierarchical__k=4,
    )
    assert np.allclose(pdist(result.points(), "cosine"), distances := pdist(x, "correlation"))
    assert same_partition(result.labels[:60], fcluster(linkage(distances, "average"), 4, "maxclust"))
    assert pd.isna(result.labels[60]) and np.allclose(result.transform(x[:5]), result.points()[:5])


def genes_by_samples(fold):
    random, pattern = np.random.default_rng(0), np.arange(300) % 3
    means = random.lognormal(5, 1.5, (300, 1)) * np.where(np.arange(9) // 3 == pattern[:, None], fold, 1)
    return pd.DataFrame(random.poisson(10 + means * random.uniform(0.7, 1.4, 9))).add_prefix("S"), pattern


def test_genes_in_rows_are_compared_by_pattern():
    frame, pattern = genes_by_samples(6)
    logs = np.log2(frame).set_axis([f"ENSG{i:011}" for i in range(300)])
    for data in (frame, logs):
        result = clusterdeck.cluster(data)
        assert result.settings["metric"] == "correlation" and result.summary["clusters"] == 3
        assert pd.crosstab(pattern, result.labels.to_numpy()).max().sum() >= 295
        again = clusterdeck.cluster(data, **{k.replace(".", "__"): v for k, v in result.settings.items()})
        assert again.points().equals(result.points())


def test_levels_with_no_pattern_and_years_keep_euclidean_distance():
    for frame in (genes_by_samples(1)[0], genes_by_samples(6)[0].set_axis(range(2001, 2010), axis=1)):
        assert link(f"data={stored(frame.rename(columns=str))}").data.metric == "euclidean"
