"""The controls that edit clusters, and the line that says they were edited."""

import json
from collections.abc import Mapping
from typing import Any

from dash import html

from clusterdeck.components.widgets import messages, rows
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import OF_THE_FIT
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.wording import counted

PARTS = range(2, 7)


def _button(analysis: Analysis, label: str, kind: str) -> html.Button:
    return messages.action(
        label, "edit", data_edit=json.dumps({"kind": kind}), data_of=analysis.clustering.call.key
    )


def _menu(
    analysis: Analysis, prompt: str, name: str, groups: Mapping[str, list[tuple[str, dict[str, Any]]]]
) -> html.Select:
    """A menu whose choice is an edit, with its options under headings."""
    items = [
        html.Optgroup([html.Option(text, value=json.dumps(edit)) for text, edit in options], label=heading)
        for heading, options in groups.items()
        if options
    ]
    first = html.Option(prompt, value="", hidden=True)
    return html.Select(
        [first, *items],
        className="edit",
        **messages.attributes(data_of=analysis.clustering.call.key, aria_label=name),
    )


def _clusters(analysis: Analysis) -> dict[int, str]:
    return {
        cluster: rows.numbered(analysis.names.of, cluster)
        for cluster in range(min(analysis.clustering.plain.clusters, rows.OFFERED))
    }


def of_cluster(analysis: Analysis, cluster: int, size: int) -> Any:
    """What can be done to one cluster of so many rows, or to the noise."""
    fit = analysis.clustering.plain
    if cluster < 0:
        return _button(analysis, "Give to the nearest clusters", "assign") if fit.clusters else None
    others = [
        (text, {"kind": "merge", "clusters": [cluster, c]})
        for c, text in _clusters(analysis).items()
        if c != cluster
    ]
    parts = [(f"{n} parts", {"kind": "split", "clusters": [cluster], "parts": n}) for n in PARTS if n <= size]
    return _menu(
        analysis,
        "Split or merge…",
        f"Split or merge cluster {cluster}",
        {"Split into": parts, "Merge with": others},
    )


def of_selection(analysis: Analysis) -> html.Select | None:
    # A method's page may number its clusters otherwise than the edits do.
    if analysis.settings.lesson or (analysis.clustering.unedited and analysis.settings.edits):
        return None
    apart: list[tuple[str, dict[str, Any]]] = [
        ("A new cluster", {"kind": "move"}),
        ("Noise", {"kind": "move", "clusters": [-1]}),
    ]
    clusters = [
        (text, {"kind": "move", "clusters": [cluster]}) for cluster, text in _clusters(analysis).items()
    ]
    return _menu(analysis, "Move to…", "Move the selected rows", {"Apart": apart, "Into": clusters})


def state(analysis: Analysis) -> html.Div | None:
    """Above a map: that its clusters were edited, with Undo; or that this page shows them as fitted."""
    clustering = analysis.clustering
    if not (named := clustering.named_edits) or not named.done:
        return None
    count = counted(len(named.done), "edit")
    if clustering.unedited and clustering.as_edited:
        text = f"This page shows the fit itself, without your {count}."
        return html.Div(
            [html.Span(text), messages.button("Show the edited clusters", {}, path="/clusters")],
            className="note",
        )
    if not clustering.edits:
        return None
    text = f"Edited: {named.done[-1]}." if len(named.done) == 1 else f"{count}; the last {named.done[-1]}."
    return html.Div(
        [html.Span(text, title="; ".join(named.done)), _button(analysis, "Undo", "undo")],
        className="note edited",
    )


def before_refit(analysis: Analysis) -> dict[str, Any] | None:
    """What the browser asks before a change of one of `keys`, or a visit to one of `pages`, sets edits aside."""
    clustering = analysis.clustering
    if (
        not (named := clustering.named_edits)
        or not named.done
        or not (clustering.edits or clustering.as_edited)
    ):
        return None
    return {
        "keys": OF_THE_FIT,
        "pages": [method.page for method in METHODS.values() if method is not clustering.method],
        "question": (
            f"This fits the clusters again, which sets your {counted(len(named.done), 'edit')} aside. "
            "You can go back to this result at any time, and names follow their rows. Go on?"
        ),
    }
