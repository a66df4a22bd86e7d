"""A fitted preparation: all that was learnt from some rows, to transform any others in the same way."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from clusterdeck.compute.data.needs import need_columns
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.features.correlation import centred
from clusterdeck.compute.features.numbers import Numbers


def numbered(column: str, count: int, stem: str = "") -> list[tuple[str, str]]:
    """The `outputs` of an encoder that makes many columns of one. They are named after it, or after `stem`."""
    return [(column, f"{stem or column} {i + 1}") for i in range(count)]


class Encoder(Protocol):
    """What each kind of column is fitted to. Its fields are plain values and arrays."""

    @property
    def outputs(self) -> list[tuple[str, str]]:
        """The source column, or "" for a mix of many, and the name of each column that `transform` gives."""

    def transform(self, table: Table) -> np.ndarray:
        """Every row of a table, as (rows, outputs). Raises a Problem if a column holds something else."""


@dataclass(frozen=True)
class FittedPreparation:
    encoders: tuple[Encoder, ...]
    kept: np.ndarray  # whether each of the encoders' outputs is used
    weight: float = 1  # of the first encoder's outputs
    correlation: bool = False  # whether each row is then centred

    @property
    def outputs(self) -> list[tuple[str, str]]:
        """The source column and the name of each prepared column."""
        every = (output for encoder in self.encoders for output in encoder.outputs)
        return [output for output, kept in zip(every, self.kept, strict=True) if kept]

    @property
    def numbers(self) -> Numbers | None:
        """The encoder of the number columns, if there are any."""
        return next((encoder for encoder in self.encoders if isinstance(encoder, Numbers)), None)

    def transform(self, table: Table) -> np.ndarray:
        """Every row of a table, as (rows, outputs). Its columns may come in any order, among others."""
        return self.joined(self.blocks(table))

    def blocks(self, table: Table) -> list[np.ndarray]:
        """What each encoder makes of a table."""
        needed = dict.fromkeys(name for encoder in self.encoders for name, _ in encoder.outputs if name)
        need_columns(
            needed, {*table.columns, *table.matrices}, "They need every column that was clustered on."
        )
        return [encoder.transform(table) for encoder in self.encoders]

    def joined(self, blocks: list[np.ndarray]) -> np.ndarray:
        first, *others = blocks
        x = np.hstack([first * self.weight, *others])[:, self.kept]
        return centred(x) if self.correlation else x
