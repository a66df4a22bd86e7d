"""Clusterdeck from Python."""

import os
from pathlib import Path
from typing import Any

import pandas as pd

from clusterdeck.components.notebook.result import Result
from clusterdeck.components.notebook.viewer import Viewer
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.opening import from_keywords
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.reading.annotated import flattened
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved import deck, indexes
from clusterdeck.compute.saved.reopening import opened

__all__ = ["Problem", "Result", "Viewer", "cluster", "load", "show"]


def _opened(data: Any, settings: dict[str, Any]) -> tuple[Analysis, pd.DataFrame | None]:
    """The analysis, and the data as a frame if it is in memory."""
    changes, frame = from_keywords(settings), None
    if isinstance(data, str | os.PathLike):
        analysis = opened(data if isinstance(data, str) else Path(data), changes)
        frame = indexes.frame_of(analysis.data.source)
    else:
        frame, flat = flattened(data)
        analysis = opened(sources.in_memory(flat, frame.index), changes)
    maps.chosen_columns(analysis)  # reads the table, and raises for a column that it lacks
    return analysis, frame


def cluster(data: Any, /, *, sweep: bool = False, **settings: Any) -> Result:
    """Cluster a table, here and now, with no server.

    `data` is a DataFrame, an array of (rows, features), an AnnData, a path, a built-in name, a link from the app
    or a .deck.
    `settings` are those of a link, with `__` for the dot: `method="kmeans", kmeans__k=4`. With none, the best
    suggestion is taken. `sweep` and `evidence=True` add to the result's `summary`, as the command's flags do.

    Raises `Problem` for any mistake. Data in memory is never written to disk.
    """
    analysis, frame = _opened(data, settings)
    return Result(analysis, frame, sweep)


def load(path: str | os.PathLike) -> Result:
    """The result that a .deck file holds, with its clusters, names and edits as they were saved.

    If it was of a DataFrame, its labels are on that frame's index. No copy of the rows stays on disk.
    """
    if not deck.is_deck(path):
        raise Problem(f"{Path(path).name} is no .deck file.", "To cluster a table, use clusterdeck.cluster.")
    return cluster(Path(path))


def show(data: Any, /, *, display: bool = True, height: int = 760, port: int = 0, **settings: Any) -> Viewer:
    """Open the whole app on a table, and return at once.

    `data` and `settings` are as for `cluster`. The app appears in the notebook, `height` pixels high, or else in a
    browser; with `display=False` it only waits at its `url`. It listens on this computer alone, on `port` or any
    free one, until it is closed or Python ends.
    """
    analysis, frame = _opened(data, settings)
    viewer = Viewer(analysis, frame, port)
    if display:
        viewer.display(height)
    return viewer
