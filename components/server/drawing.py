"""Drawing a page for one address. Only the parts that differ from what the browser shows are sent."""

import base64
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from cachetools import TTLCache
from pydantic import BaseModel, Field

from clusterdeck.components import web
from clusterdeck.components.charts import colouring, thinning
from clusterdeck.components.export import exports
from clusterdeck.components.frame import controls, knock_on, lesson, shell
from clusterdeck.components.page import Page, Stopped, View, if_ready
from clusterdeck.components.panels.editing import before_refit
from clusterdeck.components.server.slots import hashed, panel_slots
from clusterdeck.compute.analysis import links, rereading, selection, subsets
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data import uploads
from clusterdeck.compute.engine import config, store
from clusterdeck.compute.engine.steps import Call, Pending
from clusterdeck.compute.export.listed import restated
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.problem import Changes, Problem
from clusterdeck.compute.saved import editing
from clusterdeck.compute.settings.common import FRAMING
from clusterdeck.compute.settings.query import Query
from clusterdeck.compute.teaching import lessons
from clusterdeck.compute.wording import listed

# These pages explain how a method came to its clusters, which no edit is part of.
OF_THE_FIT_ITSELF = {"/steps", *(method.page for method in METHODS.values() if method.page)}


class Request(BaseModel):
    """What a browser sends. Like the address itself, none of it is trusted."""

    number: int = 0
    path: str = "/"
    search: str = Field("", max_length=200_000)
    # An earlier reading of the file, which the settings still refer to.
    read_as: str = Field("", max_length=2000)
    frame: str | None = None  # the page whose frame it has
    have: dict[str, str] = {}  # a hash for each part that it shows
    stopped: dict[str, tuple[str, str, str, Changes]] = {}
    umap: str = ""
    export: str = ""  # the extension of a file that it is waiting for
    edit: editing.Wanted | None = None  # one that it is waiting for
    idle: bool = False  # it has rested at this address, so work that nobody asked for may start


# A class opens the same few links at once, so finished drawings are kept for a while.
_recent: TTLCache = TTLCache(
    60_000_000, 600, getsizeof=lambda drawn: sum(len(text) for _, text in drawn["slots"].values())
)
_recent_lock = threading.Lock()


def _clear_recent() -> None:
    with _recent_lock:
        _recent.clear()


store.also_clear.append(_clear_recent)


def draw(page: Page, request: Request, submit: Callable[[Call], None]) -> dict[str, Any]:
    have = request.have if request.frame == page.path else {}
    query = links.on_page(Query.parse(request.search), page.path)
    reread = if_ready(partial(_reread, query, request.read_as)) if request.read_as else None
    query, lost = reread or (query, "")
    framing = {key: texts for key, texts in query.texts().items() if key in FRAMING}
    query = query.changed(dict.fromkeys(FRAMING))
    settings, mistakes = Settings.sifted(query)
    # Only a thinned map follows the zoom, so that all others are shared however each visitor has zoomed.
    zoom = framing.get("zoom", [])
    if zoom and not if_ready(lambda: len(Analysis(settings).data.table.frame) > thinning.EVERY_ROW):
        zoom = []
    # Nothing that differs between visitors may be missing from this key.
    key: tuple = page.path, query, tuple(zoom), request.export, *web.own_uploads()
    # A deleted upload and an edited lesson take effect at once.
    upload = if_ready(lambda: uploads.find(settings.data))
    key += (request.edit is None, upload, *lessons.stamps(lessons.own_folder()))
    key += (if_ready(lambda: uploads.find(settings.new or "")),)
    with _recent_lock:
        drawn = _recent.get(key)
    if not drawn or (request.idle and drawn["extras"]):
        stopped = {job: Stopped(*problem) for job, problem in request.stopped.items()}
        view = View(Analysis(settings), stopped=stopped, umap_on_screen=request.umap, submit=submit)
        view.unhurried, view.zooms = request.idle, _zooms(zoom)
        if config.current().shared:  # a visitor may have only one worker, which their next fit needs
            view.spare_seconds = 0
        if if_ready(lambda: colouring.of_another_fit(view.analysis)):
            query, view.analysis = query.changed({"color": None}), view.analysis.changed({"color": None})
        drawn = _draw(page, request, view, have, mistakes) | {"search": str(query)}
        # No ticket holds such a job: it queues behind all others, and lapses unless the browser asks again.
        if request.idle and view.extras and not view.jobs:
            with suppress(Problem):
                submit(view.extras[0])
        if not (view.jobs or view.stopped or view.errors or request.export or request.edit):
            with _recent_lock, suppress(ValueError):  # raised for one that is too large
                _recent[key] = drawn
        if upload and not uploads.find(upload.id):  # deleted during the drawing
            store.clear_memory()
    changed = {name: part for name, part in drawn["slots"].items() if have.get(name) != part[0]}
    framed = {key: str(Query.parse(drawn[key]).changed(framing)) for key in ("search", "pinned") if framing}
    return drawn | framed | {"number": request.number, "slots": changed, "lost": lost}


def _zooms(texts: list[str]) -> dict[str, np.ndarray]:
    """(lows, highs) of each flat map, from the setting `zoom`. What does not fit is passed over."""
    found = {}
    for panel, ends in dict(text.partition(":")[::2] for text in texts).items():
        with suppress(ValueError):
            box = np.sort(np.array(ends.split(","), float).reshape(2, 2)).T
            if (np.abs(box) < 1e300).all() and (box[0] < box[1]).all():
                found[panel] = box
    return found


def _reread(query: Query, read_as: str) -> tuple[Query, str]:
    """The settings carried over from an earlier reading, and what they lost on the way."""
    query, lost = rereading.reread(Query.parse(read_as), query)
    return query, f"What does not fit this reading was cleared: {listed(lost)}." if lost else ""


def narrow(page: Page, view: View) -> None:
    """Give the view the analysis that this page shows."""
    given = view.analysis = Analysis(view.analysis.settings, unedited=page.path in OF_THE_FIT_ITSELF)
    view.analysis = if_ready(lambda: page.narrow(given)) or given
    # A first candidate could not be narrowed as the final one will be.
    if (
        view.analysis is given
        and given.settings.method == "auto"
        and page.clusters
        and not given.settings.edits
    ):
        view.analysis = _soonest(view)


def _draw(
    page: Page, request: Request, view: View, have: dict[str, str], mistakes: dict[str, Problem]
) -> dict[str, Any]:
    """`mistakes` are the address's bad settings, which the analysis leaves out."""
    narrow(page, view)
    analysis = view.analysis
    step = lesson.current(analysis, page)
    view.selection = if_ready(lambda: page.highlight(analysis))
    try:
        view.selection = selection.rows(analysis) if view.selection is None else view.selection
    except Pending:
        pass
    except Problem as problem:  # any but the selection's own is told by the panels
        mistakes = mistakes | {"select": problem} if problem.setting == "select" else mistakes

    slots: dict[str, Any] = {}
    for panel in page.panels:
        wanted = not step or step.shows(panel.name)
        slots |= panel_slots(panel if wanted else replace(panel, draw=lambda view: None), view, have)
    errors = {problem.setting: problem for problem in view.errors if problem.setting} | mistakes
    settings, values = controls.slots(
        page, step.controls if step else page.controls(analysis), analysis, errors
    )
    slots["lesson"] = {"children": lesson.bar(view, page)}
    slots |= settings | shell.slots(view, [problem for key, problem in mistakes.items() if key not in values])

    return {
        "frame": page.path,
        "title": " · ".join(
            filter(None, [page.title, if_ready(lambda: analysis.data.source.title), "Clusterdeck"])
        ),
        "read": if_ready(lambda: analysis.data.table) is not None,
        "pinned": str(if_ready(lambda: links.pinned(analysis)) or analysis.settings.query),
        "slots": {name: hashed(props) for name, props in slots.items()},
        "values": values,
        "kept": if_ready(lambda: knock_on.kept(analysis)) or {},
        "suggested": if_ready(lambda: _suggested(analysis)),
        "method": if_ready(lambda: _carried(analysis, page)),
        "selection": None
        if view.selection is None
        else base64.b64encode(subsets.to_bits(view.selection)).decode(),
        "stopped": [job for job in view.stopped if job in view.asked],  # an export is always tried afresh
        "export": _errand(view, partial(_export, view, request.export)) if request.export else None,
        "edit": _errand(view, partial(_edit, view, request.edit, page)) if request.edit else None,
        "refit": if_ready(lambda: before_refit(analysis)),
        "jobs": view.jobs,
        "extras": bool(view.extras),
    }


def _soonest(view: View) -> Analysis:
    """The best suggestion or, while the ranking is on its way, the first candidate."""
    provisional = Analysis(
        view.analysis.settings, provisional=True, unedited=view.analysis.clustering.unedited
    )
    with suppress(Problem):  # the panels will tell it
        if (
            view.soon(lambda: view.analysis.clustering.suggested) is None
            and view.soon(lambda: provisional.clustering.suggested) is not None
        ):
            return provisional
    return view.analysis


def _suggested(analysis: Analysis) -> dict[str, Any] | None:
    return (
        {"page": analysis.clustering.method.page, "changes": analysis.clustering.suggested.changes}
        if analysis.clustering.suggested
        else None
    )


def _carried(analysis: Analysis, page: Page) -> dict[str, str] | None:
    """The method on show, if it came with the address and is not the page's own."""
    own = not page.clusters or page.path == analysis.clustering.method.page
    return None if own else {"name": analysis.settings.method, "title": analysis.clustering.method.title}


def _errand(view: View, work: Callable[[], dict[str, Any]]) -> dict[str, Any] | None:
    """What the browser is waiting for, or why it failed, or None while a job is on it."""
    try:
        return work()
    except Pending as pending:
        stopped = view.wait_for(pending)
        return {"failed": str(stopped)} if stopped else None
    except Problem as problem:
        return {"failed": str(problem)}


def _export(view: View, extension: str) -> dict[str, Any]:
    """Where to fetch the file."""
    name, _ = exports.download(asked := restated(view.analysis, view.selection, extension), extension)
    return {"name": name, "path": f"api/export/{extension[1:]}", "search": str(asked.settings.query)}


def _edit(view: View, wanted: editing.Wanted, page: Page) -> dict[str, Any]:
    """Where the edited result is."""
    changes, done = editing.edit(Analysis(view.analysis.settings), wanted, view.selection)
    return {"changes": changes, "done": done, "path": "/" if page.path in OF_THE_FIT_ITSELF else page.path}
