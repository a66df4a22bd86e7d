"""The one table of rows. It pages, sorts, searches and downloads, and its state is in the address."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.page import View
from clusterdeck.components.widgets import messages, pictures, rows
from clusterdeck.compute.analysis import lists
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.listing import ROW, Asked, Listing, Measure
from clusterdeck.compute.export import listed
from clusterdeck.compute.wording import readable

ROWS, TILES, COLUMNS = 15, 96, 24  # on a page
LONGEST = 300  # characters of a cell


def _heading(text: str, key: str, asked: Asked, kind: str | None = None) -> html.Th:
    """A click sorts upwards, a second downwards, and a third goes back to the list's own order."""
    state = None if asked.sort != key else "descending" if asked.down else "ascending"
    changes = {
        "sort": None if state == "descending" else key,
        "sort.order": "down" if state == "ascending" else None,
    }
    button = messages.button(
        html.Span(rows.breakable(text)), changes, "link", title=f"Sort by {text[:LONGEST]}"
    )
    return html.Th(button, scope="col", className=kind, **messages.attributes(aria_sort=state))


def _kind(measure: Measure) -> str | None:
    """The class of a measure's cells."""
    return "number" if measure.values.dtype.kind == "f" and not measure.names else None


def _measured(measure: Measure, value: Any, numbered: bool) -> Any:
    if isinstance(value, bool):
        return html.Span("yes", className="tag") if value else ""
    if np.isnan(value):
        return "–"
    if not measure.names:
        return f"{value:.3f}"
    label = rows.numbered(measure.names, int(value)) if numbered else measure.names(int(value))
    return html.Span(label, className=f"chip {rows.colour_class(int(value))}", title=label)


def _cell(value: Any, kind: str | None) -> html.Td:
    text = readable(value)[:LONGEST]
    return html.Td(text, className=kind, title=text if len(text) > 30 else None)


def _grid(shown: Listing, names: list[str], titles: list[Any], asked: Asked, label: str) -> html.Div:
    table, measures = shown.table.get(), shown.measures
    cells = table.shown(names).iloc[shown.rows]
    kinds = ["number" if dtype.kind == "f" else None for dtype in cells.dtypes]
    kinds = ["prose" if name in table.prose else kind for name, kind in zip(names, kinds, strict=True)]
    head = [
        _heading(shown.name or "Row", shown.key(shown.name) if shown.name else ROW, asked),
        *(_heading(one.heading, key, asked, _kind(one)) for key, one in measures.items()),
        *(_heading(name, shown.key(name), asked, kind) for name, kind in zip(names, kinds, strict=True)),
    ]
    body, numbered = [], "pinned" in measures  # two results may use one name for different clusters
    for i, (title, values) in enumerate(zip(titles, cells.to_numpy(object), strict=True)):
        own = [
            html.Td(_measured(one, one.values[i].item(), numbered), className=_kind(one))
            for one in measures.values()
        ]
        body.append(html.Tr([html.Th(title, scope="row"), *own, *map(_cell, values, kinds)]))
    return rows.scrolling(html.Table([html.Thead(html.Tr(head)), html.Tbody(body)], className="rows"), label)


def _cluster_menu(analysis: Analysis, labels: np.ndarray, only: int | None) -> html.Select | None:
    sizes = np.bincount(labels + 1, minlength=1)
    present = np.flatnonzero(sizes[1:])[: rows.OFFERED].tolist() + [-1] * bool(sizes[0])
    if len(present) < 2 and only is None:
        return None

    def label(cluster: int | None) -> str:
        return "All clusters" if cluster is None else rows.numbered(analysis.names.of, cluster)

    options = {label(cluster): {"only": cluster} for cluster in (None, *present, only)}
    return messages.select("Cluster", options, label(only))


def table(
    analysis: Analysis,
    listing: Listing,
    columns: Sequence[str],
    export: str,
    label: str,
    titles: Callable[[np.ndarray], list[Any]],
    sheet: bool = False,
) -> list[Any]:
    """`titles` gives the first cell of each of some rows. With `sheet`, they are shown as their pictures."""
    asked, size = Asked.of(analysis.settings), TILES if sheet else ROWS
    found = listing.arranged(asked)
    page, part = rows.page_of(analysis.settings.page, len(found.rows), size)
    shown, names = found.part(part), list(columns[:COLUMNS])
    if (sorted_by := listing.column(asked.sort)) and sorted_by not in (listing.name, *names):
        names.insert(0, sorted_by)
    about = "Every listed row, with all its columns"
    tools = [
        rows.search_box(analysis, "Search the rows") if asked.find or len(listing.rows) > ROWS else None,
        _cluster_menu(analysis, listing.labels, asked.only),
        messages.action(
            "Download CSV", "export", data_format=export, title=about, disabled=not len(shown.rows)
        ),
    ]
    parts: list[Any] = [html.Div(tools, className="row wrap list-tools")]
    if not len(shown.rows):
        everything = messages.button("Show all", {"find": None, "only": None})
        return [*parts, html.Div([html.Span("No row matches."), everything], className="note")]
    by = listing.measures[asked.sort].heading if asked.sort in listing.measures else sorted_by
    said = f"Sorted by {by[:60]}. " * bool(by)  # its column may be scrolled out of sight
    said += f"{COLUMNS} of {len(columns):,} columns: the download has all." * (
        len(columns) > COLUMNS and not sheet
    )
    foot = [rows.pager("page", page, len(found.rows), size, "row"), messages.hint(said) if said else None]
    return [
        *parts,
        pictures.sheet(analysis, np.searchsorted(analysis.data.prepared.rows, shown.rows))
        if sheet
        else _grid(shown, names, titles(shown.rows), asked, label),
        html.Div(foot, className="row wrap list-foot"),
    ]


def _links(analysis: Analysis, shown: np.ndarray) -> list[html.Button]:
    return [
        messages.button([pictures.thumbnail(analysis, row), name[:LONGEST]], {"row": row}, "link")
        for row, name in zip(shown.tolist(), analysis.data.row_names(shown), strict=True)
    ]


def clustered(view: View, kind: str, label: str, selected: np.ndarray | None = None) -> list[Any]:
    """One of `lists.KINDS`: its own rows, or the selected positions. Empty if there are none.

    The address has the state of one list, so a page's own gives way to a selection. A lesson may not show that.
    """
    analysis = view.analysis
    if selected is None and rows.selected_positions(view).size and not analysis.settings.lesson:
        return []
    if not (listing := lists.KINDS[kind](analysis, selected)).rows.size:
        return []
    sheet = selected is not None and bool(analysis.data.roles.images)
    these = listing.of_cluster(analysis.settings.only).rows
    first = None if sheet else view.soon(lambda: lists.telling(analysis, these))
    export, columns = listed.extension(kind, selected is not None), lists.columns(analysis, first or ())
    return table(analysis, listing, columns, export, label, lambda shown: _links(analysis, shown), sheet)


def opener(view: View, text: str, panel: str) -> Any:
    """The count of a page's own list, which leads to its panel. A selection is cleared to make way."""
    if view.analysis.settings.lesson:
        return text
    more = {"data_scroll": f"panel-{panel}", "title": "List these rows"}
    if view.selection is not None:
        return messages.action(text, "unselect", "link count", **more)
    return messages.button(text, {"find": None, "only": None}, "link count", **more)
