"""What the rows are, where that is more than a few columns: texts, vectors, images, cells, places or distances.

Each kind has one file, with a `recognise` function and a subclass of `Content`.
"""

from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np

from clusterdeck.compute.data.reading.vectors import POINTS
from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source
from clusterdeck.compute.data.table import CONTENT_ROLES, Table
from clusterdeck.compute.engine.steps import Recipe
from clusterdeck.compute.features.fitted import Encoder
from clusterdeck.compute.problem import Changes, Note
from clusterdeck.compute.settings.common import Preparing

# Clears all that says what is clustered and how. A shared link has it written out, and it would not fit another kind.
AFRESH: Changes = dict.fromkeys(
    (
        *("features", "include", "ignore", *CONTENT_ROLES, "encoder", "counts", "matrix"),
        *("log", "scale", "metric", "space", "pca.components"),
    )
)


@dataclass(frozen=True)
class Encoded:
    encoder: Encoder  # does the same to the rows of any other table
    x: np.ndarray  # (rows asked for, dims)
    unusable: dict[str, np.ndarray] = field(default_factory=dict)  # reason -> a mask of rows to leave out
    notes: list[Note] = field(default_factory=list)


@dataclass(frozen=True)
class Description:
    """A cluster in its content's own terms."""

    name: str = ""  # short: it stands until the user gives one
    facts: dict[str, str] = field(default_factory=dict)  # for its card and the profiles file, by heading


@dataclass(frozen=True)
class Content(Recipe):
    source: Source
    columns: tuple[str, ...]  # the columns, or the matrix, that it turns into numbers

    metric: ClassVar[str] = "euclidean"  # unless another is asked for
    alone: ClassVar[bool] = False  # whether its columns are the features, and no other can join them

    @property
    def recognised(self) -> Note:
        """What the columns were taken to be, with the settings that take them otherwise."""
        raise NotImplementedError

    @property
    def settings(self) -> Changes:
        """What a link must say, beside the roles and the metric, to have it treated in this way."""
        return {}

    @property
    def row_names(self) -> tuple[str, ...]:
        """For all source rows, if it can name them where no column does."""
        return ()

    def seconds(self) -> float:
        """About how long `encode` takes, the steps that it calls not counted."""
        return 0

    def encode(self, rows: np.ndarray) -> Encoded:
        """Fit to these source rows, and turn them into numbers."""
        raise NotImplementedError

    def describe(self, rows: np.ndarray, labels: np.ndarray) -> dict[int, Description]:
        """By cluster, given the cluster of each of these source rows. Noise is -1."""
        return {}


def left_open(roles: Roles, given: Preparing) -> bool:
    """False if the settings already say how columns of numbers become distances, or that something else does."""
    return not (given.metric or given.log or roles.content) and given.scale in (None, "auto", "none")


def other_matrices(read: Table, used: str) -> list[Note]:
    """An offer of each embedding, or matrix of genes, other than the one in use."""
    return [
        Note(
            f"{key} holds {width:,} {'genes' if matrix.names else 'numbers for each row'}.",
            f"Cluster on {key}",
            AFRESH | {"vectors": key},
        )
        for key, matrix in read.matrices.items()
        if key != used and (width := matrix.values.shape[1]) > POINTS
    ]
