"""The evidence panel: is there any cluster at all, and does each one survive resampling?"""

from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.page import Content, Panel, View
from clusterdeck.components.widgets import messages, rows, thumbnails
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.evaluate.evidence.null import MOST_ROWS, Verdict
from clusterdeck.compute.evaluate.evidence.stability import DISSOLVED, STABLE, Stability
from clusterdeck.compute.spaces.pca import principal_components
from clusterdeck.compute.spaces.space import seeded_rows
from clusterdeck.compute.wording import amount, score

LISTED = 30


def _verdict(analysis: Analysis, verdict: Verdict) -> list[Any]:
    pca = principal_components(analysis.data.preparation)
    real = pca.scores[seeded_rows(len(pca.scores), MOST_ROWS), :2]
    both = [
        np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
        for points in (real, (verdict.example - pca.middle) @ pca.axes[:2].T)
    ]
    tiles = [
        html.Div(
            [thumbnails.image(points, np.zeros(len(points), int), np.vstack(both)), html.Strong(title)],
            className="thumbnail",
        )
        for points, title in zip(both, ("Your data (PCA)", "Matched data with no clusters"), strict=True)
    ]
    measured = None
    if verdict.nulls.size:
        others = f"{amount(verdict.nulls.min())} to {amount(verdict.nulls.max())} in {len(verdict.nulls)} matched sets"
        measured = messages.hint(f"{verdict.statistic}: {amount(verdict.real)} here, against {others}.")
    said = html.P(verdict.text, className=f"verdict {verdict.answer}")
    return [
        said,
        html.Div(tiles, className="thumbnails two"),
        measured,
        *(messages.hint(note.text) for note in verdict.notes),
    ]


def _stability(analysis: Analysis, found: Stability) -> list[Any]:
    if not found.clusters.size:
        return [messages.hint("There are no clusters to test.")]
    body = [
        [
            rows.chip(analysis, c),
            rows.bar(c, value, 1),
            score(value),
            "stable" if value >= STABLE else "doubtful" if value > DISSOLVED else "dissolves",
        ]
        for c, value in enumerate(found.clusters[:LISTED].tolist())
    ]
    method = (
        f"Overlap (Jaccard) with the best match in {found.runs} refits on {found.share:.0%} of the rows. "
        f"From {STABLE} it is stable; at {DISSOLVED} it dissolves."
    )
    method += f" The {LISTED} largest are listed." * (len(found.clusters) > LISTED)
    method += " The UMAP embedding was not refitted, which flatters these figures." * (
        analysis.spaces.kind == "umap"
    )
    offers = [
        messages.button("Colour the map by stability", {"color": "stability"}, data_scroll="panel-map"),
        messages.button("Look at the members", {}, path="/clusters", data_scroll="panel-cards"),
    ]
    caution = html.P(
        "Stable is not the same as useful: a method can cut one group in the same place every time."
    )
    table = rows.table(["Cluster", "Stability", "Value", "Reading"], body, "Stability", "sizes")
    return [table, messages.hint(method), caution, html.Div(offers, className="row wrap")]


def _draw(view: View) -> Content:
    analysis = view.analysis
    if analysis.settings.evidence != "1":
        said = html.Span(
            "Every method draws clusters, even on pure noise. Two checks can tell the difference."
        )
        return Content(
            html.Div(
                [said, messages.button("Check the evidence", {"evidence": 1}, "plain")], className="note"
            )
        )
    verdict, found = (
        view.soon(lambda: analysis.clustering.verdict),
        view.soon(lambda: analysis.clustering.stability),
    )
    waiting: list[Any] = [messages.failure(problem, True) for problem in view.missed][:1] or [
        messages.hint("Checking…")
    ]
    given = [
        messages.hint(
            "These labels were given, so there is no refit to test. Pin them, and compare a method's."
        )
    ]
    unrefitted = waiting if analysis.clustering.method.fitted else given
    halves = [
        html.Div(
            [html.H3("Is there any cluster at all?"), *(_verdict(analysis, verdict) if verdict else waiting)]
        ),
        html.Div(
            [
                html.H3("Does each cluster survive resampling?"),
                *(_stability(analysis, found) if found else unrefitted),
            ]
        ),
    ]
    return Content(bottom=html.Div(halves, className="evidence"))


PANEL = Panel("evidence", "Evidence", _draw, "wide")
