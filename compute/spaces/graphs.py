"""The one neighbour graph of a space, and the spanning trees that it holds."""

from clusterdeck.compute.engine.steps import need_memory, step
from clusterdeck.compute.geometry.trees import Edges, Graph, bridges, neighbour_graph, spanning_tree
from clusterdeck.compute.spaces.space import Space


def _graph_cost(space: Space, width: int) -> float:
    need_memory(len(space) * width * 40, "The neighbour graph")
    return space.search_seconds() + len(space) * width * width * 1e-9


@step("Finding neighbours", _graph_cost)
def _graph(space: Space, width: int) -> Graph:
    return neighbour_graph(space.point_set(), width)


def _width(k: int) -> int:
    """Graphs come in a few widths, so that nearly every setting shares one."""
    return max(32, 1 << (k - 1).bit_length())


def neighbours(space: Space, k: int) -> Graph:
    """A graph with at least k neighbours a row, the row itself counted."""
    return _graph(space, _width(k))


@step("Building the spanning tree", lambda space, width: space.search_seconds())
def _bridges(space: Space, width: int) -> Edges:
    return bridges(space.point_set(), _graph(space, width))


@step("Building the spanning tree", lambda space, min_samples: len(space) * _width(min_samples) * 4e-8)
def tree(space: Space, min_samples: int) -> Edges:
    return spanning_tree(neighbours(space, min_samples), _bridges(space, _width(min_samples)), min_samples)
