"""A large table through the server, from upload to export, and the first run on a new machine.

python benchmarks/large.py [ROWS ...]
python benchmarks/large.py --first-run
python benchmarks/large.py --peers [ROWS]   the suggestion, HDBSCAN, Leiden and UMAP beside their peers
python benchmarks/large.py --exact [ROWS]   approximate neighbours beside exact ones
"""

import argparse
import json
import os
import time

import measuring
import pandas as pd
import psutil
from contenders import AT_SCALE, Case, our_all_four
from fits import run
from helpers import Server, draw
from shapes import groups

from clusterdeck.compute.scoring.scores import ari
from clusterdeck.compute.spaces.space import slow_to_search

WARM_ROWS = 12_000  # enough for every contender to load its code for large data
STAGES = {
    "read, k-means": {"search": "map=pca&method=kmeans&kmeans.k=12"},
    "HDBSCAN": {"search": "map=pca&method=hdbscan"},
    "UMAP": {"search": "method=hdbscan"},
    "Ward": {"search": "method=hierarchical&hierarchical.k=12"},
    "export": {"search": "method=hierarchical&hierarchical.k=12", "export": ".csv"},
}


def drawn_when(server, address, done=lambda drawn: not drawn["jobs"]):
    deadline = time.monotonic() + 3600
    while not done(drawn := draw(server, address)):
        assert time.monotonic() < deadline
        time.sleep(0.25)
    assert '"failure"' not in str(drawn["slots"]), drawn["slots"]["panel-map-top"]
    return drawn


def first_run():
    start = time.perf_counter()
    with Server(NUMBA_CACHE_DIR=os.path.join(os.environ["CLUSTERDECK_HOME"], "new")) as server:
        for name, done in {
            "The rows on a map": lambda drawn: "graph:map" in drawn["slots"],
            "The clusters": lambda drawn: "ready" in drawn["slots"]["panel-map"][1],
            "UMAP": lambda drawn: not drawn["jobs"],
        }.items():
            drawn_when(server, {}, done)
            print(f"{name}: after {time.perf_counter() - start:.1f} s", flush=True)


def large(rows):
    table = pd.DataFrame(groups(rows, 50)).add_prefix("x").to_csv(index=False, float_format="%.5f").encode()
    with Server() as server:
        drawn_when(server, {})
        process, said = psutil.Process(server.process.pid), []
        with measuring.measured(lambda: measuring.resident(process), 0.1) as whole:
            with measuring.measured() as took:
                data = json.loads(server.request("PUT", "/api/uploads?name=large.csv", table)[1])["id"]
            said.append(f"upload of {len(table) / 1e6:.0f} MB {took.seconds:.1f} s")
            for name, address in STAGES.items():
                with measuring.measured() as took:
                    drawn_when(server, address | {"search": f"data={data}&{address['search']}"})
                said.append(f"{name} {took.seconds:.1f} s")
    print(
        f"{rows:,} x 50: {', '.join(said)}; all processes together peaked at {whole.peak / 1e9:.1f} GB",
        flush=True,
    )


def timed(contender, x, patience, exact=False):
    """As `fits.run`, with the neighbours that `auto` takes."""
    return run(
        contender, (x, "euclidean", (), (), slow_to_search(*x.shape) and not exact), patience, WARM_ROWS
    )


def cell(result, patience):
    return f"{result[0]:.1f} s, {result[1] / 1e9:.1f} GB" if result else f"stopped at {patience:.0f} s"


def beside_peers(rows, patience):
    """Each from an empty cache. A peer is stopped at four times our time, or at the `patience`."""
    x = groups(rows, 50)
    print(f"| {rows:,} x 50 | Clusterdeck | Peer | Ratio | Answer |\n|---|---|---|---|---|")
    for work, (contender, (name, peer), check) in AT_SCALE.items():
        if not (ours := timed(contender, x, patience)):
            print(f"| {work} | {cell(ours, patience)} | | | |", flush=True)
            continue
        theirs = timed(peer, x, limit := min(patience, 4 * ours[0]))
        ratio = f"{theirs[0] / ours[0]:.1f}x" if theirs else f"over {limit / ours[0]:.1f}x"
        answer = check(Case(x, "euclidean"), ours[2], theirs[2])[1] if theirs else "not checked"
        print(
            f"| {work} | {cell(ours, patience)} | {name}: {cell(theirs, limit)} | {ratio} | {answer} |",
            flush=True,
        )
    tenth, whole = (timed(our_all_four, some, 2 * patience) for some in (groups(rows // 10, 50), x))
    print(f"\nAll four: {cell(whole, 2 * patience)}. On a tenth of the rows: {cell(tenth, 2 * patience)}.")
    if tenth and whole:
        print(f"That is {whole[0] / tenth[0]:.1f}x the time and {whole[1] / tenth[1]:.1f}x the memory.")
        print(f"Recall at 15 neighbours: {whole[2] or 1:.3f}.")


def beside_exact(rows, patience):
    x = groups(rows, 50)
    print(f"| {rows:,} x 50 | auto | exact | ARI |\n|---|---|---|---|")
    for work in ("suggestion", "HDBSCAN", "Leiden"):
        auto, exact = (timed(AT_SCALE[work][0], x, patience, exact) for exact in (False, True))
        alike = f"{ari(auto[2], exact[2]):.3f}" if auto and exact else ""
        print(f"| {work} | {cell(auto, patience)} | {cell(exact, patience)} | {alike} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rows", nargs="*", type=int)
    parser.add_argument("--first-run", action="store_true")
    parser.add_argument("--peers", nargs="?", type=int, const=1_000_000, metavar="ROWS")
    parser.add_argument("--exact", nargs="?", type=int, const=200_000, metavar="ROWS")
    parser.add_argument(
        "--patience", type=float, default=300, help="seconds after which a contender is stopped"
    )
    options = parser.parse_args()
    if options.first_run:
        first_run()
    if options.peers:
        beside_peers(options.peers, options.patience)
    if options.exact:
        beside_exact(options.exact, options.patience)
    if not (options.first_run or options.peers or options.exact):
        for count in options.rows or (20_000, 200_000):
            large(count)
