"""Numbers as people write them: 1,200.50, 1.200,50, $12, 12%, (12) and the many ways to say "missing"."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

# Missing in any column. The others are missing only among numbers: "None" is also an honest category.
GAPS = ("", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "#N/A", "<NA>", "\\N", "?")
NUMBER_GAPS = {gap.lower() for gap in GAPS} | {
    *("none", "nil", "missing", "unknown", "n.a.", "n.a", "nd", "n.d."),
    *(":", ": b", ": c", ": d", ": n", ": u", ": z", ": m", ": @c", ": @n"),  # Eurostat's
    *("-", "--", "–", "—", ".", "..", "..."),
    *("#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
}

# These patterns run in both Python's engine and Arrow's.
SPACES = " \u00a0\u202f\u2009"
CURRENCY = r"(?:(?:US|R|A|C)?\$|[€£¥₹₩₽]|USD|EUR|GBP|CHF)"
MARKS = f"[{SPACES}]*(?:{CURRENCY}|%)[{SPACES}]*"


def _written(point: str, group: str) -> str:
    grouped = rf"[1-9]\d{{0,2}}(?:{group}\d\d)*(?:[{group}'’{SPACES}]\d\d\d)+"
    return (
        rf"^[-+]?(?:(?:\d+|{grouped})(?:{point}\d*)?|{point}\d+)(?:[eE][-+]?\d+)?$|^[-+]?(?i:inf|infinity)$"
    )


WRITTEN = {"point": _written(r"\.", ","), "comma": _written(",", r"\.")}
PATTERNS = {decimal: re.compile(pattern, re.ASCII) for decimal, pattern in WRITTEN.items()}
# Steps that leave only a sign, digits and separators.
BARE = ((MARKS, ""), ("−", "-"), (r"^\((.+)\)$", r"-\1"), (r"^([\d.,]+)-$", r"-\1"), ("^'", ""))
BARE_STEPS = [(re.compile(pattern), replacement) for pattern, replacement in BARE]


@dataclass(frozen=True)
class Numbers:
    values: np.ndarray  # NaN for gaps and for words
    words: np.ndarray | None = None  # where a cell is neither a number nor a gap; None if all are plain
    example: tuple[str, float] | None = None  # a cell that needed converting, and its value


def is_gap(cell: str) -> bool:
    return cell.strip().lower() in NUMBER_GAPS


def decimals_of(cell: str) -> list[str]:
    """The decimal marks under which the cell is a number."""
    cell = cell.strip()
    if len(cell) > 50:
        return []
    for pattern, replacement in BARE_STEPS:
        cell = pattern.sub(replacement, cell)
    return [decimal for decimal, pattern in PATTERNS.items() if pattern.match(cell)]


def is_number(cell: str) -> bool:
    return bool(PATTERNS["point"].match(cell) or decimals_of(cell))


def is_word(cell: str) -> bool:
    return not is_gap(cell) and not is_number(cell)


def numeric_columns(rows: list[list[str]]) -> list[int]:
    """The positions of the columns whose first values are mostly numbers."""
    samples = ([cell for cell in column if not is_gap(cell)][:20] for column in zip(*rows, strict=True))
    return [i for i, cells in enumerate(samples) if 2 * sum(map(is_number, cells)) > len(cells)]


def find_decimal(cells: pa.Array) -> str | None:
    """The decimal mark that most cells call for, if any does."""
    return _vote(_fits(_bare(cells)))


def to_numbers(cells: pa.Array, decimal: str | None, forced: bool) -> Numbers | None:
    """Convert a column of strings, or give None if it is mostly words.

    `decimal` is the file's mark. Unless it is `forced`, a cell that is a number only under the other
    mark is read under that.
    """
    if (plain := _plain(cells, decimal)) is not None:
        return Numbers(plain)
    cells = pc.utf8_trim_whitespace(cells)
    gaps = _mask(pc.is_in(pc.utf8_lower(cells), pa.array(sorted(NUMBER_GAPS)))) | _mask(cells.is_null())
    present = cells.filter(~gaps)
    sample = present.take(np.arange(0, len(present), len(present) // 100 + 1)).to_pylist()
    if 3 * sum(map(is_number, sample)) <= len(sample):
        return None
    if (plain := _plain(present, decimal)) is not None:
        values = np.full(len(cells), np.nan)
        values[~gaps] = plain
        return Numbers(values)

    # Written amounts repeat a lot, and patterns are slow.
    encoded = cells.fill_null("").dictionary_encode()
    bare, positions = _bare(encoded.dictionary), encoded.indices.to_numpy()
    values = np.full(len(bare), np.nan)
    fits = _fits(bare)
    chosen = (decimal if forced else _vote(fits) or decimal) or "point"
    for mark in [chosen] if forced else sorted(WRITTEN, key=lambda one: one == chosen):
        where = fits[mark] if mark == chosen else fits[mark] & ~fits[chosen]
        digits = pc.replace_substring_regex(
            bare.filter(where), f"[{',' if mark == 'point' else '.'}'’{SPACES}]", ""
        )
        values[where] = pc.replace_substring(digits, ",", ".").cast(pa.float64()).to_numpy()
    read = ~np.isnan(values)
    ordinary = r"^[-+\w]*\.?[-+\w]*$" if chosen == "point" else r"^[-+\w]*,?[-+\w]*$"
    changed = np.flatnonzero(read & ~_matches(encoded.dictionary, ordinary))
    example = (encoded.dictionary[changed[0]].as_py(), float(values[changed[0]])) if len(changed) else None
    return Numbers(values[positions], ~read[positions] & ~gaps, example)


def find_doubt(cells: pa.Array, found: Numbers, separator: str | None) -> int | None:
    """The row of a cell such as 1,234, if nothing in its column tells thousands from decimals."""
    # Semicolons are a sign of a country where a point may well mark thousands.
    either = separator == "semicolon"
    if separator == "comma" or (found.words is None and not either):  # plain numbers have no comma
        return None
    doubtful = _matches(cells, rf"^ *-?[1-9]\d{{0,2}}[,{'.' * either}]\d{{3}} *$")
    if doubtful.any() and (either or doubtful[~np.isnan(found.values)].all()) and not find_decimal(cells):
        return int(doubtful.argmax())
    return None


def _plain(cells: pa.Array, decimal: str | None) -> np.ndarray | None:
    """The fast way, for a column of nothing but plain numbers and empty cells."""
    if decimal == "comma":
        if _mask(pc.match_substring(cells, ".")).any():
            return None
        cells = pc.replace_substring(cells, ",", ".")
    if (empty := pc.binary_length(cells).to_numpy(zero_copy_only=False) == 0).any():
        cells = pc.if_else(empty, None, cells)
    try:
        if len(cells) > 1000:  # Arrow is slow to fail on a long column of words
            cells[:100].cast(pa.float64())
        return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
    except pa.ArrowInvalid:
        return None


def _bare(cells: pa.Array) -> pa.Array:
    cells = pc.utf8_trim_whitespace(cells)
    for pattern, replacement in BARE:
        cells = pc.replace_substring_regex(cells, pattern, replacement)
    return cells


def _fits(bare: pa.Array) -> dict[str, np.ndarray]:
    return {decimal: _matches(bare, pattern) for decimal, pattern in WRITTEN.items()}


def _vote(fits: dict[str, np.ndarray]) -> str | None:
    point, comma = (int(fits[decimal].sum()) for decimal in ("point", "comma"))
    return None if point == comma else "point" if point > comma else "comma"


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return _mask(pc.match_substring_regex(cells, pattern))


def _mask(flags: pa.Array) -> np.ndarray:
    return (flags.fill_null(False) if flags.null_count else flags).to_numpy(zero_copy_only=False)
