"""Buttons that change settings, notes, and failures."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from dash import html

from clusterdeck.compute.analysis.settings import SETTINGS
from clusterdeck.compute.problem import Changes, Note, Problem


def attributes(**named: Any) -> dict[str, Any]:
    """data_x=1 becomes data-x, and aria_y likewise; None is left out."""
    return {name.replace("_", "-"): value for name, value in named.items() if value is not None}


def button(
    label: Any, changes: Mapping[str, Any], kind: str = "small", path: str | None = None, **more: Any
) -> html.Button:
    """Changes settings, and with `path` the page. A value of None clears a setting."""
    return html.Button(
        label, className=kind, **attributes(data_set=json.dumps(changes), data_path=path, **more)
    )


def segments(key: str, labels: Mapping[str, str], current: Any, name: str, **more: Any) -> html.Div:
    """One choice among a few, all in sight."""
    options = [
        button(label, {key: value}, "", aria_pressed=str(value == current).lower())
        for value, label in labels.items()
    ]
    return html.Div(options, className="segments", role="group", **attributes(aria_label=name, **more))


def link(label: Any, address: str, kind: str, **more: Any) -> html.Button:
    """Goes to a whole address, keeping no setting."""
    return html.Button(label, className=kind, **attributes(data_address=address, **more))


def action(label: Any, name: str, kind: str = "small", **more: Any) -> html.Button:
    """Runs one of the browser's `deck.actions`."""
    return html.Button(label, className=kind, **attributes(data_action=name, **more))


def hint(*text: Any) -> html.P:
    return html.P(list(text), className="hint")


def note(item: Note) -> html.Div:
    offer = button(item.action, item.fix) if item.action else None
    return html.Div([html.Span(item.text), offer], className="note warning" if item.warning else "note")


def notes(items: Iterable[Note]) -> list[html.Div]:
    return [note(item) for item in items]


def retry_note(text: str) -> html.Div:
    return html.Div([html.Span(text), action("Retry", "retry")], className="note warning")


def _fix_label(fix: Changes) -> str:
    (key, value), *more = fix.items()
    if more:
        return "Do that"
    return (
        f"Reset “{SETTINGS[key].label}”"
        if value is None
        else f"Set “{SETTINGS[key].label}” to {SETTINGS[key].worded(value)}"
    )


def failure(problem: Problem, retry: bool = False) -> html.Div:
    """A problem, with the buttons that may mend it. With `retry`, trying again is one."""
    of_the_table = problem.setting.startswith("read.") or problem.setting in ("features", "text")
    offers = [
        action("Retry", "retry", "primary") if retry and not of_the_table else None,
        button(_fix_label(problem.fix), problem.fix, "plain") if problem.fix else None,
    ]
    if of_the_table:
        offers.append(button("Change it on the Data page", {}, "plain to-data", "/data"))
    return html.Div(
        [html.Strong(problem.what), html.P(problem.remedy), html.Div(offers, className="row")],
        className="failure",
        role="alert",
    )


def select(label: str, options: Mapping[str, Mapping[str, Any]], current: str) -> html.Select:
    """A light menu of changes, for tables that have one in each row."""
    items = [
        html.Option(text, value=json.dumps(changes), selected=text == current)
        for text, changes in options.items()
    ]
    return html.Select(items, key=f"{label}{current}", **attributes(data_changes="", aria_label=label))
