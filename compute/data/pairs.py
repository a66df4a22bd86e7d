"""Two sources as one, for results that come from the rows of both."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

from clusterdeck.compute.data.sources import Source
from clusterdeck.compute.data.uploads import Upload
from clusterdeck.compute.engine.steps import Recipe


@dataclass(frozen=True)
class Pair(Recipe):
    """Its keys hold both sources' tags, so that deleting either erases its results."""

    old: Source
    new: Source

    @cached_property
    def tag(self) -> str:
        return self.old.tag + self.new.tag

    def lineage(self) -> Iterator[Recipe]:
        yield self

    @contextmanager
    def guarded(self) -> Iterator[None]:
        with self.old.guarded(), self.new.guarded():
            yield


def uploads_of(root: Recipe) -> list[Upload]:
    """Those that a job on this root reads."""
    sources = (root.old, root.new) if isinstance(root, Pair) else (root,)
    files = dict.fromkeys(getattr(source, "file", None) for source in sources)
    return [file for file in files if isinstance(file, Upload)]
