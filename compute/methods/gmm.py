"""Gaussian mixtures: each row has a probability of belonging to each of k components."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from clusterdeck.compute.engine.steps import need_memory, progress, step
from clusterdeck.compute.engine.threads import in_parallel
from clusterdeck.compute.geometry import mixture as em
from clusterdeck.compute.methods import left_out
from clusterdeck.compute.methods.animation import Animation, Frame
from clusterdeck.compute.methods.kmeans import lloyd
from clusterdeck.compute.methods.method import (
    Measure,
    Method,
    Values,
    at_most_rows,
    counts_to,
    k_within,
)
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.scoring.sweeps import Grid, knee
from clusterdeck.compute.settings.declarations import choice, count, number
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted, listed

STARTS = 5
SHAPES = ("full", "tied", "diag", "spherical")
USUAL_K, FARTHER_K = 12, 20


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


def _columns(probabilities: np.ndarray) -> dict[str, np.ndarray]:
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
    notes = []
    if not best.converged:
        text = (
            f"The fit did not converge in {em.MAX_STEPS} steps. Try fewer components or a simpler covariance."
        )
        notes.append(Note(text, warning=True))
    if collapsed:
        text = (
            f"{counted(collapsed, 'component')} collapsed onto rows that share a value, which flatters BIC."
        )
        simpler = (
            ("Try tied covariance", {"gmm.covariance": "tied"})
            if shape != "tied"
            else ("Lower k", {"gmm.k": str(k - 1)})
        )
        notes.append(Note(text, simpler[0], dict(simpler[1]), warning=True))
    if used < k:
        notes.append(Note(f"{counted(k - used, 'component is', 'components are')} no row's first choice."))
    if k == 1:
        text = "One component holds every row. For more, raise k, or try a simpler covariance or PCA."
        notes.append(Note(text, "Try k = 2", {"gmm.k": "2"}, warning=True))
    flags = {"converged": best.converged, "collapsed": bool(collapsed)}
    return Fit(
        labels,
        responsibilities.max(axis=0),
        {name: float(value) for name, value in scores.items()},
        flags,
        _columns(responsibilities),
        notes,
        detail=best,
    )


def _check_cost(space: Space, k: int, shape: str, seed: int, work: left_out.Plan) -> float:
    n, d = space.x.shape
    need_memory(24 * n * d + k * 8 * (12 * n + 20 * d * d * (shape == "full")), "Checking the mixture")
    ovals = {"full": k, "tied": 1}.get(shape, 0)
    one_pass = k * (1.5e-8 + d * 6e-10) + ovals * d * d * 1.2e-11  # over one row
    return work.rounds * left_out.FOLDS * (0.007 + (25 * work.rows + n) * one_pass)


@step("Checking how certain the mixture is", _check_cost)
def checked(space: Space, k: int, shape: str, seed: int, work: left_out.Plan) -> Fit:
    """The fit, with probabilities from refits that left each row out.

    A row's confidence is the probability of its own cluster, which the refits may not put first.
    """
    plain, middle = fit(space, k, shape, seed), space.x.mean(axis=0, dtype=np.float64)
    x, whole = space.x - middle, replace(plain.detail, means=plain.detail.means - middle)
    shares = left_out.probabilities(x, plain.labels, whole, shape, reg_covar(x), work, seed)
    return replace(plain, confidence=shares[plain.labels, np.arange(len(x))], columns=_columns(shares))


def with_certainty(space: Space, values: Values, plain: Fit) -> Fit:
    """The fit of these resolved values, with the probabilities that `certainty` asks for."""
    k, shape, d = values["k"], values["covariance"], space.x.shape[1]
    if k == 1:
        return plain
    if values.get("certainty") != "fitted":
        work = left_out.plan(plain.sizes, em.parameter_count(k, d, shape))
        return checked(space, k, shape, values["seed"], work)
    if d < 10 or (np.asarray(plain.confidence) > 0.99).mean() <= 0.95:
        return plain
    text = f"In {d} dimensions fitted probabilities saturate near 0 and 1, so they overstate how certain rows are."
    return replace(plain, notes=[*plain.notes, Note(text, "Check them", {"gmm.certainty": "checked"})])


def collapsed_components(x: np.ndarray, mixture: em.Mixture, shape: str, added: float) -> int:
    """Components with no spread in some direction in which the data as a whole has some."""

    def flat(covariances: np.ndarray) -> np.ndarray:
        spreads = np.linalg.eigvalsh(covariances) if covariances.ndim == 3 else covariances
        return (spreads < 1.01 * added).sum(axis=1)

    whole = em.maximise(x, np.ones((1, len(x))), shape, added)
    return int((flat(mixture.covariances) > flat(whole.covariances)).sum())


def _calls(space: Space, values: Values, shape: str, most: int = USUAL_K) -> tuple:
    most = min(values["max_k"] or most, max(2, len(space) // 2))
    return tuple(fit.call(space, k, shape, values["seed"]) for k in range(1, most + 1))


@step(
    "Comparing mixtures by BIC", lambda fits: sum(_cost(*call.args) for call in fits), parts=lambda fits: fits
)
def criteria(fits: tuple) -> list[dict]:
    rows = []
    for call in fits:
        rows.append({"k": call.args[1]} | call.get().scores | call.get().flags)
        progress(len(rows) / len(fits))
    return rows


def best_k(rows: list[dict]) -> tuple[int, bool]:
    """The sound k with the lowest BIC, or the bend of the curve if BIC is still falling at its edge."""
    sound = [row for row in rows if not row["collapsed"]] or rows[:1]
    best = min(sound, key=lambda row: row["bic"])
    if best is not rows[-1] or len(sound) < 4:
        return best["k"], False
    return sound[knee(np.array([row["bic"] for row in sound]))]["k"], True


def curve(space: Space, values: Values, shape: str) -> list[dict]:
    rows = criteria(_calls(space, values, shape))
    return criteria(_calls(space, values, shape, FARTHER_K)) if best_k(rows)[1] else rows


def resolve(space: Space, values: Values) -> Values:
    if not space.flat:
        what = (
            "A Gaussian mixture fits ovals in a plane, and these places cover too much of the globe for one."
        )
        raise Problem(what, "Use another method, or explore inside one region.", "method", {"method": "auto"})
    k = values["k"] or best_k(curve(space, values, values["covariance"]))[0]
    return {
        "k": at_most_rows(space, k, "gmm.k"),
        "covariance": values["covariance"],
        "threshold": values["threshold"],
        "certainty": values["certainty"],
    }


def advice(space: Space, values: Values) -> list[Note]:
    resolved = resolve(space, values)
    plain = fit(space, resolved["k"], resolved["covariance"], values["seed"])
    unsure = np.asarray(with_certainty(space, values | resolved, plain).confidence) < values["threshold"]
    notes = [
        Note(f"{counted(unsure.sum(), 'row has', 'rows have')} a confidence under {values['threshold']:g}.")
    ]
    if values["k"]:
        return notes
    rows = curve(space, values, values["covariance"])
    if best_k(rows)[1]:
        text = f"BIC is still falling at k = {len(rows)}, the edge of the sweep, so k was taken where its curve bends."
        notes.append(Note(text, warning=True))
    if skipped := [row["k"] for row in rows if row["collapsed"]]:
        notes.append(Note(f"Auto passed over k = {listed(skipped)}, where a component collapsed."))
    return notes


def sample(mixture: em.Mixture, count: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """New points, and the component that each came from."""
    random = np.random.default_rng(seed)
    counts = random.multinomial(count, mixture.weights)
    draws = [
        random.multivariate_normal(mixture.means[c], mixture.full(c), size, method="cholesky")
        for c, size in enumerate(counts)
    ]
    return np.vstack(draws), np.repeat(np.arange(len(counts)), counts)


def grid(space: Space, values: Values) -> Grid:
    ks = tuple(range(1, len(_calls(space, values, "full")) + 1))
    return Grid(
        space, "k", ks, sum((_calls(space, values, shape) for shape in SHAPES), ()), "covariance", SHAPES
    )


def script(space: Space, values: Values) -> str:
    shape = f"covariance_type={values['covariance']!r}, reg_covar={reg_covar(space.x):.8g}"
    return f"""
        from sklearn.mixture import GaussianMixture
        model = GaussianMixture({values["k"]}, {shape}, n_init={STARTS}, random_state={values["seed"]})
        labels = model.fit_predict(X)
    """


def _frames(space: Space, k: int, shape: str, start: np.ndarray) -> Iterator[Frame]:
    middle = space.x.mean(axis=0)
    x = space.x - middle
    for done, (_, mixture) in enumerate(em.ascent(x, start, k, shape, reg_covar(x))):
        responsibilities, likelihood = em.expect(x, mixture, shape)
        text = (
            "Points are shared out by probability, and each oval refits its share."
            if done
            else "The first ovals come from k-means."
        )
        text += f" Mean log-likelihood {likelihood:.3f}." + " It has stopped rising." * mixture.converged
        shapes = [mixture.full(c) for c in range(k)]
        yield Frame(
            text,
            responsibilities.argmax(axis=0),
            responsibilities.max(axis=0) < 0.9,
            [],
            mixture.means + middle,
            shapes,
        )


def _runs(space: Space, values: Values) -> list[list[Frame]]:
    k = values["k"]
    return [
        list(_frames(space, k, values["covariance"], start)) for start in starts(space, k, values["seed"])
    ]


METHOD = Method(
    name="gmm",
    title="Gaussian mixture",
    about="Overlapping oval groups, with a probability for each row.",
    page="/gmm",
    settings=(
        count("gmm.k", "Components (k)", "Auto takes the suggested mixture, or else the lowest BIC.", 1, 100),
        choice(
            "gmm.covariance",
            "Covariance",
            "Any oval, one shared, upright, or round.",
            *SHAPES[:3],
            "spherical:Sphere",
        ),
        number(
            "gmm.threshold",
            "Certain from",
            "Rows under it are ambiguous.",
            0,
            1,
            0.9,
            stops=tuple(value / 100 for value in range(30, 101)),
        ),
        choice(
            "gmm.certainty",
            "Probabilities",
            "Checked on rows left out of the fit, or the mixture's own, which are too sure in many dimensions.",
            "checked",
            "fitted",
        ),
        count("gmm.max_k", "Sweep up to k", "The largest k that is tried.", 2, 50),
        choice("gmm.criterion", "Criterion", "BIC charges more for each parameter.", "bic:BIC", "aic:AIC"),
        count(
            "gmm.draw",
            "New points",
            "Sampled from the fitted mixture.",
            0,
            5000,
            0,
            stops=(0, 50, 100, 200, 500, 1000, 2000),
        ),
    ),
    main=("k", "covariance"),
    resolve=resolve,
    fit=lambda space, values: fit.call(space, values["k"], values["covariance"], values["seed"]),
    finish=with_certainty,
    euclidean_only=lambda values: (
        "A Gaussian mixture models the coordinates themselves, and has no other distance."
    ),
    advice=advice,
    grid=grid,
    script=script,
    flat=True,
    on_subsample=k_within,
    stops={"k": counts_to(20)},
    measures={"entropy": Measure(None, "high"), "probability": Measure()},
    animation=Animation(_runs),
)
