"""A card for each cluster, and the heat map of clusters against features."""

import json
from typing import Any

import numpy as np
from dash import dcc, html

from clusterdeck.components.charts.figures import INK, axis, grid, heatmap, plain, signed, ticks
from clusterdeck.components.page import Content
from clusterdeck.components.panels import editing
from clusterdeck.components.widgets import messages, pictures, rows
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.evaluate.profiles import Profile
from clusterdeck.compute.problem import Note
from clusterdeck.compute.wording import counted, percent, readable

MAPPED = 12  # features in the heat map
SHEET = 24  # pictures on a card


def _members(analysis: Analysis, found: list[int]) -> html.Div:
    caption, buttons = analysis.data.roles.caption, []
    for row in found:
        cell = analysis.data.table.frame[caption].iloc[row] if caption else None
        label = readable(cell)[:200] or rows.title(analysis, row)[:40]
        buttons.append(
            messages.button(pictures.thumbnail(analysis, row, label) or label, {"row": row}, "link content")
        )
    return html.Div(buttons, className="members text" if caption else "members")


def _contact_sheet(analysis: Analysis, cluster: int) -> html.Div:
    return pictures.sheet(analysis, pictures.evenly(pictures.middle_to_edge(analysis, cluster), SHEET))


def _heading(analysis: Analysis, profile: Profile, editable: bool) -> html.Div:
    cluster = profile.cluster
    size = html.Span(
        [
            rows.count(counted(profile.size, "row"), cluster),
            f" · {percent(profile.size / len(analysis.clustering.fit.labels))}",
        ],
        className="aside",
    )
    if not editable or cluster < 0:
        parts: list[Any] = [html.Strong(analysis.names.of(cluster)), size]
    else:
        entries = [entry for entry, owner in analysis.names.anchored.items() if owner == cluster]
        box = dcc.Input(
            analysis.names.given.get(cluster, "") if entries else "",
            "text",
            placeholder=analysis.names.automatic.get(cluster, "Give it a name"),
            maxLength=80,
            className="typed",
        )
        named = messages.attributes(
            data_anchor=analysis.names.anchor(cluster), data_entries=json.dumps(entries)
        )
        label = html.Label(
            [html.Span(f"Name of cluster {cluster}", className="unseen"), box], className="rename", **named
        )
        parts = [html.Strong(f"Cluster {cluster}"), label, size]
    return html.Div(parts, className="row wrap")


def _actions(analysis: Analysis, profile: Profile) -> html.Div:
    inside = rows.inside_button(analysis, str(profile.cluster)) if profile.size > 1 else None
    return html.Div(
        [inside, editing.of_cluster(analysis, profile.cluster, profile.size)], className="row wrap"
    )


def card(analysis: Analysis, profile: Profile, editable: bool = True) -> html.Div:
    traits = [
        [
            [*rows.breakable(trait.column), " (median)" * (trait.average == "median")],
            *trait.sides,
            rows.effect(trait.effect),
        ]
        for trait in profile.traits
    ]
    facts: dict[str, Any] = dict(profile.facts)
    if profile.levels:
        facts["More often"] = [
            html.Div(f"{name} is {readable(level)[:60]}: {percent(own)} here, {percent(rest)} elsewhere")
            for name, level, own, rest in profile.levels
        ]
    if rule := profile.rule:
        facts["Rule"] = [
            str(rule),
            messages.hint(f"Precision {percent(rule.precision)} · recall {percent(rule.recall)}"),
        ]
    members = {"Typical": profile.typical, "Borderline": profile.borderline}
    members = {"Examples": profile.typical} if profile.cluster < 0 else members
    if not analysis.data.roles.images:
        facts |= {name: _members(analysis, found) for name, found in members.items() if found}
    parts = [
        _heading(analysis, profile, editable),
        _actions(analysis, profile) if editable else None,
        _contact_sheet(analysis, profile.cluster) if analysis.data.roles.images else None,
        messages.note(Note(profile.caveat, warning=True)) if profile.caveat else None,
        rows.table(
            ["Average of", "Here", "Elsewhere", "Effect"],
            traits,
            f"What sets {analysis.names.of(profile.cluster)} apart",
        )
        if traits
        else None,
        html.Dl([part for name, fact in facts.items() for part in (html.Dt(name), html.Dd(fact))]),
    ]
    return html.Div(parts, className=f"card {rows.colour_class(profile.cluster)}")


def cards(analysis: Analysis, profiles: list[Profile], editable: bool = True) -> list[Any]:
    said = (
        "Effect is the gap to everyone else in standard deviations (Cohen's d). Precision is the share of a rule's "
        "rows that are in the cluster; recall, the share of the cluster that it finds."
    )
    sheets = (
        f"Each sheet has up to {SHEET} of a cluster's pictures, in even steps from its middle to its edge."
    )
    return [
        html.Div([card(analysis, profile, editable) for profile in profiles], className="cards"),
        messages.hint(sheets) if analysis.data.roles.images else None,
        messages.hint(said) if any(profile.traits or profile.rule for profile in profiles) else None,
    ]


def effects(analysis: Analysis, profiles: list[Profile]) -> Content | None:
    names, matrix = analysis.data.preparation.numeric, np.array([profile.effects for profile in profiles])
    if not matrix.any():
        return None
    # Each cluster's strongest features first, so that none goes unexplained.
    ranked = np.argsort(-np.abs(matrix), axis=1, kind="stable")[:, :MAPPED].T.ravel()
    shown = list(dict.fromkeys(ranked.tolist()))[: max(MAPPED, len(profiles))]
    changes = [[{"only": profile.cluster} for profile in profiles]] * len(shown)
    cells = heatmap(
        matrix[:, shown].T,
        texttemplate="%{z:.1f}",
        textfont={"size": 10, "color": INK},
        **signed(4, "Effect size"),
    )
    labels = [
        plain(analysis.names.given.get(p.cluster, "Noise" if p.cluster < 0 else p.cluster), 14)
        for p in profiles
    ]
    y = axis(autorange="reversed", **ticks([plain(names[i], 22) for i in shown]))
    said = f"The {len(shown)} most telling of {len(names):,} features." if len(names) > len(shown) else None
    figure = grid(cells | {"meta": {"set": changes}}, axis("Cluster", **ticks(labels)), y)
    return Content(figure=figure, bottom=said and messages.hint(said))
