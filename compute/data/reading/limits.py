"""Refusals of what is too large, made before the memory is spent."""

from clusterdeck.compute.data import table
from clusterdeck.compute.engine.steps import need_memory
from clusterdeck.compute.problem import Problem

REMEDY = "Save a part of it and open that."
# Bytes that a cell takes at the peak, as benchmarks/reading.py measures: as a number that is made and then copied
# into the frame, as an Arrow string besides its text, and as a Python object.
NUMBER, STRING, OBJECT = 16, 16, 60


def check_bytes(size: int, what: str = "The file") -> None:
    if size > table.MAX_BYTES:
        raise Problem(f"{what} is larger than the limit of {table.MAX_BYTES / 1e6:g} MB.", REMEDY)


def check_unpacked(size: int) -> None:
    check_bytes(size, "Unpacked, the file")


def check_memory(size: float) -> None:
    """Refuse a stage of reading that would take this many bytes more than fit."""
    try:
        need_memory(size, "Reading the table")
    except Problem as problem:  # its remedy is a sample, which is drawn only after reading
        raise Problem(
            problem.what, "Save a part of it and open that, or raise CLUSTERDECK_MEMORY_GB."
        ) from None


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
