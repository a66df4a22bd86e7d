"""Whether a grid opens with a header, and of how many rows: survey tools and pandas write more than one."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from clusterdeck.compute.data.reading.numbers import GAPS, is_gap, is_number, is_word, numeric_columns
from clusterdeck.compute.data.reading.suffixes import is_suffixed

IMPORT_ID = re.compile(r'\{\s*"ImportId"')  # Qualtrics's last row of the header
FILLERS = ("response", "open-ended response")  # SurveyMonkey's second row, under a question with no parts
# What a row of units holds under a column of names or dates.
NO_UNIT = re.compile(r"[(\[].*[)\]]|units?:?|text|([dmyh]{2,4}\W?){2,}", re.IGNORECASE)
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
    levels = unnamed or (_spans(top) and all(map(is_word, second[corner:])) and _is_heading(body))
    if corner and not any(third[corner:]) and all(second[corner:]) and levels:
        joined = _joined(top[corner:], second[corner:])
        return Header(3, third[:corner] + joined.names, none[:corner] + joined.questions)
    if _spans(top) and (_is_heading(body) or _repeats_numbers(second, third)):
        return _joined(top, second)
    same = sum(_letters(name) == _letters(cell) != "" for name, cell in zip(top, second, strict=True))
    return Header(2, top, second) if same > 1 and _is_heading(body) else Header(1, top, none)


def _is_heading(rows: list[list[str]], fewest: int = 2) -> bool:
    """Whether the first row has words where the others have numbers, or a few other words again and again."""
    first, *body = rows
    if any(is_number(cell) or is_suffixed(cell) for cell in first):
        return False
    foreign, numeric = [], numeric_columns(body)
    for i, (cell, *column) in enumerate(zip(first, *body, strict=True)):
        values = [value.strip() for value in column if not is_gap(value)]
        answers = len(body) >= FEWEST_ROWS and 1 < len(set(values)) <= min(FEW, len(values) / 3)
        if is_word(cell) and (i in numeric or answers):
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


def has_questions(rows: list[list[str]]) -> bool:
    """Whether the second row words the questions. One word throughout, such as "pending", is data."""
    if len(rows) < 4:
        return False
    words = [cell.strip().casefold() for cell in rows[1][1:] if is_word(cell)]
    return len(words) > 2 and (len(set(words)) > 2 or set(words) <= set(FILLERS)) and _is_heading(rows[1:], 3)


def has_units(rows: list[list[str]]) -> bool:
    """Whether the second row has words or dashes, and no number, where the rest have numbers."""
    if len(rows) < 4 or any(is_number(cell) or is_suffixed(cell) for cell in rows[1]):
        return False
    row, numeric = [cell.strip() for cell in rows[1]], numeric_columns(rows[2:])
    if len({row[i] for i in numeric if is_word(row[i])}) > 1:
        return True
    # One mark throughout, such as "pending" or "-", is data if the row has a name or others use it too.
    used = {other[i].strip() for other in rows[2:] for i in numeric}
    marks = {row[i] for i in numeric} - used - set(GAPS)
    others = (cell for i, cell in enumerate(row) if i not in numeric and cell not in marks)
    return bool(marks) and all(is_gap(cell) or NO_UNIT.fullmatch(cell) for cell in others)


def has_header(rows: list[list[str]]) -> bool:
    """Whether the first row names the columns, and is not data."""
    first, *body = rows
    if not body:
        return not any(map(is_number, first))
    columns = [[cell for cell in column if not is_gap(cell)] for column in zip(*body, strict=True)]
    numeric = numeric_columns(body)
    if any(is_word(first[i]) for i in numeric):
        return True
    if not first[0].strip() and len(set(columns[0])) == len(body) and all(map(str.strip, first[1:])):
        return True  # the empty corner above row names
    if any(first[i] in cells for i, cells in enumerate(columns) if i not in numeric):
        return False
    if not numeric:
        return all(len(cell.split()) < 4 for cell in first) or len(first) > 1
    if any(is_word(first[i]) and not cells for i, cells in enumerate(columns)):
        return True
    values = pd.DataFrame(rows)[numeric].stack().str.replace(",", ".")
    return _is_axis(pd.to_numeric(values, errors="coerce").to_numpy(float).reshape(len(rows), -1))


def _is_axis(values: np.ndarray) -> bool:
    """Whether the first row counts off years, times or wavelengths in a way that the others do not."""
    values = np.where(np.isfinite(values), values, np.nan)
    first, body, steps = values[0], values[1:], np.diff(values)
    ordered = np.abs(np.sign(steps).sum(axis=1)) == steps.shape[1]
    if len(first) < 2 or not ordered[0]:
        return False
    even = np.asarray(np.isclose(steps, steps[:, :1]).all(axis=1))
    if (len(first) >= 7 and ordered[1:].mean() < 0.1) or (len(first) >= 5 and even[0] and not even[1:].any()):
        return True
    years = (values >= 1800) & (values <= 2100) & (values % 1 == 0)
    if years[0].all() and years[1:].mean() < 0.2:
        return True
    counts = even[0] and (first % 1 == 0).all() and (len(first) > 2 or first.tolist() == [0, 1])
    return bool(counts and (body % 1 > 0).mean() > 0.9)
