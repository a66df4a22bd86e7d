"""How good the first answer is on real labelled data, beside what other tools give.

python benchmarks/answers.py FOLDER [--pixels NAME ...]

FOLDER holds Parquet files of numbers or texts with a `label` column, labelled .h5ad files, and zips of pictures in a
folder for each label. Clusterdeck gets each file with no setting.
On tables the peers get an expert's preparation: standardised unless the set is named in --pixels, and 50 principal
components above 100 columns. On the others they get Clusterdeck's own points. They need the `bench` extra.
"""

import argparse
import time
from pathlib import Path

import measuring  # noqa: F401  (an empty cache)
import numpy as np
import pandas as pd
import scanpy
from scipy.sparse import csr_matrix
from sklearn.cluster import HDBSCAN, KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import KNeighborsTransformer
from sklearn.preprocessing import StandardScaler
from umap import UMAP

from clusterdeck.compute.analysis import opening


def prepared(features: pd.DataFrame, pixels: bool) -> np.ndarray:
    x = features.to_numpy(float) if pixels else StandardScaler().fit_transform(features)
    return PCA(50, random_state=0).fit_transform(x) if x.shape[1] > 100 else x


class Neighbours(KNeighborsTransformer):
    """scanpy's exact search, with the sparse matrix that it needs in place of a sparse array."""

    def transform(self, x: np.ndarray) -> csr_matrix:
        return csr_matrix(super().transform(x))

    def fit_transform(self, x: np.ndarray) -> csr_matrix:
        return self.fit(x).transform(x)


def scanpy_leiden(x: np.ndarray) -> np.ndarray:
    data = scanpy.AnnData(x)
    scanpy.pp.neighbors(data, use_rep="X", transformer=Neighbours(n_neighbors=14))  # 15 with the row itself
    scanpy.tl.leiden(data, flavor="igraph", n_iterations=2)
    return data.obs["leiden"].to_numpy()


def umap_hdbscan(x: np.ndarray) -> np.ndarray:
    """With BERTopic's defaults, less its cosine distance."""
    reduced = UMAP(n_neighbors=15, n_components=5, min_dist=0, random_state=0, n_jobs=1).fit_transform(x)
    return HDBSCAN(10, copy=True).fit_predict(reduced)


def scored(path: Path, pixels: bool) -> dict[str, str | float]:
    """Each answer's ARI, with noise as one group."""
    start, analysis = time.perf_counter(), opening.opened(path, {})
    first, seconds = analysis.clustering.truth_scores["ari"], time.perf_counter() - start
    levels = [
        analysis.changed({"level": level}).clustering.truth_scores["ari"]
        for level in analysis.clustering.levels
    ]
    content, truth = analysis.data.content, analysis.data.column(analysis.data.roles.truth)
    x = (
        np.array(analysis.clustering.space.x)
        if content
        else prepared(pd.read_parquet(path).drop(columns="label"), pixels)
    )
    peers = {
        "scanpy": scanpy_leiden(x),
        "UMAP + HDBSCAN": umap_hdbscan(x),
        "k-means told k": KMeans(truth.nunique(), n_init=10, random_state=0).fit_predict(x),
    }
    ours = {
        "kind": type(content).__name__ if content else "Tables",
        "seconds": seconds,
        "first": first,
        "best level": max(levels),
    }
    return ours | {name: adjusted_rand_score(truth, labels) for name, labels in peers.items()}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pixels", nargs="*", default=["coil20", "digits", "yale"])
    args = parser.parse_args()
    if not (paths := sorted(p for p in args.folder.iterdir() if p.suffix in (".parquet", ".h5ad", ".zip"))):
        parser.error(f"there are no such files in {args.folder}")
    table = pd.DataFrame(
        {path.stem: scored(path, path.stem in args.pixels) for path in paths}
    ).T.infer_objects()
    print(table.round(3).to_string(), table.groupby("kind").mean().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
