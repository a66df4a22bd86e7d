"""From an analysis to a .deck."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import OF_THE_FIT
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.sources import InMemory
from clusterdeck.compute.engine.models import portable_name
from clusterdeck.compute.features.images import ImageEncoder
from clusterdeck.compute.features.sentences import Sentences
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved import deck, indexes
from clusterdeck.compute.saved.kept import Kept
from clusterdeck.compute.saved.labelling.labeller import Labeller, labeller_of
from clusterdeck.compute.settings.query import Query


def _pinned(analysis: Analysis, members: dict[str, bytes], labeller: str = "") -> Query:
    """Settings whose edits hold the labels as they are, in nested views too. Those edits are added to `members`."""

    def nested(view: Analysis) -> str:
        return str(_pinned(view, members).changed(dict.fromkeys(links.OUTERMOST)))

    query = links.pinned(analysis)
    changes: dict[str, str | None] = dict.fromkeys((*deck.LOCAL, "pin"))
    changes["within"] = nested(analysis.parent) if analysis.parent else None
    if analysis.settings.pin and not analysis.depth:
        with suppress(Problem):  # the page cannot show that one either
            changes["pin"] = nested(analysis.nested("pin"))
    if encoder := query.last("encoder"):
        changes["encoder"] = portable_name(encoder)
    query = query.changed(changes)
    edits = links.as_edits(analysis).saved(query.only(OF_THE_FIT), labeller)
    members[f"{deck.EDITS}{edits.id}.json"] = edits.contents
    return query.changed({"edits": edits.id})


def _without_paths(labeller: Labeller) -> Labeller:
    preparation = labeller.intake.preparation
    first, *others = preparation.encoders
    if isinstance(first, Sentences):
        first = replace(first, model=portable_name(first.model))
    elif isinstance(first, ImageEncoder):
        first = replace(first, encoder=portable_name(first.encoder))
    preparation = replace(preparation, encoders=(first, *others))
    return replace(labeller, intake=replace(labeller.intake, preparation=preparation))


def save(analysis: Analysis, path: Path, kept: Kept | None = None) -> None:
    """`kept` is as for `labeller_of`."""
    source, labeller = analysis.data.source, _without_paths(labeller_of(analysis, kept)).to_files()
    members = {deck.LABELLER + name: contents for name, contents in labeller.items()}
    manifest = deck.Manifest(settings=str(_pinned(analysis, members, Kept.id_of(labeller))))
    if (data := sources.as_file(source)) is None:
        manifest.builtin = source.content
    else:
        manifest.filename, members[deck.DATA] = source.title.encode(errors="replace").decode(), data
    if (
        isinstance(source.file, Path)
        and sources.of_file(source.file, source.options).content != source.content
    ):
        raise Problem(
            f"{source.title} has changed since it was clustered.", "Cluster it again, and save that."
        )
    if isinstance(source.file, InMemory) and source.file.index:
        manifest.index, members[deck.INDEX] = indexes.written(source.file.index)
    deck.write(path, manifest, members)
