"""How far a map can be trusted: whether the rows that it puts together are neighbours in the data."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.geometry.graph import neighbour_graph
from clusterdeck.compute.geometry.matrix import DistanceMatrix
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.geometry.ranks import ranks
from clusterdeck.compute.spaces.graphs import neighbours
from clusterdeck.compute.spaces.space import Space

TRUST_NEIGHBOURS = 10
TRUST_ROWS = 5000  # above this, trustworthiness is the mean over this many seeded rows


@dataclass(frozen=True)
class Quality:
    trustworthiness: float | None
    kept: np.ndarray  # how many of each row's k true neighbours are among its k nearest on the map
    k: int


def _cost(space: Space, points: Call[np.ndarray]) -> float:
    return space.scan_seconds() * min(1, 2 * TRUST_ROWS / len(space)) + len(space) * 3e-5


@step("Checking the map against the data", _cost)
def map_quality(space: Space, points: Call[np.ndarray]) -> Quality:
    n = len(space)
    k = max(1, min(TRUST_NEIGHBOURS, (n - 1) // 2))
    true = neighbours(space, k + 1).rows[:, 1 : k + 1]
    seen = neighbour_graph(PointSet(points.get()), k + 1).rows[:, 1:]
    right = (seen[:, :, None] == true[:, None, :]).any(axis=2)
    rows = seeded_rows(n, TRUST_ROWS)
    # How far beyond k, in true rank, the map's false neighbours are.
    data = space.point_set()
    true_ranks = (
        data.ranks(rows, seen[rows]) if isinstance(data, DistanceMatrix) else ranks(data, rows, seen[rows])
    )
    penalty = np.maximum(true_ranks - k, 0)[~right[rows]].sum()
    worst = len(rows) * k * (2 * n - 3 * k - 1) / 2
    score = float(1 - penalty / worst) if worst > 0 else None
    return Quality(score, right.sum(axis=1), k)
