"""A panel's part of a drawing: its content, or its wait or failure, by the slot that it goes into."""

import hashlib
import logging
from typing import Any

from dash import html

from clusterdeck.components.frame import shell
from clusterdeck.components.page import Content, Panel, Stopped, View, if_ready, to_json
from clusterdeck.components.widgets import messages
from clusterdeck.compute.engine.steps import Pending
from clusterdeck.compute.problem import Problem

EARLY = "waiting early"


def hashed(props: Any) -> tuple[str, str]:
    """A slot as it is sent: the hash by which the browser says that it has it, and its JSON."""
    text = to_json(props)
    return hashlib.sha1(text.encode()).hexdigest()[:12], text


def panel_slots(panel: Panel, view: View, have: dict[str, str]) -> dict[str, Any]:
    """The one error boundary: a panel waits or fails alone."""
    problem: Problem | None = None
    content = None
    try:
        content = panel.draw(view)
    except Pending as pending:
        problem = view.wait_for(pending)
        if not problem:
            return _waiting(panel, view, have)
    except Problem as raised:
        problem = raised
    except Exception:
        logging.exception("The panel %s failed on %s", panel.name, view.analysis.settings.given.keys())
        problem = Stopped("This panel could not be drawn.", "The server's log has the details.")
    if problem and str(problem) not in map(str, view.errors):  # one cause is told once
        view.errors.append(problem)
        content = Content(html.Div(messages.failure(problem, retry=isinstance(problem, Stopped))))
    state = "gone" if content is None else "ready" if content.figure else "bare"
    return _slots(panel, state, content or Content())


def _waiting(panel: Panel, view: View, have: dict[str, str]) -> dict[str, Any]:
    """The old picture stays, dimmed. With none but an early one, the panel shows what it can already."""
    old = have.get(shell.slot(panel, "top"))
    early = have.get(shell.slot(panel)) == hashed({"className": shell.panel_class(panel, EARLY)})[0]
    if (early or not old) and (content := if_ready(lambda: panel.meanwhile(view))):
        return _slots(panel, EARLY, content)
    return {shell.slot(panel): {"className": shell.panel_class(panel, "waiting" if old else "fresh")}}


def _slots(panel: Panel, state: str, content: Content) -> dict[str, Any]:
    slots: dict[str, Any] = {
        shell.slot(panel): {"className": shell.panel_class(panel, state)},
        shell.slot(panel, "top"): {"children": content.top},
        shell.slot(panel, "bottom"): {"children": content.bottom},
    }
    return slots | ({f"graph:{panel.name}": content.figure} if panel.plot else {})
