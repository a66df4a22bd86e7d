"""A column of text: TF-IDF of its words, reduced by SVD to rows of unit length."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.features.content import Content, Encoded
from clusterdeck.compute.problem import Note, Problem
from clusterdeck.compute.settings.common import Preparing

DIMS = 100


def _texts(values: pd.Series) -> pd.Series:
    return values.astype("str").fillna("")


def _vectorizer(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(min_df=2, sublinear_tf=True, **options)


@dataclass(frozen=True)
class Words:
    column: str
    vocabulary: list[str]
    idf: np.ndarray  # one for each word
    axes: np.ndarray | None  # (DIMS, words), or None where there are too few words or rows to reduce

    @classmethod
    def fit(cls, values: pd.Series, seed: int) -> tuple["Words", np.ndarray]:
        """Learn from a named column. Also returns its rows, transformed."""
        from sklearn.decomposition import TruncatedSVD

        vectorizer = _vectorizer()
        try:
            weights = vectorizer.fit_transform(_texts(values))
        except ValueError:
            raise Problem(
                f"No two rows of “{values.name}” share a word.", "Choose another column.", "text"
            ) from None
        axes = (
            TruncatedSVD(DIMS, random_state=seed).fit(weights).components_
            if min(weights.shape) > DIMS
            else None
        )
        fitted = cls(str(values.name), vectorizer.get_feature_names_out().tolist(), vectorizer.idf_, axes)
        return fitted, fitted._reduced(weights)

    @property
    def outputs(self) -> list[tuple[str, str]]:
        count = len(self.vocabulary if self.axes is None else self.axes)
        return [(self.column, f"{self.column} {i + 1}") for i in range(count)]

    def transform(self, table: Table) -> np.ndarray:
        """A text with no known word is all zeros."""
        vectorizer = _vectorizer(vocabulary=self.vocabulary)
        vectorizer.idf_ = self.idf
        return self._reduced(vectorizer.transform(_texts(table.texts(self.column))))

    def _reduced(self, weights: Any) -> np.ndarray:
        from sklearn.preprocessing import normalize

        return weights.toarray() if self.axes is None else normalize(weights @ self.axes.T)


@dataclass(frozen=True)
class Texts(Content):
    seed: int

    metric = "cosine"

    @property
    def recognised(self) -> Note:
        return Note(f"{self.columns[0]} is clustered as text.")

    def seconds(self) -> float:
        return 1

    def encode(self, rows: np.ndarray) -> Encoded:
        words, x = Words.fit(table(self.source).texts(self.columns[0]).iloc[rows], self.seed)
        note = Note(f"{self.columns[0]} was turned into {x.shape[1]} numbers by TF-IDF and SVD.")
        return Encoded(words, x, {"its text shares no word with another row": np.ptp(x, axis=1) == 0}, [note])


def recognise(source: Source, roles: Roles, given: Preparing) -> Content | None:
    if not roles.text:
        return None
    if source.options.transpose and not roles.features and given.text_column is None:
        what, remedy = "After transposing, no column holds numbers.", "It suits a table of numbers alone."
        raise Problem(what, remedy, "read.transpose", {"read.transpose": "no"})
    return Texts(source, (roles.text,), given.seed)
