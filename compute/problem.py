"""What users are told: the one kind of failure, and notes on a result."""

from collections.abc import Iterable
from dataclasses import dataclass, field

Changes = dict[str, str | list[str] | None]  # settings to set, or with None to clear


class Problem(Exception):
    """What happened, what to do about it and, where one is at fault, which setting.

    `fix` holds settings that would mend it; the page offers them as a button.
    """

    def __init__(self, what: str, remedy: str = "", setting: str = "", fix: Changes | None = None):
        super().__init__(what, remedy, setting, fix or {})
        self.what, self.remedy, self.setting, self.fix = what, remedy, setting, fix or {}

    def __str__(self) -> str:
        return f"{self.what} {self.remedy}".strip()


@dataclass(frozen=True)
class Note:
    text: str
    action: str = ""  # the label of a button that applies `fix`
    fix: Changes = field(default_factory=dict)
    warning: bool = False  # shown above the map, not folded away


def counted(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(names: Iterable[object], most: int = 6) -> str:
    texts = [str(name) for name in names]
    return ", ".join(texts[:most]) + (f" and {len(texts) - most:,} more" if len(texts) > most else "")
