"""Each form of the command, as a whole process."""

import os
import subprocess
import sys
from pathlib import Path

import measuring
from helpers import stored
from shapes import groups


def commands(data):
    out = Path(os.environ["CLUSTERDECK_HOME"], "out")
    forms = [
        [],
        ["method=dbscan", "--sweep"],
        ["--evidence"],
        *(["--out", f"{out}.{kind}"] for kind in ("csv", "parquet", "xlsx", "py", "html")),
    ]
    for form in [["--help"], *(["run", data, "seed=1", *form] for form in forms)]:
        with measuring.measured() as took:
            subprocess.run(
                [sys.executable, measuring.ROOT / "app.py", *form], check=True, capture_output=True
            )
        print(
            f"  {' '.join(form).replace(data, 'FILE').replace(str(out), 'out')}: {took.seconds:.1f} s",
            flush=True,
        )


if __name__ == "__main__":
    commands(stored(groups(20_000, 10)))
