"""What sets each cluster apart from everyone else.

There are no p-values: the groups were found in these same values, so any test would call them different.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.compute.data.sources import table
from clusterdeck.compute.data.table import Column
from clusterdeck.compute.engine.steps import Call, need_memory, progress, step
from clusterdeck.compute.evaluate.effects import cohens_d, comparable, moments
from clusterdeck.compute.evaluate.rules import Rule, find_rule
from clusterdeck.compute.evaluate.thin_splits import thin_splits
from clusterdeck.compute.evaluate.worded_rules import in_words
from clusterdeck.compute.features.content import Description
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import amount

TRAITS, LEVELS, MEMBERS = 5, 4, 5
RULE_FEATURES, CATEGORY_COLUMNS = 15, 50
TELLING = 0.5  # the effect from which a column that was not clustered on is mentioned


@dataclass(frozen=True)
class Trait:
    column: str
    effect: float  # Cohen's d against everyone else
    own: float  # both in the column's own units
    rest: float
    average: str  # "mean", or "median" for a skewed column
    answer: str = ""  # for a rating, the middle answer here

    @property
    def sides(self) -> list[str]:
        """Here and elsewhere, as people read them."""
        if self.answer:
            return [f"{self.own:.1f} “{self.answer}”", f"{self.rest:.1f}"]
        return [amount(self.own, self.rest), amount(self.rest, self.own)]


@dataclass(frozen=True)
class Profile:
    cluster: int
    size: int
    effects: np.ndarray  # for every number feature
    traits: list[Trait]
    levels: list[tuple[str, str, float, float]]  # column, value, share here, share elsewhere
    facts: dict[str, str]  # in the content's own terms, by heading
    typical: list[int]  # source rows
    borderline: list[int]
    rule: Rule | None
    caveat: str  # says so if the cluster is only one column, or only the imputed rows


@step("Describing the clusters", lambda prep, call: len(prepared(prep).x) * 2e-5 if prep.content else 0)
def descriptions(prep: Preparation, call: Call[Fit]) -> dict[int, Description]:
    """By cluster, in the content's own terms. Empty for an ordinary table."""
    return prep.content.describe(prepared(prep).rows, call.get().labels) if prep.content else {}


def _cost(prep: Preparation, space: Space, fit: Call[Fit], clusters: tuple[int, ...], truth: str) -> float:
    data = prepared(prep)
    need_memory(
        len(prep.numeric) * (8 * len(table(prep.source).frame) + 16 * len(data.x)), "Describing the clusters"
    )
    return data.x.size * 5e-8 + len(clusters) * (0.008 + len(data.x) * 2e-6)


@step("Describing the clusters", _cost)
def describe(
    prep: Preparation, space: Space, call: Call[Fit], clusters: tuple[int, ...], truth: str
) -> list[Profile]:
    """A profile for each of `clusters`, where -1 is the noise. `truth` names the known labels, if there are any."""
    read, rows, fit, names = table(prep.source), prepared(prep).rows, call.get(), prep.numeric
    raw = np.asfortranarray(prep.numbers()[rows])  # it is read by column
    compared = comparable(raw, names, prep.log)
    everyone = moments(compared)
    categorical = [
        c.name for c in read.columns.values() if c.kind == "category" or c.name in (truth, *prep.unordered)
    ]
    categories = {
        name: column.iloc[rows].astype("category")
        for name, column in read.shown(categorical[:CATEGORY_COLUMNS]).items()
    }
    category_features = {name: column for name, column in categories.items() if name in prep.features}
    own_terms = descriptions(prep, call)

    least = 0 if set(names) <= set(prep.features) else TELLING
    caveats = thin_splits(prep, call)
    profiles: list[Profile] = []
    for cluster in clusters:
        progress(len(profiles) / len(clusters))
        inside = fit.labels == cluster
        alone = inside.all()
        effects = cohens_d(moments(compared[inside]), everyone)
        ranked = [
            i for i in np.argsort(-np.abs(effects), kind="stable")[:RULE_FEATURES] if abs(effects[i]) > least
        ]
        traits = [_trait(read.columns[names[i]], effects[i], raw[:, i], inside) for i in ranked[:TRAITS]]
        numbers = {names[i]: raw[:, i] for i in ranked}
        rule = None if alone or prep.content else find_rule(inside, numbers, category_features)
        rule = rule and in_words(rule, read.columns)
        levels = [] if alone else _levels(categories, inside)
        typical, borderline = (rows[positions].tolist() for positions in _members(space, fit, inside))
        profiles.append(
            Profile(
                cluster,
                int(inside.sum()),
                effects,
                traits,
                levels,
                own_terms.get(cluster, Description()).facts,
                typical,
                borderline,
                rule,
                caveats.get(cluster, ""),
            )
        )
    return profiles


def _trait(column: Column, effect: float, values: np.ndarray, inside: np.ndarray) -> Trait:
    """A skewed column is told by its medians, unless they point the other way than its effect."""
    sides = values[inside].astype(float), values[~inside].astype(float)
    own, rest = map(np.nanmedian, sides) if column.skewed or column.answers else (0, 0)
    if column.skewed and (own - rest) * effect > 0:
        return Trait(column.name, float(effect), float(own), float(rest), "median")
    answer = column.answer_near(float(own)) if column.answers else ""
    own, rest = map(np.nanmean, sides)
    return Trait(column.name, float(effect), float(own), float(rest), "mean", answer)


def _levels(categories: dict[str, pd.Series], inside: np.ndarray) -> list[tuple[str, str, float, float]]:
    """The values that are clearly more common `inside`, as in `Profile.levels`, the widest gap first."""
    found = []
    for name, column in categories.items():
        levels, codes, size = column.cat.categories, column.cat.codes.to_numpy().astype(int) + 1, inside.sum()
        here, every = (np.bincount(some, minlength=len(levels) + 1)[1:] for some in (codes[inside], codes))
        own, rest = here / size, (every - here) / (len(inside) - size)
        common = np.flatnonzero((own >= rest + 0.1) & (own >= 1.25 * rest) & (here > 1))
        found += [(name, levels[i], float(own[i]), float(rest[i])) for i in common]
    return sorted(found, key=lambda level: level[3] - level[2])[:LEVELS]


def _members(space: Space, fit: Fit, inside: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The most central of the firmest members, and the least firm of the others."""
    positions = np.flatnonzero(inside)
    away = space.off_centre(positions)
    firm = np.ones(len(positions)) if fit.confidence is None else np.nan_to_num(fit.confidence[positions])
    if fit.core is not None:
        firm = fit.core[positions].astype(float)
    typical = np.lexsort((away, firm < np.median(firm)))[: min(MEMBERS, (len(positions) + 1) // 2)]
    weakest = np.lexsort((-away, firm))
    return positions[typical], positions[weakest[~np.isin(weakest, typical)][:MEMBERS]]
