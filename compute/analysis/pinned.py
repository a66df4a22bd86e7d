"""A result against the pinned one, whose clusters take the numbers of those that they overlap most."""

from functools import cached_property

import numpy as np

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.names import ClusterNames
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.scoring.fit import Fit


def _shared(rows: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions, on each side, of the rows that both have."""
    here, there = (np.flatnonzero(np.isin(a, b, kind="table")) for a, b in ((rows, others), (others, rows)))
    return here, there


@step("Matching the clusters", lambda prep, *_: len(prepared(prep).rows) * 1e-7)
def _numbers(prep: Preparation, fit: Call[Fit], other: Preparation, pinned: Call[Fit]) -> np.ndarray:
    """For each pinned cluster, and last for its noise."""
    (here, there), labels = _shared(prepared(prep).rows, prepared(other).rows), pinned.get().labels
    reference = np.full(len(labels), -1)
    reference[there] = fit.get().labels[here]
    matched = scores.matched(labels, reference)
    # One with no counterpart must not take the number of a cluster that lies outside the shared rows.
    matched[matched > reference.max()] += fit.get().clusters - 1 - reference.max()
    numbers = np.full(labels.max() + 2, -1, np.int32)
    numbers[labels] = matched
    return numbers


class Comparison:
    """The current result and the pinned one, on the rows that both clustered. `then` is in the matched numbers."""

    def __init__(self, analysis: Analysis):
        self.other = other = analysis.nested("pin")
        self.here, there = _shared(analysis.data.prepared.rows, other.data.prepared.rows)
        if len(self.here) < 2:
            raise Problem("The two results have no rows in common.", "Pin another.", "pin", {"pin": None})
        self.rows = analysis.data.prepared.rows[self.here]
        self.numbers = _numbers(
            analysis.data.preparation, analysis.clustering.call, other.data.preparation, other.clustering.call
        )
        self.now = analysis.clustering.plain.labels[self.here]
        self.then = self.numbers[other.clustering.plain.labels[there]]
        self.changed = self.then != self.now

    @cached_property
    def names(self) -> ClusterNames:
        """The pinned clusters', by their matched numbers."""
        return self.drawn({}).names

    def drawn(self, changes: dict[str, object]) -> Analysis:
        """The pinned result with the matched numbers, for its map."""
        return Analysis(self.other.settings.changed(changes), numbers=tuple(self.numbers.tolist()))

    def cluster_of(self, row: int) -> int | None:
        """In the pinned result. None if that left the row out."""
        place = self.other.data.position_of(row)
        return None if place is None else int(self.numbers[self.other.clustering.plain.labels[place]])
