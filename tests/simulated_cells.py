"""Counts with planted cell types, and AnnData files of them."""

import anndata
import numpy as np
import pandas as pd
from scipy import sparse

MARKERS = 20  # type t has genes MARKERS * t and onwards


def simulate(cells=240, genes=300, types=3, depth=600, seed=0):
    """Overdispersed counts as a CSR array, and each cell's type. Depth varies far more than type does."""
    random = np.random.default_rng(seed)
    rates, kinds = np.tile(random.lognormal(0, 1.2, genes), (types, 1)), np.arange(cells) % types
    for kind in range(types):
        own = slice(MARKERS * kind, MARKERS * (kind + 1))
        rates[:, own] = random.uniform(0.3, 1.5, MARKERS)
        rates[kind, own] *= 12
    rates /= rates.sum(axis=1, keepdims=True)
    parts = []
    for some in np.array_split(kinds, cells // 500 + 1):
        means = rates[some] * depth * random.lognormal(0, 0.6, (len(some), 1))
        parts.append(sparse.csr_array(random.negative_binomial(4, 4 / (4 + means)).astype(np.float32)))
    return sparse.vstack(parts, "csr"), kinds


def annotated(x, kinds, **more):
    """Its strings are objects, since anndata before 0.13 cannot write those of pandas 3."""
    with pd.option_context("future.infer_string", False):
        obs = pd.DataFrame(
            {
                "cell_type": pd.Categorical([f"type {kind}" for kind in kinds]),
                "age": np.arange(len(kinds)) % 7.5,
            },
            [f"cell{i}" for i in range(len(kinds))],
        )
        return anndata.AnnData(x, obs, pd.DataFrame(index=[f"G{i}" for i in range(x.shape[1])]), **more)


def write_h5ad(path, x, kinds, raw=None, **more):
    with pd.option_context("future.infer_string", False):
        data = annotated(x, kinds, **more)
        if raw is not None:
            data.raw = annotated(raw, kinds)
        data.write_h5ad(path)
    return path
