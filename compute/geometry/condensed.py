"""HDBSCAN's condensed tree: a linkage in which only splits into two large parts count."""

from typing import NamedTuple

import numpy as np

from clusterdeck.compute.geometry.compiled import kernel


class Condensed(NamedTuple):
    """Branches are numbered level by level from 0, the root, so a child comes after its parent."""

    parent: np.ndarray
    birth: np.ndarray  # lambda, 1 / distance
    size: np.ndarray
    home: np.ndarray  # the branch that each row falls out of
    leaves_at: np.ndarray  # and its lambda then

    def under(self, branch: int) -> np.ndarray:
        """Whether each branch is this one or grows from it."""
        inside = np.arange(len(self.parent)) == branch
        for child in range(branch + 1, len(inside)):
            inside[child] = inside[self.parent[child]]
        return inside

    def deaths(self) -> np.ndarray:
        """The lambda at which each branch splits, or loses its last row."""
        death = np.zeros(len(self.parent))
        np.maximum.at(death, self.home, self.leaves_at)
        np.maximum.at(death, self.parent, self.birth)
        return death

    def stabilities(self) -> np.ndarray:
        """For each branch, the sum over its rows of how long they stay in it."""
        fallen = np.bincount(self.home, self.leaves_at - self.birth[self.home], len(self.parent))
        return fallen + np.bincount(
            self.parent, (self.birth - self.birth[self.parent]) * self.size, len(fallen)
        )

    def outlier_scores(self) -> np.ndarray:
        """GLOSH: how far a row's density is below the highest that its branch leads to."""
        peak = self.deaths()
        for child in range(len(peak) - 1, 0, -1):
            peak[self.parent[child]] = max(peak[self.parent[child]], peak[child])
        return 1 - self.leaves_at / peak[self.home]


@kernel()
def condense(linkage: np.ndarray, smallest: int) -> Condensed:
    n = len(linkage) + 1
    sizes = np.ones(2 * n - 1, np.int64)
    branch, falls = np.zeros(2 * n - 1, np.int32), np.zeros(2 * n - 1)
    parent, birth, size, count = np.zeros(n, np.int32), np.zeros(n), np.full(n, n), 1
    for merge in range(n - 1):
        sizes[n + merge] = linkage[merge, 3]
    queue = [2 * n - 2]
    for node in queue:
        pair, density = (int(linkage[node - n, 0]), int(linkage[node - n, 1])), 1 / linkage[node - n, 2]
        splits = min(sizes[pair[0]], sizes[pair[1]]) >= smallest
        for child in pair:
            branch[child] = count if splits else branch[node]
            if splits:
                parent[count], birth[count], size[count] = branch[node], density, sizes[child]
                count += 1
            if sizes[child] < smallest:  # it falls out whole, unless it already has with its parent
                falls[child] = falls[node] if falls[node] else density
            if child >= n:
                queue.append(child)
    branches = parent[:count].copy(), birth[:count].copy(), size[:count].copy()  # a view would keep the whole
    return Condensed(*branches, branch[:n].copy(), falls[:n].copy())
