"""The frame around every page."""

from collections.abc import Sequence
from typing import Any

from dash import dcc, html

from clusterdeck.components import web
from clusterdeck.components.frame import controls, knock_on
from clusterdeck.components.frame.header import header, picture_buttons
from clusterdeck.components.page import Content, Page, Panel, View, if_ready
from clusterdeck.components.widgets import messages
from clusterdeck.components.widgets.messages import action
from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.data import albums
from clusterdeck.compute.data.table import MAX_BYTES
from clusterdeck.compute.engine import config
from clusterdeck.compute.problem import Note, Problem


def index() -> str:
    terms = web.upload_terms() if config.current().upload_days else ""
    logo = f"{config.current().prefix}/assets/logo.svg"
    return f"""<!DOCTYPE html>
<html lang="en">
<head>{{%metas%}}<title>{{%title%}}</title><link rel="icon" href="{logo}">{{%css%}}</head>
<body>
{{%app_entry%}}
<input id="file" type="file" aria-label="A table, or pictures, to upload" multiple hidden
  data-limit="{MAX_BYTES}" data-terms="{terms}" data-pictures="{" ".join(albums.EXTENSIONS)}">
<input id="folder" type="file" aria-label="A folder of pictures to upload" webkitdirectory hidden>
<div id="tooltip" role="tooltip" hidden></div>
<dialog id="dialog"></dialog>
<div id="answer" role="status" hidden></div>
<div id="toast" role="status" hidden></div>
{{%config%}}{{%scripts%}}{{%renderer%}}
</body>
</html>"""


GRAPH_CONFIG: Any = {
    "displaylogo": False,
    "showSendToCloud": False,
    "showTips": False,
    "modeBarButtonsToRemove": ["select2d", "autoScale2d", "zoomIn2d", "zoomOut2d", "toImage"],
}

ANSWERS = ("row", "why", "selection")  # the panels that a click or a lasso brings out

NOT_FOUND = Page(
    "/not-found",
    "Not found",
    lambda analysis: ["data"],
    (
        Panel(
            "missing",
            "There is no such page",
            lambda view: Content(messages.button("Go to Explore", {}, "primary", "/")),
            "wide",
        ),
    ),
)


def layout(pages: Sequence[Page]) -> html.Div:
    status = [
        html.Span(id="stage"),
        html.Progress(id="fraction", max="1"),
        html.Span(id="elapsed"),
        action("Cancel", "cancel"),
    ]
    return html.Div(
        [
            header(pages),
            html.Div([html.Div(id="work"), html.Div(id="notices"), html.Div(id="lesson")], id="above"),
            html.Div(id="page"),
            # Starting WebGL is the slowest part of a page, so one map serves them all: plots.js moves it in.
            html.Div(html.Div(_graph("map"), id="the-map"), hidden=True),
            html.Div(status, id="status", role="status"),
            dcc.Store("clears", data=knock_on.CLEARS),
            *(dcc.Store(name) for name in ("address", "drawn", "wanted", "ended", "progress")),
        ]
    )


def slot(panel: Panel, part: str = "") -> str:
    return f"panel-{panel.name}{part and '-'}{part}"


def panel_class(panel: Panel, state: str) -> str:
    return f"panel {panel.place} {state}" + " answer-panel" * (panel.name in ANSWERS)


def _graph(name: str) -> dcc.Graph:
    return dcc.Graph({"graph": name}, responsive=True, config=GRAPH_CONFIG, className="graph")


def _section(panel: Panel) -> html.Section:
    graph = None if panel.name == "map" else _graph(panel.name)
    parts = [
        html.H2(panel.title) if panel.title else None,
        html.Div(id=slot(panel, "top"), className="top"),
        html.Div(graph, className=f"plot {panel.plot}") if panel.plot else None,
        html.Div(id=slot(panel, "bottom"), className="bottom"),
        html.Div(picture_buttons(panel.name), className="save") if panel.plot else None,
    ]
    return html.Section(parts, slot(panel), className=panel_class(panel, "fresh"))


def frame(page: Page) -> html.Div:
    def placed(*places: str) -> list[html.Section]:
        return [_section(panel) for panel in page.panels if panel.place in places]

    below = [panel for panel in page.panels if panel.place in ("third", "half", "wide")]
    below.sort(key=lambda panel: panel.name not in ANSWERS)  # these come straight after the first screen
    first = [*placed("lead"), html.Div(placed("side"), className="beside") if placed("side") else None]
    panels = [
        html.H1(page.title, className="unseen"),
        *placed("head"),
        html.Div(first, className="first wide-side" if page.wide_side else "first") if any(first) else None,
        html.Div([_section(panel) for panel in below], className="rest"),
    ]
    return html.Div(
        [controls.frame(page), html.Main(panels)], className=f"frame page-{page.path.strip('/') or 'explore'}"
    )


def slots(view: View, unplaced: list[Problem]) -> dict[str, Any]:
    """`unplaced` are bad settings that have no control on this page."""
    analysis = view.analysis
    title = if_ready(lambda: analysis.data.source.title)
    notices = [
        Note(f"{problem} It was ignored.", "Remove it", {problem.setting: None}, warning=True)
        for problem in unplaced[:5]
    ]
    inside = if_ready(lambda: _way_back(analysis)) or []
    untold = [problem for problem in view.missed if str(problem) not in map(str, view.errors)]
    stopped = [messages.retry_note(f"Part of this page is missing. {problem}") for problem in untold[:1]]
    shown = [*messages.notes(notices), *inside, *stopped]
    return {"data-name": {"children": title, "title": title}, "notices": {"children": shown}}


def _way_back(analysis: Analysis) -> list[html.Div]:
    if not ((parent := analysis.parent) and (part := analysis.settings.part)):
        return []
    name = (
        "a selection"
        if part.startswith("rows.")
        else if_ready(lambda: parent.names.of(int(part))) or "a cluster"
    )
    parts = [
        html.Span(f"Exploring inside {name}: only its rows are clustered and drawn."),
        messages.button("Up one level", links.back_to(analysis, parent)) if parent.parent else None,
        messages.button("Back to the whole", links.back_to(analysis, links.whole(analysis))),
    ]
    return [html.Div(parts, className="note warning")]
