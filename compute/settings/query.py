"""Settings as a link writes them: texts, with no meaning yet."""

from collections.abc import Container, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import parse_qsl, urlencode, urlsplit

from clusterdeck.compute.problem import Changes

LONGEST_QUERY = 7000  # as in assets/address.js


@dataclass(frozen=True)
class Query:
    pairs: tuple[tuple[str, str], ...] = ()  # a key may repeat

    @classmethod
    def parse(cls, search: str) -> "Query":
        return cls(tuple(parse_qsl(search.removeprefix("?"), keep_blank_values=True)))

    @classmethod
    def of_link(cls, link: str) -> "Query":
        """Long settings stand after #, since servers refuse a long query."""
        parts = urlsplit(link)
        return cls.parse(parts.query or parts.fragment)

    def changed(self, changes: Mapping[str, Any]) -> "Query":
        """A list repeats its key, and None removes it."""
        pairs = [pair for pair in self.pairs if pair[0] not in changes]
        for key, value in changes.items():
            if isinstance(value, list | tuple):
                pairs += [(key, str(item)) for item in value or [""]]
            elif value is not None:
                pairs.append((key, str(value)))
        return Query(tuple(pairs))

    def texts(self) -> dict[str, list[str]]:
        """Each key's occurrences."""
        found: dict[str, list[str]] = {}
        for key, text in self.pairs:
            found.setdefault(key, []).append(text)
        return found

    def last(self, key: str) -> str:
        """The occurrence that counts, if the key is no list. Empty if there is none."""
        return dict(self.pairs).get(key, "")

    def only(self, keys: Container[str]) -> "Query":
        return Query(tuple(pair for pair in self.pairs if pair[0] in keys))

    def as_changes(self) -> Changes:
        return dict(self.texts())

    def at(self, address: str) -> str:
        """A whole link."""
        return f"{address}{'#' if len(str(self)) > LONGEST_QUERY else '?'}{self}" if self.pairs else address

    def __str__(self) -> str:
        return urlencode(self.pairs, safe=":,")
