"""Time and peak memory of `clusterdeck run` on a sparse .h5ad, markers included: cells.py [CELLS [GENES]]."""

import json
import os
import subprocess
import sys
from pathlib import Path

import measuring
import psutil
from simulated_cells import simulate, write_h5ad

if __name__ == "__main__":
    cells, genes = [*map(int, sys.argv[1:]), 20_000, 20_000][:2]
    home = Path(os.environ["CLUSTERDECK_HOME"])
    counts, types = simulate(cells, genes, types=12, depth=genes / 8)
    write_h5ad(home / "cells.h5ad", counts, types)
    print(f"{cells:,} cells × {genes:,} genes, {counts.nnz / cells / genes:.1%} filled", flush=True)
    del counts
    command = [measuring.ROOT / "app.py", "run", home / "cells.h5ad", "--out", home / "cells.markers.csv"]
    run = psutil.Popen([sys.executable, *command], stdout=subprocess.PIPE)
    with measuring.measured(lambda: measuring.resident(run)) as took:
        printed = run.stdout.read()
    run.wait()
    result = json.loads(printed)
    print(f"{took.seconds:.0f} s, peak {took.peak / 1e9:.2f} GB")
    print(f"{result['clusters']} clusters, ARI {result['scores']['ari']:.2f}")
