"""Panels that sum up any clustering, on Explore and in the report."""

import numpy as np
import pandas as pd
from dash import html

from clusterdeck.components.charts.figures import axis, grid, heatmap, plain, ticks
from clusterdeck.components.page import Content, View
from clusterdeck.components.panels import map
from clusterdeck.components.widgets import messages, rows, thumbnails
from clusterdeck.compute.analysis import data_notes, selection
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.wording import percent, readable, score

CROSSED = 11  # clusters and known labels that are set against each other; the rest are pooled


def sizes(view: View) -> Content | None:
    analysis, fit = view.analysis, view.analysis.clustering.fit
    clusters, pager = rows.paged(analysis, list(range(fit.clusters)))
    every = [*fit.sizes.tolist(), fit.noise]  # so that -1 finds the noise
    counts, largest = [(c, every[c]) for c in clusters + [-1] * bool(fit.noise)], max(every)
    body = [
        [
            rows.chip(analysis, c),
            rows.bar(c, size, largest),
            rows.count(f"{size:,}", c),
            percent(size / len(fit.labels)),
        ]
        for c, size in counts
    ]
    method = analysis.clustering.method
    links = [
        messages.button("Describe and name them", {}, path="/clusters", data_scroll="panel-cards"),
        messages.button(f"Tune {method.title}", {}, path=method.page) if method.page else None,
    ]
    return Content(
        html.Div(links, className="row wrap"),
        bottom=[
            rows.table(["Cluster", "Size", "Rows", "Share"], body, "Cluster sizes", "sizes whole"),
            pager,
        ],
    )


def _cells_rows(counts: pd.DataFrame, levels: list[str]) -> list[list[dict | None]]:
    """For each cell of the known labels' table, what selects its rows. Pooled cells have nothing."""
    clusters = {c: c for c in range(CROSSED)} | {CROSSED + 1: -1}
    known = dict(enumerate(levels)) | {len(levels) + 1: ""}
    return [
        [
            selection.of(clusters[y], known=known[x]) if n and y in clusters and x in known else None
            for x, n in row.items()
        ]
        for y, row in zip(counts.index, counts.to_dict("records"), strict=True)
    ]


def truth(view: View) -> Content | None:
    analysis = view.analysis
    if not analysis.data.roles.truth:
        return None
    found, labels = analysis.clustering.truth_scores, analysis.clustering.fit.labels
    known = analysis.data.column(analysis.data.roles.truth)
    shown = known[(labels >= 0) & (labels < CROSSED)]  # among many labels, those of the clusters on show
    common = (shown if known.nunique() > CROSSED else known).value_counts().index[:CROSSED].sort_values()
    columns = np.where(known.isna(), len(common) + 1, common.get_indexer(known) % (len(common) + 1))
    counts = pd.crosstab(np.where(labels < 0, CROSSED + 1, np.minimum(labels, CROSSED)), columns)
    # Each known label stands under the cluster that holds most of it, so that agreement is a diagonal.
    lead = counts.drop(index=CROSSED + 1, errors="ignore")
    counts = counts[lead.idxmax().sort_values(kind="stable").index] if len(lead) else counts
    across = [*(plain(readable(level), 16) for level in common), "Others", "No label"]
    down = [*(plain(analysis.names.given.get(c, c), 16) for c in range(CROSSED)), "Others", "Noise"]
    font = {"size": 15 if view.analysis.settings.present == "1" else 10}
    numbers = {"texttemplate": "%{z}", "textfont": font} if counts.shape[1] <= 12 else {}
    cells = heatmap(
        np.where(counts > 0, counts, np.nan),
        "%{z} rows",
        zmin=0,
        zmax=int(counts.iloc[:CROSSED, :CROSSED].max(axis=None)),
        **numbers,
    )
    cells["meta"] = {"set": _cells_rows(counts, [readable(level) for level in common])}
    x = axis(
        plain(analysis.data.roles.truth),
        tickangle=-45 * (len("".join(across[:-2])) > 24),
        tickfont={"size": font["size"] + 1},
        **ticks([across[i] for i in counts.columns]),
    )
    y = axis("Cluster", autorange="reversed", **ticks([down[i] for i in counts.index]))
    said: list = [html.Strong(f"ARI {score(found['ari'])}")]
    if analysis.clustering.fit.noise:
        said.append(
            html.Span(f" with noise as one group · {score(found['ari_clustered'])} on clustered rows")
        )
    return Content(
        html.P(said),
        grid(cells, x, y),
        messages.hint("ARI is 1 for the same grouping and near 0 for chance."),
    )


def notes(view: View) -> Content | None:
    analysis = view.analysis
    data = data_notes.every(analysis.data)
    ordered = [*data, *(note for note in analysis.notes if note not in data)]
    shown = messages.notes(note for note in ordered if not note.warning)
    return Content(bottom=shown) if shown else None


def suggestions(view: View) -> Content:
    analysis = view.analysis
    found, (shown, _) = analysis.clustering.suggestions, map.current(view)
    tiles = [
        thumbnails.result(
            view,
            shown.even,
            one.changes,
            METHODS[one.method].title,
            lambda other, one=one: [thumbnails.outcome(other.clustering.plain), one.reason],
        )
        for one in found
    ]
    return Content(bottom=html.Div(tiles, className="thumbnails four"))
