"""Spaces made straight from arrays, with no table behind them, and seeded points to fill them."""

import hashlib

import numpy as np

from clusterdeck.compute.engine.steps import step
from clusterdeck.compute.spaces.space import Space

ARRAYS = {}


@step("Test points", lambda name: 0)
def points(name):
    return ARRAYS[name]


def space_of(x, metric="euclidean"):
    x = np.ascontiguousarray(x, dtype=float)
    name = f"{x.shape} {hashlib.sha256(x.tobytes()).hexdigest()}"
    ARRAYS[name] = x
    return Space(points.call(name), metric)


def rng(seed=0):
    return np.random.default_rng(seed)


def blobs(n=120):
    return rng().normal(size=(n, 2)) + np.where(np.arange(n)[:, None] % 2, [12, 0], [0, 12])


def items(**values):
    return tuple(sorted(values.items()))


def correlated(n, d):
    return rng().normal(size=(n, 1)) + rng(1).normal(size=(n, d)) / 2
