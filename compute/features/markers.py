"""The genes that are higher in a cluster than in all other rows."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from clusterdeck.compute.engine.steps import progress
from clusterdeck.compute.features.content import Description
from clusterdeck.compute.features.expression import Expression
from clusterdeck.compute.wording import percent

LEAST_SHARE = 0.1  # of a cluster's rows must express a marker, as in Seurat
LEAST_EFFECT = 0.2
IN_NAME, ON_CARD = 2, 5


def of_clusters(
    expression: Expression, rows: np.ndarray, labels: np.ndarray
) -> Iterator[tuple[int, pd.DataFrame]]:
    """Each cluster's markers, best first, given the cluster of each of these source rows."""
    everyone, clusters = expression.moments(rows), np.unique(labels).tolist()
    genes, state = np.array(expression.genes, object), expression.state
    for done, cluster in enumerate(clusters):
        progress(done / len(clusters))
        own = expression.moments(rows[inside := labels == cluster])
        sizes = np.array([inside.sum(), (~inside).sum()])[:, None]
        with np.errstate(all="ignore"):
            share, mean, square = np.stack([own, everyone - own], axis=1) / sizes
            # Both sides' variances count alike, or the many rows elsewhere would decide.
            variance = np.maximum(square - mean**2, 0).mean(axis=0)
            effect = (mean[0] - mean[1]) / np.sqrt(np.maximum(variance, (mean[0] - mean[1]) ** 2 / 400))
            amount = (np.expm1(mean) if expression.normalise or state == "logs" else mean) + 1e-9
            fold = np.log2(amount[0] / amount[1])
        if state == "scaled":  # zero no longer means "not expressed"
            share[:], fold[:] = np.nan, np.nan
        found = pd.DataFrame(
            {
                "gene": genes,
                "effect": effect,
                "log2_fold_change": fold,
                "share": share[0],
                "share_elsewhere": share[1],
                "mean": mean[0],
                "mean_elsewhere": mean[1],
            }
        )
        found = found[(effect >= LEAST_EFFECT) & ~(share[0] < LEAST_SHARE) & (sizes[1] > 0)]
        yield cluster, found.sort_values("effect", ascending=False, kind="stable")


def described(expression: Expression, rows: np.ndarray, labels: np.ndarray) -> dict[int, Description]:
    """Each cluster by its best markers."""
    descriptions = {}
    for cluster, found in of_clusters(expression, rows, labels):
        best = found.head(ON_CARD)
        said = [
            gene if np.isnan(own) else f"{gene} (in {percent(own)} against {percent(rest)})"
            for gene, own, rest in zip(best["gene"], best["share"], best["share_elsewhere"], strict=True)
        ]
        if said:
            name = ", ".join(best["gene"].head(IN_NAME))
            descriptions[cluster] = Description(name, {"Markers": ", ".join(said)})
    return descriptions
