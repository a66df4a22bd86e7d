"""Which column does what: the reader's defaults, overruled by the settings."""

import difflib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from clusterdeck.compute.data.reading.roles import IS_TEXT
from clusterdeck.compute.data.reading.vectors import SPAN
from clusterdeck.compute.data.table import CONTENT_ROLES, Kind, Role, Table
from clusterdeck.compute.problem import Changes, Problem
from clusterdeck.compute.settings.common import Preparing
from clusterdeck.compute.wording import listed

ALL = "all"  # as `log`: every feature
ROLE_OF_KIND: dict[Kind, Role] = {"text": "text", "vector": "vectors", "image": "images"}


@dataclass(frozen=True)
class Roles:
    features: tuple[str, ...]
    truth: str  # these five are empty when there is no such column
    name: str
    text: str  # at most one of these three is set
    vectors: str  # a key of the table's matrices
    images: str
    caption: str  # the text that best says what a row is, where its content cannot
    log: tuple[str, ...]  # the features to transform
    missing: tuple[tuple[str, float], ...]  # (column, value) pairs that stand for "unknown"
    added: tuple[str, ...]  # by `include`
    ignored: tuple[str, ...]  # by `ignore`
    reserved: tuple[str, ...]  # columns of the user's own labels
    outcomes: tuple[str, ...] = ()  # reported for each cluster, and no features whatever else says so

    @property
    def content(self) -> str:
        """The text, vectors or images that are clustered, if any are."""
        return self.text or self.vectors or self.images

    @property
    def clustered(self) -> tuple[str, ...]:
        """The features, and then the content."""
        return (*self.features, *filter(None, [self.content]))

    def reassigned(self, columns: list[str], role: Role) -> Changes:
        """The settings that give these columns another role, and leave every other column its own."""
        keys = {"truth": "truth", "name": "rowname"} | {one: one for one in CONTENT_ROLES}
        added, ignored = ([c for c in names if c not in columns] for names in (self.added, self.ignored))
        (added if role == "feature" else ignored).extend(columns)
        if role == "text":  # `text` by itself means the text alone
            added = [column for column in dict.fromkeys((*added, *self.features)) if column not in columns]
        changes: Changes = {key: "" for old, key in keys.items() if getattr(self, old) in columns}
        changes |= dict.fromkeys(CONTENT_ROLES) if role in CONTENT_ROLES else {}
        changes |= {keys[role]: columns[0]} if role in keys else {}
        if self.content and not self.features and role == "feature":  # these suited the content alone
            changes |= dict.fromkeys(("metric", "scale"))
        outcomes = [c for c in self.outcomes if c not in columns] + columns * (role == "outcome")
        changes |= {"outcomes": outcomes or None} if outcomes or self.outcomes else {}
        return changes | {"include": added or None, "ignore": ignored or None}

    def of(self, column: str) -> Role:
        single: dict[str, Role] = {self.name: "name", self.truth: "truth"}
        single |= {getattr(self, role): role for role in CONTENT_ROLES}
        single |= dict.fromkeys(self.outcomes, "outcome")
        return "feature" if column in self.features else single.get(column, "describe")


def known(table: Table, name: str, key: str) -> str:
    """The name, if the table has such a column. If not, raises a Problem for the setting `key`."""
    if name in table.columns:
        return name
    close = difflib.get_close_matches(name[:80], list(table.columns)[:2000], 1)
    remedy = f"Did you mean “{close[0]}”?" if close else f"The columns are {listed(table.columns, 12)}."
    raise Problem(f"There is no column “{name[:80]}”.", remedy, key, {key: None})


def split(table: Table, texts: Iterable[str]) -> list[str]:
    """Column names. A text is one column's name if it can be, commas and all, and else a list."""
    lists = ([text] if text in table.columns else map(str.strip, text.split(",")) for text in texts)
    return [name for names in lists for name in names if name]


def columns_in(table: Table, texts: Iterable[str], key: str) -> tuple[str, ...]:
    """The `known` columns that the setting `key` lists, each once."""
    return tuple(dict.fromkeys(known(table, name, key) for name in split(table, texts)))


def assign(table: Table, given: Preparing, taken: Mapping[str, str]) -> Roles:
    """`taken` holds the columns that other settings name and that can be no feature, by the setting's key."""
    listing = columns_in(table, given.features or (), "features")
    added = columns_in(table, given.include or (), "include")
    ignored = columns_in(table, given.ignore or (), "ignore")
    reserved = tuple(known(table, name, key) for key, name in taken.items())
    outcomes = columns_in(table, given.outcomes or (), "outcomes")
    barred = {*ignored, *reserved, *outcomes}
    chosen = tuple(column for column in dict.fromkeys(listing + added) if column not in barred)

    def single(name: str | None, key: str, role: Role) -> str:
        """The column that is named or, with no setting, the reader's choice. Empty for none."""
        if name is not None:
            return known(table, name, key) if _is_given(table, name) else ""
        return next((c.name for c in table.columns.values() if c.role == role and c.name not in chosen), "")

    truth, name = single(given.truth, "truth", "truth"), single(given.rowname, "rowname", "name")
    content = _content(table, given, listing, chosen + ignored + outcomes)
    name = name or content.get("images", "")  # a picture goes by its file's name
    if truth in chosen:
        raise Problem(
            f"“{truth}” cannot be both the known labels and a feature.", "Take it out of one.", "truth"
        )
    usual = (
        ()
        if content
        else tuple(c.name for c in table.columns.values() if c.role == "feature" and c.name != name)
    )
    out = {truth, *content.values(), *barred}
    features = tuple(column for column in dict.fromkeys((listing or usual) + added) if column not in out)
    if given.log == (ALL,) and ALL not in table.columns:
        log = features
    else:
        chosen_features = set(features)
        log = tuple(c for c in columns_in(table, given.log or (), "log") if c in chosen_features)
    missing = tuple(_code(table, entry) for entry in given.missing or ())
    text, vectors, images = (content.get(role, "") for role in CONTENT_ROLES)
    titles = (c.name for c in table.columns.values() if c.reason == IS_TEXT and c.gaps < len(table.frame) / 2)
    caption = text or (next(iter([*table.prose, *titles]), "") if vectors else "")
    return Roles(
        features,
        truth,
        name,
        text,
        vectors,
        images,
        caption,
        log,
        missing,
        added,
        ignored,
        reserved,
        outcomes,
    )


def _is_given(table: Table, name: str) -> bool:
    """False for the values that say "no column": an empty one, and "none" unless a column is called so."""
    return name != "" and (name != "none" or name in table.columns)


def _content(
    table: Table, given: Preparing, listing: tuple[str, ...], spoken_for: tuple[str, ...]
) -> dict[Role, str]:
    """The text, vectors or images to cluster, by role: one entry or none."""
    named = dict(zip(CONTENT_ROLES, (given.text_column, given.vectors, given.images), strict=True))
    asked = {role: name for role, name in named.items() if name and _is_given(table, name)}
    if len(asked) > 1:
        what = f"Only one of {' and '.join(asked)} can be clustered on."
        raise Problem(what, "Leave the other out.", min(asked), {min(asked): None})
    for role, name in asked.items():
        if role == "vectors" and name not in table.matrices:
            remedy = f"These do: {listed(table.matrices)}." if table.matrices else "No column here does."
            raise Problem(
                f"“{name[:80]}” does not hold a list of numbers for each row.", remedy, role, {role: None}
            )
        if role != "vectors":
            known(table, name, role)
        if role == "images" and table.columns[name].kind != "image":
            raise Problem(
                f"“{name}” does not hold images.", "Open a folder or zip of them.", role, {role: None}
            )
        return asked
    if listing:  # a lone column of sentences among the features can only mean its words
        lone = ROLE_OF_KIND.get(table.columns[listing[0]].kind) if len(listing) == 1 else None
        return {lone: listing[0]} if lone else {}
    usual = [(c.role, c.name) for c in table.columns.values() if c.role in named and c.name not in spoken_for]
    usual += [("vectors", name) for name, matrix in table.matrices.items() if matrix.names]
    if not (given.scale or given.metric or given.log):  # each says that the columns are meant one by one
        usual += [("vectors", name) for name in table.matrices if SPAN in name and name not in table.columns]
    return dict([(role, name) for role, name in usual if named[role] is None][:1])


def written_codes(codes: Iterable[tuple[str, float]]) -> list[str]:
    """(column, value) pairs as the setting `missing` takes them."""
    return [f"{column}={str(code).removesuffix('.0')}" for column, code in codes]


def _code(table: Table, entry: str) -> tuple[str, float]:
    column, _, value = entry.rpartition("=")
    try:
        code = float(value)
    except ValueError:
        raise Problem(
            f"“{entry[:80]}” is not a code for unknown.", "Write it like age=-999.", "missing"
        ) from None
    return known(table, column, "missing"), code
