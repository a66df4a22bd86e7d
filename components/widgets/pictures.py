"""Rows that are pictures: as thumbnails, and as contact sheets."""

import base64
from collections.abc import Iterable

import numpy as np
from dash import html

from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis.analysis import Analysis


def data_uri(file: bytes) -> str:
    """Of a PNG or JPEG file."""
    kind = "png" if file.startswith(b"\x89PNG") else "jpeg"
    return f"data:image/{kind};base64,{base64.b64encode(file).decode()}"


def source(analysis: Analysis, row: int, large: bool = False) -> str | None:
    """A row's picture as a data URI, if it has one."""
    pictures = analysis.data.table.pictures
    if not 0 <= row < len(pictures):
        return None
    file = pictures[row].copy if large else pictures[row].thumbnail
    return data_uri(file) if file else None


def sources(analysis: Analysis, rows: Iterable[int]) -> dict[str, str]:
    """Thumbnails by row, for pictures.js."""
    return {str(row): found for row in rows if (found := source(analysis, row))}


def style(analysis: Analysis) -> str:
    """A table of pixels is drawn in sharp squares, and a file smoothly and larger."""
    return "thumb photo" if analysis.data.roles.images else "thumb"


def thumbnail(analysis: Analysis, row: int, alt: str = "") -> html.Img | None:
    found = source(analysis, row)
    return html.Img(src=found, alt=alt, className=style(analysis)) if found else None


def evenly(items: np.ndarray, most: int) -> np.ndarray:
    """At most so many, in even steps from the first to the last."""
    return items[np.linspace(0, len(items) - 1, min(most, len(items))).round().astype(int)]


def sheet(analysis: Analysis, positions: np.ndarray) -> html.Div:
    """These clustered rows' pictures. A click opens one."""
    rows = analysis.data.prepared.rows[positions]
    tiles = [
        messages.button(thumbnail(analysis, row, name), {"row": row}, "link content", title=name)
        for row, name in zip(rows.tolist(), analysis.data.row_names(rows), strict=True)
    ]
    return html.Div(tiles, className="sheet")


def middle_to_edge(analysis: Analysis, cluster: int) -> np.ndarray:
    """A cluster's positions, by their distance from its mean."""
    positions = np.flatnonzero(analysis.clustering.fit.labels == cluster)
    x = analysis.clustering.space.x[positions]
    return positions[np.argsort(np.square(x - x.mean(axis=0)).sum(axis=1), kind="stable")]
