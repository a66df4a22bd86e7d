"""Reading a prepared column in the data's own units, while its rows stay spaced as they were clustered."""

from dataclasses import dataclass, field

import numpy as np

from clusterdeck.compute.analysis.dataset import Dataset
from clusterdeck.compute.features.numbers import Numbers, as_matrix

MARKS = 8  # at most this many steps between the marks on an axis


@dataclass(frozen=True)
class Unit:
    """An own value is `centre + spread * prepared`. A column that was bent has no such line, and keeps 0 and 1."""

    title: str
    centre: float = 0
    spread: float = 1
    marks: dict[float, float] = field(default_factory=dict)  # round own values, by their prepared ones
    bent: bool = False


def _evenly(low: float, high: float) -> np.ndarray:
    """Round values from a little under `low` to a little over `high`."""
    least = (high - low or 1) / (MARKS - 1)
    step = next(s for s in 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10]) if s >= least)
    return step * np.arange(np.floor(low / step), np.ceil(high / step) + 1) + 0.0


def _prepared(numbers: Numbers, at: int, values: np.ndarray) -> np.ndarray:
    x = np.tile(numbers.medians.astype(float), (len(values), 1))
    x[:, at] = values
    numbers.balance.pull_in(numbers.scaled(x))
    return x[:, at]


def _spaced(numbers: Numbers, at: int, own: np.ndarray) -> dict[float, float]:
    """Marks on a bent column: the roundest values that do not crowd each other."""
    ends = np.array([own.min(), own.max()])
    powers = 10 ** (np.ceil(np.log10(np.abs(ends).max())) - np.arange(15))
    rounds = [[0.0], *(np.outer(powers, [digit, -digit]).ravel() for digit in (1, 2, 5, 3))]
    bulk = _evenly(*np.quantile(own, [0.05, 0.95]))
    values = np.concatenate([*rounds, bulk] if at in numbers.log_units else [bulk, *rounds])
    low, high = _prepared(numbers, at, ends)
    room, marks = (high - low) / MARKS, dict[float, float]()
    for value, place in zip(values.tolist(), _prepared(numbers, at, values).tolist(), strict=True):
        near = low - room / 2 <= place <= high + room / 2 and (value == 0 or value * ends[int(value > 0)] > 0)
        if near and all(abs(place - other) >= room for other in marks):
            marks[place] = value
    return dict(sorted(marks.items()))


def unit(data: Dataset, dim: int) -> Unit:
    """Of one of the prepared columns. One that stands for no number column is left as it is."""
    fitted, name = data.prepared.fitted, data.prepared.dims[dim]
    if not (numbers := fitted.numbers) or name not in numbers.columns:
        return Unit(name)
    if fitted.correlation:
        return Unit(f"{name} (centred in each row)")
    at = numbers.columns.index(name)
    own = as_matrix(data.table.frame, [name], numbers.missing)[data.prepared.rows, 0].astype(float)
    own = np.where(np.isnan(own), numbers.medians[at], own)
    bends = {"log scale": at in numbers.log_units, "far values pulled in": at in numbers.balance.pulled}
    if done := [word for word, applies in bends.items() if applies]:
        return Unit(f"{name} ({', '.join(done)})", marks=_spaced(numbers, at, own), bent=True)
    values = _evenly(own.min(), own.max())
    marks = dict(zip(_prepared(numbers, at, values).tolist(), values.tolist(), strict=True))
    return Unit(name, float(numbers.centres[at]), float(numbers.spreads[at]), marks)
