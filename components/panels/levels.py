"""Coarse, medium and fine, above the map of a suggested clustering."""

from contextlib import suppress

from dash import html

from clusterdeck.components.page import View
from clusterdeck.components.widgets import messages
from clusterdeck.compute.evaluate.suggest.granularity import LEVELS
from clusterdeck.compute.problem import Problem


def buttons(view: View) -> html.Div | None:
    """One for each level, with its count once that is known. None where the user chose a method."""
    clustering, levels = view.analysis.clustering, None
    if not clustering.suggested:
        return None
    with suppress(Problem):  # choosing one will tell it
        levels = view.soon(lambda: clustering.levels)
    labels, current = {level: level.capitalize() for level in LEVELS}, view.analysis.settings.level
    if levels:
        labels = {level: f"{label} · {levels[level].clusters:,}" for level, label in labels.items()}
        shown = (
            level for level in ("medium", *LEVELS) if levels[level].changes == clustering.suggested.changes
        )
        current = current or next(shown, None)
    return messages.segments("level", labels, current, "How many groups", id="levels")
