"""Writing a result to a file, by its extension."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path

from compute import labels
from compute.analysis import Analysis
from compute.problem import Problem

WRITERS: dict[str, Callable[[Analysis, Path], None]] = {
    ".csv": lambda analysis, path: labels.write_csv(labels.labelled(analysis), path),
}


def check(path: Path, analysis: Analysis) -> None:
    """Refuse before the fit what could not be written after it."""
    if path.suffix.lower() not in WRITERS:
        raise Problem(f"Cannot write “{path.name}”.", f"End its name in {' or '.join(WRITERS)}.")
    if not path.parent.is_dir():
        raise Problem(f"There is no folder {path.parent}.", "Make it first.")
    if analysis.file and path.exists() and path.samefile(analysis.file):
        raise Problem(f"{path} is the source, and would be overwritten.", "Choose another name.")


def write(path: Path, analysis: Analysis) -> None:
    """The file appears whole or not at all."""
    try:
        with tempfile.TemporaryDirectory(prefix=".", dir=path.parent) as scratch:
            WRITERS[path.suffix.lower()](analysis, Path(scratch, path.name))
            os.replace(Path(scratch, path.name), path)
    except OSError as error:
        raise Problem(
            f"Cannot write {path}: {error.strerror}.", "Close it elsewhere, or choose another."
        ) from error
