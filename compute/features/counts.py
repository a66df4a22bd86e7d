"""Cells by genes, or any other wide table of counts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.data.reading.annotated import MAIN, RAW
from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import Column
from clusterdeck.compute.features import genes_in_rows, markers
from clusterdeck.compute.features.automatic import MOST, WIDE
from clusterdeck.compute.features.content import AFRESH, Content, Description, Encoded, other_matrices
from clusterdeck.compute.features.expression import Expression, expression_of
from clusterdeck.compute.features.reduction import VARIABLE, Reduction
from clusterdeck.compute.problem import Changes, Note, Problem
from clusterdeck.compute.settings.common import Preparing
from clusterdeck.compute.wording import amount, counted

NO_COUNTS = "all its counts are zero"
STRAYS = 5  # columns of another kind, such as an age or a total, that a wide table may hold
SEEMS = {
    "counts": "raw counts",
    "logs": "normalised already",
    "scaled": "scaled already",
    "amounts": "neither raw counts nor logs",
}


@dataclass(frozen=True)
class Cells(Content):
    """A matrix with genes."""

    normalise: bool
    components: int | None  # as `Reduction.fit` takes it

    @property
    def expression(self) -> Expression:
        return Expression(self.source, self.columns, self.normalise)

    @property
    def recognised(self) -> Note:
        state = self.expression.state
        what = f"{self.columns[0]} holds {counted(len(self.expression.genes), 'gene')}"
        what += f", whose values seem to be {SEEMS[state]}."
        if self.normalise:
            return Note(f"{what} They were normalised.", "Do not normalise", {"counts": "no"})
        what += " They were left as they are."
        if state == "scaled":
            return Note(what)
        return Note(what, "Normalise as counts", {"counts": "yes"}, warning=state == "amounts")

    @property
    def settings(self) -> Changes:
        return {"counts": "yes" if self.normalise else "no"}

    def seconds(self) -> float:
        genes = min(len(self.expression.genes), VARIABLE)
        return 5 * self.expression.seconds() + genes**2 * (len(table(self.source).frame) + 10 * genes) * 3e-11

    def encode(self, rows: np.ndarray) -> Encoded:
        expression = self.expression
        empty = (expression.totals[rows] == 0) & (expression.state != "scaled")
        key, used = "" if self.alone else self.columns[0], rows if empty.all() else rows[~empty]
        fitted = Reduction.fit(expression, key, used, self.components)
        x = fitted.of(expression.values, rows, fitted.variable)
        return Encoded(fitted, x, {NO_COUNTS: empty}, [self._done(fitted), *self._remarks()])

    def _done(self, fitted: Reduction) -> Note:
        said = f"Each row was scaled to the median total, {amount(fitted.total)}, and became log(1 + x). "
        kept = f"The {len(fitted.variable):,} most variable" if len(fitted.genes) > VARIABLE else "All"
        kept += " columns" if self.alone else " genes"
        if fitted.axes is None:
            return Note(said * self.normalise + f"{kept} were clustered.")
        components = counted(fitted.axes.shape[1], "principal component")
        return Note(said * self.normalise + f"{kept} were reduced to {components}.")

    def _remarks(self) -> list[Note]:
        return other_matrices(table(self.source), self.columns[0])

    def describe(self, rows: np.ndarray, labels: np.ndarray) -> dict[int, Description]:
        return markers.described(expressed(self.source, self) or self.expression, rows, labels)


@dataclass(frozen=True)
class Counts(Cells):
    """A table's own columns."""

    alone = True

    @property
    def recognised(self) -> Note:
        text = f"{counted(len(self.columns), 'column')} were taken as counts, and normalised."
        return Note(text, "Use as plain numbers", AFRESH | {"counts": "no"})

    def _remarks(self) -> list[Note]:
        read = table(self.source)
        gaps = sum(read.columns[name].gaps for name in self.columns)
        notes = [Note(f"{counted(gaps, 'missing count')} imputed with 0.")] * bool(gaps)
        if genes_in_rows.named_so(read):
            text = "The rows seem to be genes, so genes were clustered, and not samples or cells."
            flip: Changes = {"read.transpose": "no" if read.how.transpose else "yes"}
            notes.append(Note(text, "Cluster the columns", flip, warning=True))
        return notes


def expressed(source: Source, content: Content | None) -> Expression | None:
    """The values that markers and colours come from, whatever is clustered. None if the table has no genes."""
    matrices = table(source).matrices
    if RAW in matrices and matrices[RAW].names:
        return expression_of(source, RAW)
    if isinstance(content, Cells):
        return content.expression
    return expression_of(source, MAIN) if MAIN in matrices and matrices[MAIN].names else None


def _look_like_counts(columns: Sequence[Column]) -> bool:
    """Counts trail off upwards, each column as far as it happens to. Pixels, ratings and flags share a ceiling."""
    if len(columns) < WIDE:
        return False
    low, median, high = np.array([(c.low, c.median, c.high) for c in columns]).T
    highs = np.sort(high)[::-1]
    one_top = np.unique(high, return_counts=True)[1].max() >= 0.8 * len(columns)
    ceiling = highs[len(highs) // 4] > 0.8 * highs[STRAYS]
    return bool(np.mean(high - median > 1.5 * (median - low)) > 0.5 and not one_top and not ceiling)


def _of_a_table(source: Source, roles: Roles, given: Preparing) -> tuple[str, ...]:
    """The features to take as counts."""
    treated = given.scale not in (None, "auto") or given.log or given.metric == "correlation"
    if given.counts == "no" or (treated and not given.counts):
        return ()
    columns = table(source).columns
    features = [columns[name] for name in roles.features]
    amounts = [c for c in features if c.kind == "number" and c.low >= 0]
    whole = [column for column in amounts if column.discrete]
    mostly_whole = len(whole) >= MOST * len(features)
    if not given.counts:
        return tuple(c.name for c in whole) if mostly_whole and _look_like_counts(whole) else ()
    if len(amounts) < max(2, len(features) / 2):
        raise _no_counts("The features")
    return tuple(column.name for column in (whole if mostly_whole else amounts))


def _no_counts(what: str) -> Problem:
    remedy = "Counts are two or more columns of numbers, none of them negative."
    return Problem(f"{what} cannot be taken as counts.", remedy, "counts", {"counts": None})


def recognise(source: Source, roles: Roles, given: Preparing) -> Content | None:
    # Correlation is between the genes' own values, so it takes no PCA.
    components = 0 if given.metric == "correlation" else given.components
    if not roles.content:
        columns = _of_a_table(source, roles, given)
        return Counts(source, columns, True, components) if columns else None
    if not (roles.vectors and table(source).matrices[roles.vectors].names):
        return None
    expression = expression_of(source, roles.vectors, {"yes": True, "no": False}.get(given.counts or ""))
    if expression.normalise and expression.state == "scaled":
        raise _no_counts(roles.vectors)
    return Cells(source, expression.columns, expression.normalise, components)
