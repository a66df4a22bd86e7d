"""One self-contained HTML file, made of the same panels as the pages: findings first, and the method last."""

import json
from dataclasses import replace
from html import escape
from typing import Any

from dash import html
from plotly.offline import get_plotlyjs

from clusterdeck.components.export import plain_words
from clusterdeck.components.export.markup import markup
from clusterdeck.components.export.standalone import in_light_colours
from clusterdeck.components.page import Content, Figure, View
from clusterdeck.components.panels import cards, evidence, map, markers, results, segments
from clusterdeck.components.widgets import messages, pictures, rows
from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.fit_notes import how_edited
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.engine.config import ROOT
from clusterdeck.compute.evaluate.profiles import Profile
from clusterdeck.compute.export.profiles import abridged
from clusterdeck.compute.problem import Note
from clusterdeck.compute.wording import listed

ASSETS = ROOT / "assets"
PROFILED, TABULATED, MAPPED_PICTURES = 40, 200, 2000
FEW_ROWS = 6  # of a heat map, which then needs less height
CHECKING_SECONDS = 30  # of estimated work, that the verdict may take unasked
STYLE = """
:root { color-scheme: light; }
main { display: grid; max-width: 1100px; margin: auto; }
h1 { margin: 8px 0 0; font-size: 1.6em; }
.scroll { max-height: none; }
.figure { height: min(460px, 120vw); }
.figure.low { height: 260px; }
h2 { font-size: 1.2em; }
h2.method { margin-top: 24px; font-size: 1.4em; }
.opening { font-size: 1.1em; }
.verdict { margin: 0; }
.segmented :is(.words, tbody th), .settings td { white-space: normal; }
.settings td { max-width: none; overflow-wrap: anywhere; }
.settings td:first-child { white-space: nowrap; }
.card, .figure, tr { break-inside: avoid; }
@media print { body { background: none; } .scroll { overflow: visible; } .segmented { font-size: 0.75em; } }
"""


def _pictures(analysis: Analysis) -> str:
    """A script that puts thumbnails on the map as it is zoomed."""
    if not analysis.data.table.pictures:
        return ""
    found = pictures.sources(analysis, pictures.evenly(analysis.data.prepared.rows, MAPPED_PICTURES).tolist())
    script = (ASSETS / "pictures.js").read_text("utf-8")
    return f"<script>{script}deck.picturesOffline({json.dumps(found)})</script>"


def _plot(figure: Figure, zoomable: bool) -> str:
    figure["layout"]["dragmode"] = "zoom" if zoomable else False
    text = in_light_colours(figure).replace("<", "\\u003c")
    tools = "modeBarButtonsToRemove: ['select2d', 'lasso2d']"
    config = f"config: {{displaylogo: false, showSendToCloud: false, responsive: true, {tools}}}"
    low = all(trace["type"] == "heatmap" and len(trace["z"]) <= FEW_ROWS for trace in figure["data"])
    call = f"Plotly.newPlot(document.currentScript.previousSibling, {{...{text}, {config}}})"
    return f'<div class="figure{" low" * low}"></div><script>{call}</script>'


def _first(groups: list[int], most: int) -> tuple[list[int], Any]:
    """The groups to show, and a line that says so if they are not all."""
    said = messages.hint(f"{most} of {len(groups):,} groups are shown.") if len(groups) > most else None
    return abridged(groups, most), said


def _in_brief(view: View) -> Content:
    analysis, found = view.analysis, evidence.unasked(view)
    answer, reason = plain_words.verdict(analysis, found)
    changed = how_edited(analysis.clustering)
    return Content(
        [
            html.P(plain_words.opening(analysis), className="opening"),
            messages.note(Note(changed, warning=True)) if changed else None,
            html.P(
                [html.Strong(f"Can the clusters be believed? {answer}"), f" {reason}"],
                className=f"verdict {found.kind if found else 'open'}",
            ),
        ]
    )


def _segments(view: View) -> Content:
    clusters, more = _first(view.once(Segments).ordered, TABULATED)
    shown = segments.table(view.once(Segments), clusters, clickable=False)
    return Content(shown.top, bottom=[shown.bottom, more])


def _cards(view: View, described: list[Profile], more: Any) -> Content:
    found, shown = view.once(Segments), []
    for profile in (plain_words.with_plain_rule(one) for one in described):
        brief = {"In brief": f"{found.sentence(profile.cluster)}."} if found.outcomes or found.totals else {}
        shown.append(cards.card(view.analysis, replace(profile, facts=brief | profile.facts), editable=False))
    said = "“Here” is the cluster and “elsewhere” all other rows."
    said += " An effect of 0.2 is a small difference, and 0.8 a large one."
    traits = any(profile.traits for profile in described)
    return Content(messages.hint(said) if traits else None, bottom=[html.Div(shown, className="cards"), more])


def _method(view: View, drawn: Content) -> Content:
    analysis, method = view.analysis, view.analysis.clustering.method
    silhouette = (
        "The silhouette says how much nearer rows are to their own cluster than to the next. "
        "Above 0.5 the clusters lie well apart, and near 0 they touch."
    )
    found = None if analysis.settings.evidence == "1" else evidence.unasked(view)
    return Content(
        [
            html.P([html.Strong(f"{method.title}. "), method.about]),
            drawn.bottom,
            map.headline(view, analysis),
            messages.hint(silhouette) if analysis.clustering.fit.clusters > 1 else None,
            found and evidence.sentence(found),
            messages.notes(note for note in analysis.notes if note.warning),
        ]
    )


def _sections(sections: dict[str, Content | None]) -> str:
    return "".join(
        f'<section class="panel"><h2>{title}</h2>{markup(content.top)}'
        f"{_plot(content.figure, zoomable=title == 'Map') if content.figure else ''}{markup(content.bottom)}</section>"
        for title, content in sections.items()
        if content
    )


def report(analysis: Analysis) -> str:
    analysis = analysis.changed({"profiles": None})
    view = View(analysis, spare_seconds=CHECKING_SECONDS)
    clusters, more = _first(analysis.clustering.fit.groups, PROFILED)
    described, drawn = analysis.clustering.profiles(clusters), map.panel().draw(view) or Content()
    checked = evidence.draw(view, TABULATED) if analysis.settings.evidence == "1" else None
    settings = [
        [key, listed(value, 30) if isinstance(value, list | tuple) else value]
        for key, value in links.resolved(analysis).items()
        if key != "data"
    ]
    flattened = " A flat picture cannot keep every distance, so clusters may look closer or further apart."
    reading = "Each dot is a row, and rows that are alike lie close together."
    reading = "Each dot is a row." if analysis.spaces.map_kind == "columns" else reading + flattened
    findings = {
        "In brief": _in_brief(view),
        "The clusters side by side": _segments(view),
        "Map": Content(messages.hint(reading), drawn.figure),
        "Markers": markers.dot_plot(analysis, clusters, clickable=False),
        "What sets each apart": _cards(view, described, more),
    }
    method = {
        "How the clusters were found": _method(view, drawn),
        "The checks": checked,
        "Clusters against features": cards.effects(analysis, described),
        "Against the known labels": results.truth(view),
        "What was done to the data": results.notes(view),
        "Settings": Content(bottom=rows.table(["Setting", "Value"], settings, "Settings", "settings")),
    }
    css = "".join((ASSETS / f"{name}.css").read_text("utf-8") for name in ("theme", "layout", "parts"))
    body = f'{_sections(findings)}<h2 class="method">Method</h2>{_sections(method)}'
    labels = (ASSETS / "labels.js").read_text("utf-8")
    title = escape(f"Clusters in {analysis.data.source.title}")
    return (
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>'
        f"<style>{css}{STYLE}</style><script>{get_plotlyjs()}</script></head>"
        f"<body><script>{labels}</script><main><h1>{title}</h1>{body}</main>{_pictures(analysis)}</body></html>"
    )
