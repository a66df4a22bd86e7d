"""What every clustering method returns."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from clusterdeck.compute.problem import Note


@dataclass(frozen=True)
class Fit:
    """Each array has one value for each row of the space."""

    labels: np.ndarray  # from 0 by falling size; noise is -1
    confidence: np.ndarray | None = None  # 0 to 1, and NaN for noise
    scores: dict[str, float | None] = field(default_factory=dict)
    flags: dict[str, bool] = field(default_factory=dict)
    columns: dict[str, Any] = field(default_factory=dict)  # more about each row, for maps and exports
    notes: list[Note] = field(default_factory=list)
    core: np.ndarray | None = None  # for a method with no confidence: which rows are its firm members
    names: tuple[str, ...] = ()  # each cluster's, if they come with names
    detail: Any = None  # what the method's own page needs

    @cached_property
    def sizes(self) -> np.ndarray:
        sizes = np.bincount(self.labels[self.labels >= 0])
        sizes.setflags(write=False)  # it is shared, like the fit
        return sizes

    @cached_property
    def clusters(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def groups(self) -> list[int]:
        """The clusters, and then -1 if there is noise."""
        return [*range(self.clusters), *([-1] if self.noise else [])]

    @cached_property
    def noise(self) -> int:
        return int((self.labels < 0).sum())


def by_size(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Renumber clusters by falling size, then by first row. Also returns each new number's old one."""
    clustered = labels >= 0
    old, first, inverse, sizes = np.unique(
        labels[clustered], return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((first, -sizes))
    numbered = np.full(len(labels), -1, np.int32)
    numbered[clustered] = np.argsort(order)[inverse]
    return numbered, old[order]
