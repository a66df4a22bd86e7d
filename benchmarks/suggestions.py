"""How good and how quick the first suggestion is.

python benchmarks/suggestions.py FOLDER          CSV files with a `label` column, in which 0 means noise
python benchmarks/suggestions.py --generated 1   generated shapes from this seed, and the labelled built-ins
python benchmarks/suggestions.py --speed         against scikit-learn's k-means and mixture sweeps
"""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import measuring  # noqa: F401  (an empty cache)
import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import silhouette_score
from sklearn.mixture import GaussianMixture

from clusterdeck.compute.analysis import opening
from clusterdeck.compute.analysis.analysis import Analysis
from clusterdeck.compute.scoring.scores import ari


def shapes(seed: int) -> Iterator[tuple[str, list[np.ndarray], int]]:
    """Each set's name, its groups, and how many rows of uniform noise to scatter over it."""
    random = np.random.default_rng(seed)

    def blob(count: int, centre: object, spread: object = 1.0) -> np.ndarray:
        return np.asarray(centre) + random.normal(size=(count, np.size(np.asarray(centre)))) * np.asarray(
            spread
        )

    def apart(k: int, dims: int, gap: float) -> list[np.ndarray]:
        centres: list[np.ndarray] = []
        while len(centres) < k:
            centre = random.random(dims) * gap * 1.35 * k ** (1 / dims)
            if all(np.linalg.norm(centre - other) > gap for other in centres):
                centres.append(centre)
        return centres

    def arc(count: int, radius: float, start: float, end: float, spread: float) -> np.ndarray:
        turn = np.sort(random.uniform(start, end, count))
        return radius * np.column_stack([np.cos(turn), np.sin(turn)]) + blob(count, [0, 0], spread)

    def spiral(count: int, start: float) -> np.ndarray:
        turn = np.sqrt(np.linspace(4, 80, count))
        return turn[:, None] * np.c_[np.cos(turn + start), np.sin(turn + start)] + blob(count, [0, 0], 0.05)

    def shell(count: int, radius: float, spread: float) -> np.ndarray:
        points = blob(count, [0, 0, 0])
        return radius * points / np.linalg.norm(points, axis=1, keepdims=True) + blob(
            count, [0, 0, 0], spread
        )

    def disc(count: int, centre: object, radius: float) -> np.ndarray:
        return arc(count, 1, 0, 2 * np.pi, 0) * radius * np.sqrt(random.random((count, 1))) + np.asarray(
            centre
        )

    def box(count: int, low: list[float], high: list[float]) -> np.ndarray:
        return random.uniform(low, high, (count, len(low)))

    whole = 2 * np.pi
    yield "31 touching blobs", [blob(100, c) for c in apart(31, 2, 4.2)], 0
    yield "25 small blobs", [blob(25, c) for c in apart(25, 2, 7)], 0
    yield "15 overlapping blobs", [blob(300, c, random.uniform(0.8, 1.2, 2)) for c in apart(15, 2, 3.6)], 0
    yield "7 blobs in 3-d", [blob(30, c) for c in apart(7, 3, 8)], 0
    yield "3 overlapping blobs", [blob(200, c) for c in ([0, 0], [3.5, 0], [1.7, 3])], 0
    yield "2 overlapping ovals", [blob(2000, [0, 0], [1, 1.5]), blob(2000, [3, 2], [1.3, 0.7])], 0
    sizes = [2000] * 3 + [100] * 5
    yield "unbalanced", [blob(n, c, 1 + (n < 200)) for n, c in zip(sizes, apart(8, 2, 16), strict=True)], 0
    yield "varied spread", [blob(300, [0, 0], 0.4), blob(300, [5, 0], 1.6), blob(100, [0, 5], 0.8)], 0
    yield "tilted ovals", [blob(200, c, [1.5, 0.4]) @ arc(2, 1, 0, 3, 0.3) for c in apart(5, 2, 6)], 0
    yield "stripes", [blob(200, [0, 5 * i], [10, 0.7]) for i in range(4)], 0
    yield "blobs in noise", [blob(200, c) for c in apart(6, 2, 9)], 400
    yield "3 spirals", [spiral(105, i * whole / 3) for i in range(3)], 0
    yield "3 rings", [arc(300 * r, r, 0, whole, 0.08) for r in (1, 2, 3)], 0
    yield "rings in noise", [arc(500, r, 0, whole, 0.08) for r in (1, 2.2)], 100
    yield (
        "uneven moons",
        [arc(100, 1, 0, np.pi, 0.08), arc(280, 1, np.pi, whole, 0.07) + np.array([1, 0.4])],
        0,
    )
    yield (
        "moons in noise",
        [arc(1500, 1, 0, np.pi, 0.1), arc(1500, 1, np.pi, whole, 0.1) + np.array([1, 0.4])],
        300,
    )
    links = [np.c_[arc(500, 1, 0, whole, 0.06), blob(500, [0], 0.06)] for _ in range(2)]
    yield "chain links", [links[0], links[1][:, [0, 2, 1]] + [1, 0, 0]], 0
    yield "shells", [shell(500, 1, 0.05), shell(900, 2, 0.05)], 0
    yield "core and shell", [blob(400, [0, 0, 0], 0.1), shell(400, 1, 0.04)], 0
    yield "bars", [box(200, [0, 0], [4, 1]), box(100, [0.5, 1.8], [1.3, 5]), blob(100, [3, 3.5], 0.35)], 0
    yield "diamonds", [box(400, [i, i], [i + 1, i + 1]) @ [[1, -1], [1, 1]] for i in (0, 1)], 0
    discs = [
        (270, [0, 0], 3),
        (35, [-4.5, -1], 1),
        (170, [-2, 8], 2.4),
        (100, [8, 0], 1.9),
        (130, [8, 4.2], 2.1),
    ]
    yield "touching discs", [disc(*d) for d in discs], 0
    eyes = [blob(100, [x, 0.5], 0.07) for x in (-0.5, 0.5)]
    yield "face", [*eyes, arc(200, 0.8, 3.7, 5.7, 0.03), arc(500, 1.5, 0, whole, 0.03)], 0
    yield "ball in a cup", [disc(90, [0, 0.3], 0.9), arc(160, 1.7, 3.3, 6.1, 0.22)], 0
    yield "10 blobs in 10-d", [blob(100, blob(1, [0] * 10, 2)[0]) for _ in range(10)], 0
    yield "3 blobs in 60-d", [blob(70, blob(1, [0] * 60, 0.6)[0]) for _ in range(3)], 0
    yield "20 blobs in 60-d", [blob(40, blob(1, [0] * 60, 1.2)[0]) for _ in range(20)], 0
    yield "sparse in 60-d", [random.random((150, 60)) < random.beta(0.3, 2, 60) for _ in range(5)], 0
    mixing = random.normal(size=(4, 20))
    yield "correlated in 20-d", [blob(200, c) @ mixing + blob(200, [0] * 20) for c in apart(4, 4, 6)], 0
    yield "skewed in 6-d", [np.exp(0.3 * blob(150, c)) for c in apart(4, 6, 5)], 0


def generated(seed: int) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    random = np.random.default_rng(seed)
    for name, groups, noise in shapes(seed):
        x = np.vstack(groups).astype(float)
        scattered = random.uniform(x.min(axis=0), x.max(axis=0), (noise, x.shape[1]))
        labels = np.repeat([*range(1, len(groups) + 1), 0], [*map(len, groups), noise])
        order = random.permutation(len(labels))
        yield name, np.vstack([x, scattered])[order], labels[order]


def save(path: Path, x: np.ndarray, labels: np.ndarray) -> Path:
    pd.DataFrame(x).add_prefix("x").assign(label=labels).to_csv(path, index=False)
    return path


def opened(path: Path) -> Analysis:
    """Every column but `label`, with the default preparation."""
    features = ",".join(pd.read_csv(path, nrows=0).columns.drop("label"))
    settings = {"features": features, "truth": "label"}
    return opening.opened(path, settings)


def quality(sets: dict[str, Analysis]) -> None:
    firsts, bests = [], []
    print(f"{'set':24} {'rows':>6} {'first':>6} {'best':>6} {'seconds':>8}  first suggestion")
    for name, analysis in sets.items():
        truth = analysis.data.column(analysis.data.roles.truth)
        known = (truth != 0).to_numpy()  # the built-ins name their classes in text, so they have no noise
        start = time.perf_counter()
        found = analysis.clustering.suggestions
        seconds = time.perf_counter() - start
        fits = [analysis.changed(one.changes).clustering.plain for one in found]
        values = [ari(fit.labels[known], pd.factorize(truth)[0][known]) or 0.0 for fit in fits]
        firsts.append(values[0])
        bests.append(max(values))
        figures = f"{len(truth):6} {firsts[-1]:6.2f} {bests[-1]:6.2f} {seconds:8.1f}"
        print(f"{name:24} {figures}  {found[0].method}, {fits[0].clusters} clusters", flush=True)
    print(
        f"Mean ARI of {len(sets)} sets: {np.mean(firsts):.3f} (best of those offered: {np.mean(bests):.3f})"
    )


def plain_sweeps(x: np.ndarray) -> None:
    for k in range(2, 13):
        silhouette_score(x, KMeans(k, n_init=10, random_state=0).fit_predict(x))
    for k in range(1, 13):
        GaussianMixture(k, n_init=5, random_state=0).fit(x).bic(x)


def timed(work: Callable[..., object], data: object) -> np.ndarray:
    start = np.array([time.perf_counter(), time.process_time()])
    work(data)
    return np.array([time.perf_counter(), time.process_time()]) - start


def speed(scratch: Path) -> None:
    def first_fit(analysis: Analysis) -> None:
        _ = analysis.clustering.plain

    def blobs(rows: int, dims: int) -> Analysis:
        x, labels = make_blobs(rows, dims, centers=6, cluster_std=dims**0.5, random_state=0)
        return opened(save(scratch / f"{rows}x{dims}.csv", x, labels))

    for dims in (2, 20):  # loads the compiled code, as a worker has before its first job
        first_fit(blobs(3500, dims))
    for rows, dims in ((500, 2), (5000, 2), (5000, 20), (20_000, 50)):
        analysis = blobs(rows, dims)
        x = analysis.clustering.space.x
        ours, plain = timed(first_fit, analysis), timed(plain_sweeps, x)
        for clock, a, b in zip(("wall", "CPU"), ours, plain, strict=True):
            print(
                f"{rows:6} x {dims:<3} {clock:5} {a:6.2f} s against {b:6.2f} s: ratio {a / b:.2f}", flush=True
            )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("folder", nargs="?", type=Path)
    what.add_argument("--generated", type=int, metavar="SEED")
    what.add_argument("--speed", action="store_true")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        if args.speed:
            speed(scratch)
        elif args.folder:
            if not (paths := sorted(args.folder.glob("*.csv"))):
                parser.error(f"there are no CSV files in {args.folder}")
            quality({path.stem: opened(path) for path in paths})
        else:
            sets = {
                name: opened(save(scratch / f"{name}.csv", x, y)) for name, x, y in generated(args.generated)
            }
            names = ("digits", "wine", "iris", "moons", "rings", "stretched", "breast-cancer")
            quality(sets | {name: opening.opened(name, {"method": "auto"}) for name in names})


if __name__ == "__main__":
    main()
