"""How far a clustering's groups stand above the valleys between them, whatever their shape."""

from typing import NamedTuple

import numpy as np
from numba import njit

from compute.geometry.trees import _root
from compute.methods.dbscan import core_distances
from compute.spaces import Space, tree

# Density is read at two widths: the narrow one sees thin gaps, and the wide one is not fooled by chance ones.
WIDTHS = (5, 20)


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
        basin = _flood(a, b, labels.astype(np.int64))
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


@njit(nogil=True, cache=True)
def _flood(a: np.ndarray, b: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Give each noise row to the cluster that reaches it first along the tree, lightest edge first."""
    parent = np.arange(labels.size)
    for e in range(a.size):
        i, j = _root(parent, np.int64(a[e])), _root(parent, np.int64(b[e]))
        if labels[i] < 0:
            parent[i] = j
        elif labels[j] < 0:
            parent[j] = i
    basin = np.empty_like(labels)
    for i in range(labels.size):
        basin[i] = labels[_root(parent, i)]
    return basin
