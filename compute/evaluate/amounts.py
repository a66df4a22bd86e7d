"""Which columns have a total that means something. Values cannot tell spend from age, so it goes by names."""

import re

from clusterdeck.compute.data.orders import meanings
from clusterdeck.compute.data.orders.rollup import RolledUp
from clusterdeck.compute.data.reading.roles import name_words
from clusterdeck.compute.data.table import FEW_VALUES, Column, Table

# Searched for in a name's lower-case words.
MONEY = re.compile(
    r"\b(spend|spending|spent|amounts?|amt|mnt|revenues?|sales|turnover|profits?|monetary|paid|payments?|charges?"
    r"|costs?|fees?|balance|donations?|deposits?|ltv|clv|(lifetime|order|purchase) value|umsatz|betrag|montant)\b"
)
COUNTS = re.compile(
    r"\b(orders|purchases|transactions|trans|visits|sessions|clicks|views|calls|bookings|trips|claims|tickets"
    r"|items|units|quantity|qty|miles|population|number of)\b"
)
NOT_ADDED = re.compile(
    r"\b(per|avg|average|mean|median|min|max|minimum|maximum|std|log|rate|ratio|share|percent|percentage|pct|prc"
    r"|score|index|rank|rating|level|band|tier|type|code|id|frequency|freq|density|growth|change|since|last|days"
    r"|date|age|price|unit|limit)\b"
)


def _rank(table: Table, column: Column) -> int | None:
    """0 for money, 1 for other amounts, and None for a column that does not add up."""
    if column.kind != "number" or column.answers or column.distinct < 2:
        return None
    if isinstance(table, RolledUp):
        how = next((measure.how for measure in table.plan.measures if measure.name == column.name), "carried")
        if how != "carried":
            return int(column.name != table.plan.money) if how in ("spend", "total", "rows") else None
    words = name_words(column.name)
    if (
        column.distinct <= min(FEW_VALUES, len(table.frame) / 3)
        or NOT_ADDED.search(words)
        or "%" in column.name
    ):
        return None
    if MONEY.search(words) or meanings.is_named(meanings.AMOUNT, column):
        return 0
    return 1 if COUNTS.search(words) else None


def amounts(table: Table, names: list[str]) -> list[str]:
    """Those of these columns that add up: money first, and then the larger."""
    ranks = {name: rank for name in names if (rank := _rank(table, table.columns[name])) is not None}
    return sorted(ranks, key=lambda name: (ranks[name], -table.frame[name].sum()))
