"""Has the data any gaps? Its widest gap is set against those of matched data that has none."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from threadpoolctl import threadpool_limits

from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import progress, reporting, step
from clusterdeck.compute.evaluate.evidence.gaps import neck, valley
from clusterdeck.compute.evaluate.evidence.matched import (
    COARSE_VALUES,
    OneGroup,
    category_blocks,
    evenly_rounded,
    untied,
    without_piles,
)
from clusterdeck.compute.geometry.duplicates import distinct_rows
from clusterdeck.compute.problem import Note
from clusterdeck.compute.spaces.pca import WIDE, WIDE_COMPONENTS, pca_solver
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted

NULLS = 40
MOST_ROWS = 2000
FEWEST_ROWS, ENOUGH_ROWS = 20, 50  # to measure anything; to say that there is nothing
AXES = 5  # principal axes that are searched for a valley, besides the columns
# Distances from the nulls' mean, in their standard deviations on a log scale.
CLEAR, SUGGESTIVE = 3.0, 2.5

Answer = Literal["clusters", "unclear", "none"]


@dataclass(frozen=True)
class Tested:
    """The rows as they were measured, so that a clustering's borders can be measured in the same way."""

    positions: np.ndarray
    points: np.ndarray  # with their ties spread
    clear_neck: float  # a separation that no cut of one such group reaches


@dataclass(frozen=True)
class Verdict:
    """About the data alone. `conclusion.py` words what it means for one clustering."""

    answer: Answer
    text: str
    statistic: str  # what was measured; more means more clustered
    real: float
    nulls: np.ndarray  # the same on matched data without clusters; empty if nothing could be measured
    notes: list[Note]
    example: np.ndarray  # one such data set, in the coordinates of the space, if it has any
    tested: Tested | None = None  # only if there are gaps


@dataclass(frozen=True)
class Gap:
    name: str
    found: str
    # No null matches perfectly, and enough rows would reveal any mismatch.
    margin: float  # so the data must reach this many times the nulls' mean
    least: float = 0  # what chance alone can reach, whatever the nulls happen to show


GAPS = (
    Gap(
        "Depth of the deepest valley",
        "Along a column or a principal axis, the rows thin out and gather again",
        1.3,
        least=5,
    ),
    Gap(
        "Separation at the narrowest neck", "The rows fall into parts that have few neighbours in common", 1.8
    ),
)


def _spread(x: np.ndarray, random: np.random.Generator) -> np.ndarray:
    return np.column_stack([untied(column, random) for column in x.T])


def _measure(x: np.ndarray, coarse: np.ndarray, metric: str, random: np.random.Generator) -> list[float]:
    """One value for each of GAPS. A single column has no neck besides its valleys."""
    lines = [untied(without_piles(column)[0], random) for column in x.T[~coarse]]
    if x.shape[1] == 1:
        return [max(map(valley, lines), default=0)]
    x = _spread(x, random)
    centred = x - x.mean(axis=0)
    lines += list((centred @ np.linalg.eigh(centred.T @ centred)[1][:, -AXES:]).T)
    with reporting(lambda *_: None):  # the neighbour search would restart the progress bar
        return [max(map(valley, lines)), neck(x, metric)]


def _judge(gap: Gap, real: float, nulls: np.ndarray) -> tuple[int, float]:
    """2 for clear, 1 for suggestive or 0, and how far the data stands out."""
    logs = np.log(np.maximum(np.append(nulls, real), 0.1))
    excess = logs[-1] - logs[:-1].mean()
    distance = excess / max(logs[:-1].std(ddof=1), 1e-6)
    clear = real > max(nulls.max(), gap.least) and distance >= CLEAR and excess >= np.log(gap.margin)
    return 2 if clear else int(distance >= SUGGESTIVE), distance


def _wording(level: int, gap: Gap, doubt: str) -> tuple[Answer, str]:
    """`level` is as `_judge` gives it, and `doubt` a reason not to trust a finding of no gap."""
    if level == 2:
        return "clusters", f"The data has gaps. {gap.found}, more than in any of {NULLS} matched data sets."
    if level == 1:
        return (
            "unclear",
            "The data's widest gap is on the large side for one group, but not clearly beyond it.",
        )
    if doubt:
        return "unclear", f"No gap stands out in the data, but {doubt}."
    return "none", "No gap stands out in the data. It is one group, or groups that overlap."


def _tested(x: np.ndarray, notes: list[Note]) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """The columns to test, and the way back from such columns to those of x."""
    blocks, kept = category_blocks(x), np.ptp(x, axis=0) > 0
    # A category's columns exclude each other, which would pass for groups.
    for block in blocks:
        kept[block] = False
        kept[block[(x[:, block] == x[:, block].max(axis=0)).sum(axis=0).argmax()]] = True
    if blocks:
        notes.append(
            Note(
                "A category splits the rows by definition, so it counted only as its commonest value or not."
            )
        )
    kept[0] |= not kept.any()
    tested, model = x[:, kept], None
    if tested.shape[1] > WIDE:
        from sklearn.decomposition import PCA

        model = PCA(min(WIDE_COMPONENTS, len(x)), svd_solver=pca_solver(*tested.shape), random_state=0)
        tested = model.fit_transform(tested)
        notes.append(Note(f"The check used the first {tested.shape[1]} principal components."))
    else:
        tested = np.column_stack([evenly_rounded(column) for column in tested.T])

    def restore(drawn: np.ndarray) -> np.ndarray:
        full, random = x.copy(), np.random.default_rng(0)
        full[:, kept] = model.inverse_transform(drawn) if model else drawn
        for block in blocks:
            full[:, block] = random.permutation(x[:, block])
        return full

    return tested, restore


def _cost(space: Space, seed: int) -> float:
    if space.metric == "precomputed":
        return 0
    n, d = min(len(space), MOST_ROWS), space.x.shape[1]
    used = d if d <= WIDE else WIDE_COMPONENTS
    return 0.05 + NULLS * (1e-3 + used * 1e-4 + n * (1.2e-5 + used * 3e-7)) + n * d * 2e-7


@step("Comparing with data that has no clusters", _cost)
def verdict(space: Space, seed: int) -> Verdict:
    # The matrices are small, and on a busy machine BLAS threads mostly wait for each other.
    with threadpool_limits(1, "blas"):
        return _verdict(space, seed)


def _verdict(space: Space, seed: int) -> Verdict:
    if space.metric == "precomputed":
        text = (
            "Gaps were not measured: that takes matched data, made from coordinates, and this table has none."
        )
        return Verdict("unclear", text, GAPS[0].name, 0.0, np.empty(0), [], np.empty((0, 0)))
    random, notes = np.random.default_rng(seed), []
    if not space.flat:
        notes.append(Note("The check drew the globe on one plane, which stretches its far side."))
    positions = seeded_rows(len(space), MOST_ROWS)
    sample = space.x[positions].astype(float)
    if len(sample) < len(space):
        text = f"Checked on a seeded sample of {len(sample):,} of the {len(space):,} rows, which can miss a rare group."
        notes.append(Note(text))
    distinct = distinct_rows(sample)[0]
    rows = sample[distinct]
    if copies := len(sample) - len(rows):
        notes.append(
            Note(f"Identical rows counted once, which set aside {counted(copies, 'copy', 'copies')}.")
        )
    x, restore = _tested(rows, notes)
    group = OneGroup(x, random)
    example = restore(group.draw())
    if len(x) < FEWEST_ROWS:
        text = f"Gaps were not measured: too few rows differ ({len(x)})."
        notes.append(Note(f"The check needs at least {FEWEST_ROWS} different rows."))
        return Verdict("unclear", text, GAPS[0].name, 0.0, np.empty(0), notes, example)
    if coarse := int(group.coarse.sum()):
        text = f"{counted(coarse, 'column takes', 'columns take')} at most {COARSE_VALUES} values."
        notes.append(
            Note(f"{text} Such steps and ties do not count as clusters; patterns across columns do.")
        )

    real, nulls = _measure(x, group.coarse, space.metric, random), []
    for _ in range(NULLS):
        nulls.append(_measure(group.draw(), group.coarse, space.metric, random))
        progress(len(nulls) / NULLS)
    results = zip(GAPS, real, np.transpose(nulls), strict=False)
    gap, value, others = max(results, key=lambda result: _judge(*result))
    doubt = ""
    if len(x) < ENOUGH_ROWS:
        doubt = f"{len(x)} different rows are too few to rule one out"
    elif copies > len(rows):
        doubt = "most rows are copies of others, which can hide one"
    answer, text = _wording(_judge(gap, value, others)[0], gap, doubt)
    tested = None
    if answer == "clusters":
        clear_neck = GAPS[1].margin * np.mean(nulls, axis=0)[1] if x.shape[1] > 1 else np.inf
        tested = Tested(positions[distinct], _spread(x, random), float(clear_neck))
    return Verdict(answer, text, gap.name, value, others, notes, example, tested)
