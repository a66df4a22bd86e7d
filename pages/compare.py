"""Compare: all the methods, the suggestions, and any result against a pinned one."""

from functools import partial

import numpy as np
from dash import html

from clusterdeck.components.charts import colouring
from clusterdeck.components.charts.figures import axis, chart, heatmap, ticks
from clusterdeck.components.charts.flow import flow
from clusterdeck.components.charts.scatter import scatter
from clusterdeck.components.page import Content, Page, Panel, View, if_ready, method_controls
from clusterdeck.components.panels import evidence, map, results
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages, rows, thumbnails
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.query import SETTINGS
from clusterdeck.compute.methods import METHODS, kmeans
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring import scores
from clusterdeck.compute.wording import counted, listed, percent, score


class Pair:
    """The current result and the pinned one, on the rows that both clustered."""

    def __init__(self, analysis: Analysis):
        self.other = other = analysis.beside(analysis["pin"])
        for problem in other.query.errors.values():
            raise Problem(f"In the pinned result: {problem}", setting="pin", fix={"pin": None})
        self.rows, self.here, self.there = np.intersect1d(
            analysis.prepared.rows, other.prepared.rows, True, True
        )
        if len(self.rows) < 2:
            raise Problem("The two results have no rows in common.", "Pin another.", "pin", {"pin": None})
        self.now, self.then = analysis.fit.labels[self.here], other.fit.labels[self.there]
        reference = np.full(len(other.fit.labels), -1)
        reference[self.there] = self.now
        self.shades = scores.matched(other.fit.labels, reference)
        self.changed = self.shades[self.there] != self.now


def pinned(view: View) -> Content | None:
    analysis = view.analysis
    if analysis["pin"] is None:
        return None
    pair = view.once(Pair)
    other = pair.other.changed({key: analysis[key] for key in ("row", "present")})
    shown = view.soon(lambda: maps.draw(other)) or maps.draw(other, "pca")
    figure = scatter(other, shown, colouring.matched(other, pair.shades))
    figure["layout"]["meta"]["search"] = str(other.query)
    now, then = analysis.settings, other.settings
    differ = [
        f"{SETTINGS[key].label} {SETTINGS[key].worded(then[key])}"
        for key in then
        if then[key] != now.get(key) and not isinstance(then[key], list)
    ]
    differ += ["other features"] * (then["features"] != now["features"])
    said = html.Span(
        f"Pinned: {listed(differ, 4)}" if differ else "Pinned. Change a setting or the method to compare."
    )
    tools = html.Div(
        [said, None if analysis["lesson"] else messages.button("Unpin", {"pin": None, "branch": None})],
        className="note",
    )
    return Content(
        [map.headline(view, other), tools],
        figure,
        messages.hint(
            html.Span(map.source_line(other, shown), className="source"),
            html.Br(),
            "Colours follow the result beside it.",
        ),
    )


def moves(view: View) -> Content | None:
    if view.analysis["pin"] is None:
        return None
    pair = view.once(Pair)
    said = html.P(
        [
            html.Strong(f"ARI {score(scores.ari(pair.now, pair.then))}"),
            f" on {counted(len(pair.rows), 'shared row')}",
        ]
    )
    return Content(
        said,
        flow([pair.now, pair.then], [pair.now, pair.shades[pair.there]], ["Now", "Pinned"], [None, None]),
    )


def changed(view: View) -> Content | None:
    analysis = view.analysis
    if analysis["pin"] is None:
        return None
    pair = view.once(Pair)
    positions = np.flatnonzero(pair.changed)
    if not positions.size:
        return Content(messages.hint("No row changed its cluster."))
    page, part = rows.page_of(analysis["page"], len(positions), rows.LISTED)
    before = {
        "Pinned": [
            html.Span(f"{pair.other.name_of(cluster)} there", className=f"chip {rows.colour_class(shade)}")
            for cluster, shade in zip(
                pair.then[positions[part]].tolist(), pair.shades[pair.there[positions[part]]], strict=True
            )
        ]
    }
    head = [
        html.Strong(f"{counted(len(positions), 'row')} ({percent(pair.changed.mean())})"),
        messages.button("Show on the maps", {"branch": 0}, data_scroll="panel-map"),
    ]
    table = rows.listing(analysis, pair.here[positions[part]], before, 2)
    return Content(
        html.Div(head, className="row"),
        bottom=[table, rows.pager("page", page, len(positions), rows.LISTED, "row")],
    )


def highlight(analysis: Analysis) -> np.ndarray | None:
    if analysis["branch"] is None or analysis["pin"] is None:
        return None
    pair = Pair(analysis)
    return pair.rows[pair.changed]


def with_method(name: str, analysis: Analysis) -> dict:
    """The settings that show a method; for the one on the map, just as it is there."""
    return (
        analysis.suggested.changes
        if analysis.suggested and analysis.method.name == name
        else {"method": name}
    )


def methods(view: View) -> Content:
    shown, _ = map.current(view)

    def lines(other: Analysis) -> list[str]:
        values = view.soon(lambda: other.silhouettes)
        said = f"silhouette {'…' if values is None else score(scores.mean(values))}"
        return [
            thumbnails.outcome(other.fit),
            said + (f" · ARI\u00a0{score(other.truth_scores['ari'])}" if other.truth_scores else ""),
        ]

    tiles = [
        thumbnails.result(view, shown.points, with_method(name, view.analysis), method.title, lines)
        for name, method in METHODS.items()
    ]
    said = (
        "Each has the settings from its own page, or auto. Silhouettes leave noise out: mind the noise share."
    )
    return Content(bottom=[html.Div(tiles, className="thumbnails four"), messages.hint(said)])


def agreement(view: View) -> Content | None:
    analysis = view.analysis
    _ = analysis.fit
    fits = {
        m.title: if_ready(partial(getattr, analysis.changed(with_method(name, analysis)), "fit"))
        for name, m in METHODS.items()
    }
    found = {title: fit.labels for title, fit in fits.items() if fit}
    matrix = [[None if a is b else scores.ari(a, b) for b in found.values()] for a in found.values()]
    texts = [["" if value is None else score(value) for value in row] for row in matrix]
    cells = heatmap(matrix, zmin=0, zmax=1, text=texts, texttemplate="%{text}", xgap=2, ygap=2)
    figure = chart(
        [cells],
        axis(**ticks([title.split()[-1] for title in found]), tickangle=0),
        axis(autorange="reversed", **ticks([title.split()[-1] for title in found])),
    )
    return Content(
        figure=figure,
        bottom=messages.hint(
            "ARI, with noise as one group. Methods that assume different things and still agree are a good sign."
        ),
    )


def guide(view: View) -> Content:
    analysis = view.analysis
    if not analysis.euclidean:
        return Content(messages.hint("This pass uses k-means and a mixture, which need Euclidean distance."))
    density = analysis.changed({"method": "hdbscan"})
    view.soon(lambda: density.fit)
    elbow, fit = kmeans.elbow(analysis.space, analysis.changed({"method": "kmeans"}).values), density.fit
    found = fit.clusters
    offer = messages.button("Check the evidence", {"evidence": 1}, data_scroll="panel-evidence")
    if found == elbow:
        verdict = "They agree, so a mixture with that many components can add how sure each row is."
        offer = messages.button(f"Fit a mixture with k = {elbow}", {"gmm.k": elbow}, path="/gmm")
    elif not found:
        verdict = (
            "They disagree. With no dense groups, k-means may be slicing one cloud, or the groups overlap."
        )
    elif found < elbow:
        verdict = (
            "They disagree. k-means may be cutting long or curved groups, or some groups touch with no gap."
        )
    else:
        verdict = (
            "They disagree. Small dense groups may sit inside larger ones: try a larger smallest cluster."
        )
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
    return Content(bottom=html.Ol([html.Li(step) for step in steps]))


def offers(view: View) -> Content | None:
    analysis = view.analysis
    if analysis["pin"] is not None:
        return None
    raw, on_umap = analysis.preparation.scale == "none", analysis.space_kind == "umap"
    variants: dict[str, dict] = {
        "Scaled against unscaled": {"scale": "standard" if raw else "none"},
        "Features against UMAP": {"space": None if on_umap else "umap"},
    }
    # The method is held fixed, so that only the one thing differs.
    fixed = {"pin": analysis.nested} | with_method(analysis.method.name, analysis)
    fixed = {key: value for key, value in fixed.items() if key not in ("dbscan.eps", "hierarchical.height")}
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
            lambda view: methods(view) if view.analysis["pin"] is None else None,
            "side",
        ),
        Panel("moves", "Where the rows go", moves, "half", "tall"),
        Panel("changed", "Rows that changed", changed),
        Panel(
            "all",
            "Every method",
            lambda view: None if view.analysis["pin"] is None else methods(view),
            "wide",
        ),
        Panel("agreement", "How far the methods agree", agreement, "half", "short"),
        Panel("guide", "A first pass in three steps", guide),
        Panel("suggestions", "Suggestions, best first", results.suggestions, "wide"),
        evidence.PANEL,
        row_panel(),
        selection_panel(),
    ),
    highlight=highlight,
)
