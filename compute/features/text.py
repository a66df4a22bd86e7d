"""A column of text: TF-IDF of its words, reduced by SVD to rows of unit length."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.problem import Problem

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

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        """A text with no known word is all zeros."""
        vectorizer = _vectorizer(vocabulary=self.vocabulary)
        vectorizer.idf_ = self.idf
        return self._reduced(vectorizer.transform(_texts(frame[self.column])))

    def _reduced(self, weights: Any) -> np.ndarray:
        from sklearn.preprocessing import normalize

        return weights.toarray() if self.axes is None else normalize(weights @ self.axes.T)
