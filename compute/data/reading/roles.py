"""Which columns to cluster on by default, and why the others are left out."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pandas as pd

from clusterdeck.compute.data.reading import surveys
from clusterdeck.compute.data.reading.annotations import annotation_columns
from clusterdeck.compute.data.reading.raw import UNNAMED
from clusterdeck.compute.data.reading.summaries import ColumnSummary
from clusterdeck.compute.data.table import Column, Hint, Role

# Matched against a whole name, written as lower-case words with spaces between them.
LABEL = re.compile(r"(.* )?(labels?|class|species|target|cluster|truth)( (id|name|no|number|code))?")
GROUPING = re.compile(
    r"category|group|segment|type|variety|cultivar|diagnosis|outcome|intent|cell ?type|digit"
)
CLUSTERS = re.compile(
    r"(.* )?(louvain|leiden|phenograph|k ?means|h?dbscan|gmm|clusters|clustering|community|snn res)( .*|\d+)?"
    r"|(.* )?cluster( (id|no|number|\d+))?|topic"
)
MAP_AXIS = re.compile(r"(.*(?:umap|t ?sne|phate|pacmap|trimap)) ?(?:[0-3]|[xyz])")
NUMBERED = (
    "customer|cust|client|user|member|order|invoice|receipt|transaction|ticket|booking|product|stock|store|patient"
    "|account|employee|student|respondent|response|participant|subject|session|household|policy|case"
)
ID = re.compile(
    r"(.* )?(id|uuid|guid|identifier|zip|zipcode|postcode|phone|ssn|isbn|sku|code)"
    r"|id .*|index|idx|unnamed \d+"
    rf"|(row|record|sample|item|{NUMBERED})id|(.* )?({NUMBERED}) ?(no|nr|num|number|key|ref|code)"
)
NUMBERING = re.compile(r"(.* )?(number|num|no|nr|key|row|serial)|")
ROW_NAME = re.compile(r"(.* )?(name|title)")
MEASURE = re.compile(
    r"[xyzt] ?\d*|(.* )?(age|price|time|size|weight|height|length|score|count|amount|income)( .*)?"
)
CALENDAR = re.compile(r"year|yr|jahr|année|annee|año|ano|anno")
DATE = re.compile(r"(.* )?(date|datetime|timestamp)( .*)?|.* at")
SHORT_NAME = 3  # words
WIDE, EDGE = 100, 5  # columns: of a table of terms, and at each end of it where ids and labels are put
RARE = 2  # the median count of a term
FREE_TEXT = 3.5  # words in an average cell

# Why a column is no feature. Users read these, and later steps tell columns apart by them.
IS_ID = "it looks like an id"
IS_NAME = "it names the rows"
IS_LABEL = "it looks like known labels"
IS_TRUTH = "it holds the known labels"  # where that is no guess
IS_CONSTANT = "it has only one value"
IS_DATE = "it holds dates or times"
IS_CLUSTERS = "it looks like clusters from another tool"
IS_MAP = "it looks like an axis of a map"
IS_MIXED = "it mixes numbers and words"
IS_METADATA = "it comes from the survey tool, and is no answer"
IS_ANNOTATION = "it is an annotation of the matrix"
IS_INCIDENTAL = "it would outweigh the block of answers"
IS_TEXT = "it is free text"
IS_CATEGORY = "it holds categories, which describe the clusters unless you choose them"
HINTS: dict[str, Hint] = {IS_LABEL: "labels", IS_CLUSTERS: "clusters", IS_MAP: "map"}


def assign_roles(
    summaries: list[ColumnSummary], frame: pd.DataFrame, known: dict[str, str]
) -> dict[str, Column]:
    """`known` holds the reasons that reading has already found."""
    by_name = {one.column.name: one for one in summaries}
    words = {name: name_words(name) for name in by_name}
    reasons = {name: _reason(one, words[name]) for name, one in by_name.items()}
    # A question is no id or label for ending in "code" or "class".
    rated = surveys.rated_in_numbers([one.column for one in summaries])
    reasons |= {name: "" for name in rated if len(words[name].split()) > SHORT_NAME}
    reasons |= {name: reason for name, reason in known.items() if reasons[name] not in HINTS}
    reasons |= {name: IS_METADATA for name in surveys.metadata(words) if reasons[name] != IS_ID}

    reasons |= {
        name: "" for name in _terms(summaries) if name not in known and reasons[name] in (IS_ID, *HINTS)
    }

    # The remaining guesses are weaker, so they never take the last feature.
    axes = _map_axes({name: words[name] for name, reason in reasons.items() if not reason})
    if any(not reason and name not in axes for name, reason in reasons.items()):
        reasons |= dict.fromkeys(axes, IS_MAP)
    numbers = [name for name, reason in reasons.items() if not reason]
    for name in numbers.copy():
        if not MEASURE.fullmatch(words[name]) and _counts_rows(by_name[name], frame, len(numbers) - 1):
            reasons[name] = IS_ID
            numbers.remove(name)
    last = summaries[-1].column.name
    others = [by_name[name] for name in numbers if name != last]
    if reasons[last] in ("", IS_CATEGORY) and _is_unnamed_label(summaries[-1], frame, others):
        reasons[last] = IS_LABEL

    def having(*wanted: str) -> list[ColumnSummary]:
        return [by_name[name] for name, reason in reasons.items() if reason in wanted]

    reasons |= dict.fromkeys(annotation_columns([one.column for one in having("")], words), IS_ANNOTATION)
    numeric, categories = ([one.column for one in having(reason)] for reason in ("", IS_CATEGORY))
    reasons |= dict.fromkeys(surveys.incidental(numeric, categories), IS_INCIDENTAL)

    roles: dict[str, Role] = {one.column.name: "feature" for one in having("") or having(IS_CATEGORY)}
    if not roles and (texts := having(IS_TEXT) or having(IS_NAME)):
        roles[max(texts, key=lambda one: one.words).column.name] = "text"
    named_so = [one for one in having(IS_LABEL, IS_CLUSTERS) if LABEL.fullmatch(words[one.column.name])]
    if labels := named_so or having(IS_LABEL):
        roles[labels[0].column.name] = "truth"
    names = [one for one in having(IS_NAME) + having(IS_ID) if one.column.name not in roles]
    if name_of_rows := next((one for one in names if one.column.distinct >= 0.9 * len(frame)), None):
        roles[name_of_rows.column.name] = "name"

    def with_role(name: str) -> Column:
        role = roles.get(name, "describe")
        reason = "" if role in ("feature", "text") else reasons[name]
        column = by_name[name].column
        if (role, reason) == (column.role, column.reason):  # as for nearly all of a wide table
            return column
        return replace(column, role=role, reason=reason, hint=HINTS.get(reason, ""))

    return {name: with_role(name) for name in by_name}


def names_labels(name: str) -> bool:
    """Whether a column of this name holds known labels, even if they read as ratings."""
    words = name_words(name)
    return len(words.split()) < SHORT_NAME and bool(LABEL.fullmatch(words) or GROUPING.fullmatch(words))


def names_id(name: str, values: np.ndarray | None = None) -> bool:
    """Whether a column of this name holds ids, if need be going by its numbers too."""
    words = name_words(name)
    if ID.fullmatch(words):
        return True
    return values is not None and _is_serial(words, np.fmin.reduce(values), np.fmax.reduce(values))


def _is_serial(words: str, low: float, high: float) -> bool:
    """Long numbers that lie close together, under a name such as "Invoice" or "Bill No"."""
    return (
        low >= 10_000 and high < 2 * low and bool(NUMBERING.fullmatch(words) or re.fullmatch(NUMBERED, words))
    )


def _terms(summaries: list[ColumnSummary]) -> list[str]:
    """The inner columns of a wide table of counts. There "class" or "code" is only one more word or gene."""
    counts = [one.column.kind == "number" and one.low == 0 and one.column.median <= RARE for one in summaries]
    if sum(counts) < max(WIDE, 0.7 * len(counts)):
        return []
    inner = slice(counts.index(True) + EDGE, -EDGE)
    return [one.column.name for one, count in zip(summaries[inner], counts[inner], strict=True) if count]


def _map_axes(words: dict[str, str]) -> list[str]:
    """Columns such as UMAP1 and UMAP2. More than three of one name are an embedding to cluster."""
    stems = {name: found[1] for name, text in words.items() if (found := MAP_AXIS.fullmatch(text))}
    sizes = Counter(re.sub(r" ?(\d+|[xyz])$", "", text) for text in words.values())
    return [name for name, stem in stems.items() if sizes[stem] in (2, 3)]


def name_words(name: str) -> str:
    """CustomerID and customer_id both become "customer id"."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()


def _reason(one: ColumnSummary, words: str) -> str:
    """Why the column, taken by itself, is no feature; empty if it is one."""
    column = one.column
    if column.kind == "empty":
        return "it is empty"
    if column.distinct == 1 and one.count + column.gaps > 1:
        return IS_CONSTANT
    if column.answers:
        return ""
    if column.kind == "date":
        return IS_DATE
    repeats = not one.unique and column.distinct <= max(10, one.count / 2)
    if repeats and column.discrete and CLUSTERS.fullmatch(words):
        return IS_CLUSTERS
    if repeats and column.discrete and (LABEL.fullmatch(words) or GROUPING.fullmatch(words)):
        return IS_LABEL
    if column.kind == "number":
        return _number_reason(one, words)
    if ID.fullmatch(words) and (column.kind == "text" or words.endswith("id")):
        return IS_ID
    if column.kind == "category":
        return IS_CATEGORY
    if one.words >= FREE_TEXT and not ROW_NAME.fullmatch(words):
        return IS_TEXT
    return IS_NAME


def _number_reason(one: ColumnSummary, words: str) -> str:
    if words in ("target", "label", "class"):
        return "it looks like an outcome to predict"
    if DATE.fullmatch(words) and one.low > 20_000:  # as 20240131, or in days or seconds since an epoch
        return IS_DATE
    if not one.whole:
        return ""
    if one.low >= 1000 and one.high <= 2200 and CALENDAR.fullmatch(words):
        return "it is a calendar year, not a measurement"
    varied = one.unique if " " not in words else one.column.distinct > max(20, one.count / 3)
    serial = _is_serial(words, one.low, one.high)
    return IS_ID if ID.fullmatch(words) or serial or (NUMBERING.fullmatch(words) and varied) else ""


def _counts_rows(one: ColumnSummary, frame: pd.DataFrame, others: int) -> bool:
    """Running numbers in any order, perhaps with some rows deleted since."""
    if not (one.whole and one.unique and others) or one.column.gaps:
        return False
    span = one.high - one.low + 1
    if span == one.count:
        unnamed = one.column.name == UNNAMED.format(1)
        return one.count >= 50 or (others > 1 and one.count >= (3 if unnamed else 5 if one.low <= 1 else 20))
    # Measurements drawn from so narrow a range would repeat.
    return (
        one.count >= 30 and span <= one.count**2 / 30 and others > 1 and one.column.name == frame.columns[0]
    )


def _is_unnamed_label(one: ColumnSummary, frame: pd.DataFrame, others: list[ColumnSummary]) -> bool:
    """Benchmark files put the class last, with no name or as y, and mostly in blocks."""
    name, distinct = one.column.name, one.column.distinct
    if (
        name not in (UNNAMED.format(frame.shape[1]), "y")
        or len(others) < 2
        or distinct > min(100, one.count / 3)
    ):
        return False
    if one.column.kind == "category":
        return True
    if not one.whole or one.high - one.low > 2 * distinct:
        return False
    in_blocks = np.count_nonzero(np.diff(frame[name].dropna())) == distinct - 1
    return bool(in_blocks or (distinct <= 10 and not any(other.whole for other in others)))
