"""From counts to coordinates: equal totals, logs, the variable genes, and their principal components."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.compute.data.needs import need_columns
from clusterdeck.compute.data.reading.annotated import MAIN
from clusterdeck.compute.data.table import Table, dense
from clusterdeck.compute.engine.steps import progress
from clusterdeck.compute.features.expression import Expression, gather, row_blocks, row_totals
from clusterdeck.compute.problem import Problem

VARIABLE = 2000  # genes, as in Seurat and scanpy
PEERS = 101  # genes of about the same mean, which show what noise alone gives
QUIET = 0.1  # added to a gene's noise variance, or the rarest genes would be magnified without bound
FEWEST, MOST = 10, 50  # components: the numbers in Seurat's tutorial and scanpy's default
FAINTEST = 0.2  # of the weights, so that one strong component does not leave only two directions


@dataclass(frozen=True)
class Reduction:
    matrix: str  # its key; empty for a table's own columns
    genes: list[str]
    total: float  # that each row is scaled to before the logarithm; 0 for neither
    variable: np.ndarray  # positions among the genes
    middle: np.ndarray  # these two have a value for each variable gene
    slopes: np.ndarray  # what a gene gains by depth alone, for each unit of log(a row's total / `total`)
    axes: np.ndarray | None  # (variable genes, components), or None to keep the genes themselves

    @classmethod
    def fit(
        cls, expression: Expression, matrix: str, rows: np.ndarray, components: int | None
    ) -> "Reduction":
        """Learn from these source rows. `components` is None for as many as the data bears, and 0 for no PCA."""
        _, mean, square = expression.moments(rows) / len(rows)
        variance, total = np.maximum(square - mean**2, 0), expression.usual_total
        if expression.state == "scaled":
            score = _shared_variance(expression, rows) if len(mean) > VARIABLE else variance
            noise = np.ones(len(mean))
        else:
            usual = _trend(variance, mean)
            score, noise = (variance - usual) / np.sqrt(usual + QUIET / 100), np.sqrt(usual + QUIET)
        variable = np.sort(np.argsort(-np.where(variance > 0, score, -np.inf), kind="stable")[:VARIABLE])
        depths = _depths(expression.totals[rows], total)
        # The trend only: a type's markers follow depth too if its cells are large, and must stay.
        slopes = _trend(_slopes(expression, rows, depths), mean)[variable]
        middle, noise, axes = mean[variable] - slopes * depths.mean(), noise[variable], None
        if components != 0:
            covariance = np.zeros((len(variable), len(variable)))
            for some, block in _with_values(depths, row_blocks(expression.values, rows, total)):
                centred = block[:, variable].toarray() - middle - np.outer(some, slopes)
                x = (centred / noise).astype(np.float32)
                covariance += x.T @ x / len(rows)
            axes = _axes(covariance, len(rows), components) / noise[:, None]
        return cls(matrix, list(expression.genes), total, variable, middle, slopes, axes)

    @property
    def outputs(self) -> list[tuple[str, str]]:
        if self.axes is None:
            return [("", self.genes[i]) for i in self.variable]
        return [("", f"PC{i + 1}") for i in range(self.axes.shape[1])]

    def transform(self, table: Table) -> np.ndarray:
        """Genes are matched by name, in a matrix or among the columns. Only the variable ones are needed."""
        if (matrix := table.matrices.get(self.matrix or MAIN)) and matrix.names:
            values, names = matrix.values, matrix.names
        else:
            numbers = {c.name for c in table.columns.values() if c.numeric}
            values, names = None, tuple(gene for gene in self.genes if gene in numbers)
        at = {name: i for i, name in enumerate(names)}
        needed = [self.genes[i] for i in self.variable]
        need_columns(needed, at, "They need every gene that was clustered on.")
        if values is None:
            values = gather(table, list(names))
        elif names != tuple(self.genes):  # genes that were not fitted must not enter the totals
            names = tuple(gene for gene in self.genes if gene in at)
            values, at = values[:, [at[name] for name in names]], {name: i for i, name in enumerate(names)}
        if self.total and values.min() < 0:
            raise Problem("The new rows hold negative values, so they are not counts.", "Give raw counts.")
        return self.of(values, np.arange(values.shape[0]), [at[gene] for gene in needed])

    def of(self, values: Any, rows: np.ndarray, variable: Any) -> np.ndarray:
        """Some rows of a matrix that has the variable genes at these positions."""
        parts = (block[:, variable] for block in row_blocks(values, rows, self.total))
        if self.axes is None:
            return np.vstack([part.toarray() for part in parts])
        x = np.vstack([part @ self.axes for part in parts]) - self.middle @ self.axes
        x -= np.outer(_depths(row_totals(values, rows), self.total), self.slopes @ self.axes)
        # A shallow cell lies nearer the middle than a deep one of its type, but in the same direction.
        return x / np.linalg.norm(x, axis=1, keepdims=True).clip(1e-300)


def _shared_variance(expression: Expression, rows: np.ndarray) -> np.ndarray:
    """Scaled genes all vary alike, so what counts is how much of that they share with others."""
    from sklearn.utils.extmath import randomized_svd

    x = dense(expression.values[rows[:: len(rows) // 2000 + 1]])
    _, sizes, axes = randomized_svd(x - x.mean(axis=0), 2 * FEWEST, random_state=0)
    return np.square(axes.T * sizes).sum(axis=1)


def _trend(values: np.ndarray, means: np.ndarray) -> np.ndarray:
    """For each gene, the median value among the genes of about its mean."""
    from scipy.ndimage import median_filter

    order, found = np.argsort(means, kind="stable"), np.empty(len(values))
    found[order] = median_filter(values[order], min(PEERS, len(values)), mode="reflect")
    return found


def _depths(totals: np.ndarray, total: float) -> np.ndarray:
    """The log of each row's total over the usual `total`. Zeros for rows that are not normalised."""
    return np.log(np.where(totals > 0, totals, total) / total) if total else np.zeros(len(totals))


def _with_values(values: np.ndarray, parts: Iterator[Any]) -> Iterator[tuple[np.ndarray, Any]]:
    """Each block of rows with those rows' values, reporting progress."""
    done = 0
    for block in parts:
        progress(done / len(values))
        yield values[done : (done := done + block.shape[0])], block


def _slopes(expression: Expression, rows: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Of each gene against depth. Equal totals leave some, since a shallow cell has more zeros."""
    if np.ptp(depths) < 1e-3:
        return np.zeros(len(expression.genes))
    centred = depths - depths.mean()
    parts = _with_values(centred, row_blocks(expression.values, rows, expression.usual_total))
    return sum(block.T @ some for some, block in parts) / (centred @ centred)


def _axes(covariance: np.ndarray, rows: int, components: int | None) -> np.ndarray:
    """The leading components, each at its weight. A number that was asked for is taken as it is."""
    from scipy.linalg import eigh

    genes = len(covariance)
    weights = (np.ones(components) if components else _weights(covariance, rows))[: min(genes, rows)]
    return eigh(covariance, subset_by_index=(genes - len(weights), genes - 1))[1][:, ::-1] * weights


def _weights(covariance: np.ndarray, rows: int) -> np.ndarray:
    """For each component worth keeping, the root of the share of its variance that noise could not give.

    It goes by the genes' correlations, where the most that independent genes reach is known (Marchenko-Pastur).
    """
    varies = covariance.diagonal() > 0
    spreads = np.sqrt(covariance.diagonal()[varies])
    sizes = np.linalg.eigvalsh(covariance[np.ix_(varies, varies)] / spreads / spreads[:, None])[::-1]
    noise = (1 + np.sqrt(len(sizes) / rows)) ** 2
    weights = np.sqrt(1 - noise / sizes[sizes > noise][:MOST]).clip(FAINTEST)
    return np.pad(weights, (0, max(0, FEWEST - len(weights))), constant_values=FAINTEST)
