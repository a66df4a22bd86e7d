"""Half a matrix, as it is printed: rows that grow or shrink by one, and perhaps no row for the first name."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import pandas as pd

from clusterdeck.compute.data.reading.limits import check_shape
from clusterdeck.compute.data.reading.numbers import is_gap, is_number, is_word
from clusterdeck.compute.data.reading.raw import Raw
from clusterdeck.compute.data.table import ReadOptions

FEWEST = 4  # rows of numbers
ODD_ROWS = 3  # a count, a header and a bare name may break the run

Rows = list[list[str]]


def _stepping(lines: Iterable[list[str]]) -> Rows:
    """The rows, if nearly each has one filled cell more, or one fewer, than the last. Other tables fail at once."""
    rows: Rows = []
    steps, before = Counter[int](), 0
    for line in lines:
        if any(row := line[0].split() if len(line) == 1 else [cell.strip() for cell in line]):
            count = sum(not is_gap(cell) for cell in row)
            steps[count - before] += 1
            rows.append(row)
            before = count
        if len(rows) - max(steps[1], steps[-1]) > ODD_ROWS:
            return []
    return rows


def _parts(rows: Rows) -> tuple[list[str], list[str], Rows]:
    """The header's names, the rows' names, and the cells. Either list of names can be empty."""
    if rows[0][0].isdigit() and not any(rows[0][1:]) and int(rows[0][0]) == len(rows) - 1:
        rows = rows[1:] if is_word(rows[1][0]) else rows  # PHYLIP opens with the count
    top, firsts = rows[0], [row[0] for row in rows[1:]]
    named = all(firsts) and (not top[0] or any(map(is_word, firsts)))
    counts_off = len(top) > FEWEST and top in ([str(i + start) for i in range(len(top))] for start in (0, 1))
    headed = any(map(is_word, top[1:])) or (named and not top[0]) or counts_off
    body = rows[headed:]
    return (
        [cell for cell in top if cell] if headed else [],
        [row[0] for row in body] if named else [],
        [row[named:] for row in body],
    )


def _names(header: list[str], labels: list[str], count: int, lower: bool) -> list[str] | None:
    """`count` names, or none if there are none; None if the rows and the columns are different things."""
    if header and labels:
        for across in (header, header[1:]):  # the corner may have a title
            names = list(dict.fromkeys(across + labels if lower else labels + across))
            if len(names) == count:
                return names
        return None
    names = header or labels
    if len(names) == count - 1:  # the row or column that holds nothing was left out
        return ["first", *names] if lower == bool(labels) else [*names, "last"]
    return names if len(names) in (0, count) else None


def read_triangle(lines: Iterable[list[str]], how: ReadOptions) -> Raw | None:
    """A square table with the other half empty; None if the rows are no triangle, or `how` says where the table is."""
    if how.header is not None or how.skip is not None:
        return None
    if len(rows := _stepping(lines)) < FEWEST:
        return None
    header, labels, cells = _parts(rows)
    cells = [row for row in cells if not all(map(is_gap, row))]
    values = [[cell for cell in row if not is_gap(cell)] for row in cells]
    lower = len(values) >= FEWEST and len(values[0]) == 1
    sizes = range(1, len(values) + 1) if lower else range(len(values), 0, -1)
    if len(values) < FEWEST or list(map(len, values)) != list(sizes):
        return None
    if not all(is_number(cell) for row in values[:50] for cell in row[:50]):
        return None
    diagonal = len({row[-lower].rstrip("0.,") for row in values}) == 1
    # Cohorts over time also shrink row by row, but from the right.
    if not (lower or diagonal or is_gap(cells[-1][0])):
        return None
    count, shift = len(values) + (not diagonal), int(not diagonal)
    if (names := _names(header, labels, count, lower)) is None:
        return None
    check_shape(count, count)
    if lower:
        grid = [[""] * count] * shift + [row + [""] * (count - len(row)) for row in values]
    else:
        grid = [[""] * (count - len(row)) + row for row in values] + [[""] * count] * shift
    if names:
        grid = [[name, *row] for name, row in zip(names, grid, strict=True)]
    corner = header[0] if header and header[0] not in names else ""
    half = f"{'lower' if lower else 'upper'} half of a {count:,} × {count:,} matrix"
    return Raw(
        pd.DataFrame(grid, dtype="str"),
        replace(how, header=bool(names)),
        [corner, *names] if names else None,
        [f"The rows were read as the {half}{', with no diagonal' * shift}."],
        first_is_name=bool(names),
    )
