"""Which saved work comes back: on choosing a file, and in the list of recent work. The browser gets it as JSON."""

from collections import Counter
from contextlib import suppress
from typing import Any

from clusterdeck.compute.data import journal, uploads
from clusterdeck.compute.data.journal import Journal, Version
from clusterdeck.compute.data.uploads import Upload
from clusterdeck.compute.engine import store
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.settings.query import Query
from clusterdeck.compute.wording import counted, listed


def marks(version: Version) -> Counter[str]:
    """Its names and edits, which cannot be had again by moving a control."""
    return Counter([*version.names, *version.edits])


def search_on(version: Version, upload: Upload) -> str:
    """Its query, for another upload of the same bytes."""
    pairs = Query.parse(version.search).pairs
    return str(Query(tuple((key, upload.id if key == "data" else text) for key, text in pairs)))


def is_bare(version: Version) -> bool:
    """Whether it only names its file."""
    return Query.parse(version.search).texts().keys() <= {"data"}


def _ranked(book: Journal, upload: Upload) -> list[Version]:
    """One's own before changes to a link, then work on this very upload, then the newest."""
    alive = [version for version in book.versions if uploads.find(version.data)]
    here = any(version.data == upload.id and not is_bare(version) for version in alive)
    return sorted(alive, key=lambda version: (not version.own, here and version.data != upload.id))


def _in_words(version: Version) -> str:
    given = Query.parse(version.search).texts()
    method = METHODS.get(given.get("method", [""])[-1])
    settings = given.keys() - {"data", "name", "edits", "method"}
    parts = [
        version.clusters is not None and counted(version.clusters, "cluster"),
        listed((f"“{name}”" for name in version.names), 2),
        version.edits and counted(len(version.edits), "edit"),
        method and not marks(version) and method.title,
        settings and not marks(version) and counted(len(settings), "setting"),
        not version.own and "from a link",
    ]
    return " · ".join(part for part in parts if isinstance(part, str) and part) or "no changes"


def _offered(version: Version, upload: Upload) -> dict[str, Any]:
    return {
        "line": version.line,
        "data": upload.id,
        "file": upload.filename,
        "path": version.path,
        "search": search_on(version, upload),
        "saved": version.saved,
        "holds": _in_words(version),
        "own": version.own,
        "bare": is_bare(version),
    }


def other_work(book: Journal, upload: Upload) -> dict[str, Any] | None:
    """The work to offer to someone who has this file open with no changes."""
    other = next((version for version in _ranked(book, upload) if not is_bare(version)), None)
    return _offered(other, uploads.find(other.data) or upload) if other else None


def latest(owner: str, upload: Upload) -> dict[str, Any] | None:
    """The work that choosing this file brings back, from any upload of the same bytes."""
    versions = _ranked(journal.read(store.tag(upload.digest), owner), upload)
    return _offered(versions[0], upload) if versions else None


def recent(owner: str, held: list[Upload] | None = None) -> list[dict[str, Any]]:
    """All of one person's versions, newest first. A file with no changes is listed only if that is all there is.

    With `held`, only work on the bytes of those uploads is listed, and it opens on them.
    """
    found = []
    for tag in journal.tags(owner):
        same = [upload for upload in held or () if store.tag(upload.digest) == tag]
        if held is not None and not same:
            continue
        with suppress(journal.Newer):
            alive = [
                (v, upload) for v in journal.read(tag, owner).versions if (upload := uploads.find(v.data))
            ]
            alive = [(v, same[0] if same and upload not in same else upload) for v, upload in alive]
            found += [_offered(v, upload) for v, upload in [p for p in alive if not is_bare(p[0])] or alive]
    # Work that was carried from one upload of a file to another is there twice.
    newest = {offer["search"]: offer for offer in sorted(found, key=lambda offer: offer["saved"])}
    return sorted(newest.values(), key=lambda offer: -offer["saved"])
