"""The segment table: which columns it has, and their figures for each cluster."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.data.reading.roles import IS_ID, IS_METADATA, IS_NAME
from clusterdeck.compute.data.roles import columns_in, known
from clusterdeck.compute.evaluate import contrasts
from clusterdeck.compute.evaluate.amounts import amounts
from clusterdeck.compute.evaluate.profiles import CATEGORY_COLUMNS, descriptions
from clusterdeck.compute.evaluate.tallies import ALL, Tally, tallies
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import amount, listed, percent, separator

COLUMNS, BESIDE, TOTALS = 6, 2, 2  # unless the user chooses: features, other columns, and shares of totals
TELLING = 0.1  # the share of its variance from which a column that was not clustered on is shown
MOST = 100  # columns of one kind
LOOKED_AT = 2000  # columns, in the search for amounts


def figure(value: float, share: bool, spread: float = np.nan) -> str:
    """A share, or a mean. Means of one column get the same decimals from its standard deviation, `spread`."""
    if np.isnan(value):
        return "–"
    if share:
        return percent(value) if value >= 0 else f"{value:.1%}"
    if not 1e-5 < spread < 1e13:
        return amount(value)
    digits = max(0, 1 - int(np.floor(np.log10(spread))))
    return f"{round(value, digits) + 0.0:{separator(value - spread, value + spread)}.{digits}f}"


@dataclass(frozen=True)
class Segments:
    analysis: Analysis

    @cached_property
    def _labels(self) -> tuple[str, ...]:
        """The columns that count as categories, even if they hold numbers."""
        data = self.analysis.data
        coded = (c.name for c in data.table.columns.values() if c.hint == "clusters" or c.reason == IS_ID)
        named = filter(None, (data.roles.truth, *data.roles.reserved, *coded))
        return tuple(name for name in named if name not in data.roles.features)

    @cached_property
    def ranked(self) -> contrasts.Ranked:
        """The features, the outcomes, and other columns that can describe a cluster."""
        data, roles = self.analysis.data, self.analysis.data.roles
        prep = data.preparation
        taken = {*prep.numeric, *(data.content.columns if data.content else ()), roles.name, *roles.reserved}
        beside = [
            c.name
            for c in data.table.columns.values()
            if c.kind in ("category", "number")
            and c.name not in taken
            and c.hint != "map"
            and c.reason not in (IS_ID, IS_METADATA, IS_NAME)
        ]
        others = [*prep.plain, *roles.outcomes, roles.truth, *beside[:CATEGORY_COLUMNS]]
        return contrasts.Ranked(
            prep, tuple(c for c in dict.fromkeys(others) if c and c not in taken), self._labels
        )

    def _tallies(self, names: tuple[str, ...], key: str) -> list[Tally]:
        if len(names) > MOST:
            raise Problem(f"{key} can name {MOST} columns.", "Choose fewer.", key, {key: None})
        return list(
            tallies(
                self.analysis.data.preparation, self.analysis.clustering.call, names, self._labels
            ).values()
        )

    def of_column(self, name: str, key: str) -> Tally:
        """`key` is the setting that names it."""
        return self._tallies((known(self.analysis.data.table, name, key),), key)[0]

    @cached_property
    def outcomes(self) -> list[Tally]:
        return self._tallies(self.analysis.data.roles.outcomes, "outcomes")

    @cached_property
    def columns(self) -> list[Tally]:
        """The user's choice; or else the most telling features, the known labels and what else differs much."""
        data, given, key = self.analysis.data, self.analysis.settings.segment_columns, "segments.columns"
        roles = data.roles
        if given is not None:
            return self._tallies(
                tuple(c for c in columns_in(data.table, given, key) if c not in roles.outcomes), key
            )
        found, defining = contrasts.telling(self.ranked, self.analysis.clustering.call)
        found = found.drop([*roles.outcomes, roles.truth], errors="ignore")
        used = found.index.isin(roles.features)
        # What defines a small cluster explains little of the whole, and would otherwise not be shown.
        features = list(dict.fromkeys([*defining, *found.index[used][:COLUMNS]]))
        features = [] if data.table.pictures else features  # one pixel says nothing
        beside = list(found.index[~used & (found >= TELLING)][: BESIDE if features else COLUMNS // 2])
        truth = [roles.truth] if roles.truth and roles.truth not in roles.outcomes else []
        beside = (truth + beside)[: max(BESIDE, len(beside))]
        return self._tallies((*features[: COLUMNS - len(beside) // 2], *beside), key)

    @cached_property
    def totals(self) -> list[Tally]:
        """The columns for which each cluster's share of the sum is given."""
        data, given, key = self.analysis.data, self.analysis.settings.segment_totals, "segments.totals"
        if given is None:
            outcomes = amounts(data.table, list(data.roles.outcomes))
            others = [name for name in list(data.table.columns)[:LOOKED_AT] if name not in self._labels]
            names = tuple(dict.fromkeys(outcomes + amounts(data.table, others)))[: max(TOTALS, len(outcomes))]
            return [tally for tally in self._tallies(names, key) if tally.adds_up]
        found = self._tallies(columns_in(data.table, given, key), key)
        if unfit := [tally.column.name for tally in found if not tally.adds_up]:
            what = f"{listed(unfit)} cannot be shared out: that takes numbers that are mostly above zero."
            raise Problem(what, "Choose amounts, such as spend.", key, {key: None})
        return found

    @cached_property
    def sizes(self) -> pd.Series:
        """Rows, on the index of a tally."""
        fit = self.analysis.clustering.fit
        counts = [*fit.sizes.tolist(), *[fit.noise] * bool(fit.noise), len(fit.labels)]
        return pd.Series(counts, pd.Index([*fit.groups, ALL], object))

    @cached_property
    def sortable(self) -> dict[str, pd.Series]:
        """By column of the table, its means or else its shares of the total."""
        means = {t.column.name: t.means for t in (*self.outcomes, *self.columns) if t.kind != "category"}
        return means | {t.column.name: t.totals for t in self.totals if t.column.name not in means}

    @cached_property
    def ordered(self) -> list[int]:
        """The groups, the highest on `segments.sort` first, or else the largest. Noise is last."""
        fit, name = self.analysis.clustering.fit, self.analysis.settings.segment_sort
        if not name or name not in self.sortable:
            return fit.groups
        values = self.sortable[name].loc[list(range(fit.clusters))].to_numpy(float)
        return np.argsort(-values, kind="stable").tolist() + [-1] * bool(fit.noise)

    @cached_property
    def facts(self) -> tuple[str, dict[int, str]]:
        """For text, cells and the like: the heading of what each cluster is about, and that by cluster."""
        found = descriptions(self.analysis.data.preparation, self.analysis.clustering.call)
        heading = next((heading for one in found.values() for heading in one.facts), "")
        return heading, {cluster: one.facts.get(heading, "") for cluster, one in found.items()}

    def name(self, group: int | str) -> str:
        return "All" if group == ALL else self.analysis.names.of(int(group))

    def sentence(self, cluster: int) -> str:
        """As in "21% of rows, 51% of spend, Response 29% (15% overall)"."""
        parts = [f"{percent(self.sizes[cluster] / self.sizes[ALL])} of rows"]
        parts += [f"{figure(t.totals[cluster], True)} of {t.column.name}" for t in self.totals[:1]]
        for tally in (tally for tally in self.outcomes[:3] if tally.known[cluster]):
            name, rate = tally.column.name, tally.kind == "rate"
            if tally.kind == "category":
                value, share = tally.commonest[cluster][0]
                parts.append(f"{name} is “{value[:60]}” for {percent(share)}")
            else:
                here, overall = (figure(tally.means[group], rate, tally.spread) for group in (cluster, ALL))
                parts.append(f"{'' if rate else 'average '}{name} {here} ({overall} overall)")
        return ", ".join(parts)

    @property
    def leader(self) -> int | None:
        """The cluster that is highest on the first outcome, or else holds most of the first total."""
        measured = [
            tally.means.where(tally.known >= min(20, tally.known[ALL] / 50)) for tally in self.outcomes
        ]
        measured += [tally.totals for tally in self.totals]
        clusters = list(range(self.analysis.clustering.fit.clusters))
        found = (values.loc[clusters].dropna() for values in measured)
        return next((int(values.idxmax()) for values in found if len(values) > 1), None)

    @property
    def gaps(self) -> str:
        """What the figures leave out; empty if nothing."""
        every = (*self.outcomes, *self.columns, *self.totals)
        counts = {tally.column.name: self.sizes[ALL] - tally.known[ALL] for tally in every}
        found = [f"{name[:40]} ({count:,})" for name, count in counts.items() if count]
        return f"Gaps are left out: {listed(found, 3)}." if found else ""
