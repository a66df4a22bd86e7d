"""Writing a result to a file, by its extension."""

import functools
import hashlib
import os
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

import pandas as pd

from clusterdeck import ROOT
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.query import Query
from clusterdeck.compute.data.sources import Source
from clusterdeck.compute.engine import scratch
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.export import labels
from clusterdeck.compute.export.script import script
from clusterdeck.compute.problem import Problem


def _typed(analysis: Analysis) -> pd.DataFrame:
    return labels.with_numbers(analysis, labels.labelled(analysis))


def _report(analysis: Analysis, path: Path) -> None:
    from clusterdeck.components.export.report import (
        report,  # needs Dash, which the other formats can do without
    )

    path.write_text(report(analysis), "utf-8")


WRITERS: dict[str, Callable[[Analysis, Path], object]] = {
    ".csv": lambda analysis, path: labels.write_csv(labels.labelled(analysis), path),
    ".parquet": lambda analysis, path: labels.write_parquet(_typed(analysis), path),
    ".xlsx": lambda analysis, path: labels.write_excel(_typed(analysis), path),
    ".html": _report,
    ".py": lambda analysis, path: path.write_text(script(analysis), "utf-8"),
}


def _write_in(folder: Path, extension: str, analysis: Analysis) -> Path:
    """Returns the file. The writers' temporary files hold rows too, so they go in the same folder."""
    path, usual = folder / f"export{extension}", tempfile.tempdir
    tempfile.tempdir = str(
        folder
    )  # for the whole process: a worker or the command, which do one thing at a time
    try:
        WRITERS[extension](analysis, path)
    finally:
        tempfile.tempdir = usual
    return path


def check(path: Path, analysis: Analysis) -> None:
    """Refuse before the fit what could not be written after it."""
    if path.suffix.lower() not in WRITERS:
        raise Problem(f"Cannot write “{path.name}”.", f"End its name in one of {', '.join(WRITERS)}.")
    if not path.parent.is_dir():
        raise Problem(f"There is no folder {path.parent}.", "Make it first.")
    if analysis.file and path.exists() and path.samefile(analysis.file):
        raise Problem(f"{path} is the source, and would be overwritten.", "Choose another name.")


def write(path: Path, analysis: Analysis) -> None:
    """The file appears whole or not at all."""
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as folder:
            os.replace(_write_in(Path(folder), path.suffix.lower(), analysis), path)
    except OSError as error:
        raise Problem(
            f"Cannot write {path}: {error.strerror}.", "Close it elsewhere, or choose another."
        ) from error


@functools.cache
def _look() -> str:
    """The report depends on code that the cache's own version does not cover."""
    files = sorted([*ROOT.glob("components/**/*.py"), *ROOT.glob("assets/*.css")])
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


@step("Writing the file", lambda *_: 1)
def _contents(source: Source, search: str, extension: str, look: str) -> bytes:
    with scratch.folder(source.tag) as folder:
        return _write_in(folder, extension, Analysis(Query.parse(search))).read_bytes()


def download(analysis: Analysis, extension: str) -> tuple[str, bytes]:
    """A file's name and contents, for the browser."""
    if extension not in WRITERS:
        raise Problem("There is no such export.")
    if extension == ".html":
        maps.draw(analysis)  # UMAP belongs on its own worker
    _ = analysis.fit
    name = re.sub(r"\.(csv|tsv|txt|xlsx?|parquet|npy)(\.gz)?$", "", analysis.source.title, flags=re.I)
    name = re.sub(r"\W+", "-", name).strip("-") or "table"
    return f"{name}-clusters{extension}", _contents(analysis.source, str(analysis.query), extension, _look())
