"""The built-in data sets. The small teaching sets follow Varada Kolhatkar's lectures (UBC CPSC 330)."""

from collections.abc import Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd


@dataclass(frozen=True)
class Builtin:
    title: str
    make: Callable[[], pd.DataFrame]  # every number column is a feature
    truth: str = ""
    names: str = ""
    defaults: dict[str, Any] = field(default_factory=lambda: {"scale": "none"})


def _generators() -> Any:
    from sklearn import datasets  # slow to import, and not needed once a set is cached

    return datasets


def _bundled(loader: str, truth: str) -> pd.DataFrame:
    bunch = getattr(_generators(), loader)(as_frame=True)
    return bunch.data.assign(**{truth: np.asarray(bunch.target_names).astype(str)[bunch.target]})


def _gapminder() -> pd.DataFrame:
    package = find_spec("plotly")
    assert package and package.origin
    frame = pd.read_csv(Path(package.origin).parent / "package_data/datasets/gapminder.csv.gz")
    names = {"lifeExp": "life expectancy", "pop": "population", "gdpPercap": "GDP per person"}
    return (
        frame[frame.year == 2007][["country", "continent", *names]]
        .rename(columns=names)
        .reset_index(drop=True)
    )


def _cells() -> pd.DataFrame:
    """Log counts of 2,000 genes. Types that share a letter are variants of one lineage."""
    random = np.random.default_rng(42)
    sizes = {
        "A1": 5200,
        "A2": 2600,
        "A3": 1200,
        "B1": 3600,
        "B2": 1800,
        "C": 2800,
        "D1": 1300,
        "D2": 700,
        "E": 600,
        "F": 200,
    }
    genes = 2000

    def markers(share: float) -> np.ndarray:
        return random.normal(0, 1.2, genes) * (random.random(genes) < share)

    base, lineages = random.normal(0, 0.8, genes), {letter: markers(0.12) for letter in "ABCDEF"}
    counts = []
    for name, size in sizes.items():
        drift = random.normal(size=(size, 3)) @ random.normal(0, 0.06, (3, genes))
        rates = np.exp(base + lineages[name[0]] + markers(0.03) + drift)
        counts.append(np.log1p(random.poisson(rates), dtype=np.float32))
    order = random.permutation(sum(sizes.values()))
    frame = pd.DataFrame(np.vstack(counts)[order], columns=[f"gene {i}" for i in range(genes)])
    return frame.assign(**{"simulated type": np.repeat(list(sizes), list(sizes.values()))[order]})


def _plane(points: Any, groups: Any = None) -> pd.DataFrame:
    frame = pd.DataFrame(points, columns=["x", "y"], dtype=float)
    return frame if groups is None else frame.assign(group=np.asarray(groups).astype(str))


def _moons(outliers: bool = False) -> pd.DataFrame:
    points, groups = _generators().make_moons(180, noise=0.07, random_state=42)
    if not outliers:
        return _plane(points, groups)
    return _plane([*points, (-1.5, 1.5), (2.4, 1.4), (0.5, -1), (1.6, -0.9)], [*groups, *["outlier"] * 4])


def _stretched() -> pd.DataFrame:
    points, groups = _generators().make_blobs(180, centers=3, random_state=170)
    return _plane(points @ [[0.6, -0.6], [-0.4, 0.8]], groups)


def _bridge() -> pd.DataFrame:
    random = np.random.default_rng(42)
    ends = [random.normal((x, 0), 0.13, (60, 2)) for x in (-1, 1)]
    bridge = np.column_stack([np.linspace(-0.8, 0.8, 35), random.normal(0, 0.02, 35)])
    return _plane(np.vstack([*ends, bridge]), np.repeat(["left", "right", "bridge"], [60, 60, 35]))


def _eleven() -> pd.DataFrame:
    points, _ = _generators().make_blobs(11, centers=3, random_state=0)
    return _plane((points - points.mean(axis=0)) / points.std(axis=0))


def _chain() -> pd.DataFrame:
    line = np.column_stack([np.linspace(0, 6, 25), np.zeros(25)])
    blob = np.random.default_rng(0).normal((6, 1.5), 0.15, (10, 2))
    return _plane(np.vstack([line, blob]), np.repeat(["chain", "blob"], [25, 10]))


def _no_clusters() -> pd.DataFrame:
    return pd.DataFrame(np.random.default_rng(42).normal(size=(1000, 30))).add_prefix("x")


BUILTINS = {
    "digits": Builtin(
        "Handwritten digits",
        lambda: _bundled("load_digits", "digit"),
        "digit",
        defaults={"scale": "none", "method": "hdbscan"},
    ),
    "breast-cancer": Builtin(
        "Breast cancer", lambda: _bundled("load_breast_cancer", "diagnosis"), "diagnosis", defaults={}
    ),
    "wine": Builtin("Wine", lambda: _bundled("load_wine", "cultivar"), "cultivar", defaults={}),
    "iris": Builtin("Iris", lambda: _bundled("load_iris", "species"), "species"),
    "gapminder": Builtin(
        "Countries in 2007", _gapminder, names="country", defaults={"log": ("population", "GDP per person")}
    ),
    "cells": Builtin("Cells (simulated)", _cells, "simulated type"),
    "six-points": Builtin(
        "Six points",
        lambda: _plane([(0, 0), (0.1, 0.1), (-0.1, 0.1), (0, -0.15), (0.55, 0), (1, 0)]),
        defaults={"scale": "none", "dbscan.eps": 0.5, "dbscan.min_samples": 4},
    ),
    "moons": Builtin("Moons", _moons, "group"),
    "moons-outliers": Builtin("Moons with outliers", lambda: _moons(outliers=True), "group"),
    "rings": Builtin(
        "Rings",
        lambda: _plane(*_generators().make_circles(180, noise=0.04, factor=0.4, random_state=42)),
        "group",
    ),
    "stretched": Builtin("Stretched groups", _stretched, "group"),
    "varied-density": Builtin(
        "Varied density",
        lambda: _plane(*_generators().make_blobs(200, cluster_std=[1, 5, 1], random_state=10)),
        "group",
    ),
    "bridge": Builtin("Bridge", _bridge, "group"),
    "eleven-points": Builtin("Eleven points", _eleven),
    "chain": Builtin("Chain", _chain, "group"),
    "no-clusters": Builtin("No clusters", _no_clusters),
}
