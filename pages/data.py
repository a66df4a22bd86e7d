"""Data: bring a table, check how it was read, and choose what each column is for."""

import base64
import time
from typing import Any

from dash import dcc, html

from clusterdeck.components import web
from clusterdeck.components.page import Content, Page, Panel, View, content_controls, if_ready
from clusterdeck.components.widgets import messages, rows
from clusterdeck.compute.analysis import data_notes
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.rating_notes import in_order
from clusterdeck.compute.data import sources, uploads
from clusterdeck.compute.data.orders import rollup
from clusterdeck.compute.data.roles import written_codes
from clusterdeck.compute.data.table import MAX_BYTES, Column, Kind, Role
from clusterdeck.compute.engine import config
from clusterdeck.compute.features.alternatives import alternatives
from clusterdeck.compute.features.balance import Balance
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.settings.common import READING
from clusterdeck.compute.wording import counted, percent, readable

COLUMNS, PREVIEW_ROWS, PREVIEW_COLUMNS = 20, 6, 14
ROLES: dict[Role, str] = {
    "feature": "Feature",
    "describe": "Description only",
    "outcome": "Outcome to report",
    "name": "Row name or id",
    "truth": "Known labels",
    "text": "Text",
    "vectors": "Embedding",
    "images": "Pictures",
}
# The kinds of column that a role is offered for, where that is not all of them.
KINDS: dict[Role, tuple[Kind, ...]] = {
    "feature": ("number", "category", "text", "date", "empty"),
    "outcome": ("number", "category", "text", "date"),
    "text": ("text", "category"),
    "vectors": ("vector",),
    "images": ("image",),
}


def controls(analysis: Analysis) -> list[str]:
    own = bool(uploads.ID.fullmatch(analysis.settings.data))
    reading = [setting.key for setting in READING if own and setting.key.startswith("read.")]
    if read := if_ready(lambda: analysis.data.table):  # leave out what this format does not have
        reading = [key for key in reading if getattr(read.how, key.removeprefix("read.")) is not None]
        reading = [] if read.pictures else reading
    menus = if_ready(lambda: sources.menus(analysis.data.source)) or {}
    reading = [key for key in reading if menus.get(key) != {} or key in analysis.settings.given]
    per = ["per"] * bool(own and read and rollup.choices(read))
    return ["data", *per, *content_controls(analysis), *(reading or ["scale", "metric", "space"])]


def bring(view: View) -> Content:
    if not config.current().takes_uploads:
        return Content(messages.hint("Uploads are switched off on this server."))
    drop = [
        html.Div(
            [
                messages.action("Choose a file", "upload", "primary"),
                messages.action("Folder of pictures", "folder", "plain"),
            ],
            className="row",
        ),
        messages.hint(
            f"Or drop it anywhere. CSV, Excel, Parquet, JSON, SPSS, .h5ad and more, up to {MAX_BYTES // 10**6} MB."
        ),
    ]
    sketch = [
        messages.action("Draw points", "sketch", "plain"),
        messages.hint("Click or spray your own data on a blank plot."),
    ]
    box = dcc.Textarea(id="pasted", placeholder="Or paste cells from a spreadsheet", rows=2)
    paste = [
        html.Label("Pasted cells", htmlFor="pasted", className="unseen"),
        box,
        messages.action("Use these cells", "paste"),
    ]
    return Content(
        html.Div(
            [html.Div(drop, className="drop"), html.Div(paste), html.Div(sketch, className="drop")],
            className="sources",
        ),
        bottom=None if web.local_only() else messages.hint(web.upload_terms()),
    )


def stored(view: View) -> Content | None:
    """Apart from the preview, so that a file which cannot be read can still be deleted."""
    if not (upload := uploads.find(view.analysis.settings.data)):
        return None
    size = f"{upload.size / 1e6:,.1f} MB" if upload.size > 1e5 else f"{upload.size / 1e3:.1f} kB"
    until = "this view is closed" if config.current().embedded else "it is deleted"
    if upload.expires:
        until = time.strftime("%d %B %Y, %H:%M UTC", time.gmtime(upload.expires))
    and_work = "" if config.current().embedded else ", with any work on it,"
    delete = (
        messages.action("Delete", "delete", data_upload=upload.id) if upload in web.own_uploads() else None
    )
    return Content(
        html.Div(
            [
                html.Strong(upload.filename),
                html.Span(f"{size} · kept{and_work} until {until}", className="aside"),
                delete,
            ],
            className="row wrap",
        )
    )


def recognised(analysis: Analysis) -> list[Note]:
    """What kind of data this was taken for, with the ways to take it otherwise."""
    data = analysis.data
    return data_notes.recognised(data) + alternatives(data.table, data.roles, analysis.settings)


def preview(view: View) -> Content:
    view.soon(lambda: sources.menus(view.analysis.data.source))  # for the controls
    read = view.analysis.data.table
    part = read.shown(read.frame.columns[:PREVIEW_COLUMNS]).iloc[:PREVIEW_ROWS]
    body = [[readable(cell)[:60] for cell in row] for row in part.to_numpy(object)]
    shape = f"{counted(len(read.frame), 'row')} × {counted(len(read.columns), 'column')}"
    head = html.Div(
        [html.Strong(shape), messages.button("Cluster it →", {}, "primary", "/")], className="row"
    )
    return Content(
        [head, *messages.notes(if_ready(lambda: recognised(view.analysis)) or [])],
        bottom=[
            rows.table(list(part.columns), body, "The first rows", "preview"),
            *messages.notes(map(Note, read.notes)),
        ],
    )


def spark(counts: tuple[int, ...]) -> html.Img:
    heights = [count and max(1, 20 * count / max(counts)) for count in counts]
    path = "".join(f"M{7 * i} 20v-{height:.1f}h6V20z" for i, height in enumerate(heights))
    image = (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 84 20"><path fill="#8091ad" d="{path}"/></svg>'
    )
    return html.Img(
        src="data:image/svg+xml;base64," + base64.b64encode(image.encode()).decode(),
        alt="Histogram",
        className="spark",
    )


def treatment(analysis: Analysis, column: Column) -> list[Any]:
    """For a feature, the switches that suit it. For any other column, why it is left out."""
    roles, name = analysis.data.roles, column.name
    if name not in roles.features:
        return [messages.hint(column.reason[:1].upper() + column.reason[1:])] if name != roles.content else []
    offers = []
    if column.skewed or name in roles.log:
        logged = [other for other in roles.log if other != name] + [name] * (name not in roles.log)
        offers.append(
            messages.button(
                "Log-like", {"log": logged}, aria_pressed=str(name in roles.log).lower(), title="It is skewed"
            )
        )
    if column.missing_code is not None:
        code = name, column.missing_code
        codes = [other for other in roles.missing if other != code] + [code] * (code not in roles.missing)
        changes = {"missing": written_codes(codes)}
        offers.append(
            messages.button(f"{code[1]:g} is a gap", changes, aria_pressed=str(code in roles.missing).lower())
        )
    return offers


def order(column: Column, above: Column | None) -> list[Any]:
    """A block of questions spells its scale out once."""
    said = "As above" if above and above.answers == column.answers else in_order(column)
    return [messages.hint(said)] if column.answers else []


def columns(view: View) -> Content:
    analysis, roles = view.analysis, view.analysis.data.roles
    try:
        shares = view.soon(lambda: analysis.data.prepared.shares) or {}
    except Problem:  # the next panel tells it; the roles must stay within reach to mend it
        shares = {}
    wanted = (analysis.settings.find or "").lower()
    found = [column for column in analysis.data.table.columns.values() if wanted in column.name.lower()]
    page, part = rows.page_of(analysis.settings.page, len(found), COLUMNS)
    body = []
    for above, column in zip([None, *found[part]], found[part], strict=False):
        usable = [role for role in ROLES if column.kind in KINDS.get(role, [column.kind])]
        options = {ROLES[role]: roles.reassigned([column.name], role) for role in usable}
        share = None if analysis.data.metric == "precomputed" else shares.get(column.name)
        body.append(
            [
                html.Span(column.name, title=column.question or column.name),
                "rating" if column.answers else column.kind,
                f"{column.gaps:,}" if column.gaps else None,
                spark(column.histogram) if column.histogram else None,
                messages.select(f"Role of {column.name}", options, ROLES[roles.of(column.name)]),
                None
                if share is None
                else html.Div(
                    [rows.bar(0, share, max(shares.values()) or 1), percent(share)], className="row"
                ),
                order(column, above) + treatment(analysis, column) or None,
            ]
        )
    many = len(analysis.data.table.columns) > COLUMNS
    table = rows.table(
        ["Column", "Type", "Gaps", "Values", "Role", "Share of the distance", "Notes"],
        body,
        "Columns",
        "whole roles",
    )
    pager = rows.pager("page", page, len(found), COLUMNS, "column") if many else None
    return Content(rows.search_box(analysis, "Find a column") if many else None, bottom=[table, pager])


def preparation(view: View) -> Content:
    analysis, data = view.analysis, view.analysis.data.prepared
    numbers = data.fitted.numbers
    plain = numbers and numbers.balance == Balance() and len(data.fitted.encoders) == 1
    standard = "each column was scaled to a standard deviation of 1"
    scaling = {
        "balanced": standard if plain else f"{standard}, except as noted below",
        "standard": standard,
        "robust": "each column was scaled by its interquartile range",
        "minmax": "each column was scaled to run from 0 to 1",
        "none": "no column was scaled" if analysis.data.roles.log else "columns keep their own units",
    }[analysis.data.scale]
    said = f"{counted(len(data.rows), 'row')} in {counted(data.x.shape[1], 'dimension')}"
    said += "." if analysis.data.only_content else f"; {scaling}."
    if analysis.data.content and analysis.data.content.alone:
        said = f"{counted(len(data.rows), 'row')}, with no scaling."
    if analysis.spaces.kind == "pca":
        said += f" PCA then keeps {counted(analysis.spaces.components, 'component')}."
    above = {*analysis.data.table.notes, *(note.text for note in recognised(analysis))}
    notes = [note for note in data_notes.every(analysis.data) if note.text not in above]
    return Content(html.P(said), bottom=messages.notes(notes))


PAGE = Page(
    "/data",
    "Data",
    controls,
    (
        Panel("bring", "", bring, "wide"),
        Panel("stored", "", stored, "wide"),
        Panel("preview", "", preview, "wide"),
        Panel("columns", "Columns", columns, "wide"),
        Panel("preparation", "What is clustered", preparation, "wide"),
    ),
    {"Map options": ()},
    clusters=False,
)
