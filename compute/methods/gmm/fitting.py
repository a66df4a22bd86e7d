"""One mixture, fitted by EM as scikit-learn fits it."""

from dataclasses import replace

import numpy as np

from clusterdeck.compute.engine.steps import need_memory, step
from clusterdeck.compute.engine.threads import in_parallel
from clusterdeck.compute.geometry import mixture as em
from clusterdeck.compute.methods.kmeans import lloyd
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

STARTS = 5
SHAPES = ("full", "tied", "diag", "spherical")


def reg_covar(x: np.ndarray) -> float:
    """Added to every variance: scikit-learn's 1e-6 on standardised data, and in proportion on any other."""
    variances = x.var(axis=0)
    return (
        float(max(1e-6 * variances[variances > 0].min(), 1e-12 * variances.max()))
        if variances.any()
        else 1e-6
    )


@step("Starting the mixture", lambda space, k, seed: 0)
def starts(space: Space, k: int, seed: int) -> list[np.ndarray]:
    """The k-means starts that scikit-learn would draw, less those that repeat a partition."""
    random = np.random.RandomState(seed)
    found = [lloyd(space.x, k, 1, random)[0] for _ in range(STARTS)]
    return list({by_size(labels)[0].tobytes(): labels for labels in found}.values())


def _cost(space: Space, k: int, shape: str, seed: int) -> float:
    n, d = space.x.shape
    need_memory(24 * n * d + k * 8 * (8 * n + 20 * d * d * (shape == "full")), "The mixture")
    return 0.01 + k * (0.002 + n * (5e-7 + d * (d * 1e-9 if shape == "full" else 3e-8)))


def row_measures(probabilities: np.ndarray) -> dict[str, np.ndarray]:
    """Each row's entropy in bits and its probability for each component, from a k x n array with no zeros."""
    entropy = -(probabilities * np.log2(probabilities)).sum(axis=0)
    return {"entropy": entropy} | {
        f"probability_{c}": shares.astype(np.float32) for c, shares in enumerate(probabilities)
    }


@step("Fitting the mixture", _cost)
def fit(space: Space, k: int, shape: str, seed: int) -> Fit:
    """The best of several starts, with the mixture's own probabilities."""
    middle = space.x.mean(axis=0, dtype=np.float64)
    x, (n, d) = space.x - middle, space.x.shape
    added = reg_covar(x)
    runs = in_parallel(
        lambda labels: em.fit_em(x, labels, k, shape, added), starts(space, k, seed), report=False
    )
    best = max(runs, key=lambda run: run[0])[1]
    responsibilities, likelihood = em.expect(x, best, shape)
    labels, order = by_size(responsibilities.argmax(axis=0))
    used = len(order)
    order = np.append(order, np.setdiff1d(np.arange(k), order))
    responsibilities = responsibilities[order]
    best = replace(
        best,
        weights=best.weights[order],
        means=best.means[order] + middle,
        covariances=best.covariances[order],
    )

    free = em.parameter_count(k, d, shape)
    scores = {"bic": em.bic(likelihood, n, free), "aic": 2 * free - 2 * n * likelihood}
    collapsed = collapsed_components(x, best, shape, added)
    return Fit(
        labels,
        responsibilities.max(axis=0),
        {name: float(value) for name, value in scores.items()},
        {"converged": best.converged, "collapsed": bool(collapsed)},
        row_measures(responsibilities),
        _notes(k, shape, best.converged, collapsed, k - used),
        detail=best,
    )


def _notes(k: int, shape: str, converged: bool, collapsed: int, empty: int) -> list[Note]:
    """`collapsed` and `empty` count components."""
    notes = []
    if not converged:
        text = (
            f"The fit did not converge in {em.MAX_STEPS} steps. Try fewer components or a simpler covariance."
        )
        notes.append(Note(text, warning=True))
    if collapsed:
        text = (
            f"{counted(collapsed, 'component')} collapsed onto rows that share a value, which flatters BIC."
        )
        if shape == "tied":
            notes.append(Note(text, "Lower k", {"gmm.k": str(k - 1)}, warning=True))
        else:
            notes.append(Note(text, "Try tied covariance", {"gmm.covariance": "tied"}, warning=True))
    if empty:
        notes.append(Note(f"{counted(empty, 'component is', 'components are')} no row's first choice."))
    if k == 1:
        text = "One component holds every row. For more, raise k, or try a simpler covariance or PCA."
        notes.append(Note(text, "Try k = 2", {"gmm.k": "2"}, warning=True))
    return notes


def collapsed_components(x: np.ndarray, mixture: em.Mixture, shape: str, added: float) -> int:
    """Components with no spread in some direction in which the data as a whole has some."""

    def flat(covariances: np.ndarray) -> np.ndarray:
        spreads = np.linalg.eigvalsh(covariances) if covariances.ndim == 3 else covariances
        return (spreads < 1.01 * added).sum(axis=1)

    whole = em.maximise(x, np.ones((1, len(x))), shape, added)
    return int((flat(mixture.covariances) > flat(whole.covariances)).sum())


def sample(mixture: em.Mixture, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """New points, and the component that each came from."""
    random = np.random.default_rng(seed)
    counts = random.multinomial(count, mixture.weights)
    draws = [
        random.multivariate_normal(mixture.means[c], mixture.full(c), size, method="cholesky")
        for c, size in enumerate(counts)
    ]
    return np.vstack(draws), np.repeat(np.arange(len(counts)), counts)
