"""A lesson's bar above the page: the question, the answer when it is asked for, and the way on."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dash import html

from clusterdeck.components.page import Page, View
from clusterdeck.components.widgets import messages, rows
from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.engine.steps import Pending
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.teaching import lessons
from clusterdeck.compute.teaching.lessons import Lesson, LessonStep
from clusterdeck.compute.wording import listed

IN_A_ROW = 3  # the most panels that stand side by side


def _lesson(analysis: Analysis) -> Lesson | Problem | None:
    if not (name := analysis.settings.lesson):
        return None
    found = lessons.find(name)
    if isinstance(found, Lesson) and analysis.settings.step > len(found.steps):
        return Problem(f"This lesson has only {len(found.steps)} steps.")
    return found


def current(analysis: Analysis, page: Page) -> LessonStep | None:
    found = _lesson(analysis)
    step = found.steps[analysis.settings.step - 1] if isinstance(found, Lesson) else None
    return step if step and step.path == page.path else None


def mistake(name: str, lesson: Lesson, pages: Sequence[Page]) -> Problem | None:
    """What only the pages can tell about a lesson."""
    panels = {page.path: [panel.name for panel in page.panels] for page in pages}
    for number, step in enumerate(lesson.steps, 1):
        if step.path not in panels:
            return Problem(
                f"{name}, step {number}: there is no page {step.path}.",
                f"The pages are {listed(panels, 20)}.",
            )
        if unknown := set(step.panels or ()) - set(panels[step.path]):
            what = f"{name}, step {number}: {step.path} has no panel {listed(sorted(unknown))}."
            return Problem(what, f"It has {listed(panels[step.path], 20)}.")
    return None


def missing_data(name: str, lesson: Lesson) -> Problem | None:
    """The first step whose data, columns or group this server does not have. The other steps still work."""
    for number, step in enumerate(lesson.steps, 1):
        try:
            with suppress(Pending):  # a large file is not read for this
                for query in step.views().values():
                    analysis = Analysis(Settings.of(query))
                    if analysis.data.roles and step.group is not None:
                        step.members(analysis)
        except Problem as problem:
            return Problem(f"{name}, step {number}: {problem.what}", problem.remedy)
    return None


def address(name: str, lesson: Lesson, number: int, revealed: bool = False, present: bool = False) -> str:
    step = lesson.steps[number - 1]
    place = {
        "lesson": name,
        "step": number,
        "reveal": 1 if revealed else None,
        "present": 1 if present else None,
    }
    return step.query(revealed).changed(place).at(step.path)


def _answer(view: View, page: Page, step: LessonStep, own_address: str) -> html.Div:
    """The answer, for as long as the page shows what it speaks of."""
    shown = view.analysis
    written = Analysis(
        Settings.of(links.on_page(step.query(True), page.path)), unedited=shown.clustering.unedited
    )
    try:
        pictured = view.soon(lambda: step.pictured(shown, page.narrow(written)))
    except Problem:  # the panels say what is wrong with these settings
        pictured = False
    if pictured is False:
        said = html.Span("The settings have changed, so the answer is put away.")
        return html.Div(
            [said, messages.link("Bring it back", own_address, "small")], className="note put-away"
        )
    try:
        answer = view.soon(step.filled) if pictured else None
    except Problem as problem:
        answer = f"Step {shown.settings.step}: {problem}"
    table = rows.table(step.table[0], step.table[1:], "Summary") if step.table else None
    return html.Div([html.P("Working it out…" if answer is None else answer), table], className="answer")


def _staging(step: LessonStep, page: Page) -> str:
    """The classes that fit a step's panels on one screen (assets/room.css). A whole page scrolls as usual."""
    shown = sum(step.shows(panel.name) for panel in page.panels)
    if step.panels is None and shown > 1:
        return ""
    return " staged" + " several" * (shown > 1) + " two-rows" * (shown > IN_A_ROW)


def bar(view: View, page: Page) -> Any:
    analysis = view.analysis
    lesson, number = _lesson(analysis), analysis.settings.step
    if not isinstance(lesson, Lesson):
        return lesson and messages.note(
            Note(str(lesson), "Leave the lesson", {"lesson": None, "step": None}, warning=True)
        )
    step, revealed, present = (
        lesson.steps[number - 1],
        analysis.settings.reveal == "1",
        analysis.settings.present == "1",
    )

    def to(number: int, revealed: bool = False) -> str:
        if not 1 <= number <= len(lesson.steps):
            return "/lessons" + "?present=1" * present
        return address(analysis.settings.lesson or "", lesson, number, revealed, present)

    back, onward = (to(number), to(number + 1)) if revealed else (to(number - 1, True), to(number, True))
    label = "Reveal" if not revealed else "Next →" if number < len(lesson.steps) else "Finish"
    moves = [
        messages.link("← Back", back, "plain", data_move=-1),
        messages.link(label, onward, "primary", data_move=1),
    ]
    # The projector's switch gives up the focus, or the space bar would press it again.
    tools = [
        html.Span(f"{lesson.title} · {number} of {len(lesson.steps)}"),
        messages.button(
            "Leave the projector" if present else "Projector",
            {"present": None if present else 1},
            "link projector",
            data_blur=1,
        ),
        messages.button("Explore from here", {"lesson": None, "step": None, "reveal": None}, "link"),
    ]
    parts = [
        html.Div(tools, className="note"),
        html.P(step.question, className="question"),
        html.Div(moves, className="row moves"),
    ]
    if revealed:
        parts.append(_answer(view, page, step, to(number, True)))
    return html.Div(
        parts,
        className="lesson" + _staging(step, page),
        role="region",
        **messages.attributes(aria_label="Lesson", aria_live="polite"),
    )
