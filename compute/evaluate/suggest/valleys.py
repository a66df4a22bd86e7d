"""How far a clustering's groups stand above the valleys between them, whatever their shape."""

from typing import NamedTuple

import numpy as np

from clusterdeck.compute.geometry.compiled import kernel
from clusterdeck.compute.geometry.trees import find_root
from clusterdeck.compute.methods.dbscan import core_distances
from clusterdeck.compute.scoring.scores import ari
from clusterdeck.compute.spaces.graphs import tree
from clusterdeck.compute.spaces.space import Space

# Density is read at two widths: the narrow one sees thin gaps, and the wide one is not fooled by chance ones.
WIDTHS = (5, 20)
DIP = 0.75  # between two groups, the count of rows falls under this share of that at the thinner one's middle
NEARLY = 0.9


class Valleys(NamedTuple):
    separation: float  # 0 for a cut through even density, and towards 1 for groups with wide gaps around them
    merit: float  # separation, with credit for telling more groups apart


def valleys(space: Space, labels: np.ndarray) -> Valleys:
    """A row scores 1 - its core distance / the longest step on the easiest way out of its cluster.

    Noise scores 0, so nothing is gained by discarding rows. Each row counts by the information in its label,
    so that parting a few strays from one huge cluster does not pass for a clean split of the whole.
    """
    if labels.max() < 1:
        return Valleys(0.0, 0.0)
    clustered, steps = labels >= 0, tree(space, 1).length
    # Copies of a row are not endlessly dense: nothing finer than the data's own resolution is known.
    resolution = steps[steps > 0].min(initial=np.inf)
    confirmed, claimed = [], []
    for width in WIDTHS:
        width = min(width, max(2, len(labels) // 4))
        a, b, length = tree(space, width)
        basin = _flood(*(part.astype(np.int64) for part in (a, b, labels)))
        crossing, way_out = basin[a] != basin[b], np.full(labels.max() + 1, np.inf)
        for end in (a, b):
            np.minimum.at(way_out, basin[end[crossing]], length[crossing])
        core = np.maximum(core_distances(space, width), resolution)
        height = 1 - core / np.maximum(way_out[basin], core)
        information = -np.log(np.bincount(basin)[basin] / len(labels))
        confirmed.append((height * information * clustered).mean())
        claimed.append(information[clustered].mean())
    separation = float(np.sum(confirmed) / np.sum(claimed))
    return Valleys(separation, separation * float(np.sqrt(np.mean(claimed))))


@kernel()
def _flood(a: np.ndarray, b: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each noise row to the cluster that reaches it first along the tree, lightest edge first."""
    parent = np.arange(labels.size)
    for e in range(a.size):
        i, j = find_root(parent, a[e]), find_root(parent, b[e])
        if labels[i] < 0:
            parent[i] = j
        elif labels[j] < 0:
            parent[j] = i
    basin = np.empty_like(labels)
    for i in range(labels.size):
        basin[i] = labels[find_root(parent, i)]
    return basin


def refines(space: Space, fine: np.ndarray, coarse: np.ndarray) -> bool:
    """Whether `fine`, which has no noise, splits the clusters of `coarse` further, and only where rows thin out.

    Wide gaps between families of groups outscore the shallow ones within them, real as those may be.
    """
    from scipy.sparse.csgraph import connected_components

    k, clustered = fine.max() + 1, coarse >= 0
    if k <= coarse.max() + 1:
        return False
    shared = np.zeros((k, coarse.max() + 1))
    np.add.at(shared, (fine[clustered], coarse[clustered]), 1)
    if shared.max(axis=1).sum() < NEARLY * shared.sum():
        return False
    edges, joined = tree(space, min(WIDTHS[0], len(fine))), np.zeros((k, k), bool)
    for i, j in np.unique(np.sort(fine[np.column_stack(edges[:2])]), axis=0):
        joined[i, j] = i == j or not dips(space.x[fine == i], space.x[fine == j])
    merged = connected_components(joined, directed=False)[1][fine]
    return (ari(fine, merged) or 0) >= NEARLY


def dips(a: np.ndarray, b: np.ndarray) -> bool:
    """Count rows along the line between two middles. One dimension shows dips that neighbours are too few for."""
    start = a.mean(axis=0)
    line = b.mean(axis=0) - start
    along = (np.vstack([a, b]) - start) @ line / (line @ line or 1)
    counts = [(np.abs(along - place) < 1 / 6).sum() for place in (0, 1 / 3, 1 / 2, 2 / 3, 1)]
    low, high = min(counts[1:-1]), min(counts[0], counts[-1])
    return low < DIP * high and high - low > 2 * np.sqrt(high + low)  # by two standard errors
