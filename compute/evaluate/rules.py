"""A short rule that picks out a cluster, with its precision and recall as it is printed."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.compute.scoring.sweeps import rounded
from clusterdeck.compute.wording import separator

LONGEST, BEAM = 3, 8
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


def _thresholds(values: np.ndarray, inside: np.ndarray) -> list[float]:
    """Round numbers at the edges of the cluster and of the rest, and between the two."""
    own, rest = (side[~np.isnan(side)] for side in (values[inside], values[~inside]))
    if not (own.size and rest.size):
        return []
    cuts = [
        *np.quantile(own, [0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.65, 0.8, 0.9, 0.95, 0.98, 1]),
        *np.quantile(rest, [0.02, 0.1, 0.9, 0.98]),
    ]
    cuts += [(own.min() + rest.max()) / 2, (own.max() + rest.min()) / 2, (own.mean() + rest.mean()) / 2]
    spread = np.ptp(cuts) or 1
    return sorted({rounded(cut, 3 + max(0, int(np.log10(abs(cut) / spread + 1e-9)))) for cut in cuts})


def find_rule(
    inside: np.ndarray, numbers: dict[str, np.ndarray], categories: dict[str, pd.Series]
) -> Rule | None:
    """A beam search for the conditions with the best F1. A gap meets no condition."""
    conditions: list[tuple[str, str, float | str]] = []
    masks = []
    for name, values in numbers.items():
        for cut in _thresholds(values, inside):
            conditions += [(name, ">", cut), (name, "≤", cut)]
            masks += [np.packbits(values > cut), np.packbits(values <= cut)]
    for name, column in categories.items():
        for level in column[inside].value_counts().index[:3]:
            conditions.append((name, "is", level))
            masks.append(np.packbits((column == level).to_numpy()))
    if not masks:
        return None
    bits, target, size = np.array(masks), np.packbits(inside), int(inside.sum())
    best, best_score = None, 0.0
    beam: list[tuple[int, ...]] = [()]
    for _ in range(LONGEST):
        tried = []
        for chosen in beam:
            met = bits & np.bitwise_and.reduce(bits[list(chosen)], axis=0)
            hits, picked = (np.bitwise_count(rows).sum(axis=1) for rows in (met & target, met))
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
