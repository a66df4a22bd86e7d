"""One set of settings, and the stages that follow from it. Nothing is computed until it is read."""

import re
from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from clusterdeck.compute.analysis import data_notes, fit_notes, subsets
from clusterdeck.compute.analysis.clustering import Clustering
from clusterdeck.compute.analysis.dataset import Dataset
from clusterdeck.compute.analysis.names import ClusterNames
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.analysis.spaces import Spaces
from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.settings.common import READING
from clusterdeck.compute.settings.query import Query

MAX_DEPTH = 5  # parts within parts
OF_THE_TABLE = ("data", *(setting.key for setting in READING))


class Analysis:
    """settings → data → spaces → clustering → names.

    `depth` counts the analyses that this one was read out of. The other options are those of `Clustering`.
    """

    def __init__(
        self,
        settings: Settings,
        provisional: bool = False,
        depth: int = 0,
        unedited: bool = False,
        numbers: tuple[int, ...] = (),
    ):
        self.settings, self.depth = settings, depth
        self.data = Dataset(settings, self._subset)
        self.spaces = Spaces(settings, self.data)
        self.clustering = Clustering(settings, self.data, self.spaces, provisional, unedited, numbers)
        self.names = ClusterNames(self.clustering)

    def changed(self, changes: Mapping[str, Any]) -> "Analysis":
        return Analysis(
            self.settings.changed(changes), self.clustering.provisional, self.depth, self.clustering.unedited
        )

    def nested(self, key: str) -> "Analysis":
        """The analysis of the same table whose settings travel in this one's `pin` or `within`."""
        same_table = {name: self.settings.given.get(name) for name in OF_THE_TABLE}
        try:
            settings = Settings.of(
                Query.parse(self.settings[key] or "").changed(same_table),
                self.settings.file,
                self.settings.own_encoder,
            )
        except Problem as problem:
            gone = dict.fromkeys([key, "part"] if key == "within" else [key])
            raise Problem(f"In this link's {key}: {problem}", setting=key, fix=gone) from None
        return Analysis(settings, depth=self.depth + 1)

    @cached_property
    def parent(self) -> "Analysis | None":
        """The view in which the explored part was picked."""
        if not self.settings.part:
            return None
        if self.depth >= MAX_DEPTH:
            raise Problem(
                f"Parts can be nested {MAX_DEPTH} deep.", "Go back a level.", "part", {"part": None}
            )
        return self.nested("within")

    def _subset(self) -> Call[np.ndarray] | None:
        if not (self.parent and (part := self.settings.part)):
            return None
        if re.fullmatch(r"-1|[0-9]{1,7}", part):
            return subsets.members.call(self.parent.data.preparation, self.parent.clustering.call, int(part))
        return subsets.selected.call(self.data.source, part)

    @property
    def notes(self) -> list[Note]:
        return fit_notes.every(self.clustering) + self.names.notes + data_notes.every(self.data)
