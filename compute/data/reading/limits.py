"""Refusals of what is too large, made before the memory is spent."""

from clusterdeck.compute.data import table
from clusterdeck.compute.problem import Problem

REMEDY = "Save a part of it and open that."


def check_bytes(size: int, what: str = "The file") -> None:
    if size > table.MAX_BYTES:
        raise Problem(f"{what} is larger than the limit of {table.MAX_BYTES / 1e6:g} MB.", REMEDY)


def check_unpacked(size: int) -> None:
    check_bytes(size, "Unpacked, the file")


def check_shape(rows: int, columns: int, transpose: bool = False) -> None:
    """`transpose` says that the rows counted here are about to become columns."""
    if transpose:
        rows, columns = columns - 1, rows + 1
    for count, limit, unit in (
        (rows, table.MAX_ROWS, "rows"),
        (columns, table.MAX_COLUMNS, "columns"),
        (rows * columns, table.MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise Problem(f"The table has more than the limit of {limit:,} {unit}.", REMEDY)
