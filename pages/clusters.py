"""Clusters: what each one is, its name, and its rows."""

from dash import html

from clusterdeck.components.page import Content, Page, Panel, View, method_controls
from clusterdeck.components.panels import cards, evidence, map, markers, segments, versus
from clusterdeck.components.panels.distribution import distribution
from clusterdeck.components.panels.selection import row_panel, selection_panel
from clusterdeck.components.widgets import messages, row_table, rows
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.evaluate.profiles import Profile


def on_page(view: View) -> tuple[list[int], html.Div | None]:
    """The page of clusters that the table, the charts and the cards all show, and its pager."""
    return rows.paged(view.analysis, view.once(Segments).ordered)


def described(view: View) -> list[Profile]:
    return view.analysis.clustering.profiles(on_page(view)[0])


def segment_table(view: View) -> Content:
    (clusters, pager), found = on_page(view), view.once(Segments)
    shown = segments.table(found, clusters)
    tools = [
        pager,
        segments.order_menu(found),
        messages.action("Columns and outcomes", "unfold", data_control="outcomes"),
    ]
    head = html.Div(
        [html.H2("Segments"), shown.top, html.Div(tools, className="row")], className="row wrap titled"
    )
    return Content(head, bottom=shown.bottom)


def _asked(view: View) -> bool:
    """Whether an answer needs the room beside the map."""
    return bool(view.analysis.settings.distribution) or versus.is_open(view)


def dot_plot(view: View) -> Content | None:
    return None if _asked(view) else markers.dot_plot(view.analysis, on_page(view)[0])


def effects(view: View) -> Content | None:
    return None if _asked(view) else cards.effects(view.analysis, described(view))


def named(view: View) -> Content:
    said = "Names travel in the link and follow their rows through a refit. Clusters with one name export as one group."
    tools = html.Div(
        [on_page(view)[1], messages.button("Label another file", {}, path="/apply")], className="row"
    )
    top = html.Div([messages.hint(said), tools], className="row wrap titled over-cards")
    return Content(top, bottom=cards.cards(view.analysis, described(view)))


def members(view: View) -> Content | None:
    table = row_table.clustered(view, "rows", "Rows")
    return Content(bottom=table) if table else None


PAGE = Page(
    "/clusters",
    "Clusters",
    lambda analysis: ["data", *method_controls(analysis), "map", "color"],
    (
        Panel("segments", "", segment_table, "head"),
        map.panel(),
        Panel(
            "distribution",
            "",
            lambda view: distribution(view.once(Segments), on_page(view)[0]),
            "side",
            "fill",
        ),
        versus.PANEL,
        Panel("markers", "Markers", dot_plot, "side", "fill"),
        Panel("effects", "Clusters against features", effects, "side", "fill"),
        row_panel(),
        selection_panel(),
        Panel("cards", "Who is in each cluster", named, "wide"),
        evidence.PANEL,
        Panel("members", "Rows", members, "wide"),
    ),
    {"Segment table": ("outcomes", "segments.columns", "segments.totals")},
)
