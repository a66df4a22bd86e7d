"""Headers of more than one row, as survey tools and pandas write them."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

from clusterdeck.compute.data.reading.numbers import is_gap, is_number, is_word
from clusterdeck.compute.data.reading.suffixes import is_suffixed

IMPORT_ID = re.compile(r'\{\s*"ImportId"')  # Qualtrics's last row of the header
FILLERS = ("response", "open-ended response")  # SurveyMonkey's second row, under a question with no parts
FEWEST_ROWS = 10
FEW = 12  # different answers to a question
SHORT = 40  # characters of a question in a name


@dataclass(frozen=True)
class Header:
    rows: int
    names: list[str]
    questions: list[str]  # what the header says of each column besides its name


def is_upper_level(top: list[str], below: list[str]) -> bool:
    """Whether a row that could pass for a title names the groups of the columns below it."""
    named = [cell for cell in top if cell.strip()]
    if len(named) < 2 or len(top) != len(below) or any(cell.rstrip().endswith(":") for cell in named):
        return False
    parts = [cell for cell in below if cell.strip()]
    worded, cornered = any(map(is_word, parts)), not below[0].strip()
    if len(set(parts)) <= len(parts) / 2:
        return is_word(named[0]) and (worded or cornered)
    return bool(top[0].strip()) and cornered and worded and all(map(is_word, named))


def find_header(rows: list[list[str]], body: list[list[str]]) -> Header:
    """`rows` are the first three in full, and `body` more rows from the second on, perhaps with fewer columns."""
    top, *more = ([cell.strip() for cell in row] for row in rows)
    none = [""] * len(top)
    for count, row in enumerate(more, 2):
        if any(map(IMPORT_ID.match, row)):
            return Header(count, top, more[0] if count == 3 else none)
    if len(more) < 2:
        return Header(1, top, none)
    second, third = more
    # pandas gives the index's names a row of their own.
    corner = next((i for i, cell in enumerate(third) if not is_word(cell)), 0)
    unnamed = not any(top[:corner] + second[:corner])
    levels = unnamed or (_spans(top) and all(map(is_word, second[corner:])) and is_heading(body))
    if corner and not any(third[corner:]) and all(second[corner:]) and levels:
        joined = _joined(top[corner:], second[corner:])
        return Header(3, third[:corner] + joined.names, none[:corner] + joined.questions)
    if _spans(top) and (is_heading(body) or _repeats_numbers(second, third)):
        return _joined(top, second)
    same = sum(_letters(name) == _letters(cell) != "" for name, cell in zip(top, second, strict=True))
    return Header(2, top, second) if same > 1 and is_heading(body) else Header(1, top, none)


def is_heading(rows: list[list[str]], fewest: int = 2) -> bool:
    """Whether the first row has words where the others have numbers, or a few other words again and again."""
    first, *body = rows
    if any(is_number(cell) or is_suffixed(cell) for cell in first):
        return False
    foreign = []
    for cell, *column in zip(first, *body, strict=True):
        values = [value.strip() for value in column if not is_gap(value)]
        numeric = 2 * sum(map(is_number, values[:20])) > len(values[:20])
        if is_word(cell) and (
            numeric or (len(body) >= FEWEST_ROWS and 1 < len(set(values)) <= min(FEW, len(values) / 3))
        ):
            foreign.append(cell.strip() not in values)
    return sum(foreign) >= max(fewest, 0.8 * len(foreign))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


def _spans(top: list[str]) -> bool:
    """Whether some name stands over several columns."""
    return any(left and right in ("", left) for left, right in pairwise(top))


def _repeats_numbers(second: list[str], third: list[str]) -> bool:
    """Years or the like, the same under each name."""
    parts = Counter(filter(None, second))
    return bool(third[0] and not second[0] and len(parts) > 1 and min(parts.values()) > 1)


def _joined(top: list[str], second: list[str]) -> Header:
    """Two levels make one name, as "spend mean". A question is too long for that, so its parts stand alone."""
    parts = ["" if part.casefold() in FILLERS else part for part in second]
    uses = Counter([*parts, *top])
    names, questions, group = [], [], ""
    for own, part in zip(top, parts, strict=True):
        group = own or group
        question = group if part and len(group.split()) > 2 else ""
        if not part or part == own:
            names.append(own)
        elif not question:
            names.append(f"{group} {part}")
        elif uses[part] == 1 and is_word(part):
            names.append(part)
        else:
            names.append(
                f"{part} ({group if len(group) <= SHORT else group[:SHORT].rsplit(' ', 1)[0] + '…'})"
            )
        questions.append(question)
    return Header(2, names, questions)
