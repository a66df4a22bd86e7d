"""Compare: all the methods, the suggestions, and any result against a pinned one."""

import numpy as np
from dash import html

from clusterdeck.components.charts import colouring
from clusterdeck.components.charts.figures import axis, grid, heatmap, ticks
from clusterdeck.components.charts.flow import flow
from clusterdeck.components.page import Content, Page, Panel, View, if_ready, method_controls
from clusterdeck.components.panels import evidence, map, results
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages, row_table, thumbnails
from clusterdeck.compute.analysis import links, maps, selection
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.pinned import Comparison
from clusterdeck.compute.analysis.settings import SETTINGS
from clusterdeck.compute.methods import METHODS, kmeans
from clusterdeck.compute.methods.method import Method
from clusterdeck.compute.problem import Changes
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.wording import counted, listed, percent, score


def pinned(view: View) -> Content | None:
    analysis = view.analysis
    if analysis.settings.pin is None:
        return None
    pair = view.once(Comparison)
    other = pair.other
    shown = view.soon(lambda: maps.draw(other)) or maps.draw(other, "pca")
    matched = pair.drawn({key: analysis.settings[key] for key in ("row", "present")})
    figure, drawn = map.plotted(view, "pinned", matched, shown, colouring.clusters(matched))
    now, then = links.resolved(analysis), links.resolved(other)
    differ = [
        f"{SETTINGS[key].label} {SETTINGS[key].worded(then[key])}"
        for key in then
        if then[key] != now.get(key) and not isinstance(then[key], list)
    ]
    differ += ["other features"] * (then["features"] != now["features"])
    said = html.Span(
        f"Pinned: {listed(differ, 4)}" if differ else "Pinned. Change a setting or the method to compare."
    )
    unpin = messages.button("Unpin", {"pin": None, "branch": None, "select": None})
    tools = html.Div([said, None if analysis.settings.lesson else unpin], className="note")
    return Content(
        [map.headline(view, other), tools],
        figure,
        messages.hint(
            html.Span(map.source_line(other, shown), className="source"),
            html.Br(),
            drawn,
            "Numbers and colours follow the other map.",
        ),
    )


def moves(view: View) -> Content | None:
    if view.analysis.settings.pin is None:
        return None
    pair = view.once(Comparison)
    count = int(pair.changed.sum())
    moved = f"{counted(count, 'row')} changed ({percent(pair.changed.mean())})"
    said: list = [
        html.Strong(f"ARI {score(scores.ari(pair.now, pair.then))}"),
        f" on {counted(len(pair.rows), 'shared row')} · ",
        messages.button(moved, {"branch": 0}, "link count", data_scroll="panel-selection")
        if count
        else "no row changed",
    ]
    every = None if len(pair.rows) == len(view.analysis.data.prepared.rows) else selection.ANY

    def rows_of(now: int | None, then: int | None) -> Changes:
        return selection.of(now, every if then is None else then)

    both = [pair.now, pair.then]
    figure = flow(both, both, ["Now", "Pinned"], [None, None], rows_of)
    about = (
        "A pinned cluster has the number of the one that it overlaps most, or else a new one. "
        "Click a bar or a ribbon for its rows."
    )
    return Content(html.P(said), figure, messages.hint(about))


def changed(view: View) -> Content | None:
    if view.analysis.settings.pin is None:
        return None
    if not (table := row_table.clustered(view, "changed", "Rows that changed")):
        return None
    pair = view.once(Comparison)
    head = [
        html.Strong(f"{counted(int(pair.changed.sum()), 'row')} ({percent(pair.changed.mean())})"),
        messages.button("Show on the maps", {"branch": 0}, data_scroll="panel-map"),
    ]
    return Content(html.Div(head, className="row"), bottom=table)


def highlight(analysis: Analysis) -> np.ndarray | None:
    if analysis.settings.branch is None or analysis.settings.pin is None:
        return None
    pair = Comparison(analysis)
    return pair.rows[pair.changed]


def with_method(name: str, analysis: Analysis) -> dict:
    """The settings that show a method; for the one on the map, just as it is there."""
    return (
        analysis.clustering.suggested.changes
        if analysis.clustering.suggested and analysis.clustering.method.name == name
        else {"method": name}
    )


def compared(analysis: Analysis) -> dict[str, Method]:
    """Labels that are given, not fitted, join in once the user has chosen them."""
    given = analysis.settings
    return {
        name: method
        for name, method in METHODS.items()
        if method.fitted or given.method == name or any(s.key in given.given for s in method.settings)
    }


def methods(view: View) -> Content:
    shown, _ = map.current(view)

    def lines(other: Analysis) -> list[str]:
        values = view.soon(lambda: other.clustering.silhouettes)
        said = f"silhouette {'…' if values is None else score(scores.mean(values))}"
        if known := other.clustering.truth_scores:
            said += f" · ARI\N{NO-BREAK SPACE}{score(known['ari'])}"
        return [thumbnails.outcome(other.clustering.plain), said]

    tiles = [
        thumbnails.result(view, shown.even, with_method(name, view.analysis), method.title, lines)
        for name, method in compared(view.analysis).items()
    ]
    said = (
        "Each has the settings from its own page, or auto. Silhouettes leave noise out: mind the noise share."
    )
    return Content(bottom=[html.Div(tiles, className="thumbnails four"), messages.hint(said)])


def agreement(view: View) -> Content | None:
    analysis = view.analysis
    _ = analysis.clustering.fit  # the panel waits, or fails, with the map

    def labels(name: str) -> np.ndarray | None:
        """The thumbnails start the jobs."""
        other = analysis.changed(with_method(name, analysis))
        return if_ready(lambda: other.clustering.plain.labels)

    every = {method.title: labels(name) for name, method in compared(analysis).items()}
    found = {title: one for title, one in every.items() if one is not None}
    matrix = [[None if a is b else scores.ari(a, b) for b in found.values()] for a in found.values()]
    texts = [["" if value is None else score(value) for value in row] for row in matrix]
    cells = heatmap(matrix, zmin=0, zmax=1, text=texts, texttemplate="%{text}")
    names = ticks([title.replace("Gaussian mixture", "Mixture") for title in found])
    figure = grid(cells, axis(**names), axis(autorange="reversed", **names))
    return Content(
        figure=figure,
        bottom=messages.hint(
            "ARI, with noise as one group. Methods that assume different things and still agree are a good sign."
        ),
    )


def guide(view: View) -> Content:
    analysis = view.analysis
    if not analysis.spaces.euclidean:
        return Content(messages.hint("This pass uses k-means and a mixture, which need Euclidean distance."))
    density = analysis.changed({"method": "hdbscan"})
    view.soon(lambda: density.clustering.fit)  # started beside the elbow's job, not after it
    elbow = kmeans.elbow(analysis.clustering.space, analysis.changed({"method": "kmeans"}).clustering.values)
    fit = density.clustering.fit
    found = fit.clusters
    offer = messages.button("Check the evidence", {"evidence": 1}, data_scroll="panel-evidence")
    if found == elbow:
        verdict = "The counts agree, so a mixture with that many components can add how sure each row is."
        offer = messages.button(f"Fit a mixture with k = {elbow}", {"gmm.k": elbow}, path="/gmm")
    elif not found:
        verdict = "The counts differ. The groups may overlap, or k-means may be slicing one cloud."
    elif found < elbow:
        verdict = (
            "The counts differ. k-means may be cutting long or curved groups, or some groups may overlap."
        )
    else:
        verdict = "The counts differ. HDBSCAN may be picking out small clumps: try a larger smallest cluster."
    steps: list[list] = [
        [
            f"The k-means elbow is at k = {elbow}. ",
            messages.button("See it", {"kmeans.k": elbow}, path="/kmeans"),
        ],
        [
            f"HDBSCAN, told no count, finds {thumbnails.outcome(fit)}. ",
            messages.button("See it", {}, path="/hdbscan"),
        ],
        [f"{verdict} ", offer],
    ]
    if conclusion := if_ready(lambda: evidence.unasked(view)):
        steps.append([f"On the map now. {conclusion.text}"])
    return Content(bottom=html.Ol([html.Li(step) for step in steps]))


def offers(view: View) -> Content | None:
    analysis = view.analysis
    if analysis.settings.pin is not None:
        return None
    raw, on_umap = analysis.data.scale == "none", analysis.spaces.kind == "umap"
    variants: dict[str, dict] = {
        "Scaled against unscaled": analysis.data.treatment | {"scale": "standard" if raw else "none"},
        "Features against UMAP": {"space": None if on_umap else "umap"},
    }
    # The method is held fixed, so that only the one thing differs.
    fixed = {"pin": links.nested(analysis)} | with_method(analysis.clustering.method.name, analysis)
    fixed = {key: value for key, value in fixed.items() if SETTINGS[key].refers_to != "distance"}
    return Content(
        html.Div(
            [messages.button(label, fixed | changes) for label, changes in variants.items()],
            className="row wrap",
        )
    )


PAGE = Page(
    "/compare",
    "Compare",
    lambda analysis: ["data", *method_controls(analysis), "scale", "space", "map"],
    (
        map.panel(),
        Panel("pinned", "", pinned, "side", "fill"),
        Panel("offers", "Set this result against another", offers, "side"),
        Panel(
            "methods",
            "Every method",
            lambda view: methods(view) if view.analysis.settings.pin is None else None,
            "side",
        ),
        row_panel(),
        selection_panel(kind="changed"),
        Panel("moves", "Where the rows go", moves, "half", "tall"),
        Panel("agreement", "How far the methods agree", agreement, "half", "short"),
        Panel("changed", "Rows that changed", changed, "wide"),
        Panel(
            "all",
            "Every method",
            lambda view: None if view.analysis.settings.pin is None else methods(view),
            "wide",
        ),
        Panel("guide", "A first pass", guide),
        Panel("suggestions", "Suggestions, best first", results.suggestions, "wide"),
        evidence.PANEL,
    ),
    highlight=highlight,
)
