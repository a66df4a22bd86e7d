"""The small parts that show rows and clusters: the hover card, chips, counts, plain tables and pagers."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from dash import dcc, html

from clusterdeck.components.charts.figures import PALETTE
from clusterdeck.components.page import View, if_ready
from clusterdeck.components.widgets import messages, pictures
from clusterdeck.compute.analysis import links, lists, selection
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.pinned import Comparison
from clusterdeck.compute.engine.steps import Pending
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import counted, readable

CLUSTERS = 12  # on a page of them
OFFERED = 200  # clusters in a menu
LONGEST_PART = 30_000  # characters


def title(analysis: Analysis, row: int) -> str:
    return analysis.data.row_names(np.array([row]))[0] if analysis.data.roles.name else f"Row {row}"


def _cluster(analysis: Analysis, place: int) -> str:
    with suppress(Pending, Problem):  # a page may show rows without clustering them
        fit = analysis.clustering.fit
        known = fit.confidence is not None and np.isfinite(fit.confidence[place])
        sure = f" · confidence {np.asarray(fit.confidence)[place]:.2f}" if known else ""
        return analysis.names.of(int(fit.labels[place])) + sure
    return ""


def _pinned(analysis: Analysis, row: int) -> str:
    """The row's cluster in the pinned result; empty if it has none there, or that is not at hand."""
    pair = None if analysis.settings.pin is None else if_ready(lambda: Comparison(analysis))
    cluster = pair.cluster_of(row) if pair else None
    return "" if not pair or cluster is None else if_ready(lambda: numbered(pair.names.of, cluster)) or ""


def card(analysis: Analysis, row: int) -> dict[str, Any] | None:
    """What the hover card and the panel of a source row show. None for a row that is in no result."""
    place, pinned = analysis.data.position_of(row), _pinned(analysis, row)
    if place is None and not pinned:
        return None
    frame = analysis.data.table.shown()
    fields = [(name, readable(frame[name].iloc[row])[:200]) for name in lists.columns(analysis)[:8]]
    if analysis.settings.color in frame and analysis.settings.color not in dict(fields):
        fields.insert(0, (analysis.settings.color, readable(frame[analysis.settings.color].iloc[row])[:200]))
    cluster = "left out" if place is None else _cluster(analysis, place)
    cluster = f"Now: {cluster} · Pinned: {pinned}" if pinned else cluster
    return {
        "title": title(analysis, row),
        "cluster": cluster,
        "fields": fields,
        "image": pictures.source(analysis, row, large=True),
        "style": f"{pictures.style(analysis)} large",
    }


def colour_class(cluster: int) -> str:
    return "noise" if cluster < 0 else f"c{cluster % len(PALETTE)}"


def chip(analysis: Analysis, cluster: int) -> html.Span:
    return html.Span(analysis.names.of(cluster), className=f"chip {colour_class(cluster)}")


def numbered(names: Callable[[int], str], cluster: int) -> str:
    """For menus and comparisons, where two clusters may have one name."""
    name = names(cluster)
    return name if cluster < 0 or name == f"Cluster {cluster}" else f"{cluster}: {name}"


def count(text: str, cluster: int) -> html.Button:
    """A cluster's size, which opens its rows."""
    return messages.button(
        text,
        selection.of(cluster),
        "link content count",
        data_scroll="panel-selection",
        title="List these rows",
    )


def bar(cluster: int, value: float, most: float) -> html.Meter:
    return html.Meter(value=str(value), max=str(most), className=colour_class(cluster), title=f"{value:.3g}")


def effect(size: float) -> str:
    """A difference in standard deviations, as in "▲ 1.2"."""
    return f"{'▲' if size > 0 else '▼'} {abs(size):.1f}"


def breakable(name: str) -> list[Any]:
    """So that NumWebPurchases and flight_miles can wrap."""
    words = re.split(r"(?<=[a-z])(?=[A-Z][a-z])|(?<=[_.])(?=[^\W\d])", name[:120])
    return [part for word in words for part in (html.Wbr(), word)][1:]


def table(head: Sequence[Any], body: Sequence[Sequence[Any]], label: str, kind: str = "") -> html.Div:
    rows = [html.Tr([html.Td(cell) for cell in row]) for row in body]
    grid = html.Table(
        [html.Thead(html.Tr([html.Th(cell) for cell in head])), html.Tbody(rows)], className=kind
    )
    return scrolling(grid, label)


def scrolling(grid: html.Table, label: str) -> html.Div:
    return html.Div(
        grid, className="scroll", tabIndex=0, role="region", **messages.attributes(aria_label=label)
    )


def selected_positions(view: View) -> np.ndarray:
    return np.array([], int) if view.selection is None else lists.positions_of(view.analysis, view.selection)


def inside_button(analysis: Analysis, part: str) -> Any:
    """`part` is a cluster's number, or packed rows."""
    if len(part) > LONGEST_PART:
        return messages.hint("Too many rows for a link: explore a cluster instead.")
    return messages.button("Explore inside", links.inside(analysis, part), path="/")


def pager(key: str, page: int, total: int, size: int, noun: str) -> html.Div:
    """Its buttons keep their places from page to page."""
    pages = -(-total // size)
    if pages < 2:
        return html.Div(html.Span(counted(total, noun) if total else f"No {noun}s"), className="note pager")
    moves = {"First": ("«", 1), "Previous": ("‹", page - 1), "Next": ("›", page + 1), "Last": ("»", pages)}
    buttons = [
        messages.button(
            sign,
            {key: to if to > 1 else None},
            aria_label=f"{name} page of {noun}s",
            title=f"{name} page",
            disabled=to == page or not 1 <= to <= pages,
        )
        for name, (sign, to) in moves.items()
        if pages > 2 or name in ("Previous", "Next")
    ]
    said = f"{(page - 1) * size + 1:,}–{min(page * size, total):,} of {counted(total, noun)}"
    return html.Div([*buttons, html.Span(said, role="status")], className="note pager")


def paged(analysis: Analysis, groups: list[int], size: int = CLUSTERS) -> tuple[list[int], html.Div | None]:
    """The page of these clusters that is asked for, and a pager if there are others."""
    page, part = page_of(analysis.settings.profiles, len(groups), size)
    return groups[part], pager("profiles", page, len(groups), size, "group") if len(groups) > size else None


def page_of(asked: int, total: int, size: int) -> tuple[int, slice]:
    """The existing page nearest to the one asked for, counted from 1, and its items."""
    page = max(1, min(asked, -(-total // size)))
    return page, slice((page - 1) * size, page * size)


def search_box(analysis: Analysis, label: str) -> html.Label:
    box = dcc.Input(analysis.settings.find or "", "search", placeholder=label, className="typed")
    return html.Label(
        [html.Span(label, className="unseen"), box], className="search", **messages.attributes(data_search="")
    )
