import numpy as np
import pytest
from helpers import link, on
from sklearn.datasets import load_wine, make_blobs
from sklearn.neighbors import NearestNeighbors

from clusterdeck.compute.spaces.graphs import weighted


def test_the_graph_is_umaps_and_the_modularity_is_newmans():
    from umap.umap_ import fuzzy_simplicial_set

    clustering = link("data=wine&leiden.resolution=1").clustering
    x = clustering.space.x
    distances, rows = NearestNeighbors(n_neighbors=15).fit(x).kneighbors(x)
    distances[:, 0] = 0
    stock = fuzzy_simplicial_set(x, 15, None, "euclidean", {}, rows, distances)[0].toarray()
    assert weighted(clustering.space, 15)[0].toarray() == pytest.approx(stock, abs=1e-3)
    degree, same = stock.sum(axis=1), clustering.fit.labels[:, None] == clustering.fit.labels
    modularity = ((stock - np.outer(degree, degree) / degree.sum()) * same).sum() / degree.sum()
    assert clustering.scores["modularity"] == pytest.approx(modularity, abs=1e-3)


def test_a_higher_resolution_gives_more_clusters():
    counts = [cell["clusters"] for cell in link("data=wine&method=leiden").clustering.grid.table()[::6]]
    assert counts == sorted(counts) and counts[0] == 1 and counts[-1] > 50


def test_copies_of_a_row_share_its_cluster_and_make_none_of_their_own():
    x = load_wine().data
    plain = on(x, "leiden.resolution=0.5&scale=none").clustering.fit.labels
    copied = on(np.vstack([x, [x[0]] * 40]), "leiden.resolution=0.5&scale=none").clustering.fit.labels
    assert copied.max() == plain.max() and (copied[len(x) :] == copied[0]).all()


@pytest.mark.parametrize("rows", [2, 3, 10])
def test_fewer_rows_than_neighbours(rows):
    assert on(make_blobs(rows, 4, random_state=0)[0], "method=leiden").clustering.fit.sizes.sum() == rows
