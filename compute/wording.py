"""Numbers, cells and lists as people read them."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

YEARS = (1500, 2200)


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], most: int = 6) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")


def separator(*values: float) -> str:
    """For a format: the comma between thousands, or none if these values of one column all look like years."""
    return "" if all(YEARS[0] <= value <= YEARS[1] for value in values) else ","


def amount(value: float, *beside: float) -> str:
    """A value in a column's own units, written like the others that it stands `beside`."""
    return f"{value:{separator(value, *beside)}.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def score(value: float | None, digits: int = 2) -> str:
    return "–" if value is None else f"{round(value, digits) + 0.0:.{digits}f}"


def percent(share: float) -> str:
    """Never rounds some to none, or nearly all to all."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def readable(value: Any) -> str:
    """A cell: whole if it is short, as typed numbers are, and else rounded."""
    if pd.isna(value):
        return ""
    if not pd.api.types.is_float(value):
        return str(value)
    whole = str(value).removesuffix(".0")
    return whole if len(whole) <= 10 else f"{value:.0f}" if 1e5 <= abs(value) < 1e15 else f"{value:.5g}"
