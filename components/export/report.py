"""One self-contained HTML file, made of the same panels as the pages."""

import json
from html import escape
from typing import Any

from plotly.offline import get_plotlyjs

from clusterdeck.components.export.standalone import in_light_colours
from clusterdeck.components.page import Content, Figure, View
from clusterdeck.components.panels import cards, evidence, map, markers, results
from clusterdeck.components.widgets import messages, pictures, rows
from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.engine.config import ROOT
from clusterdeck.compute.wording import listed

ASSETS = ROOT / "assets"
PROFILED, MAPPED_PICTURES = 40, 2000
KEPT = {"className": "class", "src": "src", "alt": "alt", "value": "value", "max": "max"}
STYLE = """
:root { color-scheme: light; }
main { max-width: 1100px; margin: auto; }
h1 { margin: 8px 0 0; font-size: 1.6em; }
.scroll { max-height: none; }
.figure { height: 460px; }
.panel { break-inside: avoid; }
"""


def markup(part: Any) -> str:
    """Dash's HTML components as text. Buttons do nothing here, so only those that show content stay."""
    if part is None:
        return ""
    if isinstance(part, list | tuple):
        return "".join(markup(child) for child in part)
    if not hasattr(part, "to_plotly_json"):
        return escape(str(part))
    tag, props = type(part).__name__.lower(), part.to_plotly_json()["props"]
    if tag == "button":
        return f"<span>{markup(props['children'])}</span>" if "content" in props["className"] else ""
    named = "".join(
        f' {name}="{escape(str(props[key]))}"' for key, name in KEPT.items() if props.get(key) is not None
    )
    return f"<{tag}{named}>" + ("" if tag in ("img", "br") else f"{markup(props.get('children'))}</{tag}>")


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
    config = "config: {displaylogo: false, showSendToCloud: false, responsive: true}"
    call = f"Plotly.newPlot(document.currentScript.previousSibling, {{...{text}, {config}}})"
    return f'<div class="figure"></div><script>{call}</script>'


def report(analysis: Analysis) -> str:
    view, clusters = View(analysis), analysis.clustering.fit.groups
    described = analysis.clustering.profiles(clusters[: PROFILED - 1] + clusters[PROFILED - 1 :][-1:])
    more = (
        messages.hint(f"{len(described)} of {len(clusters):,} groups are described.")
        if len(clusters) > PROFILED
        else None
    )
    settings = [
        [key, listed(value, 30) if isinstance(value, list | tuple) else value]
        for key, value in links.resolved(analysis).items()
        if key != "data"
    ]
    checked = None
    if analysis.settings.evidence == "1":
        checked = evidence.PANEL.draw(view)
    elif conclusion := evidence.unasked(view):
        checked = Content(evidence.sentence(conclusion))
    sections = {
        "": map.panel().draw(view),
        "Clusters": results.sizes(view),
        "Markers": markers.dot_plot(analysis, [profile.cluster for profile in described], clickable=False),
        "What sets each apart": Content(bottom=[cards.cards(analysis, described, editable=False), more]),
        "Are they real?": checked,
        "Clusters against features": cards.effects(analysis, described),
        "Against the known labels": results.truth(view),
        "What was done to the data": results.notes(view),
        "Settings": Content(bottom=rows.table(["Setting", "Value"], settings, "Settings")),
    }
    css = "".join((ASSETS / f"{name}.css").read_text("utf-8") for name in ("theme", "layout", "parts"))
    body = "".join(
        f'<section class="panel">{f"<h2>{title}</h2>" * bool(title)}{markup(content.top)}'
        f"{_plot(content.figure, zoomable=not title) if content.figure else ''}{markup(content.bottom)}</section>"
        for title, content in sections.items()
        if content
    )
    labels = (ASSETS / "labels.js").read_text("utf-8")
    title = escape(f"Clusters in {analysis.data.source.title}")
    return (
        '<!DOCTYPE html><html lang="en"><head><meta charset="utf-8">'
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{title}</title>'
        f"<style>{css}{STYLE}</style><script>{get_plotlyjs()}</script></head>"
        f"<body><script>{labels}</script><main><h1>{title}</h1>{body}</main>{_pictures(analysis)}</body></html>"
    )
