"""A control for any setting, made from its declaration."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from dash import dcc, html

from clusterdeck.components.frame.options import choices, shown_value, slider_stops
from clusterdeck.components.page import DATA_SETTINGS, MAP_SETTINGS, Page, if_ready
from clusterdeck.components.widgets.messages import action, attributes, button, segments
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import SETTINGS
from clusterdeck.compute.engine import config
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.declarations import Setting

IN_SIGHT = 10  # the most controls that a page shows unfolded
MOST_TICKED = 200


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
    values = {key: shown_value(analysis, key) for key in places.values() if key}
    for place, key in places.items():
        filled[f"control-{place}"] = {
            "children": key and _control(SETTINGS[key], values[key], analysis, errors.get(key))
        }
    return filled, values


def _other_data() -> html.Div:
    """The browser asks for the recent work itself, since visitors share drawings."""
    recent = None if config.current().embedded else action("Recent", "recent", "link")
    upload = action("Upload a file", "upload", "link") if config.current().takes_uploads else None
    return html.Div([recent, upload], className="row")


def _help(setting: Setting, value: Any, analysis: Analysis) -> str:
    """Where the choice was made for the user, it says what was chosen."""
    if setting.key == "method":
        method, suggested = analysis.clustering.method, analysis.clustering.suggested
        return f"{method.title}. {suggested.reason}" if suggested else method.about
    if setting.key == "scale" and value == "auto":
        return f"Chosen for these columns: {setting.worded(analysis.data.scale)}."
    return setting.help


def _menu(setting: Setting, value: Any, labels: Mapping[str, str]) -> dcc.Dropdown:
    if setting.key.startswith("read.") and value and value not in labels:  # a link can name any encoding
        labels = {value: value, **labels}
    listing: Any = [{"label": label, "value": name} for name, label in labels.items()]
    return dcc.Dropdown(
        listing,
        value,
        id={"setting": setting.key},
        multi=setting.kind == "list",
        clearable=False,
        searchable=len(labels) > 8,
        placeholder="",
        maxHeight=340,
    )


def _typed(setting: Setting, value: Any, stops: Sequence[float]) -> html.Div:
    """A field, after a slider if there are `stops`."""
    key = setting.key
    unset = "all rows" if key == "sample" else "" if key == "row" else "auto"
    text = "" if value is None else f"{value:.10g}" if isinstance(value, float) else str(value)
    field = dcc.Input(
        text, "text", id=f"input-{key}", placeholder=unset, autoComplete="off", className="typed"
    )
    if not stops:
        return html.Div([field], className="row")
    at = int(np.abs(np.array(stops) - (value or 0)).argmin())
    slider = dcc.Input(at, "range", id=f"slider-{key}", min=0, max=len(stops) - 1, step=1)
    named = [html.Span(setting.label, className="unseen"), slider]
    label = html.Label(named, className="slider", **attributes(data_stops=json.dumps(stops)))
    return html.Div([label, field], className="row")


def _control(setting: Setting, value: Any, analysis: Analysis, error: Problem | None) -> html.Div:
    key, help = setting.key, if_ready(lambda: _help(setting, value, analysis)) or setting.help
    target = f"input-{key}"
    extra: Any = None
    if setting.kind == "choice" and sum(len(label) + 4 for label in setting.choices.values()) <= 45:
        field: Any = segments(key, setting.choices, value, setting.label, id=target)
    elif (labels := choices(analysis, setting)) is not None:
        if setting.kind == "list" and len(labels) > MOST_TICKED:
            labels, value, help = {}, None, "Too many to list: use the Data page."
        field, target = _menu(setting, value, labels), json.dumps({"setting": key}, separators=(",", ":"))
        extra = _other_data() if key == "data" else None
    else:
        field = _typed(setting, value, if_ready(lambda: slider_stops(analysis, setting)) or ())
        if setting.default is None and key in analysis.settings.given:
            extra = button("Reset", {key: None}, "link", aria_label=f"Reset {setting.label}")
        elif setting.default is None and analysis.settings[key] is None and value is not None:
            extra = html.Span("auto", className="tag")
    said = html.P(str(error), className="error", role="alert") if error else html.P(help, className="hint")
    heading = html.Div([html.Label(setting.label, htmlFor=target), extra], className="heading")
    return html.Div([heading, field, said], className="control", **attributes(data_key=key))
