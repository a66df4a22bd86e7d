"""`scale=balanced`: standardising that lets no flag, code or far value decide the clusters.

Links name this scaling, so its constants are part of their meaning.
"""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.data.table import FEW_VALUES

NEAR, FAR = 3, 5  # in standard deviations: where pulling in starts, and what it never passes
SAMPLE = 2000


@dataclass(frozen=True)
class Balance:
    """The columns that are not simply standardised, by position."""

    flags: tuple[int, ...] = ()  # two values, set at most 1 apart
    codes: tuple[int, ...] = ()  # a few values, or mostly one: their range is 2
    pulled: tuple[int, ...] = ()  # they hold values beyond FAR

    def pull_in(self, z: np.ndarray) -> None:
        """Bring the far values of scaled rows nearer, in place and in their order."""
        for i in self.pulled:
            column = z[:, i]
            far = np.flatnonzero(np.abs(column) > NEAR)
            excess = (np.abs(column[far]) - NEAR) / (FAR - NEAR)
            column[far] = np.sign(column[far]) * (FAR - (FAR - NEAR) / (1 + excess))


def step_between(unlike: np.ndarray | float) -> np.ndarray:
    """How far apart two values of a flag or category are, given the chance that two rows differ in it.

    It is 1 for an even flag and less for a rare one, whose few rows would else be each other's only neighbours.
    """
    return np.minimum(1, np.sqrt(2 * unlike))


def balanced(x: np.ndarray, centres: np.ndarray, spreads: np.ndarray) -> Balance:
    """Take rows with no gaps and their standardising centres and spreads, and amend those two in place."""
    low, high = x.min(axis=0), x.max(axis=0)
    some = x if len(x) <= SAMPLE else x[np.random.default_rng(0).choice(len(x), SAMPLE, replace=False)]
    ordered = np.sort(some, axis=0)
    count, varies = len(ordered), low < high
    distinct = (ordered[1:] != ordered[:-1]).sum(axis=0) + 1
    few = distinct <= min(FEW_VALUES, count / 2)  # in a handful of rows, any column has few values
    stepped = varies & (few | (ordered[count // 4] == ordered[-1 - count // 4]))
    flags = stepped & (distinct <= 2)
    for i in np.flatnonzero(flags):  # the sample may have missed a third value
        flags[i] = ((x[:, i] == low[i]) | (x[:, i] == high[i])).all()
    spreads[stepped] = ((high - low) / np.where(flags, 1, 2))[stepped]
    share = (x[:, flags] == high[flags]).mean(axis=0)
    spreads[flags] /= step_between(2 * share * (1 - share))

    pulled = varies & ~stepped & (np.maximum(high - centres, centres - low) > FAR * spreads)
    # Far values inflate the standard deviation, which would flatten all the others.
    end = max(1, count // 100)
    bulk = np.clip(ordered[:, pulled], ordered[end, pulled], ordered[-1 - end, pulled])
    centres[pulled], spreads[pulled] = bulk.mean(axis=0), bulk.std(axis=0)
    return Balance(*(tuple(np.flatnonzero(kind).tolist()) for kind in (flags, stepped & ~flags, pulled)))
