"""The upload that the setting `new` names, labelled by an analysis: the steps behind its page and its download."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis import links, lists, maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.listing import Asked, Listing, Measure
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data import sources, uploads
from clusterdeck.compute.data.pairs import Pair
from clusterdeck.compute.data.table import ReadOptions, Table
from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.export import listed, tables
from clusterdeck.compute.export.applying import WRITERS, Applied
from clusterdeck.compute.export.downloads import Download, stem_of, written
from clusterdeck.compute.features.numbers import as_matrix
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved.kept import Kept
from clusterdeck.compute.saved.labelling.labeller import Labeller, labeller_of
from clusterdeck.compute.saved.labelling.reference import weights
from clusterdeck.compute.saved.labelling.shifts import Summary, shifts
from clusterdeck.compute.settings.common import LOOKING

LISTED = ".new.rows.csv"
EXPORTS = {f".new{extension}": extension for extension in WRITERS} | {LISTED: ".csv"}
DRAWN, DRAWN_UNUSUAL = 20_000, 2000
GONE = "The file to label is not here. It has been deleted, has expired or is elsewhere."
ONLY_SHOWN = ("new", "map", "map.x", "map.y", "color", "evidence", "pin", "segments.sort", *LOOKING)


@dataclass(frozen=True)
class Some:
    """The new rows that are drawn."""

    rows: np.ndarray
    labels: np.ndarray
    unusual: np.ndarray
    x: np.ndarray  # as prepared
    neighbours: np.ndarray  # (rows, a few) rows of the old table, nearest first
    pull: np.ndarray  # of each neighbour; 0 for one in another cluster
    cells: pd.DataFrame  # of the map's columns


@dataclass(frozen=True)
class Outcome:
    """What the page shows of the new rows."""

    rows: int
    sizes: np.ndarray  # these three are of each cluster, and then of noise
    old_sizes: np.ndarray
    unusual: np.ndarray
    shifts: pd.DataFrame
    notes: list[str]
    some: Some
    every: pd.DataFrame  # `cluster`, `unusual` and `confidence` by row, the unusual ones first


@step("Learning from the clusters", lambda *_: 1)
def _labeller(source: sources.Source, search: str, kept: Kept | None) -> Labeller:
    return labeller_of(Analysis(Settings.of(search, source.file)), kept)


def _applied(pair: Pair, labeller: Call[Labeller], extension: str = "") -> Applied:
    assert pair.new.file
    return Applied.of(labeller.get(), pair.new.file, extension)


def _seconds(pair: Pair, *_: object) -> float:
    return 1 + 1e-7 * getattr(pair.new.file, "size", 0)


@step("Labelling the new rows", _seconds)
def _outcome(pair: Pair, call: Call[Labeller], columns: tuple[str, ...]) -> Outcome:
    applied = _applied(pair, call)
    labeller, table, found = applied.labeller, applied.table, applied.found
    usual, odd = np.flatnonzero(~found.unusual), np.flatnonzero(found.unusual)
    drawn = np.union1d(usual[seeded_rows(len(usual), DRAWN)], odd[seeded_rows(len(odd), DRAWN_UNUSUAL)])
    points, labels = found.near.points[drawn], found.labels[drawn]
    pull = weights(found.near)[drawn] * (labeller.reference.labels[points] == labels[:, None])
    cells = table.shown(name for name in columns if name in table.columns).iloc[found.rows[drawn]]
    neighbours = labeller.reference.rows[points]
    some = Some(found.rows[drawn], labels, found.unusual[drawn], found.x[drawn], neighbours, pull, cells)
    # One wild value would be the whole of a mean's shift.
    clusters, fitted = len(labeller.names), labeller.intake.preparation
    now = Summary.of(fitted, table, found.rows[usual], found.labels[usual], clusters)
    unusual = np.roll(np.bincount(found.labels[odd] + 1, minlength=clusters + 1), -1)
    moved = shifts(labeller.summary, now)
    every = {"cluster": found.labels, "unusual": found.unusual, "confidence": found.confidence}
    ordered = pd.DataFrame(every, found.rows).iloc[np.concatenate([odd, usual])]
    return Outcome(
        len(table.frame), applied.sizes, labeller.sizes, unusual, moved, found.notes, some, ordered
    )


@step("Reading the new rows", _seconds)
def _table(pair: Pair, labeller: Call[Labeller]) -> Table:
    assert pair.new.file
    return labeller.get().intake.read(pair.new.file)[1]


def _listing(table: Call[Table], every: pd.DataFrame, name: str, names: Callable[[int], str]) -> Listing:
    measures = {
        key: Measure(key.capitalize(), every[key].to_numpy(), names if key == "cluster" else None)
        for key in every.columns
        if key != "unusual" or every[key].any()
    }
    return Listing(table, every.index.to_numpy(), measures, name if name in table.get().columns else "")


@step("Writing the file", _seconds)
def _listed(pair: Pair, call: Call[Labeller], asked: Asked, name: str, first: tuple[str, ...]) -> np.ndarray:
    names = [*call.get().names, "Noise"]
    found = _listing(_table.call(pair, call), _outcome(pair, call, ()).every, name, names.__getitem__)
    frame = listed.frame(found.arranged(asked), _applied(pair, call).cells(), first)
    return written(pair.tag, ".csv", lambda path: tables.write_csv(frame, path))


@step("Writing the file", _seconds)
def _contents(pair: Pair, labeller: Call[Labeller], extension: str) -> np.ndarray:
    return written(pair.tag, extension, _applied(pair, labeller, extension).write)


def upload_of(analysis: Analysis) -> uploads.Upload:
    if not (upload := uploads.find(analysis.settings.new or "")):
        raise Problem(GONE, "Choose it again.", "new")
    return upload


def _inputs(analysis: Analysis) -> tuple[Pair, Call[Labeller]]:
    """The first arguments of the steps above. Their keys leave out the settings that only change the view."""
    source = analysis.data.source
    pair = Pair(source, sources.of_file(upload_of(analysis), ReadOptions()))
    _ = Analysis(analysis.settings).clustering.plain  # the final fit, in the jobs that other pages share
    query = links.portable(analysis.settings.query.changed(dict.fromkeys(ONLY_SHOWN)), source)
    return pair, _labeller.call(source, str(query), Kept.of(Analysis(analysis.settings)))


def outcome(analysis: Analysis) -> Outcome:
    wanted = dict.fromkeys(maps.chosen_columns(analysis) or ())
    return _outcome(*_inputs(analysis), tuple(filter(None, wanted)))


def listing(analysis: Analysis, found: Outcome) -> Listing:
    """All the new rows that were labelled."""
    return _listing(_table.call(*_inputs(analysis)), found.every, analysis.data.roles.name, analysis.names.of)


def download(analysis: Analysis, export: str) -> Download:
    """For one of `EXPORTS`."""
    name = stem_of(upload_of(analysis).filename)
    if export == LISTED:
        pair, labeller = _inputs(analysis)
        shown = Asked.of(analysis.settings), analysis.data.roles.name, tuple(lists.columns(analysis))
        return Download(f"{name}-rows.csv", _listed(pair, labeller, *shown))
    return Download(f"{name}-labelled{EXPORTS[export]}", _contents(*_inputs(analysis), EXPORTS[export]))


def placed(analysis: Analysis, shown: maps.Map, some: Some) -> tuple[np.ndarray, bool]:
    """Where new rows are on a map of the old, and whether that is exact. If not, each is among its neighbours."""
    if shown.locate:
        return shown.locate(some.x), True
    if shown.basis is not None:
        return (some.x - shown.middle) @ shown.basis.T, True
    names = maps.chosen_columns(analysis) if shown.kind == "columns" else None
    if names and all(name in some.cells and some.cells[name].dtype.kind == "f" for name in names):
        return as_matrix(some.cells, list(names), analysis.data.roles.missing), True
    around = shown.points[np.searchsorted(analysis.data.prepared.rows, some.neighbours)]
    # A map can tear a cluster, and the mean of both sides would lie in the gap.
    anchors = around[np.arange(len(around)), some.pull.argmax(axis=1)]
    steps = np.nan_to_num(around - anchors[:, None])
    lengths = np.linalg.norm(steps, axis=2)
    pull = some.pull * (lengths <= 2 * np.median(lengths, axis=1, keepdims=True))
    total = pull.sum(axis=1, keepdims=True).clip(1e-300)
    return anchors + np.einsum("ij,ijk->ik", pull, steps) / total, False
