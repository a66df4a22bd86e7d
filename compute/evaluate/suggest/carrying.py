"""From a candidate that was judged on a sample to the settings that give its clusters on all rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from clusterdeck.compute.evaluate.suggest import candidates
from clusterdeck.compute.evaluate.suggest.candidates import Candidate, likeness
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.methods.leiden import LADDER, together
from clusterdeck.compute.methods.method import Values
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space

SLOW_GRAPH = 60  # seconds. Past it, k-means with as many clusters stands in for Leiden.


@dataclass(frozen=True)
class Suggestion:
    method: str
    values: Values  # as the method's `resolve` returns them
    reason: str
    clusters: int

    @property
    def changes(self) -> dict[str, Any]:
        """The settings that choose it outright."""
        cleared = dict.fromkeys(
            ("level", "groups", *(setting.key for setting in METHODS[self.method].settings))
        )
        return cleared | {"method": self.method} | {f"{self.method}.{k}": v for k, v in self.values.items()}


def nearest_rung(space: Space, judged: Fit, values: Values, seed: int) -> Values:
    """From the resolution in `values`, step towards the count of `judged` for as long as that comes nearer to it."""
    at, scored = LADDER.index(values["resolution"]), dict[int, tuple[float, int]]()
    # More rows make every border cheaper to cut, so the same clusters mostly lie at a lower resolution.
    ahead = [at, at - 1]
    while ahead := [rung for rung in ahead if 0 <= rung < len(LADDER) and rung not in scored]:
        fits = together(space, [LADDER[rung] for rung in ahead], values["n_neighbors"], seed)
        scored |= {rung: (likeness(fit, judged), fit.clusters) for rung, fit in zip(ahead, fits, strict=True)}
        at = max(scored, key=scored.__getitem__)
        towards = int(np.sign(judged.clusters - scored[at][1]))
        ahead = [at + towards, at + 2 * towards]
    return values | {"resolution": LADDER[at]}


def carried(space: Space, candidate: Candidate, seed: int, euclidean: bool) -> Suggestion:
    method, values, judged = candidate.method, candidate.values, candidate.fit
    if len(judged.labels) == len(space):
        return Suggestion(method, values, candidate.reason, judged.clusters)
    clusters, search = judged.clusters, METHODS[method].density
    if search:
        options = search.scaled_up(values, len(space) / len(judged.labels))
        values = options[0]
        if len(options) > 1:
            values = max(
                options, key=lambda v: likeness(candidates.call(space, method, v, seed).get(), judged)
            )
    elif method == "leiden" and euclidean and space.search_seconds() > SLOW_GRAPH:
        method, values = "kmeans", {"k": clusters}
    elif method == "leiden":
        values = nearest_rung(space, judged, values, seed)
        clusters = candidates.call(space, method, values, seed).get().clusters
    reason = f"In a seeded sample of {len(judged.labels):,} rows: {candidate.reason}"
    return Suggestion(method, values, reason, clusters)
