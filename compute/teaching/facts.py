"""What a lesson's answer can quote from a live result, by the name that it has in braces."""

from collections.abc import Callable

import numpy as np

from clusterdeck.compute.analysis import lists, maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.methods import hierarchical
from clusterdeck.compute.spaces.pca import principal_components
from clusterdeck.compute.wording import listed, score


def _merge(analysis: Analysis, number: int) -> str:
    clustering = analysis.clustering
    a, b, height, _ = hierarchical.dendrogram(clustering.space, clustering.resolved["linkage"]).merges[number]
    return f"{a:.0f} and {b:.0f} at {height:.3f}"


def _neighbours(analysis: Analysis) -> int:
    """Within DBSCAN's radius of the clicked row, itself included."""
    clustering, position = analysis.clustering, analysis.data.position_of(analysis.settings.row) or 0
    return int((clustering.space.point_set().distances_from(position) <= clustering.resolved["eps"]).sum())


def _top_feature(analysis: Analysis) -> str:
    name, share = max(analysis.data.prepared.shares.items(), key=lambda item: item[1])
    return f"{name} ({share:.1%})"


FACTS: dict[str, Callable[[Analysis], object]] = {
    "rows": lambda a: f"{len(a.clustering.fit.labels):,}",
    "clusters": lambda a: a.clustering.fit.clusters,
    "noise": lambda a: a.clustering.fit.noise,
    "noise_share": lambda a: f"{a.clustering.fit.noise / len(a.clustering.fit.labels):.0%}",
    "sizes": lambda a: " and ".join(listed(a.clustering.fit.sizes, 12).rsplit(", ", 1)),
    "silhouette": lambda a: score(a.clustering.scores["silhouette"]),
    "ari": lambda a: score(a.clustering.truth_scores["ari"]),
    "bic": lambda a: score(a.clustering.fit.scores["bic"], 0),
    "core": lambda a: (a.clustering.fit.columns["role"] == "core").sum(),
    "border": lambda a: (a.clustering.fit.columns["role"] == "border").sum(),
    "neighbours": _neighbours,
    "ambiguous": lambda a: len(lists.ambiguous(a)),
    "first_merge": lambda a: _merge(a, 0),
    "second_merge": lambda a: _merge(a, 1),
    "variance": lambda a: f"{principal_components(a.data.preparation).variance[:2].sum():.0%}",
    "trust_pca": lambda a: score(maps.quality(a, "pca").trustworthiness),
    "trust_umap": lambda a: score(maps.quality(a, "umap").trustworthiness),
    "top_feature": _top_feature,
    "verdict": lambda a: a.clustering.evidence.conclusion.text,
}


# Of the clusters that were given to the rows of one known group.
GROUP_FACTS: dict[str, Callable[[np.ndarray], object]] = {
    "group_rows": lambda labels: f"{len(labels):,}",
    "group_noise": lambda labels: f"{(labels < 0).sum():,}",
}
