"""Which values of eps are worth trying: the knee, the sweep, the slider and the suggestions."""

import numpy as np

from clusterdeck.compute.methods.dbscan.fitting import core_distances, fit
from clusterdeck.compute.methods.method import Values
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring.sweeps import Grid, knee, rounded, spread_counts
from clusterdeck.compute.spaces.graphs import tree
from clusterdeck.compute.spaces.space import Space


def knee_eps(space: Space, min_samples: int) -> float:
    reach = np.sort(core_distances(space, max(min_samples, 2)))
    reach = reach[: max(2, int(len(reach) * 0.995))]  # one far outlier would drag the knee to the very end
    value = reach[knee(reach)] or reach[-1] or 1.0
    return rounded(value * 1.005)  # rounding must not fall below the knee's own distance


def eps_range(space: Space, values: Values, fewest: int, most: int) -> tuple[float, float]:
    """From where few rows are core to where nearly all are."""
    near = core_distances(space, max(fewest, 2))
    near = near[near > 0]
    low = values["eps_from"] or (np.quantile(near, 0.15) if near.size else 0.1)
    high = values["eps_to"] or max(np.quantile(core_distances(space, most), 0.97), 1.5 * low)
    if not values["eps_from"]:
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
    low, high = eps_range(space, values, counts[0], counts[-1])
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
    low, high = eps_range(space, {"eps_from": None, "eps_to": None}, 2, min(30, len(space)))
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
