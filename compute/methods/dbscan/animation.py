"""DBSCAN one point at a time, as the textbook tells it."""

from collections.abc import Iterator

import numpy as np

from clusterdeck.compute.methods.animation import UNSEEN, Frame
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted


def frames(space: Space, eps: float, needed: int) -> Iterator[Frame]:
    """One for each point that is visited. `needed` is min_samples."""
    point_set, n = space.point_set(), len(space)
    near = [np.flatnonzero(point_set.distances_from(row) <= eps) for row in range(n)]
    labels, border, cluster = np.full(n, UNSEEN), np.zeros(n, bool), -1

    def frame(text: str, *focus: int) -> Frame:
        return Frame(text, labels.copy(), border.copy(), list(focus))

    yield frame(
        f"No point has been visited. A core point has {needed} points within {eps:g}{space.unit}, itself included."
    )
    for first in range(n):
        if labels[first] != UNSEEN:
            continue
        if len(near[first]) < needed:
            labels[first] = -1
            yield frame(f"Point {first} counts only {len(near[first])} in its circle: noise, for now.", first)
            continue
        cluster += 1
        labels[first], queue = cluster, [first]
        for row in queue:
            if len(near[row]) < needed:
                border[row] = True
                yield frame(
                    f"Point {row} counts only {len(near[row])}: a border point, which takes nobody in.", row
                )
                continue
            new, claimed = (near[row][labels[near[row]] == state] for state in (UNSEEN, -1))
            labels[new] = labels[claimed] = cluster
            border[claimed] = True
            queue += new.tolist()
            text = f"Point {row} counts {len(near[row])}: a core point. "
            text += "It starts a cluster and takes in " if row == first else "It takes in "
            text += f"{counted(len(new), 'new point')}."
            if claimed.size:
                text += (
                    f" It also claims {', '.join(map(str, claimed))}, marked as noise earlier: now border."
                )
            if new.size or claimed.size or row == first or n <= 40:
                yield frame(text, row)
    yield frame(
        f"Every point has been visited: {counted(cluster + 1, 'cluster')}, and {(labels < 0).sum()} noise."
    )
