"""The columns that hold sentences or phrases, and whether one of them is what the table is about."""

import re
from collections import Counter
from typing import NamedTuple

import numpy as np

from clusterdeck.compute.data.reading.coordinates import named_pairs
from clusterdeck.compute.data.reading.roles import IS_NAME, IS_TEXT, ROW_NAME, name_words
from clusterdeck.compute.data.reading.surveys import FEWEST_WORDED, HIGHEST
from clusterdeck.compute.data.table import Column, Table

# Matched against a whole name, as `name_words` writes it.
THE_ROW = re.compile(
    r"(.* )?(text|tweet|review|message|body|content|abstract|headline|sentence|utterance|prompt|complaint"
    r"|query|queries|keyword|search term|(ticket|issue|problem|incident) description)s?"
)
ASIDE = re.compile(r"(.* )?(note|remark|memo)s?")
TITLE = re.compile(r"(.* )?(title|subject)")
QUANTITY = re.compile(r"(.* )?(quantity|qty)( .*)?")
# Chinese and Japanese have about two characters to a word.
WORD = re.compile(r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+")

# Words in an average cell: the fewest of a phrase, of a title that says something, and of prose whatever its capitals.
PHRASE, TELLING, SENTENCE = 1.5, 5, 12
# The most that the features beside a text may weigh. A measurement weighs 2, a count or rating 1, a category a half.
BESIDE_THE_ROW, BESIDE_PROSE, BESIDE_AN_ASIDE = 12, 6, 2


class Prose(NamedTuple):
    name: str
    length: float  # in words
    filled: float  # the share of the rows


def prose_of(table: Table) -> list[Prose]:
    """The longest first. Names, addresses and codes are none."""
    found = []
    for column in table.columns.values():
        if column.reason not in (IS_TEXT, IS_NAME) and column.role != "text":
            continue
        texts, words = table.frame[column.name].dropna(), name_words(column.name)
        cells = [WORD.findall(text[:1000]) for text in texts.iloc[:: len(texts) // 200 + 1]]
        length = float(np.mean([len(cell) for cell in cells]))
        titled = np.mean(
            [word[0].isupper() or word[0].isdigit() for cell in cells for word in cell[1:]] or [1]
        )
        if THE_ROW.fullmatch(words):
            is_prose = length >= PHRASE
        elif TITLE.fullmatch(words) and length >= TELLING:
            is_prose = True
        elif column.reason == IS_NAME:
            is_prose = length >= PHRASE and titled < 0.2 and not ROW_NAME.fullmatch(words)
        else:
            is_prose = titled < 0.5 or length >= SENTENCE
        if is_prose:
            found.append(Prose(column.name, length, len(texts) / len(table.frame)))
    return sorted(found, key=lambda one: (one.filled < 0.5, -one.length))


def main_text(prose: list[Prose], features: list[Column]) -> str:
    """The column that says more than these features do, if there is one."""
    weight = sum(0.5 if c.kind != "number" else 1 if c.discrete else 2 for c in features)
    # By itself, one rating would only be cut into its values.
    filled = 0.3 if len(features) == 1 and _is_rating(features[0]) else 0.7

    def outweighs(text: Prose) -> bool:
        words = name_words(text.name)
        if THE_ROW.fullmatch(words):
            return weight <= BESIDE_THE_ROW
        most = BESIDE_AN_ASIDE if ASIDE.fullmatch(words) else BESIDE_PROSE
        return weight <= most and text.length >= 2 * weight + 2 and not _another_kind(features)

    return next((text.name for text in prose if text.filled >= filled and outweighs(text)), "")


def _is_rating(column: Column) -> bool:
    small = (
        column.kind == "number" and column.discrete and 0 <= column.low <= 1 and 3 <= column.high <= HIGHEST
    )
    return bool(column.answers) or (small and column.median > 0)


def _another_kind(features: list[Column]) -> bool:
    """Whether they are a survey's answers, places or order lines, where a text is a comment or a description."""
    numbers = [column for column in features if column.kind == "number"]
    scales = Counter("worded" if c.answers else c.high for c in numbers if _is_rating(c))
    return (
        max(scales.values(), default=0) >= FEWEST_WORDED
        or bool(named_pairs(numbers))
        or any(QUANTITY.fullmatch(name_words(column.name)) for column in numbers)
    )
