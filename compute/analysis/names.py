"""Names for clusters. Each is anchored to a sample of rows and goes where most of them went, so it survives a refit."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from clusterdeck.compute.analysis.clustering import Clustering
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.evaluate.profiles import descriptions
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.wording import listed

MOST_NAMES, LONGEST = 500, 80
ANCHORS = 50  # they tell a share to within 7 points, and keep a link short enough for a QR code
FEWEST = 3  # of them must be among the clustered rows
STEPS = "~"  # starts anchors that are written as steps from one to the next, in base 36


def written(rows: Iterable[int]) -> str:
    """Source rows as the part of a `name` entry before its colon."""
    return STEPS + ".".join(
        np.base_repr(step, 36).lower() for step in np.diff(sorted(rows), prepend=0).tolist()
    )


def anchors(entry: str) -> np.ndarray:
    """The source rows of a `name` entry. People write them plainly, as in `12.40.77:Students`."""
    text = entry.partition(":")[0]
    if text.startswith(STEPS):
        return np.cumsum([int(step, 36) for step in re.findall("[0-9a-z]{1,5}", text)[:ANCHORS]], dtype=int)
    return np.array(re.findall("[0-9]{1,7}", text)[:ANCHORS], int)


def name_in(entry: str) -> str:
    return entry.partition(":")[2].strip()[:LONGEST]


@step("Choosing rows for a name", lambda prep, *_: len(prepared(prep).rows) * 1e-8)
def _anchor(prep: Preparation, call: Call[Fit], cluster: int) -> str:
    rows = prepared(prep).rows[call.get().labels == cluster]
    return written(np.random.default_rng(0).choice(rows, min(ANCHORS, len(rows)), replace=False))


@dataclass(frozen=True)
class ClusterNames:
    clustering: Clustering

    def anchor(self, cluster: int) -> str:
        """What a new name for this cluster is anchored to: rows from all over it, not its core."""
        return _anchor(self.clustering.data.preparation, self.clustering.call, cluster)

    def whereabouts(self, entry: str) -> tuple[np.ndarray, np.ndarray]:
        """Those of an entry's rows that are clustered, and the cluster of each."""
        rows, wanted = self.clustering.data.prepared.rows, anchors(entry)
        positions = np.minimum(np.searchsorted(rows, wanted), len(rows) - 1)
        positions = positions[rows[positions] == wanted]
        return rows[positions], self.clustering.plain.labels[positions]

    def _too_few(self, entry: str) -> bool:
        return len(self.whereabouts(entry)[0]) < max(1, min(FEWEST, len(anchors(entry)) // 2))

    @cached_property
    def anchored(self) -> dict[str, int]:
        """For each `name` entry, the cluster that holds more than half of its rows, or -1."""
        found = {}
        for entry in (self.clustering.settings.names or ())[:MOST_NAMES]:
            votes = Counter(self.whereabouts(entry)[1].tolist())
            most = (cluster for cluster, count in votes.items() if count > votes.total() / 2)
            found[entry] = -1 if self._too_few(entry) else next(most, -1)
        return found

    @cached_property
    def automatic(self) -> dict[int, str]:
        """The names that come with the fit or, failing those, from the content."""
        clustering = self.clustering
        if clustering.fit.names or not clustering.data.content:
            return {cluster: name for cluster, name in enumerate(clustering.fit.names) if name}
        found = descriptions(clustering.data.preparation, clustering.call)
        names = {cluster: one.name for cluster, one in found.items() if one.name and cluster >= 0}
        uses = Counter(names.values())  # clusters with one name would export as one group
        return {c: name if uses[name] == 1 else f"{name} ({c})" for c, name in names.items()}

    @cached_property
    def given(self) -> dict[int, str]:
        """By cluster, for those that the user or the fit has named."""
        own: dict[int, list[str]] = {}
        for entry, cluster in self.anchored.items():
            if cluster >= 0 and (name := name_in(entry)):
                own.setdefault(cluster, []).append(name)
        joined = {cluster: " + ".join(dict.fromkeys(names)) for cluster, names in own.items()}
        found, numbers = self.automatic | joined, self.clustering.numbers
        return {numbers[cluster]: name for cluster, name in found.items()} if numbers else found

    def of(self, cluster: int) -> str:
        return "Noise" if cluster < 0 else self.given.get(cluster, f"Cluster {cluster}")

    @property
    def notes(self) -> list[Note]:
        lost = [entry for entry, cluster in self.anchored.items() if cluster < 0]
        reasons = {
            "No cluster holds most of the rows named {} now.": [e for e in lost if not self._too_few(e)],
            "Too few of the rows named {} are clustered here to say where they are.": list(
                filter(self._too_few, lost)
            ),
        }
        return [
            Note(
                f"{text.format(listed(f'“{name_in(entry)}”' for entry in entries))} The link keeps the names.",
                "Forget them",
                {"name": [entry for entry in self.anchored if entry not in entries] or None},
                warning=True,
            )
            for text, entries in reasons.items()
            if entries
        ]
