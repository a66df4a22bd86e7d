"""A control for any setting, made from its declaration."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from dash import dcc, html

from clusterdeck.components import web
from clusterdeck.components.charts import colouring
from clusterdeck.components.page import DATA_SETTINGS, MAP_SETTINGS, Page, if_ready
from clusterdeck.components.widgets.messages import action, attributes, button, segments
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.query import SETTINGS
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.engine import config
from clusterdeck.compute.methods import dbscan, hierarchical
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring.sweeps import rounded
from clusterdeck.compute.settings.declarations import Setting

IN_SIGHT = 8  # the most controls that a page shows unfolded
MOST_OPTIONS, MOST_TICKED = 3000, 200

# What `auto` came to, for settings that are not a method's own.
_RESOLVED: dict[str, Callable[[Analysis], Any]] = {
    "method": lambda a: a.asked_method,
    "features": lambda a: list(a.roles.features),
    "log": lambda a: list(a.roles.log),
    "truth": lambda a: a.roles.truth,
    "rowname": lambda a: a.roles.name,
    "text": lambda a: a.roles.text,
    "scale": lambda a: a.preparation.scale,
    "metric": lambda a: a.metric,
    "space": lambda a: a.space_kind,
    "pca.components": lambda a: a.components if a.space_kind == "pca" else None,
    "map": lambda a: a.map_kind,
    "map.dims": lambda a: str(a.map_dims),
    "hierarchical.k": lambda a: a.resolved.get("k") or a.fit.clusters,
    "hierarchical.height": lambda a: rounded(hierarchical.cut_height(a.space, a.resolved), 4),
    "dbscan.eps_from": lambda a: a.grid.xs[0],
    "dbscan.eps_to": lambda a: a.grid.xs[-1],
    "dbscan.samples_from": lambda a: a.grid.ys[0],
    "dbscan.samples_to": lambda a: a.grid.ys[-1],
    "read.header": lambda a: {True: "yes", False: "no", None: None}[a.table.how.header],
}


def _whole(low: int, high: int) -> list[float]:
    return list(dbscan.sample_counts(low, max(low, high), 60))


def _radii(analysis: Analysis) -> list[float]:
    low, high = dbscan.eps_range(
        analysis.space, {"eps_from": None, "eps_to": None}, 2, min(30, len(analysis.space))
    )
    return [rounded(eps) for eps in np.geomspace(low / 1.3, high * 1.3, 80)]


def _heights(analysis: Analysis) -> list[float]:
    top = hierarchical.dendrogram(analysis.space, analysis.values["linkage"]).heights[-1]
    return [rounded(height) for height in np.linspace(0, top * 1.02, 81)[1:]]


# Where each slider stops. Any other value can be typed.
_STOPS: dict[str, Callable[[Analysis], Sequence[float]]] = {
    "dbscan.eps": _radii,
    "hierarchical.height": _heights,
    "hdbscan.min_cluster_size": lambda a: _whole(2, len(a.prepared.rows) // 3),
    "gmm.threshold": lambda a: [value / 100 for value in range(30, 101)],
    "gmm.draw": lambda a: [0, 50, 100, 200, 500, 1000, 2000],
    "umap.n_neighbors": lambda a: [2, 3, 5, 10, 15, 20, 30, 50, 100, 200],
    "umap.min_dist": lambda a: [0, 0.05, 0.1, 0.2, 0.3, 0.5, 0.8, 1],
    **dict.fromkeys(
        ("kmeans.k", "gmm.k", "hierarchical.k"), lambda a: _whole(1, min(20, len(a.prepared.rows)))
    ),
    **dict.fromkeys(
        ("dbscan.min_samples", "hdbscan.min_samples"), lambda a: _whole(1, min(32, len(a.prepared.rows)))
    ),
}


def _data_sets(analysis: Analysis) -> dict[str, str]:
    own = web.own_uploads()
    options = {upload.id: upload.filename for upload in own} | {name: b.title for name, b in BUILTINS.items()}
    with suppress(Problem):
        return (
            {analysis["data"]: analysis.source.title} | options
            if analysis["data"] not in options
            else options
        )
    return options


def _columns(analysis: Analysis) -> dict[str, str]:
    return {name: name for name in list(analysis.table.columns)[:MOST_OPTIONS]}


def _colours(analysis: Analysis) -> dict[str, str]:
    own = colouring.choices(analysis)
    return own | {name: name for name in _columns(analysis) if name not in own}


_OPTIONS: dict[str, Callable[[Analysis], dict[str, str]]] = {
    "data": _data_sets,
    "color": _colours,
    "features": _columns,
    "log": lambda a: {name: name for name in a.roles.features[:MOST_OPTIONS]},
    "read.sheet": lambda a: sources.menus(a.source)["read.sheet"],
    "read.encoding": lambda a: sources.menus(a.source)["read.encoding"],
    **dict.fromkeys(("truth", "rowname", "text"), lambda a: {"": "None"} | _columns(a)),
}


def _folded(page: Page) -> dict[str, Sequence[str]]:
    return page.folded | {
        k: v
        for k, v in (("Data and distance", DATA_SETTINGS), ("Map options", MAP_SETTINGS))
        if k not in page.folded
    }


def frame(page: Page) -> html.Aside:
    groups = [
        html.Details(
            [html.Summary(title), *(html.Div(id=f"control-{key}") for key in keys)], id=f"fold-{number}"
        )
        for number, (title, keys) in enumerate(_folded(page).items())
        if keys
    ]
    return html.Aside(
        [*(html.Div(id=f"control-{i}") for i in range(IN_SIGHT)), *groups],
        **attributes(aria_label="Settings"),
    )


def slots(
    page: Page, in_sight: Sequence[str], analysis: Analysis, errors: dict[str, Problem]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The content of each place for a control, and the value that each control shows."""
    places: dict[str, str | None] = {
        str(i): in_sight[i] if i < len(in_sight) else None for i in range(IN_SIGHT)
    }
    filled: dict[str, Any] = {}
    for number, keys in enumerate(_folded(page).values()):
        places |= {key: None if key in in_sight else key for key in keys}
        if any(key in errors and key not in in_sight for key in keys):
            filled[f"fold-{number}"] = {
                "open": True,
                "title": "; ".join(str(errors[k]) for k in keys if k in errors),
            }
    values = {key: _shown(analysis, key) for key in places.values() if key}
    for place, key in places.items():
        filled[f"control-{place}"] = {
            "children": key and _control(SETTINGS[key], values[key], analysis, errors.get(key))
        }
    return filled, values


def _if_ready(value: Callable[[Analysis], Any] | None, analysis: Analysis) -> Any:
    return value and if_ready(lambda: value(analysis))


def _shown(analysis: Analysis, key: str) -> Any:
    family, _, short = key.rpartition(".")
    own = _if_ready(lambda a: a.resolved.get(short) if family == a.method.name else None, analysis)
    if own is not None:
        return own
    if key in _RESOLVED and (
        analysis[key] is None or key == "method" or SETTINGS[key].kind in ("list", "text")
    ):
        return _if_ready(_RESOLVED[key], analysis)
    if analysis[key] is not None:
        return analysis[key]
    return _if_ready(lambda a: getattr(a.table.how, short), analysis) if family == "read" else None


def _control(setting: Setting, value: Any, analysis: Analysis, error: Problem | None) -> html.Div:
    key, help = setting.key, setting.help
    target = f"input-{key}"
    extra: Any = None
    if key == "method":
        help = (
            _if_ready(
                lambda a: f"{a.method.title}. {a.suggested.reason}" if a.suggested else a.method.about,
                analysis,
            )
            or help
        )
    if setting.kind == "choice" and sum(len(label) + 4 for label in setting.choices.values()) <= 45:
        field: Any = segments(key, setting.choices, value, setting.label, id=target)
    elif setting.kind == "choice" or key in _OPTIONS:
        labels = setting.choices or _if_ready(_OPTIONS[key], analysis) or {}
        many = setting.kind == "list"
        if key.startswith("read.") and value and value not in labels:  # a link can name any encoding
            labels = {value: value} | labels
        if many and len(labels) > MOST_TICKED:
            labels, value, help = {}, None, "Too many to list: use the Data page."
        listing: Any = [{"label": label, "value": name} for name, label in labels.items()]
        field = dcc.Dropdown(
            listing,
            value,
            id={"setting": key},
            multi=many,
            clearable=False,
            searchable=len(labels) > 8,
            placeholder="",
            maxHeight=340,
        )
        target = json.dumps({"setting": key}, separators=(",", ":"))
        extra = (
            action("Upload a file", "upload", "link")
            if key == "data" and config.current().takes_uploads
            else None
        )
    else:
        unset = "all rows" if key == "sample" else "" if key == "row" else "auto"
        text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
        field = [dcc.Input(text, "text", id=target, placeholder=unset, autoComplete="off", className="typed")]
        if stops := _if_ready(_STOPS.get(key), analysis):
            at = int(np.abs(np.array(stops) - (value or 0)).argmin())
            slider = dcc.Input(at, "range", id=f"slider-{key}", min=0, max=len(stops) - 1, step=1)
            field.insert(
                0,
                html.Label(
                    [html.Span(setting.label, className="unseen"), slider],
                    className="slider",
                    **attributes(data_stops=json.dumps(stops)),
                ),
            )
        field = html.Div(field, className="row")
        if setting.default is None and key in analysis.query.values:
            extra = button("Reset", {key: None}, "link", aria_label=f"Reset {setting.label}")
        elif setting.default is None and analysis[key] is None and value is not None:
            extra = html.Span("auto", className="tag")
    said = html.P(str(error), className="error", role="alert") if error else html.P(help, className="hint")
    heading = html.Div([html.Label(setting.label, htmlFor=target), extra], className="heading")
    return html.Div([heading, field, said], className="control", **attributes(data_key=key))
