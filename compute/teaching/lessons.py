"""Lessons: TOML files of steps, each a question, a link to a page, and an answer filled in from the live result."""

import functools
import math
import re
import tomllib
from collections import Counter
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.opening import overruled
from clusterdeck.compute.analysis.settings import SETTINGS, Settings
from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.config import ROOT
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.common import TEACHING
from clusterdeck.compute.settings.query import Query
from clusterdeck.compute.teaching.facts import FACTS, GROUP_FACTS
from clusterdeck.compute.wording import listed, readable

SHIPPED = ROOT / "assets" / "lessons"
BLANK = re.compile(r"\{(?:(\w+)\.)?(\w+)\}")


def page_of(link: str) -> str:
    """The page's own path, without whatever prefix a host serves it under."""
    parts = urlsplit(link)
    # Share writes Explore as the prefix and a slash. In a link typed by hand, a last slash means nothing.
    copied = parts.netloc or parts.path == f"{config.current().prefix}/"
    return "/" + (parts.path if copied else parts.path.rstrip("/")).rpartition("/")[2]


def _changed(query: Query, search: str) -> Query:
    """Raises a Problem for a bad setting."""
    return overruled(query, None, Query.parse(search).as_changes()).settings.query


class LessonStep(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    question: str
    link: str
    answer: str
    then: str = ""  # settings that change as the answer is revealed
    variants: dict[str, str] = {}  # other settings that the answer quotes, as {name.fact}
    controls: list[str] = Field([], max_length=8)
    panels: list[str] | None = None  # all of the page's, if none are named
    table: list[list[str]] = []
    group: str | int | None = None  # one of the known labels, whose rows the answer counts

    @property
    def path(self) -> str:
        return page_of(self.link)

    def shows(self, panel: str) -> bool:
        return self.panels is None or panel in self.panels

    def query(self, revealed: bool) -> Query:
        return _changed(links.query_of(self.link), self.then * revealed)

    def views(self) -> dict[str | None, Query]:
        """By the name before the dot in an answer's blank. With none, it is the revealed step."""
        after = self.query(True)
        return {None: after, "before": self.query(False)} | {
            k: _changed(after, v) for k, v in self.variants.items()
        }

    @model_validator(mode="after")
    def _check(self) -> "LessonStep":
        views = self.views()
        mistakes = [
            f"There is no setting “{key}” for a control." for key in self.controls if key not in SETTINGS
        ]
        facts = [*FACTS, *GROUP_FACTS]
        for blank in BLANK.finditer(self.answer):
            if blank[1] not in views or blank[2] not in facts:
                mistakes.append(f"The answer's {blank[0]} is not known. The facts are {listed(facts, 30)}.")
            elif blank[2] in GROUP_FACTS and self.group is None:
                mistakes.append(f"The answer's {blank[0]} needs a group. Name one of the known labels.")
        if mistakes:
            raise ValueError(mistakes[0])
        return self

    def members(self, analysis: Analysis) -> np.ndarray:
        """Which of the prepared rows are in the step's group."""
        if not (truth := analysis.data.roles.truth):
            raise Problem(
                "The step names a group, but its data has no known labels.", "Add truth= to the link."
            )
        known = analysis.data.column(truth).map(readable)
        if not (found := (known == str(self.group)).to_numpy()).any():
            raise Problem(f"There is no group “{self.group}”.", f"{truth} has {listed(known.unique(), 12)}.")
        return found

    def pictured(self, shown: Analysis, written: Analysis) -> bool:
        """Whether the analysis that is `shown` is still the one that the answer was `written` for.

        A link from Share writes every `auto` out, so what the settings come to is compared, not their text.
        """
        texts = shown.settings.query.texts(), written.settings.query.texts()
        if all(texts[0].get(key) == texts[1].get(key) for key in {*texts[0], *texts[1]} - set(TEACHING)):
            return True
        if links.resolved(shown) != links.resolved(written):
            return False
        now, meant = (Settings.of(links.pinned(analysis)) for analysis in (shown, written))
        named = {*self.controls, *written.settings.given} - set(TEACHING)
        return all(now[key] == meant[key] for key in named if key in now.given)

    def filled(self) -> str:
        """The answer, with each blank replaced by its fact."""
        analyses = {name: Analysis(Settings.of(query)) for name, query in self.views().items()}

        def fill(blank: re.Match) -> str:
            try:
                analysis = analyses[blank[1]]
                if blank[2] in GROUP_FACTS:
                    return str(GROUP_FACTS[blank[2]](analysis.clustering.fit.labels[self.members(analysis)]))
                return str(FACTS[blank[2]](analysis))
            except (KeyError, IndexError, TypeError):
                raise Problem(
                    f"The answer's {blank[0]} does not apply to this step's data and method."
                ) from None

        return BLANK.sub(fill, self.answer)


class Lesson(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    title: str
    about: str = ""
    steps: list[LessonStep] = Field(alias="step", min_length=1)


def own_folder() -> Path:
    return config.folder("lessons", durable=True)


def _short(path: Path) -> str:
    """A file's name, less a leading number that only sets the order."""
    return re.sub(r"^\d+-", "", path.stem)


def _in_order(path: Path) -> tuple[float, str]:
    number = re.match(r"\d+(?=-)", path.stem)
    return int(number[0]) if number else math.inf, path.name


def stamps(folder: Path) -> list[tuple[Path, int]]:
    """A folder's lesson files, and when each changed. Hidden files are editors' locks and systems' notes."""

    def changed(path: Path) -> int:
        try:
            return path.stat().st_mtime_ns
        except OSError:  # reading it will say why
            return 0

    return [(path, changed(path)) for path in sorted(folder.glob("[!.]*.toml"))]


def all_lessons() -> dict[str, Lesson | Problem]:
    """By short name, or by the file's whole name where two would share one. A lecturer's own come last."""
    own = sorted(stamps(own_folder()), key=lambda stamp: _in_order(stamp[0]))
    claims = Counter(name for path, _ in own for name in {_short(path), path.stem})
    found = {_short(path): _read(path, changed) for path, changed in stamps(SHIPPED)}
    for path, changed in own:
        if claims[name := _short(path)] > 1:
            found.pop(name, None)
            name = path.stem
        found[name] = _read(path, changed)
    return found


def find(name: str) -> Lesson | Problem:
    """The lesson that a link names. A short name that several files share means the last of them by name."""
    files = stamps(SHIPPED) + stamps(own_folder())
    for named in (lambda path: path.stem, _short):
        for path, changed in reversed(files):
            if named(path) == name:
                return _read(path, changed)
    return Problem(f"There is no lesson “{name[:40]}” on this server.")


def replacements() -> list[str]:
    """The names of a lecturer's files that stand in for a lesson that comes with the app."""
    shipped = {_short(path) for path, _ in stamps(SHIPPED)}
    return [path.name for path, _ in stamps(own_folder()) if _short(path) in shipped]


@functools.lru_cache(200)
def _read(path: Path, changed: int) -> Lesson | Problem:
    """`changed` is only for the cache, so that an edited file is read again."""
    try:
        return Lesson.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as errors:
        error = errors.errors()[0]
        where = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in error["loc"])
        return Problem(f"{path.name}{where}: {error['msg'].removeprefix('Value error, ')}")
    except UnicodeDecodeError:
        return Problem(f"{path.name} is not in UTF-8.", "Save it again with that encoding.")
    except (OSError, ValueError) as error:
        return Problem(f"{path.name}: {getattr(error, 'strerror', None) or error}")
