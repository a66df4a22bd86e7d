"""Small maps. They are images, so any number can stand on a page and each shows every row."""

import io
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from dash import html
from PIL import Image

from clusterdeck.components.charts.figures import NOISE, PALETTE
from clusterdeck.components.page import View
from clusterdeck.components.widgets import messages
from clusterdeck.components.widgets.pictures import data_uri
from clusterdeck.compute.analysis.maps import bounds
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.wording import counted, percent

WIDTH, HEIGHT = 420, 280
_COLOURS = bytes(3) + b"".join(bytes.fromhex(colour[1:]) for colour in (NOISE, *PALETTE))


def image(points: np.ndarray, labels: np.ndarray, span: np.ndarray | None = None) -> html.Img:
    """`span` holds points whose extent the image covers, where several images share one."""
    if (gaps := np.isnan(points[:, 0])).any():
        points, labels = points[~gaps], labels[~gaps]
    radius = float(np.interp(np.log10(len(points)), [1, 2.3, 3.3, 4.3], [9, 4.5, 2.3, 1]))
    (low, high), size = bounds((points if span is None else span)[:, :2]), np.array([WIDTH, HEIGHT])
    per_pixel = ((high - low) / (size - 24)).max() or 1
    across, down = (
        np.clip((points[:, i] - (low[i] + high[i]) / 2) / (sign * per_pixel) + size[i] / 2, 10, size[i] - 11)
        for i, sign in enumerate((1, -1))
    )
    # Of the rows on one pixel, only the last of the noise and the last of the others can show.
    last = np.full(2 * HEIGHT * WIDTH, -1)
    positions = down.astype(np.int32) * WIDTH + across.astype(np.int32)
    last[2 * positions + (labels < 0)] = np.arange(len(labels))
    showing = np.sort(last[last >= 0])
    canvas, positions, labels = np.zeros(HEIGHT * WIDTH, np.uint8), positions[showing], labels[showing]
    dy, dx = np.mgrid[-9:10, -9:10]
    for chosen, reach in ((labels < 0, radius * 0.6), (labels >= 0, radius)):
        disc = (dy * WIDTH + dx)[dx**2 + dy**2 <= reach**2]
        shades = np.where(labels[chosen] < 0, 1, labels[chosen] % len(PALETTE) + 2)
        canvas[(positions[chosen, None] + disc).ravel()] = np.repeat(shades, len(disc))
    picture = Image.fromarray(canvas.reshape(HEIGHT, WIDTH))
    picture.putpalette(_COLOURS)
    picture.save(file := io.BytesIO(), "PNG", transparency=0, compress_level=2, bits=4)
    return html.Img(src=data_uri(file.getvalue()), alt="")


def blank(text: str = "Computing…") -> html.Span:
    return html.Span(text, className="blank")


def awaited(view: View) -> html.Span:
    """In place of a picture that needs a job."""
    return blank("Stopped" if view.stopped else "Computing…")


def outcome(fit: Fit) -> str:
    noise = f" · {percent(fit.noise / len(fit.labels))} noise" if fit.noise else ""
    return counted(fit.clusters, "cluster") + noise


def tile(
    picture: Any, title: str, lines: list[str], changes: Mapping[str, Any], current: bool
) -> html.Button:
    content = [picture, html.Strong(title), *(html.Span(line, className="aside") for line in lines)]
    return messages.button(content, changes, "thumbnail", aria_pressed=str(current).lower())


def result(
    view: View,
    points: np.ndarray,
    changes: dict[str, Any],
    title: str,
    lines: Callable[..., list[str]],
) -> html.Button:
    """Another clustering of the same rows, in the map's colours."""
    other, reference = view.analysis.changed(changes), view.analysis.clustering.fit
    try:
        fit = view.soon(lambda: other.clustering.plain)
    except Problem as problem:
        return tile(blank(problem.what), title, [], changes, False)
    if not fit:
        return tile(awaited(view), title, [], changes, False)
    picture = image(points, scores.matched(fit.labels, reference.labels))
    return tile(
        picture, title, lines(other), changes, other.clustering.call.key == view.analysis.clustering.call.key
    )
