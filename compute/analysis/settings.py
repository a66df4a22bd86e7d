"""All settings, checked and typed, whether they come from a link, the command or Python."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.data.sources import File
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.common import PREPARING, READING, SHOWING, Preparing, Reading, Showing
from clusterdeck.compute.settings.declarations import Setting, auto_choice, text
from clusterdeck.compute.settings.query import Query

METHOD = auto_choice(
    "method",
    "Method",
    "What counts as a group.",
    "auto:Suggested",
    *(f"{m.name}:{m.title}" for m in METHODS.values()),
)
LEVEL = auto_choice(
    "level",
    "Level",
    "Fewer or more groups than first suggested.",
    "coarse",
    "medium",
    "fine",
    clears=("groups", "branch"),
)
GROUPS = text("groups", "Groups", "Such as 5 or 4-6, with every row in one.", clears=("level", "branch"))
OF_METHODS = tuple(setting for method in METHODS.values() for setting in method.settings)
SETTINGS: dict[str, Setting] = {
    s.key: s for s in (*READING, *PREPARING, METHOD, LEVEL, GROUPS, *OF_METHODS, *SHOWING)
}
# Those that can change which rows are together.
OF_THE_FIT = tuple(
    s.key
    for s in (*READING, *PREPARING, METHOD, LEVEL, GROUPS, *OF_METHODS)
    if s.key not in ("data", "truth", "rowname", "outcomes", "gmm.certainty")
)


@dataclass(frozen=True)
class Settings(Reading, Preparing, Showing):
    """Every value is valid. Read one as an attribute, or by its key in links; None is `auto`."""

    query: Query
    given: Mapping[str, Any]  # the typed values of the query, less those that say `auto`
    file: File | None = None  # in place of `data`. No link can name one.
    own_encoder: str = ""  # as named by a command or a call, which unlike a link may name any

    @classmethod
    def of(cls, query: Query | str, file: File | None = None, own_encoder: str = "") -> "Settings":
        """Raises a Problem for the first bad setting."""
        settings, errors = cls.sifted(Query.parse(query) if isinstance(query, str) else query, file)
        for problem in errors.values():
            raise problem
        return replace(settings, own_encoder=own_encoder)

    @classmethod
    def sifted(cls, query: Query, file: File | None = None) -> tuple["Settings", dict[str, Problem]]:
        """The good settings, and what is wrong with each of the others. For pages, which show both."""
        given, errors = {}, {}
        for key, texts in query.texts().items():
            try:
                if (value := declaration(key).parse(texts)) is not None:
                    given[key] = value
            except Problem as problem:
                errors[key] = problem
        return cls(query.changed(dict.fromkeys(errors)), given, file), errors

    def changed(self, changes: Mapping[str, Any]) -> "Settings":
        return Settings.of(self.query.changed(changes), self.file, self.own_encoder)

    def stated(self, key: str) -> Any:
        """A setting as given, or else a built-in set's own default, or else None."""
        if key in self.given:
            return self.given[key]
        builtin = None if self.file or key == "data" else BUILTINS.get(self.data)
        return builtin.defaults.get(key) if builtin else None

    def __getitem__(self, key: str) -> Any:
        """A setting as `stated`, or else its usual default."""
        return SETTINGS[key].default if (value := self.stated(key)) is None else value

    @property
    def method(self) -> str:
        """A method's name, or `auto`. With no `method`, giving one method's settings means that method."""
        tuned = [m.name for m in METHODS.values() if any(s.key in self.given for s in m.settings)]
        usual = "auto" if self.level or self.groups else self["method"] or "auto"
        return self.given.get("method") or (tuned[0] if len(tuned) == 1 else usual)

    @property
    def level(self) -> str | None:
        return self["level"]

    @property
    def groups(self) -> str | None:
        return None if (self["groups"] or "").strip() in ("", "auto") else self["groups"]


def declaration(key: str) -> Setting:
    """Raises a Problem, with the likely meaning, for an unknown key."""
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
