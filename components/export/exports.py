"""Writing a result to a file, by its extension."""

import functools
import hashlib
from collections.abc import Callable
from pathlib import Path

import numpy as np

from clusterdeck.compute.analysis import links, maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data.sources import Source
from clusterdeck.compute.engine.config import ROOT
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.export import excel, labels, listed, new_rows, tables, workbook
from clusterdeck.compute.export.destinations import check_destination, write_whole
from clusterdeck.compute.export.downloads import Download, stem_of, written
from clusterdeck.compute.export.profiles import genes_of, marker_table
from clusterdeck.compute.export.script import script
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved import deck, saving
from clusterdeck.compute.saved.kept import Kept

MARKERS = ".markers.csv"


def _report(analysis: Analysis, path: Path) -> None:
    # It needs Dash, which the other formats can do without.
    from clusterdeck.components.export.report import report

    path.write_text(report(analysis), "utf-8")


WRITERS: dict[str, Callable[[Analysis, Path], object]] = {
    ".csv": labels.write_csv,
    ".parquet": lambda analysis, path: tables.write_parquet(labels.typed(analysis), path),
    excel.EXTENSION: lambda analysis, path: excel.write_workbook(workbook.sheets(analysis), path),
    ".html": _report,
    ".py": lambda analysis, path: path.write_text(script(analysis), "utf-8"),
    MARKERS: lambda analysis, path: tables.write_csv(marker_table(analysis), path),
    deck.EXTENSION: saving.save,
}


def _write_list(export: str, analysis: Analysis, path: Path) -> None:
    tables.write_csv(listed.of(analysis, export), path)


# A page's table of rows can be downloaded too.
DOWNLOADS = WRITERS | {export: functools.partial(_write_list, export) for export in listed.EXPORTS}


def _extension(path: Path) -> str:
    return MARKERS if path.name.lower().endswith(MARKERS) else path.suffix.lower()


def _check_source(extension: str, analysis: Analysis) -> None:
    if extension == MARKERS:
        genes_of(analysis)
    if extension == excel.EXTENSION:
        excel.check(analysis.data.source, analysis.data.table)


def check(path: Path, analysis: Analysis) -> None:
    """Refuse before the fit what could not be written after it."""
    check_destination(path, WRITERS, [analysis.settings.file])
    _check_source(_extension(path), analysis)


def write(path: Path, analysis: Analysis) -> None:
    write_whole(path, functools.partial(WRITERS[_extension(path)], analysis))


@functools.cache
def _look() -> str:
    """The report depends on code that the cache's own version does not cover."""
    files = sorted([*ROOT.glob("components/**/*.py"), *ROOT.glob("assets/*.css"), *ROOT.glob("assets/*.js")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@step("Writing the file", lambda *_: 1)
def _contents(source: Source, search: str, extension: str, look: str, kept: Kept | None) -> np.ndarray:
    """A worker on another machine knows the upload, the edits and a saved labeller only from these arguments."""
    analysis = Analysis(Settings.of(search, source.file))
    writer = functools.partial(saving.save, kept=kept) if kept else DOWNLOADS[extension]
    return written(source.tag, extension, lambda path: writer(analysis, path))


def download(analysis: Analysis, extension: str) -> Download:
    """For one of `DOWNLOADS` or `new_rows.EXPORTS`. In a web request, Pending until a worker has written it."""
    if extension in new_rows.EXPORTS:
        return new_rows.download(analysis, extension)
    if extension not in DOWNLOADS:
        raise Problem("There is no such export.")
    _check_source(extension, analysis)
    if extension == ".html":
        maps.draw(analysis)  # UMAP belongs on its own worker
    _ = analysis.clustering.fit
    source, kept = analysis.data.source, Kept.of(analysis) if extension == deck.EXTENSION else None
    search = str(links.portable(analysis.settings.query, source))
    ending = f"-{extension.split('.')[1]}.csv" if extension in listed.EXPORTS else f"-clusters{extension}"
    return Download(stem_of(source.title) + ending, _contents(source, search, extension, _look(), kept))
