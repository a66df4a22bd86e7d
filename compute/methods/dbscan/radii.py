"""Which values of eps are worth trying: the knee, the sweep, the slider and the suggestions."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.methods.dbscan.fitting import core_distances, fit
from clusterdeck.compute.methods.method import Values
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring.sweeps import Grid, knee, rounded, spread_counts
from clusterdeck.compute.spaces.graphs import tree
from clusterdeck.compute.spaces.space import Space

DRAWN = 1500  # points of the k-distance curve. It only rises, so more would show nothing new.


@dataclass(frozen=True)
class KDistances:
    """Each row's distance to its k-th neighbour, sorted. A row is its own first neighbour."""

    k: int
    curve: np.ndarray  # some of them as (rank from 1, distance), with the first and the last
    knee: float  # the eps where the curve bends
    core_rows: int  # within that eps
    top: float  # the largest eps worth showing: a far outlier would flatten the curve


@step("Sorting the k-distances", lambda space, min_samples: len(space) * 5e-8)
def k_distances(space: Space, min_samples: int) -> KDistances:
    k = max(min_samples, 2)
    reach = np.sort(core_distances(space, k))
    ranks = np.unique(np.linspace(0, len(reach) - 1, DRAWN).round().astype(int))
    bulk = reach[: max(2, int(len(reach) * 0.995))]  # one far outlier would drag the knee to the very end
    bend = rounded((bulk[knee(bulk)] or bulk[-1] or 1.0) * 1.005)  # rounding must not fall below the knee
    top = float(min(reach[-1], 3 * np.quantile(reach, 0.95)) * 1.1 or reach[-1] or 1)
    curve = np.column_stack([ranks + 1, reach[ranks]])
    return KDistances(k, curve, bend, int(np.searchsorted(reach, bend, "right")), top)


@step("Choosing the range of eps", lambda space, *_: len(space) * 5e-8)
def _eps_range(
    space: Space, fewest: int, most: int, first: float | None, last: float | None
) -> tuple[float, float]:
    """From where few rows are core with the `fewest` min samples, to where nearly all are with the `most`.

    `first` and `last` are the ends that the user gave.
    """
    near = core_distances(space, max(fewest, 2))
    near = near[near > 0]
    low = first or (np.quantile(near, 0.15) if near.size else 0.1)
    high = last or max(np.quantile(core_distances(space, most), 0.97), 1.5 * low)
    if not first:
        low = min(low, high / 1.5)
    if high <= low:
        raise Problem(
            "The sweep ends before it starts.",
            "Raise its last eps.",
            "dbscan.eps_to",
            {"dbscan.eps_to": None},
        )
    return float(low), float(high)


def grid(space: Space, values: Values) -> Grid:
    most = min(values["samples_to"] or int(np.clip(len(space) // 10, 7, 30)), len(space))
    counts = spread_counts(min(values["samples_from"] or (3 if most > 7 else 2), most), most, 6)
    low, high = _eps_range(space, counts[0], counts[-1], values["eps_from"], values["eps_to"])
    digits = 3 + max(0, int(np.log10(low / (high - low)) + 0.7))
    radii = tuple(dict.fromkeys(rounded(eps, digits) for eps in np.geomspace(low, high, values["steps"])))
    return Grid(
        space,
        "eps",
        radii,
        tuple(fit.call(space, eps, m) for m in counts for eps in radii),
        "min_samples",
        counts,
    )


def stops(space: Space, values: Values) -> list[float]:
    """For the slider: a little past both ends of a usual sweep."""
    low, high = _eps_range(space, 2, min(30, len(space)), None, None)
    return [rounded(eps) for eps in np.geomspace(low / 1.3, high * 1.3, 80)]


def options(space: Space, given: Values) -> list[Values]:
    """Values for the suggestions to try: radii at which given shares of the spanning tree have joined."""
    if "eps" in given:
        return []
    shares: tuple[float, ...] = (0.995, 0.98, 0.95, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5)
    if len(space) > 10_000:  # where even the last half per cent of a fringe holds many small clumps
        shares = (0.9999, 0.999, *shares)
    return [
        {"eps": rounded(eps), "min_samples": min_samples}
        for min_samples in ([given["min_samples"]] if given else (10, 5))
        if min_samples <= len(space) / 2
        for eps in np.quantile(tree(space, min_samples).length, shares)
        if eps > 0
    ]


def scaled_up(values: Values, factor: float) -> list[Values]:
    """The same density needs more min samples than the graph is wide, so a smaller radius makes up for the rest."""
    min_samples = min(round(values["min_samples"] * factor), 32)
    return [{"eps": rounded(values["eps"] * 0.8**i), "min_samples": min_samples} for i in range(9)]
