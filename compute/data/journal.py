"""One person's saved work on one file: the addresses that they left it at.

Format 1 is JSON, in `work/<tag>/<owner>.journal`: the fields of `Journal`. Beside it, each `<owner>.<id>.labels`
is a list of edits that holds a version's clusters as they were.
"""

import json
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress

from pydantic import BaseModel

from clusterdeck.compute.data import work
from clusterdeck.compute.engine import scratch
from clusterdeck.compute.problem import Problem

FORMAT = 1
LOCAL = "local"  # the owner of all work on one's own machine


class Newer(Problem):
    """A journal from a later release, which must stay as it is."""


class Version(BaseModel):
    line: str  # the visit, in one tab, that writes it
    number: int = 0  # of that visit's requests, which may arrive out of order
    data: str  # the upload's id
    path: str
    search: str
    saved: float  # seconds since 1970
    own: bool = True  # False for changes to a link, until its visitor names or edits something
    names: list[str] = []
    edits: list[str] = []  # each in words
    labels: str = ""  # the id of its clusters as they were, once they have been seen
    clusters: int | None = None


class Journal(BaseModel):
    format: int = FORMAT
    versions: list[Version] = []  # newest first
    edits: list[str] = []  # the id of each list of edits that a version has named


def read(tag: str, owner: str) -> Journal:
    """Empty if there is none, or if it is damaged. Raises Newer for a later format."""
    try:
        fields = json.loads(work.read(tag, f"{owner}.journal") or "")
        if fields["format"] <= FORMAT:
            return Journal.model_validate(fields)
    except (ValueError, KeyError, TypeError):
        return Journal()
    raise Newer("Your work on this file was saved by a newer Clusterdeck.", "Upgrade to open it.")


def tags(owner: str) -> list[str]:
    """Of the files that this person has worked on."""
    return work.holding(f"{owner}.journal")


@contextmanager
def changing(tag: str, owner: str) -> Iterator[Journal]:
    """Written once, afterwards, if it differs. One with no version left is removed, with what only it has named."""
    with scratch.turn(f"{owner}.journal"):
        journal = read(tag, owner)
        before = journal.model_dump_json()
        yield journal
        if journal.model_dump_json() == before:
            return
        if journal.versions:
            work.write(tag, f"{owner}.journal", journal.model_dump_json().encode())
        else:
            with suppress(Newer):  # a journal that cannot be read may name any
                used = {id for other in _owners(tag) if other != owner for id in read(tag, other).edits}
                work.remove(tag, *(f"{id}.edits" for id in journal.edits if id not in used))
            work.remove(tag, f"{owner}.journal")
        held = {f"{owner}.{version.labels}.labels" for version in journal.versions}
        work.remove(tag, *(name for name in work.names(tag, f"{owner}.*.labels") if name not in held))


def _owners(tag: str) -> list[str]:
    return [name.removesuffix(".journal") for name in work.names(tag, "*.journal")]


def forget(tag: str, upload: str, uploader: str, left: Collection[str]) -> None:
    """For a deleted upload whose bytes another holds: everyone's work on it goes.

    So does its uploader's on any copy but their own, whose ids are `left`.
    """
    for owner in _owners(tag):
        with suppress(Newer), changing(tag, owner) as journal:
            journal.versions = [
                version
                for version in journal.versions
                if version.data != upload and (owner != uploader or version.data in left)
            ]
