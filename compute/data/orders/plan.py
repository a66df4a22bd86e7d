"""What rolling up makes of each column, and which of the results are clustered on."""

import re
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from clusterdeck.compute.data.orders import dates, meanings
from clusterdeck.compute.data.orders.groups import Groups
from clusterdeck.compute.data.orders.meanings import is_named
from clusterdeck.compute.data.reading.roles import IS_ID
from clusterdeck.compute.data.table import FEW_VALUES, Column, Table

OF_THE_PERSON = re.compile(r".*(birth|dob|geburt|signup|join|regist|since|first|open).*")
AFTERWARDS = re.compile(r".*(ship|deliver|due|return|updat|modif|expir|liefer).*")
NEARLY = 0.05  # the share of customers who may have moved, for a country still to be theirs
MOSTLY = 0.7  # if this share of customers have one count of orders, it tells them apart too little
MANY = 30  # more columns of numbers than this are measurements, whose totals would only double them

How = Literal["rows", "distinct", "total", "mean", "spend", "recency", "carried"]


@dataclass(frozen=True)
class Measure:
    """One column of the rolled-up table."""

    name: str
    how: How
    of: tuple[str, ...] = ()  # the columns that it is made from
    once_per: str = ""  # the order id, if each line of an order repeats the order's value


@dataclass(frozen=True)
class Plan:
    per: str
    measures: tuple[Measure, ...]
    features: tuple[str, ...]  # the most telling first
    money: str  # the measure of what was spent, if there is one
    mixed: dict[str, int]  # carried columns in which so many groups have several values


def plan(lines: Table, groups: Groups, per: str) -> Plan:
    """What to measure for each of the `groups` that the column `per` makes of the file's rows."""
    others = [c for c in lines.columns.values() if c.name != per and c.kind != "empty"]
    order, product = (_id(lines, per, kind) for kind in (meanings.ORDER, meanings.PRODUCT))
    date = _main_date(lines, groups, [column for column in others if dates.holds_dates(column)])
    numbers = {c.name: c for c in others if _is_measured(c) and c.name not in (order, product)}
    quantity, price, amount = _money(list(numbers.values()))

    carried, mixed, varying = [], dict[str, int](), []
    for column in others:
        if column.name in (order, date) or column.kind in ("vector", "image"):
            continue
        differ, could = groups.disagreement(lines.frame[column.name])
        if column.name in numbers and (differ or column.name in (quantity, price, amount)):
            varying.append(column)
        elif differ <= NEARLY * could and column.name != product:
            carried.append(column)
            mixed |= {column.name: differ} if differ else {}

    taken = {per, *(column.name for column in carried)}
    made: dict[tuple[How, str], Measure] = {}

    def add(name: str, how: How, *of: str, once_per: str = "") -> None:
        while name in taken:
            name += " (rolled up)"
        taken.add(name)
        made[how, of[0] if len(of) == 1 else ""] = Measure(name, how, of, once_per)

    # The map is of the first two features, and these two show the most.
    if date:
        add(f"days since last {date}", "recency", date)
    if quantity and price:
        add("spend", "spend", quantity, price)
    add("rows", "rows")
    if order:
        add("orders", "distinct", order)
    orders = Groups(lines.frame[order]) if order else None
    # With no quantity, each row is one item, and its price is what was paid.
    lone_price = price and not quantity and not is_named(meanings.UNIT_PRICE, lines.columns[price])
    paid = amount or (price if lone_price else "")
    for column in varying:
        name = column.name
        shared = (
            orders
            and len(varying) <= MANY
            and name not in (quantity, price)
            and _is_of_the_order(lines, orders, name)
        )
        once_per = order if shared else ""
        adds_up = name != price and not is_named(meanings.RATE, column) and len(varying) <= MANY
        if adds_up or name == paid:
            add(f"total {name}", "total", name, once_per=once_per)
        add(f"mean {name}", "mean", name, once_per=once_per)
    if product:
        add(f"distinct {product}", "distinct", product)

    def useful(*wanted: tuple[How, str]) -> list[str]:
        return [made[one].name for one in wanted if one in made]

    features = useful(("recency", date))
    features += useful(("distinct", order) if order and _come_back(lines, groups, order) else ("rows", ""))
    money = useful(("spend", ""), ("total", paid))[:1]
    telling = [price, quantity, amount, *(column.name for column in varying if column.role == "feature")]
    features += money + useful(*(("mean", name) for name in dict.fromkeys(telling)))
    if not money:  # visits or readings, where all that was measured counts
        features += [column.name for column in carried if column.name in numbers and column.role == "feature"]
    measures = (*made.values(), *(Measure(c.name, "carried", (c.name,)) for c in carried))
    return Plan(per, measures, tuple(features), "".join(money), mixed)


def _id(lines: Table, per: str, kind: re.Pattern[str]) -> str:
    """Empty if there is none, or if the rows are rolled up by that very thing."""
    names = [column.name for column in meanings.ids(lines, kind)]
    return names[0] if names and not is_named(kind, lines.columns[per]) else ""


def _is_measured(column: Column) -> bool:
    coded = column.hint or column.reason == IS_ID or (column.discrete and is_named(meanings.PERSON, column))
    return column.kind == "number" and not coded and not dates.holds_dates(column)


def _main_date(lines: Table, groups: Groups, columns: list[Column]) -> str:
    """The date of the order, rather than of its delivery or of the customer's birth."""

    def rank(column: Column) -> tuple[bool, bool]:
        return is_named(AFTERWARDS, column), not groups.disagreement(lines.frame[column.name])[0]

    def has_days(column: Column) -> bool:  # and not times of day alone
        return not np.isnan(dates.read(lines.frame[column.name].dropna().iloc[:200]).values).all()

    possible = [column for column in columns if not is_named(OF_THE_PERSON, column) and has_days(column)]
    return (min(possible, key=rank) if possible[1:] else possible[0]).name if possible else ""


def _money(numbers: list[Column]) -> tuple[str, str, str]:
    """The columns of the quantity, the price of one, and the amount paid. Each is empty if there is none."""

    def named(*patterns: re.Pattern[str]) -> Column | None:
        return next((c for pattern in patterns for c in numbers if is_named(pattern, c)), None)

    quantity, amount = named(meanings.QUANTITY), named(meanings.AMOUNT)
    price = named(meanings.UNIT_PRICE, meanings.PRICE)
    if price and amount and not quantity and amount.name.lower() == "amount" and amount.discrete:
        quantity, amount = (
            (amount, None) if amount.median < price.median or not price.discrete else (None, amount)
        )
    return quantity.name if quantity else "", price.name if price else "", amount.name if amount else ""


def _come_back(lines: Table, groups: Groups, order: str) -> bool:
    """Whether counts of orders are a measure. Over a short time they are 1, 2 or 3, and each would be a cluster."""
    counts = pd.Series(groups.distinct(lines.frame[order])).value_counts(normalize=True)
    return len(counts) > FEW_VALUES and counts.iloc[0] < MOSTLY


def _is_of_the_order(lines: Table, orders: Groups, name: str) -> bool:
    """Whether it is such as an order's total or postage, written again on each of its lines."""
    differ, could = orders.disagreement(lines.frame[name])
    return not differ and could >= meanings.FEWEST
