"""A column of text: clustered by its meaning with a sentence model, or by its words."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.engine import models
from clusterdeck.compute.engine.steps import need_memory, step
from clusterdeck.compute.features import sentences
from clusterdeck.compute.features.content import Content, Description, Encoded
from clusterdeck.compute.features.sentences import MODEL, WORDS, Sentences
from clusterdeck.compute.features.topics import topics
from clusterdeck.compute.features.words import Words
from clusterdeck.compute.problem import Changes, Note, Problem
from clusterdeck.compute.settings.common import Preparing
from clusterdeck.compute.wording import counted, percent

FOREIGN = 0.2  # the share of texts in other scripts from which the default model is not used
LOOKED_AT = 2000  # rows, for that share
EMPTY = "its text is empty"


@step("Looking at the text", lambda source, column: 0)
def _other_scripts(source: Source, column: str) -> float:
    """The share of texts whose letters are mostly not Latin, which the default model cannot read."""
    texts = table(source).texts(column).dropna()
    some = pa.array(texts.iloc[:: len(texts) // LOOKED_AT + 1].str[:200])
    latin, letters = (np.asarray(pc.count_substring_regex(some, kind)) for kind in (r"\p{Latin}", r"\pL"))
    return float(np.mean(latin < letters / 2)) if len(texts) else 0.0


def _embedding_seconds(source: Source, column: str, *_: str) -> float:
    texts = table(source).texts(column)
    need_memory(len(texts) * 5000, "Reading the texts")
    return 1 + texts.str.len().clip(upper=sentences.CHARACTERS / 2).sum() * sentences.SECONDS_PER_CHARACTER


@step("Reading the texts", _embedding_seconds)
def _embedded(source: Source, column: str, model: str, edition: str) -> tuple[np.ndarray, np.ndarray]:
    return sentences.embed(table(source).texts(column), model)


@dataclass(frozen=True)
class Texts(Content):
    encoder: str  # a model, or WORDS
    edition: str  # of the model's files
    seed: int  # of the SVD

    metric = "cosine"

    @property
    def recognised(self) -> Note:
        name, foreign = self.columns[0], _other_scripts(self.source, self.columns[0])
        unread = f"{percent(foreign)} of it is in a script that the default model cannot read"
        if self.encoder == WORDS:
            text = f"“{name}” is text, and is clustered by the words that its rows share"
            if foreign >= FOREIGN:
                return Note(f"{text}: {unread}.")
            return Note(f"{text}.", "Cluster by meaning", {"encoder": None})
        text = f"“{name}” is text, and is clustered by its meaning with {self.encoder}, on this machine."
        doubtful = self.encoder == MODEL and foreign >= 0.01
        return Note(text + f" {unread}." * doubtful, "Cluster by shared words", {"encoder": WORDS}, doubtful)

    @property
    def settings(self) -> Changes:
        return {"encoder": self.encoder}

    def seconds(self) -> float:
        if self.encoder != WORDS:
            return 1
        return 0.3 + table(self.source).texts(self.columns[0]).str.len().sum() * 3e-7

    def encode(self, rows: np.ndarray) -> Encoded:
        name = self.columns[0]
        texts = table(self.source).texts(name)
        empty = texts.isna().to_numpy()[rows]
        if self.encoder == WORDS:
            need_memory(1500 * len(rows) + 8 * texts.iloc[rows].str.len().sum(), "Counting the words")
            words, x = Words.fit(texts.iloc[rows], self.seed)
            alone = np.count_nonzero(x, axis=1) == 0
            note = Note(f"Its words were turned into {x.shape[1]} numbers by TF-IDF and SVD.")
            return Encoded(
                words, x, {EMPTY: empty, "its text shares no word with another row": alone}, [note]
            )
        every = _embedded.call(self.source, name, self.encoder, self.edition)
        if len(rows) > len(texts) / 2 or every.cached:
            x, cut = (values[rows] for values in every.get())
        else:  # a sample of a file that is too large
            x, cut = sentences.embed(texts.iloc[rows], self.encoder)
        long = f"Only the first 200 words or so were read of {counted(int(cut.sum()), 'longer text')}."
        notes = [Note(long, "Count every word", {"encoder": WORDS})] if cut.any() else []
        return Encoded(Sentences(name, self.encoder, x.shape[1]), x, {EMPTY: empty}, notes)

    def describe(self, rows: np.ndarray, labels: np.ndarray) -> dict[int, Description]:
        return topics(self.source, self.columns[0], rows, labels)


def recognise(source: Source, roles: Roles, given: Preparing) -> Content | None:
    if not roles.text:
        return None
    if source.options.transpose and not roles.features and given.text_column is None:
        what, remedy = "After transposing, no column holds numbers.", "It suits a table of numbers alone."
        raise Problem(what, remedy, "read.transpose", {"read.transpose": "no"})
    encoder = given.encoder or "auto"
    if encoder == "auto":
        encoder = WORDS if _other_scripts(source, roles.text) >= FOREIGN else MODEL
    if encoder == "pixels":
        raise Problem("Text has no pixels.", f"Use a model, or {WORDS}.", "encoder", {"encoder": None})
    if encoder == WORDS:
        return Texts(source, (roles.text,), WORDS, "", given.seed)
    return Texts(source, (roles.text,), encoder, models.edition(encoder), 0)
