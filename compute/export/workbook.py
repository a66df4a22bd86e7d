"""The Excel workbook: the labels, and then the sheets that explain them."""

import textwrap

import pandas as pd

from clusterdeck.compute.analysis import links
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.analysis.fit_notes import how_edited
from clusterdeck.compute.analysis.segments import Segments
from clusterdeck.compute.data.reading.workbook import LABELS, SEGMENTS
from clusterdeck.compute.evaluate import contrasts
from clusterdeck.compute.export import labels
from clusterdeck.compute.export.excel import Sheet
from clusterdeck.compute.export.profiles import marker_table
from clusterdeck.compute.export.segments import SHARES, segment_table

RANKING = [
    "cluster",
    "cluster_name",
    "rank",
    "column",
    "value",
    "role",
    "measure",
    "here",
    "elsewhere",
    "effect",
]
RANKED = 200_000  # rows of a ranking
LONGEST = 2000  # characters in one cell of the settings
NUMBER = "#,##0.00"
EFFECT = (
    "An effect is the gap to all other rows in standard deviations (Cohen's d), after any log-like transform."
)


def _number_format(values: pd.Series) -> str:
    largest = values.abs().max()
    return "#,##0" if largest >= 1000 else NUMBER if largest >= 0.1 else ""


def _segments(segments: Segments) -> Sheet:
    frame = segment_table(segments).reset_index()
    formats = {
        name: "0.0%" if name.endswith(SHARES) else _number_format(frame[name])
        for name in frame.select_dtypes("float")
    }
    return Sheet(SEGMENTS, frame, formats, [how_edited(segments.analysis.clustering)])


def _ranking(segments: Segments) -> Sheet | None:
    analysis, roles = segments.analysis, segments.analysis.data.roles
    found, whole = contrasts.ranking(segments.ranked, analysis.clustering.call, RANKED)
    if found.empty:
        return None
    used = dict.fromkeys(roles.features, "clustered on") | dict.fromkeys(roles.outcomes, "outcome")
    frame = found.assign(
        cluster_name=found["cluster"].map(analysis.names.of),
        role=found["column"].map(lambda name: used.get(name, "description")),
        measure=found["share"].map({True: "share", False: "mean"}),
    )
    cut = "The full ranking is too long for a sheet: these are the largest clusters' strongest columns."
    formats = dict.fromkeys(("here", "elsewhere", "effect"), NUMBER)
    return Sheet("Feature ranking", frame[RANKING], formats, [] if whole else [cut])


def _markers(analysis: Analysis) -> Sheet | None:
    if not analysis.data.expression:
        return None
    found = marker_table(analysis)
    each = RANKED // max(1, found["cluster"].nunique())
    best = found.groupby("cluster").head(each)
    return Sheet("Markers", best, {}, [f"The best {each:,} of each cluster." * (len(best) < len(found))])


def _settings(segments: Segments) -> Sheet:
    analysis = segments.analysis
    found = [("source", analysis.data.source.title), ("edited", how_edited(analysis.clustering) or "no")]
    found += [(key, value) for key, value in links.resolved(analysis).items() if key != "data"]
    found += [
        ("note", text) for text in (*(note.text for note in analysis.notes), segments.gaps, EFFECT) if text
    ]
    rows: list[tuple[str, object]] = []
    for key, value in found:
        text = ", ".join(map(str, value)) if isinstance(value, list | tuple) else value
        long = isinstance(text, str) and len(text) > LONGEST
        rows += [(key, part) for part in (textwrap.wrap(text, LONGEST) if long else [text])]
    return Sheet("Settings", pd.DataFrame(rows, columns=["setting", "value"], dtype=object))


def sheets(analysis: Analysis) -> list[Sheet]:
    segments = Segments(analysis)
    explained = [_segments(segments), _ranking(segments), _markers(analysis), _settings(segments)]
    return [Sheet(LABELS, labels.typed(analysis), fitted=False), *filter(None, explained)]
