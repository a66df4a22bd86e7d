"""A fit with a list of edits laid over it."""

from dataclasses import replace

import numpy as np

from clusterdeck.compute.analysis.edits import ID, NONE, Edits, with_edits
from clusterdeck.compute.analysis.settings import OF_THE_FIT, Settings
from clusterdeck.compute.data.roles import split
from clusterdeck.compute.data.sources import table
from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.scoring.fit import Fit, by_size


@step("Checking the edits", lambda *_: 0)
def same_labels(prep: Preparation, call: Call[Fit], edits: Edits) -> bool:
    """Whether the fit gives the very labels that the edits began from."""
    try:
        fitted, rows = edits.fitted, prepared(prep).rows
    except Problem:  # the file is read as another number of rows
        return False
    return np.array_equal(np.flatnonzero(fitted != NONE), rows) and np.array_equal(
        fitted[rows], call.get().labels
    )


def same_settings(settings: Settings, edits: Edits) -> bool:
    """Whether these settings spell out the edited fit. Another machine or release may still fit them otherwise."""

    def by_id(value: str) -> str:  # `within` may hold the same edits in full
        return value if ID.fullmatch(value) else Edits.named(edits.source, value).id

    usual = {"neighbours": "exact"}  # as in settings that were stored before there was a choice
    now, then = (
        {**usual, **Settings.sifted(with_edits(one, by_id))[0].given}
        for one in (settings.query, edits.settings)
    )
    read = table(edits.source)
    if set(split(read, settings.outcomes or ())) & set(split(read, then.get("features", ()))):
        return False  # those clusters were made from what is now an outcome
    return all(now.get(key) == then.get(key) for key in OF_THE_FIT)


@step("Applying the edits", lambda prep, call, edits: len(prepared(prep).rows) * (1 + len(edits.done)) * 2e-8)
def edited(prep: Preparation, call: Call[Fit], edits: Edits) -> Fit:
    """The edits' labels, numbered by size as ever. The fit's scores and detail no longer hold, and are left out."""
    rows, fit = prepared(prep).rows, call.get()
    fitted = np.maximum(edits.fitted[rows], -1)
    labels, origins = by_size(np.maximum(edits.labels[rows], -1))
    names = tuple(fit.names[old] if old < len(fit.names) else "" for old in origins) if fit.names else ()
    return with_measures(
        Fit(labels, columns={"fitted_cluster": fitted} if edits.done else {}, names=names), fit
    )


def with_measures(result: Fit, fit: Fit) -> Fit:
    """Add what `fit` says about each row. Its confidence holds only for rows that stayed with most of their cluster."""
    if fit.confidence is None:
        return replace(result, columns=result.columns | fit.columns)
    width = result.clusters + 1
    pairs, counts = np.unique((fit.labels.astype(int) + 1) * width + result.labels + 1, return_counts=True)
    heirs = np.zeros(fit.clusters + 1, int)
    for pair in pairs[np.argsort(counts, kind="stable")].tolist():
        heirs[pair // width] = pair % width - 1
    stayed = (result.labels == heirs[fit.labels + 1]) & (result.labels >= 0)
    confidence = np.where(stayed, fit.confidence, np.nan)
    return replace(result, confidence=confidence, columns=result.columns | fit.columns)
