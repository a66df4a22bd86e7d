"""Scores of a clustering, alone and against known labels."""

from collections.abc import Iterator, Sequence

import joblib
import numpy as np
import pandas as pd

from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import Call, need_memory, step
from clusterdeck.compute.geometry.silhouette import queries_at_once, silhouettes
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space

EXACT_ROWS, SCORED_ROWS = 30_000, 10_000  # above the first, silhouettes are taken for the second many rows


def _scored(count: int) -> int:
    return count if count <= EXACT_ROWS else SCORED_ROWS


def silhouette_seconds(space: Space, labelings: int = 1) -> float:
    n = len(space)
    return (space.scan_seconds() / n + labelings * n * 2e-11) * _scored(n)


def scoring_bytes(space: Space, labelings: int, clusters: int = 0) -> float:
    """The peak of `score_together`, given the clusters of all labelings together."""
    n, d = space.x.shape
    sums = clusters * (16 + 8 * min(_scored(n), queries_at_once(clusters) * joblib.cpu_count()))
    return labelings * (5 * n + 4 * _scored(n) + 12 * min(n, 16_384)) + sums + n * (20 * d + 64)


def score_together(space: Space, labelings: Sequence[np.ndarray]) -> Iterator[np.ndarray]:
    """Each labeling's silhouettes, from one pass over the pairs. Rows that are not scored get NaN."""
    clusters = sum(int(labels.max()) + 1 for labels in labelings)
    need_memory(scoring_bytes(space, len(labelings), clusters), "Scoring the clusters")
    rows = seeded_rows(len(space), _scored(len(space)))
    for scored in silhouettes(*space.measured(), labelings, rows):
        values = np.full(len(space), np.nan, np.float32)
        values[rows] = scored
        yield values


@step("Scoring the clusters", lambda space, fit: silhouette_seconds(space) * (fit.get().clusters > 1))
def row_silhouettes(space: Space, fit: Call[Fit]) -> np.ndarray:
    return next(score_together(space, [fit.get().labels]))


def mean(values: np.ndarray) -> float | None:
    defined = values[~np.isnan(values)]
    return float(defined.mean(dtype=np.float64)) if defined.size else None


def ari(a: np.ndarray, b: np.ndarray) -> float | None:
    """The adjusted Rand index of two integer labelings; noise counts as one group.

    Sweeps need hundreds of these, and scikit-learn's spends most of its time checking its input.
    """
    if len(a) < 2:
        return None

    def pairs(labels: np.ndarray) -> int:
        counts = np.bincount(pd.factorize(labels)[0])
        return int((counts * (counts - 1)).sum()) // 2

    both, in_a, in_b = pairs(a.astype(np.int64) * (int(b.max()) + 2) + b), pairs(a), pairs(b)
    expected = in_a * in_b / (len(a) * (len(a) - 1) // 2)
    most = (in_a + in_b) / 2
    return 1.0 if most == expected else (both - expected) / (most - expected)


def against_truth(labels: np.ndarray, truth: pd.Series) -> dict[str, float | None]:
    """Rows whose known label is missing take no part."""
    codes = pd.factorize(truth)[0]
    known, clustered = codes >= 0, (codes >= 0) & (labels >= 0)
    return {
        "ari": ari(labels[known], codes[known]),
        "ari_clustered": ari(labels[clustered], codes[clustered]),
    }


def matched(labels: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """Renumber clusters after those of `reference` that they overlap most, so that colours agree."""
    both, width = (labels >= 0) & (reference >= 0), int(reference.max()) + 1
    pairs, counts = np.unique(labels[both].astype(np.int64) * width + reference[both], return_counts=True)
    numbers, taken = np.full(labels.max() + 2, -1), set()
    for pair in pairs[np.argsort(-counts, kind="stable")].tolist():
        own, other = divmod(pair, width)
        if numbers[own] < 0 and other not in taken:
            numbers[own] = other
            taken.add(other)
    unmatched = np.flatnonzero(numbers[:-1] < 0)
    numbers[unmatched] = width + np.arange(len(unmatched))
    return numbers[labels]
