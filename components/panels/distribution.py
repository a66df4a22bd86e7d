"""One column's distribution in each cluster: boxes for a measure, and bars for rates, ratings and categories."""

from typing import Any

import numpy as np
import pandas as pd
from dash import html

from clusterdeck.components.charts.colouring import SHADES
from clusterdeck.components.charts.figures import MUTED, SURFACE, axis, chart, colour, faded, plain, ticks
from clusterdeck.components.page import Content, Figure
from clusterdeck.components.widgets import messages
from clusterdeck.compute.analysis.segments import Segments, figure
from clusterdeck.compute.evaluate.tallies import ALL, COMMONEST, Group, Tally
from clusterdeck.compute.wording import percent

STACKED = 7  # categories with a colour each
LETTERS = 50  # that fit into a whole bar
EVERYONE = "#7c8698"
HOVER = {"hovertemplate": "%{hovertext}<extra></extra>"}


def _colour(group: Group) -> str:
    return EVERYONE if group == ALL else colour(int(group))


def _boxes(tally: Tally, groups: list[Group]) -> list[dict[str, Any]]:
    traces = []
    for place, group in enumerate(groups):
        if tally.known[group]:
            marks = zip(
                ("lowerfence", "q1", "median", "q3", "upperfence"), tally.quantiles.loc[group], strict=True
            )
            look = {"line": {"color": _colour(group), "width": 1.5}, "fillcolor": faded(_colour(group), 0.3)}
            box = {"type": "box", "orientation": "h", "y": [place], "width": 0.6, "hoverinfo": "skip"}
            traces.append(box | look | {mark: [float(value)] for mark, value in marks})
    texts = [
        "Average {}<br>Median {}<br>Middle half {} to {}".format(
            *(
                figure(v, False, tally.spread)
                for v in (tally.means[g], *tally.quantiles.loc[g, [0.5, 0.25, 0.75]])
            )
        )
        for g in groups
    ]
    marker = {"symbol": "diamond", "size": 8, "color": list(map(_colour, groups))}
    means = {"x": tally.means.loc[groups].tolist(), "y": list(range(len(groups))), "hovertext": texts}
    return [*traces, {"type": "scatter", "mode": "markers", "marker": marker} | means | HOVER]


def _bars(values: pd.Series, name: str, **more: Any) -> dict[str, Any]:
    shares = values.fillna(0).tolist()
    texts = [f"{name}: {percent(share)}" for share in shares]
    return {"type": "bar", "orientation": "h", "x": shares, "name": name, "hovertext": texts} | HOVER | more


def _part(shares: pd.Series, name: str, shade: str, texts: list[str]) -> dict[str, Any]:
    marker = {"color": shade, "line": {"color": SURFACE, "width": 1}}
    return _bars(
        shares, name, marker=marker, text=texts, textposition="inside", insidetextanchor="middle", textangle=0
    )


def _stacked(tally: Tally, groups: list[Group]) -> list[dict[str, Any]]:
    shares = tally.shares.loc[groups]
    shades = [SHADES[round(i)] for i in np.linspace(0, len(SHADES) - 1, shares.shape[1])]
    return [
        _part(values, plain(level, 20), shade, [percent(share) if share >= 0.1 else "" for share in values])
        for (level, values), shade in zip(shares.items(), shades, strict=True)
    ]


def _commonest(tally: Tally, groups: list[Group]) -> list[dict[str, Any]]:
    """For more categories than colours: each group's own commonest, named in their bars."""
    traces = []
    for rank in range(COMMONEST):
        found = [[*tally.commonest.get(group, [])[rank:], ("", 0.0)][0] for group in groups]
        texts = [plain(value, int(share * LETTERS)) if share >= 0.1 else "" for value, share in found]
        part = _part(pd.Series([share for _, share in found]), "", SHADES[2 * rank], texts)
        traces.append(
            part | {"hovertext": [f"{plain(value, 80)}: {percent(share)}" for value, share in found]}
        )
    return traces


def _figure(segments: Segments, tally: Tally, groups: list[Group]) -> tuple[Figure, str]:
    y = axis(range=[len(groups) - 0.5, -0.5], **ticks([plain(segments.name(group), 20) for group in groups]))
    if tally.kind == "rate":
        rates = tally.means.loc[groups]
        look = {
            "marker": {"color": list(map(_colour, groups))},
            "textposition": "outside",
            "cliponaxis": False,
        }
        bars = _bars(rates, tally.counted.capitalize(), text=[figure(rate, True) for rate in rates], **look)
        x = axis(tickformat=".0%", range=[0, 1.15 * (rates.fillna(0).max() or 1)])
        return chart([bars], x, y), f"The share of “{tally.counted}” in each cluster."
    if tally.kind == "category" and tally.shares.shape[1] > STACKED:
        drawn = chart(_commonest(tally, groups), axis(tickformat=".0%", range=[0, 1]), y, barmode="stack")
        return drawn, f"The {COMMONEST} most common values in each cluster."
    if tally.shares.shape[1]:
        legend = {
            "traceorder": "normal",
            "font": {"color": MUTED, "size": 11},
            "itemclick": False,
            "itemdoubleclick": False,
        }
        x = axis(tickformat=".0%", range=[0, 1])
        return chart(_stacked(tally, groups), x, y, barmode="stack", showlegend=True, legend=legend), ""
    said = "A box holds the middle half, and its whiskers 90%. The line is the median, and ◆ the average."
    return chart(_boxes(tally, groups), axis(), y), said


def distribution(segments: Segments, clusters: list[int]) -> Content | None:
    """Of the column that the setting `distribution` names, if it names one."""
    if not (name := segments.analysis.settings.distribution):
        return None
    tally = segments.of_column(name, "distribution")
    head = html.Div([html.Strong(name), messages.button("Close", {"distribution": None})], className="row")
    if not tally.known[ALL]:
        return Content([head, messages.hint("It has no value in the clustered rows.")])
    drawn, said = _figure(segments, tally, [*clusters, ALL])
    if gaps := segments.sizes[ALL] - tally.known[ALL]:
        said += f" {gaps:,} with no value {'is' if gaps == 1 else 'are'} left out."
    return Content(head, drawn, messages.hint(said) if said else None)
