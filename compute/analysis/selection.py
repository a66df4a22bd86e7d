"""The setting `select`: packed rows, or those behind a count, as in `cluster:2,pinned:0` or `known:setosa`."""

import re

import numpy as np
import pandas as pd

from clusterdeck.compute.analysis import subsets
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.pinned import Comparison
from clusterdeck.compute.problem import Changes
from clusterdeck.compute.wording import readable

ANY = "any"  # as the pinned cluster: all the rows that the pinned result has
_NUMBER = "-1|[0-9]{1,7}"
_FORM = re.compile(
    f"(?:cluster:({_NUMBER})(?:,|$))?(?:pinned:({_NUMBER}|{ANY})(?:,|$))?(?:known:(.*))?", re.DOTALL
)


def of(cluster: int | None = None, pinned: int | str | None = None, known: str | None = None) -> Changes:
    """The change that selects the rows of which all these hold."""
    parts = {"cluster": cluster, "pinned": pinned, "known": known}
    return {"select": ",".join(f"{key}:{value}" for key, value in parts.items() if value is not None)}


def _parts(analysis: Analysis) -> tuple[int | None, str | None, str | None]:
    """As `of` takes them. All are None for a text that names no rows here."""
    found = _FORM.fullmatch(analysis.settings.select or "")
    cluster, pinned, known = found.groups() if found else (None, None, None)
    if (pinned and analysis.settings.pin is None) or (known is not None and not analysis.data.roles.truth):
        return None, None, None
    return (int(cluster) if cluster else None), pinned, known


def rows(analysis: Analysis) -> np.ndarray | None:
    """Source rows, or None if there are none."""
    if not _FORM.fullmatch(text := analysis.settings.select or ""):
        return subsets.unpack(text, len(analysis.data.table.frame), "select")
    cluster, pinned, known = parts = _parts(analysis)
    if parts == (None, None, None):
        return None
    every = analysis.data.prepared.rows
    wanted = np.ones(len(every), bool) if cluster is None else analysis.clustering.plain.labels == cluster
    if pinned is not None:
        pair = Comparison(analysis)
        wanted &= np.isin(every, pair.rows if pinned == ANY else pair.rows[pair.then == int(pinned)])
    if known is not None:
        codes, levels = pd.factorize(analysis.data.column(analysis.data.roles.truth))
        wanted &= np.array([*(readable(level) == known for level in levels), not known])[codes]
    return every[wanted] if wanted.any() else None


def worded(analysis: Analysis) -> str:
    """What the rows have in common; empty if the setting names none."""
    cluster, pinned, known = _parts(analysis)
    said = [] if cluster is None else [analysis.names.of(cluster) + " now" * (pinned is not None)]
    if pinned is not None:
        said.append(
            f"{'Also' if pinned == ANY else Comparison(analysis).names.of(int(pinned))} in the pinned result"
        )
    said += [] if known is None else [f"{analysis.data.roles.truth} is {known[:80] or 'empty'}"]
    return " · ".join(said)


def whole_cluster(analysis: Analysis) -> int | None:
    """The cluster, if the setting names one and nothing else."""
    cluster, *others = _parts(analysis)
    return cluster if others == [None, None] else None
