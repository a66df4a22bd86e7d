"""How many groups: coarse, medium and fine around the first suggestion, or a count that the user asks for."""

import re
from dataclasses import replace

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.evaluate.suggest import candidates, communities, ranking, shapes
from clusterdeck.compute.evaluate.suggest.candidates import Candidate, agreement, can_lead, likeness
from clusterdeck.compute.evaluate.suggest.carrying import SLOW_GRAPH, Suggestion
from clusterdeck.compute.evaluate.suggest.ranking import Question
from clusterdeck.compute.methods import leiden
from clusterdeck.compute.methods.method import Values
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.scoring.sweeps import rounded, spread_counts
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

LEVELS = ("coarse", "medium", "fine")
APART = 0.75  # the ARI under which a clustering is worth a level of its own
MOST_GROUPS = 500


def _beside(fits: list[Fit], start: Fit, direction: int) -> int | None:
    """Which of the fits is the next level from `start`: finer for 1, coarser for -1."""
    near = {
        place: alike
        for place, fit in enumerate(fits)
        if (fit.clusters / start.clusters) ** direction >= shapes.STEP
        and (alike := agreement(fit, start)) < APART
    }
    return max(near, key=near.__getitem__, default=None)


def _around(space: Space, start: Fit, fits: list[Fit]) -> list[int]:
    """Up to two of the fits: one on each side of `start`, or both on the side that has any."""
    places = [place for place, fit in enumerate(fits) if can_lead(space, fit)]
    fits = [fits[place] for place in places]
    found = {side: place for side in (-1, 1) if (place := _beside(fits, start, side)) is not None}
    if len(found) == 1:
        ((side, place),) = found.items()
        if (further := _beside(fits, fits[place], side)) is not None:
            found[2 * side] = further
    return [places[place] for place in found.values()]


def _other_levels(asked: Question) -> list[Candidate]:
    first, (judged, seed, euclidean, _) = ranking.lead(asked), asked.terms
    rungs = communities.rungs(judged, seed, communities.FINE_CUT) if asked.by_neighbours else []
    if any(rung.fit.clusters == first.fit.clusters and can_lead(judged, rung.fit) for rung in rungs):
        places = _around(judged, first.fit, [rung.fit for rung in rungs])
        return [communities.described(judged, rungs[place], seed, euclidean) for place in places]
    others = [] if asked.by_neighbours else ranking.by_shape(asked)[1:]
    others += shapes.other_counts(judged, first.fit.clusters, seed, euclidean)
    return [others[place] for place in _around(judged, first.fit, [other.fit for other in others])]


@step("Finding coarser and finer groups", Question.cost)
def levels(asked: Question) -> dict[str, Suggestion]:
    """By their names in LEVELS, each fitted already. The first suggestion is one, and fills any that is lacking."""
    found = [ranking.best(asked), *map(asked.carried, _other_levels(asked))]
    fits = [candidates.call(asked.space, one.method, one.values, asked.seed).get() for one in found]
    found = [replace(one, clusters=fit.clusters) for one, fit in zip(found, fits, strict=True)]
    three = sorted([*found, found[0], found[0]][:3], key=lambda one: one.clusters)
    return dict(zip(LEVELS, three, strict=True))


def wanted(text: str) -> range:
    """The counts that `groups` allows."""
    if match := re.fullmatch(r"\s*(\d{1,4})\s*(?:(?:-|\u2013|to)\s*(\d{1,4})\s*)?", text):
        low, high = sorted((int(match[1]), int(match[2] or match[1])))
        if low >= 1 and high <= MOST_GROUPS:
            return range(low, high + 1)
    remedy = f"Use a count or a range from 1 to {MOST_GROUPS}, such as 5 or 4-6."
    raise Problem(f"“{text[:40]}” is not a valid groups.", remedy, "groups", {"groups": None})


def _resolution_for(asked: Question, counts: range) -> list[Values]:
    """Leiden's values for one of the counts, by bisection. Its count can jump over them, and then there are none."""
    low, high = leiden.LADDER[0] / 16, leiden.LADDER[-1] * 16
    for _ in range(10):
        values = {"resolution": rounded((low * high) ** 0.5), "n_neighbors": leiden.NEIGHBOURS}
        clusters = candidates.call(asked.space, "leiden", values, asked.seed).get().clusters
        if clusters in counts:
            return [values]
        low, high = (values["resolution"], high) if clusters < counts[0] else (low, values["resolution"])
    return []


@step("Choosing the groups", Question.cost)
def segments(asked: Question, low: int, high: int) -> Suggestion:
    """From `low` to `high` groups with no noise: a level if one will do, or else what is most like the first."""
    space, seed, counts = asked.space, asked.seed, range(low, high + 1)

    def fitted(method: str, values: Values) -> Fit:
        return candidates.call(space, method, values, seed).get()

    def will_do(fit: Fit) -> bool:
        return fit.clusters in counts and not fit.noise

    if low > len(space):
        what = f"groups asks for {low:,}, but there are only {counted(len(space), 'row')}."
        raise Problem(what, "Ask for fewer.", "groups", {"groups": None})
    first = ranking.best(asked)
    if will_do(fitted(first.method, first.values)):
        return first
    if like := [one for one in levels(asked).values() if will_do(fitted(one.method, one.values))]:
        return like[0]

    values: Values
    method, values = ("kmeans", {}) if asked.euclidean else ("hierarchical", {"linkage": "complete"})
    ks = spread_counts(low, min(high, len(asked.judged)), 8)
    tidiest = candidates.by_silhouette(asked.judged, method, [values | {"k": k} for k in ks], seed)
    options = [(method, tidiest[0][0] if tidiest else values | {"k": low})]
    if asked.by_neighbours and not (asked.euclidean and space.search_seconds() > SLOW_GRAPH):
        found = [("leiden", values) for values in _resolution_for(asked, counts)]
        options = options + found if asked.euclidean else found or options
    judged = ranking.lead(asked).fit
    method, values = max(
        options, key=lambda one: (can_lead(space, fitted(*one)), likeness(fitted(*one), judged))
    )
    if (clusters := fitted(method, values).clusters) < low:
        what = f"The rows are too alike for {low:,} groups: only {clusters:,} can be made."
        raise Problem(what, "Ask for fewer.", "groups", {"groups": str(clusters)})
    reason = (
        f"{counted(clusters, 'group')}, as asked, and no noise. The first suggestion has {first.clusters}."
    )
    return Suggestion(method, values, reason, clusters)
