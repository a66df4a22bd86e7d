"""The rows and columns of an expression matrix that describe its samples or genes."""

from __future__ import annotations

import re

import numpy as np

from clusterdeck.compute.data.reading.numbers import is_gap, is_number, is_word
from clusterdeck.compute.data.reading.suffixes import is_suffixed
from clusterdeck.compute.data.table import Column

# Matched against a whole name, written as lower-case words with spaces between them.
OF_SAMPLES = re.compile(
    r"(.* )?(age|sex|gender|grade|stage|batch|tissue|status|treatment|condition|group|replicate|subtype|diagnosis"
    r"|survival|eweight|eorder)( .*)?"
)
OF_GENES = re.compile(
    r"(gene |transcript |tx )?(chr|chrom|chromosome|start|end|stop|strand|length|width|position|entrez|gc content)"
    r"( position| bp)?|gweight|gorder"
)
ONLY_OF_GENES = re.compile(
    r"chr|chrom|chromosome|strand|gweight|entrez( .*)?|gene ?(id|symbol|name)?|ensembl( .*)?"
)
FEWEST_COLUMNS, FEWEST_ROWS, MOST_ROWS, WIDE = 6, 20, 40, 30
MOST = 0.9


def count_annotation_rows(rows: list[list[str]]) -> int:
    """How many of a matrix's first rows, below its header, are of another kind than the rest.

    Words, a name such as Age, or empty cells where genes are described show that there are such rows.
    """
    rest = rows[min(MOST_ROWS, len(rows) // 2) :]
    if len(rows) < FEWEST_ROWS or not all(is_word(row[0]) or len(row[0]) > 3 for row in rest):
        return 0
    columns = [[cell for cell in column if not is_gap(cell)] for column in zip(*rest[:20], strict=True)]
    numeric = [i for i, cells in enumerate(columns) if i and cells and all(map(is_number, cells))]
    names = {row[0] for row in rest}
    if len(numeric) < max(FEWEST_COLUMNS, 0.6 * len(columns)) or len(names) < MOST * len(rest):
        return 0
    about_genes = [i for i in range(1, numeric[0]) if len(columns[i]) == len(rest[:20])]

    def values(row: list[str]) -> list[str]:
        return [row[i].strip() for i in numeric if not is_gap(row[i])]

    def whole(row: list[str]) -> bool:
        return not any(re.search(r"[.,]\d*[1-9]", cell) for cell in values(row))

    measured = np.mean([not whole(row) for row in rest]) >= MOST
    count, shown = 0, False
    for row in rows[: len(rows) - len(rest)]:
        cells = values(row)
        words = [cell for cell in cells if is_word(cell) and not is_suffixed(cell)]
        # One word throughout, such as "pending", is a row of gaps.
        worded = 2 * len(words) > len(cells) and len(set(words)) > 1
        named = bool(OF_SAMPLES.fullmatch(re.sub(r"[\W_]+", " ", row[0]).strip().lower()))
        bare = bool(about_genes) and not any(row[i].strip() for i in about_genes)
        coded = measured and whole(row)
        if not row[0].strip():
            break
        if worded or (named and (shown or coded)) or (bare and (shown or coded)):
            shown = True
        elif not (coded and len(set(cells)) > 1):
            break
        count += 1
    return count if shown and count < len(rows) - len(rest) else 0


def annotation_columns(features: list[Column], words: dict[str, str]) -> list[str]:
    """The features that tell where a gene lies, or what a sample is. `words` holds every column's name."""
    if any(map(ONLY_OF_GENES.fullmatch, words.values())):
        found = [column.name for column in features if OF_GENES.fullmatch(words[column.name])]
        if found and len(features) - len(found) >= 3:
            return found
    found = [
        column.name for column in features if OF_SAMPLES.fullmatch(words[column.name]) and column.discrete
    ]
    genes = [column for column in features if column.name not in found]
    if not found or len(genes) < max(WIDE, 5 * len(found)):
        return []
    spreads = np.array([column.spread for column in genes if not column.discrete])
    alike = len(spreads) >= MOST * len(genes) and spreads.max() <= 10 * np.median(spreads)
    return found if alike else []
