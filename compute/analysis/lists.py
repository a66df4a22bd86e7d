"""The lists of clustered rows that pages show, and the order of their columns."""

from collections.abc import Callable, Sequence

import numpy as np

from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.listing import Listing, Measure
from clusterdeck.compute.analysis.pinned import Comparison
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.data import sources
from clusterdeck.compute.evaluate import contrasts


def positions_of(analysis: Analysis, rows: np.ndarray) -> np.ndarray:
    """Of those source rows that are clustered."""
    return np.flatnonzero(np.isin(analysis.data.prepared.rows, rows))


def ambiguous(analysis: Analysis) -> np.ndarray:
    """A mixture's positions under its threshold, the least certain first."""
    top = np.asarray(analysis.clustering.fit.confidence)
    positions = np.flatnonzero(top < analysis.clustering.resolved["threshold"])
    return positions[np.argsort(top[positions], kind="stable")]


def _listing(analysis: Analysis, positions: np.ndarray, heading: str, **measures: Measure) -> Listing:
    data, own = analysis.data, Measure(heading, analysis.clustering.fit.labels[positions], analysis.names.of)
    table = sources.table.call(data.source)
    return Listing(table, data.prepared.rows[positions], {"cluster": own} | measures, data.roles.name)


def _plain(analysis: Analysis, selected: np.ndarray | None) -> Listing:
    fit = analysis.clustering.fit
    positions = np.arange(len(fit.labels)) if selected is None else selected
    sure = {} if fit.confidence is None else {"confidence": Measure("Confidence", fit.confidence[positions])}
    return _listing(analysis, positions, "Cluster", **sure)


def _of_mixture(analysis: Analysis, selected: np.ndarray | None) -> Listing:
    fit = analysis.clustering.fit
    if analysis.clustering.method.name != "gmm" or analysis.clustering.edits:
        return _plain(analysis, selected)
    positions = ambiguous(analysis) if selected is None else selected
    measures = {"confidence": Measure("Probability", np.asarray(fit.confidence)[positions])}
    if (count := analysis.clustering.resolved["k"]) > 1:
        shares = np.array([fit.columns[f"probability_{c}"][positions] for c in range(count)])
        # Checked probabilities can put another component above the row's own.
        shares[fit.labels[positions], np.arange(len(positions))] = -1
        measures["best_other"] = Measure("Best other", shares.argmax(axis=0), analysis.names.of)
        measures["best_other_probability"] = Measure("Its probability", shares.max(axis=0))
    return _listing(analysis, positions, "Cluster", **measures)


def _against_pinned(analysis: Analysis, selected: np.ndarray | None) -> Listing:
    if analysis.settings.pin is None:
        return _plain(analysis, selected)
    pair, then = Comparison(analysis), np.full(len(analysis.data.prepared.rows), np.nan)
    then[pair.here] = pair.then
    positions = pair.here[pair.changed] if selected is None else selected
    return _listing(analysis, positions, "Now", pinned=Measure("Pinned", then[positions], pair.names.of))


# Each gives its own rows or, with the same measures, the selected positions.
KINDS: dict[str, Callable[[Analysis, np.ndarray | None], Listing]] = {
    "rows": _plain,
    "ambiguous": _of_mixture,
    "changed": _against_pinned,
}


def telling(analysis: Analysis, rows: np.ndarray) -> list[str]:
    """The columns by how far they set these source rows apart; or the clusters, if they are all the rows."""
    ranked, inside = Segments(analysis).ranked, np.isin(analysis.data.prepared.rows, rows)
    numeric = () if analysis.data.table.pictures else ranked.prep.numeric
    if len(numeric) + len(ranked.others) < 2 or not inside.any():
        return []
    if inside.all():
        return list(contrasts.telling(ranked, analysis.clustering.call)[0].index)
    return contrasts.apart(ranked, np.packbits(inside).tobytes())


def columns(analysis: Analysis, first: Sequence[str] = ()) -> list[str]:
    """Those worth showing beside a row's name: its known label and words, then `first`, the features and the rest."""
    roles, table = analysis.data.roles, analysis.data.table
    pixels: set[str] = set()
    if table.pictures and not roles.images:  # a row's picture says more than its pixels
        numbers = {name for name, column in table.columns.items() if column.kind == "number"}
        pixels = numbers - {roles.truth, *roles.outcomes}
    unshown = {"", roles.name, roles.vectors, roles.images, *pixels}
    names = dict.fromkeys([roles.truth, roles.caption, roles.text, *first, *roles.features, *table.columns])
    return [name for name in names if name not in unshown]
