"""The tree of merges under one linkage."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.engine.steps import need_memory, step
from clusterdeck.compute.geometry.chain import chain_linkage
from clusterdeck.compute.geometry.trees import first_positions, to_linkage
from clusterdeck.compute.geometry.ward import ward
from clusterdeck.compute.spaces.graphs import recall, tree
from clusterdeck.compute.spaces.space import Space

SMALL = 2000  # up to here all pairs are cheap, and SciPy itself breaks the ties
LINKAGES = ("ward", "single", "complete", "average")
MOST_AT_A_GAP = 30  # clusters


@dataclass(frozen=True)
class Dendrogram:
    """Nodes are numbered as in SciPy: rows first, then merges from lowest to highest."""

    merges: np.ndarray
    order: np.ndarray  # rows from left to right
    start: np.ndarray  # each node's first place in that order
    size: np.ndarray
    recall: float | None = None  # of the neighbours that it was built from, if they were approximate

    @property
    def heights(self) -> np.ndarray:
        return self.merges[:, 2]

    def rows(self, node: int) -> np.ndarray:
        return self.order[self.start[node] : self.start[node] + self.size[node]]

    def height_for(self, k: int) -> float:
        """The lowest cut that leaves at most k clusters."""
        return float(self.heights[-k]) if k <= len(self.heights) else -1.0

    def gaps(self) -> list[tuple[int, float]]:
        """Cluster counts with the room between the merges around them, widest first."""
        top = self.heights[::-1][: min(MOST_AT_A_GAP, max(2, len(self.order) // 2))]
        widths = top[:-1] - top[1:]
        return [(int(i) + 2, float(widths[i])) for i in np.argsort(-widths, kind="stable") if widths[i] > 0]


def pair_distances(space: Space, linkage: str, positions: np.ndarray | None = None) -> np.ndarray:
    """Between all points or some, in rising order, as SciPy's pdist lists them."""
    from scipy.spatial.distance import pdist

    if linkage == "ward":
        return pdist(space.straight if positions is None else space.straight[positions])
    x, metric = space.measured(positions)
    if len(x) > SMALL or metric in ("haversine", "precomputed"):
        return space.point_set(positions).pairs()
    return np.nan_to_num(pdist(x, "cityblock" if metric == "manhattan" else metric), copy=False, nan=1.0)


def _cost(space: Space, linkage: str) -> float:
    n, d = space.x.shape
    if linkage == "single":
        return n * 1e-6
    if linkage == "ward" and n > SMALL:
        return (4 if space.approximate else 1.5) * space.search_seconds() + n * 1e-5
    need_memory(n * n * 4.5, f"{linkage.capitalize()} linkage keeps the distance of every pair of rows, and")
    return n * n * (1e-8 + d * 2e-10)


@step("Merging rows", _cost)
def dendrogram(space: Space, linkage: str) -> Dendrogram:
    from scipy.cluster import hierarchy

    n, found = len(space), None
    if linkage == "single":
        merges, found = to_linkage(tree(space, 1)), recall(space, 1)
    elif linkage == "ward" and n > SMALL:
        merges, found = ward(space.straight, not space.approximate)
    elif n > SMALL:
        merges = chain_linkage(pair_distances(space, linkage), n, linkage == "average")
    else:
        merges = hierarchy.linkage(pair_distances(space, linkage), linkage)
    size = np.append(np.ones(n, np.int64), merges[:, 3].astype(np.int64))
    start = first_positions(merges, size)
    return Dendrogram(merges, np.argsort(start[:n]), start, size, found)
