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
from clusterdeck.compute.evaluate.tallies import ALL, Tally
from clusterdeck.compute.wording import percent

STACKED = 8  # categories with a colour each
EVERYONE = "#7c8698"
HOVER = {"hovertemplate": "%{hovertext}<extra></extra>"}

Group = int | str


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


def _stacked(tally: Tally, groups: list[Group]) -> list[dict[str, Any]]:
    shares = tally.shares.loc[groups]
    if tally.kind == "category":  # those that matter most to the clusters on show
        shares = shares.loc[:, shares.columns.isin(shares.max().nlargest(STACKED).index)]
    shades = [SHADES[round(i)] for i in np.linspace(0, len(SHADES) - 1, shares.shape[1])]
    parts = [
        (plain(level, 22), values, shade)
        for (level, values), shade in zip(shares.items(), shades, strict=True)
    ]
    if (others := 1 - shares.sum(axis=1, min_count=1)).max() > 1e-9:
        parts.append(("Others", others.clip(lower=0), "var(--border)"))
    return [
        _bars(
            values,
            name,
            marker={"color": shade, "line": {"color": SURFACE, "width": 1}},
            text=[percent(share) if share >= 0.1 else "" for share in values],
            textposition="inside",
            insidetextanchor="middle",
            textangle=0,
        )
        for name, values, shade in parts
    ]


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
        return chart([bars], x, y), f"The share of each cluster that is {tally.counted}."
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
