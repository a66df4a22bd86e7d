"""All that is said about a data set: what it was taken for, and what was done to it."""

from clusterdeck.compute.analysis.column_notes import explain
from clusterdeck.compute.analysis.dataset import Dataset
from clusterdeck.compute.analysis.order_notes import on_rolling_up
from clusterdeck.compute.analysis.rating_notes import rated
from clusterdeck.compute.analysis.treatment_notes import treated
from clusterdeck.compute.features import genes_in_rows
from clusterdeck.compute.features.recognition import offers
from clusterdeck.compute.problem import Note
from clusterdeck.compute.wording import counted, listed


def recognised(data: Dataset) -> list[Note]:
    """What kind of data this was taken for, and what else it could be, each with the settings that change it."""
    notes = on_rolling_up(data.table, data.settings) + ([data.content.recognised] if data.content else [])
    notes += [genes_in_rows.RECOGNISED] if data.patterns else []
    return notes + rated(data.ratings, data.ordered) + offers(data.source, data.roles, data.content)


def every(data: Dataset) -> list[Note]:
    """Those, and all that was skipped, converted, left out or imputed."""
    notes = [Note(text) for text in data.table.notes] + recognised(data)
    for reason, rows in data.prepared.left_out.items():
        which = listed(data.row_names(rows[:6])) + ", …" * (len(rows) > 6)
        which = f" ({which})" if data.roles.name else f" (row numbers from 0: {which})"
        notes.append(Note(f"{counted(len(rows), 'row')} left out: {reason}{which}."))
    shared = data.automatic and data.scale == "none"
    notes += treated(data.roles, data.prepared.fitted.numbers, data.treatment, shared)
    return notes + data.prepared.notes + explain(data.table, data.roles, data.settings, shared)
