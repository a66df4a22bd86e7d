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
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.analysis.settings import SETTINGS
from clusterdeck.compute.data import sources
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.data.orders import rollup
from clusterdeck.compute.engine import config
from clusterdeck.compute.features import images, sentences
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.declarations import Setting

IN_SIGHT = 10  # the most controls that a page shows unfolded
MOST_OPTIONS, MOST_TICKED = 3000, 200

# What `auto` came to, for settings that are not a method's own.
_RESOLVED: dict[str, Callable[[Analysis], Any]] = {
    "method": lambda a: a.settings.method,
    "features": lambda a: list(a.data.roles.features),
    "log": lambda a: list(a.data.roles.log),
    "truth": lambda a: a.data.roles.truth,
    "outcomes": lambda a: list(a.data.roles.outcomes),
    "segments.columns": lambda a: [tally.column.name for tally in Segments(a).columns],
    "segments.totals": lambda a: [tally.column.name for tally in Segments(a).totals],
    "rowname": lambda a: a.data.roles.name,
    "text": lambda a: a.data.roles.text,
    "vectors": lambda a: a.data.roles.vectors,
    "encoder": lambda a: a.data.content and a.data.content.settings.get("encoder"),
    "per": lambda a: a.settings.per or "",
    "scale": lambda a: a.data.asked_scale,
    "counts": lambda a: a.data.content.settings.get("counts", "no") if a.data.content else "no",
    "metric": lambda a: a.data.metric,
    "space": lambda a: a.spaces.kind,
    "pca.components": lambda a: a.spaces.components if a.spaces.kind == "pca" else None,
    "neighbours": lambda a: a.spaces.neighbours,
    "map": lambda a: a.spaces.map_kind,
    "map.x": lambda a: a.settings.map_x or "",
    "map.y": lambda a: a.settings.map_y or "",
    "map.dims": lambda a: str(a.spaces.map_dims),
    "read.header": lambda a: {True: "yes", False: "no", None: None}[a.data.table.how.header],
}


def _data_sets(analysis: Analysis) -> dict[str, str]:
    own = web.own_uploads()
    options = {upload.id: upload.filename for upload in own} | {name: b.title for name, b in BUILTINS.items()}
    with suppress(Problem):
        return (
            {analysis.settings.data: analysis.data.source.title} | options
            if analysis.settings.data not in options
            else options
        )
    return options


def _columns(analysis: Analysis) -> dict[str, str]:
    return {name: name for name in list(analysis.data.table.columns)[:MOST_OPTIONS]}


def _label_columns(analysis: Analysis) -> dict[str, str]:
    """The likely ones first."""
    columns = [
        column for column in analysis.data.table.columns.values() if column.discrete and column.distinct > 1
    ]
    return {column.name: column.name for column in sorted(columns, key=lambda c: not c.hint)[:MOST_OPTIONS]}


def _number_columns(analysis: Analysis) -> dict[str, str]:
    columns = [column for column in analysis.data.table.columns.values() if column.kind == "number"]
    likely = sorted(columns, key=lambda column: column.hint != "map")[:MOST_OPTIONS]
    return {"": "Auto"} | {column.name: column.name for column in likely}


def _encoders(analysis: Analysis) -> dict[str, str]:
    own = {sentences.MODEL: "Meaning (MiniLM)", sentences.WORDS: "Shared words"}
    if analysis.data.table.pictures:
        own = {images.MODEL: "What they show (DINOv2)", images.PIXELS: "Pixels"}
    return own | {name: name for name in config.current().models if name not in own}


def _colours(analysis: Analysis) -> dict[str, str]:
    own = colouring.choices(analysis)
    return own | {name: name for name in _columns(analysis) if name not in own} | colouring.genes(analysis)


_OPTIONS: dict[str, Callable[[Analysis], dict[str, str]]] = {
    "data": _data_sets,
    "color": _colours,
    **dict.fromkeys(("features", "outcomes", "segments.columns"), _columns),
    "segments.totals": lambda a: {name: name for name in _number_columns(a) if name},
    "vectors": lambda a: {name: name for name in a.data.table.matrices},
    "encoder": _encoders,
    "map.x": _number_columns,
    "map.y": _number_columns,
    "log": lambda a: {name: name for name in a.data.roles.features[:MOST_OPTIONS]},
    "per": lambda a: {"": "Row of the file"} | {name: name for name in rollup.choices(a.data.table)},
    "read.sheet": lambda a: sources.menus(a.data.source)["read.sheet"],
    "read.encoding": lambda a: sources.menus(a.data.source)["read.encoding"],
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


def _of_the_method(analysis: Analysis, setting: Setting) -> Any:
    """What one of the method's own settings came to."""
    clustering = analysis.clustering
    if setting not in clustering.method.settings:
        return None
    if (value := clustering.resolved.get(setting.short)) is not None:
        return value
    shown = clustering.method.shown.get(setting.short)
    replaced = setting.replaces and analysis.settings[setting.replaces] is not None
    unset = analysis.settings[setting.key] is None or replaced
    return shown(clustering.space, clustering.values) if shown and unset else None


def _stops(analysis: Analysis, setting: Setting) -> Sequence[float]:
    """Where its slider stops, if it has one. Any other value can be typed."""
    method = METHODS.get(setting.key.partition(".")[0])
    if not (method and (stops := method.stops.get(setting.short))):
        return setting.stops
    return stops(analysis.clustering.space, {s.short: analysis.settings[s.key] for s in method.settings})


def _shown(analysis: Analysis, key: str) -> Any:
    family, _, short = key.rpartition(".")
    if (own := if_ready(lambda: _of_the_method(analysis, SETTINGS[key]))) is not None:
        return own
    if key in _RESOLVED and (
        analysis.settings[key] is None or key == "method" or SETTINGS[key].kind in ("list", "text")
    ):
        return _if_ready(_RESOLVED[key], analysis)
    if analysis.settings[key] is not None:
        return analysis.settings[key]
    return _if_ready(lambda a: getattr(a.data.table.how, short), analysis) if family == "read" else None


def _other_data() -> html.Div:
    """The browser asks for the recent work itself, since visitors share drawings."""
    recent = None if config.current().embedded else action("Recent", "recent", "link")
    upload = action("Upload a file", "upload", "link") if config.current().takes_uploads else None
    return html.Div([recent, upload], className="row")


def _control(setting: Setting, value: Any, analysis: Analysis, error: Problem | None) -> html.Div:
    key, help = setting.key, setting.help
    target = f"input-{key}"
    extra: Any = None
    if key == "method":
        help = (
            _if_ready(
                lambda a: (
                    f"{a.clustering.method.title}. {a.clustering.suggested.reason}"
                    if a.clustering.suggested
                    else a.clustering.method.about
                ),
                analysis,
            )
            or help
        )
    if key == "scale" and value == "auto":
        help = (
            _if_ready(lambda a: f"Chosen for these columns: {setting.worded(a.data.scale)}.", analysis)
            or help
        )
    if setting.kind == "choice" and sum(len(label) + 4 for label in setting.choices.values()) <= 45:
        field: Any = segments(key, setting.choices, value, setting.label, id=target)
    elif setting.kind == "choice" or key in _OPTIONS or setting.refers_to == "column":
        labels = setting.choices or _if_ready(_OPTIONS.get(key, _label_columns), analysis) or {}
        many = setting.kind == "list"
        if key.startswith("read.") and value and value not in labels:  # a link can name any encoding
            labels = {value: value, **labels}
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
        extra = _other_data() if key == "data" else None
    else:
        unset = "all rows" if key == "sample" else "" if key == "row" else "auto"
        text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
        field = [dcc.Input(text, "text", id=target, placeholder=unset, autoComplete="off", className="typed")]
        if stops := if_ready(lambda: _stops(analysis, setting)):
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
        if setting.default is None and key in analysis.settings.given:
            extra = button("Reset", {key: None}, "link", aria_label=f"Reset {setting.label}")
        elif setting.default is None and analysis.settings[key] is None and value is not None:
            extra = html.Span("auto", className="tag")
    said = html.P(str(error), className="error", role="alert") if error else html.P(help, className="hint")
    heading = html.Div([html.Label(setting.label, htmlFor=target), extra], className="heading")
    return html.Div([heading, field, said], className="control", **attributes(data_key=key))
