"""How often gaps are found, and a result is called separate groups, in data that is one group or several.

python benchmarks/evidence.py [--repeats N] [--seed S] [--most-rows N] [FAMILY ...]
"""

import argparse
import itertools
import sys
import time
from collections import Counter
from collections.abc import Callable

import measuring  # noqa: F401  (an empty cache)
import numpy as np
from numpy.random import Generator
from sklearn.datasets import make_circles, make_moons
from sklearn.preprocessing import scale

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.evaluate.evidence.conclusion import Evidence
from clusterdeck.compute.evaluate.evidence.null import verdict
from clusterdeck.compute.evaluate.evidence.stability import stability
from clusterdeck.compute.methods import METHODS
from clusterdeck.compute.spaces.space import Space

ROWS, DIMS = (100, 300, 1000, 3000), (2, 3, 5, 10, 50)
Family = Callable[[Generator, int, int], np.ndarray]


def correlated(random: Generator, n: int, d: int) -> np.ndarray:
    """Standard normal columns that share one to three factors, weakly or strongly."""
    factors = random.integers(1, 4)
    loadings = random.normal(size=(factors, d)) * random.uniform(0.5, 2)
    return scale(random.normal(size=(n, factors)) @ loadings + random.normal(size=(n, d)))


def turned(random: Generator, x: np.ndarray) -> np.ndarray:
    return x @ np.linalg.qr(random.normal(size=(x.shape[1], x.shape[1])))[0]


def skewed(random: Generator, n: int, d: int) -> np.ndarray:
    return random.lognormal(size=(n, d)) if random.random() < 0.5 else random.exponential(size=(n, d))


def answers(random: Generator, normal: np.ndarray, levels: int) -> np.ndarray:
    """Each column cut into levels with uneven shares of its own."""
    shares = random.dirichlet(np.full(levels, 2), normal.shape[1]).cumsum(axis=1)[:, :-1]
    return np.column_stack([np.digitize(c, np.quantile(c, s)) for c, s in zip(normal.T, shares, strict=True)])


def with_category(random: Generator, n: int, d: int) -> np.ndarray:
    levels = int(random.integers(2, 6))
    return np.column_stack([random.normal(size=(n, d - 1)), np.eye(levels)[random.integers(levels, size=n)]])


def with_copies(random: Generator, n: int, d: int) -> np.ndarray:
    x = correlated(random, n, d)
    return np.vstack([x, x[random.integers(5, size=n // 2)], x[: n // 2]])


def unevenly_rounded(random: Generator, n: int, d: int) -> np.ndarray:
    x = 3 * correlated(random, n, d)
    return np.where(random.random((n, d)) < 0.95, x.round(), x.round(2))


def blobs(random: Generator, n: int, d: int, unequal: bool = False) -> np.ndarray:
    """Two to six round groups, the nearest two with centres 7 standard deviations apart."""
    k = random.integers(2, 7)
    centres = random.normal(size=(k, d))
    centres *= 7 / min(np.linalg.norm(a - b) for a, b in itertools.combinations(centres, 2))
    shares = np.geomspace(1, 5 if unequal else 1, k)
    return centres[random.choice(k, n, p=shares / shares.sum())] + random.normal(size=(n, d))


def one_column(random: Generator, n: int, d: int) -> np.ndarray:
    x = random.normal(size=(n, d))
    x[: int(n * random.uniform(0.2, 0.5)), 0] += 7
    return x


ONE_GROUP: dict[str, Family] = {
    "gaussian": lambda r, n, d: r.normal(size=(n, d)),
    "gaussian-correlated": correlated,
    "box": lambda r, n, d: r.random((n, d)),
    "box-turned": lambda r, n, d: turned(r, r.random((n, d)) * r.uniform(1, 4, d)),
    "skewed": skewed,
    "skewed-correlated": lambda r, n, d: np.exp(correlated(r, n, d)),
    "skewed-turned": lambda r, n, d: turned(r, skewed(r, n, d)),
    "heavy-tailed": lambda r, n, d: r.standard_t(r.integers(2, 5), (n, d)),
    "multivariate-t": lambda r, n, d: correlated(r, n, d) / np.sqrt(r.chisquare(r.integers(2, 5), (n, 1))),
    "survey-even": lambda r, n, d: r.integers(1, 6, (n, d)),
    "survey-uneven": lambda r, n, d: answers(r, r.normal(size=(n, d)), 5),
    "survey-correlated": lambda r, n, d: answers(r, correlated(r, n, d), 5),
    "yes-no": lambda r, n, d: answers(r, r.normal(size=(n, d)), 2),
    "yes-no-correlated": lambda r, n, d: answers(r, correlated(r, n, d), 2),
    "with-category": with_category,
    "rounded-clipped": lambda r, n, d: correlated(r, n, d).clip(-1.2, 1.2).round(1),
    "rounded-unevenly": unevenly_rounded,
    "with-copies": with_copies,
}
SEVERAL_GROUPS: dict[str, Family] = {
    "blobs": blobs,
    "blobs-unequal": lambda r, n, d: blobs(r, n, d, unequal=True),
    "blobs-one-column": one_column,
    "moons": lambda r, n, d: make_moons(n, noise=0.07, random_state=r.integers(2**31))[0],
    "rings": lambda r, n, d: make_circles(n, noise=0.04, factor=0.4, random_state=r.integers(2**31))[0],
}
FAMILIES = ONE_GROUP | SEVERAL_GROUPS


@step("Generating data", lambda *_: 0)
def points(family: str, n: int, d: int, seed: int) -> np.ndarray:
    return scale(FAMILIES[family](np.random.default_rng([seed, n, d]), n, d).astype(float))


def called_separate(space: Space, seed: int) -> list[bool]:
    """For k-means, a mixture and HDBSCAN, whether the verdict on its result is "Separate groups"."""
    fits: dict[str, dict] = {
        "kmeans": {"k": 2},
        "gmm": {"k": 2, "covariance": "diag"},
        "hdbscan": {"min_cluster_size": len(space) // 20, "min_samples": 5},
    }
    called = []
    for name, given in fits.items():
        method = METHODS[name]
        defaults = {setting.short: setting.default for setting in method.settings}
        values = method.resolve(space, defaults | given | {"seed": seed})
        refits = stability.call(space, name, tuple(sorted(values.items())), seed)
        found = Evidence(space, method.fit(space, values | {"seed": seed}), refits, seed)
        # No refit can make a result separate that has no cluster set apart, and refits take most of the time.
        called.append(bool(found.borders.get().any()) and found.conclusion.kind == "separate")
    return called


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("families", nargs="*", metavar="FAMILY", help=f"any of: {', '.join(FAMILIES)}")
    parser.add_argument("--repeats", type=int, default=2, help="data sets for each size and dimension")
    parser.add_argument("--seed", type=int, default=0, help="the first repeat's seed")
    parser.add_argument("--most-rows", type=int, default=max(ROWS), choices=ROWS, help="the largest size")
    options = parser.parse_args()
    if options.repeats < 1 or set(options.families) - set(FAMILIES):
        parser.error("give one repeat or more, and families that --help lists")
    print(
        "| Family | Sets | `clusters` | `unclear` | `none` | Separate: k-means, mixture, HDBSCAN | Target | Slowest |"
    )
    print("|---" * 8 + "|")
    missed, sizes = False, [n for n in ROWS if n <= options.most_rows]
    for family in options.families or FAMILIES:
        found: Counter[str] = Counter()
        slowest, separate = 0.0, []
        for n, d, seed in itertools.product(sizes, DIMS, range(options.seed, options.seed + options.repeats)):
            start = time.perf_counter()
            space = Space(points.call(family, n, d, seed), "euclidean")
            answer = verdict(space, seed).answer
            slowest = max(slowest, time.perf_counter() - start)
            found[answer] += 1
            separate.append(called_separate(space, seed))
            if (answer == "clusters") == (family in ONE_GROUP):
                print(f"{family}, {n} rows, {d} dimensions, seed {seed}: {answer}", file=sys.stderr)
        rate = found["clusters"] / found.total()
        met = rate <= 0.05 if family in ONE_GROUP else rate >= 0.95
        missed |= not met
        shares = " | ".join(f"{found[a] / found.total():.0%}" for a in ("clusters", "unclear", "none"))
        called = ", ".join(f"{share:.0%}" for share in np.mean(separate, axis=0))
        target = "met" if met else "missed"
        print(
            f"| {family} | {found.total()} | {shares} | {called} | {target} | {slowest:.1f} s |", flush=True
        )
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
