"""A large table through the server, from upload to export, and the first run on a new machine.

python benchmarks/large.py [ROWS ...]
python benchmarks/large.py --first-run
"""

import json
import os
import sys
import time

import measuring
import pandas as pd
import psutil
from helpers import Server, draw
from shapes import groups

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
    with measuring.measured() as took:
        server = Server(NUMBA_CACHE_DIR=os.path.join(os.environ["CLUSTERDECK_HOME"], "new"))
        drawn_when(server, {}, lambda drawn: "graph:map" in drawn["slots"])
    with server, measuring.measured() as more:
        drawn_when(server, {})
    print(f"First picture after {took.seconds:.0f} s, first UMAP after {took.seconds + more.seconds:.0f} s")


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


if __name__ == "__main__":
    if "--first-run" in sys.argv:
        first_run()
    else:
        for count in map(int, sys.argv[1:] or (20_000, 200_000)):
            large(count)
