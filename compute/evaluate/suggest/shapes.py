"""The rule for a few columns, where groups have shapes: the best of each family, ranked by the gaps around them."""

from clusterdeck.compute.engine.steps import progress, step
from clusterdeck.compute.evaluate.suggest import candidates
from clusterdeck.compute.evaluate.suggest.candidates import CLEAR, Candidate, can_lead, different
from clusterdeck.compute.evaluate.suggest.valleys import refines
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.spaces.space import Space

SAMPLE = 10_000  # larger data is judged by this many of its rows
FEW_COLUMNS = 5  # in more, real groups are seldom Gaussian, and ICL keeps adding ovals to cover them
STEP = 1.25  # the least ratio between the counts of two levels
MARGIN = 4 / 3  # times the leader's merit. Dense groups are cut along valleys, so they start ahead on it.


def cost(space: Space) -> float:
    """With the many small fits counted in, since none is slow enough to be sent to a worker by itself."""
    n, d = min(len(space), SAMPLE), space.x.shape[1]
    return 0.5 + n * 3e-4 + n * n * d * 5e-10


def _counts(space: Space) -> range:
    return candidates.counts(len(space), len(distinct_rows(space.x)[0]))


@step("Comparing clusterings", lambda space, seed, euclidean, exact: cost(space) / 2)
def compact(space: Space, seed: int, euclidean: bool, exact: bool) -> list[Candidate]:
    """The candidate that starts in the lead, and the other compact one. `exact` is False for a sample."""
    if not (ks := _counts(space)) or not (euclidean or exact):
        return []
    if not euclidean:
        found = [
            candidates.compact(space, "hierarchical", [{"linkage": "average", "k": k} for k in ks], seed)
        ]
        return list(filter(None, found))
    best, few = candidates.shortlist(space, "ward", ks), space.x.shape[1] <= FEW_COLUMNS
    found = [candidates.compact(space, "kmeans", [{"k": k} for k in best], seed)]
    if len(distinct_rows(space.x)[0]) > len(space) / 2:  # on rows that are mostly copies, mixtures collapse
        found.insert(
            0 if few else 1, candidates.mixture(space, [1, *ks] if few else best, ks[-1], seed, exact)
        )
    return list(filter(None, found))


@step("Comparing clusterings", lambda space, seed, euclidean, exact: cost(space))
def ranked(space: Space, seed: int, euclidean: bool, exact: bool) -> list[Candidate]:
    """The lead passes to a rival with clear gaps and much more merit, then to one that rightly splits it further."""
    if not _counts(space):
        return []
    solid = compact(space, seed, euclidean, exact)
    progress(0.5)
    found = [*solid[:1], *candidates.every_dense(space, exact), *solid[1:]]
    progress(1)
    eligible = [candidate for candidate in found if can_lead(space, candidate.fit)]
    if not eligible:
        eligible = [candidates.whole(space, seed, euclidean, "only a few rows stand apart from the rest")]
    lead = eligible[0]
    for rival in eligible[1:]:
        if rival.valleys.separation >= CLEAR and rival.valleys.merit > MARGIN * lead.valleys.merit:
            lead = rival
    for rival in eligible:
        if not METHODS[rival.method].density and refines(space, rival.fit.labels, lead.fit.labels):
            lead = rival
    # The silhouette runs to the end of its search on shapes that are not round, so k-means takes the lead's count.
    if lead.method != "kmeans" and euclidean and lead.fit.clusters > 1:
        found = [one for one in found if one.method != "kmeans"] + [
            candidates.circles(space, lead.fit.clusters, seed)
        ]
    return different([lead, *sorted(found, key=lambda candidate: -candidate.valleys.merit)])


def other_counts(space: Space, clusters: int, seed: int, euclidean: bool) -> list[Candidate]:
    """The tidiest k-means split into fewer groups than `clusters`, and the tidiest into more."""
    ks = _counts(space) if euclidean else range(0)
    sides = (
        [k for k in ks if k * STEP <= clusters],
        [k for k in ks if clusters * STEP <= k <= 3 * max(clusters, 2)],
    )
    options = ([{"k": k} for k in candidates.shortlist(space, "ward", side)] for side in sides if side)
    return list(filter(None, (candidates.compact(space, "kmeans", side, seed) for side in options)))
