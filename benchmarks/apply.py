"""Time and accuracy of labelling new rows of 10 columns: apply.py [NEW_ROWS [OLD_ROWS ...]].

The user's own labels stand for every method that goes by neighbours alone, since they cost no fit.
"""

import sys
import time

import measuring
import numpy as np
import pandas as pd

import clusterdeck


def planted(rows, seed):
    groups = np.arange(rows) % 5
    x = np.random.default_rng(seed).normal(size=(rows, 10)) + 6 * np.eye(5, 10)[groups]
    return pd.DataFrame(x, columns=[f"{name}_mm" for name in "abcdefghij"]), groups


if __name__ == "__main__":
    count, *sizes = [*map(int, sys.argv[1:])] or [1_000_000]
    new, truth = planted(count, 1)
    for size in sizes or (2000, 200_000):
        old, groups = planted(size, 0)
        for settings in ({"kmeans__k": 5}, {"column__name": "group"}):
            result = clusterdeck.cluster(old.assign(group=groups), features=list(old), **settings)
            start = time.process_time()
            with measuring.measured() as took:
                found = result.predict(new)
            cpu = time.process_time() - start
            right = pd.crosstab(truth, found["cluster"].to_numpy(int)).max(axis=1).sum() / count
            print(
                f"{size:,} old rows, {result.settings['method']}: {took.seconds:.1f} s ({cpu:.1f} of CPU),",
                f"peak {took.peak / 1e9:.2f} GB, {right:.2%} right,",
                f"{(found['status'] == 'unusual').mean():.2%} unusual",
                flush=True,
            )
