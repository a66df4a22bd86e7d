"""Gaussian mixtures: each row has a probability of belonging to each of k components."""

import numpy as np

from clusterdeck.compute.methods.animation import Animation
from clusterdeck.compute.methods.gmm.animation import runs
from clusterdeck.compute.methods.gmm.certainty import with_certainty
from clusterdeck.compute.methods.gmm.fitting import (
    SHAPES,
    STARTS,
    collapsed_components,
    fit,
    reg_covar,
    sample,
    starts,
)
from clusterdeck.compute.methods.gmm.selection import best_k, curve, grid
from clusterdeck.compute.methods.method import Measure, Method, Values, at_most_rows, counts_to, k_within
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.settings.declarations import choice, count, number
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted, listed

__all__ = [
    "METHOD",
    "SHAPES",
    "best_k",
    "collapsed_components",
    "curve",
    "fit",
    "reg_covar",
    "resolve",
    "sample",
    "starts",
]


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
    """How many rows are unsure and, where k is auto, how it was chosen."""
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


def script(space: Space, values: Values) -> str:
    shape = f"covariance_type={values['covariance']!r}, reg_covar={reg_covar(space.x):.8g}"
    return f"""
        from sklearn.mixture import GaussianMixture
        model = GaussianMixture({values["k"]}, {shape}, n_init={STARTS}, random_state={values["seed"]})
        labels = model.fit_predict(X)
    """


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
    animation=Animation(runs),
)
