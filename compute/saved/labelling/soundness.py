"""The parts of a stored labeller: the name that each has in the files, and the shapes that it must have."""

from typing import Any

import numpy as np

from clusterdeck.compute.data.orders.plan import Measure, Plan
from clusterdeck.compute.data.reading.delimited import SEPARATORS
from clusterdeck.compute.data.table import MAX_COLUMNS, ReadOptions
from clusterdeck.compute.features.balance import Balance
from clusterdeck.compute.features.categories import Categories
from clusterdeck.compute.features.distances import Scaling
from clusterdeck.compute.features.fitted import FittedPreparation
from clusterdeck.compute.features.images import ImageEncoder
from clusterdeck.compute.features.numbers import Numbers
from clusterdeck.compute.features.places import Projection
from clusterdeck.compute.features.reduction import Reduction
from clusterdeck.compute.features.sentences import Sentences
from clusterdeck.compute.features.vectors import Embedding
from clusterdeck.compute.features.words import Words
from clusterdeck.compute.saved.labelling.components import Components
from clusterdeck.compute.saved.labelling.intake import Intake, Rolling
from clusterdeck.compute.saved.labelling.plain import require
from clusterdeck.compute.saved.labelling.reference import Reference
from clusterdeck.compute.saved.labelling.rules import Centres, Ovals, Rule
from clusterdeck.compute.saved.labelling.shifts import Summary

# These names, and those of the classes' fields, are part of the format. A field that is added needs a default.
ENCODERS: dict[str, type] = {
    "numbers": Numbers,
    "categories": Categories,
    "words": Words,
    "sentences": Sentences,
    "vectors": Embedding,
    "pictures": ImageEncoder,
    "counts": Reduction,
    "places": Projection,
    "distances": Scaling,
}
PARTS: dict[str, type] = ENCODERS | {
    "balance": Balance,
    "preparation": FittedPreparation,
    "reading": ReadOptions,
    "measure": Measure,
    "plan": Plan,
    "rolling": Rolling,
    "intake": Intake,
    "components": Components,
    "reference": Reference,
    "centres": Centres,
    "ovals": Ovals,
    "rule": Rule,
    "summary": Summary,
}
METRICS = ("euclidean", "manhattan", "cosine", "haversine", "precomputed")


def shaped(shape: tuple[int, ...], *arrays: np.ndarray, kind: str = "f") -> None:
    require(*(array.shape == shape and array.dtype.kind == kind for array in arrays))


def within(low: int, stop: int, *positions: Any) -> None:
    require(*(np.all((np.asarray(some) >= low) & (np.asarray(some) < stop)) for some in positions))


def _distinct(names: Any) -> int:
    require(0 < len(names) == len(set(names)))
    return len(names)


def _check_encoder(part: Any) -> None:
    require(getattr(part, "column", True), *getattr(part, "columns", ()))  # none is nameless
    match part:
        case Numbers(balance=balance):
            shaped((count := _distinct(part.columns),), part.centres, part.spreads)
            within(0, count, list(part.log_units), balance.flags, balance.codes, balance.pulled)
            require(part.medians.shape == (count,), part.spreads.all(), *part.answers.values())
            require(*part.log_units.values())
        case Categories():
            require(_distinct(part.levels), part.spread > 0)
        case Words():
            shaped((count := _distinct(part.vocabulary),), part.idf)
            if part.axes is not None:
                shaped((max(1, len(part.axes)), count), part.axes)
        case Sentences() | Embedding() | ImageEncoder():
            within(1, MAX_COLUMNS + 1, part.dims)
        case Reduction():
            shaped((count := max(1, len(part.variable)),), part.variable, kind="i")
            shaped((count,), part.middle, part.slopes)
            within(0, len(part.genes), part.variable)
            require(part.total >= 0)
            if part.axes is not None:
                shaped((count, part.axes.shape[1]), part.axes)
        case Projection():
            shaped((2,), part.centre)
            require(_distinct(part.columns) == 2)
        case Scaling():
            shaped((count := _distinct(part.columns),), part.means)
            shaped((count, part.weights.shape[1]), part.weights)


def check(part: Any) -> None:
    """Raises if a part's fields do not fit each other."""
    match part:
        case FittedPreparation(encoders=(first, *others)):
            require(type(first) in ENCODERS.values(), *(type(one) in (Numbers, Categories) for one in others))
            shaped((sum(len(encoder.outputs) for encoder in part.encoders),), part.kept, kind="b")
            require(part.kept.any())
        case FittedPreparation():
            require(part.encoders)
        case ReadOptions():
            require(part.separator in (None, *SEPARATORS), part.decimal in (None, "point", "comma"))
            require((part.skip or 0) >= 0)
        case Measure():
            require(part.of or part.how == "rows", *part.of)
        case Rolling():
            require(part.first in ("", "day", "month"))
        case Intake(preparation=preparation):
            within(0, len(preparation.numbers.columns) if preparation.numbers else 0, list(part.far_values))
            require(*(values.ndim == 1 for values in part.far_values.values()))
        case Reference():
            shaped((count := max(1, len(part.points)),), part.rows, part.labels, kind="i")
            shaped((count, part.points.shape[1]), part.points)
            within(-1, len(part.reaches) - 1, part.labels)
            require(part.metric in METRICS, part.reaches.ndim == 1, len(part.reaches))
        case Ovals(covariances=covariances):
            k, d = part.means.shape
            shaped((k,), part.weights)
            shaped((k, d, d)[: max(2, covariances.ndim)], covariances)
            spreads = (
                np.linalg.cholesky(covariances).diagonal(0, 1, 2) if covariances.ndim == 3 else covariances
            )
            require((part.weights > 0).all(), (spreads > 0).all())
        case Rule(model=model):
            shaped((k := max(1, len(model.means)), model.means.shape[1]), model.means)
            shaped((k,), part.heirs, kind="i")
            within(0, k, part.fitted)
        case Summary():
            shaped((count := len(part.features),), part.spreads)
            shaped((count,), part.shares, kind="b")
            shaped((len(part.means), count), part.counts, part.means, part.variances)
        case _:
            _check_encoder(part)
