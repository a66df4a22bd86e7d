"""The one map, with the result above it and its source below."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.charts import colouring, thinning
from clusterdeck.components.charts.colouring import Colouring, Group
from clusterdeck.components.charts.figures import NOISE
from clusterdeck.components.charts.scatter import Overlay, scatter
from clusterdeck.components.page import Content, Figure, Panel, View, if_ready
from clusterdeck.components.panels import editing, evidence, levels
from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis import lasso, links, lists, maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.maps import Map
from clusterdeck.compute.engine.steps import Pending, quick
from clusterdeck.compute.problem import Note
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.wording import counted, percent, score

TOWN = 0.5  # degrees. On a smaller map the coastlines' own coarseness shows.


def current(view: View) -> tuple[Map, Any]:
    """The chosen map; or, with a line that says so, PCA while UMAP is on its way."""
    analysis = view.analysis
    try:
        return maps.draw(analysis), None
    except Pending as pending:
        if analysis.spaces.map_kind != "umap" or analysis.spaces.kind == "umap":
            raise
        stopped = view.wait_for(pending)
        if not stopped and view.umap_on_screen == analysis.data.preparation.key:
            raise  # one UMAP gives way to the next with no PCA in between
    if stopped:
        return maps.draw(analysis, "pca"), messages.retry_note(f"Showing PCA in place of UMAP. {stopped}")
    return maps.draw(analysis, "pca"), messages.note(Note("Showing PCA for now. UMAP is on its way."))


@dataclass(frozen=True)
class Whole:
    """A thinned map with all its rows."""

    shown: Map
    paint: Colouring
    rows: np.ndarray

    def lassoed(self, outline: np.ndarray, hidden: list[str]) -> np.ndarray:
        """Source rows, but for those under the legend's `hidden` entries."""
        listed = np.ones(len(self.rows), bool)
        for group in self.paint.groups:
            if group.name in hidden:
                listed[group.positions] = False
        positions = lasso.enclosed(self.shown.points, outline)
        return self.rows[positions[listed[positions]]]


def plotted(
    view: View,
    name: str,
    analysis: Analysis,
    shown: Map,
    paint: Colouring,
    overlay: Overlay | None = None,
    interim: bool = False,
    clusters: bool = True,
) -> tuple[Figure, Any]:
    """The figure of the panel `name` and, for a map too large to draw every row, a line that says what it draws."""
    rows, detail, line = analysis.data.prepared.rows, None, None
    refines = view.zooms is not None and shown.points.shape[1] == 2 and not interim
    if len(rows) > thinning.EVERY_ROW:
        picked = rows[:0] if view.selection is None else lists.positions_of(analysis, view.selection)
        detail = thinning.detail(shown, paint, (view.zooms or {}).get(name) if refines else None, picked)
        if (place := analysis.data.position_of(analysis.settings.row)) is not None:
            detail.drawn[place] = True
        view.thinned[name] = Whole(shown, paint, rows)
    figure = scatter(analysis, shown, paint, overlay, clusters, detail)
    figure["layout"]["meta"]["interim"] = interim
    if detail:
        about = {"map": shown.key, "zoomed": detail.zoomed, "said": thinning.worded(detail, False)}
        figure["layout"]["meta"]["thinned"] = about
        line = html.Span([thinning.worded(detail, refines), html.Br()], className="drawn")
    return figure, line


def headline(view: View, analysis: Analysis) -> html.P:
    fit = analysis.clustering.fit
    parts: list[Any] = [
        html.Strong(counted(fit.clusters, "cluster")),
        f" · {percent(fit.noise / len(fit.labels))} noise",
    ]
    if fit.clusters > 1:
        values = view.soon(lambda: analysis.clustering.silhouettes)
        parts.append(f" · silhouette {'…' if values is None else score(scores.mean(values))}")
        parts += [" ", html.Span("(noise left out)", className="aside")] if fit.noise else []
    return html.P(parts, className="headline")


def source_line(analysis: Analysis, shown: Map) -> str:
    (used, dims), rows = analysis.clustering.space.x.shape, len(analysis.data.table.frame)
    features = counted(analysis.data.prepared.x.shape[1], "dimension")
    own = {"haversine": "by great-circle distance in km", "precomputed": "on the table's distances"}
    where = {
        "features": own.get(analysis.data.metric, f"in {features}"),
        "pca": f"in {counted(dims, 'principal component')} of {features}",
        "umap": f"on the {dims}-D UMAP embedding",
    }[analysis.spaces.kind]
    method = analysis.clustering.method
    if analysis.data.metric == "precomputed" and analysis.spaces.kind == "pca":
        where = f"in {counted(dims, 'axis', 'axes')} of classical scaling"
    count = counted(rows, "row") if used == rows else f"{used:,} of {rows:,} rows"
    count += ", then edited" * (method.fitted and not analysis.clustering.refittable)
    if recall := _recall(analysis, shown):
        count += f" · approximate neighbours, recall {recall:.1%}"
    return f"{'Clustered' if method.fitted else 'Scored'} {where}, {shown.about} · {method.title} on {count}"


def _recall(analysis: Analysis, shown: Map) -> float | None:
    """Of the neighbours behind the clusters, or else behind the map. None if they are exact."""
    return analysis.clustering.recall or (analysis.spaces.map_recall if shown.kind == "umap" else None)


def _rows_alone(view: View) -> Content:
    """The map with no clusters on it yet."""
    analysis = view.analysis
    with quick():  # this runs no kernel, so even a process that is still compiling them can afford it
        shown = maps.without_umap(analysis)
    paint = Colouring([Group(np.arange(len(shown.points)), {"color": NOISE})])
    figure, drawn = plotted(view, "map", analysis, shown, paint, interim=True, clusters=False)
    doing = "computing" if if_ready(lambda: analysis.clustering.fit) else "looking for groups"
    title = html.P([html.Strong(counted(len(shown.points), "row")), f" · {doing}…"])
    return Content(title, figure, messages.hint(f"The rows, {shown.about}.", html.Br(), drawn))


def panel(decorate: Callable[[View, Map], Overlay] = lambda view, shown: Overlay()) -> Panel:
    def draw(view: View) -> Content:
        analysis = view.analysis
        view.soon(lambda: analysis.clustering.fit)  # started beside the map's own job, not after it
        shown, interim = current(view)
        overlay = decorate(view, shown)
        paint = (
            overlay.colouring
            if overlay.colouring and analysis.settings.color == "cluster"
            else colouring.chosen(analysis, shown)
        )
        if problem := colouring.unusable(analysis):
            view.errors.append(problem)
        # A lesson shows failures on purpose, and gives its own advice.
        advice = analysis.clustering.fit.notes if analysis.settings.lesson else []
        warnings = messages.notes(note for note in analysis.notes if note.warning and note not in advice)
        if shown.kind == "columns" and shown.basis is not None and shown.basis.shape == (2, 3):
            overlay.tools.append(messages.button("Show all three columns", {"map.dims": 3}))
        if shown.locate and np.ptp(shown.bounds, axis=0).max() < TOWN:
            overlay.caption = html.Span([overlay.caption, " Coasts can be a few km off."])
        title: Any = headline(view, analysis)
        if not analysis.settings.lesson:
            overlay.tools = [levels.buttons(view), evidence.button(view), *overlay.tools]
            said = "Pinned. Change anything, then open Compare."
            pin = messages.button(
                ["Pin", html.Span(" to compare")],
                {"pin": links.nested(analysis)},
                "link pin",
                data_toast=said,
                aria_label="Pin to compare",
                title="Pin to compare",
            )
            title = html.Div([title, pin], className="pinnable")
        tools = html.Div(overlay.tools, className="row wrap") if overlay.tools else None
        figure, drawn = plotted(view, "map", analysis, shown, paint, overlay, bool(interim))
        source = html.Span(source_line(analysis, shown), className="source")
        caption = [source, html.Br(), drawn, overlay.caption]
        if _recall(analysis, shown):
            caption[1:1] = [" ", messages.button("Use exact", {"neighbours": "exact"}, "link")]
        return Content(
            [title, tools, editing.state(analysis), interim, *warnings], figure, messages.hint(*caption)
        )

    return Panel("map", "", draw, "lead", "fill", _rows_alone)
