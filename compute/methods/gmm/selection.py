"""Choosing a mixture: BIC and AIC over the number of components and the shapes of covariance."""

import numpy as np

from clusterdeck.compute.engine.steps import progress, step
from clusterdeck.compute.methods.gmm.fitting import SHAPES, fit
from clusterdeck.compute.methods.method import Values
from clusterdeck.compute.scoring.sweeps import Grid, knee
from clusterdeck.compute.spaces.space import Space

USUAL_K, FARTHER_K = 12, 20


def _calls(space: Space, values: Values, shape: str, most: int = USUAL_K) -> tuple:
    """A fit for each k from 1 to `max_k` or, if that is auto, to `most`."""
    most = min(values["max_k"] or most, max(2, len(space) // 2))
    return tuple(fit.call(space, k, shape, values["seed"]) for k in range(1, most + 1))


@step(
    "Comparing mixtures by BIC",
    lambda fits: sum(fit.cost(*call.args) for call in fits),
    parts=lambda fits: fits,
)
def criteria(fits: tuple) -> list[dict]:
    """For each fit its `k`, `bic` and `aic`, and whether it `converged` and `collapsed`."""
    rows = []
    for call in fits:
        rows.append({"k": call.args[1]} | call.get().scores | call.get().flags)
        progress(len(rows) / len(fits))
    return rows


def best_k(rows: list[dict]) -> tuple[int, bool]:
    """The sound k with the lowest BIC, and False; or, if BIC is still falling at its edge, its bend, and True."""
    sound = [row for row in rows if not row["collapsed"]] or rows[:1]
    best = min(sound, key=lambda row: row["bic"])
    if best is not rows[-1] or len(sound) < 4:
        return best["k"], False
    return sound[knee(np.array([row["bic"] for row in sound]))]["k"], True


def curve(space: Space, values: Values, shape: str) -> list[dict]:
    """The `criteria` over k. They go farther if BIC is still falling at the usual end."""
    rows = criteria(_calls(space, values, shape))
    return criteria(_calls(space, values, shape, FARTHER_K)) if best_k(rows)[1] else rows


def grid(space: Space, values: Values) -> Grid:
    ks = tuple(range(1, len(_calls(space, values, "full")) + 1))
    return Grid(
        space, "k", ks, sum((_calls(space, values, shape) for shape in SHAPES), ()), "covariance", SHAPES
    )
