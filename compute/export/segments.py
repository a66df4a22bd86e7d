"""The segment table as a frame, and the outcomes as JSON."""

from typing import Any

import pandas as pd

from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.evaluate.tallies import ALL, Tally

SPELT_OUT = 12  # a column that is no outcome gets a share for each category if it has up to this many
SHARES = ("share", "(rate)", "(share)", "(share of total)")  # how the names of columns from 0 to 1 end


def _columns(tally: Tally, outcome: bool) -> dict[str, pd.Series]:
    name = tally.column.name
    if tally.kind != "category":
        return {f"{name} ({'rate' if tally.kind == 'rate' else 'mean'})": tally.means}
    shares = {f"{name} = {level} (share)": values for level, values in tally.shares.items()}
    commonest = pd.Series({group: values[0][0] for group, values in tally.commonest.items()}, dtype="str")
    return {f"{name} (most common)": commonest} | (shares if outcome or len(shares) <= SPELT_OUT else {})


def segment_table(segments: Segments) -> pd.DataFrame:
    """A row for each cluster, the noise (-1) and "all": size, outcomes, shares of totals, and the chosen columns."""
    sizes, (heading, facts) = segments.sizes, segments.facts
    found = {"name": sizes.index.to_series().map(segments.name), "rows": sizes, "share": sizes / sizes[ALL]}
    found |= {heading.lower(): pd.Series(facts)} if heading else {}
    for tally in segments.outcomes:
        found |= _columns(tally, True)
    found |= {f"{tally.column.name} (share of total)": tally.totals for tally in segments.totals}
    for tally in segments.columns:
        found |= _columns(tally, False)
    return pd.DataFrame(found, sizes.index.rename("cluster"), copy=True)


def outcomes(segments: Segments) -> dict[str, Any]:
    """By outcome, its figures for each of the `clusters`, the `noise` and `all`."""
    fit = segments.analysis.clustering.fit
    shared = {tally.column.name for tally in segments.totals} if segments.outcomes else set()

    def figures(tally: Tally, group: int | str) -> dict[str, Any]:
        found: dict[str, Any] = {"known": int(tally.known[group])}
        if tally.kind == "category":
            return found | {"shares": tally.shares.loc[group].dropna().to_dict()}
        found["rate" if tally.kind == "rate" else "mean"] = (
            float(tally.means[group]) if found["known"] else None
        )
        return found | ({"share_of_total": float(tally.totals[group])} if tally.column.name in shared else {})

    return {
        tally.column.name: {
            "clusters": [figures(tally, cluster) for cluster in range(fit.clusters)],
            "noise": figures(tally, -1) if fit.noise else None,
            "all": figures(tally, ALL),
        }
        for tally in segments.outcomes
    }
