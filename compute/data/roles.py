"""Which column does what: the reader's defaults, overruled by the settings."""

import difflib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from clusterdeck.compute.data.table import Role, Table
from clusterdeck.compute.problem import Changes, Note, Problem
from clusterdeck.compute.wording import listed


@dataclass(frozen=True)
class Roles:
    features: tuple[str, ...]
    truth: str  # these three are empty when there is no such column
    name: str
    text: str
    log: tuple[str, ...]
    missing: tuple[tuple[str, float], ...]
    added: tuple[str, ...]
    ignored: tuple[str, ...]

    def reassigned(self, columns: list[str], role: Role) -> Changes:
        """The settings that give these columns another role, and leave every other column its own."""
        keys = {"truth": "truth", "name": "rowname", "text": "text"}
        added, ignored = ([c for c in names if c not in columns] for names in (self.added, self.ignored))
        (added if role == "feature" else ignored).extend(columns)
        if role == "text":  # `text` by itself means the text alone
            added = [column for column in dict.fromkeys((*added, *self.features)) if column not in columns]
        changes: Changes = {key: "" for old, key in keys.items() if getattr(self, old) in columns}
        changes |= {keys[role]: columns[0]} if role in keys else {}
        return changes | {"include": added or None, "ignore": ignored or None}

    def of(self, column: str) -> Role:
        single: dict[str, Role] = {self.name: "name", self.truth: "truth", self.text: "text"}
        return "feature" if column in self.features else single.get(column, "describe")


def known(table: Table, name: str, key: str) -> str:
    if name in table.columns:
        return name
    close = difflib.get_close_matches(name[:80], list(table.columns)[:2000], 1)
    remedy = f"Did you mean “{close[0]}”?" if close else f"The columns are {listed(table.columns, 12)}."
    raise Problem(f"There is no column “{name[:80]}”.", remedy, key, {key: None})


def split(table: Table, texts: Iterable[str]) -> list[str]:
    """Column names. A text is one column's name if it can be, commas and all, and else a list."""
    lists = ([text] if text in table.columns else map(str.strip, text.split(",")) for text in texts)
    return [name for names in lists for name in names if name]


def _columns(table: Table, texts: Iterable[str], key: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(known(table, name, key) for name in split(table, texts)))


def assign(table: Table, given: Callable[[str], Any]) -> Roles:
    listing, added, ignored = (
        _columns(table, given(key) or (), key) for key in ("features", "include", "ignore")
    )
    chosen = tuple(column for column in dict.fromkeys(listing + added) if column not in ignored)

    def single(key: str, role: Role) -> str:
        if (name := given(key)) is not None:
            return (
                ""
                if name == "" or (name == "none" and name not in table.columns)
                else known(table, name, key)
            )
        return next((c.name for c in table.columns.values() if c.role == role and c.name not in chosen), "")

    truth, name, text = single("truth", "truth"), single("rowname", "name"), single("text", "text")
    if listing and given("text") is None:
        text = ""
    if truth in chosen:
        raise Problem(
            f"“{truth}” cannot be both the known labels and a feature.", "Take it out of one.", "truth"
        )
    # A column of sentences among the features can only mean its words.
    if len(listing) == 1 and not text and table.columns[listing[0]].kind == "text":
        text = listing[0]
    usual = (
        ()
        if text
        else tuple(c.name for c in table.columns.values() if c.role == "feature" and c.name != name)
    )
    out = {truth, text, *ignored}
    features = tuple(column for column in dict.fromkeys((listing or usual) + added) if column not in out)
    log = _columns(table, given("log") or (), "log")
    missing = tuple(_code(table, entry) for entry in given("missing") or ())
    return Roles(features, truth, name, text, tuple(c for c in log if c in features), missing, added, ignored)


def _code(table: Table, entry: str) -> tuple[str, float]:
    column, _, value = entry.rpartition("=")
    try:
        code = float(value)
    except ValueError:
        raise Problem(
            f"“{entry[:80]}” is not a code for unknown.", "Write it like age=-999.", "missing"
        ) from None
    return known(table, column, "missing"), code


def explain(table: Table, roles: Roles) -> list[Note]:
    """Why columns were left out, and what looks wrong with those that were not."""
    used = {*roles.features, roles.text}
    reasons: dict[str, list[str]] = {}
    for column in table.columns.values():
        if column.name not in used:
            reason = "it holds the known labels" if column.name == roles.truth else column.reason
            reasons.setdefault(reason or "it was not chosen", []).append(column.name)
    notes = []
    for reason, names in reasons.items():
        text = f"{names[0]} was left out: {reason}."
        if len(names) > 1:
            text = f"{listed(names)} were left out: {reason.replace('it ', 'each ', 1)}."
        usable = [n for n in names if n != roles.truth and table.columns[n].kind == "number"]
        usable = [n for n in usable if table.columns[n].distinct > 1]
        undo = 0 < len(usable) <= 20
        offer = "Use anyway" if usable == names else f"Use {listed(usable, 2)} anyway"
        notes.append(Note(text, offer, roles.reassigned(usable, "feature")) if undo else Note(text))

    features = [table.columns[name] for name in roles.features]
    coded = {c.name: c.missing_code for c in features if c.missing_code is not None}
    coded = {name: code for name, code in coded.items() if (name, code) not in roles.missing}
    if coded:
        found = listed(f"{code:g} in {name}" for name, code in coded.items())
        codes = [f"{name}={code:.15g}" for name, code in (*roles.missing, *coded.items())]
        text = f"{found} may stand for “unknown”, but was clustered as a real value."
        notes.append(Note(text, "Treat as gaps", {"missing": codes}, warning=True))
    skewed = [c.name for c in features if c.skewed and c.name not in roles.log]
    if skewed and len(features) <= 60:
        text = f"A few large values dominate {listed(skewed)}. A log-like transform evens them out."
        notes.append(Note(text, "Transform", {"log": [*roles.log, *skewed]}))
    return notes
