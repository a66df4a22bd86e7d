"""What the clusters are like in their columns' own units, and how other rows differ from that."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.compute.data.table import Table
from clusterdeck.compute.features.categories import Categories
from clusterdeck.compute.features.fitted import FittedPreparation
from clusterdeck.compute.features.numbers import Numbers


def _features(
    fitted: FittedPreparation, table: Table, rows: np.ndarray
) -> Iterator[tuple[str, bool, np.ndarray]]:
    """Each number column and each category: its name, whether it is a category, and its values in these rows."""
    for encoder in fitted.encoders:
        if isinstance(encoder, Numbers):
            for name, values in zip(encoder.columns, encoder.values(table).T, strict=True):
                yield name, False, values[rows]
        elif isinstance(encoder, Categories):
            codes = encoder.codes(table)[rows]
            for code, (_, name) in enumerate(encoder.outputs):
                yield name, True, (codes == code).astype(float)


@dataclass(frozen=True)
class Summary:
    """Its last three arrays are (clusters, features). A category's mean is its share."""

    features: list[str]
    shares: np.ndarray  # whether each feature is a category
    spreads: np.ndarray  # each feature's standard deviation over all rows
    counts: np.ndarray  # of the values that are not missing
    means: np.ndarray  # 0 where there are none
    variances: np.ndarray

    @classmethod
    def of(
        cls, fitted: FittedPreparation, table: Table, rows: np.ndarray, labels: np.ndarray, clusters: int
    ) -> "Summary":
        names, shares, spreads, moments = [], [], [], []
        for name, share, values in _features(fitted, table, rows):
            known = ~np.isnan(values)
            own, inside = labels[known & (labels >= 0)], values[known & (labels >= 0)]
            counts = np.bincount(own, minlength=clusters)
            means = np.bincount(own, inside, clusters) / counts.clip(1)
            variances = np.bincount(own, np.square(inside - means[own]), clusters) / counts.clip(1)
            names.append(name)
            shares.append(share)
            spreads.append(values[known].std() if known.any() else 0)
            moments.append((counts, means, variances))
        by_cluster = np.array(moments, float).reshape(len(names), 3, clusters).transpose(1, 2, 0)
        return cls(names, np.array(shares, bool), np.array(spreads, float), *by_cluster)


def shifts(old: Summary, new: Summary) -> pd.DataFrame:
    """A row for each cluster and feature that both have values in, the largest shift first.

    `shift` is in standard deviations of all old rows, and `errors` in standard errors of the difference.
    """
    cluster, feature = np.nonzero((old.counts > 0) & (new.counts > 0) & (old.spreads > 0))
    before, after = old.means[cluster, feature], new.means[cluster, feature]
    variances = np.maximum(old.variances, new.variances)[cluster, feature]
    error = np.sqrt(variances * (1 / old.counts[cluster, feature] + 1 / new.counts[cluster, feature]))
    found = {
        "cluster": cluster,
        "feature": np.array(old.features, object)[feature],
        "share": old.shares[feature],
        "before": before,
        "after": after,
        "shift": (after - before) / old.spreads[feature],
        "errors": np.abs(after - before) / np.maximum(error, 1e-9 * old.spreads[feature]),
    }
    return pd.DataFrame(found).sort_values("shift", key=np.abs, ascending=False, kind="stable")
