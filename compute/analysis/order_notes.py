"""The offer to roll rows up by an id and, once they are, the way back."""

from clusterdeck.compute.analysis.settings import Settings
from clusterdeck.compute.data.orders import meanings
from clusterdeck.compute.data.orders.rollup import RolledUp
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.problem import Note
from clusterdeck.compute.wording import counted


def on_rolling_up(table: Table, settings: Settings) -> list[Note]:
    """They need only the table, so a page can show them before anything is clustered."""
    if isinstance(table, RolledUp):
        return _done(table, settings)
    measured_alike = table.matrices or any(column.kind == "image" for column in table.columns.values())
    if measured_alike or not (found := meanings.repeating(table)):
        return []
    name = found[0].name
    text = (
        f"{name} repeats: {found[0].distinct:,} of them share {len(table.frame) - found[0].gaps:,} rows. "
        f"To cluster them and not their rows, use per={name}."
    )
    # An empty `per` says that the rows are wanted as they are.
    return [Note(text, f"One row per {name}", {"per": name}, warning=settings.per is None)]


def _done(table: RolledUp, settings: Settings) -> list[Note]:
    text = (
        f"Each row is one {table.plan.per}: the file's {counted(table.lines, 'row')} "
        f"were rolled up into {len(table.frame):,}."
    )
    notes = [Note(text, "Back to the file's rows", {"per": None})]
    if table.doubt:
        other = "month" if table.first == "day" else "day"
        text = f"Dates such as {table.doubt} were read with the {table.first} first."
        if not settings.per_dates:
            text += f" The file does not settle that; per.dates={other} reads them the other way."
        notes.append(Note(text, f"Read the {other} first", {"per.dates": other}, not settings.per_dates))
    elif settings.per_dates and table.first not in ("", settings.per_dates):
        text = f"The dates can only have the {table.first} first, so per.dates was not followed."
        notes.append(Note(text, "Remove it", {"per.dates": None}, warning=True))
    return notes
