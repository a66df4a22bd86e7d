import sys

import numpy as np
import pandas as pd
import pytest
from helpers import assert_the_script_agrees, link, said, same_partition, stored
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.cluster import DBSCAN
from sklearn.metrics import silhouette_samples

from clusterdeck.compute.analysis import links, maps
from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.methods import hierarchical
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.spaces.graphs import tree
from clusterdeck.compute.spaces.space import sampled


def crooked(size):
    """Three groups whose distances break the triangle inequality."""
    random, groups = np.random.default_rng(0), np.repeat([0, 1, 2], size)
    x = random.normal(size=(3 * size, 2)) + np.array([[0, 0], [12, 0], [5, 11]])[groups]
    noise = squareform(random.uniform(0.6, 1.4, len(x) * (len(x) - 1) // 2))
    return (cdist(x, x) * noise).round(6), groups


D, GROUPS = crooked(8)
NAMES = [f"site {i}" for i in range(24)]
FRAME = pd.DataFrame(D, NAMES, NAMES)
BELOW = np.tri(24, k=-1, dtype=bool)


def ragged(diagonal, names, mark=","):
    rows = ([f"s{i}"] * names + list(map(str, D[i, : i + diagonal])) for i in range(24))
    return "".join(mark.join(row) + "\n" for row in rows if row)


def of(text, search=""):
    return link(f"data={stored(text.encode(), 'pairs.csv')}&{search}")


LAYOUTS = {
    "square": FRAME.to_csv(),
    "bare": FRAME.to_csv(index=False, header=False),
    "header only": FRAME.to_csv(index=False),
    "numbered": pd.DataFrame(D).to_csv(),
    "shuffled columns, and one more": FRAME.iloc[:, ::-1].assign(depth=np.sqrt(range(24))).to_csv(),
    "lower": FRAME.mask(BELOW.T).to_csv(),
    "upper": FRAME.mask(BELOW).to_csv(sep=";", decimal=","),
    "lower with no diagonal": FRAME.where(BELOW).to_csv(),
    "upper with no diagonal": FRAME.where(BELOW.T).to_csv(na_rep="-"),
    "bare upper": FRAME.where(BELOW.T).to_csv(index=False, header=False),
    "zeros above": FRAME.where(BELOW, 0).to_csv(),
    "as R prints it": FRAME.where(BELOW).iloc[1:, :-1].to_csv(),
    "as R prints it, turned": FRAME.where(BELOW.T).iloc[:-1, 1:].to_csv(),
    "ragged": ragged(True, False),
    "ragged with no diagonal": ragged(False, False, "\t"),
    "PHYLIP": "24\n" + ragged(False, True, " "),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_distances(layout):
    values, metric = of(LAYOUTS[layout]).clustering.space.measured()
    assert metric == "precomputed" and values == pytest.approx(D)


def test_clusters_are_found_and_described_by_their_members():
    analysis = of(LAYOUTS["header only"])
    assert same_partition(analysis.clustering.fit.labels, GROUPS)
    profile = analysis.clustering.profiles([0])[0]
    medoid = D[:8, :8].sum(axis=1).argmin()
    assert profile.facts["Medoid"] == NAMES[medoid] and profile.typical[0] == medoid
    assert not profile.traits and not profile.rule
    assert link(str(links.pinned(analysis))).clustering.call.key == analysis.clustering.call.key
    assert analysis.clustering.evidence.conclusion.text.startswith("Repeatable: all come back")
    assert "coordinates" in analysis.clustering.verdict.text
    inside = analysis.changed(links.inside(analysis, "1"))
    assert inside.clustering.space.measured()[0] == pytest.approx(D[8:16, 8:16])


def test_methods_read_the_matrix_itself():
    big = crooked(50)[0]  # more rows than the neighbour graph is wide
    clustering = of(
        pd.DataFrame(big).to_csv(), "method=dbscan&dbscan.eps=0.7&dbscan.min_samples=5"
    ).clustering
    labels, space = clustering.fit.labels, clustering.space
    assert same_partition(labels, DBSCAN(0.7, metric="precomputed").fit_predict(big))
    used = labels >= 0
    expected = silhouette_samples(big[np.ix_(used, used)], labels[used], metric="precomputed")
    assert clustering.silhouettes[used] == pytest.approx(expected, abs=1e-6)
    for kind in ("single", "complete", "average"):
        merges = linkage(squareform(big), kind)
        assert hierarchical.dendrogram(space, kind).heights == pytest.approx(merges[:, 2])
        assert hierarchical.cophenetic(space, kind) == pytest.approx(cophenet(merges, squareform(big))[0])
    core = np.sort(big)[:, 6]
    reach = squareform(np.maximum(big, np.maximum.outer(core, core)), checks=False)
    assert tree(space, 7).length == pytest.approx(linkage(reach, "single")[:, 2])
    some = seeded_rows(150, 40)
    assert sampled(space, 40).measured()[0] == pytest.approx(big[np.ix_(some, some)])


def test_classical_scaling_recovers_a_plane_and_places_new_rows():
    x = np.random.default_rng(0).normal(size=(12, 2))
    analysis = of(pd.DataFrame(cdist(x, x)).add_prefix("p").to_csv(index=False))
    points = maps.draw(analysis).points
    assert cdist(points, points) == pytest.approx(cdist(x, x), abs=1e-9)
    assert analysis.spaces.transform(analysis.data.table) == pytest.approx(points)


@pytest.mark.parametrize("search", ["kmeans", "gmm&gmm.k=3", "hierarchical&hierarchical.linkage=ward"])
def test_methods_that_need_coordinates_say_so(search):
    analysis = of(LAYOUTS["square"], f"method={search}")
    with pytest.raises(Problem, match="no coordinates") as refusal:
        _ = analysis.clustering.fit
    assert same_partition(analysis.changed(refusal.value.fix).clustering.fit.labels, GROUPS)


def test_similarities_are_not_taken_for_distances():
    similar = np.exp(-FRAME / 8)
    for frame in (similar, similar.mask(np.eye(24, dtype=bool), 0)):
        analysis = of(frame.to_csv())
        (offer,) = (note for note in analysis.notes if "similarities or correlations" in note.text)
        assert analysis.data.metric == "euclidean" and offer.warning
        assert analysis.changed(offer.fix).clustering.space.measured()[0] == pytest.approx(1 - similar.values)
    half = of(similar.where(BELOW).to_csv())
    assert half.clustering.space.measured()[0] == pytest.approx(1 - similar.values)
    assert half.data.content.recognised.warning


def test_faults_in_a_matrix_are_told():
    faulty = FRAME.copy()
    faulty.iloc[0, 1] += 1
    faulty.iloc[5, 7:10] = faulty.iloc[7:10, 5] = np.nan
    analysis = of(faulty.to_csv())
    assert analysis.clustering.space.measured()[0][1, 0] == pytest.approx(D[0, 1] + 0.5)
    assert "For 1 pair the two directions differ" in said(analysis)
    assert "1 row left out: some of its distances are missing (site 5)" in said(analysis)
    with pytest.raises(Problem, match="24 rows and 20 columns"):
        _ = of(FRAME.iloc[:, :20].to_csv(), "metric=precomputed").data.roles


def test_other_tables_stay_as_they_are():
    random = pd.DataFrame(np.random.default_rng(0).uniform(size=(24, 24))).add_prefix("c")
    cohorts = random.mask(BELOW[:, ::-1])
    for frame in (random, cohorts):
        analysis = of(frame.to_csv(index=False))
        assert analysis.data.content is None and "looks like" not in said(analysis)
    assert "looks like distances" in said(of(LAYOUTS["square"], "scale=standard&metric=euclidean"))


@pytest.mark.parametrize("method", ["dbscan", "hdbscan", "hierarchical"])
def test_the_script_agrees_with_the_stock_library(method, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["script.py", "--check"])
    assert_the_script_agrees(tmp_path, "pairs.csv", LAYOUTS["as R prints it"].encode(), method=method)
    assert "stock library: 1.0000" in capsys.readouterr().out
