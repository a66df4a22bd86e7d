"""Why columns were left out, and what looks wrong with those that were not. Most notes offer a way to act."""

from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data.reading.content import IN_VECTORS
from clusterdeck.compute.data.reading.roles import IS_TRUTH
from clusterdeck.compute.data.roles import Roles, written_codes
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.problem import Note
from clusterdeck.compute.wording import listed


def explain(table: Table, roles: Roles, settings: Settings, shared_unit: bool) -> list[Note]:
    """`shared_unit` says that the features were left unscaled as measurements of one kind."""
    reasons: dict[str, list[str]] = {}
    used = set(roles.clustered)
    in_use = {
        roles.truth: IS_TRUTH,
        **dict.fromkeys(roles.reserved, "it holds your own labels"),
        **dict.fromkeys(roles.outcomes, "it is an outcome, to report for each cluster"),
    }
    unchosen = "it only describes the clusters" if roles.content else "it was not chosen"
    for column in table.columns.values():
        if column.name not in used and not (column.reason == IN_VECTORS and roles.vectors):
            reasons.setdefault(in_use.get(column.name) or column.reason or unchosen, []).append(column.name)
    notes = [_left_out(table, roles, settings, names, reason) for reason, names in reasons.items()]
    return notes + _doubts(table, roles, shared_unit)


def _left_out(table: Table, roles: Roles, settings: Settings, names: list[str], reason: str) -> Note:
    text = f"{names[0]} was left out: {reason}."
    if len(names) > 1:
        text = f"{listed(names)} were left out: {reason.replace('it ', 'each ', 1)}."
    first = table.columns[names[0]]
    if first.name in (*roles.reserved, *roles.outcomes) or (
        first.hint == "map" and settings.map_x in names and not settings.map
    ):
        return Note(text)
    if first.hint == "clusters":
        return Note(text, f"Show {first.name}", {"method": "column", "column.name": first.name})
    if first.hint == "map" and len(names) > 1:
        return Note(text, "Draw on them", {"map": None, "map.x": names[0], "map.y": names[1]})
    usable = [n for n in names if n != roles.truth and table.columns[n].kind == "number"]
    usable = [n for n in usable if table.columns[n].distinct > 1]
    offer = "Use anyway" if usable == names else f"Use {listed(usable, 2)} anyway"
    return Note(text, offer, roles.reassigned(usable, "feature")) if 0 < len(usable) <= 20 else Note(text)


def _doubts(table: Table, roles: Roles, shared_unit: bool) -> list[Note]:
    notes = []
    features = [table.columns[name] for name in roles.features]
    coded = {c.name: c.missing_code for c in features if c.missing_code is not None}
    coded = {name: code for name, code in coded.items() if (name, code) not in roles.missing}
    if coded:
        found = listed(f"{code:g} in {name}" for name, code in coded.items())
        codes = written_codes((*roles.missing, *coded.items()))
        text = f"{found} may stand for “unknown”, but was clustered as a real value."
        notes.append(Note(text, "Treat as gaps", {"missing": codes}, warning=True))
    if shared_unit or len(features) > 60:
        return notes
    if skewed := [c.name for c in features if c.skewed and c.name not in roles.log]:
        text = f"A few large values stand out in {listed(skewed)}. A log-like transform evens them out."
        notes.append(Note(text, "Transform", {"log": [*roles.log, *skewed]}))
    return notes
