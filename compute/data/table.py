"""A table as it was read: typed cells, and what each column seems to be."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

from clusterdeck.compute.wording import readable

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from clusterdeck.compute.data.pictures import Picture

MAX_BYTES = 500_000_000
MAX_ROWS = 1_000_000
MAX_COLUMNS = 50_000
MAX_CELLS = 200_000_000
FEW_VALUES = 7  # the most that a column of codes or ratings has

Kind = Literal["number", "category", "text", "date", "empty", "vector", "image"]
# What a column that is no feature seems to hold: known labels, or another tool's clusters or map.
Hint = Literal["", "labels", "clusters", "map"]
Role = Literal["feature", "name", "truth", "outcome", "describe", "text", "vectors", "images"]
Answers = tuple[tuple[str, float], ...]  # each way of writing a rating with its number, lowest first
CONTENT_ROLES: tuple[Role, ...] = ("text", "vectors", "images")  # each is also the key of its setting


@dataclass(frozen=True)
class ReadOptions:
    """How to read a file. None leaves the choice to the reader."""

    sheet: str | None = None
    separator: str | None = None  # comma, semicolon, tab, pipe or space
    decimal: str | None = None  # point or comma
    encoding: str | None = None
    header: bool | None = None
    skip: int | None = None  # rows above the table
    transpose: bool = False


@dataclass(frozen=True)
class Column:
    name: str
    kind: Kind
    role: Role  # the default; settings can overrule it
    reason: str  # why it is no feature, as in "it looks like an id"; empty for a feature
    gaps: int
    distinct: int
    histogram: tuple[int, ...]  # up to 12 bins of a number, or the counts of the commonest values
    skewed: bool = False
    missing_code: float | None = None  # a value such as -999 that seems to stand for "unknown"
    discrete: bool = True  # whether it holds no fractions
    hint: Hint = ""
    evident_code: bool = False  # whether `missing_code` can hardly be a real value
    heavy_tailed: bool = False  # skewed amounts whose large values are many times the usual one
    low: float = 0  # these four are of a number's values other than `missing_code`
    median: float = 0
    high: float = 0
    spread: float = 0  # about the standard deviation
    answers: Answers = ()  # of a rating in words, which is a column of numbers
    question: str = ""  # the file's longer wording of the name

    @property
    def numeric(self) -> bool:
        """Whether it can be taken as numbers, which a column of nothing but gaps can too."""
        return self.kind in ("number", "empty")

    @property
    def order(self) -> list[str]:
        """A rating's answers from the lowest number to the highest, each in one spelling."""
        return list({code: answer for answer, code in reversed(self.answers)}.values())[::-1]

    def answer_near(self, value: float) -> str:
        """A rating's answer that is nearest to a number, such as a mean."""
        return min(self.answers, key=lambda one: abs(one[1] - value))[0]


@dataclass(frozen=True)
class Matrix:
    """Many numbers for each row, kept beside the frame: a column of lists, or a matrix of an AnnData."""

    values: Any  # (rows, width), dense or CSR; a row of NaN has no value
    names: tuple[str, ...] = ()  # of its columns, such as genes; none for an embedding


@dataclass(frozen=True)
class Table:
    """Number columns are floats with NaN for gaps; all others are trimmed strings, with NaN for gaps."""

    frame: pd.DataFrame
    columns: dict[str, Column]
    how: ReadOptions = ReadOptions()  # with the reader's choices filled in
    notes: tuple[str, ...] = ()
    matrices: dict[str, Matrix] = field(default_factory=dict)  # by the name that `vectors` takes
    pictures: Sequence[Picture] = ()  # one for each row, or none
    words: dict[str, pd.Series] = field(default_factory=dict)  # ratings' cells; `frame` has their numbers
    prose: tuple[str, ...] = ()  # the columns of sentences or phrases, the longest first

    def shown(self, names: Iterable[str] | None = None) -> pd.DataFrame:
        """These columns, or all, as people should see them: with ratings in their words."""
        part = self.frame.copy(deep=False) if names is None else self.frame[list(names)]
        for name in self.words.keys() & part.columns:
            part[name] = self.words[name]
        return part

    def texts(self, name: str) -> pd.Series:
        """A column as strings with NaN for gaps, even if it was typed as numbers, as a few new rows can be."""
        column = self.words.get(name, self.frame[name])
        return column.map(readable, na_action="ignore").astype("str") if column.dtype.kind == "f" else column


def dense(values: Any) -> np.ndarray:
    """A matrix's values, or a part of them, as an array. One that is dense already is not copied."""
    return values.toarray() if hasattr(values, "toarray") else values


def holds(column: pd.Series, value: float) -> np.ndarray:
    """A mask of the cells that are this number in the column's own precision: -999.9 is another one in float32."""
    return column.to_numpy() == float(value)
