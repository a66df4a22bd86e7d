"""All columns ranked by how far they set groups of rows apart. A category counts as a 0/1 column for each value."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from clusterdeck.compute.data.sources import table
from clusterdeck.compute.engine.steps import Call, Recipe, step
from clusterdeck.compute.evaluate.effects import cohens_d, comparable, moments
from clusterdeck.compute.evaluate.tallies import cells_of, is_flag
from clusterdeck.compute.features.categories import MAX_CATEGORIES
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.scoring.fit import Fit

MOST_CELLS = 2_000_000  # clusters times columns. Clusters beyond it, the smallest, are taken together.
FEWEST_CLUSTERS = 20


@dataclass(frozen=True)
class Ranked(Recipe):
    """The columns to rank: the preparation's numeric ones, and `others`."""

    prep: Preparation
    others: tuple[str, ...]
    labels: tuple[str, ...]  # as `cells_of` takes them

    @property
    def seconds(self) -> float:
        return len(prepared(self.prep).rows) * (len(self.prep.numeric) * 5e-8 + len(self.others) * 2e-7)


@dataclass(frozen=True)
class _Moments:
    """Each array is (groups, 3, entries)."""

    entries: pd.DataFrame  # `column`, a category's `value`, and whether its mean is a `share`
    raw: np.ndarray
    compared: np.ndarray

    def against(self, group: int) -> pd.DataFrame:
        """One group against the others, the largest effect first."""
        own, rest = self.raw[group], self.raw.sum(axis=0) - self.raw[group]
        with np.errstate(all="ignore"):
            found = self.entries.assign(here=own[1] / own[0], elsewhere=rest[1] / rest[0])
            count, total, squares = own + rest
            found["spread"] = np.sqrt(squares / count - (total / count) ** 2)
        found["effect"] = cohens_d(self.compared[group], self.compared.sum(axis=0))
        # Of a category's two values, the one that is more common here comes first.
        return found.iloc[np.lexsort((found["effect"] < 0, -found["effect"].abs().round(9)))]


def _moments(ranked: Ranked, groups: np.ndarray, count: int) -> _Moments:
    """`groups` numbers each position from 0 to below `count`, or is -1 to leave it out."""
    prep, columns = ranked.prep, table(ranked.prep.source).columns
    members = [np.flatnonzero(groups == group) for group in range(count)]

    def by_group(x: np.ndarray) -> np.ndarray:
        return np.array([moments(x[positions]) for positions in members])

    names, x = prep.numeric, prep.numbers()[prepared(prep).rows]
    entries = [(name, "", is_flag(columns[name])) for name in names]
    raw, compared = [by_group(x)], [by_group(comparable(x, names, prep.log))]
    for name in ranked.others:
        found = cells_of(prep, name, ranked.labels)
        if found.kind != "category":
            entries.append((name, "", found.kind == "rate"))
            raw.append(by_group(found.x[:, None]))
            compared.append(by_group(comparable(found.x[:, None], [name], ())))
            continue
        levels, known = found.levels[:MAX_CATEGORIES], (groups >= 0) & ~np.isnan(found.x)
        counts = np.zeros((count, len(levels) + 1))
        np.add.at(counts, (groups[known], np.minimum(found.x[known], len(levels)).astype(int)), 1)
        hits, rows = counts[:, :-1], np.repeat(counts.sum(axis=1, keepdims=True), len(levels), axis=1)
        entries += [(name, level, True) for level in levels]
        raw.append(np.stack([rows, hits, hits], axis=1))
        compared.append(raw[-1])
    about = pd.DataFrame(entries, columns=["column", "value", "share"])
    return _Moments(about, np.concatenate(raw, axis=2), np.concatenate(compared, axis=2))


def _by_cluster(ranked: Ranked, fit: Fit) -> tuple[list[int], _Moments]:
    """The groups that are told apart, and their moments. A last group holds any other rows."""
    most = max(FEWEST_CLUSTERS, MOST_CELLS // (len(ranked.prep.numeric) + 10 * len(ranked.others) + 2000))
    told = [group for group in fit.groups if group < most]
    return told, _moments(ranked, pd.Index(told).get_indexer(fit.labels) % (len(told) + 1), len(told) + 1)


@step("Ranking the columns", lambda ranked, call: ranked.seconds)
def telling(ranked: Ranked, call: Call[Fit]) -> tuple[pd.Series, list[str]]:
    """By column, the share of its variance that lies between the clusters, largest first.

    Then the feature that most sets apart each of the largest clusters.
    """
    told, found = _by_cluster(ranked, call.get())
    (counts, sums, _), (count, total, squares) = found.compared.swapaxes(0, 1), found.compared.sum(axis=0)
    level = total**2 / np.maximum(count, 1)
    parts = {"between": (sums**2 / np.maximum(counts, 1)).sum(axis=0) - level, "whole": squares - level}
    summed = pd.DataFrame(parts).groupby(found.entries["column"], sort=False).sum()
    varied = summed[summed["whole"] > 0]
    best = (found.against(i)["column"] for i, cluster in enumerate(told[:FEWEST_CLUSTERS]) if cluster >= 0)
    features = set(ranked.prep.features)
    defining = [name for names in best for name in islice(filter(features.__contains__, names), 1)]
    return (varied["between"] / varied["whole"]).sort_values(ascending=False, kind="stable"), defining


@step("Ranking the columns", lambda ranked, call, most: ranked.seconds + call.get().clusters * 0.002)
def ranking(ranked: Ranked, call: Call[Fit], most: int) -> tuple[pd.DataFrame, bool]:
    """Each `cluster` against everyone else, by `rank`, in at most `most` rows; and whether that is all of it."""
    told, found = _by_cluster(ranked, call.get())
    each = min(len(found.entries), most // len(told))
    parts = [found.against(i)[:each].assign(cluster=c, rank=np.arange(each) + 1) for i, c in enumerate(told)]
    return pd.concat(parts, ignore_index=True), each == len(found.entries) and told == call.get().groups


def _cost(ranked: Ranked, sides: bytes) -> float:
    return ranked.seconds + len(sides) * 2e-5 * bool(ranked.prep.content)


@step("Comparing the two", _cost)
def versus(ranked: Ranked, sides: bytes) -> tuple[pd.DataFrame, list[dict[str, str]]]:
    """Side 0 against side 1, with each column's largest effect; and each side in its content's own terms.

    `sides` is an int8 for each position, -1 for one on neither side.
    """
    groups, prep = np.frombuffer(sides, np.int8).astype(np.int32), ranked.prep
    found = _moments(ranked, groups, 2).against(0).drop_duplicates("column")
    said = (
        prep.content.describe(prepared(prep).rows[groups >= 0], groups[groups >= 0]) if prep.content else {}
    )
    return found, [said[side].facts if side in said else {} for side in (0, 1)]


@step("Ranking the columns", lambda ranked, bits: ranked.seconds)
def apart(ranked: Ranked, bits: bytes) -> list[str]:
    """The columns by how far they set some positions, one bit each, apart from the others."""
    inside = np.unpackbits(np.frombuffer(bits, np.uint8), count=len(prepared(ranked.prep).rows))
    return _moments(ranked, inside.astype(np.int32), 2).against(1)["column"].drop_duplicates().tolist()
