"""The header: the pages in the order of the work, the data's name, Export and Share."""

from collections.abc import Sequence
from typing import Any

from dash import html

from clusterdeck.components.page import Page
from clusterdeck.components.widgets import messages
from clusterdeck.components.widgets.messages import action, attributes
from clusterdeck.compute.engine import config
from clusterdeck.compute.methods import METHODS

# Any other page is under Tune.
BEFORE_TUNING, AFTER_TUNING = ("/data", "/"), ("/compare", "/clusters", "/lessons")
UNDER = {"/clusters": "/apply", "/lessons": "/steps"}  # the tab that leads to an unlisted page is lit there
ABOUT = {method.page: method.about for method in METHODS.values() if method.page} | {
    "/projection": "PCA beside UMAP, and where each misleads."
}


def picture_buttons(graph: str, label: str = "") -> list[html.Button]:
    return [
        action(label + kind.upper(), "picture", "link", data_graph=graph, data_format=kind)
        for kind in ("png", "svg")
    ]


def _exports() -> html.Details:
    files = {".csv": "Labels as CSV", ".xlsx": "Excel workbook", ".parquet": "Labels as Parquet"}
    files |= {".html": "Report, to open offline", ".py": "Python script"}
    items = [
        *(action(label, "export", "link", data_format=kind) for kind, label in files.items()),
        *picture_buttons("map", "Map as "),
        action(
            "Save analysis (.deck)", "export", "link apart", data_format=".deck", aria_describedby="in-deck"
        ),
        html.P("It contains the rows.", id="in-deck", className="hint"),
        messages.button("Label another file…", {}, "link", "/apply"),
    ]
    return html.Details([html.Summary("Export"), html.Div(items)], id="export", className="menu")


def _link(path: str, label: Any, **more: Any) -> html.A:
    return html.A(label, href=config.current().prefix + path, **attributes(data_path=path, **more))


def _navigation(pages: Sequence[Page]) -> html.Nav:
    titles = {page.path: page.title for page in pages if page.listed}
    before, after = (
        [_link(path, titles.pop(path), data_also=UNDER.get(path)) for path in paths if path in titles]
        for paths in (BEFORE_TUNING, AFTER_TUNING)
    )
    tuning = [
        _link(path, [html.Strong(title), html.Span(ABOUT.get(path), className="hint")], aria_label=title)
        for path, title in titles.items()
    ]
    tune = html.Details([html.Summary("Tune"), html.Div(tuning)], id="tune", className="menu")
    return html.Nav([*before, tune, *after], **attributes(aria_label="Pages"))


def header(pages: Sequence[Page]) -> html.Header:
    logo = html.Img(src=f"{config.current().prefix}/assets/logo.svg", alt="")
    return html.Header(
        [
            _link("/", [logo, html.Span("Clusterdeck")], className="brand", aria_label="Clusterdeck"),
            _navigation(pages),
            html.Span(id="data-name"),
            _exports(),
            action("Share", "share", "primary"),
            action("◐", "theme", "icon", aria_label="Switch between light and dark", title="Light or dark"),
        ]
    )
