"""Clusters that stand on very little: one column, or the rows whose gaps were filled."""

import numpy as np

from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.evaluate.effects import cohens_d, moments
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.wording import listed

FEWEST_ROWS, MOST_CLUSTERS = 5, 50
NEARLY_ALL = 0.9
LARGE, MEDIUM, SMALL = 2, 0.5, 0.2  # as Cohen's d


def _cost(prep: Preparation, call: Call[Fit]) -> float:
    return prepared(prep).x.size * 2e-8


@step("Checking what the clusters stand on", _cost)
def thin_splits(prep: Preparation, call: Call[Fit]) -> dict[int, str]:
    """A sentence for each such cluster among the largest, by its number."""
    data, fit = prepared(prep), call.get()
    if prep.content or len(data.shares) < 2:
        return {}
    owners = np.array([column for column, _ in data.fitted.outputs])
    x = data.x - data.x[0]  # an offset would swamp the sums of squares
    everyone, gaps = moments(x), np.isnan(prep.numbers())[data.rows]
    gapped = gaps.any(axis=0)
    names, gaps = np.array(prep.numeric)[gapped], gaps[:, gapped]
    found = {}
    for cluster in np.argsort(-fit.sizes, kind="stable")[:MOST_CLUSTERS].tolist():
        inside = fit.labels == cluster
        if min(inside.sum(), (~inside).sum()) < FEWEST_ROWS:
            continue
        if imputed := _imputed(gaps, names, inside):
            found[cluster] = (
                f"These are the rows with gaps in {listed(imputed, 3)}: filling them in may have made this group."
            )
        elif column := _only_column(x, everyone, owners, inside):
            found[cluster] = f"Only {column} sets it apart: in the other features it is like everyone else."
    return found


def _imputed(gaps: np.ndarray, names: np.ndarray, inside: np.ndarray) -> list[str]:
    """The columns whose gaps pick out these rows and few others; empty if there are none."""
    own, rest = gaps[inside].mean(axis=0), gaps[~inside].mean(axis=0)
    telling = own > 3 * rest
    hit = gaps[:, telling].sum(axis=1) > 0
    if hit[inside].mean() < NEARLY_ALL or hit[~inside].mean() > 1 / 3:
        return []
    return names[telling][np.argsort(-own[telling], kind="stable")].tolist()


def _only_column(x: np.ndarray, everyone: np.ndarray, owners: np.ndarray, inside: np.ndarray) -> str:
    """The one source column in which these rows differ from the rest; empty if there is no such column."""
    members = x[inside]
    effects = np.abs(cohens_d(moments(members), everyone))
    # The middle value of a code has the others' mean, yet marks its rows exactly.
    for i in np.flatnonzero(np.ptp(members, axis=0) == 0):
        if effects[i] < LARGE and len(members) >= NEARLY_ALL * (x[:, i] == members[0, i]).sum():
            effects[i] = LARGE
    top = effects.argmax()
    chance = 3 * np.sqrt(1 / len(members) + 1 / (len(x) - len(members)))
    one_value = np.ptp(members[:, top]) == 0
    # Short of one shared value, a small cluster gets no benefit of the doubt.
    most = SMALL + chance if one_value else min(SMALL + chance, MEDIUM)
    alone = effects[top] >= LARGE and effects[owners != owners[top]].max() < most
    # In a plane, groups that lie side by side are in plain sight and no surprise.
    in_sight = len(owners) == 2 and not one_value
    return str(owners[top]) if alone and not in_sight else ""
