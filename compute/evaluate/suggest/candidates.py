"""The best that each family of methods has to offer, each by the criterion that suits it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple

import numpy as np

from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.engine.threads import in_parallel
from clusterdeck.compute.evaluate.suggest.valleys import Valleys, refines, valleys
from clusterdeck.compute.geometry import mixture as em
from clusterdeck.compute.methods import METHODS, gmm, hierarchical
from clusterdeck.compute.methods.method import Values
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.scoring.scores import ari
from clusterdeck.compute.scoring.sweeps import sweep
from clusterdeck.compute.spaces.space import Space

MOST_CLUSTERS = 40
SHORTLIST = 3  # counts that get a full k-means fit
LOPSIDED = 0.9  # a cut that leaves this share in one cluster has only set outliers aside
FAIR_SILHOUETTE = 0.5  # slicing up one even cloud scores nearly this much
SAME = 0.97  # the ARI from which a method's own fit has found what was scouted
CLEAR = 0.2  # the least separation that counts as a gap
ALIKE = 0.8  # the ARI from which two clusterings tell the same story
GIANT, CRUMB = 0.7, 0.05  # a share of the clustered rows, and a share of that giant
UNMEASURED = Valleys(0.0, 0.0)


@dataclass(frozen=True)
class Candidate:
    method: str
    values: Values
    fit: Fit
    reason: str
    valleys: Valleys = UNMEASURED


def call(space: Space, method: str, values: Values, seed: int) -> Call[Fit]:
    return METHODS[method].fit(space, values | {"seed": seed})


def agreement(a: Fit, b: Fit) -> float:
    return ari(a.labels, b.labels) or 0.0


def likeness(whole: Fit, judged: Fit) -> float:
    """The ARI on the judged rows. It is blind to crumbs, so a count that differs costs a little too."""
    labels = whole.labels[seeded_rows(len(whole.labels), len(judged.labels))]
    fewer, more = sorted((whole.clusters, judged.clusters))
    return (ari(labels, judged.labels) or 0.0) * (fewer / more) ** 0.1


def different(found: list[Candidate]) -> list[Candidate]:
    """Less those that tell the same story as an earlier one, or come from the same method."""
    kept: list[Candidate] = []
    for one in found:
        if all(one.method != other.method and agreement(one.fit, other.fit) < ALIKE for other in kept):
            kept.append(one)
    return kept


def can_lead(space: Space, fit: Fit) -> bool:
    """False for one giant cluster with crumbs, and for noise that is one end of a column, as the best customers are."""
    sizes = fit.sizes
    if len(sizes) > 1 and sizes[0] > GIANT * sizes.sum() and sizes[1] < CRUMB * sizes[0]:
        return False
    if fit.noise < 3:
        return True
    x, noise = space.x, space.x[fit.labels < 0]
    sure_shift = np.abs(noise.mean(axis=0) - x.mean(axis=0)) - 2 * noise.std(axis=0) / np.sqrt(len(noise))
    return bool((sure_shift <= x.std(axis=0)).all())


def whole(space: Space, seed: int, euclidean: bool, why: str) -> Candidate:
    """Every row in one group."""
    method, values = ("kmeans", {}) if euclidean else ("hierarchical", {"linkage": "single"})
    fit = call(space, method, values | {"k": 1}, seed).get()
    return Candidate(method, values | {"k": 1}, fit, f"One group: {why}.")


def circles(space: Space, k: int, seed: int) -> Candidate:
    fit = call(space, "kmeans", {"k": k}, seed).get()
    return Candidate("kmeans", {"k": k}, fit, f"{fit.clusters} round groups, each around a centre.")


def counts(rows: int, distinct: int) -> range:
    """The cluster counts worth trying. Copies do not count, or rounded data gets a cluster for each value."""
    few = min(distinct, rows // 2, 5)
    return range(2, min(MOST_CLUSTERS, max(distinct // 8, few)) + 1)


def by_silhouette(space: Space, method: str, options: list[Values], seed: int) -> list[tuple[Values, float]]:
    """The options with their silhouettes, best first and lopsided ones last."""
    rows = sweep(space, tuple(call(space, method, values, seed) for values in options))
    scored = [(values, row) for values, row in zip(options, rows, strict=True) if row["clusters"] > 1]
    scored.sort(key=lambda pair: (pair[1]["largest_share"] > LOPSIDED, -pair[1]["silhouette"]))
    return [(values, row["silhouette"]) for values, row in scored]


def shortlist(space: Space, linkage: str, ks: Sequence[int]) -> list[int]:
    """One tree holds a cut for every count, so it is the cheap way to look at them all."""
    cuts = by_silhouette(space, "hierarchical", [{"linkage": linkage, "k": k} for k in ks], 0)
    return [values["k"] for values, _ in cuts[:SHORTLIST]]


def compact(space: Space, method: str, options: list[Values], seed: int) -> Candidate | None:
    if not (options and (ranked := by_silhouette(space, method, options, seed))):
        return None
    values, silhouette = ranked[0]
    fit = call(space, method, values, seed).get()
    found = valleys(space, fit.labels)
    undivided = np.zeros_like(fit.labels)  # in many columns both scores stay low, but the dips still show
    if silhouette > FAIR_SILHOUETTE or found.separation >= CLEAR or refines(space, fit.labels, undivided):
        reason = f"{fit.clusters} compact groups, the tidiest of the splits tried"
    else:
        reason = f"{fit.clusters} groups that touch, the tidiest of the splits tried"
    return Candidate(method, values, fit, f"{reason} (silhouette {silhouette:.2f}; 1 is best).", found)


class _Run(NamedTuple):
    k: int
    shape: str
    bic: float
    icl: float
    labels: np.ndarray


def _scout(space: Space, ks: list[int]) -> list[_Run]:
    """One run from Ward's cut for each count and shape: a fraction of the work of the method's own sweep."""
    x, (n, d) = space.x - space.x.mean(axis=0, dtype=np.float64), space.x.shape
    reg_covar, starts = gmm.reg_covar(x), {k: hierarchical.fit(space, "ward", k, None).labels for k in ks}

    def run(k: int, shape: str) -> _Run | None:
        if (free := em.parameter_count(k, d, shape)) > n:
            return None
        model = em.fit_em(x, starts[k], k, shape, reg_covar)[1]
        if gmm.collapsed_components(x, model, shape, reg_covar):
            return None
        responsibilities, likelihood = em.expect(x, model, shape)
        bic = em.bic(likelihood, n, free)
        return _Run(
            k,
            shape,
            bic,
            bic - 2 * np.log(responsibilities.max(axis=0)).sum(),
            responsibilities.argmax(axis=0),
        )

    models = list(product(ks, ("spherical", "tied", "full")))
    return [found for found in in_parallel(lambda model: run(*model), models, report=False) if found]


def mixture(space: Space, ks: list[int], edge: int, seed: int, exact: bool) -> Candidate | None:
    """The mixture with the best ICL, unless its count is `edge`, the largest that the search allows.

    ICL is BIC plus a charge for rows of unclear membership, so it does not stack ovals on one odd group.
    That charge also hides groups that overlap, so BIC is asked before settling for a single one.
    """
    if not (runs := _scout(space, ks)):
        return None
    best = min(runs, key=lambda run: run.icl)
    if best.k == 1:
        best = min(runs, key=lambda run: run.bic)
    if best.k == edge:
        return None

    usual = {setting.short: setting.default for setting in gmm.METHOD.settings}
    ways: dict[str, Values] = {"kmeans": {"k": best.k}}
    if space.flat:  # places all over the globe can be counted by ovals, but not fitted by them
        ways = {"gmm": gmm.resolve(space, usual | {"k": best.k, "covariance": best.shape})} | ways
    if exact:
        ways["hierarchical"] = {"linkage": "ward", "k": best.k}
    # With many groups, random starts can miss what Ward's start found. Another method then shows it better.
    alike = {}
    for method, values in ways.items():
        fit = call(space, method, values, seed).get()
        alike[method] = -1 if fit.flags.get("collapsed") else ari(fit.labels, best.labels) or 0.0
        if alike[method] >= SAME:
            break
    method = max(alike, key=alike.__getitem__)
    fit = call(space, method, ways[method], seed).get()
    if best.k == 1:
        reason = f"One group: no split into 2 to {edge} ovals fits the rows enough better to be worth it"
    else:
        kind = "round" if best.shape == "spherical" else "oval"
        reason = f"{fit.clusters} {kind} groups give the best balance of a close fit and few groups"
    return Candidate(method, ways[method], fit, reason + ".", valleys(space, fit.labels))


def dense(
    space: Space, method: str, given: Values, lead: Callable[[], Fit] | None = None
) -> Candidate | None:
    """The setting of a density method with the most merit, of those that cluster at least half the rows.

    In many columns valleys say little, and a `lead` is passed. Then it is the method's usual setting if that will
    do, or else the one most like the lead.
    """
    n, search = len(space), METHODS[method].density
    assert search

    def sound(options: list[Values]) -> list[tuple[Values, Fit]]:
        fits = ((values, call(space, method, values, 0).get()) for values in options)
        return [(values, fit) for values, fit in fits if fit.clusters > 1 and fit.noise <= n / 2]

    usual = sound(search.usual(space, given)) if lead else []
    if not (tried := usual or sound(search.options(space, given))):
        return None
    found, (values, fit) = UNMEASURED, tried[0]
    if not lead:
        found, values, fit = max(
            ((valleys(space, f.labels), v, f) for v, f in tried), key=lambda one: one[0].merit
        )
    elif not usual:
        like = lead()
        values, fit = max(tried, key=lambda option: likeness(option[1], like))
    noise = f"{fit.noise:,} of {n:,} rows left as noise" if fit.noise else "no noise"
    return Candidate(method, values, fit, f"{fit.clusters} dense groups, and {noise}.", found)


def every_dense(space: Space, exact: bool, lead: Callable[[], Fit] | None = None) -> list[Candidate]:
    """Those that carry over from a sample at no cost come first, and are the only ones if `space` is a sample."""
    tried = {name: method.density.on_samples for name, method in METHODS.items() if method.density}
    names = sorted((name for name in tried if exact or tried[name]), key=lambda name: not tried[name])
    return list(filter(None, (dense(space, name, {}, lead) for name in names)))
