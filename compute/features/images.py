"""A column of pictures: each becomes a row of unit length, through a pretrained model or as its own pixels."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from PIL import Image

from clusterdeck.compute.data import albums, pictures
from clusterdeck.compute.data.roles import Roles
from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.data.table import Table
from clusterdeck.compute.engine.models import Unavailable, edition, fetch
from clusterdeck.compute.engine.steps import announce, step
from clusterdeck.compute.engine.threads import blocks, in_parallel
from clusterdeck.compute.features import dinov2
from clusterdeck.compute.features.content import Content, Encoded
from clusterdeck.compute.features.fitted import numbered
from clusterdeck.compute.problem import Changes, Note, Problem
from clusterdeck.compute.settings.common import Preparing

MODEL = "facebook/dinov2-small"
REVISIONS = {MODEL: "ed25f3a31f01632728cabb09d1542f84ab7b0056"}
PIXELS = "pixels"  # as `encoder`: no model
STAGE = "Turning the pictures into numbers"


def _pixels(image: Image.Image) -> np.ndarray:
    return np.asarray(image.resize((16, 16), Image.Resampling.BOX), np.float32).ravel() - 127.5


@functools.lru_cache(1)
def _embedder(encoder: str, edition: str) -> Callable[[Image.Image], np.ndarray]:
    if encoder == PIXELS:
        return _pixels
    instead = f"encoder={PIXELS} needs no model, but sees only colour and layout."
    try:
        import onnx  # noqa: F401  (known to be missing before anything is fetched)
        import safetensors  # noqa: F401

        config = dinov2.read_config(fetch(encoder, "config.json", REVISIONS.get(encoder)))
        return dinov2.load(config, fetch(encoder, "model.safetensors", REVISIONS.get(encoder)))
    except ImportError as error:
        what = "The model for pictures needs the images extra."
        remedy = f'In Clusterdeck\'s folder, run: pip install ".[images]". {instead}'
        raise Problem(what, remedy, "encoder", {"encoder": PIXELS}) from error
    except Unavailable as error:
        what = f"The model {encoder[:80]} cannot be had: {error}."
        remedy = f"Set encoder to a folder with the config.json and model.safetensors of {MODEL}. {instead}"
        raise Problem(what, remedy, "encoder", {"encoder": PIXELS}) from error


def _embedded(copies: Sequence[bytes], encoder: str) -> Iterator[np.ndarray]:
    """Each picture's vector, of unit length. A few are computed at a time, on all cores."""
    for block in blocks(len(copies), 32):
        embed = _embedder(encoder, edition(encoder))
        announce(STAGE, block.start / len(copies))
        for vector in in_parallel(embed, list(map(pictures.opened, copies[block])), report=False):
            yield vector / np.linalg.norm(vector)


def _seconds(encoder: str, count: int) -> float:
    return 1 + count * (0.002 if encoder == PIXELS else 0.05)


@step(STAGE, lambda source, encoder, edition, row: _seconds(encoder, 1))
def vector(source: Source, encoder: str, edition: str, row: int) -> np.ndarray:
    """Cached by itself, so that no sample, part or cancelled run costs a picture twice."""
    return next(_embedded([table(source).pictures[row].copy], encoder))


@step(STAGE, lambda source, encoder, edition, rows: _seconds(encoder, len(rows) // 4))
def vectors(source: Source, encoder: str, edition: str, rows: bytes) -> np.ndarray:
    """`vector` for many, as (rows, dims). `rows` holds the numbers of readable source rows, as int32."""
    calls = {
        row: vector.call(source, encoder, edition, row) for row in np.frombuffer(rows, np.int32).tolist()
    }
    new, every = [row for row, call in calls.items() if not call.cached], table(source).pictures
    for row, found in zip(new, _embedded([every[row].copy for row in new], encoder), strict=True):
        calls[row].put(found)
    return np.array([call.get() for call in calls.values()])


def _spread(x: np.ndarray, readable: np.ndarray, dims: int) -> np.ndarray:
    """With a row of zeros for each unreadable picture."""
    whole = np.zeros((len(readable), dims), np.float32)
    whole[readable] = x.reshape(-1, dims)
    return whole


@dataclass(frozen=True)
class ImageEncoder:
    column: str
    encoder: str
    dims: int

    @property
    def outputs(self) -> list[tuple[str, str]]:
        return numbered(self.column, self.dims, "picture")

    def transform(self, table: Table) -> np.ndarray:
        """A picture that could not be read is all zeros."""
        if table.columns[self.column].kind != "image":
            raise Problem("The new rows are not pictures.", "Give a folder or zip of them.")
        readable = np.array([bool(picture.copy) for picture in table.pictures])
        x = np.array(list(_embedded([one.copy for one in table.pictures if one.copy], self.encoder)))
        return _spread(x, readable, self.dims)


@dataclass(frozen=True)
class Images(Content):
    encoder: str
    edition: str

    metric = "cosine"

    @property
    def recognised(self) -> Note:
        if self.encoder == PIXELS:
            text = "These are pictures, clustered by their pixels: by colour and layout alone."
            return Note(text, "Use the model", {"encoder": None})
        text = f"These are pictures, clustered by what they show, as {self.encoder} sees it."
        return Note(text, "Use their pixels", {"encoder": PIXELS})

    @property
    def settings(self) -> Changes:
        return {"encoder": self.encoder}

    def encode(self, rows: np.ndarray) -> Encoded:
        read = table(self.source)
        readable = np.array([bool(read.pictures[row].copy) for row in rows])
        if not readable.any():
            raise Problem("None of these pictures could be read.", "Take a larger sample.", "sample")
        x = vectors(self.source, self.encoder, self.edition, rows[readable].astype(np.int32).tobytes())
        unusable: dict[str, np.ndarray] = {}
        for position in np.flatnonzero(~readable):
            reason = albums.why_unreadable(read.frame[self.columns[0]].iloc[rows[position]])
            unusable.setdefault(reason, np.zeros(len(rows), bool))[position] = True
        fitted = ImageEncoder(self.columns[0], self.encoder, x.shape[1])
        return Encoded(fitted, _spread(x, readable, fitted.dims), unusable)


def recognise(source: Source, roles: Roles, given: Preparing) -> Content | None:
    if not roles.images:
        return None
    if given.encoder == "words":
        raise Problem("Pictures have no words.", f"Use a model, or {PIXELS}.", "encoder", {"encoder": None})
    encoder = given.encoder if given.encoder and given.encoder != "auto" else MODEL
    return Images(source, (roles.images,), encoder, edition(encoder))
