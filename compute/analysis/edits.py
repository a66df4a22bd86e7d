"""A list of edits to one clustering. It holds labels, not instructions, so no later release can replay it otherwise.

Format 1 is JSON: `format`; `settings`, the query of the fit; `fitted`, its labels; and `edits`, each with what was
`done` in words and the `labels` that it gave. Labels are a little-endian int32 for each source row,
in zlib and base64. The state that a .deck holds, be it the list's or an edit's, has the id of its `labeller`.
"""

import base64
import hashlib
import re
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from clusterdeck.compute.data import work
from clusterdeck.compute.data.sources import Source, table
from clusterdeck.compute.engine.steps import Recipe
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.settings.query import Query

FORMAT = 1
MOST = 500
ID = re.compile("[0-9a-f]{32}")
LabellerId = Annotated[str, Field(pattern=f"^({ID.pattern})?$")]
NONE = -2  # in `fitted`, a row that was left out; in an edit, a row that it does not move


class Edit(BaseModel):
    done: Annotated[str, Field(max_length=400)]
    labels: str
    labeller: LabellerId = ""


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True)

    format: int = FORMAT
    settings: str
    fitted: str
    labeller: LabellerId = ""
    edits: Annotated[tuple[Edit, ...], Field(max_length=MOST)] = ()


def _packed(labels: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(labels.astype("<i4").tobytes())).decode()


def _damaged() -> Problem:
    return Problem(
        "These edits are damaged, or are of another file.", "Go on without them.", "edits", {"edits": None}
    )


@dataclass(frozen=True)
class Edits(Recipe):
    source: Source
    id: str
    contents: bytes = field(compare=False, repr=False)

    @classmethod
    def of(cls, source: Source, contents: bytes) -> "Edits":
        return cls(source, hashlib.sha256(contents).hexdigest()[:32], contents)

    @classmethod
    def begun(cls, source: Source, settings: Query, rows: np.ndarray, labels: np.ndarray) -> "Edits":
        """No edit yet, of a fit that gave these source rows these labels."""
        fitted = np.full(len(table(source).frame), NONE)
        fitted[rows] = labels
        return cls.of(
            source, _Record(settings=str(settings), fitted=_packed(fitted)).model_dump_json().encode()
        )

    @classmethod
    def named(cls, source: Source, value: str) -> "Edits":
        """From the setting `edits`: an id, or the list itself as `portable` writes it."""
        if not ID.fullmatch(value):
            try:
                return cls.of(source, base64.urlsafe_b64decode(value + "=="))
            except ValueError:
                raise _damaged() from None
        if (contents := source.work(cls.name_of(value))) is None:
            what = "The edits in this link are not here. They have expired, or were made on another computer or file."
            raise Problem(what, "Ask for the .deck file, which holds them.", "edits", {"edits": None})
        return cls.of(source, contents)

    @staticmethod
    def name_of(id: str) -> str:
        """Among the work on its source."""
        return f"{id}.edits"

    @property
    def portable(self) -> str:
        """As a value of `edits` that needs no store, for scripts and other processes."""
        return base64.urlsafe_b64encode(self.contents).decode().rstrip("=")

    def store(self) -> None:
        with self.source.guarded():
            work.write(self.source.tag, self.name_of(self.id), self.contents)

    @cached_property
    def _record(self) -> _Record:
        try:
            record = _Record.model_validate_json(self.contents)
        except ValueError:
            raise _damaged() from None
        if record.format > FORMAT:
            raise Problem("These edits were made with a newer Clusterdeck.", "Upgrade to open them.", "edits")
        return record

    @property
    def settings(self) -> Query:
        """Those that decided the fit, with every `auto` written out."""
        return Query.parse(self._record.settings)

    @property
    def done(self) -> list[str]:
        """Each edit in words, oldest first."""
        return [edit.done for edit in self._record.edits]

    def _unpacked(self, text: str) -> np.ndarray:
        size = 4 * len(table(self.source).frame)
        try:
            data = zlib.decompressobj().decompress(base64.b64decode(text), size + 1)
        except (ValueError, zlib.error):
            data = b""
        if len(data) != size or (labels := np.frombuffer(data, "<i4")).min() < NONE or labels.max() > 2**30:
            raise _damaged()
        return labels

    @property
    def fitted(self) -> np.ndarray:
        """For each source row."""
        return self._unpacked(self._record.fitted)

    @property
    def labels(self) -> np.ndarray:
        """For each source row, after the edits. Clusters keep their fitted numbers, and new ones follow."""
        labels = self.fitted.copy()
        for edit in self._record.edits:
            given = self._unpacked(edit.labels)
            np.copyto(labels, given, where=given != NONE)
        return labels

    def _with(self, edits: tuple[Edit, ...]) -> "Edits":
        return self.of(
            self.source, self._record.model_copy(update={"edits": edits}).model_dump_json().encode()
        )

    def then(self, done: str, rows: np.ndarray, labels: np.ndarray | int) -> "Edits":
        """With one more edit, which gives these source rows these labels."""
        if len(self._record.edits) >= MOST:
            remedy = "Export the labels, and go on with that file's cluster column as your own labels."
            raise Problem(f"A clustering can have {MOST} edits.", remedy)
        given = np.full(len(table(self.source).frame), NONE)
        given[rows] = labels
        return self._with((*self._record.edits, Edit(done=done[:400], labels=_packed(given))))

    @property
    def labeller(self) -> str:
        """The id of the one that was saved with these very labels, if any."""
        return (self._record.edits[-1] if self._record.edits else self._record).labeller

    def saved(self, settings: Query, labeller: str) -> "Edits":
        """The same labels as a .deck holds them: of these settings, and with this labeller alone."""
        edits = tuple(Edit(done=edit.done, labels=edit.labels) for edit in self._record.edits)
        if edits:
            edits[-1].labeller, labeller = labeller, ""
        record = _Record(settings=str(settings), fitted=self._record.fitted, labeller=labeller, edits=edits)
        return self.of(self.source, record.model_dump_json().encode())

    def undone(self) -> "Edits":
        return self._with(self._record.edits[:-1])


def with_edits(query: Query, written: Callable[[str], str]) -> Query:
    """A query with each value of `edits` written anew, in the views nested in it too."""

    def anew(key: str, text: str) -> str:
        if key in ("within", "pin") and "edits" in text:
            return str(with_edits(Query.parse(text), written))
        return written(text) if key == "edits" and text else text

    return Query(tuple((key, anew(key, text)) for key, text in query.pairs))
