"""The one kind of failure that users see."""


class Problem(Exception):
    """What happened, what to do about it and, where one is at fault, which setting.

    `fix` holds settings that would mend it; the page offers them as a button.
    """

    def __init__(self, what: str, remedy: str = "", setting: str = "", fix: dict[str, str] | None = None):
        super().__init__(what, remedy, setting, fix)
        self.what, self.remedy, self.setting, self.fix = what, remedy, setting, fix or {}

    def __str__(self) -> str:
        return f"{self.what} {self.remedy}".strip()
