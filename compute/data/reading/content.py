"""Whether a table's real content is an embedding or a text, which a few columns beside it must not displace."""

import re
from dataclasses import replace

import numpy as np

from clusterdeck.compute.data.reading import vectors
from clusterdeck.compute.data.reading.columns import type_table
from clusterdeck.compute.data.reading.raw import Raw
from clusterdeck.compute.data.reading.roles import IS_TEXT
from clusterdeck.compute.data.table import Column, Matrix, Table

IS_VECTORS, IN_VECTORS = "it holds a list of numbers in each row", "it is part of an embedding"
EMBEDDING = 8  # shorter lists give way to other features
MOST_WEIGHT = (
    6  # of the features beside a text; a measurement weighs 2, a count or rating 1, and a category a half
)
SENTENCE = 12  # words, from which a text is prose whatever its capitals
WORD = re.compile(
    r"[\u3040-\u9fff]{1,2}|[^\s\u3040-\u9fff]+"
)  # Chinese and Japanese have about two characters to one


def typed(source: Raw) -> Table:
    """`type_table`, with embeddings as matrices and the content given its role."""
    found = ((str(name), vectors.as_vectors(str(name), cells)) for name, cells in source.cells.items())
    lists = {name: x for name, x in found if x is not None}
    cells = source.cells.copy(deep=False)
    for name, x in lists.items():
        cells[name] = x[:, 0]  # so that the other columns get the roles that they would have beside numbers
    table = type_table(replace(source, cells=cells))
    columns, matrices = dict(table.columns), {name: Matrix(x) for name, x in lists.items()}
    for name, x in lists.items():
        table.frame[name] = shown = vectors.abridged(x)
        columns[name] = Column(name, "vector", "describe", IS_VECTORS, int(shown.isna().sum()), len(x), ())
    spread, parts = ({}, []) if lists else vectors.spread_out(table)
    columns |= {name: replace(columns[name], reason=IN_VECTORS) for name in parts}

    others = [column for column in columns.values() if column.role in ("feature", "text")]
    longest = max(lists, key=lambda name: lists[name].shape[1], default="")
    if longest and (lists[longest].shape[1] >= EMBEDDING or not others):
        columns[longest] = replace(columns[longest], role="vectors", reason="")
    elif not spread and (text := _main_text(table, others)):
        columns[text] = replace(columns[text], role="text", reason="")
    return replace(table, columns=columns, matrices=table.matrices | matrices | spread)


def _main_text(table: Table, features: list[Column]) -> str:
    """The column of prose that says more than these features do, if there is one."""
    weight = sum(0.5 if c.kind != "number" else 1 if c.discrete else 2 for c in features)
    if weight > MOST_WEIGHT or any(column.role == "text" for column in features):
        return ""
    rows, lengths = len(table.frame), {}
    for column in table.columns.values():
        if column.reason == IS_TEXT and column.gaps <= 0.3 * rows:
            texts = table.frame[column.name].dropna()
            words = [WORD.findall(text[:1000]) for text in texts.iloc[:: len(texts) // 200 + 1]]
            length = float(np.mean([len(text) for text in words]))
            # Names, addresses and product titles are mostly capitals and digits.
            titled = np.mean(
                [word[0].isupper() or word[0].isdigit() for text in words for word in text[1:]] or [1]
            )
            if length >= 2 * weight + 2 and (titled < 0.5 or length >= SENTENCE):
                lengths[column.name] = length
    return max(lengths, key=lengths.__getitem__, default="")
