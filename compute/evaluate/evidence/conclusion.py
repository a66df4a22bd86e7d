"""One sentence about one clustering, from the data's gaps, the clusters' borders and their stability."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

import numpy as np

from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.evaluate.evidence import null
from clusterdeck.compute.evaluate.evidence.borders import set_apart
from clusterdeck.compute.evaluate.evidence.stability import DISSOLVED, STABLE, Stability
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space

MOST = 0.75  # of the clusters and of their rows, so that neither crumbs nor one giant decide
NEARLY_ALL = 0.95  # a cluster with this share of the rows is stable whatever it is

Kind = Literal["separate", "repeatable", "arbitrary", "open"]


@dataclass(frozen=True)
class Conclusion:
    kind: Kind  # "open" where the checks cannot decide
    label: str  # short enough for a button
    reason: str

    @property
    def text(self) -> str:
        return f"{self.label}: {self.reason}."


@dataclass(frozen=True)
class Evidence:
    """The checks of one clustering, each computed when it is read."""

    features: Space  # the prepared data, whatever space was clustered: UMAP makes gaps of its own
    fit: Call[Fit]
    refits: Call[Stability] | None  # None for labels that are given
    seed: int

    @property
    def gaps(self) -> Call[null.Verdict]:
        return null.verdict.call(self.features, self.seed)

    @property
    def borders(self) -> Call[np.ndarray]:
        return set_apart.call(self.features, self.fit, self.seed)

    @property
    def seconds_left(self) -> float:
        """The estimated work that `conclusion` still needs."""
        calls = [self.gaps, *([self.refits, self.borders] if self.fit.get().clusters > 1 else [])]
        return sum(call.step.cost(*call.args) for call in calls if call and not call.cached)

    @property
    def conclusion(self) -> Conclusion:
        gaps, sizes = self.gaps.get(), self.fit.get().sizes
        if self.features.metric == "precomputed":
            return _without_gaps(
                sizes, self.refits.get().clusters if self.refits and len(sizes) > 1 else None
            )
        if not gaps.nulls.size:
            return Conclusion(
                "open", "Too few rows to tell", f"the checks need {null.FEWEST_ROWS} that differ"
            )
        if len(sizes) < 2:
            return _undivided(
                gaps.answer, "every row is noise" if not len(sizes) else "there is only one cluster"
            )
        stability = self.refits.get().clusters if self.refits else None
        return conclude(gaps.answer, sizes, self.borders.get(), stability)


def _undivided(gaps: null.Answer, what: str) -> Conclusion:
    data = {
        "clusters": "though the data has gaps that other settings may find",
        "unclear": "and it is unclear whether the data has gaps",
        "none": "and no gap stands out in the data",
    }[gaps]
    return Conclusion("open", "No split to judge", f"{what}, {data}")


def _without_gaps(sizes: np.ndarray, stability: np.ndarray | None) -> Conclusion:
    """For a table of distances, where only the refits can speak."""
    unmeasured = "gaps cannot be measured without coordinates"
    if len(sizes) < 2 or sizes.max() >= NEARLY_ALL * sizes.sum():
        return Conclusion("open", "No split to judge", "one cluster or the noise holds nearly all the rows")
    if stability is None:
        return Conclusion(
            "open", "Not checked", f"given or edited labels have no refit to test, and {unmeasured}"
        )
    reason = f"{_on_resampling(stability)}; {unmeasured}"
    if _share(sizes, stability >= STABLE) >= MOST:
        return Conclusion("repeatable", "Repeatable", reason)
    if _share(sizes, stability <= DISSOLVED) >= MOST:
        return Conclusion("arbitrary", "Not repeatable", reason)
    return Conclusion("open", "Partly repeatable", reason)


def _share(sizes: np.ndarray, chosen: np.ndarray) -> float:
    """The chosen clusters' share of the clusters or of their rows, whichever is less."""
    return min(chosen.mean(), sizes[chosen].sum() / sizes.sum())


def _some(chosen: np.ndarray) -> str:
    count, total = int(chosen.sum()), len(chosen)
    if count == total:
        return "both clusters" if total == 2 else f"all {total:,} clusters"
    return f"{count:,} of the {total:,} clusters"


def _on_resampling(stability: np.ndarray) -> str:
    stable, dissolved = stability >= STABLE, stability <= DISSOLVED
    if dissolved.all():
        return f"{'both' if len(stability) == 2 else 'all'} dissolve on resampling"
    if stable.all():
        return f"{'both' if len(stability) == 2 else 'all'} come back on resampling"
    if not (stable.any() or dissolved.any()):
        return "they come back only in part on resampling"
    total = f"{len(stability):,}"
    if dissolved.sum() > stable.sum():
        return f"{dissolved.sum():,} of the {total} dissolve{'s' * int(dissolved.sum() == 1)} on resampling"
    only = "only " * int(stable.mean() < MOST)
    return f"{only}{stable.sum():,} of the {total} come{'s' * int(stable.sum() == 1)} back on resampling"


def _borders(gaps: null.Answer, apart: np.ndarray) -> str:
    if apart.any():
        return f"gaps set {_some(apart)} apart"
    return {
        "clusters": "the data has gaps, but not around these clusters",
        "unclear": "no clear gap parts these clusters",
        "none": "no gap parts these clusters",
    }[gaps]


def conclude(
    gaps: null.Answer, sizes: np.ndarray, apart: np.ndarray, stability: np.ndarray | None
) -> Conclusion:
    """The arrays have one value for each of two or more clusters. `stability` is None for given labels."""
    share, borders = partial(_share, sizes), _borders(gaps, apart)
    if sizes.max() >= NEARLY_ALL * sizes.sum() and not apart.any():
        return _undivided(gaps, "one cluster holds nearly all the clustered rows")
    if stability is None:
        reason = f"{borders}; given or edited labels have no refit to test"
        if share(apart) >= MOST:
            return Conclusion("separate", "Separate groups", reason)
        return Conclusion("open", "Partly separate" if apart.any() else "Not separate groups", reason)

    refits, stable, lasting = _on_resampling(stability), stability >= STABLE, stability > DISSOLVED
    # Density methods are judged harshly by a refit, so a cluster with a gap around it need only not dissolve.
    if share(apart & lasting) >= MOST:
        refits = "none dissolves on resampling" if lasting.all() and not stable.all() else refits
        return Conclusion("separate", "Separate groups", f"{borders}, and {refits}")
    firm = stable | apart & lasting
    if share(firm) >= MOST:
        if apart.any():
            return Conclusion("repeatable", "Repeatable, partly separate", f"{borders}, and {refits}")
        if gaps == "clusters":
            return Conclusion("repeatable", "Repeatable, but off the gaps", f"{borders}, though {refits}")
        reason = f"{borders}, so they may be segments of one cloud, but {refits}"
        return Conclusion("repeatable", "Overlapping but repeatable", reason)
    if share(apart) >= MOST:
        return Conclusion("open", "Apart, but not repeatable", f"{borders}, but {refits}")
    label = "Arbitrary cuts"
    if firm.any():
        label = "Partly arbitrary cuts" if firm.mean() >= 0.5 else "Mostly arbitrary cuts"
    return Conclusion("arbitrary", label, f"{borders}, and {refits}")
