"""A fitted preparation: all that was learnt from some rows, to transform any others in the same way."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from clusterdeck.compute.data.table import Table
from clusterdeck.compute.features.numbers import Numbers
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import listed, readable


class Encoder(Protocol):
    """What each kind of column is fitted to. Its fields are plain values and arrays."""

    @property
    def outputs(self) -> list[tuple[str, str]]:
        """The source column and the name of each column that `transform` gives."""

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """A typed frame's rows, as (rows, outputs)."""


@dataclass(frozen=True)
class FittedPreparation:
    encoders: tuple[Encoder, ...]
    kept: np.ndarray  # whether each of the encoders' outputs is used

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
        needed = {name: encoder for encoder in self.encoders for name, _ in encoder.outputs}
        if absent := [name for name in needed if name not in table.columns]:
            raise Problem(
                f"The new rows lack {listed(absent)}.", "They need every column that was clustered on."
            )
        frame = table.frame[list(needed)]
        for name, encoder in needed.items():  # a few new rows can be typed otherwise than the first were
            kind = table.columns[name].kind
            if not isinstance(encoder, Numbers):
                frame[name] = (
                    frame[name].map(readable, na_action="ignore") if kind == "number" else frame[name]
                )
            elif kind not in ("number", "empty"):
                raise Problem(
                    f"“{name}” held numbers, but in the new rows it does not.", "Check that column."
                )
        return np.hstack([encoder.transform(frame) for encoder in self.encoders])[:, self.kept]
