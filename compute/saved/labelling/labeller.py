"""All that it takes to give new rows the clusters of an analysis, with neither its table nor a refit.

Format 1 is `labeller.json`, which holds `format` and the `labeller`, and a numbered .npy file for each array.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.features import square
from clusterdeck.compute.features.distances import Scaling
from clusterdeck.compute.features.images import ImageEncoder
from clusterdeck.compute.features.recognition import allowed_encoders
from clusterdeck.compute.features.sentences import Sentences
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved.kept import Kept
from clusterdeck.compute.saved.labelling import plain, soundness
from clusterdeck.compute.saved.labelling.components import Components
from clusterdeck.compute.saved.labelling.intake import Intake, Taken
from clusterdeck.compute.saved.labelling.neighbours import Near
from clusterdeck.compute.saved.labelling.reference import Reference, vote, weights
from clusterdeck.compute.saved.labelling.rules import Centres, Rule, rule_of
from clusterdeck.compute.saved.labelling.shifts import Summary
from clusterdeck.compute.saved.labelling.soundness import shaped, within
from clusterdeck.compute.wording import counted, percent

FORMAT = 1
MAIN = "labeller.json"
MANY_UNUSUAL = 0.1


@dataclass(frozen=True)
class Labelled:
    """What became of a table's rows. Each array has an entry for each of those that could be used."""

    rows: np.ndarray
    labels: np.ndarray
    confidence: np.ndarray  # NaN for noise
    unusual: np.ndarray
    x: np.ndarray  # as prepared
    near: Near  # among the reference points
    left_out: dict[str, np.ndarray]  # reason -> rows
    notes: list[str]


@dataclass(frozen=True)
class Labeller:
    intake: Intake
    components: Components | None
    reference: Reference
    rule: Rule | None
    names: list[str]  # of the clusters
    sizes: np.ndarray  # of the clusters and then of noise, among the old rows
    summary: Summary

    def label(self, table: Table) -> Labelled:
        """Takes a table as `intake.read` gives it. Raises a Problem if it lacks a column, or one has changed kind."""
        taken = self.intake.take(table, self.reference.metric == "cosine")
        notes = [*table.notes, *taken.notes]
        if not len(taken.rows):
            none, near = np.empty(0, int), Near(np.empty((0, 1), int), np.empty((0, 1)))
            return Labelled(none, none, np.empty(0), none > 0, taken.x, near, taken.left_out, notes)
        x = self._in_space(taken.x)
        if scaling := self._scaling:
            x = square.numbers(table, scaling.columns)[taken.rows]
            x = np.maximum(x if scaling.top is None else scaling.top - x, 0)
        near = self.reference.near(x)
        unusual = self._unusual(taken, near)
        labels, confidence = self._decide(x, near, unusual)
        if count := int(unusual.sum()):
            said = f"{counted(count, 'row is', 'rows are')} unlike any that was clustered, and marked as unusual."
            many = f" That is {percent(unusual.mean())}: check the columns' units, or cluster afresh."
            notes.append(said + many * bool(count >= 10 and unusual.mean() > MANY_UNUSUAL))
        return Labelled(taken.rows, labels, confidence, unusual, taken.x, near, taken.left_out, notes)

    def _in_space(self, prepared: np.ndarray) -> np.ndarray:
        return self.components.scores(prepared) if self.components else prepared

    def _unusual(self, taken: Taken, near: Near) -> np.ndarray:
        def beyond(x: np.ndarray, near: Near) -> np.ndarray:
            off = self.components.off(x) if self.components else False
            return (self.reference.out_of_reach(near) | off) & ~self.reference.copies(near)

        unusual = beyond(taken.x, near)
        # A median can lie far from all of a row's cluster. So what is unknown is taken from a neighbour instead.
        for turn in range(min(3, near.points.shape[1])):
            if (rows := np.flatnonzero(unusual & taken.unknown.any(axis=1))).size:
                theirs = self.reference.points[near.points[rows, turn]]
                theirs = self.components.restored(theirs) if self.components else theirs
                x = np.where(taken.unknown[rows], theirs, taken.x[rows])
                unusual[rows] = beyond(x, self.reference.near(self._in_space(x)))
        return unusual | taken.far

    @property
    def _scaling(self) -> Scaling | None:
        """The encoder of a table of distances, if those are what was clustered."""
        first = self.intake.preparation.encoders[0]
        return first if isinstance(first, Scaling) and self.reference.metric == "precomputed" else None

    def _decide(self, x: np.ndarray, near: Near, unusual: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The neighbours vote. Under a method's own rule, only those do that it puts with the row."""
        theirs, say = self.reference.labels[near.points], weights(near)
        if self.rule:
            fitted, sure = self.rule.judge(x)
            labels, share = vote(theirs, say * (self.rule.fitted[near.points] == fitted[:, None]))
            labels = np.where(share > 0, labels, self.rule.heirs[fitted])
            confidence = sure * np.where(share > 0, share, 1)
        else:
            labels, confidence = vote(theirs, say)
            confidence[unusual] = 0  # neighbours that are all far away agree for no good reason
        copies = self.reference.copies(near)
        labels[copies] = theirs[copies, 0]
        if (strays := unusual & (labels < 0)).any() and (self.reference.labels >= 0).any():
            labels[strays] = self.reference.labels[self.reference.nearest_clustered(x[strays])]
        return labels, np.where(labels < 0, np.nan, confidence.clip(0, 1))

    def to_files(self) -> dict[str, bytes]:
        """Contents by file name."""
        value, arrays = plain.written(self, TYPES)
        return {MAIN: plain.as_json({"format": FORMAT, "labeller": value})} | arrays

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], own_encoder: str = "") -> "Labeller":
        """From anyone's bytes. `own_encoder` is a model that the caller has named, and so allows."""
        try:
            record = json.loads(files[MAIN])
            newer = record["format"] > FORMAT
            found = None if newer else plain.read(record["labeller"], cls, files, TYPES, _check)
        except Exception as error:  # damage can raise anything
            raise Problem(
                "The saved clusters are damaged.", "Save them again, or ask for a new copy."
            ) from error
        if not found:
            raise Problem("These clusters were saved by a newer Clusterdeck.", "Upgrade to use them.")
        first = found.intake.preparation.encoders[0]
        if isinstance(first, Sentences | ImageEncoder):
            model = first.model if isinstance(first, Sentences) else first.encoder
            if not model or model not in (own_encoder, *allowed_encoders()):
                what = f"These clusters need the model “{model[:80]}”, which a saved file cannot choose."
                raise Problem(what, "If you trust it, allow it in CLUSTERDECK_MODELS.", "encoder")
        return found


TYPES = soundness.PARTS | {"labeller": Labeller}


def _check(part: object) -> None:
    if not isinstance(part, Labeller):
        return soundness.check(part)
    reference, clusters, dims = part.reference, len(part.names), int(part.intake.preparation.kept.sum())
    if part.components:
        shaped((dims,), part.components.middle)
        shaped((max(1, len(part.components.axes)), dims), part.components.axes)
        dims = len(part.components.axes)
    if reference.metric == "precomputed":
        plain.require(part._scaling and len(part._scaling.columns) == len(reference.points))
        plain.require(not part.components, not part.rule, len(part.intake.preparation.encoders) == 1)
    else:
        plain.require(reference.points.shape[1] == dims, reference.metric != "haversine" or dims == 2)
    if part.rule:
        lifted = reference.metric == "haversine" and isinstance(part.rule.model, Centres)
        plain.require(part.rule.model.means.shape[1] == dims + lifted)
        shaped(reference.labels.shape, part.rule.fitted, kind="i")
        within(-1, clusters, part.rule.heirs)
    shaped((clusters + 1,), part.sizes, kind="i")
    plain.require(len(reference.reaches) == clusters + 1, len(part.summary.means) == clusters)


def labeller_of(analysis: Analysis, kept: Kept | None = None) -> Labeller:
    """Of the result as it stands, with its edits and names: the saved one, if these clusters came in a .deck.

    `kept` is `Kept.of(analysis)`, for a worker on another machine, which cannot look it up.
    """
    data, spaces, fit = analysis.data.prepared, analysis.spaces, analysis.clustering.plain
    if kept := kept or Kept.of(analysis):
        saved = Labeller.from_files(kept.files, analysis.settings.own_encoder)
        return replace(saved, names=[analysis.names.of(cluster) for cluster in range(len(saved.names))])
    # New rows have no place in a UMAP embedding, but they have one in the space that it was drawn from.
    space = spaces.mapped if spaces.kind == "umap" else spaces.clustered
    components, (x, metric) = None, space.measured()
    if space.origin is not analysis.data.preparation:
        components = Components.of(analysis.data.preparation, x.shape[1])
        x = components.scores(data.x)  # a randomised solver's own scores are only near these
    reference = Reference.of(x, metric, data.rows, fit.labels)
    return Labeller(
        Intake.of(analysis.data),
        components,
        reference,
        rule_of(analysis.clustering, np.searchsorted(data.rows, reference.rows)),
        [analysis.names.of(cluster) for cluster in range(fit.clusters)],
        np.append(fit.sizes, fit.noise),
        Summary.of(data.fitted, analysis.data.table, data.rows, fit.labels, fit.clusters),
    )
