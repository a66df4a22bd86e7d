"""The graph of each row's nearest rows, from the exact search or the approximate one."""

from typing import NamedTuple

import numpy as np

from clusterdeck.compute.geometry import approximate
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.geometry.search import nearest


class Graph(NamedTuple):
    """Each row's nearest rows in order, itself first."""

    rows: np.ndarray
    distances: np.ndarray
    recall: float | None = None  # as measured, if the search was approximate


def neighbour_graph(point_set: PointSet, k: int) -> Graph:
    n = len(point_set)
    if n == 1:
        return Graph(np.zeros((1, 1), np.int32), np.zeros((1, 1)))
    rows, costs = nearest(point_set, np.arange(n), min(k, n) - 1, report=True)
    return Graph(rows, point_set.distance(costs))


def approximate_graph(point_set: PointSet, k: int) -> Graph:
    """Only the first k copies of a row can be found: more would never be listed, and would crowd one cell."""
    if (n := len(point_set)) <= k:
        return neighbour_graph(point_set, k)
    copy_of = distinct_rows(point_set.x)[1]
    members = np.flatnonzero(place_in_group(copy_of) < k)
    rows, costs, recall = approximate.nearest(point_set, np.arange(n), k - 1, members, report=True)
    return Graph(rows, point_set.distance(costs), recall)


def place_in_group(groups: np.ndarray) -> np.ndarray:
    """For each entry, how many before it have the same value."""
    order, places = np.argsort(groups, kind="stable"), np.empty(len(groups), np.int64)
    places[order] = np.arange(len(groups)) - np.searchsorted(groups[order], groups[order])
    return places
