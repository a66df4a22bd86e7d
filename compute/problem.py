"""What users are told: the one kind of failure, and notes on a result."""

from dataclasses import dataclass, field

Changes = dict[str, str | list[str] | None]  # settings to set, or with None to clear


class Problem(ValueError):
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
