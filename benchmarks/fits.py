"""Every fit beside its peers, each in a process of its own with all cores and its code warm.

python benchmarks/fits.py                           the main table
python benchmarks/fits.py --others [FILE ...]       other shapes, and your own tables
python benchmarks/fits.py --shapes one-blob --work ward umap
"""

import argparse
import gc
import multiprocessing
import warnings
from contextlib import suppress
from pathlib import Path

import measuring
import psutil
from contenders import REFEREES, WORK, Case
from shapes import SHAPES

from clusterdeck.compute.analysis.opening import opened
from clusterdeck.compute.engine import store

REPEATS, REPEATED_UNDER = 3, 3  # work under 3 seconds is done three times, and the median counts
FIRST_FITS = ["dbscan", "hdbscan", "ward", "umap", "kmeans-sweep", "gmm-sweep"]


def contend(pipe, contender, data, warm_rows):
    warnings.simplefilter("ignore")
    x = data[0]
    # Enough rows for UMAP's large-data code to be loaded too; a sweep needs only a few.
    name = getattr(contender, "func", contender).__name__
    usual = 600 if "sweep" in name or "gmm" in name or "kmeans" in name else 5000 if "umap" in name else 2500
    few = x[: warm_rows or usual]
    try:
        contender(Case(few[:-1], *data[1:]))()
        for _ in range(REPEATS):
            store.forget(f"{x.shape}")
            gc.collect()  # results of data in memory last as long as anything refers to them
            case = Case(*data)
            _ = case.space, case.unit
            work = contender(case)
            pipe.send(None)
            with measuring.measured() as took:
                answer = work()
            pipe.send((took.seconds, took.peak, answer))
            if took.seconds > REPEATED_UNDER:
                break
    except MemoryError:
        pass
    finally:
        pipe.close()  # the process itself may linger for minutes, waiting for joblib's idle workers


def run(contender, data, patience, warm_rows=None):
    """(seconds, peak bytes, answer), or None if it ran out of patience or memory."""
    context = multiprocessing.get_context("spawn")
    pipe, far_end = context.Pipe()
    process = context.Process(target=contend, args=(far_end, contender, data, warm_rows))
    process.start()
    far_end.close()
    results = []
    with suppress(EOFError):
        while pipe.recv() is None and (results or pipe.poll(patience)):
            results.append(pipe.recv())
    with suppress(psutil.Error):
        for child in psutil.Process(process.pid).children(recursive=True):
            child.kill()
    process.join(3)
    failed = process.exitcode == 1
    process.kill()
    assert not failed, "a contender failed, which is no timing"
    return sorted(results, key=lambda result: result[0])[len(results) // 2] if results else None


def table(shape, works, patience):
    x = SHAPES[shape]() if shape in SHAPES else opened(Path(shape), {}).data.prepared.x
    case, known = Case(x, "cosine" if "cosine" in shape else "euclidean"), {}
    data, agreed = (x, case.metric, *case.plan()), True
    for work in works:
        ours, peers, check = WORK[work]
        seconds, peak, answer = run(ours, data, 3600)
        results, limit = {}, max(patience, 3 * seconds)
        for name, peer in peers.items():
            # A peer is stopped once another has beaten it. UMAP's two layouts are both reported.
            beaten = [] if work == "umap" else [result[0] for result in results.values() if result]
            results[name] = known[peer] = (
                known[peer] if peer in known else run(peer, data, min([limit, *beaten]))
            )
        finished = sorted(
            ((result, name) for name, result in results.items() if result), key=lambda pair: pair[0][0]
        )
        shown = finished[: 2 if work == "umap" else 1]
        if work in REFEREES and not (shown and check(case, answer, shown[0][0][2])[0]):
            known[REFEREES[work]] = known.get(REFEREES[work]) or run(REFEREES[work], data, 600)
            shown.append((known[REFEREES[work]], "scikit-learn"))
        start = f"| {Path(shape).stem} | {work} | {seconds:.3g} s, {peak / 1e9:.2f} GB |"
        if not shown:
            print(
                f"{start} none within {limit:.0f} s | over {limit / seconds:.0f}x | not checked |", flush=True
            )
        for result, name in shown:
            same, how = check(case, answer, result[2])
            agreed &= same or name == "fast_hdbscan"
            peer = f"{name}: {result[0]:.3g} s, {result[1] / 1e9:.2f} GB | {result[0] / seconds:.1f}x"
            print(f"{start} {peer} | {how}{', **differs**' * (not same)} |", flush=True)
    return agreed


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--others", nargs="*", metavar="FILE")
    parser.add_argument("--shapes", nargs="+", help=f"files, or {', '.join(SHAPES)}")
    parser.add_argument("--work", nargs="+", choices=WORK)
    parser.add_argument("--patience", type=float, default=300, help="seconds after which a peer is stopped")
    options = parser.parse_args()
    plan = {"20000x50": list(WORK), "100000x2": ["hdbscan"]}
    if options.shapes or options.others is not None:
        plan = dict.fromkeys(options.shapes or [*list(SHAPES)[1:], *options.others], FIRST_FITS)
    print("| Data | Work | Clusterdeck | Fastest peer | Ratio | Answer |\n|---|---|---|---|---|---|")
    agreed = [table(shape, options.work or works, options.patience) for shape, works in plan.items()]
    raise SystemExit(not all(agreed))
