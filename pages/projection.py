"""PCA beside UMAP, and where each misleads."""

from functools import partial

import numpy as np
from dash import html

from clusterdeck.components.charts import colouring
from clusterdeck.components.charts.figures import (
    ACCENT,
    INK,
    axis,
    chart,
    grid,
    heatmap,
    plain,
    signed,
    ticks,
)
from clusterdeck.components.charts.scatter import Overlay, spokes
from clusterdeck.components.page import Content, Page, Panel, View, if_ready
from clusterdeck.components.panels import map
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages, thumbnails
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.spaces.graphs import neighbours
from clusterdeck.compute.spaces.pca import principal_components
from clusterdeck.compute.spaces.quality import TRUST_ROWS
from clusterdeck.compute.wording import score

NEIGHBOURS, SPACINGS = (5, 30, 100), (0.0, 0.3, 0.8)
COMPONENTS, LOADED = 20, 14


def one_map(kind: str, view: View) -> Content:
    analysis = view.analysis
    view.soon(lambda: analysis.clustering.fit)
    shown = maps.draw(analysis, kind)
    quality, overlay = view.soon(partial(maps.quality, analysis, kind)), Overlay()
    linear = "Classical scaling" if analysis.data.metric == "precomputed" else "PCA"
    said: list = [html.Strong("UMAP" if kind == "umap" else linear)]
    caption = "Click a point for lines to its true neighbours."
    if quality:
        sampled = f" (over {TRUST_ROWS:,} seeded rows)" if len(shown.points) > TRUST_ROWS else ""
        said += [
            f" · trustworthiness {score(quality.trustworthiness, 3)}",
            html.Span(sampled, className="aside"),
        ]
        caption = f"On average {quality.kept.mean():.1f} of {quality.k} true neighbours are kept. {caption}"
        if (place := analysis.data.position_of(analysis.settings.row)) is not None:
            true = neighbours(analysis.spaces.mapped, quality.k + 1).rows[place, 1 : quality.k + 1]
            overlay.over.append(spokes(shown.points, place, true))
            caption = f"This row keeps {quality.kept[place]} of its {quality.k} true neighbours beside it."
    if analysis.spaces.wide:
        caption += f" True means in the first {analysis.spaces.mapped.x.shape[1]} principal components."
    tools = messages.segments(
        "color", {"cluster": "Clusters", "neighbours": "Where it misleads"}, analysis.settings.color, "Colour"
    )
    name = "map" if kind == "umap" else kind
    figure, drawn = map.plotted(view, name, analysis, shown, colouring.chosen(analysis, shown), overlay)
    source = html.Span(map.source_line(analysis, shown), className="source")
    return Content(
        [html.P(said, className="headline"), html.Div(tools, className="row wrap")],
        figure,
        messages.hint(source, ". ", drawn, caption),
    )


def scree(view: View) -> Content:
    variance = principal_components(view.analysis.data.preparation).variance
    shown, count = variance[:COMPONENTS], np.arange(1, len(variance[:COMPONENTS]) + 1)
    hover = {"hovertemplate": "PC%{x}: %{y:.1%}<extra></extra>", "x": count}
    bars = {"type": "bar", "y": shown, "name": "Each", "marker": {"color": ACCENT}} | hover
    total = {
        "type": "scatter",
        "y": shown.cumsum(),
        "name": "Cumulative",
        "line": {"color": INK, "width": 1.5},
    } | hover
    figure = chart(
        [bars, total],
        axis("Principal component", dtick=1),
        axis("Share of the variance", tickformat=".0%", range=[0, 1.03]),
        showlegend=True,
    )
    enough = int(np.searchsorted(variance.cumsum(), 0.9)) + 1
    rest = (
        f"90% takes {enough}"
        if enough <= len(variance)
        else f"the first {len(variance)} hold {variance.sum():.0%}"
    )
    if view.analysis.data.metric == "precomputed":
        rest = f"shares are of the {len(variance)} axes that classical scaling kept"
    return Content(
        figure=figure, bottom=messages.hint(f"The first two hold {variance[:2].sum():.1%}; {rest}.")
    )


def loadings(view: View) -> Content:
    analysis = view.analysis
    if analysis.data.metric == "precomputed":
        return Content(messages.hint("A table of distances has no features for the axes to weigh."))
    axes, names = principal_components(analysis.data.preparation).axes[:5], analysis.data.prepared.dims
    heaviest = np.argsort(-np.square(axes[:2]).sum(axis=0), kind="stable")[:LOADED]
    values = axes[:, heaviest].T.astype(float)
    cells = heatmap(
        values,
        texttemplate="%{z:.2f}",
        textfont={"size": 10, "color": INK},
        **signed(np.abs(values).max() * 1.3, "Loading"),
    )
    x = axis(**ticks([f"PC{i + 1}" for i in range(len(axes))]))
    y = axis(autorange="reversed", **ticks([plain(names[i], 20) for i in heaviest]))
    said = (
        f"The {LOADED} of {len(names):,} features that weigh most in the first two components."
        if len(names) > LOADED
        else None
    )
    return Content(figure=grid(cells, x, y), bottom=said and messages.hint(said))


def multiples(view: View) -> Content:
    analysis, tiles = view.analysis, []
    refitted = analysis.spaces.kind == "umap"  # then each embedding has clusters of its own
    labels, waiting = analysis.clustering.fit.labels, view.soon(analysis.spaces.umap.get) is None

    def picture(changes: dict[str, float]) -> tuple[html.Img, list[str]]:
        if not refitted:
            return thumbnails.image(
                analysis.changed(changes | {"map.dims": None}).spaces.umap.get(), labels
            ), []
        other = analysis.changed(changes)
        return thumbnails.image(
            other.spaces.umap.get(), scores.matched(other.clustering.plain.labels, labels)
        ), [thumbnails.outcome(other.clustering.plain)]

    for spacing in SPACINGS:
        for count in NEIGHBOURS:
            changes = {"umap.n_neighbors": count, "umap.min_dist": spacing}
            # One job at a time, so that a map that the user asks for never queues behind nine.
            drawn = (if_ready if waiting else view.soon)(partial(picture, changes))
            waiting |= drawn is None
            image, lines = drawn or (thumbnails.awaited(view), [])
            current = all(analysis.settings[key] == value for key, value in changes.items())
            tiles.append(
                thumbnails.tile(image, f"{count} neighbours · spacing {spacing:g}", lines, changes, current)
            )
    said = (
        "The embedding itself is clustered, so each map has clusters of its own."
        if refitted
        else "The same clusters each time."
    )
    said += " The sizes of islands, and the gaps between them, mean little."
    return Content(bottom=[html.Div(tiles, className="thumbnails"), messages.hint(said)])


PAGE = Page(
    "/projection",
    "Projection",
    lambda analysis: ["data", "umap.n_neighbors", "umap.min_dist", "map.dims", "color", "method"],
    (
        Panel("pca", "", partial(one_map, "pca"), "lead", "fill"),
        Panel("map", "", partial(one_map, "umap"), "side", "fill"),
        Panel("scree", "Variance in each component", scree, "half", "short"),
        Panel("loadings", "Loadings", loadings, "half", "short"),
        Panel("multiples", "UMAP under other settings", multiples, "wide"),
        row_panel(),
        selection_panel(),
    ),
    {"Map options": (), "Point": ("row",)},
)
