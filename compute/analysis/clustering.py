"""One method, fitted in one space, with its scores and evidence."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clusterdeck.compute.analysis.dataset import Dataset
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.analysis.spaces import Spaces
from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.evaluate import profiles, suggest
from clusterdeck.compute.evaluate.evidence import null
from clusterdeck.compute.evaluate.evidence.stability import Stability, stability
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.methods.method import Method, Values
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.scoring.sweeps import Grid
from clusterdeck.compute.spaces.space import Space

UMAP_WARNING = (
    "Clustered on the UMAP embedding. UMAP tears continuous data and packs neighbours tightly, "
    "so it can invent groups, and scores measured there flatter them."
)


@dataclass(frozen=True)
class Clustering:
    settings: Settings
    data: Dataset
    spaces: Spaces
    provisional: bool = False  # `auto` takes the first candidate, while the ranking is on its way

    @property
    def space(self) -> Space:
        return self.spaces.clustered

    @cached_property
    def suggestions(self) -> list[suggest.Suggestion]:
        """Best first."""
        asked = self.space, self.settings.seed, self.spaces.euclidean
        early = self.provisional and suggest.first(*asked)
        return [early] if early else suggest.suggestions(*asked)

    @property
    def suggested(self) -> suggest.Suggestion | None:
        return self.suggestions[0] if self.settings.method == "auto" else None

    @cached_property
    def method(self) -> Method:
        return METHODS[self.suggested.method if self.suggested else self.settings.method]

    @cached_property
    def values(self) -> Values:
        """The method's settings as given or suggested."""
        values = {setting.short: self.settings[setting.key] for setting in self.method.settings}
        values |= {"seed": self.settings.seed} | (self.suggested.values if self.suggested else {})
        if not self.spaces.euclidean and (reason := self.method.euclidean_only(values)):
            raise Problem(
                reason, "Use Euclidean distance, or another method.", "metric", {"metric": "euclidean"}
            )
        return values

    @cached_property
    def resolved(self) -> Values:
        """The settings that decide the fit, with no `auto` left."""
        return self.suggested.values if self.suggested else self.method.resolve(self.space, self.values)

    @cached_property
    def call(self) -> Call[Fit]:
        return self.method.fit(self.space, self.resolved | {"seed": self.settings.seed})

    @cached_property
    def fit(self) -> Fit:
        return self.call.get()

    @cached_property
    def grid(self) -> Grid:
        if not self.method.grid:
            raise Problem(f"method={self.method.name} has no settings to sweep.", "Leave the sweep out.")
        return self.method.grid(self.space, self.values)

    @property
    def silhouettes(self) -> np.ndarray:
        """One for each position; NaN for noise, and for rows that a large table's sample left out."""
        return scores.row_silhouettes(self.space, self.call)

    @cached_property
    def truth_scores(self) -> dict[str, float | None]:
        truth = self.data.roles.truth
        return scores.against_truth(self.fit.labels, self.data.column(truth)) if truth else {}

    @property
    def scores(self) -> dict[str, float | None]:
        return {"silhouette": scores.mean(self.silhouettes)} | self.truth_scores | self.fit.scores

    @property
    def stability(self) -> Stability | None:
        """None for labels that no refit could change."""
        if not self.method.fitted:
            return None
        return stability(
            self.space, self.method.name, tuple(sorted(self.resolved.items())), self.settings.seed
        )

    @property
    def verdict(self) -> null.Verdict:
        """About the prepared data itself, whatever space it is clustered in."""
        return null.verdict(self.spaces.features, self.settings.seed)

    def profiles(self, clusters: list[int]) -> list[profiles.Profile]:
        return profiles.describe(
            self.data.preparation, self.space, self.call, tuple(clusters), self.data.roles.truth
        )

    @property
    def notes(self) -> list[Note]:
        notes = self.fit.notes + self.method.advice(self.space, self.values)
        if self.suggested:
            notes.append(Note(f"{self.method.title} was suggested. {self.suggested.reason}"))
        if self.spaces.kind == "umap":
            notes.append(Note(UMAP_WARNING, "Cluster on the data", {"space": None}, warning=True))
        if len(self.space) > scores.EXACT_ROWS:
            notes.append(
                Note(f"The silhouette is the mean over a seeded sample of {scores.SCORED_ROWS:,} rows.")
            )
        return notes
