"""A result as a notebook shows it. It is plain HTML in the notebook's own colours, so it also shows on GitHub."""

from html import escape

from clusterdeck.components.charts.figures import colour
from clusterdeck.components.export.markup import markup
from clusterdeck.components.page import View
from clusterdeck.components.panels import evidence
from clusterdeck.components.panels.map import headline, source_line
from clusterdeck.components.widgets import thumbnails
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.export.profiles import abridged, apart
from clusterdeck.compute.wording import counted, percent, score

LISTED = 12
CELL = "text-align: left; padding: 4px 8px; font-size: 13px"


def _cells(tag: str, *texts: str) -> str:
    return "<tr>" + "".join(f'<{tag} style="{CELL}">{text}</{tag}>' for text in texts) + "</tr>"


def _chip(cluster: int, name: str) -> str:
    return f'<span style="color: {colour(cluster)}">●</span>&nbsp;{escape(name).replace(" ", "&nbsp;")}'


def overview(analysis: Analysis) -> str:
    fit, truth = analysis.clustering.fit, analysis.data.roles.truth
    # UMAP could take a minute that nobody asked for.
    shown = maps.without_umap(analysis)
    rows = [
        _cells(
            "td",
            _chip(p.cluster, analysis.names.of(p.cluster)),
            f"{p.size:,}&nbsp;({escape(percent(p.size / len(fit.labels)))})",
            escape(apart(p)),
        )
        for p in analysis.clustering.profiles(abridged(fit.groups, LISTED))
    ]
    said = [source_line(analysis, shown)]
    said += [f"ARI {score(analysis.clustering.truth_scores['ari'])} against {truth}"] if truth else []
    said += [f"{LISTED} of {len(fit.groups):,} groups are listed"] if len(fit.groups) > LISTED else []
    notes = analysis.notes
    warnings = "".join(f"<p>⚠ {escape(note.text)}</p>" for note in notes if note.warning)
    rest = [f"<li>{escape(note.text)}</li>" for note in notes if not note.warning]
    view = View(analysis)
    conclusion = evidence.unasked(view)
    return (
        f"<div>{markup([headline(view, analysis), conclusion and evidence.sentence(conclusion)])}{warnings}"
        '<div style="display: flex; flex-wrap: wrap; gap: 12px; align-items: start">'
        f'<div style="flex: 0 1 340px">{markup(thumbnails.image(shown.even, fit.labels))}</div>'
        f'<div style="flex: 1 1 420px"><table style="table-layout: auto; margin: 0">'
        f"{_cells('th', 'Cluster', 'Rows', 'What sets it apart')}{''.join(rows)}</table></div></div>"
        f"<p><small>{escape(' · '.join(said))}</small></p>"
        + f"<details><summary>{counted(len(rest), 'note')}</summary><ul>{''.join(rest)}</ul></details>"
        * bool(rest)
        + "</div>"
    )
