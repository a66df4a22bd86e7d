"""A clustering's markers, and single genes' values, as cached steps."""

import numpy as np
import pandas as pd

from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.features.expression import Expression
from clusterdeck.compute.features.markers import of_clusters
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.scoring.fit import Fit


@step(
    "Finding markers", lambda expression, prep, call: 2 * expression.seconds() + call.get().clusters * 0.005
)
def markers(expression: Expression, prep: Preparation, call: Call[Fit]) -> pd.DataFrame:
    """A row for each marker of each cluster, best first."""
    found = dict(of_clusters(expression, prepared(prep).rows, call.get().labels))
    return pd.concat(found, names=["cluster", None]).reset_index("cluster").reset_index(drop=True)


def _reading(expression: Expression, *_: object) -> float:
    return expression.seconds() / 10


@step("Reading the gene", _reading)
def gene_values(expression: Expression, gene: str) -> np.ndarray:
    """One for each source row."""
    return expression.of_genes([expression.genes.index(gene)])[:, 0]


@step("Reading the genes", _reading)
def dots(
    expression: Expression, prep: Preparation, call: Call[Fit], genes: tuple[str, ...]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Clusters by genes: the mean, and the share of rows above zero."""
    values = expression.of_genes([expression.genes.index(gene) for gene in genes])[prepared(prep).rows]
    frame, labels = pd.DataFrame(values, columns=genes), call.get().labels
    return frame.groupby(labels).mean(), (frame > 0).groupby(labels).mean()
