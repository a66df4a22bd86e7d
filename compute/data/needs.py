"""Refusals of new rows that lack what the fitted ones had."""

from collections.abc import Container, Iterable

from clusterdeck.compute.data.table import Table
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import listed


def need_columns(names: Iterable[str], present: Container[str], remedy: str) -> None:
    if absent := [name for name in names if name not in present]:
        raise Problem(f"The new rows lack {listed(absent)}.", remedy)


def need_numbers(new: Table, names: Iterable[str]) -> None:
    for name in names:
        if not new.columns[name].numeric:
            raise Problem(f"“{name}” held numbers, but in the new rows it does not.", "Check that column.")
