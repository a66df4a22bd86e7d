"""Whole pipelines beside their peers, on 20,000 rows. Each runs as in fits.py.

python benchmarks/pipelines.py
"""

import measuring  # noqa: F401
import numpy as np
from contenders import evoc, scanpy_clustered
from fits import run
from shapes import groups, planted
from sklearn.metrics import adjusted_rand_score

import clusterdeck
from clusterdeck.compute.methods import leiden
from clusterdeck.compute.spaces.embedding import umap

ROWS, GROUPS, WARM_ROWS, PATIENCE = 20_000, 20, 5000, 300


def our_cells(case):
    def work():
        umap(case.space, 2, 15, 0.5, 42)  # scanpy's neighbours and spacing
        return leiden.fit(case.space, 1.0, 15, 42).scores["modularity"]

    return work


def scanpy_cells(case):
    import scanpy

    def work():
        cells = scanpy_clustered(case.x)
        scanpy.tl.umap(cells)
        labels = cells.obs["leiden"].cat.codes.to_numpy()
        inside, degree = leiden.kept_inside(cells.obsp["connectivities"], labels)
        return inside.sum() / degree.sum() - np.square(np.bincount(labels, degree) / degree.sum()).sum()

    return work


def our_levels(case):
    def work():
        result = clusterdeck.cluster(case.x, metric="cosine")
        assert result.summary["levels"]
        return result.labels.to_numpy()

    return work


def umap_and_hdbscan(case):
    """With BERTopic's settings."""
    from hdbscan import HDBSCAN
    from umap import UMAP

    return lambda: HDBSCAN(10).fit_predict(UMAP(15, 5, metric="cosine", min_dist=0).fit_transform(case.x))


def compare(work, x, ours, peers, name, score):
    seconds, _, answer = run(ours, (x, "euclidean"), PATIENCE, WARM_ROWS)
    for title, peer in peers.items():
        took, _, theirs = run(peer, (x, "euclidean"), PATIENCE, WARM_ROWS)
        against = f"{title}: {took:.1f} s | {took / seconds:.1f}x"
        print(
            f"| {work} | {seconds:.1f} s | {against} | {name} {score(answer):.3f} against {score(theirs):.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    compare(
        "Graph, Leiden and UMAP", groups(ROWS, 50), our_cells, {"scanpy": scanpy_cells}, "modularity", float
    )
    peers, truth = {"EVoC": evoc, "UMAP and hdbscan": umap_and_hdbscan}, planted(ROWS, GROUPS)
    vectors = groups(ROWS, 384, GROUPS)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    compare(
        "Vectors to levels",
        vectors,
        our_levels,
        peers,
        "ARI",
        lambda labels: adjusted_rand_score(truth, labels),
    )
