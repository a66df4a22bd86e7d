"""Suggested clusterings, ranked without labels. docs/suggestions.md explains the rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.steps import progress, step
from clusterdeck.compute.evaluate.suggest import candidates
from clusterdeck.compute.evaluate.suggest.candidates import CLEAR, Candidate
from clusterdeck.compute.evaluate.suggest.valleys import refines
from clusterdeck.compute.geometry.trees import distinct_rows
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.methods.method import Values
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring.scores import ari
from clusterdeck.compute.spaces.space import Space, sampled

SAMPLE = 10_000  # larger data is judged by this many of its rows
FEW_COLUMNS = 5  # in more, real groups are seldom Gaussian, and ICL keeps adding ovals to cover them
MARGIN = 4 / 3  # times the leader's merit. Dense groups are cut along valleys, so they start ahead on it.
ALIKE = 0.8  # the ARI from which two clusterings tell the same story


@dataclass(frozen=True)
class Suggestion:
    method: str
    values: Values  # as the method's `resolve` returns them
    reason: str

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that choose it outright."""
        cleared = dict.fromkeys(setting.key for setting in METHODS[self.method].settings)
        return cleared | {"method": self.method} | {f"{self.method}.{k}": v for k, v in self.values.items()}


def _cost(space: Space, seed: int, euclidean: bool) -> float:
    """With the many small fits counted in, since none is slow enough to be sent to a worker by itself."""
    n, d = min(len(space), SAMPLE), space.x.shape[1]
    return 0.5 + n * 3e-4 + n * n * d * 5e-10


@step("Comparing clusterings", _cost)
def suggestions(space: Space, seed: int, euclidean: bool) -> list[Suggestion]:
    """One to four different clusterings, best first. `euclidean` admits k-means, mixtures and Ward."""
    exact = len(space) <= SAMPLE
    judged = _judged(space)
    found = []
    for done, candidate in enumerate(_candidates(judged, seed, euclidean, exact), 1):
        progress(done / 4)
        if candidate:
            found.append(candidate)
    ranked = _ranked(judged, found)
    if exact:
        chosen = [Suggestion(c.method, c.values, c.reason) for c in ranked]
    else:
        chosen = [_for_all_rows(c, len(space)) for c in ranked]
        chosen = [s for s in chosen if _affordable(space, s, seed)] or chosen[:1]
    if chosen:
        return chosen
    reason = "No method found a split, so every row is in one group."
    reason += "" if exact else f" Judged on a seeded sample of {SAMPLE:,} rows."
    if euclidean:
        return [Suggestion("kmeans", {"k": 1}, reason)]
    return [Suggestion("hierarchical", {"linkage": "single", "k": 1}, reason)]


@step("Comparing clusterings", lambda space, seed, euclidean, exact: _cost(space, seed, euclidean) / 2)
def _compact(
    space: Space, seed: int, euclidean: bool, exact: bool
) -> tuple[Candidate | None, Candidate | None]:
    """The candidate that starts in the lead, and the other compact one."""
    (n, d), distinct = space.x.shape, len(distinct_rows(space.x)[0])
    if not (ks := candidates.counts(n, distinct)) or not (euclidean or exact):
        return None, None
    if not euclidean:
        return candidates.compact(
            space, "hierarchical", [{"linkage": "average", "k": k} for k in ks], seed
        ), None
    best = candidates.shortlist(space, "ward", ks)
    circles = candidates.compact(space, "kmeans", [{"k": k} for k in best], seed)
    if distinct <= n / 2:  # on rows that are mostly copies, mixtures collapse
        return circles, None
    ovals = candidates.mixture(space, [1, *ks] if d <= FEW_COLUMNS else best, ks[-1], seed, exact)
    return (ovals, circles) if ovals and d <= FEW_COLUMNS else (circles, ovals)


def _judged(space: Space) -> Space:
    return space if len(space) <= SAMPLE else sampled(space, SAMPLE)


def first(space: Space, seed: int, euclidean: bool) -> Suggestion | None:
    """The leading candidate, which is ready before the ranking is."""
    exact = len(space) <= SAMPLE
    lead = _compact(_judged(space), seed, euclidean, exact)[0]
    return (
        Suggestion(lead.method, lead.values, "The first candidate. Others are still being compared.")
        if lead
        else None
    )


def _candidates(space: Space, seed: int, euclidean: bool, exact: bool) -> Iterator[Candidate | None]:
    """In order of precedence. A tree's cut or a radius does not carry over from a sample to all rows."""
    if not candidates.counts(len(space), len(distinct_rows(space.x)[0])):
        return
    lead, second = _compact(space, seed, euclidean, exact)
    yield lead
    searches = [(method.name, method.density) for method in METHODS.values() if method.density]
    for name, search in sorted(searches, key=lambda pair: not pair[1].scaled_up):
        yield candidates.dense(space, name, search) if exact or search.scaled_up else None
    yield second


def _ranked(space: Space, found: list[Candidate]) -> list[Candidate]:
    """The lead passes to a rival with clear gaps and much more merit, then to one that rightly splits it further."""
    kept = found[:1]
    for rival in found[1:]:
        if rival.valleys.separation >= CLEAR and rival.valleys.merit > MARGIN * kept[0].valleys.merit:
            kept = [rival]
    for rival in found:
        if not METHODS[rival.method].density and refines(space, rival.fit.labels, kept[0].fit.labels):
            kept = [rival]
    for candidate in sorted(found, key=lambda c: -c.valleys.merit):
        if all((ari(candidate.fit.labels, other.fit.labels) or 0) < ALIKE for other in kept):
            kept.append(candidate)
    return kept


def _for_all_rows(candidate: Candidate, rows: int) -> Suggestion:
    """Settings that count rows grow with the data."""
    values, search = candidate.values, METHODS[candidate.method].density
    if search and search.scaled_up:
        values = search.scaled_up(values, rows / SAMPLE)
    return Suggestion(candidate.method, values, f"In a seeded sample of {SAMPLE:,} rows: {candidate.reason}")


def _affordable(space: Space, suggestion: Suggestion, seed: int) -> bool:
    fit = candidates.call(space, suggestion.method, suggestion.values, seed)
    try:
        seconds = fit.step.cost(*fit.args) + METHODS[suggestion.method].groundwork(space, suggestion.values)
    except Problem:  # too much memory
        return False
    return seconds <= config.current().time_limit
