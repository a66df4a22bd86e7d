"""Agglomerative clustering one merge at a time."""

from collections.abc import Iterator

import numpy as np

from clusterdeck.compute.methods.animation import UNSEEN, Frame
from clusterdeck.compute.methods.hierarchical.merging import dendrogram
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted


def frames(space: Space, linkage: str, clusters: int) -> Iterator[Frame]:
    """One for each merge, until so many clusters are left."""
    tree, n = dendrogram(space, linkage), len(space)
    labels = np.full(n, UNSEEN)
    yield Frame(f"Each of the {n} points starts as a cluster of its own.", labels.copy())
    for done, (left, right, height, _) in enumerate(tree.merges[: n - clusters].tolist(), 1):
        sides = tree.rows(int(left)), tree.rows(int(right))
        older = max(sides, key=len)[0]
        joined = np.concatenate(sides)
        labels[joined] = labels[older] if labels[older] >= 0 else older
        a, b = (f"point {side[0]}" if len(side) == 1 else f"a group of {len(side)}" for side in sides)
        text = f"The closest pair is {a} and {b}. They merge at height {height:.3f}, leaving {n - done}."
        yield Frame(text, labels.copy(), focus=joined.tolist(), merges=done)
    alone = np.flatnonzero(labels == UNSEEN)
    labels[alone] = alone
    yield Frame(f"The cut is reached, with {counted(clusters, 'cluster')}.", labels, merges=n - clusters)
