"""Number columns: gaps filled, skew tamed, and scaled."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from clusterdeck.compute.data.needs import need_numbers
from clusterdeck.compute.data.reading.ratings import recoded
from clusterdeck.compute.data.table import Answers, Table, holds
from clusterdeck.compute.features.balance import Balance, balanced

Codes = tuple[tuple[str, float], ...]  # (column, value) pairs that stand for "unknown"


def as_matrix(frame: pd.DataFrame, names: list[str], missing: Codes) -> np.ndarray:
    """A new (rows, names) array in the columns' own units, with NaN for gaps and for codes that mean unknown."""
    frame = frame[names]
    narrow = frame.size > 10_000_000 and (frame.dtypes == np.float32).all()
    x = frame.to_numpy(np.float32 if narrow else np.float64, copy=True)
    for name, code in missing:
        if name in names:
            x[holds(frame[name], code), names.index(name)] = np.nan
    return x


def log_unit(values: np.ndarray) -> float:
    """The size of a column's small values, from which `log_like` bends."""
    sizes = np.abs(values[values != 0])
    return np.quantile(sizes, 0.05) if sizes.size else 1.0


def log_like(values: np.ndarray, unit: float) -> np.ndarray:
    """Like a logarithm above `unit`, yet defined for zeros and negatives."""
    return np.arcsinh(values / unit)


@dataclass(frozen=True)
class Numbers:
    """Each array has one value for each of `columns`."""

    columns: list[str]
    missing: Codes
    medians: np.ndarray
    log_units: dict[int, float]  # by position among the columns
    centres: np.ndarray
    spreads: np.ndarray
    balance: Balance
    answers: dict[str, Answers] = field(default_factory=dict)  # of the columns that are ratings in words

    @classmethod
    def fit(
        cls,
        x: np.ndarray,
        columns: list[str],
        missing: Codes,
        log: tuple[str, ...],
        scale: str,
        answers: dict[str, Answers],
    ) -> "Numbers":
        """Learn from the `as_matrix` of some rows, and transform it in place."""
        known = (column[~np.isnan(column)] for column in x.T)
        medians = np.array(
            [np.median(values, overwrite_input=True) if values.size else 0 for values in known]
        )
        _impute(x, medians)
        logged = set(log)
        units = {i: log_unit(x[:, i]) for i, name in enumerate(columns) if name in logged}
        _tame(x, units)
        centres, spreads = _scaling(x, scale)
        balance = balanced(x, centres, spreads) if scale == "balanced" else Balance()
        fitted = cls(columns, missing, medians, units, centres, spreads, balance, answers)
        x -= centres
        x /= spreads
        balance.pull_in(x)
        return fitted

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return [(name, name) for name in self.columns]

    def transform(self, table: Table) -> np.ndarray:
        x = self.scaled(self.values(table))
        self.balance.pull_in(x)
        return x

    def values(self, table: Table) -> np.ndarray:
        """Its columns of a table in their own units, with NaN for gaps."""
        need_numbers(table, (name for name in self.columns if name not in self.answers))
        frame = table.frame[self.columns]
        for name in self.columns:
            if name in self.answers:
                frame[name] = recoded(table.texts(name), self.answers[name])
        return as_matrix(frame, self.columns, self.missing)

    def scaled(self, x: np.ndarray) -> np.ndarray:
        """Transform such values in place, all but the pulling in of far ones."""
        _impute(x, self.medians)
        _tame(x, self.log_units)
        x -= self.centres
        x /= self.spreads
        return x


def _impute(x: np.ndarray, medians: np.ndarray) -> None:
    np.copyto(x, medians, where=np.isnan(x))


def _tame(x: np.ndarray, units: dict[int, float]) -> None:
    for i, unit in units.items():
        x[:, i] = log_like(x[:, i], unit)


def _scaling(x: np.ndarray, scale: str) -> tuple[np.ndarray, np.ndarray]:
    """Each column's centre and spread."""
    if scale == "none":
        return np.zeros(x.shape[1], x.dtype), np.ones(x.shape[1], x.dtype)
    if scale == "robust":
        low, centres, high = np.percentile(x, [25, 50, 75], axis=0)
        spreads = high - low
    elif scale == "minmax":
        centres, spreads = x.min(axis=0), np.ptp(x, axis=0)
    else:
        centres, spreads = x.mean(axis=0), x.std(axis=0)
    flat = np.ptp(x, axis=0) == 0
    # A column that is mostly one value has no quartile range, and must not keep its raw units.
    spreads = spreads if spreads.all() else np.where(spreads > 0, spreads, x.std(axis=0))
    return np.where(flat, x[0], centres), np.where(flat, 1, spreads)
