"""What was done to the features' values. Each note's button undoes that step and keeps the others."""

from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.features.balance import FAR, NEAR
from clusterdeck.compute.features.numbers import Numbers
from clusterdeck.compute.problem import Changes, Note
from clusterdeck.compute.wording import counted, listed


def treated(roles: Roles, numbers: Numbers | None, treatment: Changes, shared_unit: bool) -> list[Note]:
    """`treatment` holds the settings in use, and `shared_unit` says whether that is why nothing was scaled."""
    if not numbers:
        return []
    notes, standard = [], treatment | {"scale": "standard"}
    if shared_unit:
        text = (
            f"The {counted(len(numbers.columns), 'feature')} seem to share a unit, so they were not scaled."
        )
        notes.append(Note(text, "Standardise", standard))
    if balanced := _balanced(numbers):
        notes.append(Note(balanced, "Standardise all alike", standard))
    if logged := [numbers.columns[i] for i in numbers.log_units]:
        text = f"A log-like transform keeps large values from deciding the clusters: {listed(logged)}."
        notes.append(Note(text, "Undo the transform", {"log": []}))
    if codes := [f"{code:g} in {name}" for name, code in roles.missing if name in roles.features]:
        text = f"Taken to mean “unknown”, and treated as gaps: {listed(codes)}."
        notes.append(Note(text, "Keep as values", {"missing": []}))
    return notes


def _balanced(numbers: Numbers) -> str:
    balance = numbers.balance
    sentences = {
        "Columns with two values count for less than a measurement": balance.flags,
        "Columns with few values, or mostly one, were scaled to a range of 2": balance.codes,
        f"Values beyond {NEAR} standard deviations were pulled in to under {FAR}": balance.pulled,
    }
    return " ".join(
        f"{said}: {listed((numbers.columns[i] for i in columns), 4)}."
        for said, columns in sentences.items()
        if columns
    )
