"""What `auto` means for a method that the user chose: its own suggestion."""

from typing import Any

import numpy as np

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.evaluate.suggest import candidates, communities, ranking
from clusterdeck.compute.evaluate.suggest.candidates import agreement
from clusterdeck.compute.evaluate.suggest.carrying import nearest_rung
from clusterdeck.compute.evaluate.suggest.ranking import Question
from clusterdeck.compute.methods import METHODS, leiden
from clusterdeck.compute.methods.method import Values


def of(asked: Question, name: str, given: Values) -> Values:
    """Values for the method's settings that are not `given`. Where there are none, its `resolve` decides."""
    method = METHODS[name]
    if method.density:
        fixed = tuple((key, given[key]) for key in (*method.main, "selection") if key in given)
        found = {} if all(key in given for key in method.main) else _dense(asked, name, fixed)
    elif name == "leiden":
        found = {} if "resolution" in given else _resolution(asked)
    else:
        found = (
            _counted(asked, name, given) if "k" in method.main and not given.keys() & {"k", "height"} else {}
        )
    return {key: value for key, value in found.items() if key not in given}


@step("Choosing the settings", Question.cost)
def _dense(asked: Question, name: str, fixed: tuple[tuple[str, Any], ...]) -> Values:
    if asked.by_neighbours:
        found = candidates.dense(asked.space, name, dict(fixed), lambda: ranking.lead(asked).fit)
    else:  # a given size or radius is meant for all rows, and would mean something else in a sample
        found = candidates.dense(asked.space if fixed else asked.judged, name, dict(fixed))
    return asked.carried(found).values if found else {}


@step("Choosing the resolution", Question.cost)
def _resolution(asked: Question) -> Values:
    """The one that comes nearest to the first suggestion."""
    if (best := ranking.best(asked)).method == "leiden":
        return best.values
    first, rungs = ranking.lead(asked).fit, communities.rungs(asked.judged, asked.seed, communities.MOST_CUT)
    if not rungs or first.clusters == 1:
        return {"resolution": leiden.LADDER[0]} if rungs else {}
    rung = rungs[int(np.argmax([agreement(rung.fit, first) for rung in rungs]))]
    values = {"resolution": rung.resolution, "n_neighbors": leiden.NEIGHBOURS}
    return (
        values
        if len(asked.judged) == len(asked.space)
        else nearest_rung(asked.space, rung.fit, values, asked.seed)
    )


def _counted(asked: Question, name: str, given: Values) -> Values:
    """For a method that is told its count of clusters."""
    main, most = METHODS[name].main, given.get("max_k", np.inf)
    for one in [] if asked.by_neighbours else ranking.suggestions(asked):
        allowed = all(given.get(key, value) == value for key, value in one.values.items() if key in main)
        if one.method == name and allowed and 1 < one.values["k"] <= most:
            return one.values
    # Other linkages spend their first cuts on outliers, and in a few columns a mixture's BIC can be trusted.
    own_rule = given.get("linkage", "ward") != "ward" or (name == "gmm" and not asked.by_neighbours)
    if not own_rule and 1 < (clusters := ranking.lead(asked).fit.clusters) <= most:
        return {"k": clusters}
    return {}
