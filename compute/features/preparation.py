"""From a table to the numbers that are clustered, with an account of every row and column."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import FEW_VALUES
from clusterdeck.compute.engine.steps import Call, Recipe, need_memory, step
from clusterdeck.compute.features.categories import MAX_CATEGORIES, Categories
from clusterdeck.compute.features.content import Content
from clusterdeck.compute.features.correlation import centred
from clusterdeck.compute.features.fitted import Encoder, FittedPreparation
from clusterdeck.compute.features.numbers import Codes, Numbers, as_matrix
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.wording import counted, listed, percent

TIED_COLUMNS = 6  # in more, even ratings seldom repeat a whole row
UNSAMPLED = "not in the sample"
MOSTLY_MISSING = "most of its values are missing"
NO_PATTERN = "all its values are equal, so it has no pattern to correlate"
NO_DIRECTION = "all its values are zero, so it has no direction under cosine distance"
CONTENT_SHARE = 0.9  # of the squared distance, under `scale=balanced`


@dataclass(frozen=True, kw_only=True)
class Preparation(Recipe):
    """What to prepare, and how."""

    source: Source
    features: tuple[str, ...]
    content: Content | None
    log: tuple[str, ...]
    missing: Codes
    unordered: tuple[str, ...] = ()  # ratings to take as categories
    scale: str
    cosine: bool
    correlation: bool = False
    sample: int | None
    seed: int  # 0 where nothing is random
    subset: Call[np.ndarray] | None = None  # the source rows to keep to

    @property
    def numeric(self) -> list[str]:
        """The columns of numbers that describe clusters: the features or, for a lone content, those beside it."""
        columns = table(self.source).columns
        if self.content and (self.content.alone or not self.features):
            taken = set(self.content.columns)
            return [
                c.name
                for c in columns.values()
                if c.kind == "number" and c.role == "feature" and not c.reason and c.name not in taken
            ]
        return [
            name for name in self.features if columns[name].kind == "number" and name not in self.unordered
        ]

    @property
    def plain(self) -> list[str]:
        """The features that are not the content's to encode."""
        taken = set(self.content.columns if self.content else ())
        return [name for name in self.features if name not in taken]

    def numbers(self) -> np.ndarray:
        """The `numeric` columns of all source rows, in their own units."""
        return as_matrix(table(self.source).frame, self.numeric, self.missing)


@dataclass(frozen=True)
class Prepared:
    x: np.ndarray  # (positions, dims)
    rows: np.ndarray  # the source row of each position
    fitted: FittedPreparation
    left_out: dict[str, np.ndarray]  # reason -> source rows
    shares: dict[str, float]  # each source column's share of the squared distance
    notes: list[Note]

    @cached_property
    def dims(self) -> list[str]:
        """The name of each column of x."""
        return [name for _, name in self.fitted.outputs]


class _Rows:
    """The source rows that are still in, and by reason those that are not. Under two is a Problem."""

    def __init__(self, count: int):
        self.kept = np.arange(count)
        self.left_out: dict[str, np.ndarray] = {}
        self.drop(np.zeros(count, bool), "")

    def drop(self, out: Any, reason: str) -> None:
        """`out` is a mask over the rows that are still in."""
        if out.any():
            self.left_out[reason], self.kept = self.kept[out], self.kept[~out]
        if len(self.kept) < 2:
            why = "".join(
                f" {counted(len(rows), 'row')} left out: {why}." for why, rows in self.left_out.items()
            )
            what = f"There {'is only one row' if len(self.kept) else 'are no rows'} to cluster.{why}"
            raise Problem(what, "Clustering needs at least two: check the file and the features.")


def _cost(prep: Preparation) -> float:
    read = table(prep.source)
    rows, columns = len(read.frame), [read.columns[name] for name in prep.plain]
    kept = min(prep.sample or rows, rows)
    width = sum(1 if one.kind == "number" else min(one.distinct, MAX_CATEGORIES) for one in columns)
    cell = 4 if (read.frame.dtypes == np.float32).any() else 8  # bytes
    need_memory(cell * (rows * len(columns) + 3 * kept * width) + 200 * kept, "Preparing the columns")
    own = prep.content.seconds() if prep.content else 0
    return own + rows * (1.5e-6 + len(prep.features) * 2e-8) + kept * width * 3e-8


@step("Preparing the columns", _cost)
def prepared(prep: Preparation) -> Prepared:
    """Choose the rows, fit an encoder for each kind of column, and transform."""
    if not prep.features and not prep.content:
        raise Problem("No column is set to be clustered on.", "Choose features on the Data page.", "features")
    read = table(prep.source)
    numbers = set(prep.numeric)
    numeric = [name for name in prep.plain if name in numbers]
    others = [name for name in prep.plain if name not in numbers]
    x, frame = as_matrix(read.frame, numeric, prep.missing), read.shown(others)
    rows = _usable(prep, np.isnan(x).sum(axis=1) + frame.isna().to_numpy().sum(axis=1))

    notes: list[Note] = []
    blocks: list[tuple[Encoder, np.ndarray]] = []
    if prep.content:
        encoded, usable = prep.content.encode(rows.kept), np.ones(len(rows.kept), bool)
        for reason, out in encoded.unusable.items():
            rows.drop(out[usable], reason)
            usable &= ~out
        blocks.append((encoded.encoder, encoded.x if usable.all() else encoded.x[usable]))
        notes += encoded.notes
    if numeric:
        x = x if len(rows.kept) == len(x) else x[rows.kept]
        notes += map(Note, imputed(x, numeric, "the column's"))
        answers = {name: read.columns[name].answers for name in numeric if name in read.words}
        blocks.append((Numbers.fit(x, numeric, prep.missing, prep.log, prep.scale, answers), x))
    if others:
        blocks += [Categories.fit(frame[name].iloc[rows.kept], prep.scale) for name in others]
        like = "a yes/no column" if prep.scale == "balanced" else "one column"
        notes.append(Note(f"Encoded as categories, each weighing as {like}: {listed(others)}."))
    encoders, arrays = zip(*blocks, strict=True)
    weight = _content_weight(arrays) if prep.content and prep.scale == "balanced" else 1.0
    arrays = (arrays[0] * weight, *arrays[1:]) if weight != 1 else arrays
    x = np.hstack(arrays) if len(arrays) > 1 else arrays[0]

    # A constant column adds nothing to a distance, but it does turn an angle.
    varies = np.ptp(x, axis=0) > 0
    kept = varies | prep.cosine | prep.correlation | bool(prep.content) | (not varies.any())
    fitted = FittedPreparation(encoders, kept, weight, prep.correlation)
    x = x if fitted.kept.all() else x[:, fitted.kept]
    if prep.correlation:
        flat = ~(x := centred(x)).any(axis=1)
        rows.drop(flat, NO_PATTERN)
        x = x[~flat]
    if prep.cosine:
        zero = ~x.any(axis=1)
        rows.drop(zero, NO_DIRECTION)
        x = x[~zero]
    x = np.ascontiguousarray(x)
    owners = [column for column, _ in fitted.outputs]
    spread = pd.Series(x.var(axis=0, dtype=np.float64)).groupby(owners, sort=False).sum()
    shares = (spread / (spread.sum() or 1)).to_dict()
    return Prepared(x, rows.kept, fitted, rows.left_out, shares, notes + _oddities(x, prep, shares))


def _usable(prep: Preparation, gaps: np.ndarray) -> _Rows:
    """`gaps` counts each source row's missing features."""
    rows = _Rows(len(gaps))
    if prep.subset:
        rows.drop(~np.isin(rows.kept, prep.subset.get()), "outside the explored part")
    rows.drop(gaps[rows.kept] > len(prep.plain) / 2, MOSTLY_MISSING)
    if prep.sample and prep.sample < len(rows.kept):
        chosen = np.random.default_rng(prep.seed).choice(len(rows.kept), prep.sample, replace=False)
        rows.drop(~np.isin(np.arange(len(rows.kept)), chosen), UNSAMPLED)
    return rows


def _content_weight(blocks: tuple[np.ndarray, ...]) -> float:
    """What the first block is multiplied by, so that the columns added to a content cannot displace it."""
    if len(blocks) == 1:
        return 1.0
    own, *others = (float(block.var(axis=0).sum()) for block in blocks)
    return (
        float(np.sqrt(CONTENT_SHARE / (1 - CONTENT_SHARE) * sum(others) / own))
        if own and sum(others)
        else 1.0
    )


def imputed(x: np.ndarray, names: list[str], whose: str) -> list[str]:
    """A sentence on the gaps in these columns, if they have any. `whose` median fills them."""
    if not (counts := np.isnan(x).sum(axis=0)).any():
        return []
    where = listed(f"{names[c]} ({counts[c]:,})" for c in np.flatnonzero(counts))
    return [f"{counted(counts.sum(), 'missing value')} imputed with {whose} median: {where}."]


def _oddities(x: np.ndarray, prep: Preparation, shares: dict[str, float]) -> list[Note]:
    notes = []
    if copies := len(x) - len(distinct_rows(x)[0]):
        notes.append(
            Note(
                f"{counted(copies, 'row is a duplicate', 'rows are duplicates')} of an earlier row. All were kept."
            )
        )
    few = x.shape[1] <= TIED_COLUMNS and not prep.content
    if len(x) >= 30 and few and all(len(np.unique(column[:5000])) <= FEW_VALUES for column in x.T):
        text = "Every column takes only a few values, so many distances tie. Clusters can then depend on row order."
        notes.append(Note(text, warning=True))
    top = max(shares, key=shares.__getitem__)
    if len(shares) > 2 and not prep.content and shares[top] > 0.8 and prep.scale != "standard":
        text = f"{top} makes up {percent(shares[top])} of the distance between rows."
        notes.append(Note(text, "Standardise", {"scale": "standard"}, warning=True))
    return notes
