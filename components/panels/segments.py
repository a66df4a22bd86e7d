"""The segment table: a row for each cluster, with its size, outcomes, shares of totals and averages."""

from collections import Counter
from dataclasses import dataclass
from textwrap import shorten
from typing import Any

import numpy as np
from dash import html

from clusterdeck.components.page import Content
from clusterdeck.components.widgets import messages, pictures, rows
from clusterdeck.compute.analysis.segments import Segments, figure
from clusterdeck.compute.evaluate.tallies import ALL, Group, Tally
from clusterdeck.compute.wording import percent

SPELT_OUT = 4  # an outcome with up to this many categories gets a column for each
SHADES = (0.25, 0.7)  # standard deviations from all rows' mean, from which a cell is tinted
TIMES = (1.25, 2)  # the same for a share of a total, against the share of rows
EXAMPLES = 10  # pictures
FEW = 3  # columns, up to which there is room for a bar of the size
MARKS = "¹²³⁴"  # of the survey questions that are spelt out under the table


@dataclass(frozen=True)
class _Column:
    name: str  # of the source column
    under: str
    cells: list[html.Td]


def _cell(text: Any, steps: int = 0, sign: float = 0, title: str | None = None, kind: str = "") -> html.Td:
    tint = f"{'above' if sign > 0 else 'below'}{steps}" if steps else ""
    return html.Td(text, className=f"{kind} {tint}".strip() or None, title=title)


def _against_all(value: float, overall: float, spread: float) -> tuple[int, float]:
    """How many steps of tint a value gets, and its gap to all rows in standard deviations."""
    gap = (value - overall) / spread if spread and not np.isnan(value) else 0
    return sum(abs(gap) >= shade for shade in SHADES), gap


def _rates(values: Any, groups: list[Group], tally: Tally) -> list[html.Td]:
    spread = np.sqrt(values[ALL] * (1 - values[ALL]))
    return [
        _cell(
            figure(values[g], True),
            *_against_all(values[g], values[ALL], spread),
            f"Of {tally.known[g]:,} rows",
        )
        for g in groups
    ]


def _summed_up(tally: Tally, groups: list[Group], outcome: bool) -> list[_Column]:
    """One column of the table for a tally; or, for an outcome with few categories, one for each."""
    name, column = tally.column.name, tally.column
    if tally.kind == "rate":
        return [_Column(name, f"% {tally.counted}", _rates(tally.means, groups, tally))]
    if tally.kind == "category" and outcome and 0 < tally.shares.shape[1] <= SPELT_OUT:
        return [
            _Column(name, f"% {level}", _rates(values, groups, tally))
            for level, values in tally.shares.items()
        ]
    if tally.kind == "category":
        tops = {
            group: [
                html.Span(values[0][0][:80], title=values[0][0][:300]),
                html.Small(f"({percent(values[0][1])})"),
            ]
            for group, values in tally.commonest.items()
            if group in groups
        }
        cells = [_cell(tops.get(group, "–"), kind="value") for group in groups]
        return [_Column(name, "most common", cells)]
    cells = []
    for group in groups:
        mean, median = tally.means[group], tally.quantiles.at[group, 0.5]
        middle = f"“{column.answer_near(median)}”" if column.answers else figure(median, False)
        text = f"{mean:.1f}" if column.answers and tally.known[group] else figure(mean, False, tally.spread)
        title = f"Median {middle}, of {tally.known[group]:,} rows" if tally.known[group] else None
        cells.append(_cell(text, *_against_all(mean, tally.means[ALL], tally.spread), title))
    codes = [code for _, code in column.answers]
    return [_Column(name, f"rating, {min(codes):g}–{max(codes):g}" if codes else "average", cells)]


def _total(tally: Tally, groups: list[Group], segments: Segments) -> _Column:
    cells = []
    for group in groups:
        times = max(tally.totals[group] * segments.sizes[ALL] / segments.sizes[group], 1e-9)
        steps = sum(max(times, 1 / times) >= shade for shade in TIMES)
        cells.append(_cell(figure(tally.totals[group], True), steps, times - 1))
    return _Column(tally.column.name, "share of total", cells)


def _heading(column: _Column, first: bool, mark: str, chosen: str | None, clickable: bool) -> html.Th:
    label: Any = html.Span(rows.breakable(column.name), className="name")
    if clickable:
        pressed = str(column.name == chosen).lower()
        changes = {"distribution": column.name}
        label = messages.button(
            label, changes, "link", data_scroll="panel-distribution", aria_pressed=pressed
        )
    under = html.Span(column.under + mark, className="under")
    return html.Th([label, under], title=column.name, className="first-of" if first else None, scope="col")


def _scales(tallies: list[Tally]) -> list[str]:
    scales = dict.fromkeys(tally.column.answers for tally in tallies if tally.kind == "number")
    ends = dict.fromkeys((scale[0], scale[-1]) for scale in scales if scale)
    return [f"Ratings run from {a:g} “{low}” to {b:g} “{high}”." for (low, a), (high, b) in list(ends)[:3]]


def _about(segments: Segments, groups: list[Group], roomy: bool) -> tuple[str, list[html.Td]] | None:
    """A heading and cells that say what each cluster is in its content's own terms, or else draw its size."""
    analysis, (heading, facts) = segments.analysis, segments.facts
    clusters = [int(group) for group in groups[:-1]]
    if analysis.data.table.pictures:
        heading, cells = "Examples", []
        for cluster in clusters:
            shown = analysis.data.prepared.rows[
                pictures.evenly(pictures.middle_to_edge(analysis, cluster), EXAMPLES)
            ]
            cells.append(_cell([pictures.thumbnail(analysis, row) for row in shown.tolist()], kind="words"))
    elif heading:
        cells = [_cell(facts.get(c, ""), title=facts.get(c), kind="words") for c in clusters]
    elif roomy:
        largest = segments.sizes.drop(ALL).max()
        heading = "Size"
        cells = [_cell(rows.bar(c, segments.sizes[c], largest), kind="words bar") for c in clusters]
    else:
        return None
    return heading, [*cells, html.Td()]


def _key(segments: Segments, questions: dict[str, str], clickable: bool) -> html.P | None:
    shown = segments.outcomes + segments.columns + segments.totals
    said = [
        "Orange is above all rows, and blue below." * any(tally.kind != "category" for tally in shown),
        "Click a heading for its distribution." * bool(clickable and shown),
        *(
            f"{mark}\N{NO-BREAK SPACE}{shorten(question, 160, placeholder='…')}"
            for question, mark in questions.items()
        ),
        *_scales(shown),
        segments.gaps,
    ]
    return messages.hint(" ".join(filter(None, said))) if any(said) else None


def table(segments: Segments, clusters: list[int], clickable: bool = True) -> Content:
    """For these clusters, and for all rows."""
    analysis, sizes = segments.analysis, segments.sizes
    groups: list[Group] = [*clusters, ALL]
    parts = {
        "Outcomes": [c for tally in segments.outcomes for c in _summed_up(tally, groups, True)],
        "Totals": [_total(tally, groups, segments) for tally in segments.totals],
        "Profile": [c for tally in segments.columns for c in _summed_up(tally, groups, False)],
    }
    every = [column for columns in parts.values() for column in columns]
    asked = {column.name: analysis.data.table.columns[column.name].question for column in every}
    questions = dict(zip(filter(None, dict.fromkeys(asked.values())), MARKS, strict=False))
    about = _about(segments, groups, len(every) <= FEW)

    head = [html.Th(text, scope="col") for text in ("Cluster", "Rows", "Share")]
    head += [html.Th(about[0], className="words", scope="col")] if about else []
    bands: list[Any] = [html.Td(colSpan=len(head))]
    for title, columns in parts.items():
        bands += [html.Th(title, colSpan=len(columns), className="first-of")] * bool(columns)
        head += [
            _heading(c, not i, questions.get(asked[c.name], ""), analysis.settings.distribution, clickable)
            for i, c in enumerate(columns)
        ]
    body = []
    for i, group in enumerate(groups):
        name = segments.name(group)
        cells = [
            html.Th(name if group == ALL else rows.chip(analysis, int(group)), title=name, scope="row"),
            html.Td(f"{sizes[group]:,}" if group == ALL else rows.count(f"{sizes[group]:,}", int(group))),
            html.Td(percent(sizes[group] / sizes[ALL])),
            about[1][i] if about else None,
        ]
        body.append(html.Tr(cells + [column.cells[i] for column in every]))
    banded = html.Tr(bands, className="bands") if segments.outcomes else None
    grid = html.Table(
        [html.Thead([banded, html.Tr(head)]), html.Tbody(body[:-1]), html.Tfoot(body[-1])],
        className="segmented",
    )
    leader = segments.leader
    return Content(
        None if leader is None else sentence(segments, leader),
        bottom=[rows.scrolling(grid, "Segments"), _key(segments, questions, clickable)],
    )


def order_menu(segments: Segments) -> html.Select | None:
    """Its headings open distributions, so the table is sorted from a menu."""
    if not segments.sortable or segments.analysis.clustering.fit.clusters < 3:
        return None
    options: dict[str, dict[str, Any]] = {"Largest first": {"segments.sort": None}}
    # A block of questions shares its start, and two options with one text would be one option.
    starts = Counter(name[:60] for name in segments.sortable)
    for name in segments.sortable:
        options[f"Highest {name if starts[name[:60]] > 1 else name[:60]} first"] = {"segments.sort": name}
    asked = segments.analysis.settings.segment_sort
    current = next((text for text, one in options.items() if one["segments.sort"] == asked), "Largest first")
    return messages.select("Order of the clusters", options, current)


def sentence(segments: Segments, cluster: int) -> html.P:
    return html.P([html.Strong(f"{segments.name(cluster)}: "), f"{segments.sentence(cluster)}."])
