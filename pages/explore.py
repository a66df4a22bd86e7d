"""Explore: any method on any data, on the map."""

import numpy as np
import pandas as pd
from dash import html

from components import map, messages, rows
from components.figures import ACCENT, SURFACE, axis, chart, plain
from components.page import Content, Page, Panel, View
from compute.analysis import Analysis, as_text

LISTED = 12
CROSSED = 20


def controls(analysis: Analysis) -> list[str]:
    return [
        "data",
        "method",
        *(setting.key for setting in analysis.method.settings[:2]),
        "space",
        "map",
        "color",
    ]


def sizes(view: View) -> Content | None:
    analysis, fit = view.analysis, view.analysis.fit
    counts = [*enumerate(fit.sizes[:LISTED].tolist()), *([(-1, fit.noise)] if fit.noise else [])]
    largest = max(size for _, size in counts)
    body = [
        [
            rows.chip(analysis, c),
            rows.bar(c, size, largest),
            f"{size:,}",
            messages.percent(size / len(fit.labels)),
        ]
        for c, size in counts
    ]
    more = (
        messages.hint(f"And {fit.clusters - LISTED:,} smaller clusters.") if fit.clusters > LISTED else None
    )
    link = messages.button(f"Tune {analysis.method.title} →", {}, "link", analysis.method.page)
    return Content(
        bottom=[rows.table(["Cluster", "Size", "Rows", "Share"], body, "Cluster sizes", "sizes"), more, link]
    )


def truth(view: View) -> Content | None:
    analysis = view.analysis
    if not analysis.roles.truth:
        return None
    found, labels = analysis.truth_scores, analysis.fit.labels
    known = analysis.column(analysis.roles.truth)
    common = known.value_counts().index[:CROSSED].sort_values()
    columns = np.where(known.isna(), len(common) + 1, common.get_indexer(known) % (len(common) + 1))
    counts = pd.crosstab(np.where(labels < 0, CROSSED + 1, np.minimum(labels, CROSSED)), columns)
    # Each known label stands under the cluster that holds most of it, so that agreement is a diagonal.
    lead = counts.drop(index=CROSSED + 1, errors="ignore")
    counts = counts[lead.idxmax().sort_values(kind="stable").index] if len(lead) else counts
    across = [*(plain(as_text(level), 14) for level in common), "Others", "No label"]
    down = [*(plain(analysis.names.get(c, c), 14) for c in range(CROSSED)), "Others", "Noise"]
    cells = {
        "type": "heatmap",
        "z": [[int(count) or None for count in row] for row in counts.to_numpy()],
        "zmin": 0,
        "colorscale": [[0, SURFACE], [1, ACCENT]],
        "showscale": False,
        "texttemplate": "%{z}" if counts.shape[1] <= 12 else "",
        "textfont": {"size": 10},
        "hovertemplate": "%{z} rows<extra></extra>",
        "hoverongaps": False,
    }

    def ticks(names: list[str], used: pd.Index) -> dict:
        return {"tickvals": list(range(len(used))), "ticktext": [names[i] for i in used], "showgrid": False}

    x = axis(plain(analysis.roles.truth), **ticks(across, counts.columns))
    y = axis("Cluster", autorange="reversed", **ticks(down, counts.index))
    said: list = [html.Strong(f"ARI {messages.score(found['ari'])}")]
    if analysis.fit.noise:
        said.append(
            html.Span(
                f" with noise as one group · {messages.score(found['ari_clustered'])} on clustered rows"
            )
        )
    return Content(
        html.P(said),
        chart([cells], x, y),
        messages.hint("ARI is 1 for the same grouping and near 0 for chance."),
    )


def notes(view: View) -> Content | None:
    shown = messages.notes(note for note in view.analysis.notes if not note.warning)
    return Content(bottom=shown) if shown else None


PAGE = Page(
    "/",
    "Explore",
    controls,
    (
        map.panel(),
        rows.row_panel("side"),
        rows.selection_panel("side"),
        Panel("truth", "Against the known labels", truth, "side", "short"),
        Panel("sizes", "Clusters", sizes, "side"),
        Panel("notes", "What was done to the data", notes, "wide"),
    ),
    wide_side=False,
)
