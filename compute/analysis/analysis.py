"""One set of settings and everything that follows from it. Pages, exports and the command all read this."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.analysis.query import SETTINGS, Query
from clusterdeck.compute.data import roles, sources
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.data.table import ReadOptions, Table
from clusterdeck.compute.engine.steps import Call
from clusterdeck.compute.evaluate import suggest
from clusterdeck.compute.evaluate.evidence import null
from clusterdeck.compute.evaluate.evidence.stability import Stability, stability
from clusterdeck.compute.features.preparation import Preparation, Prepared, prepared
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.methods.method import Method, Values
from clusterdeck.compute.problem import Changes, Note, Problem
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.scoring.sweeps import Grid
from clusterdeck.compute.settings.common import READING
from clusterdeck.compute.spaces.embedding import umap
from clusterdeck.compute.spaces.pca import WIDE, WIDE_COMPONENTS, pca_scores, principal_components
from clusterdeck.compute.spaces.space import Space
from clusterdeck.compute.wording import counted, listed, readable

MAX_DEPTH = 5  # parts within parts
UMAP_WARNING = (
    "Clustered on the UMAP embedding. UMAP tears continuous data and packs neighbours tightly, "
    "so it can invent groups, and scores measured there flatter them."
)
OUTERMOST = ("data", *(setting.key for setting in READING), "pin", "present")  # never inside another link


def _nestable(query: Query) -> str:
    return str(query.changed(dict.fromkeys((*OUTERMOST, "lesson", "step", "reveal", "branch"))))


@dataclass(frozen=True)
class Analysis:
    query: Query
    file: Path | None = None  # only the command names files
    depth: int = 0
    provisional: bool = False  # `auto` takes the first candidate, while the ranking is on its way

    def __getitem__(self, key: str) -> Any:
        """A setting as given, or its default. None is `auto`."""
        builtin = None if self.file else BUILTINS.get(self.query.values.get("data", SETTINGS["data"].default))
        default = builtin.defaults.get(key) if builtin else None
        return self.query.values.get(key, SETTINGS[key].default if default is None else default)

    def changed(self, changes: Changes | dict[str, Any]) -> "Analysis":
        return Analysis(self.query.changed(changes), self.file, self.depth, self.provisional)

    def inside(self, part: str) -> Changes:
        """The settings that explore one cluster or a packed selection, with the method's own back at `auto`."""
        fresh = dict.fromkeys(
            key for key in self.query.values if key.startswith(tuple(f"{name}." for name in METHODS))
        )
        shown = dict.fromkeys(("name", "row", "branch", "only", "find"))
        # As given, so that going back finds `auto` as it was; but a first candidate will not be suggested again.
        within = self.nested if self.provisional else _nestable(self.query)
        return fresh | shown | {"within": within, "part": part}

    def back_to(self, view: "Analysis") -> Changes:
        """The settings that leave this part for a view that it lies in. The pin and the projector stay."""
        return (
            dict.fromkeys(key for key, _ in self.query.pairs if key not in OUTERMOST)
            | view.query.as_changes()
        )

    # The data

    @cached_property
    def source(self) -> sources.Source:
        given: dict[str, Any] = {setting.short: self[setting.key] for setting in READING}
        flags = {
            "header": given["header"] and given["header"] == "yes",
            "transpose": given["transpose"] == "yes",
        }
        given = {key: None if value == "" else value for key, value in (given | flags).items()}
        options = ReadOptions(**given)
        return sources.local(self.file, options) if self.file else sources.named(self["data"], options)

    @cached_property
    def table(self) -> Table:
        return sources.table(self.source)

    @cached_property
    def roles(self) -> roles.Roles:
        return roles.assign(self.table, self.__getitem__)

    @property
    def metric(self) -> str:
        return self["metric"] or ("cosine" if self.only_text else "euclidean")

    @property
    def only_text(self) -> bool:
        return bool(self.roles.text) and not self.roles.features

    @cached_property
    def parent(self) -> "Analysis | None":
        """The view in which the explored part was picked."""
        if not self["part"]:
            return None
        if self.depth >= MAX_DEPTH:
            raise Problem(
                f"Parts can be nested {MAX_DEPTH} deep.", "Go back a level.", "part", {"part": None}
            )
        return self.beside(self["within"] or "")

    @property
    def whole(self) -> "Analysis":
        """The view of all rows that the explored parts started from."""
        return self.parent.whole if self.parent else self

    def beside(self, search: str) -> "Analysis":
        """Other settings on the same table."""
        same_rows = {key: self.query.values.get(key) for key in ("data", *(s.key for s in READING))}
        return Analysis(Query.parse(search).changed(same_rows), self.file, self.depth + 1)

    @property
    def nested(self) -> str:
        """This result's settings, to travel inside another link."""
        return _nestable(self.pinned)

    @cached_property
    def preparation(self) -> Preparation:
        chosen, part = self.roles, None
        if self.parent and re.fullmatch(r"-1|[0-9]{1,7}", self["part"]):
            part = subsets.members.call(self.parent.preparation, self.parent.call, int(self["part"]))
        elif self.parent:
            part = subsets.selected.call(self.source, self["part"])
        sample = self["sample"] if (self["sample"] or np.inf) < len(self.table.frame) else None
        seed = self["seed"] if sample or chosen.text else 0
        scale, cosine = self["scale"] or "standard", self.metric == "cosine"
        return Preparation(
            self.source,
            chosen.features,
            chosen.text,
            chosen.log,
            chosen.missing,
            scale,
            cosine,
            sample,
            seed,
            part,
        )

    @cached_property
    def prepared(self) -> Prepared:
        return prepared(self.preparation)

    def column(self, name: str) -> pd.Series:
        """A source column, for the rows that were clustered."""
        return self.table.frame[name].iloc[self.prepared.rows]

    def row_names(self, rows: np.ndarray) -> list[str]:
        """Names for source rows: from the naming column, or else their numbers from 0."""
        if not self.roles.name:
            return [str(row) for row in rows]
        names = self.table.frame[self.roles.name].iloc[rows]
        return [str(row) if pd.isna(name) else readable(name) for row, name in zip(rows, names, strict=True)]

    def position_of(self, row: int | None) -> int | None:
        """Where a source row is among the clustered rows, if it is."""
        rows = self.prepared.rows
        at = int(np.searchsorted(rows, row or 0))
        return at if at < len(rows) and rows[at] == row else None

    # Spaces

    @property
    def wide(self) -> bool:
        return self.prepared.x.shape[1] > WIDE

    @property
    def space_kind(self) -> str:
        return self["space"] or ("pca" if self.wide else "features")

    @cached_property
    def components(self) -> int:
        count = self["pca.components"]
        if not count:
            enough = np.searchsorted(principal_components(self.preparation).variance.cumsum(), 0.9) + 1
            count = WIDE_COMPONENTS if self.wide else max(2, int(enough))
        return min(count, *self.prepared.x.shape)

    @property
    def map_space(self) -> Space:
        """What UMAP draws. It does not follow the clustering space, so no clustering refits a map."""
        if self.wide:
            return Space(
                pca_scores.call(self.preparation, min(WIDE_COMPONENTS, len(self.prepared.x))),
                self.metric,
            )
        return Space(self.preparation, self.metric)

    @property
    def map_kind(self) -> str:
        return self["map"] or (
            "columns" if self.prepared.x.shape[1] <= 3 and self.space_kind != "umap" else "umap"
        )

    @property
    def map_dims(self) -> int:
        return int(self["map.dims"] or 2)

    @property
    def umap(self) -> Call[np.ndarray]:
        return umap.call(
            self.map_space, self.map_dims, self["umap.n_neighbors"], self["umap.min_dist"], self["seed"]
        )

    @cached_property
    def space(self) -> Space:
        if self.space_kind == "umap":
            return Space(self.umap, "euclidean")
        if self.space_kind == "pca":
            return Space(pca_scores.call(self.preparation, self.components), self.metric)
        return Space(self.preparation, self.metric)

    # The clustering

    @cached_property
    def asked_method(self) -> str:
        """A method's name, or `auto`. With no `method`, giving one method's settings means that method."""
        given = [m.name for m in METHODS.values() if any(s.key in self.query.values for s in m.settings)]
        return self.query.values.get("method") or (given[0] if len(given) == 1 else self["method"] or "auto")

    @property
    def euclidean(self) -> bool:
        """Text rows have unit length, so Euclidean distance ranks them just as cosine does."""
        return self.space.metric == "euclidean" or (self.only_text and self.metric == "cosine")

    @cached_property
    def suggestions(self) -> list[suggest.Suggestion]:
        early = self.provisional and suggest.first(self.space, self["seed"], self.euclidean)
        return [early] if early else suggest.suggestions(self.space, self["seed"], self.euclidean)

    @property
    def suggested(self) -> suggest.Suggestion | None:
        return self.suggestions[0] if self.asked_method == "auto" else None

    @property
    def method(self) -> Method:
        return METHODS[self.suggested.method if self.suggested else self.asked_method]

    @cached_property
    def values(self) -> Values:
        """The method's settings as given or suggested."""
        values = {setting.short: self[setting.key] for setting in self.method.settings} | {
            "seed": self["seed"]
        }
        values |= self.suggested.values if self.suggested else {}
        if not self.euclidean and (reason := self.method.euclidean_only(values)):
            raise Problem(
                reason, "Use Euclidean distance, or another method.", "metric", {"metric": "euclidean"}
            )
        return values

    @cached_property
    def resolved(self) -> Values:
        return self.suggested.values if self.suggested else self.method.resolve(self.space, self.values)

    @cached_property
    def call(self) -> Call[Fit]:
        return self.method.fit(self.space, self.resolved | {"seed": self["seed"]})

    @cached_property
    def fit(self) -> Fit:
        return self.call.get()

    @cached_property
    def grid(self) -> Grid:
        return self.method.grid(self.space, self.values)

    @property
    def silhouettes(self) -> np.ndarray:
        return scores.row_silhouettes(self.call)

    @property
    def stability(self) -> Stability:
        return stability(self.space, self.method.name, tuple(sorted(self.resolved.items())), self["seed"])

    @property
    def verdict(self) -> null.Verdict:
        """About the prepared data itself, whatever space it is clustered in."""
        return null.verdict(Space(self.preparation, self.metric), self["seed"])

    @cached_property
    def truth_scores(self) -> dict[str, float | None]:
        return (
            scores.against_truth(self.fit.labels, self.column(self.roles.truth)) if self.roles.truth else {}
        )

    @property
    def scores(self) -> dict[str, float | None]:
        return {"silhouette": scores.mean(self.silhouettes)} | self.truth_scores | self.fit.scores

    @cached_property
    def anchored(self) -> dict[str, int]:
        """The cluster of each `name` entry, or -1. A name goes where most of its rows went, so it survives a refit."""
        found = {}
        for entry in (self["name"] or ())[:500]:
            rows = re.findall("[0-9]{1,7}", entry.partition(":")[0])[:20]
            positions = [at for row in rows if (at := self.position_of(int(row))) is not None]
            votes = Counter(cluster for cluster in self.fit.labels[positions].tolist() if cluster >= 0)
            found[entry] = votes.most_common(1)[0][0] if votes else -1
        return found

    @cached_property
    def names(self) -> dict[int, str]:
        given: dict[int, list[str]] = {}
        for entry, cluster in self.anchored.items():
            if cluster >= 0 and (name := entry.partition(":")[2].strip()[:80]):
                given.setdefault(cluster, []).append(name)
        return {cluster: " + ".join(dict.fromkeys(names)) for cluster, names in given.items()}

    def name_of(self, cluster: int) -> str:
        return "Noise" if cluster < 0 else self.names.get(cluster, f"Cluster {cluster}")

    # The account of it

    @property
    def settings(self) -> dict[str, Any]:
        """Every setting that affected the clustering, with `auto` resolved."""
        chosen = self.roles
        found = {"data": None if self.file else self["data"]}
        found |= {s.key: self.query.values.get(s.key) for s in READING}
        found |= {
            "features": list(chosen.features),
            "text": chosen.text or None,
            "truth": chosen.truth or None,
        }
        found |= {"log": list(chosen.log) if self["log"] is not None else None, "missing": self["missing"]}
        found |= {
            "within": self.parent and self.parent.nested,
            "part": self["part"],
            "sample": self.preparation.sample,
        }
        found |= {"scale": self.preparation.scale, "metric": self.metric, "space": self.space_kind}
        if self.space_kind == "pca":
            found["pca.components"] = self.components
        if self.space_kind == "umap":
            found |= {"map.dims": self.map_dims} | {
                key: self[key] for key in ("umap.n_neighbors", "umap.min_dist")
            }
        found |= {"seed": self["seed"], "method": self.method.name}
        found |= {f"{self.method.name}.{key}": value for key, value in self.resolved.items()}
        return {key: value for key, value in found.items() if value is not None}

    @property
    def pinned(self) -> Query:
        """A query that keeps its meaning when a default changes."""
        settings = self.settings | {"map": self.map_kind, "map.dims": self.map_dims}
        if self.map_kind == "umap":
            settings |= {key: self[key] for key in ("umap.n_neighbors", "umap.min_dist")}
        if len(",".join(self.roles.features)) > 1000:  # too long for a link; they stay as they were given
            del settings["features"]
        elif not any("," in name or name != name.strip() for name in self.roles.features):
            settings["features"] = ",".join(self.roles.features)
        cleared = dict.fromkeys(
            [*self.query.errors, *(s.key for s in self.method.settings if self.suggested)]
        )
        return self.query.changed(cleared | settings)

    @property
    def data_notes(self) -> list[Note]:
        notes = [Note(text) for text in self.table.notes]
        for reason, rows in self.prepared.left_out.items():
            which = listed(self.row_names(rows[:6])) + ", …" * (len(rows) > 6)
            which = f" ({which})" if self.roles.name else f" (row numbers from 0: {which})"
            notes.append(Note(f"{counted(len(rows), 'row')} left out: {reason}{which}."))
        return notes + self.prepared.notes + roles.explain(self.table, self.roles)

    @property
    def notes(self) -> list[Note]:
        notes = self.fit.notes + self.method.advice(self.space, self.values)
        if self.suggested:
            notes.append(Note(f"{self.method.title} was suggested. {self.suggested.reason}"))
        if self.space_kind == "umap":
            notes.append(Note(UMAP_WARNING, "Cluster on the data", {"space": None}, warning=True))
        if lost := [entry.partition(":")[2] for entry, cluster in self.anchored.items() if cluster < 0]:
            notes.append(
                Note(f"No cluster holds the rows named {listed(lost)} now. The link keeps the names.")
            )
        if len(self.prepared.x) > scores.EXACT_ROWS:
            notes.append(
                Note(f"The silhouette is the mean over a seeded sample of {scores.SCORED_ROWS:,} rows.")
            )
        return notes + self.data_notes
