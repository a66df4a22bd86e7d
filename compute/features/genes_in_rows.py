"""Genes in rows and samples in columns. What matters is each row's pattern, which correlation compares."""

import re
from typing import NamedTuple

import numpy as np

from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.features.expression import HIGHEST_LOG
from clusterdeck.compute.features.numbers import as_matrix
from clusterdeck.compute.problem import Note
from clusterdeck.compute.settings.common import Preparing

HEADING = re.compile(r"(.*[\W_])?(gene|probe(set)?|transcript|orf)s?[\W_]?(id|name|symbol)?s?", re.I)
# Ensembl, yeast, Arabidopsis, fly, worm, RefSeq, Affymetrix, Illumina, and plain numbering.
IDENTIFIER = (
    r"ENS[A-Z]*[GT]\d{6,}.*|Y[A-P][LR]\d{3}[WC].*|AT[1-5CM]G\d{5}.*|FBgn\d+|WBGene\d+|[NX][MR]_\d+.*"
    r"|.+_at|ILMN_\d+|gene[\W_]?\d+"
)
PERIOD = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")
FEWEST_ROWS, FEWEST_COLUMNS, SAMPLE = 20, 4, 2000
ALIKE = 4  # the factor within which the samples' spreads lie
RECOGNISED = Note(
    "The rows seem to be genes, or other profiles of one quantity, so they are compared by correlation: "
    "by their pattern, and not by their level.",
    "Compare levels too",
    {"metric": "euclidean"},
)


class Patterns(NamedTuple):
    log: tuple[str, ...]  # the columns to transform: all or none


def named_so(read: Table) -> bool:
    """Whether the column that names the rows says that they are genes."""
    name = next((column.name for column in read.columns.values() if column.role == "name"), None)
    if name is None:
        return False
    some = read.texts(name).dropna().iloc[:200]
    return bool(HEADING.fullmatch(name) or some.str.fullmatch(IDENTIFIER, case=False).mean() > 0.5)


def _levels_differ(logs: np.ndarray) -> bool:
    """Whether rows lie orders of magnitude apart, which is most of all that varies."""
    low, high = np.quantile(levels := logs.mean(axis=1), [0.05, 0.95])
    return bool(high - low > np.log(20) and levels.var() > logs.var(axis=0).mean() / 2)


def _has_patterns(x: np.ndarray) -> bool:
    """Whether rows share more shape than noise would give them (Marchenko-Pastur). If not, only levels can differ."""
    x = (x - x.mean(axis=0)) / x.std(axis=0)
    x = (x - x.mean(axis=1, keepdims=True))[np.ptp(x, axis=1) > 1e-9]
    if len(x) < FEWEST_ROWS:
        return False
    sizes = np.linalg.svd(x / np.linalg.norm(x, axis=1, keepdims=True), compute_uv=False)
    dims = x.shape[1] - 1
    return bool(sizes[0] ** 2 * dims / len(x) > 1.2 * (1 + np.sqrt(dims / len(x))) ** 2)


@step(
    "Looking at the rows", lambda source, names, genes: len(names) * (2e-5 + min(len(names), SAMPLE) * 1e-6)
)
def _patterns(source: Source, names: tuple[str, ...], genes: bool) -> Patterns | None:
    frame = table(source).frame
    x = as_matrix(frame.iloc[:: len(frame) // SAMPLE + 1], list(names), ()).astype(float)
    x = np.where(np.isnan(x), np.nanmedian(np.where(np.isnan(x).all(axis=0), 0, x), axis=0), x)
    amounts = bool(x.min() >= 0 and x.max() > HIGHEST_LOG)
    x = np.log1p(x) if amounts else x
    spreads = x.std(axis=0)
    if not 0 < spreads.max() <= ALIKE * spreads.min():
        return None
    if not genes and not (amounts and np.ptp(x.mean(axis=0)) < np.log(ALIKE) and _levels_differ(x)):
        return None
    return Patterns(names if amounts else ()) if _has_patterns(x) else None


def recognise(source: Source, roles: Roles, given: Preparing) -> Patterns | None:
    """With no gene names to go by, the table must look like their counts, and not like a record over the years."""
    read = table(source)
    features = [read.columns[name] for name in roles.features]
    if given.metric not in (None, "correlation") or given.log or len(read.frame) < FEWEST_ROWS:
        return None
    if len(features) < FEWEST_COLUMNS or any(column.kind != "number" for column in features):
        return None
    counts = all(c.discrete and c.low >= 0 and c.skewed and not PERIOD.search(c.name) for c in features)
    genes = named_so(read)
    return _patterns(source, roles.features, genes) if genes or (counts and len(features) >= 6) else None
