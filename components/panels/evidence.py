"""The verdict on a result, and the panel with its evidence: the data's gaps, and each cluster's stability."""

from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.page import Content, Panel, View, if_ready
from clusterdeck.components.widgets import messages, rows, thumbnails
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.evaluate.evidence.conclusion import Conclusion
from clusterdeck.compute.evaluate.evidence.null import MOST_ROWS, Verdict
from clusterdeck.compute.evaluate.evidence.stability import DISSOLVED, STABLE, Stability
from clusterdeck.compute.spaces.pca import principal_components
from clusterdeck.compute.wording import amount, score


def unasked(view: View) -> Conclusion | None:
    """The verdict, if it was asked for or is cheap, and is there. A lesson gives its own answers."""
    analysis = view.analysis
    if analysis.settings.lesson or analysis.clustering.provisional:
        return None
    found = analysis.clustering.evidence
    if analysis.settings.evidence == "1":
        return if_ready(lambda: found.conclusion)  # the panel starts its jobs
    return view.unasked(lambda: found.conclusion, found.seconds_left)


def button(view: View) -> html.Button:
    """Leads to the panel. It keeps its size when the verdict replaces its question, so the map stays put."""
    found = unasked(view)
    return messages.button(
        found.label if found else "Are they real?",
        {"evidence": 1},
        f"small judged {found.kind if found else 'unknown'}",
        data_scroll="panel-evidence",
        title=found and f"{found.text} Click for the evidence.",
    )


def sentence(found: Conclusion) -> html.P:
    return html.P([html.Strong(f"{found.label}:"), f" {found.reason}."], className=f"verdict {found.kind}")


def _gaps(analysis: Analysis, verdict: Verdict) -> list[Any]:
    if not verdict.example.size:
        return [html.P(verdict.text)]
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
        for points, title in zip(both, ("Your data (PCA)", "Matched data with no gaps"), strict=True)
    ]
    measured = None
    if verdict.nulls.size:
        others = f"{amount(verdict.nulls.min())} to {amount(verdict.nulls.max())} in {len(verdict.nulls)} matched sets"
        measured = messages.hint(f"{verdict.statistic}: {amount(verdict.real)} here, against {others}.")
    return [
        html.P(verdict.text),
        html.Div(tiles, className="thumbnails two"),
        measured,
        *(messages.hint(note.text) for note in verdict.notes),
    ]


def _stability(analysis: Analysis, found: Stability, apart: np.ndarray | None, most: int) -> list[Any]:
    """`apart` says which clusters a gap sets apart, once that is known."""
    if not found.clusters.size:
        return [messages.hint("There are no clusters to test.")]
    unmeasured = analysis.data.metric == "precomputed"
    clusters, pager = rows.paged(analysis, list(range(len(found.clusters))), most)
    body = [
        [
            rows.chip(analysis, c),
            rows.bar(c, value, 1),
            score(value),
            "stable" if value >= STABLE else "doubtful" if value > DISSOLVED else "dissolves",
            "–" if unmeasured else "…" if apart is None else "yes" if apart[c] else "no",
        ]
        for c, value in zip(clusters, found.clusters[clusters].tolist(), strict=True)
    ]
    method = (
        f"Overlap (Jaccard) with the best match in {found.runs} refits on {found.share:.0%} of the rows. "
        f"From {STABLE} it is stable; at {DISSOLVED} it dissolves."
    )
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
    table = rows.table(
        ["Cluster", "Stability", "Value", "Reading", "Set apart"], body, "Stability", "sizes whole"
    )
    return [table, pager, messages.hint(method), caution, html.Div(offers, className="row wrap")]


def draw(view: View, most: int = rows.CLUSTERS) -> Content:
    """With `most` clusters on a page."""
    analysis = view.analysis
    if analysis.settings.evidence != "1":
        said = html.Span(
            "Every method draws clusters, even on pure noise. A few checks can tell the difference."
        )
        return Content(
            html.Div(
                [said, messages.button("Check the evidence", {"evidence": 1}, "plain")], className="note"
            )
        )
    verdict = view.soon(lambda: analysis.clustering.verdict)
    found = view.soon(lambda: analysis.clustering.stability)
    # Both read the two checks above, so a job for them sooner would hold a worker only to wait.
    checked = verdict and (found or not analysis.clustering.refittable)
    apart = view.soon(analysis.clustering.evidence.borders.get) if checked else None
    conclusion = None if apart is None else analysis.clustering.evidence.conclusion
    waiting: Any = messages.failure(view.missed[0], True) if view.missed else messages.hint("Checking…")
    given = (
        "These labels were given or edited, so there is no refit to test. Pin them, and compare a method's."
    )
    unrefitted = waiting if analysis.clustering.refittable else messages.hint(given)
    halves = [
        html.Div([html.H3("Has the data any gaps?"), *(_gaps(analysis, verdict) if verdict else [waiting])]),
        html.Div(
            [
                html.H3("Does each cluster survive resampling?"),
                *(_stability(analysis, found, apart, most) if found else [unrefitted]),
            ]
        ),
    ]
    return Content(conclusion and sentence(conclusion), bottom=html.Div(halves, className="evidence"))


PANEL = Panel("evidence", "Evidence", draw, "wide")
