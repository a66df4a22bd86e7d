"""An embedding that comes with the table: a column of lists, a run of numbered columns, or an entry of `obsm`."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.data.reading.vectors import POINTS
from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import Table, dense
from clusterdeck.compute.features import counts, markers
from clusterdeck.compute.features.content import AFRESH, Content, Description, Encoded
from clusterdeck.compute.features.fitted import numbered
from clusterdeck.compute.features.topics import topics
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.settings.common import Preparing


@dataclass(frozen=True)
class Embedding:
    column: str
    dims: int
    unit_length: bool

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return numbered(self.column, self.dims)

    def transform(self, table: Table) -> np.ndarray:
        """A row with no vector is NaN."""
        matrix = table.matrices.get(self.column)
        if matrix is None or matrix.values.shape[1] != self.dims:
            what = (
                f"“{self.column}” held {self.dims:,} numbers for each row, but in the new rows it does not."
            )
            raise Problem(what, "Make their vectors with the same model.")
        x = np.array(dense(matrix.values))
        if self.unit_length:
            lengths = np.sqrt(np.einsum("ij,ij->i", x, x, dtype=np.float64))
            x /= np.where(lengths > 0, lengths, 1)[:, None]
        return x


@dataclass(frozen=True)
class Vectors(Content):
    """As they are, for a distance that heeds their length."""

    caption: str  # the column of text that describes its clusters, or empty

    @property
    def _dims(self) -> int:
        return table(self.source).matrices[self.columns[0]].values.shape[1]

    @property
    def recognised(self) -> Note:
        name = self.columns[0]
        text = f"“{name}” is an embedding of {self._dims:,} numbers for each row."
        if self.metric == "cosine":
            text += " It is clustered by direction, with cosine distance."
            return Note(text, "Use Euclidean distance", AFRESH | {"vectors": name, "metric": "euclidean"})
        return Note(text, "Use cosine distance", {"metric": None}) if self._dims > POINTS else Note(text)

    def seconds(self) -> float:
        return len(table(self.source).frame) * self._dims * 2e-8

    def encode(self, rows: np.ndarray) -> Encoded:
        embedding = Embedding(self.columns[0], self._dims, self.metric == "cosine")
        x = embedding.transform(table(self.source))[rows]
        reason = f"it has no vector of {self._dims:,} numbers"
        return Encoded(embedding, x, {reason: np.count_nonzero(~np.isfinite(x), axis=1) > 0})

    def describe(self, rows: np.ndarray, labels: np.ndarray) -> dict[int, Description]:
        if genes := counts.expressed(self.source, None):
            return markers.described(genes, rows, labels)
        return topics(self.source, self.caption, rows, labels) if self.caption else {}


@dataclass(frozen=True)
class Directions(Vectors):
    metric = "cosine"


def recognise(source: Source, roles: Roles, given: Preparing) -> Content | None:
    if not roles.vectors:
        return None
    flat = table(source).matrices[roles.vectors].values.shape[1] <= POINTS
    # Beside other features the metric is that of them all, and says nothing of the vectors' lengths.
    own_metric = given.metric and not roles.features
    kind = Directions if given.metric == "cosine" or not (own_metric or flat) else Vectors
    return kind(source, (roles.vectors,), roles.caption)
