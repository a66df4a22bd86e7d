"""The analysis that a command or a call from Python names."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings, declaration
from clusterdeck.compute.data import uploads
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.data.sources import File
from clusterdeck.compute.data.table import CONTENT_ROLES
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.query import Query
from clusterdeck.compute.wording import listed


def opened(source: str | File, changes: Mapping[str, Any]) -> Analysis:
    """A text is a file, a built-in name, an upload's id or a link, whose settings `changes` overrule."""
    query, file = Query(), None
    if not isinstance(source, str):
        file = source
    elif source.startswith(("http://", "https://")):
        query = links.query_of(source)  # only its settings are used; nothing is fetched
    elif source in BUILTINS or uploads.find(source):
        query = query.changed({"data": source})
    elif Path(source).exists():
        file = Path(source)
    else:
        raise Problem(
            f"There is no file or built-in data set “{source}”.",
            f"The built-in sets are {listed(BUILTINS, 20)}.",
        )
    return overruled(query, file, changes)


def overruled(query: Query, file: File | None, changes: Mapping[str, Any]) -> Analysis:
    """Settings that anyone may have written, with the user's own laid over them."""
    replaced = dict.fromkeys(filter(None, (declaration(key).replaces for key in changes)))
    query = query.changed(replaced | dict(changes))
    own_encoder = query.last("encoder") if "encoder" in changes else ""
    return Analysis(Settings.of(query, file, own_encoder))


def from_pairs(pairs: list[str]) -> dict[str, list[str]]:
    """The command's key=value arguments as changes."""
    changes: dict[str, list[str]] = {}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise Problem(
                f"“{pair}” is not a setting.", "Write settings as key=value, such as method=kmeans."
            )
        changes.setdefault(key, []).append(value)
    return changes


def from_keywords(keywords: Mapping[str, Any], only: Collection[str] = ()) -> dict[str, Any]:
    """Python's keyword arguments as changes. In a name, `__` stands for a dot. `only` limits the keys."""
    changes = {}
    for name, value in keywords.items():
        setting = declaration(name.replace("__", "."))
        if setting.key == "data" or (only and setting.key not in only):
            remedy = f"It takes {listed(only, 10)}." if only else "The data is the first argument."
            raise Problem(f"{name} cannot be set here.", remedy, setting.key)
        if isinstance(value, Mapping) and setting.key == "missing":
            value = [f"{column}={code}" for column, code in value.items()]
        elif isinstance(value, bool) and (
            yes_no := [v for v in ("yes", "no", "1", "0") if v in setting.choices]
        ):
            value = yes_no[not value]
        several = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
        value = list(value) if several else value
        # A link reads a blank as `auto`, and takes the last of several. Here either is a slip.
        blank = isinstance(value, str) and not value.strip() and setting.kind not in ("text", "list")
        blank |= (
            several and setting.key == "features" and not value and not any(map(keywords.get, CONTENT_ROLES))
        )
        if blank or isinstance(value, bool | Mapping) or (several and setting.kind != "list"):
            raise setting.refusal(repr(value))
        changes[setting.key] = value
    return changes
