"""A lasso on a thinned map. The browser lacks most of its rows, so the server says which are inside."""

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat

from clusterdeck.components.page import Page, View
from clusterdeck.components.server.drawing import narrow
from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.query import Query


class Lasso(BaseModel):
    """What a browser sends."""

    path: str
    search: str = Field(max_length=200_000)
    panel: str
    map: str  # the key of the one that it was drawn on
    outline: list[tuple[FiniteFloat, FiniteFloat]] = Field(min_length=3, max_length=1000)
    hidden: list[str] = Field([], max_length=100)  # entries of the legend


def lassoed(page: Page, lasso: Lasso) -> np.ndarray:
    """The source rows inside it. The panel is drawn again, since it alone knows its map and its legend."""
    settings, _ = Settings.sifted(links.on_page(Query.parse(lasso.search), page.path))
    view = View(Analysis(settings), spare_seconds=0)
    narrow(page, view)
    for panel in page.panels:
        if panel.name == lasso.panel:
            panel.draw(view)
    whole = view.thinned.get(lasso.panel)
    if not whole or whole.shown.key != lasso.map or whole.shown.points.shape[1] != 2:
        raise Problem("The map has changed since that lasso.", "Draw it again.")
    return whole.lassoed(np.array(lasso.outline), lasso.hidden)
