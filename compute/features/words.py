"""Text with no model: TF-IDF of its words, reduced by SVD to rows of unit length."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.data.table import Table
from clusterdeck.compute.features import terms
from clusterdeck.compute.features.fitted import numbered
from clusterdeck.compute.problem import Problem

DIMS = 50  # with more, rare words part rows of one topic


def _vectorizer(**options: Any) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(analyzer=terms.words, min_df=2, sublinear_tf=True, **options)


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
            weights = vectorizer.fit_transform(values.fillna(""))
        except ValueError:
            raise Problem(
                f"No two rows of “{values.name}” share a word.",
                "Choose another column, or a model as the encoder.",
                "text",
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
        return numbered(self.column, count)

    def transform(self, table: Table) -> np.ndarray:
        """A text with no known word is all zeros."""
        vectorizer = _vectorizer(vocabulary=self.vocabulary)
        vectorizer.idf_ = self.idf
        return self._reduced(vectorizer.transform(table.texts(self.column).fillna("")))

    def _reduced(self, weights: Any) -> np.ndarray:
        from sklearn.preprocessing import normalize

        return weights.toarray() if self.axes is None else normalize(weights @ self.axes.T)
