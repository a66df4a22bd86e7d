"""A mixture's probabilities for each row, from refits that never saw that row.

A fit bends its ovals towards its own rows, so its probabilities for them are too sure. Refits that start from its
labels inherit that, so these start from k-means on their own rows.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.engine.steps import progress
from clusterdeck.compute.engine.threads import in_parallel
from clusterdeck.compute.geometry import mixture as em
from clusterdeck.compute.methods.kmeans import lloyd

FOLDS = 4  # with fewer, the refits are worse than the fit; with more, they repeat its mistakes
ROUNDS = 3
STARTS = 3  # of k-means, for each refit: a single one too often ends in a split that the fit would reject
FEW_ROWS = 5000  # up to here, every refit is cheap
ROWS_PER_PARAMETER = 10  # more would hardly change a refit


@dataclass(frozen=True)
class Plan:
    rounds: int  # each leaves every row out once
    rows: int  # the most that one refit is fitted on


def plan(sizes: np.ndarray, parameters: int) -> Plan:
    """How much refitting a mixture with these cluster sizes and this many free parameters needs."""
    n = int(sizes.sum())
    ample = max(FEW_ROWS, ROWS_PER_PARAMETER * parameters)
    # A sample has to be ample for the smallest cluster too.
    sample = int(ample * n / (len(sizes) * sizes.min()))
    return Plan(1 if n > max(FEW_ROWS, parameters) else ROUNDS, min(sample, n - n // FOLDS))


def _samples(labels: np.ndarray, rows: int, random: np.random.RandomState) -> list[np.ndarray]:
    """The positions for each refit of one round. Each cluster is dealt evenly among the folds."""
    dealt = np.lexsort((random.random(len(labels)), labels))
    kept = [np.delete(dealt, slice(fold, None, FOLDS)) for fold in range(FOLDS)]
    return [random.permutation(positions)[:rows] for positions in kept]


def _refit(x: np.ndarray, start: np.ndarray, whole: em.Mixture, shape: str, reg_covar: float) -> em.Mixture:
    """EM on these rows from the labels `start`, or from the centres of the `whole` fit if that is clearly likelier.

    k-means can miss a small or tight group that the fit found, which is no reason to doubt its rows. But those centres
    have seen the left-out rows, so they have to win by more than chance.
    """
    from scipy.spatial.distance import cdist

    k, d = whole.means.shape
    likelihood, mixture = em.fit_em(x, start, k, shape, reg_covar)
    # What fitting noise adds to a log-likelihood varies with the root of the parameters; EM also stops a little early.
    to_beat = likelihood + 3 * np.sqrt(em.parameter_count(k, d, shape)) / len(x) + 10 * em.TOLERANCE
    if em.expect(x, whole, shape)[1] > to_beat:
        likelihood, guided = em.fit_em(x, cdist(x, whole.means).argmin(axis=1), k, shape, reg_covar)
        if likelihood > to_beat:
            return guided
    return mixture


def probabilities(
    x: np.ndarray, labels: np.ndarray, whole: em.Mixture, shape: str, reg_covar: float, work: Plan, seed: int
) -> np.ndarray:
    """Each component's mean probability for each row (k x n), over the refits that left the row out.

    `x` is centred and has two rows or more. `whole` and `labels` are the fit of all of them.
    """
    from scipy.optimize import linear_sum_assignment

    k = len(whole.means)

    def judge(task: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        seen, start = task
        mixture = em.steadied(_refit(x[seen], start, whole, shape, reg_covar), len(seen), shape)
        shares = em.expect(x, mixture, shape)[0]
        overlap = (labels[seen] == np.arange(k)[:, None]) @ shares[:, seen].T
        shares[:, seen] = 0
        return shares[linear_sum_assignment(overlap, maximize=True)[1]]

    random, total = np.random.RandomState(seed), np.zeros((k, len(x)))
    for done in range(work.rounds):
        # k-means has threads of its own, so it stays outside ours.
        tasks = [
            (seen, lloyd(x[seen], min(k, len(seen)), STARTS, random)[0])
            for seen in _samples(labels, work.rows, random)
        ]
        for shares in in_parallel(judge, tasks, report=False):
            total += shares
        progress((done + 1) / work.rounds)
    return total / total.sum(axis=0)
