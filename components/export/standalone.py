"""Figures outside the app, where no script of ours fills in colours or shows hovered rows."""

import base64
import functools
import re
from typing import Any

import numpy as np
import orjson
import plotly.graph_objects as go

from clusterdeck.components.charts import colouring
from clusterdeck.components.charts.figures import plain
from clusterdeck.components.charts.scatter import scatter
from clusterdeck.components.page import Figure, to_json
from clusterdeck.components.panels.map import source_line
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.engine.config import ROOT


@functools.cache
def _light() -> dict[str, str]:
    return dict(
        re.findall(r"--(\w+): light-dark\((#\w+)", (ROOT / "assets" / "theme.css").read_text("utf-8"))
    )


def in_light_colours(figure: Figure) -> str:
    """As JSON."""
    return re.sub(r'"var\(--(\w+)\)"', lambda token: f'"{_light()[token[1]]}"', to_json(figure))


def _unpacked(value: Any) -> Any:
    if isinstance(value, dict) and "bdata" in value:
        return np.frombuffer(base64.b64decode(value["bdata"]), f"<{value['dtype']}")
    return {key: _unpacked(item) for key, item in value.items()} if isinstance(value, dict) else value


def map_figure(analysis: Analysis) -> go.Figure:
    """A point's `customdata` is the number of its source row."""
    if problem := colouring.unusable(analysis):
        raise problem
    shown = maps.draw(analysis)
    figure = orjson.loads(in_light_colours(scatter(analysis, shown, colouring.chosen(analysis, shown))))
    traces = [_unpacked(trace) for trace in figure["data"]]
    for trace in (trace for trace in traces if "meta" in trace):
        rows = trace["customdata"] = trace.pop("meta")["rows"]
        labels = analysis.clustering.fit.labels[np.searchsorted(analysis.data.prepared.rows, rows)].tolist()
        clusters = {label: plain(analysis.names.of(label)) for label in set(labels)}
        names = analysis.data.row_names(rows)
        trace["text"] = [
            f"{plain(name)}<br>{clusters[label]}" for name, label in zip(names, labels, strict=True)
        ]
        trace["hoverinfo"] = "text"
    title = {"text": plain(source_line(analysis, shown), 200), "font": {"size": 13}}
    layout = figure["layout"] | {
        "title": title,
        "margin": {"t": 40},
        "height": 520,
        "dragmode": "zoom",
        "meta": None,
    }
    return go.Figure(traces, layout)
