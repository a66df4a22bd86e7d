"""Computing ahead whatever the examples, the lessons and given links will ask for."""

import math
from collections.abc import Callable, Sequence

from clusterdeck.components.frame import lesson
from clusterdeck.components.page import SPARE_SECONDS, Page, View
from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data.builtin import BUILTINS
from clusterdeck.compute.engine import steps
from clusterdeck.compute.jobs import precompile
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.teaching import lessons


def _visit(pages: Sequence[Page], link: str, spare_seconds: float) -> None:
    page = next((page for page in pages if page.path == lessons.page_of(link)), pages[0])
    view = View(page.narrow(Analysis(Settings.of(links.query_of(link)))), spare_seconds=spare_seconds)
    step = lesson.current(view.analysis, page)
    for panel in page.panels if page.path != "/data" else ():
        if not step or step.shows(panel.name):
            panel.draw(view)
    if step:
        step.filled()


def warm(pages: Sequence[Page], given: list[str], report: Callable[[str], None]) -> None:
    """Goes on past a mistake, and raises all of them at the end."""
    wanted, mistakes = {f"Link {number}": [link] for number, link in enumerate(given, 1)}, []
    for name, found in lessons.all_lessons().items():
        if isinstance(found, Problem):
            mistakes.append(str(found))
        elif problem := lesson.mistake(name, found, pages):
            mistakes.append(str(problem))
        else:
            for number in range(1, len(found.steps) + 1):
                wanted[f"{name}, step {number}"] = [
                    lesson.address(name, found, number, shown) for shown in (False, True)
                ]
    wanted |= {name: [f"/?data={name}"] for name in BUILTINS}
    wanted["digits"] = [page.path for page in pages if page.listed]
    report("Compiling (slow only on the first run)")
    precompile.for_fits()
    precompile.for_maps()
    for title, addresses in wanted.items():
        report(title)
        try:
            with steps.storing():
                for address in addresses:
                    # An example gets its verdict at any cost; a link to a large table might take hours.
                    _visit(pages, address, math.inf if title in BUILTINS else SPARE_SECONDS)
        except Problem as problem:
            mistakes.append(f"{title}: {problem}")
    if mistakes:
        raise Problem("\n".join(mistakes))
