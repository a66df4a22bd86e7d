"""The one parser for settings, whether they come from a link or from the command."""

import difflib
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Changes, Problem
from clusterdeck.compute.settings.common import DRAWING, PREPARING, READING
from clusterdeck.compute.settings.declarations import Setting, choice

METHOD = choice(
    "method",
    "Method",
    "What counts as a group.",
    "auto:Suggested",
    *(f"{m.name}:{m.title}" for m in METHODS.values()),
    auto=True,
)
SETTINGS: dict[str, Setting] = {
    setting.key: setting
    for setting in (
        *READING,
        *PREPARING,
        METHOD,
        *(s for m in METHODS.values() for s in m.settings),
        *DRAWING,
    )
}


@dataclass(frozen=True)
class Query:
    """Settings as given. A bad one is kept out of `values` and explained in `errors`."""

    pairs: tuple[tuple[str, str], ...]
    values: dict[str, Any]
    errors: dict[str, Problem]

    @classmethod
    def of(cls, pairs: Iterable[tuple[str, str]]) -> "Query":
        pairs = tuple(pairs)
        texts: dict[str, list[str]] = {}
        for key, text in pairs:
            texts.setdefault(key, []).append(text)
        values, errors = {}, {}
        for key, given in texts.items():
            try:
                if (value := _setting(key).parse(given)) is not None:
                    values[key] = value
            except Problem as problem:
                errors[key] = problem
        return cls(pairs, values, errors)

    @classmethod
    def parse(cls, search: str) -> "Query":
        return cls.of(parse_qsl(search.removeprefix("?"), keep_blank_values=True))

    @classmethod
    def of_link(cls, link: str) -> "Query":
        """The settings that a link shows. Long ones stand after #, since servers refuse a long query."""
        parts = urlsplit(link)
        return cls.parse(parts.query or parts.fragment).on_page(parts.path)

    def on_page(self, path: str) -> "Query":
        """A method's own page shows that method, whatever the query says."""
        name = next(
            (method.name for method in METHODS.values() if path.rstrip("/").endswith(method.page)), None
        )
        return self.changed({"method": name}) if name and self.values.get("method") != name else self

    def changed(self, changes: Changes | dict[str, Any]) -> "Query":
        pairs = [pair for pair in self.pairs if pair[0] not in changes]
        for key, value in changes.items():
            if isinstance(value, list | tuple):
                pairs += [(key, item) for item in value or [""]]
            elif value is not None:
                pairs.append((key, str(value)))
        return Query.of(pairs)

    def as_changes(self) -> Changes:
        keys = dict.fromkeys(key for key, _ in self.pairs)
        return {key: [text for name, text in self.pairs if name == key] for key in keys}

    def __str__(self) -> str:
        return urlencode(self.pairs, safe=":,")


def _setting(key: str) -> Setting:
    if key in SETTINGS:
        return SETTINGS[key]
    key = key[:40]
    close = [name for name in SETTINGS if name.endswith(f".{key}")] or difflib.get_close_matches(
        key, SETTINGS, 1
    )
    remedy = (
        f"Did you mean {' or '.join(close)}?" if close else "The settings are listed in docs/settings.md."
    )
    raise Problem(f"There is no setting “{key}”.", remedy, key)
