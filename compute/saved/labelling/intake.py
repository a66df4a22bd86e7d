"""Taking in new rows as the old ones were: reading them, rolling them up, and saying which cannot be used."""

from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis.dataset import Dataset
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.orders import rollup
from clusterdeck.compute.data.orders.plan import Plan
from clusterdeck.compute.data.reading.annotated import MAIN
from clusterdeck.compute.data.table import ReadOptions, Table
from clusterdeck.compute.features.balance import FAR, NEAR
from clusterdeck.compute.features.categories import Categories
from clusterdeck.compute.features.counts import NO_COUNTS
from clusterdeck.compute.features.fitted import FittedPreparation
from clusterdeck.compute.features.images import ImageEncoder
from clusterdeck.compute.features.numbers import Numbers
from clusterdeck.compute.features.places import NOWHERE, Projection
from clusterdeck.compute.features.preparation import MOSTLY_MISSING, NO_DIRECTION, NO_PATTERN, imputed
from clusterdeck.compute.features.reduction import Reduction
from clusterdeck.compute.features.sentences import Sentences
from clusterdeck.compute.features.text import EMPTY
from clusterdeck.compute.features.words import Words
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import counted, listed

ALIKE = 1.5  # a far value within this factor of one that was seen is not unusual


@dataclass(frozen=True)
class Rolling:
    """What a `RolledUp` table keeps for other rows."""

    plan: Plan
    first: str
    today: float


@dataclass(frozen=True)
class Taken:
    """A new table's rows, prepared as the old ones were."""

    x: np.ndarray  # the usable rows, prepared
    rows: np.ndarray
    left_out: dict[str, np.ndarray]  # reason -> rows
    unknown: np.ndarray  # like x: where it stands for a gap or an unseen category
    far: np.ndarray  # whether each usable row has a value unlike any seen, which scaling has pulled in
    notes: list[str]


@dataclass(frozen=True)
class Intake:
    reading: ReadOptions  # the choices that were made by hand
    rolling: Rolling | None
    columns: tuple[str, ...]  # those that were clustered on
    preparation: FittedPreparation
    far_values: dict[int, np.ndarray]  # of each column that scaling pulls in: as they were before, in order

    @classmethod
    def of(cls, data: Dataset) -> "Intake":
        table, fitted, far = data.table, data.prepared.fitted, {}
        if fitted.numbers and fitted.numbers.balance.pulled:
            z = fitted.numbers.scaled(fitted.numbers.values(table)[data.prepared.rows])
            far = {i: np.unique(z[np.abs(z[:, i]) > NEAR, i]) for i in fitted.numbers.balance.pulled}
        rolling = (
            Rolling(table.plan, table.first, table.today) if isinstance(table, rollup.RolledUp) else None
        )
        columns = data.roles.clustered
        return cls(data.source.options, rolling, columns, fitted, far)

    def read(self, file: sources.File) -> tuple[sources.Source, Table]:
        """With the old file's reading choices if they give its columns, and else as any file is read."""
        source = sources.of_file(file, self.reading)
        # The sheet, and the lines above the table, are the first to differ from one month's file to the next.
        for options in dict.fromkeys(
            [self.reading, replace(self.reading, sheet=None, skip=None), ReadOptions()]
        ):
            with suppress(Problem):
                table = self._rolled(sources.table(tried := replace(source, options=options)))
                if {*table.columns, *table.matrices}.issuperset(self.columns):
                    return tried, table
        return source, self._rolled(sources.table(source))

    def _rolled(self, table: Table) -> Table:
        if not self.rolling:
            return table
        old = rollup.RolledUp(
            pd.DataFrame(), {}, lines=0, starts=np.empty(0), choices=(), **vars(self.rolling)
        )
        return rollup.alike(old, table, self.columns)

    def take(self, table: Table, directed: bool) -> Taken:
        """`directed` says that the distance is between directions, which a row of zeros lacks."""
        fitted, count = self.preparation, len(table.frame)
        blocks = fitted.blocks(table)
        x, numbers = fitted.joined(blocks), fitted.numbers
        values = numbers.values(table) if numbers else np.empty((count, 0))
        categories = [encoder for encoder in fitted.encoders if isinstance(encoder, Categories)]
        gaps = np.isnan(values).sum(axis=1) + sum(table.texts(c.column).isna().to_numpy() for c in categories)
        reasons = {MOSTLY_MISSING: gaps > (values.shape[1] + len(categories)) / 2}
        reasons |= _without_content(fitted.encoders[0], blocks[0], table)
        reasons["it has a value that is too large"] = ~(np.abs(x) < 1e30).all(axis=1)
        if fitted.correlation:
            reasons[NO_PATTERN] = ~x.any(axis=1)
        elif directed:
            reasons[NO_DIRECTION] = ~x.any(axis=1)
        usable, left_out = np.ones(count, bool), {}
        for reason, out in reasons.items():
            if (out & usable).any():
                left_out[reason], usable = np.flatnonzero(out & usable), usable & ~out
        rows = np.flatnonzero(usable)
        notes = [f"{counted(len(out), 'row')} left out: {reason}." for reason, out in left_out.items()]
        notes += imputed(values[rows], numbers.columns, "the old rows'") if numbers else []
        notes += [note for encoder in categories for note in _on_categories(encoder, table, rows)]
        unknown = [
            np.isnan(values)
            if encoder is numbers
            else np.broadcast_to(
                isinstance(encoder, Categories) & (block.max(axis=1, keepdims=True) == 0), block.shape
            )
            for encoder, block in zip(fitted.encoders, blocks, strict=True)
        ]
        return Taken(
            x[rows], rows, left_out, np.hstack(unknown)[:, fitted.kept][rows], self._far(values[rows]), notes
        )

    def _far(self, values: np.ndarray) -> np.ndarray:
        far = np.zeros(len(values), bool)
        if self.far_values and (numbers := self.preparation.numbers):
            z = numbers.scaled(values)
            for i, seen in self.far_values.items():
                rows = np.flatnonzero(np.abs(z[:, i]) > FAR)
                low, high = np.sort([z[rows, i] / ALIKE, z[rows, i] * ALIKE], axis=0)
                far[rows] |= np.searchsorted(seen, low) == np.searchsorted(seen, high)
        return far


def _without_content(encoder: object, x: np.ndarray, table: Table) -> dict[str, np.ndarray]:
    """By reason, the rows that the first encoder could make nothing of. It gave `x`."""
    if isinstance(encoder, Numbers | Categories):
        return {}
    if isinstance(encoder, Words | Sentences):
        empty = table.texts(encoder.column).isna().to_numpy()
        return {
            EMPTY: empty,
            "its text has no word that the old rows shared": np.count_nonzero(x, axis=1) == 0,
        }
    if isinstance(encoder, ImageEncoder):
        return {"its picture could not be read": np.count_nonzero(x, axis=1) == 0}
    if isinstance(encoder, Reduction):
        if (matrix := table.matrices.get(encoder.matrix or MAIN)) and matrix.names:
            filled = np.asarray((matrix.values != 0).sum(axis=1)).ravel()
        else:
            genes = table.frame[[gene for gene in encoder.genes if gene in table.columns]]
            filled = (genes.notna() & (genes != 0)).to_numpy().sum(axis=1)
        return {NO_COUNTS: filled == 0}
    return {NOWHERE if isinstance(encoder, Projection) else "it has no vector": np.isnan(x.sum(axis=1))}


def _on_categories(encoder: Categories, table: Table, rows: np.ndarray) -> list[str]:
    texts, notes = table.texts(encoder.column).iloc[rows], []
    if len(unseen := texts[encoder.codes(table)[rows] < 0].value_counts()):
        which = listed(f"{text[:40]} ({count:,})" for text, count in zip(unseen.index, unseen, strict=True))
        have = counted(unseen.sum(), "row has", "rows have")
        notes.append(
            f"In {encoder.column}, {have} an unseen category, which counts as none of the old: {which}."
        )
    if gaps := int(texts.isna().sum()):
        notes.append(f"{encoder.column} is missing in {counted(gaps, 'row')}.")
    return notes
