"""The built-in data sets. The small teaching sets follow Varada Kolhatkar's lectures (UBC CPSC 330)."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clusterdeck.compute.data.pictures import PixelRows
from clusterdeck.compute.data.reading import table_from_frame
from clusterdeck.compute.data.reading.roles import IS_NAME, IS_TRUTH
from clusterdeck.compute.data.table import Column, Table


def _from_sklearn(name: str, truth: str) -> pd.DataFrame:
    """One of scikit-learn's bundled sets, with the names of its classes in the column `truth`."""
    from sklearn import datasets

    found = getattr(datasets, f"load_{name}")(as_frame=True)
    return found.data.assign(**{truth: found.target_names[found.target].astype(str)})


def _plane(points: ArrayLike, groups: ArrayLike | None = None) -> pd.DataFrame:
    """The columns x and y and, if it is known, each point's group."""
    frame = pd.DataFrame(points, columns=["x", "y"])
    return frame if groups is None else frame.assign(group=np.asarray(groups, str))


def digits() -> pd.DataFrame:
    return _from_sklearn("digits", "digit")


def breast_cancer() -> pd.DataFrame:
    return _from_sklearn("breast_cancer", "diagnosis")


def wine() -> pd.DataFrame:
    return _from_sklearn("wine", "cultivar")


def iris() -> pd.DataFrame:
    return _from_sklearn("iris", "species")


def gapminder() -> pd.DataFrame:
    from importlib.resources import files

    frame = pd.read_csv(files("plotly") / "package_data/datasets/gapminder.csv.gz").query("year == 2007")
    names = {"lifeExp": "life expectancy", "gdpPercap": "GDP per person", "pop": "population"}
    return frame[["country", "continent", *names]].rename(columns=names).reset_index(drop=True)


def cells() -> pd.DataFrame:
    """Simulated log counts of 2,000 genes. Types that share a letter are variants of one lineage."""
    random, genes = np.random.default_rng(42), 2000
    types = ["A1", "A2", "A3", "B1", "B2", "C", "D1", "D2", "E", "F"]
    sizes = [5200, 2600, 1200, 3600, 1800, 2800, 1300, 700, 600, 200]

    def markers(share: float) -> np.ndarray:
        return random.normal(0, 1.2, genes) * (random.random(genes) < share)

    base, lineages = random.normal(0, 0.8, genes), {letter: markers(0.12) for letter in "ABCDEF"}
    counts = []
    for name, size in zip(types, sizes, strict=True):
        drift = random.normal(size=(size, 3)) @ random.normal(0, 0.06, (3, genes))
        rates = np.exp(base + lineages[name[0]] + markers(0.03) + drift)
        counts.append(np.log1p(random.poisson(rates), dtype=np.float32))
    order = random.permutation(sum(sizes))
    frame = pd.DataFrame(np.vstack(counts)[order], columns=[f"gene {i}" for i in range(genes)])
    return frame.assign(**{"simulated type": np.repeat(types, sizes)[order]})


def six_points() -> pd.DataFrame:
    return _plane([(0, 0), (0.1, 0.1), (-0.1, 0.1), (0, -0.15), (0.55, 0), (1, 0)])


def moons() -> pd.DataFrame:
    from sklearn.datasets import make_moons

    points, groups = make_moons(180, noise=0.07, random_state=42)
    return _plane(points, np.where(groups, "lower", "upper"))


def moons_outliers() -> pd.DataFrame:
    outliers = _plane([(-1.5, 1.5), (2.4, 1.4), (0.5, -1), (1.6, -0.9)], ["outlier"] * 4)
    return pd.concat([moons(), outliers], ignore_index=True)


def rings() -> pd.DataFrame:
    from sklearn.datasets import make_circles

    return _plane(*make_circles(180, noise=0.04, factor=0.4, random_state=42))


def stretched() -> pd.DataFrame:
    from sklearn.datasets import make_blobs

    points, groups = make_blobs(180, centers=3, random_state=170)
    return _plane(points @ [[0.6, -0.6], [-0.4, 0.8]], groups)


def varied_density() -> pd.DataFrame:
    from sklearn.datasets import make_blobs

    return _plane(*make_blobs(200, cluster_std=[1, 5, 1], random_state=10))


def bridge() -> pd.DataFrame:
    random = np.random.default_rng(42)
    ends = [random.normal((x, 0), 0.13, (60, 2)) for x in (-1, 1)]
    between = np.column_stack([np.linspace(-0.8, 0.8, 35), random.normal(0, 0.02, 35)])
    groups = np.repeat(["left", "right", "bridge"], [60, 60, 35])
    return _plane(np.vstack([*ends, between]), groups)


def eleven_points() -> pd.DataFrame:
    from sklearn.datasets import make_blobs

    points, _ = make_blobs(11, centers=3, random_state=0)
    return _plane((points - points.mean(axis=0)) / points.std(axis=0))


def chain() -> pd.DataFrame:
    line = np.column_stack([np.linspace(0, 6, 25), np.zeros(25)])
    blob = np.random.default_rng(0).normal((6, 1.5), 0.15, (10, 2))
    groups = np.repeat(["chain", "blob"], [25, 10])
    return _plane(np.vstack([line, blob]), groups)


def no_clusters() -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(42).normal(size=(1000, 30))).add_prefix("x")


@dataclass(frozen=True)
class Builtin:
    title: str
    make: Callable[[], pd.DataFrame]  # every number column is a feature
    truth: str = ""  # the column of known labels
    names: str = ""  # the column that names the rows
    defaults: dict[str, Any] = field(default_factory=lambda: {"scale": "none"})
    pixels: int = 0  # the side of the square picture that a row's numbers make, if they do

    def table(self) -> Table:
        """With the roles that are known here in place of the reader's guesses."""
        made = self.make()
        read, numbers, side = table_from_frame(made), made.select_dtypes("number"), self.pixels

        def with_role(column: Column) -> Column:
            if column.name in numbers and column.distinct > 1:
                return replace(column, role="feature", reason="", hint="")
            if column.name == self.truth:
                return replace(column, role="truth", reason=IS_TRUTH, hint="labels")
            if column.name == self.names:
                return replace(column, role="name", reason=IS_NAME, hint="")
            return replace(column, role="describe", hint="")

        columns = {name: with_role(column) for name, column in read.columns.items()}
        pictures = PixelRows(numbers.to_numpy().reshape(-1, side, side)) if side else ()
        return replace(read, columns=columns, pictures=pictures)


_SIX = {"scale": "none", "dbscan.eps": 0.5, "dbscan.min_samples": 4}
BUILTINS = {
    builtin.make.__name__.replace("_", "-"): builtin
    for builtin in (
        Builtin(
            "Handwritten digits", digits, "digit", defaults={"scale": "none", "method": "hdbscan"}, pixels=8
        ),
        Builtin("Breast cancer", breast_cancer, "diagnosis", defaults={}),
        Builtin("Wine", wine, "cultivar", defaults={}),
        Builtin("Iris", iris, "species"),
        Builtin("Countries in 2007", gapminder, "", "country", {"log": ("population", "GDP per person")}),
        Builtin("Cells (simulated)", cells, "simulated type"),
        Builtin("Six points", six_points, defaults=_SIX),
        Builtin("Moons", moons, "group"),
        Builtin("Moons with outliers", moons_outliers, "group"),
        Builtin("Rings", rings, "group"),
        Builtin("Stretched groups", stretched, "group"),
        Builtin("Varied density", varied_density, "group"),
        Builtin("Bridge", bridge, "group"),
        Builtin("Eleven points", eleven_points),
        Builtin("Chain", chain, "group"),
        Builtin("No clusters", no_clusters),
    )
}
