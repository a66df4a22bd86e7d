"""What a setting is. One declaration gives its control, its key in links and commands, its checks and its default."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, Literal, TypedDict, TypeVar, Unpack, overload

from clusterdeck.compute.problem import Problem

T = TypeVar("T")
TINY = 1e-300  # as a lower bound: anything above zero
Referent = Literal["", "column", "distance", "branch"]


@dataclass(frozen=True, kw_only=True)
class Setting(Generic[T]):
    key: str
    label: str
    help: str
    kind: Literal["choice", "count", "number", "text", "list"]
    default: Any = None  # None is `auto`: read from the data, or not in use
    choices: Mapping[str, str] = field(default_factory=dict)  # value -> label
    low: float = 0
    high: float = math.inf
    stops: tuple[float, ...] = ()  # of its slider, if they do not depend on the data
    refers_to: Referent = ""  # its value holds only for this table's columns, this space or this tree
    clears: tuple[str, ...] = ()  # settings that mean nothing once this one changes on a page
    replaces: str = ""  # another way to say the same, which gives way to this one

    @property
    def short(self) -> str:
        return self.key.rpartition(".")[2]

    def __get__(self, settings: Any, owner: type) -> T:
        """Declared in a class, it reads as its typed value."""
        return settings[self.key]

    def parse(self, texts: list[str]) -> Any:
        """The typed value of a key's occurrences, or None for `auto`. Raises a Problem for a bad one."""
        if self.kind == "list":
            return tuple(text for text in texts if text)
        if self.kind == "text":
            return texts[-1]
        text = texts[-1].strip()
        if text in self.choices:
            return text
        if text in ("", "auto") or (text == "all" and self.key == "sample"):
            return None
        if self.kind == "choice":
            raise self.refusal(text)
        try:
            number = float(text)
        except ValueError:
            raise self.refusal(text) from None
        if not (math.isfinite(number) and self.low <= number <= self.high) or (
            self.kind == "count" and number % 1
        ):
            raise self.refusal(text)
        return int(number) if self.kind == "count" else number

    def worded(self, value: object) -> str:
        """A value as its control shows it."""
        return self.choices.get(str(value), str(value))

    def refusal(self, text: str) -> Problem:
        low = f"from {self.low:,.10g}" if self.low != TINY else "above 0"
        bounds = low + (f" to {self.high:,.10g}" if self.high < math.inf else "")
        allowed = {
            "choice": f"one of {', '.join(self.choices)}",
            "count": f"a whole number {bounds}",
            "number": f"a number {bounds}",
            "text": "one name",
            "list": "a list of names",
        }
        return Problem(f"“{text[:40]}” is not a valid {self.key}.", f"Use {allowed[self.kind]}.", self.key)


class Traits(TypedDict, total=False):
    stops: tuple[float, ...]
    refers_to: Referent
    clears: tuple[str, ...]
    replaces: str


def declared_in(group: type) -> tuple[Setting, ...]:
    return tuple(value for value in vars(group).values() if isinstance(value, Setting))


def _labels(choices: tuple[str, ...]) -> dict[str, str]:
    return {c.partition(":")[0]: c.partition(":")[2] or c.capitalize() for c in choices}


def choice(key: str, label: str, help: str, *choices: str, **traits: Unpack[Traits]) -> Setting[str]:
    """Choices are `value` or `value:Label`. The first is the default."""
    labels = _labels(choices)
    return Setting(
        key=key, label=label, help=help, kind="choice", choices=labels, default=next(iter(labels)), **traits
    )


def auto_choice(
    key: str, label: str, help: str, *choices: str, **traits: Unpack[Traits]
) -> Setting[str | None]:
    """A choice whose default comes from the data."""
    return Setting(key=key, label=label, help=help, kind="choice", choices=_labels(choices), **traits)


@overload
def count(
    key: str, label: str, help: str, low: int, high: int, **traits: Unpack[Traits]
) -> Setting[int | None]: ...
@overload
def count(
    key: str, label: str, help: str, low: int, high: int, default: int, **traits: Unpack[Traits]
) -> Setting[int]: ...
def count(
    key: str, label: str, help: str, low: int, high: int, default: int | None = None, **traits: Unpack[Traits]
) -> Setting[Any]:
    return Setting(
        key=key, label=label, help=help, kind="count", default=default, low=low, high=high, **traits
    )


def number(
    key: str,
    label: str,
    help: str,
    low: float = TINY,
    high: float = math.inf,
    default: float | None = None,
    **traits: Unpack[Traits],
) -> Setting[Any]:
    return Setting(
        key=key, label=label, help=help, kind="number", default=default, low=low, high=high, **traits
    )


@overload
def text(key: str, label: str, help: str, **traits: Unpack[Traits]) -> Setting[str | None]: ...
@overload
def text(key: str, label: str, help: str, default: str, **traits: Unpack[Traits]) -> Setting[str]: ...
def text(
    key: str, label: str, help: str, default: str | None = None, **traits: Unpack[Traits]
) -> Setting[Any]:
    return Setting(key=key, label=label, help=help, kind="text", default=default, **traits)


def texts(key: str, label: str, help: str, **traits: Unpack[Traits]) -> Setting[tuple[str, ...] | None]:
    """A list, as a repeated key."""
    return Setting(key=key, label=label, help=help, kind="list", **traits)
