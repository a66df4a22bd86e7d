"""What `scale=auto` comes to: a scaling, the columns to transform, and the codes for gaps.

It goes by the columns' summaries alone, so it is known before any row is prepared, and a link can spell it out.
"""

from collections.abc import Sequence

import numpy as np

from clusterdeck.compute.data.table import FEW_VALUES, Column
from clusterdeck.compute.features.numbers import Codes

PLANE = 2  # so few columns are a picture, whose shapes a transform would bend
SEVERAL, MANY, WIDE = 5, 30, 100  # the more columns are alike, the less that can be chance
MOST = 0.9


def codes(features: Sequence[Column]) -> Codes:
    """The codes for "unknown" that are evident enough to become gaps unasked."""
    return tuple((c.name, c.missing_code) for c in features if c.missing_code is not None and c.evident_code)


def logs(features: Sequence[Column]) -> tuple[str, ...]:
    """The columns to transform. Those that share a unit are transformed together or not at all."""
    if len(features) <= PLANE or _alike(features):
        return ()
    if _counts(features):
        return tuple(column.name for column in features) if _uneven(features) else ()
    # In a wide table no one column decides, and `balanced` bounds what far values can do.
    return tuple(column.name for column in features if column.heavy_tailed and len(features) <= WIDE)


def scaling(features: Sequence[Column], log: Sequence[str], with_content: bool) -> str:
    """The value of `scale` for these features, of which those in `log` are transformed."""
    if not with_content and len(log) in (0, len(features)) and (_alike(features) or _counts(features)):
        return "none"
    if with_content and features:  # only `balanced` keeps them from displacing it
        return "balanced"
    measured = all(column.kind == "number" and column.distinct > FEW_VALUES for column in features)
    return "standard" if measured and len(features) <= PLANE else "balanced"


def _only_numbers(features: Sequence[Column]) -> bool:
    return all(column.kind == "number" for column in features)


def _alike(features: Sequence[Column]) -> bool:
    """Whether the columns' values look like readings of one thing."""
    varying = [column for column in features if column.distinct > 1]
    if len(varying) <= PLANE or not _only_numbers(features):
        return False
    low, median, high, spread = np.array([(c.low, c.median, c.high, c.spread) for c in varying]).T
    tame = not any(column.heavy_tailed for column in varying)
    if tame and np.mean((low == low.min()) & (high == high.max())) >= MOST:
        return True  # one range: yes/no, or answers on one scale
    if len(varying) < MANY:
        return bool(
            len(varying) >= SEVERAL and tame and spread.max() <= 2 * spread.min() and low.max() < high.min()
        )
    usual = np.median(spread)
    # A pixel at the edge varies little because it is mostly empty; any other quiet column is in a smaller unit.
    fits = (spread <= 3 * usual) & ((spread >= usual / 5) | (median == low.min()))
    heavy = np.mean([column.heavy_tailed for column in varying]) > 0.5
    return bool(fits.mean() >= MOST and not heavy and not _dominated(varying))


def _counts(features: Sequence[Column]) -> bool:
    """Whether these are many amounts that start at zero, such as genes, species or purchases."""
    enough = MANY if all(column.discrete for column in features) else WIDE
    return bool(
        len(features) >= enough
        and _only_numbers(features)
        and min(column.low for column in features) == 0
        and np.mean([column.low == 0 for column in features]) >= MOST
        and np.median([column.distinct for column in features]) > 2
        and (_uneven(features) or not _dominated(features))
    )


def _uneven(features: Sequence[Column]) -> bool:
    """Whether some columns reach ten times as high as the usual one."""
    highs = [column.high for column in features]
    return bool(max(highs) / 10 > np.median(highs))


def _dominated(features: Sequence[Column]) -> bool:
    """Whether, unscaled, one of many columns would make up over a ninth of the squared distance."""
    spreads = [column.spread for column in features]
    return bool(max(spreads) > np.hypot.reduce(spreads) / 3)
