"""Naming clusters by the phrases of a column of text."""

from typing import Any

import numpy as np

from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.engine.sampling import seeded_rows
from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.features import terms
from clusterdeck.compute.features.content import Description

READ = 1500  # characters of each text
COUNTED = 50_000  # above this many rows, phrases are counted in a seeded sample
CANDIDATES, KEYWORDS, NAME_LENGTH = 40, 8, 30
MOSTLY = 0.6  # a longer phrase stands for a part of it if it is in this share of the part's rows
OFTEN = 0.35  # or in this share, if it joins two keywords
MOST_NAMED = 1000


@step("Counting phrases", lambda source, column: min(len(table(source).frame), COUNTED) * 8e-5)
def _phrase_table(source: Source, column: str) -> tuple[np.ndarray, Any, np.ndarray]:
    """The source rows that were counted, a (rows, phrases) CSR array of which has which, and the phrases."""
    from sklearn.feature_extraction.text import CountVectorizer

    texts = table(source).texts(column).fillna("")
    rows = seeded_rows(len(texts), COUNTED)
    counter = CountVectorizer(analyzer=terms.phrases, binary=True, min_df=2, dtype=np.int32)
    try:
        return rows, counter.fit_transform(texts.iloc[rows].str[:READ]), counter.get_feature_names_out()
    except ValueError:  # no phrase is in two rows
        return rows, None, np.empty(0, object)


def _stems(phrase: str) -> set[str]:
    """Enough of each token to tell that "charge" and "charged" say the same."""
    tokens = (token for _, run in terms.clauses(phrase) for token in run)
    return {
        token.removesuffix("s")[:5].removesuffix("e") for token in tokens if token not in terms.STOP_WORDS
    }


def _distinct(counts: dict[str, int]) -> list[str]:
    """Of phrases with their rows, best first: each in its usual longer form, and none that says nothing new."""
    stems = {phrase: _stems(phrase) for phrase in counts}
    chosen: dict[str, int] = {}  # with the rows of the shortest phrase that each stands for

    def fits(form: str) -> bool:
        """A common "physical card" may take the place of "card", and never stands beside "virtual card"."""
        return all(
            not stems[one] & stems[form] or (stems[one] < stems[form] and counts[form] >= OFTEN * rows)
            for one, rows in chosen.items()
        )

    for phrase, rows in counts.items():
        if len(chosen) < KEYWORDS and not any(stems[phrase] & stems[one] for one in chosen):
            forms = (one for one in counts if stems[phrase] <= stems[one] and counts[one] >= MOSTLY * rows)
            form = max(filter(fits, forms), key=lambda one: len(stems[one]))
            chosen = {form if stems[one] < stems[form] else one: its for one, its in chosen.items()}
            chosen.setdefault(form, rows)
    return list(chosen)


def topics(source: Source, column: str, rows: np.ndarray, labels: np.ndarray) -> dict[int, Description]:
    """For each cluster of these source rows, the phrases that are common in it and rare elsewhere."""
    counted, present, phrases = _phrase_table(source, column)
    _, at, own = np.intersect1d(counted, rows, return_indices=True)
    if present is None or len(np.unique(labels[own])) < 2:
        return {}
    present, labels = present[at], labels[own]
    everywhere, found = np.asarray(present.sum(axis=0)).ravel(), {}
    for cluster in np.unique(labels)[:MOST_NAMED].tolist():
        inside = np.flatnonzero(labels == cluster)
        seen, here = np.unique(present[inside].indices, return_counts=True)
        elsewhere = (everywhere[seen] - here + 0.5) / (len(labels) - len(inside) + 1)
        lift = here / len(inside) / elsewhere
        score = np.where((here >= min(2, len(inside))) & (lift > 1.5), here * np.log(lift), 0)
        best = [i for i in np.argsort(-score, kind="stable")[:CANDIDATES] if score[i] > 0]
        if keywords := _distinct({str(phrases[seen[i]]): int(here[i]) for i in best}):
            two = ", ".join(keywords[:2])
            name = two if len(two) <= NAME_LENGTH else keywords[0][:NAME_LENGTH]
            found[cluster] = Description(name, {"Keywords": ", ".join(keywords)})
    return found
