"""Work on an upload saves itself: which changes count, and which version each one replaces.

Each visit in a tab writes one version. It replaces the version that the visit began at, and no other. So a second
tab, a fresh start or someone's link all leave earlier work where it was.
"""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from clusterdeck.compute.analysis import links, names
from clusterdeck.compute.analysis.analysis import MAX_DEPTH, Analysis
from clusterdeck.compute.analysis.edited import same_labels
from clusterdeck.compute.analysis.edits import ID, Edits
from clusterdeck.compute.analysis.settings import OF_THE_FIT, SETTINGS, Settings
from clusterdeck.compute.data import journal, sources, uploads, work
from clusterdeck.compute.data.journal import Journal, Version
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.data.uploads import Upload
from clusterdeck.compute.engine import store
from clusterdeck.compute.engine.steps import Pending
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved.resuming import is_bare, marks, other_work, search_on
from clusterdeck.compute.settings.common import LOOKING
from clusterdeck.compute.settings.query import Query

# Versions of one file: with one's own names or edits, and of each other kind.
MOST_MARKED, MOST_OTHERS = 100, 5
MOST_EDITS = 2000


class Visit(BaseModel):
    """What a tab says of itself. None of it is trusted."""

    line: str = Field(pattern="^[0-9a-z]{1,40}$")
    number: int = Field(0, ge=0, lt=2**53)
    path: str = Field("/", pattern="^/[a-z-]{0,40}$")
    search: str = Field(max_length=200_000)
    began: str = Field("", max_length=200_000)  # the query at which it arrived, or last saved
    changed: list[str] = []  # the settings that its user has changed since; `data` for choosing the file
    own: bool = False  # it began by choosing a file or saved work, not at a link
    drawn: bool = False  # the result is on screen


def _worth_saving(query: Query) -> Query:
    return query.only(SETTINGS.keys() - LOOKING)


def _same(one: str, other: str) -> bool:
    return _worth_saving(Query.parse(one)).texts() == _worth_saving(Query.parse(other)).texts()


def _fit_settings(search: str) -> dict[str, list[str]]:
    return Query.parse(search).only((*OF_THE_FIT, "edits")).texts()


def _values(query: Query, key: str) -> Iterator[str]:
    """A setting's values here, and in the views around an explored part."""
    for _ in range(MAX_DEPTH + 1):
        yield from filter(None, query.texts().get(key, ()))
        query = Query.parse(query.last("within"))


def _new_version(upload: Upload, visit: Visit, query: Query) -> Version:
    done = []
    for value in _values(query, "edits"):
        with suppress(Problem):  # the page tells it
            done += Edits.named(sources.of_file(upload, ReadOptions()), value).done
    return Version(
        line=visit.line,
        number=visit.number,
        data=upload.id,
        path=visit.path,
        search=str(query),
        saved=time.time(),
        names=list(filter(None, map(names.name_in, _values(query, "name")))),
        edits=done,
    )


def _version_of(book: Journal, visit: Visit) -> Version | None:
    """The version that this visit has written, or else the one that it began at."""
    written = (version for version in book.versions if version.line == visit.line)
    return next(written, None) or next((v for v in book.versions if _same(v.search, visit.began)), None)


def _pruned(versions: list[Version]) -> list[Version]:
    kept, counts = list[Version](), Counter[tuple[bool, bool]]()
    for version in versions:
        kind = version.own, bool(marks(version))
        counts[kind] += 1
        stale = is_bare(version) and any(newer.own for newer in kept)
        if not stale and counts[kind] <= (MOST_MARKED if all(kind) else MOST_OTHERS):
            kept.append(version)
    return kept


def _record(book: Journal, upload: Upload, visit: Visit, query: Query) -> Version:
    """Put the visit's address in place of the version that it goes on from."""
    new, old = _new_version(upload, visit, query), _version_of(book, visit)
    start = old or _new_version(upload, visit, Query.parse(visit.began))
    first = all(is_bare(version) and version.data == upload.id for version in book.versions)
    new.own = visit.own or first or bool(old and old.own) or bool(marks(new) - marks(start))
    # The same work, on another upload of the same bytes, has the same clusters too.
    origins = [old] if old else [v for v in book.versions if _same(search_on(v, upload), visit.began)]
    for origin in origins[:1]:
        if _fit_settings(origin.search) == _fit_settings(new.search):
            new.labels, new.clusters = origin.labels, origin.clusters
    others = [version for version in book.versions if version is not old]
    # Renaming, or undoing one edit, is meant. A step that loses more, or the last of them, may be a slip.
    if old and (marks(old) - marks(new)).total() > bool(marks(new)):
        others.insert(0, old.model_copy(update={"line": f"{old.line[:20]}x{time.time_ns():x}"}))
    new.own |= any(version.own and _same(version.search, new.search) for version in others)
    book.versions = _pruned([new, *(version for version in others if not _same(version.search, new.search))])
    used = dict.fromkeys([*book.edits, *filter(ID.fullmatch, _values(query, "edits"))])
    book.edits = list(used)[-MOST_EDITS:]
    return new


def _pin(version: Version, owner: str, analysis: Analysis) -> None:
    """Keep the clusters as they are now."""
    held = links.as_edits(analysis)
    version.clusters = analysis.clustering.plain.clusters
    work.write(held.source.tag, f"{owner}.{held.id}.labels", held.contents)
    version.labels = held.id


def _as_it_was(version: Version, owner: str, analysis: Analysis) -> Query | None:
    """The settings that give a version's clusters, if its own no longer do, as after a change of a default."""
    clustering, source = analysis.clustering, analysis.data.source
    if not (contents := work.read(source.tag, f"{owner}.{version.labels}.labels")):
        return None
    held = Edits(source, version.labels, contents)
    with suppress(Problem):  # today's defaults may not suit the file at all
        if clustering.edits == held or same_labels(analysis.data.preparation, clustering.fitted, held):
            return None
    held.store()
    query = analysis.settings.query.changed(dict.fromkeys(OF_THE_FIT) | held.settings.as_changes())
    return (
        None
        if _fit_settings(str(query := query.changed({"edits": held.id}))) == _fit_settings(version.search)
        else query
    )


def follow(owner: str, visit: Visit) -> dict[str, Any]:
    """Save a visit's change, if it has made one.

    The answer may say that it is `saved`, and as one's `own`; give the query that shows its clusters `as_they_were`;
    or offer `other` work on the same file.
    """
    query = _worth_saving(links.on_page(Query.parse(visit.search), visit.path))
    if not (upload := uploads.find(query.last("data"))):
        return {}
    tag, answer = store.tag(upload.digest), dict[str, Any]()
    changed = not set(visit.changed) <= set(LOOKING)
    if not (changed or journal.read(tag, owner).versions):
        return {}
    with sources.of_file(upload, ReadOptions()).guarded(), journal.changing(tag, owner) as book:
        version = _version_of(book, visit)
        writing = version is not None and version.line == visit.line
        if version and writing and version.number > visit.number:
            return {}
        moved = version and writing and not (version.path == visit.path and _same(version.search, str(query)))
        if changed or moved:
            version = _record(book, upload, visit, query)
        if version and (changed or writing):
            answer = {"saved": True, "own": version.own}
        if version and visit.drawn and _fit_settings(version.search) == _fit_settings(str(query)):
            with suppress(Pending, Problem):  # not on this page, or not with these settings
                analysis = Analysis(Settings.sifted(query)[0])
                if not version.labels and answer:
                    _pin(version, owner, analysis)
                elif earlier := _as_it_was(version, owner, analysis):
                    answer["as_they_were"] = str(earlier)
        if (not version or is_bare(version)) and (other := other_work(book, upload)):
            answer["other"] = other
    if not uploads.find(upload.id):  # deleted meanwhile
        journal.forget(tag, upload.id, "", ())
    return answer


def discard(owner: str, upload: Upload, line: str) -> None:
    """Remove one version. Its edits stay, since links may name them."""
    with journal.changing(store.tag(upload.digest), owner) as book:
        book.versions = [version for version in book.versions if version.line != line]
        if not book.versions:
            book.edits = []
