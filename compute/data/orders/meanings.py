"""What the columns of a table of orders stand for, going by their names and summaries."""

import re
import unicodedata
from itertools import islice

from clusterdeck.compute.data.reading.roles import IS_ID
from clusterdeck.compute.data.table import Column, Table

# Matched against a whole name in lower-case letters and digits, with no accent and nothing between its words.
_ID = r"(id|no|nr|num|number|nummer|numero|key|code|ref|uuid|guid)"


def _identifying(things: str, vague: str, also: str = "") -> re.Pattern[str]:
    """`things` name an id by themselves, and `vague` ones only beside a word such as "id"."""
    return re.compile(rf"{_ID}?(de)?({things})|.*({things}|{vague})(unique)?({_ID}{also})|{_ID}({vague})")


PERSON = _identifying(
    "customer|cust|cliente?|user|buyer|shopper|member|patient|donor|subscriber|visitor|household|participant"
    "|kunden?|klant|e?mail",
    "account|card|loyalty|guest|person|subject|student|player",
    "|name|email|address",
)
ORDER = _identifying(
    "order|invoice|transaction|receipt|basket|booking|rechnungs?|bestellung|auftrags?|commande|facture|factura|pedido",
    "txn|trans|purchase|sales?|bill|ticket|session|visit|bestell|beleg",
)
PRODUCT = _identifying("product|sku|artikel|produit|producto", "item|stock|article")
NO_ENTITY = re.compile(r".*(zip|phone|code)")  # rows that share one of these are no one thing

QUANTITY = re.compile(
    r".*(quantity|qty|menge)(ordered|sold|purchased)?|(units|items)(sold)?"
    r"|anzahl|stuck(zahl)?|quantite|qte|cantidad|quantidade|quantita|aantal"
)
_CURRENCY = r"(in)?(usd|eur|gbp|chf|inr)?"
UNIT_PRICE = re.compile(
    r"((unit|item)(price|cost)|(price|cost)(each|(per)?(unit|item))|(einzel|stuck)preis|(prix|precio|preco)unit.*)"
    + _CURRENCY
)
PRICE = re.compile(
    r"((product|sales?|selling|retail|list|net)?price|preis|prix|precio|preco|prezzo|prijs)" + _CURRENCY
)
AMOUNT = re.compile(
    r"(total|grand|sub|net|gross|line|order|invoice|transaction|tran|txn|purchase|payment|sales?|gesamt)*"
    r"(total(price|cost)?|amount|amt|sales|revenue|spend|spent|paid|(?<=.)value|umsatz|betrag|summe|montant|importe)"
    r"(spent|paid)?" + _CURRENCY
)
# Adding these up means nothing.
RATE = re.compile(
    r".*(price|preis|rate|ratio|rating|score|percent|pct|discount|margin|average|mean|temp|latitude|longitude).*"
    r"|(customer)?age|lat|lon|lng|year|month|day|hour|week(day)?"
)

FEWEST, REPEATS = 5, 1.25  # the ids, and the rows for each, below which a repeat is more likely a slip
OFTEN = 3  # for an id of something unknown, which may only start again in each batch
LOOKED_AT = 200  # columns; an id is never far into a wide table


def is_named(pattern: re.Pattern[str], column: Column) -> bool:
    letters = unicodedata.normalize("NFKD", column.name.casefold().replace("#", "no").replace("%", "pct"))
    return bool(pattern.fullmatch(re.sub(r"[\W_]", "", letters)[:80]))


def ids(table: Table, pattern: re.Pattern[str]) -> list[Column]:
    """The columns that identify one kind of thing. The finest is first, since two customers can share a name."""
    found = [column for column in _keys(table) if is_named(pattern, column)]
    return sorted(found, key=lambda column: (-column.distinct, column.reason != IS_ID))


def _keys(table: Table) -> list[Column]:
    columns = islice(table.columns.values(), LOOKED_AT)
    return [c for c in columns if c.kind in ("number", "category", "text") and c.discrete and c.distinct > 1]


def _repeats(table: Table, column: Column, times: float = REPEATS) -> bool:
    return len(table.frame) - column.gaps >= times * column.distinct


def repeating(table: Table) -> list[Column]:
    """The ids worth rolling up by, the likeliest first. None if the rows are people already."""
    people, orders, products = (ids(table, pattern) for pattern in (PERSON, ORDER, PRODUCT))
    others = [c for c in _keys(table) if c.reason == IS_ID and not is_named(NO_ENTITY, c)]
    others = [column for column in others if _repeats(table, column, OFTEN)]
    people.sort(key=lambda column: not _repeats(table, column))
    if people and not orders and any(not (_repeats(table, c) or c.gaps) for c in people):
        return []
    # A bare "order" or "product" with a few values is a category.
    things = [c for c in orders + products if c.reason == IS_ID or c.distinct > 20]
    ranked = people + [c for c in others if c not in orders + products] + things
    return [c for c in dict.fromkeys(ranked) if c.distinct >= FEWEST and _repeats(table, c)]


def choices(table: Table) -> list[str]:
    """Every column that the rows could be rolled up by, the likely ones first."""
    possible = (column for column in _keys(table) if column.distinct < len(table.frame) - column.gaps)
    return [column.name for column in dict.fromkeys((*repeating(table), *possible))]
