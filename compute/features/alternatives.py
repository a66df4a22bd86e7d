"""What else in a table could be clustered: the columns beside its content, or another text or embedding."""

from clusterdeck.compute.data.reading.content import IN_VECTORS
from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.features import genes_in_rows
from clusterdeck.compute.features.content import AFRESH, other_matrices
from clusterdeck.compute.problem import Note
from clusterdeck.compute.settings.common import Preparing
from clusterdeck.compute.wording import listed

MOST = 2  # of each kind; the controls have them all


def alternatives(read: Table, roles: Roles, given: Preparing) -> list[Note]:
    """Each with the settings that switch to it, so that every switch has a way back."""
    matrices = other_matrices(read, roles.vectors)[:MOST]
    return _other_columns(read, roles) + matrices + _unused_texts(read, roles) + _undone(read, roles, given)


def _other_columns(read: Table, roles: Roles) -> list[Note]:
    usual = [c for c in read.columns.values() if c.role == "feature" and c.name != roles.name]
    others = [column.name for column in usual if column.reason != IN_VECTORS]
    if not roles.content or roles.features or not usual:
        return []
    fix = AFRESH | {role: "" for role in ("text", "vectors") if _has_default(read, role)}
    if not others:
        return [Note(f"Its {len(usual):,} columns were not scaled.", "Use as plain numbers", fix)]
    verb, which = ("describes", "that") if len(others) == 1 else ("describe", "those")
    fix |= {"features": others} if len(others) < len(usual) else {}
    return [Note(f"{listed(others, 3)} only {verb} the clusters.", f"Cluster on {which} instead", fix)]


def _has_default(read: Table, role: str) -> bool:
    return bool(read.matrices) if role == "vectors" else any(c.role == role for c in read.columns.values())


def _undone(read: Table, roles: Roles, given: Preparing) -> list[Note]:
    """For a table of counts or of genes that was told to be plain numbers."""
    if given.counts == "no" and not roles.content:
        return [Note("The columns were not normalised as counts.", "Normalise", AFRESH | {"counts": "yes"})]
    if given.metric == "euclidean" and not roles.content and genes_in_rows.named_so(read):
        text = "The rows seem to be genes, and are compared by their level too."
        return [Note(text, "Compare patterns alone", AFRESH | {"metric": "correlation"})]
    return []


def _unused_texts(read: Table, roles: Roles) -> list[Note]:
    """An embedding stands for the text beside it."""
    names = [] if roles.vectors else [name for name in read.prose[:MOST] if name != roles.text]
    return [
        Note(
            f"“{name}” is {'also text' if roles.text else 'text, and was not clustered'}.",
            "Cluster on this text",
            AFRESH | {"text": name},
        )
        for name in names
    ]
