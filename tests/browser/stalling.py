from contextlib import contextmanager

import numpy as np
from filelock import FileLock
from helpers import link, stored

from clusterdeck.compute.engine import config
from clusterdeck.compute.methods import hierarchical


@contextmanager
def stalled_link(seed):
    """A link whose job cannot end inside the block, since the lock of its step is held."""
    points = np.random.default_rng(seed).normal(size=(4000, 30))
    search = (
        f"data={stored(points)}&method=hierarchical&hierarchical.linkage=average&hierarchical.k=3&map=pca"
    )
    with FileLock(
        config.folder("locks") / hierarchical.dendrogram.call(link(search).clustering.space, "average").key
    ):
        yield f"/?{search}"
