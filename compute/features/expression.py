"""A matrix of rows by genes, read a block of rows at a time, so that it is never dense or copied whole."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import Matrix, Table, dense
from clusterdeck.compute.engine.steps import Recipe, step
from clusterdeck.compute.engine.threads import blocks

BLOCK = 8_000_000  # cells
HIGHEST_LOG = 30
PILED_UP = 0.02  # of the values that are not zero. With more at the very top, that is the end of a scale.

State = Literal["counts", "logs", "amounts", "scaled"]


@dataclass(frozen=True)
class Expression(Recipe):
    source: Source
    columns: tuple[str, ...]  # of the table, or else the key of one of its matrices
    normalise: bool = False

    @property
    def _stored(self) -> Matrix | None:
        return table(self.source).matrices.get(self.columns[0]) if len(self.columns) == 1 else None

    @property
    def genes(self) -> tuple[str, ...]:
        return stored.names if (stored := self._stored) else self.columns

    @property
    def values(self) -> Any:
        """As they were read: dense or CSR."""
        return stored.values if (stored := self._stored) else _gathered(self.source, self.columns)

    def seconds(self) -> float:
        """About how long one pass takes."""
        stored = self._stored
        return 3e-8 * (stored.values.size if stored else len(table(self.source).frame) * len(self.columns))

    @property
    def totals(self) -> np.ndarray:
        """Of each source row, before any normalising."""
        return _totals(Expression(self.source, self.columns))

    @property
    def state(self) -> State:
        """What was done to the values before they were read."""
        return _state(Expression(self.source, self.columns))

    @property
    def usual_total(self) -> float:
        """What each row's counts are scaled to; 0 if they are left alone."""
        totals = self.totals[self.totals > 0] if self.normalise else ()
        return float(np.median(totals)) if len(totals) else 0

    def moments(self, rows: np.ndarray) -> np.ndarray:
        """Each gene's count of values above zero, sum and sum of squares, over these source rows."""
        found = np.zeros((3, width := len(self.genes)))
        for block in row_blocks(self.values, rows, self.usual_total):
            weights = block.data > 0, block.data, np.square(block.data, dtype=float)
            found += [np.bincount(block.indices, weight, width) for weight in weights]
        return found

    def of_genes(self, genes: list[int]) -> np.ndarray:
        """(source rows, these few genes), dense."""
        values = dense(self.values[:, genes])
        if total := self.usual_total:
            return np.log1p(values * _factors(self.totals, total)[:, None])
        return values


def _factors(totals: np.ndarray, total: float) -> np.ndarray:
    return (total / np.where(totals > 0, totals, 1)).astype(np.float32)


def row_blocks(values: Any, rows: np.ndarray, total: float = 0) -> Iterator[Any]:
    """These rows as CSR arrays. With a `total`, each row is scaled to it and becomes log(1 + x)."""
    from scipy import sparse

    for some in blocks(len(rows), int(np.clip(BLOCK // values.shape[1], 1, 2000))):
        block = sparse.csr_array(values[rows[some]])
        if total:
            factors = _factors(block.sum(axis=1, dtype=float), total)
            block.data = np.log1p(block.data * np.repeat(factors, np.diff(block.indptr)))
        yield block


def row_totals(values: Any, rows: np.ndarray) -> np.ndarray:
    return np.concatenate([block.sum(axis=1, dtype=float) for block in row_blocks(values, rows)])


def gather(read: Table, columns: list[str]) -> Any:
    """Columns of numbers as one CSR array, with 0 for a gap."""
    from scipy import sparse

    size = max(1, BLOCK // len(read.frame))
    parts = (read.frame[columns[some]].to_numpy(np.float32) for some in blocks(len(columns), size))
    return sparse.hstack([sparse.csr_array(np.nan_to_num(part)) for part in parts], "csr")


@step("Gathering the counts", lambda source, columns: Expression(source, columns).seconds())
def _gathered(source: Source, columns: tuple[str, ...]) -> Any:
    return gather(table(source), list(columns))


@step("Adding up the counts", lambda expression: expression.seconds() / 10)
def _totals(expression: Expression) -> np.ndarray:
    return row_totals(expression.values, np.arange(expression.values.shape[0]))


@step("Looking at the values", lambda expression: expression.seconds() / 5)
def _state(expression: Expression) -> State:
    values = expression.values
    values = values if isinstance(values, np.ndarray) else values.data
    if values.min(initial=0) < 0:
        return "scaled"
    high, parts = values.max(initial=0), np.array_split(values, values.size // BLOCK + 1)
    if not all((part == part.round()).all() for part in parts):
        return "logs" if high <= HIGHEST_LOG else "amounts"
    at_the_top = sum(np.count_nonzero(part == high) for part in parts)
    return "counts" if at_the_top < PILED_UP * np.count_nonzero(values) else "amounts"


def expression_of(source: Source, key: str, normalise: bool | None = None) -> Expression:
    """One of a table's matrices. Unless told, it is normalised if it holds raw counts."""
    state = Expression(source, (key,)).state
    return Expression(source, (key,), state == "counts" if normalise is None else normalise)
