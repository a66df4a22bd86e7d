"""Many settings of one method, scored together, and the plateaus on which the answer holds still."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.compute.engine.steps import Call, need_memory, progress, step
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space

STEADY = 0.9  # cells on one plateau agree at least this well (ARI) with the cell that it grew from


@dataclass(frozen=True)
class Grid:
    """Fits over one or two settings; `x` changes fastest."""

    space: Space
    x: str
    xs: tuple[Any, ...]
    fits: tuple[Call[Fit], ...]
    y: str = ""
    ys: tuple[Any, ...] = (None,)

    def settings(self, cell: int) -> dict[str, Any]:
        row, column = divmod(cell, len(self.xs))
        return {self.x: self.xs[column]} | ({self.y: self.ys[row]} if self.y else {})

    def table(self) -> list[dict[str, Any]]:
        return [self.settings(cell) | row for cell, row in enumerate(sweep(self.space, self.fits))]

    def plateaus(self) -> "Plateaus":
        return _plateaus(self.space, self.fits, len(self.xs))


def _cost(space: Space, fits: tuple[Call[Fit], ...]) -> float:
    labels = 2 * len(fits) * len(space)
    need_memory(scores.scoring_bytes(space, len(fits)) + labels, "The sweep")
    return sum(fit.step.cost(*fit.args) + 1e-3 for fit in fits) + scores.silhouette_seconds(space, len(fits))


def _narrow(labels: np.ndarray) -> np.ndarray:
    """A copy in the fewest bytes. It is all that a sweep holds of a fit, which may be thirty times as large."""
    return labels.astype(np.min_scalar_type(-int(labels.max()) - 2))


@step("Sweeping the settings", _cost, parts=lambda space, fits: fits)
def sweep(space: Space, fits: tuple[Call[Fit], ...]) -> list[dict[str, Any]]:
    """Each fit's cluster count, noise, largest share, silhouette and own scores."""
    rows, labelings = [], []
    scoring = scores.scoring_bytes(fits[0].args[0], len(fits))
    for fit in fits:
        need_memory(scoring, "The sweep")  # only running a fit shows how much it leaves in memory
        result = fit.get()
        labelings.append(_narrow(result.labels))
        largest = float(result.sizes.max(initial=0) / len(result.labels))
        summary = {"clusters": result.clusters, "noise": result.noise, "largest_share": largest}
        rows.append(summary | {"silhouette": None} | result.scores | result.flags)
        progress(len(rows) / len(fits))
    for fit, row, values in zip(fits, rows, scores.score_together(space, labelings), strict=True):
        # So that choosing a cell needs no pass of its own.
        scores.row_silhouettes.call(space, fit).put(values)
        row["silhouette"] = scores.mean(values)
    return rows


@dataclass(frozen=True)
class Plateaus:
    agreement: list[float | None]  # each cell's mean ARI with the cells beside it
    regions: list[list[int]]  # best first, each with its best cell first


@step("Looking for plateaus", lambda space, fits, width: len(fits) * len(space) * 1e-7)
def _plateaus(space: Space, fits: tuple[Call[Fit], ...], width: int) -> Plateaus:
    results = [Fit(_narrow(fit.get().labels)) for fit in fits]
    known: dict[tuple[int, int], float] = {}

    def agree(a: int, b: int) -> float:
        pair = min(a, b), max(a, b)
        if pair not in known:
            known[pair] = scores.ari(results[a].labels, results[b].labels) or 0.0
        return known[pair]

    def beside(cell: int) -> list[int]:
        row = range(cell - cell % width, cell - cell % width + width)
        return [c for c in (cell - 1, cell + 1) if c in row] + [
            c for c in (cell - width, cell + width) if 0 <= c < len(fits)
        ]

    # All noise and one cluster are perfectly steady, and say nothing.
    split = [cell for cell, result in enumerate(results) if result.clusters > 1]
    agreement = {cell: float(np.mean([agree(cell, other) for other in beside(cell)] or 0)) for cell in split}
    # Rows outside the largest cluster and the noise: what a cell tells apart. A stray handful tells little.
    worth = {
        c: np.sqrt(results[c].sizes[1:].sum() * results[c].sizes.sum()) / len(results[c].labels)
        for c in split
    }
    free, regions = set(split), []
    for seed in sorted(split, key=lambda cell: -agreement[cell] * results[cell].sizes.sum()):
        if seed not in free:
            continue
        free.remove(seed)
        region = [seed]
        for cell in region:
            for other in beside(cell):
                if (
                    other in free
                    and abs(results[other].clusters - results[seed].clusters) <= results[seed].clusters / 6
                    and agree(seed, other) >= STEADY
                ):
                    free.remove(other)
                    region.append(other)
        if len(region) >= 3 and results[seed].noise < len(results[seed].labels) / 2:
            regions.append(region)
    regions.sort(key=lambda region: -np.sqrt(len(region)) * worth[region[0]])
    return Plateaus([agreement.get(cell) for cell in range(len(fits))], regions)


def knee(values: np.ndarray) -> int:
    """The place where a curve that bends one way lies farthest below the chord between its ends."""
    return int((np.linspace(values[0], values[-1], len(values)) - values).argmax())


def rounded(value: float, digits: int = 3) -> float:
    return float(f"{value:.{digits}g}")


def spread_counts(low: int, high: int, steps: int) -> tuple[int, ...]:
    """Up to `steps` whole numbers, spread evenly on a log scale."""
    low, high = min(low, high), max(low, high)
    counts: list[int] = []
    for value in np.geomspace(low, high, min(steps, high - low + 1)):
        counts.append(max(round(value), counts[-1] + 1 if counts else low))
    return tuple(counts)
