"""How well each cluster, and each row's place in it, survives a refit on part of the rows (Hennig 2007)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.memory import MemoryCache
from clusterdeck.compute.engine.steps import Call, progress, reporting, step
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.methods.method import Items
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space, part

STABLE, DISSOLVED = 0.75, 0.5
# Leaving out one fold in three keeps about as many distinct rows as the bootstrap that these limits were set for.
FOLDS, RUNS = 3, 24
ROW_BYTES = 500  # about what a neighbour graph, its tree and a fit hold for one row


@dataclass(frozen=True)
class Resample:
    rows: np.ndarray  # the rows that were drawn
    stayed: np.ndarray  # for each of them: in its cluster's best match, or noise both times
    jaccard: np.ndarray  # for each cluster; NaN if none of its rows was drawn


@dataclass(frozen=True)
class Stability:
    clusters: np.ndarray  # each cluster's mean Jaccard index with its best match
    rows: np.ndarray  # how often each row stayed, of the times it was drawn
    runs: int
    share: float  # of the rows, in each run


def _kept(count: int) -> int:
    return count - count // FOLDS


def drawn_rows(count: int, seed: int, number: int) -> np.ndarray:
    """Runs take turns at leaving out the folds of one shuffle, so that no row goes undrawn."""
    shuffle, fold = divmod(number, FOLDS)
    order = np.random.default_rng([seed, shuffle]).permutation(count)
    return np.sort(np.roll(order, fold * (count // FOLDS))[: _kept(count)])


@step("Drawing a subsample", lambda *_: 0)
def _drawn(space: Space, seed: int, number: int) -> np.ndarray:
    return drawn_rows(len(space), seed, number)


class _Unstored(Space):
    """The same points. What is computed from it is held in memory, and goes when it does."""

    @cached_property
    def _own_cache(self) -> MemoryCache:
        return MemoryCache()


def _subsample(space: Space, seed: int, number: int) -> Space:
    """Its points and graph are stored for other settings to share, unless all runs' would crowd the cache."""
    size = RUNS * _kept(len(space)) * (space.x[0].nbytes + ROW_BYTES)
    if size > config.current().cache_limit / 4:
        space = _Unstored(space.origin, space.metric, space.approximate)
    return part(space, _drawn.call(space, seed, number), space.approximate)


@step("Refitting on a subsample", lambda *_: 0)
def _labels(space: Space, refit: Call[Fit]) -> np.ndarray:
    """Always stored, with `space`: a setting that leaves the fit alone, such as a threshold, then refits nothing."""
    return refit.get().labels


def best_matches(before: np.ndarray, after: np.ndarray, clusters: int) -> tuple[np.ndarray, np.ndarray]:
    """Each old cluster's best Jaccard index, and whether each row stayed. Noise is no cluster's match."""
    sizes = np.bincount(before[before >= 0], minlength=clusters)
    both, width = (before >= 0) & (after >= 0), max(int(after.max()) + 1, 1)
    # Only pairs that share a row: a low cut of a tree has too many clusters for a full table.
    pairs, shared = np.unique(before[both].astype(np.int64) * width + after[both], return_counts=True)
    old, new = np.divmod(pairs, width)
    overlap = shared / (sizes[old] + np.bincount(after[after >= 0])[new] - shared)
    order = np.argsort(-overlap, kind="stable")
    best = order[np.unique(old[order], return_index=True)[1]]
    jaccard, match = np.where(sizes > 0, 0.0, np.nan), np.full(clusters + 1, -2)
    jaccard[old[best]], match[old[best]], match[-1] = overlap[best], new[best], -1
    return jaccard, match[before] == after


def _cost(space: Space, method: str, values: Items, seed: int, number: int = 0) -> float:
    """A subsample shares no graph or tree with the whole, so those count too."""
    settings, share = dict(values), _kept(len(space)) / len(space)
    fit = METHODS[method].fit(space, settings | {"seed": seed})
    pairwise = METHODS[method].groundwork(space, settings)
    return 0.005 + share * (fit.step.cost(*fit.args) + space.x.size * 1e-8) + share**2 * pairwise


@step("Refitting on a subsample", _cost)
def resample(space: Space, method: str, values: Items, seed: int, number: int) -> Resample:
    """One of the RUNS, set against the fit of all rows. `values` are resolved."""
    fit, resized, settings = METHODS[method].fit, METHODS[method].on_subsample, dict(values) | {"seed": seed}
    assert resized
    whole, rows = fit(space, settings).get(), drawn_rows(len(space), seed, number)
    labels = _labels(space, fit(_subsample(space, seed, number), resized(settings, len(space), len(rows))))
    jaccard, stayed = best_matches(whole.labels[rows], labels, whole.clusters)
    return Resample(rows.astype(np.int32), stayed, jaccard)


@step(
    "Refitting on subsamples",
    lambda *args: RUNS * _cost(*args),
    parts=lambda *args: [Call((*args, number), resample) for number in range(RUNS)],
)
def stability(space: Space, method: str, values: Items, seed: int) -> Stability:
    drawn, stayed, jaccards = np.zeros(len(space)), np.zeros(len(space)), []
    for number in range(RUNS):
        with reporting(lambda *_: None):  # one steady bar, not one for each stage of each run
            run = resample(space, method, values, seed, number)
        drawn[run.rows] += 1
        stayed[run.rows] += run.stayed
        jaccards.append(run.jaccard)
        progress((number + 1) / RUNS)
    return Stability(np.nanmean(jaccards, axis=0), stayed / drawn, RUNS, _kept(len(space)) / len(space))
