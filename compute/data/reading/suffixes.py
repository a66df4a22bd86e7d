"""Numbers with something after them: a footnote's flag, as in "35.5 p" or "12*", or a unit, as in "12 kg"."""

from __future__ import annotations

import re
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.compute.data.reading.numbers import SPACES, is_number
from clusterdeck.compute.data.reading.summaries import MONTH

SAMPLE, MOST_SUFFIXES = 30, 100
# Eurostat's letters, a mark in brackets, or a printer's mark.
FLAG = re.compile(rf"[{SPACES}]+[bcdefnprsuz]{{1,3}}|[{SPACES}]*(?:\(\w\w?\)|\[\w\w?\]|[*†‡§¹²³⁴ᵃᵇᶜ])+")
# A unit that touches its number must be a known one, or seat 12A and the 3rd would be amounts.
KNOWN_UNIT = re.compile(
    r"[kmµμcn]?(?:g|m|l|s)[23²³]?|m?L|[kMG]?(?:W|Wh|Hz|Pa|B|J)|[°º] ?[CF]?|lbs?|oz|ft|in|mi|h|hrs?|mins?|yrs?|kcal"
    r"|mph|km/h|m/s|mmHg|mAh|ppm|rpm|bpm|hp|cc|px|sqft|dB|(?:sec|second|minute|hour|day|week|month|year)s?"
)
WORD = re.compile(rf"[{SPACES}]+(?!(?i:{MONTH}|[ap]\.?m\.?)$)[^\W\d_][\w/².]{{0,11}}(?: ft)?")
MULTIPLE = re.compile(r"k|m|mn|b|bn|thousand|million|billion|lakh|cr|crore")
# It runs in both Python's engine and Arrow's.
SUFFIXED = (
    rf"^(?P<number>[-+−$€£]*\d(?:[\d.,'’{SPACES}]*\d)?%?)(?P<suffix>[^\d.,%{SPACES}].*|[{SPACES}]+\D.*)$"
)


@dataclass(frozen=True)
class Stripped:
    cells: pa.Array  # without their suffixes
    example: str
    unit: str = ""  # empty for flags
    clash: tuple[str, ...] = ()  # several units, in which case the cells are as they were


def is_suffixed(cell: str) -> bool:
    found = re.match(SUFFIXED, cell.strip()) if len(cell) < 50 else None
    return bool(found and is_number(found[1]) and (FLAG.fullmatch(found[2]) or _is_unit(found[2])))


def _is_unit(suffix: str) -> bool:
    return bool(KNOWN_UNIT.fullmatch(suffix.strip()) or WORD.fullmatch(suffix))


def stripped(cells: pa.Array) -> Stripped | None:
    """None unless the column holds flagged numbers, or numbers in one unit."""
    digits = pc.match_substring_regex(cells, r"^\W*\d")
    if not pc.any(digits).as_py():
        return None
    sample = cells.filter(digits)[:SAMPLE].to_pylist()
    if 2 * sum(is_number(cell) or is_suffixed(cell) for cell in sample) <= len(sample):
        return None
    parts = pc.extract_regex(pc.utf8_trim_whitespace(cells), SUFFIXED)
    numbers, suffixes = parts.flatten()
    if not 0 < len(found := suffixes.drop_null().unique().to_pylist()) <= MOST_SUFFIXES:
        return None
    share = len(suffixes.drop_null()) / pc.sum(digits).as_py()
    units = {_unit(suffix): suffix.strip() for suffix in found}
    # Beside a bare 900, "5 k" and "2 kg" may be on another scale.
    sure = share >= 1 or (share > 0.8 and not MULTIPLE.fullmatch(min(units)))
    unit = found[0].strip() if sure and len(units) == 1 and all(map(_is_unit, found)) else ""
    if not unit and share >= 1 and all(KNOWN_UNIT.fullmatch(suffix.strip()) for suffix in found):
        return Stripped(cells, "", clash=tuple(units.values()))
    if not (taken := found if unit else list(filter(FLAG.fullmatch, found))):
        return None
    where = pc.is_in(suffixes, pa.array(taken))
    return Stripped(pc.if_else(where, numbers, cells), cells.filter(where)[0].as_py().strip(), unit)


def _unit(suffix: str) -> str:
    """Without what sets "1 year" apart from "2 Years"."""
    unit = suffix.strip().removesuffix(".").lower()
    return unit.removesuffix("s") if len(unit) > 2 else unit
