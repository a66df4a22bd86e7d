"""Making an edit: merge, split, move, give noise to its nearest cluster, or undo."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field

from clusterdeck.compute.analysis import links, names
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.edits import Edits
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.evaluate.suggest import candidates, granularity
from clusterdeck.compute.evaluate.suggest.ranking import Question
from clusterdeck.compute.problem import Changes, Problem
from clusterdeck.compute.saved.kept import Kept
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space, part
from clusterdeck.compute.wording import counted, listed


class Wanted(BaseModel):
    """An edit as it is asked for, with clusters numbered as they are shown."""

    kind: Literal["merge", "split", "move", "assign", "undo"]
    clusters: tuple[int, ...] = ()  # to merge, to split, or to move to; none for a new one
    parts: int = Field(2, ge=2, le=20)
    of: str = ""  # the key of the result that was on show, if the page may have moved on since


@step("Picking rows", lambda *_: 0)
def _members(call: Call[Fit], cluster: int) -> np.ndarray:
    return np.flatnonzero(call.get().labels == cluster)


@step("Splitting the cluster", lambda asked, parts: asked.cost() + 0.5)
def _split(asked: Question, parts: int) -> np.ndarray:
    """The members' labels, as `groups` would give them inside the cluster."""
    best = granularity.segments(asked, parts, parts)
    return candidates.call(asked.space, best.method, best.values, asked.seed).get().labels


@step("Finding the nearest clusters", lambda space, call: 0.2 + space.scan_seconds() / 4)
def _nearest_clusters(space: Space, call: Call[Fit]) -> np.ndarray:
    """For each row of noise, the position of the nearest row that is in a cluster."""
    from sklearn.neighbors import NearestNeighbors

    noise = call.get().labels < 0
    x, metric = space.measured()
    if metric == "precomputed":
        return np.flatnonzero(~noise)[x[noise][:, ~noise].argmin(axis=1)]
    if metric == "haversine":  # the chord ranks places as the arc does
        x, metric = space.straight, "euclidean"
    search = NearestNeighbors(n_neighbors=1, metric=metric).fit(x[~noise])
    return np.flatnonzero(~noise)[search.kneighbors(x[noise], return_distance=False)[:, 0]]


@dataclass(frozen=True)
class _Editor:
    """Each kind of edit, as a list that ends in it. The list numbers clusters for good, and the page by size."""

    analysis: Analysis
    edits: Edits

    @classmethod
    def of(cls, analysis: Analysis) -> "_Editor":
        saved = analysis.clustering.named_edits if Kept.of(analysis) else None
        return cls(analysis, saved or links.as_edits(analysis))  # Undo must lead back to a saved labeller

    @property
    def _shown(self) -> np.ndarray:
        return self.analysis.clustering.plain.labels

    @cached_property
    def _lasting(self) -> np.ndarray:
        """Each position's cluster, as the list numbers it."""
        return self.edits.labels[self.analysis.data.prepared.rows]

    def _number(self, cluster: int | None) -> int:
        """The list's number for a cluster on show, or with None for a new one."""
        if cluster is None:
            return int(max(self._lasting.max(), self.edits.fitted.max())) + 1
        return -1 if cluster < 0 else int(self._lasting[self._shown == cluster][0])

    def _then(self, done: str, chosen: np.ndarray, labels: np.ndarray | int) -> Edits:
        return self.edits.then(done, self.analysis.data.prepared.rows[chosen], labels)

    def merge(self, clusters: tuple[int, ...]) -> Edits:
        *others, last = map(self.analysis.names.of, clusters)
        done = f"merged {listed(others)} with {last}"
        return self._then(done, np.isin(self._shown, clusters), self._number(clusters[-1]))

    def split(self, cluster: int, count: int) -> Edits:
        analysis, name = self.analysis, self.analysis.names.of(cluster)
        members = part(analysis.clustering.space, _members.call(analysis.clustering.call, cluster))
        try:
            parts = _split(Question(members, analysis.settings.seed, analysis.spaces.euclidean), count)
        except Problem as problem:
            if problem.setting != "groups":
                raise
            raise Problem(f"{name} has too few different rows to be split into {count}.") from None
        labels = np.where(parts > 0, self._number(None) + parts - 1, self._number(cluster))
        return self._then(f"split {name} into {count}", self._shown == cluster, labels)

    def move(self, rows: np.ndarray | None, cluster: int | None) -> Edits:
        target = self._number(cluster)
        selected = np.isin(self.analysis.data.prepared.rows, () if rows is None else rows)
        moved = selected & (self._lasting != target)
        if not moved.any():
            raise Problem("No selected row would move.", "Select some rows outside that cluster.")
        name = "a new cluster" if cluster is None else self.analysis.names.of(cluster)
        return self._then(f"moved {counted(int(moved.sum()), 'row')} to {name}", moved, target)

    def assign(self) -> Edits:
        clustering, noise = self.analysis.clustering, self._shown < 0
        if noise.all() or not noise.any():
            raise Problem("That needs both clusters and noise.")
        done = f"gave {counted(int(noise.sum()), 'row')} of noise to the nearest cluster"
        return self._then(done, noise, self._lasting[_nearest_clusters(clustering.space, clustering.call)])


def _made(analysis: Analysis, wanted: Wanted, selection: np.ndarray | None) -> Edits:
    editor, clusters = _Editor.of(analysis), wanted.clusters
    allowed = range(-1 if wanted.kind == "move" else 0, analysis.clustering.plain.clusters)
    needed = {"merge": 2, "split": 1}.get(wanted.kind, 0)
    if len(set(clusters)) < needed or not all(cluster in allowed for cluster in clusters):
        raise Problem("That edit does not fit the clusters as they are now.", "Choose it again.")
    match wanted.kind:
        case "merge":
            return editor.merge(clusters)
        case "split":
            return editor.split(clusters[-1], wanted.parts)
        case "move":
            return editor.move(selection, clusters[-1] if clusters else None)
        case "assign":
            return editor.assign()
    return editor.edits.undone()


def _following(entry: str, before: Analysis, after: Analysis) -> str:
    """A `name` entry that would be lost by an edit, anchored in the largest part of what it named."""
    if before.names.anchored[entry] < 0 or after.names.anchored[entry] >= 0:
        return entry
    rows, clusters = after.names.whereabouts(entry)
    votes = Counter(clusters[clusters >= 0].tolist()).most_common(1)
    return f"{names.written(rows[clusters == votes[0][0]])}:{names.name_in(entry)}" if votes else entry


def edit(analysis: Analysis, wanted: Wanted, selection: np.ndarray | None = None) -> tuple[Changes, str]:
    """Store the list with this edit, which may move the selected source rows. Returns its settings, and what it did."""
    if wanted.of and wanted.of != analysis.clustering.call.key:
        raise Problem("The clusters changed before that edit was made.", "Choose it again.")
    edits = _made(analysis, wanted, selection)
    edits.store()
    needed = edits.done or edits.labeller or not analysis.clustering.as_edited
    changes: Changes = {"edits": edits.id if needed else None}
    after = analysis.changed(changes)
    changes["name"] = [_following(entry, analysis, after) for entry in analysis.names.anchored] or None
    if wanted.kind == "undo":
        return changes, "Undone."
    return changes, f"{edits.done[-1][0].upper()}{edits.done[-1][1:]}."
