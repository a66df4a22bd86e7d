"""From a .deck to an analysis: in memory for the command and Python, or as an upload for the app."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from clusterdeck.compute.analysis import opening
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.edits import Edits, with_edits
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data import sources, uploads, work
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.data.sources import File, InMemory, Source
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.engine import config, scratch
from clusterdeck.compute.features.recognition import allowed_encoders
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved import bundles, deck, indexes
from clusterdeck.compute.saved.deck import Deck
from clusterdeck.compute.saved.kept import Kept
from clusterdeck.compute.saved.labelling.labeller import Labeller
from clusterdeck.compute.settings.query import Query

SHARED_BYTES = work.SHARED_BYTES / 20  # the most work that one .deck may bring to a server for strangers


def _names_an_upload(query: Query) -> bool:
    nested = (Query.parse(text) for key, text in query.pairs if key in ("within", "pin"))
    return any(key in deck.UPLOADS for key, _ in query.pairs) or any(map(_names_an_upload, nested))


def _contents(saved: Deck, own_encoder: bool = False) -> tuple[Query, dict[str, bytes]]:
    """Its checked settings, and the work that they name by the names that it is stored under."""
    builtin, lists, found = saved.manifest.builtin, saved.folder(deck.EDITS), {}
    if builtin and builtin not in BUILTINS:
        what = f"{saved.name} names a built-in set, “{builtin[:40]}”, that this Clusterdeck lacks."
        raise Problem(what, "Upgrade to open it.")

    def checked(id: str) -> str:
        edits = Edits.of(Source(""), lists[f"{id}.json"])
        if edits.id != id or _names_an_upload(edits.settings):
            raise deck.damaged(saved.name)
        found[Edits.name_of(id)] = edits.contents
        return id

    query = Query.parse(saved.manifest.settings).changed(dict.fromkeys(deck.LOCAL))
    if _names_an_upload(query):
        raise deck.damaged(saved.name)
    with_edits(query, checked)
    try:
        settings = Settings.of(query)
    except Problem as problem:
        remedy = "It is damaged, or needs a newer Clusterdeck."
        raise Problem(f"In {saved.name}: {problem.what}", remedy) from None
    if not own_encoder and (model := settings.encoder or "auto") not in ("auto", *allowed_encoders()):
        what = f"{saved.name} was made with the model “{model[:80]}”, which a file cannot choose here."
        raise Problem(what, "Allow it, or a folder of that name, in CLUSTERDECK_MODELS.")
    labeller = saved.folder(deck.LABELLER)
    id = Edits.of(Source(""), found[Edits.name_of(settings.edits or "")]).labeller
    if id != Kept.id_of(labeller):
        raise deck.damaged(saved.name)
    return query, found | {Kept.name_of(id): bundles.packed(labeller)}


def saved_labeller(path: Path) -> Labeller:
    """All that labelling new rows needs. The old rows are not read."""
    with deck.opened(path, path.name) as saved:
        return Labeller.from_files(saved.folder(deck.LABELLER))


def new_rows(path: Path) -> File:
    """A file to label: itself, or the data in it if it is a .deck."""
    if not deck.is_deck(path):
        return path
    with deck.opened(path, path.name) as saved:
        if saved.manifest.builtin:
            raise Problem(f"{path.name} only names a built-in set.", "Give a file that holds the new rows.")
        return _in_memory(saved, {})


def _in_memory(saved: Deck, work: Mapping[str, bytes]) -> InMemory:
    with suppress(OSError):
        scratch.tidy()  # the copy that a process was reading when it was killed
    data = saved.read(deck.DATA)
    digest = hashlib.sha256(data).hexdigest()
    return InMemory(
        data, digest, sources.cache_of(digest), saved.manifest.filename, indexes.read(saved), work
    )


def _store(source: Source, files: Mapping[str, bytes]) -> None:
    with source.guarded():
        for name, contents in files.items():
            work.write(source.tag, name, contents)


def opened(source: str | File, changes: Mapping[str, Any]) -> Analysis:
    """As `opening.opened`, which this adds a .deck to. Neither its rows nor their results are stored."""
    if not (isinstance(source, str | Path) and deck.is_deck(source)) or "://" in str(source):
        return opening.opened(source, changes)
    if "data" in changes:
        raise Problem("A .deck holds its own data.", "To label other rows with it, use clusterdeck apply.")
    # These ask for a suggestion, and the saved method is pinned.
    if changes.get("level") or changes.get("groups"):
        changes = {"method": "auto", **changes}
    with deck.opened(Path(source), Path(source).name) as saved:
        query, files = _contents(saved, "encoder" in changes)
        if builtin := saved.manifest.builtin:
            _store(Source(builtin), files)
            return opening.overruled(query.changed({"data": builtin}), None, changes)
        return opening.overruled(query, _in_memory(saved, files), changes)


def uploaded(
    file: Path | IO[bytes], name: str, save: Callable[[IO[bytes], str, int], uploads.Upload]
) -> Query:
    """The settings that show a .deck in the app. `save` makes an upload of a stream, given its name and size."""
    with deck.opened(file, name) as saved:
        query, files = _contents(saved)
        if config.current().shared and sum(map(len, files.values())) > SHARED_BYTES:
            what = f"Beside its data, {name} holds more than the {SHARED_BYTES / 1e6:g} MB that this server keeps."
            raise Problem(what, "Open it on your own computer.")
        if builtin := saved.manifest.builtin:
            _store(Source(builtin), files)
            return query.changed({"data": builtin})
        title = name[: -len(deck.EXTENSION)] if saved.manifest.filename == sources.FRAME else ""
        with saved.archive.open(deck.DATA) as data:
            upload = save(data, title or saved.manifest.filename, saved.archive.getinfo(deck.DATA).file_size)
        _store(sources.of_file(upload, ReadOptions()), files)
        return query.changed({"data": upload.id})
