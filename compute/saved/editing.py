"""Making an edit: merge, split, move, give noise to its nearest cluster, or undo."""

from collections import Counter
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
    clusters: tuple[
        int, ...
    ] = ()  # to merge, the last keeping its place; to split; or to move to, and none for a new one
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


def _made(analysis: Analysis, wanted: Wanted, selection: np.ndarray | None) -> Edits:
    clustering, rows = analysis.clustering, analysis.data.prepared.rows
    shown, called = clustering.plain.labels, [analysis.names.of(cluster) for cluster in wanted.clusters]
    saved = clustering.named_edits if Kept.of(analysis) else None  # so that Undo leads back to its labeller
    edits = (
        clustering.edits
        or saved
        or Edits.begun(analysis.data.source, links.of_the_fit(analysis), rows, shown)
    )
    if wanted.kind == "undo":
        return edits.undone()
    lowest = -1 if wanted.kind == "move" else 0
    needed = {"merge": 2, "split": 1}.get(wanted.kind, 0)
    if len(set(wanted.clusters)) < needed or not all(lowest <= c <= shown.max() for c in wanted.clusters):
        raise Problem("That edit does not fit the clusters as they are now.", "Choose it again.")
    # The list numbers clusters for good, while those on show are numbered by size.
    lasting = edits.labels[rows]
    new = max(lasting.max(), edits.fitted.max()) + 1
    target = (
        new
        if not wanted.clusters
        else -1
        if wanted.clusters[-1] < 0
        else lasting[shown == wanted.clusters[-1]][0]
    )

    if wanted.kind == "merge":
        return edits.then(
            f"merged {listed(called[:-1])} with {called[-1]}", rows[np.isin(shown, wanted.clusters)], target
        )
    if wanted.kind == "split":
        inside, space = shown == wanted.clusters[-1], clustering.space
        members = part(space, _members.call(clustering.call, wanted.clusters[-1]))
        try:
            parts = _split(Question(members, analysis.settings.seed, analysis.spaces.euclidean), wanted.parts)
        except Problem as problem:
            if problem.setting != "groups":
                raise
            raise Problem(
                f"{called[-1]} has too few different rows to be split into {wanted.parts}."
            ) from None
        done = f"split {called[-1]} into {wanted.parts}"
        return edits.then(done, rows[inside], np.where(parts > 0, new + parts - 1, target))
    if wanted.kind == "move":
        if not (
            moved := rows[np.isin(rows, () if selection is None else selection) & (lasting != target)]
        ).size:
            raise Problem("No selected row would move.", "Select some rows outside that cluster.")
        return edits.then(
            f"moved {counted(len(moved), 'row')} to {(called or ['a new cluster'])[-1]}", moved, target
        )
    if shown.max() < 0 or shown.min() >= 0:
        raise Problem("That needs both clusters and noise.")
    done = f"gave {counted(int((shown < 0).sum()), 'row')} of noise to the nearest cluster"
    return edits.then(done, rows[shown < 0], lasting[_nearest_clusters(clustering.space, clustering.call)])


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
