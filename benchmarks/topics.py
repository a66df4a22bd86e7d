"""From a file of short texts to topics, beside sentence-transformers, UMAP and HDBSCAN as BERTopic runs them.

python benchmarks/topics.py FILE [--peer-python PYTHON]

FILE is a Parquet file with the columns `text` and `label`. Each side runs twice in a new process with an empty result
cache, and the second run counts, so both have their model and whatever compiled code they keep. The peer is also
timed once more inside its process, with imports and compiling done. Its Python needs sentence-transformers,
umap-learn, hdbscan and pyarrow.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time

import measuring  # noqa: F401  (keeps the compiled code where it is)

OURS = """
import clusterdeck

def topics():
    result = clusterdeck.cluster(frame[["text"]])
    result.table()  # with the names
    return result.labels.fillna(-1)
"""
PEER = """
from hdbscan import HDBSCAN
from sentence_transformers import SentenceTransformer
from umap import UMAP

def topics():
    x = SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2").encode(frame["text"].tolist())
    return HDBSCAN(10).fit_predict(UMAP(15, 5, metric="cosine", min_dist=0).fit_transform(x))
"""
RUN = """
import json, sys, time
import pandas as pd
from sklearn.metrics import adjusted_rand_score

frame = pd.read_parquet(sys.argv[1])
{side}
found = {{"ari": adjusted_rand_score(frame["label"], topics()), "done": time.time()}}
frame["text"] += " "  # so that nothing is read from a cache
topics()
print(json.dumps(found | {{"again": time.time() - found["done"]}}))
"""


def timed(python: str, side: str, file: str) -> dict[str, float]:
    for _ in range(2):
        with tempfile.TemporaryDirectory() as home:
            start, environment = time.time(), os.environ | {"CLUSTERDECK_HOME": home}
            printed = subprocess.check_output([python, "-c", RUN.format(side=side), file], env=environment)
    found = json.loads(printed.splitlines()[-1])
    return {"new process": found["done"] - start, "again": found["again"], "ari": found["ari"]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("file")
    parser.add_argument("--peer-python", default=sys.executable)
    args = parser.parse_args()
    ours, peer = timed(sys.executable, OURS, args.file), timed(args.peer_python, PEER, args.file)
    for key in ("new process", "again"):
        print(f"{key}: {ours[key]:.1f} s against {peer[key]:.1f} s, {peer[key] / ours[key]:.1f}x")
    print(f"ARI: {ours['ari']:.2f} against {peer['ari']:.2f}")


if __name__ == "__main__":
    main()
