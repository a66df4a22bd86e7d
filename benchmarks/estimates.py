"""The estimates that refuse work, against real runs: each step's seconds and memory, at two sizes.

python benchmarks/estimates.py [CASE ...]

A case is run through once. Then each of its steps is run again alone, with the earlier ones cached, and on the
arguments with its highest estimate. Seconds are the lesser of wall and CPU time, so a busy machine changes them
little. Memory is the growth of private memory. A ratio is estimate / measured; those off by over 3 are starred.
Linux only.
"""

import ctypes
import multiprocessing
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import measuring
import numpy as np
import pandas as pd
from helpers import link, stored
from shapes import groups

from clusterdeck.compute.data import sources
from clusterdeck.compute.engine import steps
from clusterdeck.compute.evaluate.evidence import stability
from clusterdeck.compute.methods import gmm, hierarchical
from clusterdeck.compute.spaces.pca import principal_components

LEAST_SECONDS, LEAST_BYTES = 0.3, 60e6  # below both, a step is not listed


def numbers(rows, columns):
    return pd.DataFrame(groups(rows, columns)).add_prefix("x")


def categories(rows, levels):
    return numbers(rows, 2).assign(kind=[f"k{i}" for i in np.random.default_rng(0).integers(0, levels, rows)])


def distances(rows, columns):
    from scipy.spatial.distance import pdist, squareform

    return pd.DataFrame(squareform(pdist(groups(rows, columns)))).add_prefix("x")


def texts(rows, words):
    drawn = np.random.default_rng(0).zipf(1.3, (rows, words)) % 17_576
    vocabulary = np.array(["w" + "".join(chr(97 + i // 26**p % 26) for p in range(3)) for i in range(17_576)])
    return pd.DataFrame({"text": [" ".join(row) for row in vocabulary[drawn]]})


def prepare(analysis):
    return analysis.data.prepared


def fit(analysis):
    return analysis.clustering.fit


def components(analysis):
    return principal_components(analysis.data.preparation)


def describe(analysis):
    return analysis.clustering.scores, analysis.clustering.profiles(fit(analysis).groups)


def sweep(analysis):
    fit(analysis)
    return analysis.clustering.grid.table(), analysis.clustering.grid.plateaus()


def evidence(analysis):
    fit(analysis)
    return analysis.clustering.stability, analysis.clustering.verdict


def tree(analysis):
    return hierarchical.dendrogram(analysis.clustering.space, analysis.clustering.values["linkage"])


KMEANS, MIXTURE = "method=kmeans&kmeans.k=12", "method=gmm&gmm.k=12"
CASES = {  # the table, its sizes, the settings, and what is asked for
    "columns": (numbers, [(400_000, 5), (100_000, 50)], "", components),
    "kmeans": (numbers, [(50_000, 10), (60_000, 50)], KMEANS, describe),
    "many-centres": (numbers, [(20_000, 2), (30_000, 10)], "method=kmeans&kmeans.k=200", fit),
    "mixture": (numbers, [(100_000, 2), (20_000, 50)], MIXTURE, fit),
    "diagonal": (numbers, [(100_000, 10), (10_000, 100)], f"{MIXTURE}&gmm.covariance=diag", fit),
    "average": (numbers, [(5000, 50), (12_000, 2)], "method=hierarchical&hierarchical.linkage=average", tree),
    "dbscan": (numbers, [(10_000, 10), (60_000, 2)], "method=dbscan&dbscan.min_samples=5", sweep),
    "hdbscan": (numbers, [(10_000, 10), (60_000, 2)], "method=hdbscan&hdbscan.min_samples=5", sweep),
    "evidence": (numbers, [(5000, 50), (40_000, 5)], KMEANS, evidence),
    "categories": (categories, [(300_000, 20), (100_000, 200)], "include=kind", prepare),
    "distances": (distances, [(1500, 5), (3000, 5)], "metric=precomputed", prepare),
    "words": (texts, [(10_000, 60), (40_000, 12)], "text=text&encoder=words", prepare),
    "sentences": (texts, [(1000, 60), (4000, 12)], "text=text", prepare),
}


def timed(function):
    wall, cpu = time.perf_counter(), time.process_time()
    value = function()
    return value, min(time.perf_counter() - wall, time.process_time() - cpu)


def compared(estimate, measured, unit, least):
    if estimate is None:
        return f"none | {measured:,.1f} {unit} | "
    ratio = estimate / max(measured, 1e-3)
    star = "" if 1 / 3 <= ratio <= 3 or max(estimate, measured) < least else " *"
    return f"{estimate:,.1f} {unit} | {measured:,.1f} {unit} | {ratio:.2f}{star}"


def run(name, size):
    make, _, settings, work = CASES[name]
    computed, needs, compute, need_memory = {}, [], steps.Call._compute, steps.need_memory

    def recorded(call):
        estimate = call.step.cost(*call.args)
        value, seconds = timed(lambda: compute(call))
        if estimate >= computed.get(call.step, (0,))[0]:
            computed[call.step] = estimate, call, seconds
        return value

    steps.Call._compute = recorded
    work(link(f"data={stored(make(*size))}&{settings}"))
    steps.Call._compute = compute
    for module in list(sys.modules.values()):
        if module.__name__.startswith("clusterdeck") and vars(module).get("need_memory") is need_memory:
            module.need_memory = lambda size, what: needs.append(size)
    for step, (estimate, call, whole) in computed.items():
        # One's estimate only sends it to a worker; a fit counts the other.
        if step in (sources.table, gmm.starts):
            continue
        needs.clear()
        step.cost(*call.args)
        ctypes.CDLL(None).malloc_trim(0)  # or memory that was freed would be used again unseen
        before = measuring.private()
        with measuring.measured(measuring.private, 0.002) as took:
            _, seconds = timed(lambda step=step, call=call: step.function(*call.args))
        # These count their parts.
        if step.parts or step in (stability.resample, gmm.fit) or ".suggest." in repr(step):
            seconds = whole
        grown, needed = took.peak - before, max(needs, default=0)
        if max(estimate, seconds) > LEAST_SECONDS or max(grown, needed) > LEAST_BYTES:
            title = f"{Path(step.function.__code__.co_filename).stem}.{step.function.__name__}"
            memory = compared(needed / 1e6 or None, grown / 1e6, "MB", LEAST_BYTES / 1e6)
            duration = compared(estimate, seconds, "s", LEAST_SECONDS)
            print(f"| {name} {size[0]:,} x {size[1]} | {title} | {duration} | {memory} |")
    sys.stdout.flush()


if __name__ == "__main__":
    print(
        "| Case | Step | Estimate | Measured | Ratio | Estimate | Measured | Ratio |",
        "|---" * 8 + "|",
        sep="\n",
    )
    for case in sys.argv[1:] or CASES:
        for shape in CASES[case][1]:
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                process.submit(run, case, shape).result()
