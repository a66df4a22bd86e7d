"""SPSS's .sav and Stata's .dta, whose values are codes with labels."""

from __future__ import annotations

from collections import Counter
from typing import Any

import pandas as pd

from clusterdeck.compute.data import table
from clusterdeck.compute.data.reading.archives import File
from clusterdeck.compute.data.reading.limits import NUMBER, check_memory, check_shape
from clusterdeck.compute.data.reading.ratings import MOST_ANSWERS
from clusterdeck.compute.data.reading.raw import Raw, ValueLabels, as_text, whole_as_integers
from clusterdeck.compute.data.reading.scales import without_non_answers
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem

APART = (8, 9, 77, 88, 97, 98, 99, 997, 998, 999)  # where codebooks put "don't know" and "refused"


def read_sav(path: File, options: ReadOptions) -> Raw:
    import pyreadstat

    return _read(path, pyreadstat.read_sav, "SPSS")


def read_dta(path: File, options: ReadOptions) -> Raw:
    import pyreadstat

    return _read(path, pyreadstat.read_dta, "Stata")


def _read(path: File, read: Any, maker: str) -> Raw:
    """Values that the file declares missing arrive as gaps."""
    import pyreadstat

    try:
        with path.open("rb") as file:
            about = read(file, metadataonly=True)[1]
            check_shape(about.number_rows or 0, about.number_columns)
            check_memory((about.number_rows or 0) * about.number_columns * NUMBER)
            file.seek(0)
            most = min(table.MAX_ROWS, table.MAX_CELLS // max(1, about.number_columns))
            cells, about = read(file, row_limit=most + 1)  # a file need not say how many rows it has
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, OverflowError) as error:
        raise Problem(
            f"The {maker} file is damaged or cut short.", "Save or copy it again, or as CSV."
        ) from error
    cells = cells.infer_objects().apply(whole_as_integers)
    value_labels: dict[str, ValueLabels] = {}
    for name, labels in about.variable_value_labels.items():
        ordered = about.variable_measure.get(name) == "ordinal"
        cells[name], found = _labelled(cells[name], labels, ordered)
        value_labels |= {name: found} if found else {}
    questions = [label or "" for label in about.column_labels]
    header = list(cells.columns)
    return Raw(cells, ReadOptions(), header, categorical=True, questions=questions, value_labels=value_labels)


def _labelled(
    column: pd.Series, labels: dict[Any, str], ordered: bool
) -> tuple[pd.Series, ValueLabels | None]:
    """The column in words, and its codes."""
    if column.dtype.kind not in "fiu":
        return column.replace(labels), None
    labels = {
        code: text.strip() for code, text in labels.items() if not isinstance(code, str) and text.strip()
    }
    uses = Counter(labels.values())
    labels = {code: text if uses[text] == 1 else f"{text} ({as_text(code)})" for code, text in labels.items()}
    present = set(column.dropna().unique().tolist())
    answers = set(without_non_answers(list(labels.values())))
    gaps = {code for code, text in labels.items() if text not in answers}
    real = (present | labels.keys()) - gaps
    unlabelled = present - labels.keys()
    if unlabelled and (len(real) > MOST_ANSWERS or len(labels) - len(gaps) < 2):
        # A measurement, such as an age with a label for "refused" and one for "89 or older".
        words = {code: as_text(code) for code in present} | {code: labels[code] for code in gaps}
        return (column.map(words).astype("str") if gaps & present else column), None
    usual = {code for code in real if code > -7 and code not in APART}
    if usual and max(usual) < min(APART) - 1:
        gaps |= real - usual
    words = {code: as_text(code) for code in unlabelled} | labels
    codes = {text: float(code) for code, text in words.items()}
    found = ValueLabels(codes, frozenset(words[code] for code in gaps), ordered)
    return column.map(words).astype("str").astype("category"), found
