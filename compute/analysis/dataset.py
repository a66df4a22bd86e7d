"""The data of an analysis: its table, the columns' roles, and the prepared rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis.old_links import before_ordered_ratings
from clusterdeck.compute.analysis.settings import OF_METHODS, Settings
from clusterdeck.compute.data import roles, sources
from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.table import Column, ReadOptions, Table
from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.features import automatic, counts, genes_in_rows
from clusterdeck.compute.features.content import Content
from clusterdeck.compute.features.expression import Expression
from clusterdeck.compute.features.preparation import Preparation, Prepared, prepared
from clusterdeck.compute.features.recognition import allowed_encoders, content_of
from clusterdeck.compute.problem import Changes, Problem
from clusterdeck.compute.wording import readable


@dataclass(frozen=True)
class Dataset:
    """A *row* is numbered in the source table, and a *position* among the prepared rows. Both start at 0."""

    settings: Settings
    subset: Callable[[], Call[np.ndarray] | None]  # the rows to keep to; asked late, since it may need a fit

    @cached_property
    def source(self) -> sources.Source:
        given = self.settings
        options = ReadOptions(
            sheet=given.sheet or None,
            separator=given.separator,
            decimal=given.decimal,
            encoding=given.encoding or None,
            header=None if given.header is None else given.header == "yes",
            skip=given.skip,
            transpose=given.transpose == "yes",
        )
        read = sources.of_file(given.file, options) if given.file else sources.named(given.data, options)
        return sources.per(read, given.per, given.per_dates)

    @cached_property
    def table(self) -> Table:
        return sources.table(self.source)

    @cached_property
    def _chosen(self) -> Roles:
        # Whichever method is on show, so that all are compared on the same features.
        taken = {
            s.key: self.settings[s.key]
            for s in OF_METHODS
            if s.refers_to == "column" and self.settings[s.key]
        }
        return roles.assign(self.table, self.settings, taken)

    @cached_property
    def content(self) -> Content | None:
        """None for an ordinary table."""
        if (encoder := self.settings.encoder or "auto") not in (
            "auto",
            self.settings.own_encoder,
            *allowed_encoders(),
        ):
            raise Problem(
                f"A link cannot choose the model “{encoder[:80]}” here.",
                "The host can allow it in CLUSTERDECK_MODELS.",
                "encoder",
                {"encoder": None},
            )
        content = content_of(self.source, self._chosen, self.settings)
        if content and (both := [name for name in self._chosen.outcomes if name in content.columns]):
            what = f"“{both[0]}” cannot be both an outcome and what is clustered."
            raise Problem(what, "Take it out of one.", "outcomes", {"outcomes": None})
        return content

    @cached_property
    def expression(self) -> Expression | None:
        """The values of its genes, if it has any."""
        return counts.expressed(self.source, self.content)

    @cached_property
    def patterns(self) -> genes_in_rows.Patterns | None:
        """None unless the rows are genes, which decides `scale=auto` and the metric."""
        if self.content or not self.automatic:
            return None
        return genes_in_rows.recognise(self.source, self._chosen, self.settings)

    @cached_property
    def roles(self) -> Roles:
        chosen = self._chosen
        if self.content and self.content.alone:
            own = self.content.columns
            freed: dict[str, Any] = {role: "" for role in ("truth", "name") if getattr(chosen, role) in own}
            return replace(chosen, features=own, log=(), text="", vectors="", images="", caption="", **freed)
        if self.patterns:
            return replace(chosen, log=self.patterns.log if self.settings.log is None else chosen.log)
        if not self.automatic:
            return chosen
        features = self._columns(chosen.features)
        return replace(
            chosen,
            log=automatic.logs(features) if self.settings.log is None else chosen.log,
            missing=automatic.codes(features) if self.settings.missing is None else chosen.missing,
        )

    def _columns(self, names: tuple[str, ...]) -> list[Column]:
        """Those that are not the content's."""
        taken = set(self.content.columns if self.content else ())
        return [self.table.columns[name] for name in names if name not in taken]

    @property
    def ratings(self) -> list[Column]:
        """The features that hold ratings in words."""
        return [column for column in self._columns(self.roles.features) if column.answers]

    @property
    def ordered(self) -> bool:
        """Whether ratings keep their order."""
        return self.settings.ratings != "categories" and not before_ordered_ratings(self.settings)

    @property
    def asked_scale(self) -> str:
        """The setting `scale`. Lessons quote the built-in sets' results, so those are not `auto` unasked."""
        return self.settings.scale or ("auto" if self.source.file else "standard")

    @property
    def automatic(self) -> bool:
        """Whether the scaling is `auto`, which also decides `log` and `missing` unless they are given."""
        return self.asked_scale == "auto"

    @cached_property
    def scale(self) -> str:
        """The scaling in use; never `auto`."""
        if self.content and self.content.alone:
            return "none"
        if not self.automatic:
            return self.asked_scale
        if self.patterns:
            return "none"
        return automatic.scaling(self._columns(self.roles.features), self.roles.log, bool(self.content))

    @property
    def treatment(self) -> Changes:
        """The settings `log`, `missing` and `scale` that prepare the columns in this way with no `auto`."""
        given, chosen = self.settings, self.roles
        every = (
            len(chosen.log) == len(chosen.features) >= automatic.MANY and roles.ALL not in self.table.columns
        )
        log = [roles.ALL] if every else list(chosen.log)
        return {
            "log": log if log or given.log is not None else None,
            "missing": roles.written_codes(chosen.missing)
            if chosen.missing or given.missing is not None
            else None,
            "scale": self.scale,
        }

    @property
    def only_content(self) -> bool:
        return bool(self.content) and not self._columns(self.roles.features)

    @property
    def metric(self) -> str:
        if self.patterns:
            return "correlation"
        return self.settings.metric or (
            self.content.metric if self.content and self.only_content else "euclidean"
        )

    @cached_property
    def preparation(self) -> Preparation:
        given, chosen = self.settings, self.roles
        sample = given.sample if (given.sample or np.inf) < len(self.table.frame) else None
        return Preparation(
            source=self.source,
            features=chosen.features,
            content=self.content,
            log=chosen.log,
            missing=chosen.missing,
            unordered=() if self.ordered else tuple(column.name for column in self.ratings),
            scale=self.scale,
            cosine=self.metric == "cosine",
            correlation=self.metric == "correlation",
            sample=sample,
            seed=given.seed if sample else 0,
            subset=self.subset(),
        )

    @cached_property
    def prepared(self) -> Prepared:
        return prepared(self.preparation)

    def column(self, name: str) -> pd.Series:
        """A source column, for the prepared rows."""
        return self.table.frame[name].iloc[self.prepared.rows]

    def row_names(self, rows: np.ndarray) -> list[str]:
        """From the naming column, or else the rows' numbers."""
        if not self.roles.name:
            own = self.content.row_names if self.content else ()
            return [own[row] if own else str(row) for row in rows]
        names = self.table.frame[self.roles.name].iloc[rows]
        return [str(row) if pd.isna(name) else readable(name) for row, name in zip(rows, names, strict=True)]

    def position_of(self, row: int | None) -> int | None:
        """None if the row was left out."""
        rows = self.prepared.rows
        at = int(np.searchsorted(rows, row or 0))
        return at if at < len(rows) and rows[at] == row else None
