"""DBSCAN at any eps, read off the spanning tree in linear memory."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.geometry.trees import components
from clusterdeck.compute.methods import stock
from clusterdeck.compute.methods.animation import UNSEEN, Animation, Frame
from clusterdeck.compute.methods.method import (
    DensitySearch,
    Measure,
    Method,
    Values,
    at_most_rows,
    counts_to,
    thinned,
)
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.scoring.sweeps import Grid, knee, rounded, spread_counts
from clusterdeck.compute.settings.declarations import choice, count, number
from clusterdeck.compute.spaces.graphs import neighbours, recall, tree
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

ROLES = ("core", "border", "noise")
MAX_MIN_SAMPLES = 500


def core_distances(space: Space, min_samples: int) -> np.ndarray:
    """The eps at which each row becomes a core point."""
    return neighbours(space, min_samples).distances[:, min_samples - 1]


@step("Reading off DBSCAN", lambda space, eps, min_samples: len(space) * 2e-7)
def fit(space: Space, eps: float, min_samples: int) -> Fit:
    edges, graph, n = tree(space, min_samples), neighbours(space, min_samples), len(space)
    core = core_distances(space, min_samples) <= eps
    groups = np.where(core, components(edges, int(np.searchsorted(edges.length, eps, "right"))), n)
    # A component is named by its first row, so the least name in reach is scikit-learn's choice for a border point.
    rest = np.flatnonzero(~core)
    reach = graph.distances[rest, :min_samples] <= eps
    groups[rest] = np.where(reach, groups[graph.rows[rest, :min_samples]], n).min(axis=1, initial=n)
    labels, _ = by_size(np.where(groups < n, groups, -1))
    roles = np.where(core, 0, np.where(labels >= 0, 1, 2)).astype(np.int8)
    return Fit(
        labels,
        columns={"role": pd.Categorical.from_codes(roles, ROLES)},
        notes=_advice(space, labels, eps, min_samples),
        core=core,
    )


def _advice(space: Space, labels: np.ndarray, eps: float, min_samples: int) -> list[Note]:
    if labels.max() > 0:
        return []
    reach = core_distances(space, min_samples)
    if labels.max() < 0:
        text = "Every row is noise: none has enough neighbours within eps. Raise eps, or lower min_samples."
        better = rounded(np.quantile(reach, 0.6) * 1.01)
    else:
        text = "Everything that is dense forms one cluster. Lower eps to split it, or raise min_samples."
        better = rounded(min(0.8 * eps, np.quantile(reach, 0.6)) or 0.8 * eps)
    return [Note(text, f"Try eps {better:g}{space.unit}", {"dbscan.eps": repr(better)}, warning=True)]


@step("Following DBSCAN over eps", lambda space, min_samples, radii: len(space) * min_samples * 2e-8)
def curves(space: Space, min_samples: int, radii: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray]:
    """The cluster count and the noise share at each eps, with no fit at all."""
    graph, core = neighbours(space, min_samples), core_distances(space, min_samples)
    claimed = np.maximum(graph.distances[:, :min_samples], core[graph.rows[:, :min_samples]]).min(axis=1)

    def within(values: np.ndarray) -> np.ndarray:
        return np.searchsorted(np.sort(values), radii, "right")

    return within(core) - within(tree(space, min_samples).length), 1 - within(claimed) / len(core)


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


def resolve(space: Space, values: Values) -> Values:
    min_samples = at_most_rows(space, values["min_samples"] or min(5, len(space)), "dbscan.min_samples")
    return {"eps": values["eps"] or knee_eps(space, min_samples), "min_samples": min_samples}


SHADES = (
    "clusters:Cluster count",
    "noise:Noise share",
    "silhouette",
    "largest_share:Largest cluster",
    "agreement",
)


def script(space: Space, values: Values) -> str:
    eps = stock.distance(space, values["eps"])
    return f"""
        from sklearn.cluster import DBSCAN
        labels = DBSCAN({eps}, min_samples={values["min_samples"]}, metric={space.metric!r}).fit_predict(X)
    """


def _frames(space: Space, eps: float, needed: int) -> Iterator[Frame]:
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


def _options(space: Space, given: Values) -> list[Values]:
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


def _scaled_up(values: Values, factor: float) -> list[Values]:
    """The same density needs more min samples than the graph is wide, so a smaller radius makes up for the rest."""
    min_samples = min(round(values["min_samples"] * factor), 32)
    return [{"eps": rounded(values["eps"] * 0.8**i), "min_samples": min_samples} for i in range(9)]


def _radii(space: Space, values: Values) -> list[float]:
    low, high = eps_range(space, {"eps_from": None, "eps_to": None}, 2, min(30, len(space)))
    return [rounded(eps) for eps in np.geomspace(low / 1.3, high * 1.3, 80)]


METHOD = Method(
    name="dbscan",
    title="DBSCAN",
    about="Groups of any shape at one density; the rest is noise.",
    page="/dbscan",
    measures={"role": Measure()},
    settings=(
        number(
            "dbscan.eps",
            "Radius (eps)",
            "Rows this close are neighbours; km for places.",
            refers_to="distance",
        ),
        count(
            "dbscan.min_samples",
            "Min samples",
            "Neighbours a core point needs, itself counted.",
            1,
            MAX_MIN_SAMPLES,
        ),
        choice("dbscan.shade", "Colour the sweep by", "What each cell shows.", *SHADES),
        number("dbscan.eps_from", "Sweep eps from", "The first column.", refers_to="distance"),
        number("dbscan.eps_to", "Sweep eps to", "The last column.", refers_to="distance"),
        count("dbscan.steps", "Sweep columns", "How many values of eps.", 2, 40, 20),
        count("dbscan.samples_from", "Sweep min samples from", "The first row.", 1, MAX_MIN_SAMPLES),
        count("dbscan.samples_to", "Sweep min samples to", "The last row.", 1, MAX_MIN_SAMPLES),
    ),
    main=("eps", "min_samples"),
    resolve=resolve,
    fit=lambda space, values: fit.call(space, values["eps"], values["min_samples"]),
    grid=grid,
    script=script,
    on_subsample=thinned("min_samples"),
    groundwork=lambda space, values: 2 * space.search_seconds(),
    recall=lambda space, values: recall(space, values["min_samples"]),
    density=DensitySearch(_options, _scaled_up, on_samples=False),
    stops={"eps": _radii, "min_samples": counts_to(32)},
    shown={
        "eps_from": lambda space, values: grid(space, values).xs[0],
        "eps_to": lambda space, values: grid(space, values).xs[-1],
        "samples_from": lambda space, values: grid(space, values).ys[0],
        "samples_to": lambda space, values: grid(space, values).ys[-1],
    },
    animation=Animation(lambda space, values: [list(_frames(space, values["eps"], values["min_samples"]))]),
)
