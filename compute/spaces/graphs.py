"""The one neighbour graph of a space, and the spanning trees that it holds."""

from typing import Any

import numpy as np

from clusterdeck.compute.engine.steps import need_memory, step
from clusterdeck.compute.geometry.fuzzy import fuzzy_graph
from clusterdeck.compute.geometry.matrix import DistanceMatrix
from clusterdeck.compute.geometry.points import PointSet
from clusterdeck.compute.geometry.trees import (
    Edges,
    Graph,
    bridges,
    distinct_rows,
    neighbour_graph,
    spanning_tree,
)
from clusterdeck.compute.spaces.space import Space


def _nearest(points: PointSet | DistanceMatrix, k: int) -> Graph:
    return points.neighbour_graph(k) if isinstance(points, DistanceMatrix) else neighbour_graph(points, k)


def _graph_cost(space: Space, width: int) -> float:
    need_memory(len(space) * width * 40, "The neighbour graph")
    return space.search_seconds() + len(space) * width * width * 1e-9


@step("Finding neighbours", _graph_cost)
def _graph(space: Space, width: int) -> Graph:
    return _nearest(space.point_set(), width)


def _width(k: int) -> int:
    """Graphs come in a few widths, so that nearly every setting shares one."""
    return max(32, 1 << (k - 1).bit_length())


def neighbours(space: Space, k: int) -> Graph:
    """A graph with at least k neighbours a row, the row itself counted."""
    return _graph(space, _width(k))


@step("Building the spanning tree", lambda space, width: space.search_seconds())
def _bridges(space: Space, width: int) -> Edges:
    points, graph = space.point_set(), _graph(space, width)
    return points.bridges(graph) if isinstance(points, DistanceMatrix) else bridges(points, graph)


@step("Building the spanning tree", lambda space, min_samples: len(space) * _width(min_samples) * 4e-8)
def tree(space: Space, min_samples: int) -> Edges:
    return spanning_tree(neighbours(space, min_samples), _bridges(space, _width(min_samples)), min_samples)


def of_distinct_rows(space: Space, k: int) -> tuple[Graph, np.ndarray, np.ndarray]:
    """A graph of at least k neighbours in which copies of a row are one node, or they would only find each other.

    Also returns each node's first row, and each row's node.
    """
    first, nodes = distinct_rows(space.measured()[0])
    if len(first) == len(space):
        return neighbours(space, k), first, nodes
    return _nearest(space.point_set(first), min(k, len(first))), first, nodes


@step("Weighing the neighbours", lambda space, k: len(space) * k * 2e-7 + space.search_seconds() / 4)
def weighted(space: Space, k: int) -> tuple[Any, np.ndarray]:
    """The `fuzzy_graph` of the distinct rows, and each row's node in it."""
    graph, first, nodes = of_distinct_rows(space, k)
    return fuzzy_graph(graph, min(k, len(first))), nodes
