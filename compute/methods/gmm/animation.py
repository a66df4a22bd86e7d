"""EM one iteration at a time."""

from collections.abc import Iterator

import numpy as np

from clusterdeck.compute.geometry import mixture as em
from clusterdeck.compute.methods.animation import Frame
from clusterdeck.compute.methods.gmm.fitting import reg_covar, starts
from clusterdeck.compute.methods.method import Values
from clusterdeck.compute.spaces.space import Space


def _frames(space: Space, k: int, shape: str, start: np.ndarray) -> Iterator[Frame]:
    middle = space.x.mean(axis=0)
    x = space.x - middle
    for done, (_, mixture) in enumerate(em.ascent(x, start, k, shape, reg_covar(x))):
        responsibilities, likelihood = em.expect(x, mixture, shape)
        text = (
            "Points are shared out by probability, and each oval refits its share."
            if done
            else "The first ovals come from k-means."
        )
        text += f" Mean log-likelihood {likelihood:.3f}." + " It has stopped rising." * mixture.converged
        shapes = [mixture.full(c) for c in range(k)]
        yield Frame(
            text,
            responsibilities.argmax(axis=0),
            responsibilities.max(axis=0) < 0.9,
            [],
            mixture.means + middle,
            shapes,
        )


def runs(space: Space, values: Values) -> list[list[Frame]]:
    """The frames from each start."""
    k = values["k"]
    return [
        list(_frames(space, k, values["covariance"], start)) for start in starts(space, k, values["seed"])
    ]
