"""The one neighbour graph of a space, and the spanning trees that it holds."""

from typing import Any

import numpy as np

from clusterdeck.compute.engine.steps import need_memory, step
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.geometry.fuzzy import fuzzy_graph
from clusterdeck.compute.geometry.graph import Graph, approximate_graph, neighbour_graph
from clusterdeck.compute.geometry.matrix import DistanceMatrix
from clusterdeck.compute.geometry.trees import Edges, bridges, spanning_tree
from clusterdeck.compute.spaces.space import Space


def _graph_cost(space: Space, width: int, distinct: bool) -> float:
    need_memory(len(space) * width * 40, "The neighbour graph")
    return space.search_seconds() + len(space) * width * width * 1e-9


@step("Finding neighbours", _graph_cost)
def _graph(space: Space, width: int, distinct: bool) -> Graph:
    """Of all rows, or of the first of each set of copies."""
    points = space.point_set(_distinct(space)[0] if distinct else None)
    if isinstance(points, DistanceMatrix):
        return points.neighbour_graph(width)
    if not space.approximate:
        return neighbour_graph(points, width)
    graph = approximate_graph(points, width)
    _recall.call(space, width, distinct).put(graph.recall)  # so that a page need not load the graph for it
    return graph


@step("Finding neighbours", lambda space, width, distinct: len(space) * width * 1e-7)
def _recall(space: Space, width: int, distinct: bool) -> float | None:
    return _graph(space, width, distinct).recall


@step("Counting different rows", lambda space: space.x.size * 1e-8)
def _distinct(space: Space) -> tuple[np.ndarray, np.ndarray]:
    return distinct_rows(space.measured()[0])


def _width(k: int) -> int:
    """Graphs come in a few widths, so that nearly every setting shares one."""
    return max(32, 1 << (k - 1).bit_length())


def neighbours(space: Space, k: int) -> Graph:
    """A graph with at least k neighbours a row, the row itself counted."""
    return _graph(space, _width(k), False)


def recall(space: Space, k: int, distinct: bool = False) -> float | None:
    """That of `neighbours`, or with `distinct` of `of_distinct_rows`. None if they are exact."""
    return _recall(space, _width(k), distinct and _has_copies(space)) if space.approximate else None


def _has_copies(space: Space) -> bool:
    return len(_distinct(space)[0]) < len(space)


@step("Building the spanning tree", lambda space, width: space.search_seconds())
def _bridges(space: Space, width: int) -> Edges:
    points, graph = space.point_set(), _graph(space, width, False)
    return points.bridges(graph) if isinstance(points, DistanceMatrix) else bridges(points, graph)


@step("Building the spanning tree", lambda space, min_samples: len(space) * _width(min_samples) * 1.2e-7)
def tree(space: Space, min_samples: int) -> Edges:
    return spanning_tree(neighbours(space, min_samples), _bridges(space, _width(min_samples)), min_samples)


def of_distinct_rows(space: Space, k: int) -> tuple[Graph, np.ndarray, np.ndarray]:
    """A graph of at least k neighbours in which copies of a row are one node, or they would only find each other.

    Also returns each node's first row, and each row's node.
    """
    return _graph(space, _width(k), _has_copies(space)), *_distinct(space)


@step("Weighing the neighbours", lambda space, k: len(space) * k * 2e-7 + space.search_seconds() / 4)
def weighted(space: Space, k: int) -> tuple[Any, np.ndarray]:
    """The `fuzzy_graph` of the distinct rows, and each row's node in it."""
    graph, first, nodes = of_distinct_rows(space, k)
    return fuzzy_graph(graph, min(k, len(first))), nodes
