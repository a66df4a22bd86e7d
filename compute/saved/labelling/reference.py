"""The old rows that new ones are compared with, and how far from them an ordinary row can be."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.geometry import sphere
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.saved.labelling.neighbours import Near, nearest, smallest

VOTERS = 7
MEASURED = 2000  # rows of each group, for its reach
FEW, TOO_FEW = 100, 5  # rows in a group: too few to trust a short reach, and to have one of its own
SAME = 1e-3  # of the usual gap between rows: what rounding can put between a row and its copy


def _straight(x: np.ndarray, metric: str) -> np.ndarray:
    """Points that Euclidean distance ranks as the metric does."""
    if metric == "cosine":
        return x / np.linalg.norm(x, axis=1, keepdims=True).clip(1e-30)
    return sphere.lifted(x) if metric == "haversine" else x


def _near(points: np.ndarray, x: np.ndarray, k: int, metric: str, among: np.ndarray | None = None) -> Near:
    among = np.arange(len(points)) if among is None else among
    if metric == "precomputed":
        found = among[smallest(x[:, among], min(k, len(among)))]
        return Near(found, np.take_along_axis(x, found, axis=1))
    near = nearest(_straight(points[among], metric), _straight(x, metric), k, metric == "manhattan")
    return Near(among.astype(np.int32)[near.points], near.distances)


def reach(gaps: np.ndarray) -> float:
    """Well past nearly all of these distances, whatever a few outliers do."""
    usual, most, nearly_all = np.quantile(gaps, [0.5, 0.9, 0.99])
    return min(nearly_all + (nearly_all - usual) / 2, 6 * most) * (1 + SAME)


def _radius(x: np.ndarray, metric: str) -> float:
    if metric == "precomputed":
        return 0
    x = _straight(x, metric)
    return float(np.median(np.linalg.norm(x - np.median(x, axis=0), axis=1)))


@dataclass(frozen=True)
class Reference:
    """Identical rows are kept once, with their commonest label. The first three arrays have an entry for each."""

    points: np.ndarray  # with no columns under `precomputed`, where a new row is its distances to them
    rows: np.ndarray  # in the old table
    labels: np.ndarray
    metric: str
    reaches: np.ndarray  # for each cluster and then noise: how far from such a row another is still like it
    rounding: float

    @classmethod
    def of(cls, x: np.ndarray, metric: str, rows: np.ndarray, labels: np.ndarray) -> "Reference":
        """`x` holds points or, under `precomputed`, the distances between them."""
        groups, given = [*range(labels.max() + 1), -1], metric == "precomputed"
        if not given:
            pairs = pd.DataFrame({"point": distinct_rows(x)[1], "label": labels})
            votes = pairs.groupby(["point", "label"])["label"].transform("size").to_numpy()
            kept = np.sort(pairs.iloc[np.argsort(-votes, kind="stable")].drop_duplicates("point").index)
            x, rows, labels = x[kept], rows[kept], labels[kept]
        members = [np.flatnonzero(labels == group) for group in groups]
        some = [own[seeded_rows(len(own), MEASURED)] for own in members]
        gaps, measured = np.zeros(len(x)), np.concatenate(some)
        gaps[measured] = _near(x, x[measured], 2, metric).distances[:, -1]
        overall = reach(gaps[measured])
        reaches = [
            # In a crowded cluster the gaps are tiny, and a row just off its edge is no stranger.
            max(reach(gaps[own]), _radius(x[own], metric) / 5, overall * (len(own) < FEW))
            if len(own) >= TOO_FEW
            else overall
            for own in some
        ]
        rounding = SAME * float(np.median(gaps[measured]))
        return cls(x[:, :0] if given else x, rows, labels, metric, np.array(reaches, float), rounding)

    def near(self, x: np.ndarray) -> Near:
        return _near(self.points, x, VOTERS, self.metric)

    def nearest_clustered(self, x: np.ndarray) -> np.ndarray:
        """For each new row, the nearest point that is no noise."""
        return _near(self.points, x, 1, self.metric, np.flatnonzero(self.labels >= 0)).points[:, 0]

    def copies(self, near: Near) -> np.ndarray:
        return near.distances[:, 0] <= self.rounding

    def out_of_reach(self, near: Near) -> np.ndarray:
        return np.all(near.distances > self.reaches[self.labels[near.points]], axis=1)


def weights(near: Near) -> np.ndarray:
    """Each neighbour's say: by the inverse square of its distance, and 1 for the nearest."""
    distances = near.distances.clip(1e-100)
    return np.square(distances[:, :1] / distances)


def vote(labels: np.ndarray, say: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of (rows, voters): each row's winning label, and its share of the say. That is 0 where nobody has any."""
    totals = np.column_stack([(say * (labels == labels[:, [i]])).sum(axis=1) for i in range(say.shape[1])])
    winners = labels[np.arange(len(labels)), totals.argmax(axis=1)]
    return winners, totals.max(axis=1) / say.sum(axis=1).clip(1e-300)
