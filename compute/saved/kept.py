"""The labeller that came with a .deck. It is work on the data, named in the list of edits that it belongs to."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.edited import same_settings
from clusterdeck.compute.data.sources import Source
from clusterdeck.compute.engine.steps import Recipe
from clusterdeck.compute.saved import bundles


@dataclass(frozen=True)
class Kept(Recipe):
    """Its id is a hash of its files, so nobody's .deck can stand in for another's."""

    source: Source
    id: str
    contents: bytes = field(compare=False, repr=False)

    @staticmethod
    def id_of(files: Mapping[str, bytes]) -> str:
        digest = hashlib.sha256()
        for name in sorted(files):
            digest.update(hashlib.sha256(name.encode()).digest() + hashlib.sha256(files[name]).digest())
        return digest.hexdigest()[:32]

    @staticmethod
    def name_of(id: str) -> str:
        """Among the work on its source."""
        return f"{id}.labeller"

    @classmethod
    def of(cls, analysis: Analysis) -> "Kept | None":
        """None unless the clustering is one that was saved."""
        clustering, source = analysis.clustering, analysis.data.source
        edits = None if clustering.unedited else clustering.named_edits
        if not (edits and edits.labeller and same_settings(analysis.settings, edits)):
            return None
        contents = source.work(cls.name_of(edits.labeller))
        return cls(source, edits.labeller, contents) if contents else None

    @property
    def files(self) -> dict[str, bytes]:
        return bundles.unpacked(self.contents)
