"""A short rule that picks out a cluster, with its precision and recall as it is printed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.compute.evaluate.effects import quantiles
from clusterdeck.compute.scoring.sweeps import rounded
from clusterdeck.compute.wording import separator

LONGEST, BEAM = 3, 8
WORDS = 128  # at a time, so that they stay in the processor's cache
WORTH = 0.02  # what another condition must add to F1


@dataclass(frozen=True)
class Rule:
    conditions: list[tuple[str, str, float | str]]  # column, ">", "≤" or "is", value
    precision: float
    recall: float

    def __str__(self) -> str:
        return " and ".join(
            f"{name} is {value}" if how == "is" else f"{name} {how} {value:{separator(float(value))}.10g}"
            for name, how, value in self.conditions
        )


def _thresholds(own: np.ndarray, rest: np.ndarray) -> list[float]:
    """Round numbers at the edges of the cluster and of the rest, and between the two."""
    own, rest = (np.sort(side[~np.isnan(side)]) for side in (own, rest))
    if not (own.size and rest.size):
        return []
    cuts = [
        *quantiles(own, [0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.65, 0.8, 0.9, 0.95, 0.98, 1]),
        *quantiles(rest, [0.02, 0.1, 0.9, 0.98]),
    ]
    cuts += [(own[0] + rest[-1]) / 2, (own[-1] + rest[0]) / 2, (own.mean() + rest.mean()) / 2]
    spread = np.ptp(cuts) or 1
    return sorted({rounded(cut, 3 + max(0, int(np.log10(abs(cut) / spread + 1e-9)))) for cut in cuts})


def _words(masks: list[np.ndarray]) -> np.ndarray:
    """Packed bits, 64 to a word, with a row for each word and a column for each mask."""
    bits = np.array(masks)
    return np.pad(bits, ((0, 0), (0, -bits.shape[1] % 8))).view(np.uint64).T.copy()


def _counts(words: np.ndarray, chosen: tuple[int, ...]) -> np.ndarray:
    """For each condition, the rows that meet both it and the chosen ones."""
    met = np.bitwise_and.reduce(words[:, list(chosen)], axis=1)
    left, counts = np.flatnonzero(met), np.zeros(words.shape[1], int)
    for start in range(0, len(left), WORDS):
        some = left[start : start + WORDS]
        counts += np.bitwise_count(words[some] & met[some, None]).sum(axis=0, dtype=np.uint16)
    return counts


def find_rule(
    inside: np.ndarray, numbers: dict[str, np.ndarray], categories: dict[str, pd.Series]
) -> Rule | None:
    """A beam search for the conditions with the best F1. A gap meets no condition."""
    conditions: list[tuple[str, str, float | str]] = []
    masks: tuple[list[np.ndarray], ...] = ([], [])  # of the cluster's rows, and of the rest
    sides = np.flatnonzero(inside), np.flatnonzero(~inside)
    for name, values in numbers.items():
        parts = [values[side] for side in sides]
        cuts = _thresholds(*parts)
        conditions += [(name, how, cut) for cut in cuts for how in ">≤"]
        for found, part in zip(masks, parts, strict=True):
            known = np.packbits(~np.isnan(part))
            for cut in cuts:
                found += [above := np.packbits(part > cut), known ^ above]
    for name, column in categories.items():
        for level in column[inside].value_counts().index[:3]:
            conditions.append((name, "is", level))
            for found, side in zip(masks, sides, strict=True):
                found.append(np.packbits((column == level).to_numpy()[side]))
    if not conditions:
        return None
    (own, rest), size = map(_words, masks), len(sides[0])
    best, best_score = None, 0.0
    beam: list[tuple[int, ...]] = [()]
    for _ in range(LONGEST):
        tried = []
        for chosen in beam:
            hits = _counts(own, chosen)
            picked = hits + _counts(rest, chosen)
            scores = 2 * hits / (picked + size)
            tried += [
                (scores[i], (*chosen, int(i)), hits[i], picked[i])
                for i in np.argsort(-scores, kind="stable")[:BEAM]
            ]
        tried.sort(key=lambda one: -one[0])
        score, chosen, hit, total = tried[0]
        if score < best_score + WORTH:
            break
        best, best_score = Rule([conditions[i] for i in chosen], float(hit / total), float(hit / size)), score
        beam = [one[1] for one in tried[:BEAM]]
    return best
