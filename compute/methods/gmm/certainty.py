"""The probabilities that a mixture reports: its own, or those checked on rows that were left out."""

from dataclasses import replace

import numpy as np

from clusterdeck.compute.engine.steps import need_memory, step
from clusterdeck.compute.geometry import mixture as em
from clusterdeck.compute.methods.gmm import left_out
from clusterdeck.compute.methods.gmm.fitting import fit, reg_covar, row_measures
from clusterdeck.compute.methods.method import Values
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space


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
    return replace(plain, confidence=shares[plain.labels, np.arange(len(x))], columns=row_measures(shares))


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
