"""Whether a table's real content is an embedding or a text, which a few columns beside it must not displace."""

from dataclasses import replace

from clusterdeck.compute.data.reading import vectors
from clusterdeck.compute.data.reading.columns import as_array, type_table
from clusterdeck.compute.data.reading.prose import main_text, prose_of
from clusterdeck.compute.data.reading.raw import Raw
from clusterdeck.compute.data.table import Column, Matrix, Table

IS_VECTORS, IN_VECTORS = "it holds a list of numbers in each row", "it is part of an embedding"
EMBEDDING = 8  # shorter lists give way to other features


def typed(source: Raw) -> Table:
    """`type_table`, with embeddings as matrices and the content given its role."""
    arrays, lists = {}, {}
    # In one pass: pandas is slow to hand out a column, and to keep them all would slow the garbage collector.
    for name, cells in source.cells.items():
        if (x := vectors.as_vectors(name, cells)) is not None:
            lists[name] = x
        # With a list's first number, the other columns get the roles that they would have beside numbers.
        arrays[name] = as_array(cells) if x is None else x[:, 0]
    table = type_table(source, arrays)
    columns, matrices = dict(table.columns), {name: Matrix(x) for name, x in lists.items()}
    for name, x in lists.items():
        table.frame[name] = shown = vectors.abridged(x)
        columns[name] = Column(name, "vector", "describe", IS_VECTORS, int(shown.isna().sum()), len(x), ())
    prose = prose_of(table)
    spread, parts = ({}, []) if lists else vectors.spread_out(table, bool(prose))
    columns |= {name: replace(columns[name], reason=IN_VECTORS) for name in parts}

    others = [column for column in columns.values() if column.role in ("feature", "text")]
    longest = max(lists, key=lambda name: lists[name].shape[1], default="")
    if longest and (lists[longest].shape[1] >= EMBEDDING or not others):
        columns[longest] = replace(columns[longest], role="vectors", reason="")
    elif not spread and all(c.role != "text" for c in others) and (text := main_text(prose, others)):
        columns[text] = replace(columns[text], role="text", reason="")
    matrices = table.matrices | matrices | spread
    return replace(table, columns=columns, matrices=matrices, prose=tuple(one.name for one in prose))
