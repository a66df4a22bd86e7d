"""Which columns hold ratings, and the number of each answer."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa

from clusterdeck.compute.data.reading.numbers import is_gap, is_number
from clusterdeck.compute.data.reading.raw import ValueLabels
from clusterdeck.compute.data.reading.scales import Scale, is_no_answer, scale_of, without_non_answers
from clusterdeck.compute.data.reading.wording import quoted
from clusterdeck.compute.data.table import Answers
from clusterdeck.compute.problem import Problem

BLOCK = 3  # columns on one scale that are no coincidence
MOST_ANSWERS, MOST_SPELLINGS = 11, 40
SAMPLE = 1000
STRAYS = 0.02  # of a column's cells
NUMBERED = (
    re.compile(r"[(\[]?(?P<code>[-+]?\d\d?)(?:\.0)?(?:[-–—=:.)\] ]+\(?(?P<words>[^\W\d].*?)\)?)?"),
    re.compile(r"(?P<words>[^\W\d].*?) *(?:[(\[]|[-–=:] )(?P<code>[-+]?\d\d?)[)\]]?"),
)


@dataclass(frozen=True)
class Rating:
    scale: Scale
    coded: bool = False  # whether the heights are the file's own numbers


def find_ratings(columns: Mapping[str, pa.Array], labels: Mapping[str, ValueLabels]) -> dict[str, Answers]:
    """The answers of each column that holds ratings. Its other cells are gaps."""
    found = {name: one for name, cells in columns.items() if (one := _rating(cells, labels.get(name)))}
    company = Counter(one.scale.family for one in found.values())
    found = {n: one for n, one in found.items() if one.scale.evident or company[one.scale.family] >= BLOCK}
    rungs = {(one.scale.family, _rungs(one.scale)) for one in found.values() if not one.coded}
    return {name: _numbered(one, rungs) for name, one in found.items()}


def _rungs(scale: Scale) -> frozenset[float]:
    """The heights that a scale is known to have: those given and, if it has two sides, their opposites."""
    heights = frozenset(scale.heights.values())
    return heights | {-height for height in heights if scale.two_sided}


def _numbered(rating: Rating, rungs: set[tuple[str, frozenset[float]]]) -> Answers:
    """An answer that nobody gave to this question still has its place, if another question shows it."""
    heights = rating.scale.heights
    if not rating.coded:
        own = _rungs(rating.scale)
        fuller = (sorted(some) for family, some in rungs if family == rating.scale.family and some >= own)
        ladder = max(fuller, key=lambda some: (len(some), some))
        heights = {answer: ladder.index(height) + 1 for answer, height in heights.items()}
    return tuple(sorted(((answer, float(code)) for answer, code in heights.items()), key=lambda one: one[1]))


def _rating(cells: pa.Array, labels: ValueLabels | None) -> Rating | None:
    """The scale that one column is on, whatever the others hold; None if it is on none."""
    some = cells[:SAMPLE].unique()
    if len(some) > MOST_SPELLINGS or (
        all(is_number(cell) for cell in some.to_pylist() if cell) and len(some) > 1
    ):
        return None
    if len(found := cells.drop_null().value_counts()) > MOST_SPELLINGS:
        return None
    counts = Counter[str]()
    for one in found.to_pylist():
        counts[one["values"].strip()] += one["counts"]
    given = [answer for answer, _ in counts.most_common() if not is_gap(answer) or answer.lower() == "none"]
    answers = without_non_answers(given)
    if labels:
        return _labelled([answer for answer in answers if answer not in labels.gaps], labels)
    if rating := _self_numbered(answers):
        return rating
    rare = [answer for answer in answers if _is_rare(counts[answer], counts.total()) or is_gap(answer)]
    for strays in ([], *([one] for one in rare), rare[-2:]):
        if scale := scale_of(answer for answer in answers if answer not in strays):
            return Rating(scale)
    return None


def _is_rare(count: int, total: int) -> bool:
    """Whether a cell that is off the scale is a slip, and so a gap."""
    return count <= STRAYS * total or (count == 1 and total >= 20)


def _self_numbered(answers: list[str]) -> Rating | None:
    """Answers such as "4 - Agree" or "Agree (4)", perhaps with words at the ends alone."""
    codes: dict[str, float] = {}
    words: dict[str, float] = {}
    for answer in answers:
        if not (found := NUMBERED[0].fullmatch(answer) or NUMBERED[1].fullmatch(answer)):
            return None
        if not is_no_answer(found["words"] or ""):
            codes[answer] = int(found["code"])
            if found["words"] and words.setdefault(found["words"], codes[answer]) != codes[answer]:
                return None  # "2 years" and "3 years" are amounts
    levels = set(codes.values())
    if not words or max(levels) - min(levels) >= MOST_ANSWERS:
        return None
    return _coded(codes, words, declared=False)


def _labelled(answers: list[str], labels: ValueLabels) -> Rating | None:
    """A column of a statistics package. Its codes give the order, unless its words give another."""
    if len(answers) < 2 or not all(answer in labels.codes for answer in answers):
        return None
    codes = {answer: code for answer, code in labels.codes.items() if answer not in labels.gaps}
    words = {answer: code for answer, code in codes.items() if not is_number(answer)}
    if scale := scale_of(words):
        steps = np.diff([scale.heights[answer] for answer in sorted(words, key=words.__getitem__)])
        if steps.min() < 0 < steps.max():  # as when they were numbered by the alphabet
            return Rating(scale) if len(words) == len(codes) else None
    elif (
        not labels.ordered
        and len(words) == len(codes)
        and sorted(words) == sorted(words, key=words.__getitem__)
    ):
        return None
    return _coded(codes, words, labels.ordered)


def _coded(codes: Mapping[str, float], words: Mapping[str, float], declared: bool) -> Rating | None:
    """Numbers may as well stand for regions, so they are ordered only on some sign of it."""
    levels, scale = set(codes.values()), scale_of(words)
    if len(levels) < 3 and not scale:
        return None
    ends = {min(levels), max(levels)}
    anchored = ends <= set(words.values()) < levels
    # Words in any language are a scale if a block of questions shares them.
    family = scale.family if scale else sorted(codes, key=lambda one: (abs(codes[one] - 3), one))[0]
    evident = declared or anchored or bool(scale and scale.evident)
    return Rating(Scale(family, dict(codes), evident), True) if scale or evident or len(levels) > 3 else None


def coded(words: pd.Series, answers: Answers) -> np.ndarray:
    """The number of each cell, or NaN."""
    known, (places, given) = dict(answers), pd.factorize(words)
    return np.array([*(known.get(answer, np.nan) for answer in given), np.nan])[places]


def recoded(words: pd.Series, answers: Answers) -> np.ndarray:
    """New cells on the scale of a column that was read before. Raises a Problem if they are not on it."""
    known = dict(answers)
    counts = words.value_counts()
    for cell, count in counts.items():
        if cell in known or is_gap(cell) or is_no_answer(re.sub(r"^[\d\W]+", "", cell)):
            continue
        if (code := _place(cell, answers)) is not None:
            known[cell] = code
        elif not _is_rare(count, len(words)):
            what = f"In {quoted(words.name)}, {quoted(cell)} is not on the scale of the ratings that were clustered."
            raise Problem(what, f"They run from {quoted(answers[0][0])} to {quoted(answers[-1][0])}.")
    return coded(words, tuple(known.items()))


def _place(answer: str, answers: Answers) -> float | None:
    """The number for an answer that a column did not hold, by where it falls among those that it did."""
    found = NUMBERED[0].fullmatch(answer) or NUMBERED[1].fullmatch(answer)
    if found:
        code = float(found["code"])
        return code if answers[0][1] - 2 <= code <= answers[-1][1] + 2 else None
    known = {text: code for text, code in answers if not is_number(text)}
    if not (scale := scale_of([*known, answer])):
        return None
    heights, codes = np.array(sorted({scale.heights[text]: code for text, code in known.items()}.items())).T
    step = np.sign(codes[-1] - codes[0])
    return float(np.interp(scale.heights[answer], heights, codes, codes[0] - step, codes[-1] + step))
