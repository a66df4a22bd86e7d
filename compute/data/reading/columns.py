"""From cells to typed columns, with a note on whatever was converted."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.compute.data.reading.numbers import GAPS, WRITTEN, find_decimal, find_doubt, to_numbers
from clusterdeck.compute.data.reading.ratings import coded, find_ratings
from clusterdeck.compute.data.reading.raw import UNNAMED, Raw, as_text
from clusterdeck.compute.data.reading.roles import (
    IS_ANNOTATION,
    IS_ID,
    IS_MIXED,
    IS_NAME,
    assign_roles,
    names_id,
    names_labels,
)
from clusterdeck.compute.data.reading.scales import is_no_answer
from clusterdeck.compute.data.reading.suffixes import stripped
from clusterdeck.compute.data.reading.summaries import summarise
from clusterdeck.compute.data.reading.wording import examples, quoted
from clusterdeck.compute.data.table import Answers, ReadOptions, Table
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import counted

MOSTLY = 0.8  # the share of a column's values that must be numbers for the rest to count as strays
EXACT = 2**53  # floats hold every whole number up to here
NOTES_OF_A_KIND = 5


def type_table(source: Raw, cells: dict[str, np.ndarray | pa.Array]) -> Table:
    """Columns of numbers or strings, each with its summary and default role. `cells` has each one `as_array`."""
    texts = [column for column in cells.values() if isinstance(column, pa.Array)]
    if source.how.decimal not in (None, *WRITTEN):
        what = f"{quoted(source.how.decimal)} is not a known decimal mark."
        raise Problem(what, "Choose point or comma.", "read.decimal")
    sample = [column[:200] for column in texts[:: len(texts) // 50 + 1]]
    decimal = source.how.decimal or (find_decimal(pa.concat_arrays(sample)) if sample else None)
    converter = Converter(source.how, decimal)
    if source.first_is_name:
        converter.reasons[next(iter(cells))] = IS_NAME
    kept = {*converter.reasons, *(source.cells.select_dtypes("category") if source.categorical else ())}
    worded = {
        name: column
        for name, column in cells.items()
        if isinstance(column, pa.Array) and name not in converter.reasons and not names_labels(name)
    }
    ratings = find_ratings(worded, source.value_labels)
    typed = {
        name: _strings(column) if name in kept or name in ratings else converter.convert(name, column)
        for name, column in cells.items()
    }
    words = {name: pd.Series(typed[name], name=name) for name in ratings}
    typed |= {name: converter.rate(words[name], ratings[name]) for name in ratings}
    frame = pd.DataFrame(typed)
    questions = dict(zip(cells, source.questions, strict=False))
    summaries = [
        summarise(name, column, ratings.get(name, ()), questions.get(name, ""))
        for name, column in typed.items()
    ]
    converter.reasons |= {name: IS_ANNOTATION for name in source.annotations if name in cells}
    how = source.how
    if how.header is not None:  # only formats that are written by hand have a decimal mark
        how = replace(how, decimal=decimal or "point")
    columns = assign_roles(summaries, frame, converter.reasons)
    return Table(frame, columns, how, (*source.notes, *converter.notes()), words=words)


def as_array(column: pd.Series) -> np.ndarray | pa.Array:
    """Floats if the column already holds numbers, otherwise strings."""
    dtype = column.dtype
    if dtype.kind == "f":
        return column.to_numpy(np.float32 if dtype.itemsize <= 4 else float)
    if dtype.kind in "iu":
        values = column.to_numpy(float, na_value=np.nan)
        if not (np.abs(values) >= EXACT).any():
            return values
    if not isinstance(dtype, pd.StringDtype):
        column = column.astype(object).map(_text, na_action="ignore").astype("str")
    strings = pa.array(column.array, pa.large_string())
    return strings.combine_chunks() if isinstance(strings, pa.ChunkedArray) else strings


def _text(cell: object) -> str:
    # Among text with decimal commas, a true 1.234 must not pass for a thousand.
    if isinstance(cell, float | Decimal) and (text := as_text(cell))[-4:-3] == ".":
        return text + "0"
    return as_text(cell)


def _strings(cells: pa.Array) -> pd.api.extensions.ExtensionArray:
    cells = pc.utf8_trim_whitespace(cells)  # or a stray space would make a category of its own
    gaps = pc.is_in(cells, pa.array(GAPS))
    return pd.array(pc.if_else(gaps, None, cells), dtype="str")


def _is_code(cells: pa.Array, values: np.ndarray) -> bool:
    """Digits that a float would spoil: 0001, or a card number."""
    if (values[:100] > np.floor(values[:100])).any():
        return False
    suspects = np.asarray(pc.starts_with(cells, "0"), bool) & (values >= 1)
    padded = suspects.any() and pc.sum(pc.match_substring_regex(cells.filter(suspects), r"^\d{3,}$")).as_py()
    if padded:  # one 007 among ordinary amounts is a slip, not a code
        lengths = pc.binary_length(cells.filter(~np.isnan(values)))
        return padded > max(1, len(lengths) / 20) or len(lengths.unique()) == 1
    long = values >= EXACT
    return bool(long.any() and pc.any(pc.utf8_is_digit(cells.filter(long))).as_py())


class Converter:
    """Converts one column after another and keeps what the user should hear of."""

    def __init__(self, how: ReadOptions, decimal: str | None):
        self.how, self.decimal = how, decimal
        self.reasons: dict[str, str] = {}  # why a column of digits stayed text
        self.converted: list[str] = []
        self.strays: list[str] = []
        self.mixed: list[str] = []
        self.infinite: list[str] = []
        self.flagged: dict[str, str] = {}  # an example, by column
        self.unanswered = Counter[str]()

    def convert(
        self, name: str, cells: np.ndarray | pa.Array
    ) -> np.ndarray | pd.api.extensions.ExtensionArray:
        values = cells if isinstance(cells, np.ndarray) else self._numbers(name, cells)
        if values is None:
            return _strings(cells)
        if count := np.count_nonzero(infinite := np.isinf(values)):
            self.infinite.append(
                f"In {quoted(name)}, {counted(int(count), 'infinite value')} counted as missing."
            )
            return np.where(infinite, np.nan, values)
        return values

    def rate(self, words: pd.Series, answers: Answers) -> np.ndarray:
        values = coded(words, answers)
        self.unanswered.update(words[np.isnan(values)].value_counts().to_dict())
        return values

    def _numbers(self, name: str, cells: pa.Array) -> np.ndarray | None:
        forced = self.how.decimal is not None
        found = to_numbers(cells, self.decimal, forced)
        worded = found is None or (found.words is not None and found.words.any())
        if found and worded and names_id(name, found.values):
            self.reasons[name] = IS_ID  # such as C536379 among invoice numbers
            return None
        bare = stripped(cells) if worded else None
        if bare and bare.clash:
            self.reasons[name] = IS_MIXED
            self.mixed.append(
                f"{quoted(name)} was read as text, because it mixes units: {examples(bare.clash)}."
            )
            return None
        # Under no name, "10 min" and "20 min" are what the rows are called.
        if bare and not (bare.unit and (name == UNNAMED.format(1) or names_id(name) or names_labels(name))):
            cells = bare.cells
            found = to_numbers(cells, self.decimal, forced)
        else:
            bare = None
        if found is None:
            return None
        if _is_code(cells, found.values):
            self.reasons[name] = IS_ID
            return None
        if not self.decimal and (row := find_doubt(cells, found, self.how.separator)) is not None:
            value = cells[row].as_py().strip()
            whole, rest = re.split("[.,]", value)
            raise Problem(
                f"In {quoted(name)}, {quoted(value)} in row {row + 1:,} could be a whole number, "
                f"{whole}{rest}, or one with three decimals.",
                "Choose the file's decimal mark: point or comma.",
                "read.decimal",
            )
        if found.words is not None and (count := int(found.words.sum())):
            distinct = cells.filter(found.words).unique().to_pylist()
            where = f"{examples(distinct)}; first in row {found.words.argmax() + 1:,}"
            numbers = np.count_nonzero(~np.isnan(found.values))
            declined = all(map(is_no_answer, distinct))
            if numbers < MOSTLY * (numbers + count) and not (count == 1 and numbers > 1) and not declined:
                self.reasons[name] = IS_MIXED
                self.mixed.append(
                    f"{quoted(name)} was read as text, because {count:,} of its {numbers + count:,} values "
                    f"are not numbers ({where})."
                )
                return None
            self.strays.append(
                f"In {quoted(name)}, {counted(count, 'cell')} with no number counted as missing ({where})."
            )
        if bare and bare.unit:
            self.converted.append(
                f"In {quoted(name)}, the unit was taken off values such as {quoted(bare.example)}."
            )
        elif bare:
            self.flagged[name] = bare.example
        elif found.example:
            written, value = found.example
            self.converted.append(
                f"In {quoted(name)}, values such as {quoted(written)} were read as {value:.15g}."
            )
        return found.values

    def notes(self) -> list[str]:
        notes = ["Commas in numbers were read as decimal marks."] if self.decimal == "comma" else []
        if self.flagged:
            example = quoted(next(iter(self.flagged.values())))
            notes.append(
                f"Flags, as in {example}, were taken off the numbers in {examples(list(self.flagged))}."
            )
        if self.unanswered:
            said = examples([answer for answer, _ in self.unanswered.most_common()], 5)
            notes.append(
                f"Among the ratings, {counted(self.unanswered.total(), 'cell')} counted as missing: {said}."
            )
        for kind in (self.mixed, self.strays, self.infinite, self.converted):
            notes += kind[:NOTES_OF_A_KIND]
            if len(kind) > NOTES_OF_A_KIND:
                notes[-1] += f" The same goes for {counted(len(kind) - NOTES_OF_A_KIND, 'more column')}."
        return notes
