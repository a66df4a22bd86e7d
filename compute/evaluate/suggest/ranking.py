"""The first suggestion, and the different ones that follow it."""

from dataclasses import dataclass, replace

from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.steps import Recipe, step
from clusterdeck.compute.evaluate.suggest import candidates, communities, shapes
from clusterdeck.compute.evaluate.suggest.candidates import Candidate, can_lead, different
from clusterdeck.compute.evaluate.suggest.carrying import SLOW_GRAPH, Suggestion, carried
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.spaces.space import Space, sampled


@dataclass(frozen=True)
class Question(Recipe):
    """What suggestions are made for."""

    space: Space
    seed: int
    euclidean: bool  # admits k-means, mixtures and Ward

    def at_most(self, rows: int) -> Space:
        return self.space if len(self.space) <= rows else sampled(self.space, rows)

    @property
    def by_neighbours(self) -> bool:
        return communities.suits(self.at_most(communities.SAMPLE))

    @property
    def judged(self) -> Space:
        """The rows that the choice is made on."""
        return self.at_most(communities.SAMPLE if self.by_neighbours else shapes.SAMPLE)

    @property
    def terms(self) -> tuple[Space, int, bool, bool]:
        """The arguments of both rules. The last says whether all rows are judged."""
        return self.judged, self.seed, self.euclidean, len(self.judged) == len(self.space)

    def cost(self, *_: object) -> float:
        return shapes.cost(self.space)

    def carried(self, candidate: Candidate) -> Suggestion:
        return carried(self.space, candidate, self.seed, self.euclidean)


def _affordable(asked: Question, candidate: Candidate) -> bool:
    fit = candidates.call(asked.space, candidate.method, candidate.values, asked.seed)
    try:
        seconds = fit.step.cost(*fit.args) + METHODS[candidate.method].groundwork(
            asked.space, candidate.values
        )
    except Problem:  # too much memory
        return False
    return seconds <= config.current().time_limit


def by_shape(asked: Question) -> list[Candidate]:
    """Best first, and never none."""
    ranked = shapes.ranked(*asked.terms)
    if ranked and len(asked.judged) < len(asked.space):
        ranked = [candidate for candidate in ranked if _affordable(asked, candidate)] or ranked[:1]
    return ranked or [candidates.whole(*asked.terms[:3], "no method found a split")]


def lead(asked: Question) -> Candidate:
    return communities.lead(*asked.terms) if asked.by_neighbours else by_shape(asked)[0]


@step("Comparing clusterings", Question.cost)
def best(asked: Question) -> Suggestion:
    return asked.carried(lead(asked))


def early(asked: Question) -> Suggestion | None:
    """A candidate that is ready before `best` is, if there is one."""
    for candidate in [] if asked.by_neighbours else shapes.compact(*asked.terms)[:1]:
        if can_lead(asked.judged, candidate.fit):
            return replace(
                asked.carried(candidate), reason="The first candidate. Others are still being compared."
            )
    return None


@step("Comparing clusterings", Question.cost)
def suggestions(asked: Question) -> list[Suggestion]:
    """One to four different clusterings, best first, and at most one from each method."""
    if not asked.by_neighbours:
        return [asked.carried(candidate) for candidate in by_shape(asked)]
    space, first, judged = asked.space, best(asked), lead(asked).fit
    fit = candidates.call(space, first.method, first.values, asked.seed).get()
    found = [Candidate(first.method, first.values, fit, first.reason)]
    if asked.euclidean and judged.clusters > 1:
        found.append(candidates.circles(space, judged.clusters, asked.seed))
    if space.search_seconds() <= SLOW_GRAPH:
        found += candidates.every_dense(space, len(space) == len(judged.labels), lambda: judged)
    return [asked.carried(candidate) for candidate in different(found)]
