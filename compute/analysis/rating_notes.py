"""The order that ratings in words were given, with the click that takes it away."""

from clusterdeck.compute.data.table import Column
from clusterdeck.compute.problem import Note
from clusterdeck.compute.wording import listed

MOST_SCALES = 3


def in_order(column: Column) -> str:
    return " < ".join(column.order)


def rated(ratings: list[Column], ordered: bool) -> list[Note]:
    """`ratings` are the features that hold ratings in words."""
    if not ratings:
        return []
    if not ordered:
        text = f"The order of the answers plays no part in {listed((c.name for c in ratings), 3)}."
        return [Note(text, "Use their order", {"ratings": "ordered"})]
    scales: list[tuple[Column, list[str]]] = []
    # A question that lacks an answer goes with one that has them all.
    for column in sorted(ratings, key=lambda one: -len(one.order)):
        steps = {(answer.casefold(), code) for answer, code in column.answers}
        alike = (names for one, names in scales if steps <= {(a.casefold(), code) for a, code in one.answers})
        if (names := next(alike, None)) is None:
            scales.append((column, names := []))
        names.append(column.name)
    said = [f"{listed(names, 2)}: {in_order(column)}." for column, names in scales[:MOST_SCALES]]
    more = ["The Data page gives the others."] * (len(scales) > MOST_SCALES)
    text = " ".join(["Ratings are clustered in their order.", *said, *more])
    return [Note(text, "Ignore their order", {"ratings": "categories"})]
