"""What a setting is, and the settings that belong to no one method.

One declaration drives a setting's control, its key in links and commands, its checks and its default.
"""

import math
from dataclasses import dataclass, field
from typing import Any, Literal

from clusterdeck.compute.problem import Problem

TINY = 1e-300  # as a lower bound: anything above zero


@dataclass(frozen=True)
class Setting:
    key: str
    label: str
    help: str
    kind: Literal["choice", "count", "number", "text", "list"]
    default: Any = None  # None is `auto`: read from the data, or not in use
    choices: dict[str, str] = field(default_factory=dict)  # value -> label
    low: float = 0
    high: float = math.inf

    @property
    def short(self) -> str:
        return self.key.rpartition(".")[2]

    def parse(self, texts: list[str]) -> Any:
        """The typed value of a key's occurrences, or None for `auto`."""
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
            raise self._refuse(text, f"one of {', '.join(self.choices)}")
        try:
            number = float(text)
        except ValueError:
            number = math.nan
        whole = self.kind == "count"
        if not (math.isfinite(number) and self.low <= number <= self.high) or (whole and number % 1):
            low = f"from {self.low:,.10g}" if self.low != TINY else "above 0"
            high = f" to {self.high:,.10g}" if self.high < math.inf else ""
            raise self._refuse(text, f"a {'whole ' * whole}number {low}{high}")
        return int(number) if whole else number

    def worded(self, value: object) -> str:
        """A value as its control shows it."""
        return self.choices.get(str(value), str(value))

    def _refuse(self, text: str, allowed: str) -> Problem:
        return Problem(f"“{text[:40]}” is not a valid {self.key}.", f"Use {allowed}.", self.key)


def choice(key: str, label: str, help: str, *choices: str, auto: bool = False) -> Setting:
    """Choices are `value` or `value:Label`. The first is the default, unless that comes from the data."""
    labels = {c.partition(":")[0]: c.partition(":")[2] or c.capitalize() for c in choices}
    return Setting(key, label, help, "choice", None if auto else next(iter(labels)), labels)


def count(key: str, label: str, help: str, low: int, high: int, default: int | None = None) -> Setting:
    return Setting(key, label, help, "count", default, low=low, high=high)


def number(
    key: str, label: str, help: str, low: float = TINY, high: float = math.inf, default: float | None = None
) -> Setting:
    return Setting(key, label, help, "number", default, low=low, high=high)
