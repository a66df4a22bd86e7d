"""The principal components that rows were clustered in, and how far off them an ordinary row can be."""

from dataclasses import dataclass

import numpy as np

from clusterdeck.compute.engine.sampling import shuffled_rows
from clusterdeck.compute.features.preparation import Preparation, prepared
from clusterdeck.compute.saved.labelling.reference import MEASURED, reach
from clusterdeck.compute.spaces.pca import principal_components

FOLDS, ENOUGH = 5, 300  # no further fold is left out once this many rows are measured


@dataclass(frozen=True)
class Components:
    middle: np.ndarray
    axes: np.ndarray  # (components, prepared columns)
    radius: float  # within which ordinary rows lie, in the directions that the axes leave out

    @classmethod
    def of(cls, prep: Preparation, count: int) -> "Components":
        """Axes bend towards their own rows, so the radius comes from rows that other axes never saw."""
        from sklearn.utils.extmath import randomized_svd

        pca, x = principal_components(prep, count), prepared(prep).x
        some = (x[shuffled_rows(len(x), MEASURED)] - pca.middle).astype(float)
        left: list[float] = []
        for fold in range(min(FOLDS, len(some))):
            if len(left) < ENOUGH:
                seen = np.delete(some, slice(fold, None, FOLDS), axis=0)
                axes = randomized_svd(seen, count, n_iter=3, random_state=0)[2]
                left += _left_over(some[fold::FOLDS], axes).tolist()
        # Where the axes leave out next to nothing, it takes more than that to be unusual.
        least = float(np.median(np.linalg.norm(some, axis=1))) / 5
        return cls(pca.middle, pca.axes[:count], max(reach(np.array(left)), least))

    def scores(self, x: np.ndarray) -> np.ndarray:
        return (x - self.middle) @ self.axes.T

    def restored(self, scores: np.ndarray) -> np.ndarray:
        return scores @ self.axes + self.middle

    def off(self, x: np.ndarray) -> np.ndarray:
        """Whether each prepared row lies further from the axes than ordinary ones do."""
        return _left_over(x - self.middle, self.axes) > self.radius


def _left_over(x: np.ndarray, axes: np.ndarray) -> np.ndarray:
    return np.linalg.norm(x - x @ axes.T @ axes, axis=1)
