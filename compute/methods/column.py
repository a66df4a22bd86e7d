"""The user's own labels as the clustering, to be described, compared and judged like any other."""

import numpy as np
import pandas as pd

from clusterdeck.compute.data.sources import table
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.features.preparation import prepared
from clusterdeck.compute.methods.method import Method, Values
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.scoring.fit import Fit, by_size
from clusterdeck.compute.settings.declarations import text
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import readable


def resolve(space: Space, values: Values) -> Values:
    """With no name given: clusters from another tool, or else known labels."""
    preparation = space.preparation
    columns = table(preparation.source).columns
    features = set(preparation.features)
    unused = [column for column in columns.values() if column.name not in features]
    found = (column.name for hint in ("clusters", "labels") for column in unused if column.hint == hint)
    if not (name := values["name"] or next(found, "")):
        raise Problem("No column looks like labels.", "Choose the one that holds them.", "column.name")
    column, rows = columns[name], len(table(preparation.source).frame)
    if not column.discrete or column.distinct == rows - column.gaps > 2:
        what = f"“{name}” holds {'a different value in each row' if column.discrete else 'fractions'}, not labels."
        raise Problem(what, "Choose a column of names or whole numbers that repeat.", "column.name")
    return {"name": name}


@step("Reading the labels", lambda space, name: len(space) * 1e-7)
def fit(space: Space, name: str) -> Fit:
    """Empty cells and -1 are noise. Clusters are numbered by size, as ever, and named after their labels."""
    cells = table(space.preparation.source).frame[name].iloc[prepared(space.preparation).rows]
    codes, levels = pd.factorize(cells.mask(cells.isin([-1, "-1"])))
    labels, order = by_size(codes)
    texts = [readable(level) for level in levels[order]]
    # Beside our own numbers, a bare 3 would be taken for one of them.
    names = tuple(f"{name} {text}" if text.lstrip("-").isdigit() else text for text in texts)
    notes = [] if np.any(labels >= 0) else [Note(f"No row has a label in {name}.", warning=True)]
    return Fit(labels, notes=notes, names=names)


METHOD = Method(
    name="column",
    title="Your own labels",
    about="A column of the table is the clustering.",
    settings=(
        text("column.name", "Column", "Empty cells and -1 are noise. It is no feature.", refers_to="column"),
    ),
    main=("name",),
    resolve=resolve,
    fit=lambda space, values: fit.call(space, values["name"]),
    on_subsample=None,
)
