"""One method, fitted in one space, with its scores and evidence."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from clusterdeck.compute.analysis.dataset import Dataset
from clusterdeck.compute.analysis.edited import edited, same_labels, same_settings, with_measures
from clusterdeck.compute.analysis.edits import Edits
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.analysis.spaces import Spaces
from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.evaluate import profiles
from clusterdeck.compute.evaluate.evidence import null
from clusterdeck.compute.evaluate.evidence.conclusion import Evidence
from clusterdeck.compute.evaluate.evidence.stability import Stability, stability
from clusterdeck.compute.evaluate.suggest import defaults, granularity, ranking
from clusterdeck.compute.evaluate.suggest.carrying import Suggestion
from clusterdeck.compute.evaluate.suggest.ranking import Question
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.methods.method import Method, Values
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.scoring.sweeps import Grid
from clusterdeck.compute.spaces.space import Space


@dataclass(frozen=True)
class Clustering:
    settings: Settings
    data: Dataset
    spaces: Spaces
    provisional: bool = False  # `auto` takes the first candidate, while the ranking is on its way
    unedited: bool = False  # for a method's own page, whose panels are about the fit itself
    # For a pinned result's map: other numbers for its clusters, then -1. Only `fit.labels` and the names take them.
    numbers: tuple[int, ...] = ()

    @property
    def space(self) -> Space:
        return self.spaces.clustered

    @cached_property
    def question(self) -> Question:
        return Question(self.space, self.settings.seed, self.spaces.euclidean)

    @cached_property
    def suggestions(self) -> list[Suggestion]:
        """Best first."""
        return ranking.suggestions(self.question)

    @cached_property
    def levels(self) -> dict[str, Suggestion]:
        """Coarse, medium and fine."""
        return granularity.levels(self.question)

    @cached_property
    def suggested(self) -> Suggestion | None:
        """What `method=auto` stands for, or None if the user chose a method."""
        if self.settings.method != "auto":
            return None
        if self.settings.groups:
            counts = granularity.wanted(self.settings.groups)
            return granularity.segments(self.question, counts[0], counts[-1])
        if self.settings.level:
            return self.levels[self.settings.level]
        return (self.provisional and ranking.early(self.question)) or ranking.best(self.question)

    @cached_property
    def method(self) -> Method:
        return METHODS[self.suggested.method if self.suggested else self.settings.method]

    @cached_property
    def values(self) -> Values:
        """The method's settings as given or suggested."""
        values = {setting.short: self.settings[setting.key] for setting in self.method.settings}
        values |= {"seed": self.settings.seed} | (self.suggested.values if self.suggested else self._given)
        if not self.spaces.euclidean and (reason := self.method.euclidean_only(values)):
            raise self.spaces.refusal(reason)
        return values | self.defaults

    @cached_property
    def defaults(self) -> Values:
        """What the suggestions fill in for a method that the user chose."""
        if self.suggested:
            return {}
        return defaults.of(self.question, self.method.name, self._given)

    @property
    def _given(self) -> Values:
        stated = {setting.short: self.settings.stated(setting.key) for setting in self.method.settings}
        usual = self.method.without_coordinates if self.space.metric == "precomputed" else {}
        return usual | {short: value for short, value in stated.items() if value is not None}

    @cached_property
    def resolved(self) -> Values:
        """The settings that decide the fit, with no `auto` left."""
        return self.suggested.values if self.suggested else self.method.resolve(self.space, self.values)

    @cached_property
    def fitted(self) -> Call[Fit]:
        """The method's own result, before any edit."""
        return self.method.fit(self.space, self.resolved | {"seed": self.settings.seed})

    @cached_property
    def named_edits(self) -> Edits | None:
        """Those that the settings name, whether or not they are of this fit."""
        return Edits.named(self.data.source, self.settings.edits) if self.settings.edits else None

    @cached_property
    def as_edited(self) -> bool:
        """Whether the method gives the labels that those edits began from."""
        named = self.named_edits
        return bool(named and same_labels(self.data.preparation, self.fitted, named))

    @cached_property
    def edits(self) -> Edits | None:
        """Those that decide the labels. A list with no edit in it matters only if the fit has changed since."""
        if self.unedited or not (named := self.named_edits):
            return None
        if self.as_edited:
            return named if named.done else None
        return named if same_settings(self.settings, named) else None

    @cached_property
    def call(self) -> Call[Fit]:
        """The result with any edits, as an argument for later steps."""
        return edited.call(self.data.preparation, self.fitted, self.edits) if self.edits else self.fitted

    @cached_property
    def plain(self) -> Fit:
        """The fit without its method's `finish`: enough for labels and scores, as in a thumbnail."""
        return self.call.get()

    @cached_property
    def own(self) -> Fit:
        """The method's own result, finished."""
        return self.method.finish(self.space, self.values | self.resolved, self.fitted.get())

    @cached_property
    def fit(self) -> Fit:
        """The result as it is shown and exported: finished, and with the edits."""
        fit = self.own
        if self.edits:
            fit = self.plain if fit is self.fitted.get() else with_measures(self.plain, fit)
        return replace(fit, labels=np.array(self.numbers)[fit.labels]) if self.numbers else fit

    @property
    def refittable(self) -> bool:
        """False for labels that were given or edited, which no refit can repeat."""
        return self.method.fitted and not (self.edits and self.edits.done)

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
        return scores.against_truth(self.plain.labels, self.data.column(truth)) if truth else {}

    @property
    def scores(self) -> dict[str, float | None]:
        return {"silhouette": scores.mean(self.silhouettes)} | self.truth_scores | self.plain.scores

    @cached_property
    def evidence(self) -> Evidence:
        seed, values = self.settings.seed, tuple(sorted(self.resolved.items()))
        refits = stability.call(self.space, self.method.name, values, seed) if self.refittable else None
        return Evidence(self.spaces.features, self.call, refits, seed)

    @property
    def stability(self) -> Stability | None:
        """None for labels that no refit could change."""
        return self.evidence.refits.get() if self.evidence.refits else None

    @property
    def verdict(self) -> null.Verdict:
        """About the prepared data itself, whatever space it is clustered in."""
        return null.verdict(self.spaces.features, self.settings.seed)

    def profiles(self, clusters: list[int]) -> list[profiles.Profile]:
        return profiles.describe(
            self.data.preparation, self.space, self.call, tuple(clusters), self.data.roles.truth
        )

    @property
    def recall(self) -> float | None:
        """The measured share of the true neighbours that the fit was made from. None if it had them all."""
        if self.spaces.kind == "umap":
            return self.spaces.map_recall
        return self.method.recall(self.space, self.resolved) if self.space.approximate else None
