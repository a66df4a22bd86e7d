"""Label another file: its rows on the map of the clustered ones, and what has shifted."""

from dataclasses import replace
from typing import Any

import numpy as np
from dash import html

from clusterdeck.components import web
from clusterdeck.components.charts import colouring, figures
from clusterdeck.components.charts.colouring import Colouring
from clusterdeck.components.charts.scatter import Overlay, markers, point_size
from clusterdeck.components.page import Content, Page, Panel, View, if_ready
from clusterdeck.components.panels import map
from clusterdeck.components.widgets import messages, row_table, rows
from clusterdeck.compute.analysis import lists
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.maps import Map
from clusterdeck.compute.data import uploads
from clusterdeck.compute.engine import config
from clusterdeck.compute.engine.steps import Pending
from clusterdeck.compute.export import new_rows
from clusterdeck.compute.export.new_rows import Outcome, Some
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.wording import amount, counted, listed, percent, readable

SHIFTS = 12  # on a page
BEYOND_CHANCE = 3  # standard errors
WORTH_TELLING = 0.1  # standard deviations


def _attempt(view: View) -> Outcome | Problem | None:
    """None while there is no file. Raises Pending while its job runs."""
    try:
        return view.once(new_rows.outcome) if view.analysis.settings.new else None
    except Pending as pending:
        if stopped := view.wait_for(pending):
            return stopped
        raise
    except Problem as problem:
        return problem


def _found(view: View) -> Outcome | None:
    """A failure is told beside the file's name, and the old map stays."""
    return found if isinstance(found := _attempt(view), Outcome) else None


def _choosing(analysis: Analysis, label: str, kind: str) -> list[Any]:
    if not config.current().takes_uploads:
        return [messages.hint("Uploads are switched off on this server.")]
    pictures = if_ready(lambda: analysis.data.roles.images)
    taken = (analysis.settings.data, analysis.settings.new)
    earlier = {one.filename: {"new": one.id} for one in web.own_uploads()[::-1] if one.id not in taken}
    first = "Or an earlier upload…"
    return [
        messages.action(label, "upload", kind),
        messages.action("Choose a folder", "folder") if pictures else None,
        messages.select("An earlier upload", {first: {}} | earlier, first) if earlier else None,
    ]


def file(view: View) -> Content:
    analysis = view.analysis
    if not (upload := uploads.find(analysis.settings.new or "")):
        roles = if_ready(lambda: analysis.data.roles)
        needed = listed(filter(None, (roles.content, *roles.features))) if roles else ""
        text = (
            "Its rows are prepared as these were, and each gets one of these clusters. Nothing is refitted."
        )
        columns = f"It needs these columns, in any order: {needed}."
        if analysis.settings.per:
            columns = f"Its rows are rolled up by {analysis.settings.per} too."
        choose = html.Div(_choosing(analysis, "Choose a file", "primary"), className="row wrap")
        gone = messages.note(Note(new_rows.GONE, warning=True)) if analysis.settings.new else None
        return Content([gone, html.P(text), messages.hint(columns) if needed else None, choose])
    own = upload in web.own_uploads()
    delete = messages.action("Delete", "delete", data_upload=upload.id, data_setting="new") if own else None
    tools = [html.Strong(upload.filename), *_choosing(analysis, "Choose another", "small"), delete]
    parts = [html.Div(tools, className="row wrap")]
    if isinstance(found := if_ready(lambda: _attempt(view)), Problem):
        parts += [messages.retry_note(str(found))] * all(str(told) != str(found) for told in view.errors)
    elif found:
        formats = {"Download the labels": ".new.csv", "as Excel": ".new.xlsx", "as Parquet": ".new.parquet"}
        buttons = [
            messages.action(label, "export", "link" if i else "primary", data_format=export)
            for i, (label, export) in enumerate(formats.items())
        ]
        parts += [
            html.Div(buttons, className="row wrap"),
            *messages.notes(Note(text) for text in found.notes),
        ]
    return Content(parts)


def _traces(analysis: Analysis, some: Some, points: np.ndarray) -> list[dict[str, Any]]:
    """The new rows in their clusters' colours, with a ring on each unusual one."""
    size = point_size(len(points) + 300) * (0.6 if points.shape[1] == 3 else 1)
    traces: list[dict[str, Any]] = []
    shown = range(min(analysis.clustering.fit.clusters, colouring.IN_LEGEND))
    paint = colouring.categories(some.labels, [colouring.entry(analysis, c) for c in shown], "Noise")
    for group in paint.groups:
        marker = {"opacity": 0.9} | group.marker | ({"symbol": "circle"} if points.shape[1] == 3 else {})
        traces.append(
            markers(points[group.positions], size=size * group.grow, **marker)
            | {"name": group.name, "legendgroup": group.name, "legendrank": group.rank, "hoverinfo": None}
            | {"customdata": figures.packed(some.rows[group.positions], "i4")}
            | {"hovertemplate": f"New row %{{customdata}} · {group.name}<extra></extra>"}
            | {"showlegend": all(trace["name"] != group.name for trace in traces)}
        )
    if some.unusual.any():
        ring = {
            "symbol": "diamond-open",
            "size": 1.3 * size + 3,
            "color": figures.INK,
            "line": {"width": 1.5},
        }
        named = {"name": "Unusual", "legendgroup": "Unusual", "showlegend": True}
        traces.append(markers(points[some.unusual], **ring) | named)
    return traces


def _in_view(shown: Map, points: np.ndarray) -> tuple[np.ndarray, int]:
    """The points with the farthest brought in, lest one wild row shrink the map to a dot. Also how many were."""
    low, high = shown.bounds
    if shown.locate:
        return points, 0
    room = np.where(high > low, high - low, 1) / 2
    near = points.clip(low - room, high + room)
    return near, int(((points < near) | (points > near)).any(axis=1).sum())


def drawing(view: View) -> Content:
    analysis = view.analysis
    view.soon(lambda: analysis.clustering.fit)
    found = _found(view)
    (shown, interim), paint = map.current(view), colouring.clusters(analysis)
    if not found:
        figure, drawn = map.plotted(view, "map", analysis, shown, paint)
        source = messages.hint(map.source_line(analysis, shown), html.Br(), drawn)
        return Content([map.headline(view, analysis), interim], figure, source)
    some, used = found.some, int(found.sizes.sum())
    points, exact = new_rows.placed(analysis, shown, some)
    points, brought_in = _in_view(shown, points)
    faint = Colouring([replace(group, marker=group.marker | {"opacity": 0.16}) for group in paint.groups])
    overlay = Overlay(over=_traces(analysis, some, points), reach=points)
    figure, drawn = map.plotted(view, "map", analysis, shown, faint, overlay)
    for trace in figure["data"]:  # a click or a lasso would pick old rows, which are only the backdrop here
        if "rows" in trace.get("meta", {}):
            trace |= {"meta": {}, "hoverinfo": "skip", "showlegend": False}
    figure["layout"] |= {"dragmode": False, "modebar": {"remove": ["lasso"]}} if points.shape[1] == 2 else {}
    figure["layout"]["meta"]["pictures"] = False
    figure["layout"]["uirevision"] += analysis.settings.new
    headline: list[Any] = [
        html.Strong(f"{counted(used, 'new row')} labelled"),
        f" · {found.unusual.sum():,} unusual",
        f" · {found.rows - used:,} left out" * (used < found.rows),
    ]
    caption = [
        html.Span(f"The new rows over the faint old ones, {shown.about}.", className="source"),
        " Each is placed among its nearest old rows, however far those are." * (not exact),
        f" A sample of {len(points):,} is shown." * (len(points) < used),
        f" {counted(brought_in, 'row lies', 'rows lie')} farther out than drawn." * bool(brought_in),
        *([" Of the old rows: ", drawn] if drawn else []),
    ]
    return Content([html.P(headline, className="headline"), interim], figure, messages.hint(*caption))


def _count(number: int, cluster: int) -> Any:
    """It opens the cluster's new rows, of which the unusual come first."""
    changes = {"only": cluster, "find": None, "sort": None}
    more = {"data_scroll": "panel-new-unusual", "title": "List these rows"}
    return messages.button(f"{number:,}", changes, "link count", **more) if number else "0"


def shares(view: View) -> Content | None:
    if not (found := _found(view)) or not found.sizes.any():
        return None
    before, after = (sizes / sizes.sum() for sizes in (found.old_sizes, found.sizes))
    pooled = (found.old_sizes + found.sizes) / (found.old_sizes.sum() + found.sizes.sum())
    error = np.sqrt(pooled * (1 - pooled) * (1 / found.old_sizes.sum() + 1 / found.sizes.sum()))
    body = []
    for cluster in [*range(len(before) - 1), *([-1] if pooled[-1] else [])]:
        gain = after[cluster] - before[cluster]
        change = f"{round(100 * gain, 1) + 0.0:+.1f}".replace("-", "−")
        clear = abs(gain) > BEYOND_CHANCE * error[cluster]
        body.append(
            [
                rows.chip(view.analysis, cluster),
                rows.bar(cluster, after[cluster], after.max()),
                _count(found.sizes[cluster], cluster),
                percent(before[cluster]),
                percent(after[cluster]),
                html.Strong(change) if clear else html.Span(change, className="aside"),
                _count(found.unusual[cluster], cluster),
            ]
        )
    head = ["Cluster", "", "Rows", "Before", "Now", "Change", "Unusual"]
    said = "Changes are in percentage points. Those in bold are more than chance would give."
    return Content(rows.table(head, body, "Shares", "sizes"), bottom=messages.hint(said))


def features(view: View) -> Content | None:
    if not (found := _found(view)) or found.shifts.empty:
        return None
    every = found.shifts
    clear = every[(every["errors"] > BEYOND_CHANCE) & (every["shift"].abs() >= WORTH_TELLING)]
    if clear.empty:
        return Content(messages.hint("In no cluster has a feature's mean moved clearly."))
    page, part = rows.page_of(view.analysis.settings.profiles, len(clear), SHIFTS)
    body = [
        [
            rows.chip(view.analysis, int(one["cluster"])),
            one["feature"],
            *((percent if one["share"] else amount)(one[when]) for when in ("before", "after")),
            f"{rows.effect(one['shift'])} SD",
        ]
        for one in clear.iloc[part].to_dict("records")
    ]
    said = "Means that moved more than chance would, in standard deviations of all old rows. Unusual rows are left out."
    more = rows.pager("profiles", page, len(clear), SHIFTS, "shift") if len(clear) > SHIFTS else None
    table = rows.table(["Cluster", "Feature", "Before", "Now", "Shift"], body, "Shifts", "sizes")
    return Content(table, bottom=[more, messages.hint(said)])


def labelled(view: View) -> Content | None:
    if not (found := _found(view)) or found.every.empty:
        return None
    analysis, listing = view.analysis, new_rows.listing(view.analysis, found)
    table = listing.table.get()

    def titles(shown: np.ndarray) -> list[str]:
        cells = table.frame[listing.name].iloc[shown] if listing.name else shown
        return [readable(cell)[:120] or str(row) for row, cell in zip(shown, cells, strict=True)]

    columns = [name for name in lists.columns(analysis) if name in table.columns]
    columns += [name for name in table.columns if name not in analysis.data.table.columns]
    said = "Unusual rows come first. They are unlike any that was clustered, so their cluster is only the nearest."
    return Content(
        messages.hint(said) if found.unusual.any() else None,
        bottom=row_table.table(analysis, listing, columns, new_rows.LISTED, "New rows", titles),
    )


PAGE = Page(
    "/apply",
    "Label another file",
    lambda analysis: ["map"],
    (
        Panel("map", "", drawing, "lead", "fill"),
        Panel("new-file", "Label another file", file, "side"),
        Panel("new-shares", "Shares of the rows", shares, "side"),
        Panel("new-features", "Features that shifted", features, "side"),
        Panel("new-unusual", "The new rows", labelled, "wide"),
    ),
    listed=False,
)
