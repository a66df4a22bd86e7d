"""Names for clusters. Each is anchored to a few rows and goes where most of them went, so it survives a refit."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from clusterdeck.compute.analysis.clustering import Clustering
from clusterdeck.compute.evaluate.profiles import descriptions
from clusterdeck.compute.problem import Note
from clusterdeck.compute.wording import listed

MOST_NAMES, MOST_ANCHORS, LONGEST = 500, 20, 80


@dataclass(frozen=True)
class ClusterNames:
    clustering: Clustering

    @cached_property
    def anchored(self) -> dict[str, int]:
        """The cluster of each `name` entry, or -1."""
        found, data = {}, self.clustering.data
        for entry in (self.clustering.settings.names or ())[:MOST_NAMES]:
            rows = re.findall("[0-9]{1,7}", entry.partition(":")[0])[:MOST_ANCHORS]
            positions = [at for row in rows if (at := data.position_of(int(row))) is not None]
            votes = Counter(
                cluster for cluster in self.clustering.fit.labels[positions].tolist() if cluster >= 0
            )
            found[entry] = votes.most_common(1)[0][0] if votes else -1
        return found

    @cached_property
    def automatic(self) -> dict[int, str]:
        """The names that come with the fit or, failing those, from the content."""
        clustering = self.clustering
        if clustering.fit.names or not clustering.data.content:
            return dict(enumerate(clustering.fit.names))
        found = descriptions(clustering.data.preparation, clustering.call)
        names = {cluster: one.name for cluster, one in found.items() if one.name and cluster >= 0}
        uses = Counter(names.values())  # clusters with one name would export as one group
        return {c: name if uses[name] == 1 else f"{name} ({c})" for c, name in names.items()}

    @cached_property
    def given(self) -> dict[int, str]:
        """By cluster, for those that the user or the fit has named."""
        own: dict[int, list[str]] = {}
        for entry, cluster in self.anchored.items():
            if cluster >= 0 and (name := entry.partition(":")[2].strip()[:LONGEST]):
                own.setdefault(cluster, []).append(name)
        joined = {cluster: " + ".join(dict.fromkeys(names)) for cluster, names in own.items()}
        return self.automatic | joined

    def of(self, cluster: int) -> str:
        return "Noise" if cluster < 0 else self.given.get(cluster, f"Cluster {cluster}")

    @property
    def notes(self) -> list[Note]:
        lost = [entry.partition(":")[2] for entry, cluster in self.anchored.items() if cluster < 0]
        return (
            [Note(f"No cluster holds the rows named {listed(lost)} now. The link keeps the names.")]
            if lost
            else []
        )
