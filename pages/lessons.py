"""Lessons: the gallery, and the algorithms to step through."""

from functools import partial

from dash import html

from clusterdeck.components import web
from clusterdeck.components.frame import lesson
from clusterdeck.components.page import Content, Page, Panel, View, if_ready
from clusterdeck.components.widgets import messages, thumbnails
from clusterdeck.compute.analysis import maps
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.engine import config
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.settings.query import Query
from clusterdeck.compute.teaching import lessons
from clusterdeck.compute.teaching.lessons import Lesson
from clusterdeck.compute.wording import counted

ANIMATIONS = {
    "DBSCAN grows clusters": "data=stretched&method=dbscan&dbscan.eps=0.4&dbscan.min_samples=9",
    "Merges build a tree": "data=eleven-points&method=hierarchical&hierarchical.k=1",
    "k-means moves its centres": "data=stretched&method=kmeans&kmeans.k=3",
    "EM fits its ovals": "data=stretched&method=gmm&gmm.k=3",
}


def picture(view: View, query: Query) -> html.Img | html.Span:
    analysis = Analysis(Settings.of(query))

    def draw() -> html.Img:
        shown = if_ready(partial(maps.draw, analysis)) or maps.draw(analysis, "pca")
        return thumbnails.image(shown.even, analysis.clustering.fit.labels)

    try:
        image = view.soon(draw)
        return thumbnails.blank() if image is None else image
    except Problem:  # the step itself will say why
        return thumbnails.blank("")


def gallery(view: View) -> Content:
    from clusterdeck.pages import PAGES  # which lists this page too

    tiles: list = []
    mistakes, present = [], view.analysis.settings.present == "1"
    for name, found in lessons.all_lessons().items():
        if isinstance(found, Lesson) and not (problem := lesson.mistake(name, found, PAGES)):
            parts = [
                picture(view, found.steps[0].query(True)),
                html.Strong(f"{len(tiles) + 1}. {found.title}"),
                html.Span(found.about, className="aside"),
                html.Span(counted(len(found.steps), "step"), className="hint length"),
            ]
            tiles.append(messages.link(parts, lesson.address(name, found, 1, present=present), "thumbnail"))
            if missing := lesson.missing_data(name, found):
                mistakes.append(Note(str(missing), warning=True))
        else:
            mistakes.append(Note(str(found if isinstance(found, Problem) else problem), warning=True))
    said = "Arrow keys or a clicker reveal and step."
    # Strangers are not told the server's paths.
    where = lessons.own_folder() if web.local_only() else "the folder that the server names as it starts"
    said += f" Add your own as a TOML file in {where}."
    mistakes += [
        Note(f"{file} replaces the built-in lesson of that name.") for file in lessons.replacements()
    ]
    credit = "The small data sets follow Varada Kolhatkar's clustering lectures (UBC CPSC 330)."
    return Content(
        [messages.hint(said), *messages.notes(mistakes)],
        bottom=[html.Div(tiles, className="thumbnails gallery"), messages.hint(credit)],
    )


def animations(view: View) -> Content:
    present = "&present=1" * (view.analysis.settings.present == "1")
    tiles = [
        messages.link(
            [picture(view, Query.parse(search)), html.Strong(title)], f"/steps?{search}{present}", "thumbnail"
        )
        for title, search in ANIMATIONS.items()
    ]
    own = [
        messages.action("Draw your own data", "sketch", "plain") if config.current().takes_uploads else None,
        messages.button("Step through the current data", {}, "plain", "/steps"),
    ]
    return Content(
        bottom=[html.Div(tiles, className="thumbnails gallery"), html.Div(own, className="row wrap")]
    )


PAGE = Page(
    "/lessons",
    "Lessons",
    lambda analysis: [],
    (
        Panel("gallery", "Lessons", gallery, "wide"),
        Panel("walks", "Step through an algorithm", animations, "wide"),
    ),
    {"Data and distance": (), "Map options": ()},
    clusters=False,
)
