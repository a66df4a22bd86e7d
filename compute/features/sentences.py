"""Text through a sentence model, on this machine: the mean of its tokens' vectors, at unit length."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine import models
from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.features.fitted import numbered
from clusterdeck.compute.problem import Problem

MODEL, REVISION = "Xenova/all-MiniLM-L6-v2", "751bff37182d3f1213fa05d7196b954e230abad9"
WORDS = "words"  # as `encoder`: no model
TOKENS = 256  # of each text; the model was trained on no more
CHARACTERS = 8 * TOKENS
BATCH_TOKENS = 512  # small enough to stay in the processor's cache
SECONDS_PER_CHARACTER = 2e-5


@functools.lru_cache(1)
def _loaded(model: str, edition: str) -> tuple[Any, Any]:
    """The tokenizer and the session."""
    from tokenizers import Tokenizer

    revision = REVISION if model == MODEL else None
    try:
        tokenizer = Tokenizer.from_file(models.fetch(model, "tokenizer.json", revision)).compile()
        return tokenizer, models.session(models.fetch(model, "onnx/model.onnx", revision))
    except (models.Unavailable, ValueError) as error:
        raise Problem(
            f"The text model {model} cannot be had: {str(error).rstrip('.')}.",
            f"Cluster by shared words instead (encoder={WORDS}), or copy the model into a folder as docs/text.md says.",
            "encoder",
            {"encoder": WORDS},
        ) from error


def embed(texts: pd.Series, model: str) -> tuple[np.ndarray, np.ndarray]:
    """Strings as (rows, dims) float32, with zeros for a gap; and whether each was too long to be read whole."""
    from tokenizers import Truncation

    tokenizer, session = _loaded(model, models.edition(model))
    codes, distinct = pd.factorize(texts.str[:CHARACTERS])
    ids: list[np.ndarray] = []
    for part in blocks(len(distinct), 4096):
        encodings = tokenizer.encode_batch(
            distinct[part].tolist(), padding=None, truncation=Truncation(TOKENS)
        )
        ids += [np.array(encoding.ids, np.int32) for encoding in encodings]
    lengths, inputs = np.array(list(map(len, ids)), int), [one.name for one in session.get_inputs()]

    def pooled(batch: Sequence[int]) -> np.ndarray:
        tokens = np.array([ids[i] for i in batch], np.int64)
        given = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": 0 * tokens}
        try:
            x = session.run(None, {name: given[name] for name in inputs})[0]
        except Exception as error:  # its errors share no other base
            what = f"{model} does not take text as a sentence model does."
            raise Problem(what, "Choose another encoder.", "encoder", {"encoder": None}) from error
        x = x.mean(axis=1) if x.ndim == 3 else x
        return (x / np.linalg.norm(x, axis=1, keepdims=True)).astype(np.float32)

    # Texts of one length need no padding, which would be a third of the work.
    alike = [(np.flatnonzero(lengths == n), max(1, BATCH_TOKENS // n)) for n in np.unique(lengths)]
    batches = [rows[part].tolist() for rows, size in alike for part in blocks(len(rows), size)]
    if not batches:
        raise Problem(f"“{texts.name}” is empty in every row.", "Choose another column.", "text")
    found = np.concatenate(in_parallel(pooled, batches))[np.argsort(np.concatenate(batches))][codes]
    found[codes < 0] = 0
    return found, (codes >= 0) & (lengths[codes] == TOKENS) | (texts.str.len() > CHARACTERS).to_numpy()


@dataclass(frozen=True)
class Sentences:
    column: str
    model: str
    dims: int

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return numbered(self.column, self.dims)

    def transform(self, table: Table) -> np.ndarray:
        return embed(table.texts(self.column), self.model)[0]
