"""Showing rows: the hover card, tables of rows, and the selection."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from dash import dcc, html

from clusterdeck.components.charts.figures import PALETTE
from clusterdeck.components.page import View
from clusterdeck.components.widgets import messages, pictures
from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.engine.steps import Pending
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.wording import counted, readable

LISTED = 30
LONGEST_PART = 30_000  # characters


def telling_columns(analysis: Analysis, most: int) -> list[str]:
    """Labels and words first, then features, then the rest."""
    roles, table = analysis.data.roles, analysis.data.table
    features = () if table.pictures else roles.features  # a picture says more than its pixels
    used = {*roles.features, roles.content}
    others = (name for name in table.columns if name not in used)
    names = [
        roles.truth,
        analysis.data.roles.caption,
        *features[:most],
        *(others if features or roles.content else ()),
    ]
    return [name for name in dict.fromkeys(names) if name and name != roles.name][:most]


def title(analysis: Analysis, row: int) -> str:
    return analysis.data.row_names(np.array([row]))[0] if analysis.data.roles.name else f"Row {row}"


def card(analysis: Analysis, row: int) -> dict[str, Any] | None:
    if (place := analysis.data.position_of(row)) is None:
        return None
    frame = analysis.data.table.shown()
    fields = [(name, readable(frame[name].iloc[row])[:200]) for name in telling_columns(analysis, 8)]
    if analysis.settings.color in frame and analysis.settings.color not in dict(fields):
        fields.insert(0, (analysis.settings.color, readable(frame[analysis.settings.color].iloc[row])[:200]))
    cluster = ""
    with suppress(Pending, Problem):  # a page may show rows without clustering them
        fit = analysis.clustering.fit
        cluster = analysis.names.of(int(fit.labels[place]))
        if fit.confidence is not None and np.isfinite(fit.confidence[place]):
            cluster += f" · confidence {fit.confidence[place]:.2f}"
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


def bar(cluster: int, value: float, most: float) -> html.Meter:
    return html.Meter(value=str(value), max=str(most), className=colour_class(cluster), title=f"{value:.3g}")


def table(head: Sequence[Any], body: Sequence[Sequence[Any]], label: str, kind: str = "") -> html.Div:
    rows = [html.Tr([html.Td(cell) for cell in row]) for row in body]
    grid = html.Table(
        [html.Thead(html.Tr([html.Th(cell) for cell in head])), html.Tbody(rows)], className=kind
    )
    return html.Div(
        grid, className="scroll", tabIndex=0, role="region", **messages.attributes(aria_label=label)
    )


def listing(
    analysis: Analysis,
    positions: np.ndarray,
    extra: Mapping[str, Sequence[Any]] | None = None,
    columns: int = 5,
    kind: str = "",
) -> html.Div:
    """Clustered rows with their cluster, the `extra` columns, and some of their own cells."""
    rows, names, extra = (
        analysis.data.prepared.rows[positions],
        telling_columns(analysis, columns),
        extra or {},
    )
    cells = analysis.data.table.shown(names).iloc[rows].to_numpy(object)
    body = []
    for i, (row, name) in enumerate(zip(rows.tolist(), analysis.data.row_names(rows), strict=True)):
        link = messages.button([pictures.thumbnail(analysis, row), name], {"row": row}, "link")
        cluster = chip(analysis, int(analysis.clustering.fit.labels[positions[i]]))
        body.append(
            [link, cluster, *(values[i] for values in extra.values()), *(readable(c)[:120] for c in cells[i])]
        )
    return table([analysis.data.roles.name or "Row", "Cluster", *extra, *names], body, "Rows", kind)


def selected_positions(view: View) -> np.ndarray:
    return np.flatnonzero(
        np.isin(view.analysis.data.prepared.rows, () if view.selection is None else view.selection)
    )


def inside_button(analysis: Analysis, part: str) -> Any:
    if len(part) > LONGEST_PART:
        return messages.hint("Too many rows for a link: explore a cluster instead.")
    return messages.button("Explore inside", links.inside(analysis, part), path="/")


def pager(key: str, page: int, total: int, size: int, noun: str) -> html.Div:
    first, last = (page - 1) * size, min(page * size, total)
    said: list[Any] = [
        html.Span(f"{first + 1:,}–{last:,} of {counted(total, noun)}" if total else f"No {noun}s")
    ]
    said += [messages.button("← Previous", {key: page - 1}) if first else None]
    return html.Div(
        [*said, messages.button("Next →", {key: page + 1}) if last < total else None], className="note"
    )


def page_of(asked: int, total: int, size: int) -> tuple[int, slice]:
    page = max(1, min(asked, -(-total // size)))
    return page, slice((page - 1) * size, page * size)


def search_box(analysis: Analysis, label: str) -> html.Label:
    box = dcc.Input(analysis.settings.find or "", "search", placeholder=label, className="typed")
    return html.Label(
        [html.Span(label, className="unseen"), box], className="search", **messages.attributes(data_search="")
    )
