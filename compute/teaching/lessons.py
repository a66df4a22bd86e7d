"""Lessons: TOML files of steps, each a question, a link to a page, and an answer filled in from the live result."""

import functools
import re
import tomllib
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from clusterdeck.compute.analysis import links, maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import SETTINGS, Settings
from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.config import ROOT
from clusterdeck.compute.methods import hierarchical
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.query import Query
from clusterdeck.compute.spaces.pca import principal_components
from clusterdeck.compute.wording import listed, score

SHIPPED = ROOT / "assets" / "lessons"
BLANK = re.compile(r"\{(?:(\w+)\.)?(\w+)\}")


def _merge(analysis: Analysis, number: int) -> str:
    a, b, height, _ = hierarchical.dendrogram(
        analysis.clustering.space, analysis.clustering.resolved["linkage"]
    ).merges[number]
    return f"{a:.0f} and {b:.0f} at {height:.3f}"


def _top_feature(analysis: Analysis) -> str:
    name, share = max(analysis.data.prepared.shares.items(), key=lambda item: item[1])
    return f"{name} ({share:.1%})"


FACTS: dict[str, Callable[[Analysis], object]] = {
    "rows": lambda a: f"{len(a.clustering.fit.labels):,}",
    "clusters": lambda a: a.clustering.fit.clusters,
    "noise": lambda a: a.clustering.fit.noise,
    "noise_share": lambda a: f"{a.clustering.fit.noise / len(a.clustering.fit.labels):.0%}",
    "sizes": lambda a: " and ".join(listed(a.clustering.fit.sizes, 12).rsplit(", ", 1)),
    "silhouette": lambda a: score(a.clustering.scores["silhouette"]),
    "ari": lambda a: score(a.clustering.truth_scores["ari"]),
    "bic": lambda a: score(a.clustering.fit.scores["bic"], 0),
    "core": lambda a: (a.clustering.fit.columns["role"] == "core").sum(),
    "border": lambda a: (a.clustering.fit.columns["role"] == "border").sum(),
    "neighbours": lambda a: (
        a.clustering.space.point_set().distances_from(a.data.position_of(a.settings.row) or 0)
        <= a.clustering.resolved["eps"]
    ).sum(),
    "ambiguous": lambda a: (
        np.asarray(a.clustering.fit.confidence) < a.clustering.resolved["threshold"]
    ).sum(),
    "first_merge": lambda a: _merge(a, 0),
    "second_merge": lambda a: _merge(a, 1),
    "variance": lambda a: f"{principal_components(a.data.preparation).variance[:2].sum():.0%}",
    "trust_pca": lambda a: score(maps.quality(a, "pca").trustworthiness),
    "trust_umap": lambda a: score(maps.quality(a, "umap").trustworthiness),
    "top_feature": _top_feature,
    "verdict": lambda a: a.clustering.evidence.conclusion.text,
}


def _changed(query: Query, search: str) -> Query:
    return query.changed(Query.parse(search).as_changes())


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

    @property
    def path(self) -> str:
        return urlsplit(self.link).path or "/"

    def shows(self, panel: str) -> bool:
        return self.panels is None or panel in self.panels

    def query(self, revealed: bool) -> Query:
        return _changed(links.query_of(self.link), self.then * revealed)

    def views(self) -> dict[str | None, Query]:
        after = self.query(True)
        return {None: after, "before": self.query(False)} | {
            k: _changed(after, v) for k, v in self.variants.items()
        }

    @model_validator(mode="after")
    def _check(self) -> "LessonStep":
        views = self.views()
        mistakes = [
            str(problem) for query in views.values() for problem in Settings.sifted(query)[1].values()
        ]
        mistakes += [
            f"There is no setting “{key}” for a control." for key in self.controls if key not in SETTINGS
        ]
        for blank in BLANK.finditer(self.answer):
            if blank[1] not in views or blank[2] not in FACTS:
                mistakes.append(f"The answer's {blank[0]} is not known. The facts are {listed(FACTS, 30)}.")
        if mistakes:
            raise ValueError(mistakes[0])
        return self

    def filled(self) -> str:
        analyses = {name: Analysis(Settings.of(query)) for name, query in self.views().items()}

        def fill(blank: re.Match) -> str:
            try:
                return str(FACTS[blank[2]](analyses[blank[1]]))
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


def all_lessons() -> dict[str, Lesson | Problem]:
    """By file name, less a leading number that only sets the order. A lecturer's own come last, and win."""
    files = stamps(SHIPPED) + stamps(own_folder())
    return {re.sub(r"^\d+-", "", path.stem): _read(path, changed) for path, changed in files}


def stamps(folder: Path) -> list[tuple[Path, int]]:
    return [(path, path.stat().st_mtime_ns) for path in sorted(folder.glob("*.toml"))]


@functools.lru_cache(200)
def _read(path: Path, changed: int) -> Lesson | Problem:
    try:
        return Lesson.model_validate(tomllib.loads(path.read_text("utf-8-sig")))
    except ValidationError as errors:
        error = errors.errors()[0]
        where = "".join(f" {part + 1}" if isinstance(part, int) else f", {part}" for part in error["loc"])
        return Problem(f"{path.name}{where}: {error['msg'].removeprefix('Value error, ')}")
    except (OSError, ValueError) as error:
        return Problem(f"{path.name}: {getattr(error, 'strerror', None) or error}")
