"""From a table to the numbers that are clustered, with an account of every row and column."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.engine.steps import Call, Recipe, need_memory, step
from clusterdeck.compute.geometry.trees import distinct_rows
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.wording import counted, listed

MAX_CATEGORIES = 200
TEXT_DIMS = 100
MOSTLY_MISSING, UNSAMPLED = "most of its values are missing", "not in the sample"


@dataclass(frozen=True)
class Preparation(Recipe):
    source: Source
    features: tuple[str, ...]
    text: str
    log: tuple[str, ...]
    missing: tuple[tuple[str, float], ...]
    scale: str
    cosine: bool
    sample: int | None
    seed: int  # 0 where nothing is random
    part: Call[np.ndarray] | None = None  # the source rows to keep to


@dataclass(frozen=True)
class Prepared:
    x: np.ndarray
    rows: np.ndarray  # the source row of each row of x
    dims: list[str]  # the name of each column of x
    left_out: dict[str, np.ndarray]  # reason -> source rows
    shares: dict[str, float]  # each source column's share of the squared distance
    notes: list[Note]


def numbers(prep: Preparation, names: list[str]) -> np.ndarray:
    """Number columns in their own units, with NaN for gaps and for codes that mean unknown."""
    frame = table(prep.source).frame[names]
    narrow = frame.size > 10_000_000 and (frame.dtypes == np.float32).all()
    x = frame.to_numpy(np.float32 if narrow else np.float64, copy=True)
    for name, code in prep.missing:
        if name in names:
            column = x[:, names.index(name)]
            column[column == code] = np.nan
    return x


def _cost(prep: Preparation) -> float:
    return len(table(prep.source).frame) * (3e-6 + len(prep.features) * 5e-8) + bool(prep.text)


@step("Preparing the columns", _cost)
def prepared(prep: Preparation) -> Prepared:
    read = table(prep.source)
    if not prep.features and not prep.text:
        raise Problem("No column is set to be clustered on.", "Choose features on the Data page.", "features")
    numeric = [name for name in prep.features if read.columns[name].kind == "number"]
    others = [name for name in prep.features if read.columns[name].kind != "number"]
    x = numbers(prep, numeric)
    rows = _Rows(len(x))
    if prep.part:
        rows.drop(~np.isin(rows.kept, prep.part.get()), "outside the explored part")
    gaps = np.isnan(x).sum(axis=1) + read.frame[others].isna().to_numpy().sum(axis=1)
    rows.drop(gaps[rows.kept] > len(prep.features) / 2, MOSTLY_MISSING)
    if prep.sample and prep.sample < len(rows.kept):
        chosen = np.random.default_rng(prep.seed).choice(len(rows.kept), prep.sample, replace=False)
        rows.drop(~np.isin(np.arange(len(rows.kept)), chosen), UNSAMPLED)

    notes: list[Note] = []
    parts, dims, owners = [], [], []
    if prep.text:
        words = _words(read.frame[prep.text].iloc[rows.kept], prep)
        wordless = ~words.any(axis=1)
        rows.drop(wordless, "its text shares no word with another row")
        parts.append(words[~wordless])
        dims += [f"{prep.text} {i + 1}" for i in range(words.shape[1])]
        owners += [prep.text] * words.shape[1]
        notes.append(Note(f"{prep.text} was turned into {words.shape[1]} numbers by TF-IDF and SVD."))
    if numeric:
        x = x if len(rows.kept) == len(x) else x[rows.kept]
        _impute(x, numeric, notes)
        for name in set(prep.log) & set(numeric):
            x[:, numeric.index(name)] = log_like(x[:, numeric.index(name)])
        parts.append(_scaled(x, prep.scale))
        dims, owners = dims + numeric, owners + numeric
    for name in others:
        levels, encoded = _encoded(read.frame[name].iloc[rows.kept], name, prep.scale)
        parts.append(encoded)
        dims += [f"{name} = {level}" for level in levels]
        owners += [name] * len(levels)
    if others:
        notes.append(Note(f"Encoded as categories, each weighing as one column: {listed(others)}."))
    x = np.hstack(parts) if len(parts) > 1 else parts[0]

    # A constant column adds nothing to a distance, but it does turn an angle.
    varies = np.ptp(x, axis=0) > 0
    if varies.any() and not varies.all() and not prep.cosine:
        x = x[:, varies]
        dims, owners = (
            [n for n, keep in zip(names, varies, strict=True) if keep] for names in (dims, owners)
        )
    if prep.cosine:
        zero = ~x.any(axis=1)
        rows.drop(zero, "all its values are zero, so it has no direction under cosine distance")
        x = x[~zero]
    x = np.ascontiguousarray(x)
    spread = pd.Series(x.var(axis=0, dtype=np.float64)).groupby(owners, sort=False).sum()
    shares = (spread / (spread.sum() or 1)).to_dict()
    notes += _oddities(x, prep, numeric, shares)
    return Prepared(x, rows.kept, dims, rows.left_out, shares, notes)


class _Rows:
    def __init__(self, count: int):
        self.kept = np.arange(count)
        self.left_out: dict[str, np.ndarray] = {}
        self.drop(np.zeros(count, bool), "")

    def drop(self, out: Any, reason: str) -> None:
        if out.any():
            self.left_out[reason], self.kept = self.kept[out], self.kept[~out]
        if len(self.kept) < 2:
            why = "".join(
                f" {counted(len(rows), 'row')} left out: {why}." for why, rows in self.left_out.items()
            )
            what = f"There {'is only one row' if len(self.kept) else 'are no rows'} to cluster.{why}"
            raise Problem(what, "Clustering needs at least two: check the file and the features.")


def _impute(x: np.ndarray, names: list[str], notes: list[Note]) -> None:
    gaps = np.isnan(x)
    counts = gaps.sum(axis=0)
    for column in np.flatnonzero(counts):
        known = x[~gaps[:, column], column]
        x[gaps[:, column], column] = np.median(known) if known.size else 0
    if counts.any():
        where = listed(f"{names[c]} ({counts[c]:,})" for c in np.flatnonzero(counts))
        notes.append(
            Note(f"{counted(counts.sum(), 'missing value')} imputed with the column's median: {where}.")
        )


def log_like(values: np.ndarray) -> np.ndarray:
    """Like a logarithm above the column's small values, yet defined for zeros and negatives, in any unit."""
    sizes = np.abs(values[values != 0])
    return np.arcsinh(values / np.quantile(sizes, 0.05)) if sizes.size else values


def _scaled(x: np.ndarray, scale: str) -> np.ndarray:
    if scale == "none":
        return x
    if scale == "robust":
        low, middle, high = np.percentile(x, [25, 50, 75], axis=0)
        spread = high - low
    elif scale == "minmax":
        middle, spread = x.min(axis=0), np.ptp(x, axis=0)
    else:
        middle, spread = x.mean(axis=0), x.std(axis=0)
    flat = np.ptp(x, axis=0) == 0
    # A column that is mostly one value has no quartile range, and must not keep its raw units.
    spread = np.where(flat, 1, spread if spread.all() else np.where(spread > 0, spread, x.std(axis=0)))
    x -= np.where(flat, x[0], middle)
    x /= spread
    return x


def _encoded(values: pd.Series, name: str, scale: str) -> tuple[list[str], np.ndarray]:
    """One column for each category (a gap is one too), together weighing as much as one scaled column."""
    codes, levels = pd.factorize(values.astype("str").fillna("(missing)"), sort=True)
    if len(levels) > MAX_CATEGORIES:
        remedy = "Take it out of the features, or give it the role of text."
        raise Problem(
            f"“{name}” has {len(levels):,} different values, too many for a category.", remedy, "features"
        )
    need_memory(len(codes) * len(levels) * 32, f"Encoding “{name}”")
    hot = (codes[:, None] == np.arange(len(levels))).astype(float)
    return list(levels), hot / np.sqrt(2 if scale == "minmax" else hot.var(axis=0).sum() or 1)


def _words(texts: pd.Series, prep: Preparation) -> np.ndarray:
    from sklearn.decomposition import TruncatedSVD
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.preprocessing import normalize

    try:
        weights = TfidfVectorizer(min_df=2, sublinear_tf=True).fit_transform(texts.astype("str").fillna(""))
    except ValueError:
        if prep.source.options.transpose and not prep.features:
            what, remedy = "After transposing, no column holds numbers.", "It suits a table of numbers alone."
            raise Problem(what, remedy, "read.transpose", {"read.transpose": "no"}) from None
        raise Problem(
            f"No two rows of “{prep.text}” share a word.", "Choose another column.", "text"
        ) from None
    if min(weights.shape) <= TEXT_DIMS:
        return weights.toarray()
    return normalize(TruncatedSVD(TEXT_DIMS, random_state=prep.seed).fit_transform(weights))


def _oddities(x: np.ndarray, prep: Preparation, numeric: list[str], shares: dict[str, float]) -> list[Note]:
    notes = []
    if copies := len(x) - len(distinct_rows(x)[0]):
        notes.append(
            Note(
                f"{counted(copies, 'row is a duplicate', 'rows are duplicates')} of an earlier row. All were kept."
            )
        )
    if len(x) >= 30 and not prep.text and all(len(np.unique(column[:5000])) <= 7 for column in x.T):
        text = "Every column takes only a few values, so many distances tie. Clusters can then depend on row order."
        notes.append(Note(text, warning=True))
    if len(x) == len(numeric) > 2:
        raw = numbers(prep, numeric)
        if len(raw) == len(x) and not raw.diagonal().any() and np.allclose(raw, raw.T):
            text = "This table looks like distances between its rows, but each column was clustered as a feature."
            notes.append(Note(text, warning=True))
    top = max(shares, key=shares.__getitem__)
    if len(shares) > 2 and shares[top] > 0.8 and prep.scale != "standard":
        text = f"{top} makes up {shares[top]:.0%} of the distance between rows."
        notes.append(Note(text, "Standardise", {"scale": "standard"}, warning=True))
    return notes
