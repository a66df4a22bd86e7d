"""A table of the distances between its rows. Methods read the matrix; its classical scaling gives the points."""

from dataclasses import dataclass, field

import numpy as np

from clusterdeck.compute.data.needs import need_columns
from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.features.content import AFRESH, Content, Description, Encoded, left_open
from clusterdeck.compute.features.fitted import numbered
from clusterdeck.compute.features.square import ROUNDING, Square, mirrored, numbers, square
from clusterdeck.compute.geometry.matrix import classical_scaling
from clusterdeck.compute.problem import Changes, Note, Problem
from clusterdeck.compute.settings.common import Preparing
from clusterdeck.compute.wording import amount, counted, listed

MEMBERS = 12
AS_FEATURES: Changes = {"metric": "euclidean", "matrix": None, "scale": None}


@step("Reading the distances", lambda source, columns, top: len(columns) ** 2 * 5e-8)
def _matrix(source: Source, columns: tuple[str, ...], top: float | None) -> np.ndarray:
    values = mirrored(numbers(table(source), columns))
    values = values if top is None else top - values
    np.fill_diagonal(values, 0)
    if np.nanmin(values) < -ROUNDING * np.nanmax(values):
        what = f"Distances cannot be negative, but the table holds {amount(np.nanmin(values))}."
        raise Problem(what, "Take them as similarities.", "matrix", {"matrix": "similarities"})
    return np.maximum(values, 0, out=values)


@dataclass(frozen=True)
class Scaling:
    """Places a row by its distances to the fitted ones (Gower 1968)."""

    columns: tuple[str, ...]  # one for each fitted row
    top: float | None  # as in Distances
    means: np.ndarray  # of the squared distances to each
    weights: np.ndarray  # (columns, axes)

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return numbered(self.columns[0], self.weights.shape[1], "Axis")

    def transform(self, table: Table) -> np.ndarray:
        remedy = "Each needs its distance to every row that was clustered."
        need_columns(self.columns, table.columns, remedy)
        if np.isnan(values := numbers(table, self.columns)).any():
            raise Problem("The new rows have gaps.", remedy)
        return (self.means - np.square(values if self.top is None else self.top - values)) @ self.weights


def _incomplete(distances: np.ndarray) -> np.ndarray:
    """A mask of rows without which no pair is missing. Those with the most gaps go first."""
    gaps, out = np.isnan(distances), np.zeros(len(distances), bool)
    counts = gaps.sum(axis=1)
    while counts.max() > 0:
        row = counts.argmax()
        counts -= gaps[row]
        out[row], counts[row] = True, 0
    return out


@dataclass(frozen=True)
class Distances(Content):
    found: Square
    top: float | None  # for similarities: the value that stands for no distance
    name: str  # the column that names the rows, if one does
    guessed: bool = field(compare=False)  # whether only the values say what they mean

    metric = "precomputed"
    alone = True

    @property
    def recognised(self) -> Note:
        between = f"between its {len(self.columns):,} rows"
        if self.top is not None:
            text = f"The table holds similarities {between}. Each distance is {self.top:g} − the similarity."
            if self.guessed:
                return Note(text, "They are distances", {"matrix": "distances"}, warning=True)
        else:
            text = f"The table holds the distances {between}, and they are used as they are."
            if self.guessed and self.found.diagonal == "empty" and self.found.largest <= 1:
                text += " With no diagonal, they could also be similarities."
                return Note(text, "They are similarities", {"matrix": "similarities"}, warning=True)
        return Note(text, "Use the columns as features", AS_FEATURES)

    @property
    def settings(self) -> Changes:
        return {"matrix": "distances" if self.top is None else "similarities"}

    @property
    def row_names(self) -> tuple[str, ...]:
        return self.columns if table(self.source).how.header is not False else ()

    def among(self, rows: np.ndarray) -> np.ndarray:
        """The distances between these source rows, which are in rising order."""
        whole = _matrix(self.source, self.columns, self.top)
        return whole if len(rows) == len(whole) else whole[np.ix_(rows, rows)]

    def seconds(self) -> float:
        return len(self.columns) ** 2 * 3e-7

    def encode(self, rows: np.ndarray) -> Encoded:
        out = _incomplete(self.among(rows))
        points, means = classical_scaling(self.among(rows[~out]))
        x, sizes = np.zeros((len(rows), points.shape[1])), np.square(points).sum(axis=0)
        x[~out] = points
        columns = tuple(self.columns[row] for row in rows[~out])
        scaling = Scaling(columns, self.top, means, points / np.where(sizes > 0, 2 * sizes, 1))
        notes = []
        if unequal := self.found.unequal:
            text = f"For {counted(unequal, 'pair')} the two directions differ, so their mean was used."
            notes.append(Note(text, warning=not self.found.symmetric))
        if self.top is None and self.found.diagonal == "other":
            notes.append(Note("The diagonal is not zero. A row's distance to itself was taken as zero."))
        return Encoded(scaling, x, {"some of its distances are missing": out}, notes)

    def describe(self, rows: np.ndarray, labels: np.ndarray) -> dict[int, Description]:
        read, found = table(self.source), {}
        given = read.texts(self.name).fillna("").tolist() if self.name else self.row_names
        for cluster in range(labels.max() + 1):
            own = rows[labels == cluster]
            distances = self.among(own)
            away = distances[medoid := distances.sum(axis=1).argmin()]
            order = np.lexsort((np.arange(len(own)) != medoid, away))
            names = [(given and given[row]) or f"row {row}" for row in own[order]]
            facts = {"Medoid": names[0], "Members": listed(names, MEMBERS)}
            if len(own) > 1:
                mean = amount(away.sum() / (len(own) - 1))
                facts["Reach"] = f"{mean} from the medoid on average, {amount(away.max())} at most"
            found[cluster] = Description(f"around {names[0]}" if given and len(own) > 1 else "", facts)
        return found


def recognise(source: Source, roles: Roles, given: Preparing) -> Content | None:
    """Unasked, similarities are taken only from a triangle, whose columns could not be features."""
    asked = given.metric == "precomputed" or (given.matrix and not given.metric)
    if not (asked or left_open(roles, given)):
        return None
    if not (found := square(source)):
        if not asked:
            return None
        read = table(source)
        count = sum(column.kind == "number" for column in read.columns.values())
        shape = f"{counted(len(read.frame), 'row')} and {counted(count, 'column')} of numbers"
        what = f"A table of distances has a column for each of three or more rows, but this has {shape}."
        raise Problem(what, "Choose another distance.", "metric", {"metric": None, "matrix": None})
    meaning, columns = given.matrix or found.meaning, set(found.columns)
    if not asked:
        narrowed = columns & set(roles.ignored) or (given.features and columns != set(roles.features))
        if narrowed or not (found.symmetric and (meaning == "distances" or (meaning and found.triangle))):
            return None
    if not meaning:
        what = "The table is square, but its diagonal or its gaps fit neither distances nor similarities."
        raise Problem(what, "Say which they are, as in matrix=distances.", "metric", AS_FEATURES)
    top = max(found.largest, 1.0) if meaning == "similarities" else None
    name = "" if roles.name in columns else roles.name
    return Distances(source, found.columns, found, top, name, not given.matrix)


def offers(source: Source, roles: Roles) -> list[Note]:
    """For a matrix whose columns were taken as features."""
    if not (found := square(source)) or not found.meaning:
        return []
    if not found.symmetric and (found.diagonal == "other" or found.meaning != "distances"):
        return []
    what = "similarities or correlations" if found.meaning == "similarities" else "distances"
    text = f"This table looks like {what} between its rows, but each column was clustered as a feature."
    action = "Use them as distances" if found.meaning == "distances" else "Turn them into distances"
    return [Note(text, action, AFRESH | {"metric": "precomputed"}, warning=True)]
