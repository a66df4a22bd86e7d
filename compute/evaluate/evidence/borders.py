"""Which clusters end at a gap? Data can have gaps that a clustering ignores."""

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from clusterdeck.compute.engine.steps import Call, step
from clusterdeck.compute.evaluate.evidence import null
from clusterdeck.compute.evaluate.evidence.gaps import LEAK, neck, neighbour_links, steadied
from clusterdeck.compute.scoring.fit import Fit
from clusterdeck.compute.spaces.space import Space

THIN = 0.5  # a border is a gap if its rows are at most this dense, against the sparser cluster's middle


def _thins_out(a: np.ndarray, b: np.ndarray) -> bool:
    """Whether, along the line between two clusters' means, few rows lie where the one gives way to the other.

    It judges this very border, and strictly. The suggestions' `dips` only asks for a shallow dip near the middle.
    """
    middles = a.mean(axis=0), b.mean(axis=0)
    along = []
    for own, mine, other in ((a, *middles), (b, *middles[::-1])):
        # Each row is left out of its own mean, or with many columns any two halves would seem apart.
        start = (len(own) * mine - own) / (len(own) - 1)
        line = other - start
        along.append(((own - start) * line).sum(axis=1) / np.maximum((line**2).sum(axis=1), 1e-300))
    places = np.sort(np.append(along[0], 1 - along[1]))
    border = np.clip(places[len(a) - 1 : len(a) + 1].mean(), 0, 1)
    # Three windows of one width, as wide as they can be without the border's reaching a middle's.
    reach, centres = min(border, 1 - border) / 2, np.array([border, 0, 1])
    counts = np.searchsorted(places, centres + reach) - np.searchsorted(places, centres - reach)
    dip = steadied(counts[1:].min()) - steadied(counts[0])
    return bool(counts[0] <= THIN * counts[1:].min() and dip >= null.SUGGESTIVE)


def _has_gap(a: np.ndarray, b: np.ndarray) -> bool:
    """Also tried with the pair made round, which finds the gap between long clusters that lie side by side."""
    if min(len(a), len(b)) < 2:
        return False
    spreads, axes = np.linalg.eigh(np.atleast_2d(np.cov(np.vstack([a, b]).T)))
    rounding = axes / np.sqrt(np.maximum(spreads, 1e-6 * spreads.max()))
    return _thins_out(a, b) or _thins_out(a @ rounding, b @ rounding)


def _cost(space: Space, fit: Call[Fit], seed: int) -> float:
    return 0.01 + min(len(space), null.MOST_ROWS) * 5e-5


@step("Looking for gaps between the clusters", _cost)
def set_apart(space: Space, fit: Call[Fit], seed: int) -> np.ndarray:
    """For each cluster, whether a gap parts it from the others in `space`. None is, if the data has no gaps."""
    tested, found = null.verdict(space, seed).tested, fit.get()
    apart = np.zeros(found.clusters, bool)
    if not tested:
        return apart
    x, labels = tested.points, found.labels[tested.positions]
    noise = labels < 0
    if len(np.unique(labels[~noise])) < 2:
        return apart
    # Noise joins its nearest cluster: calling the rows between two clusters noise makes no gap.
    labels[noise] = labels[~noise][cdist(x[noise], x[~noise]).argmin(axis=1)]
    present, labels, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    a, b, weights = neighbour_links(x, space.metric)
    links = sparse.coo_array((weights * (labels[a] != labels[b]), (labels[a], labels[b])), (len(sizes),) * 2)
    crossing = (links + links.T).toarray()
    necks = np.minimum(sizes, len(x) - sizes) / (crossing.sum(axis=1) + LEAK)
    for c, cluster in enumerate(present):
        own = x[labels == c]
        apart[cluster] = (
            not crossing[c].any()
            or _has_gap(own, x[labels == crossing[c].argmax()])
            # Few links cross any cut of a thin shape, so the border must also beat the cuts inside the cluster.
            or (
                necks[c] >= tested.clear_neck
                and (len(own) < null.FEWEST_ROWS or necks[c] > neck(own, space.metric))
            )
        )
    return apart
