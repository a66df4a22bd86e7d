"""Dataclasses of plain values and arrays as one JSON file and some .npy files, and back from anyone's bytes.

Reading follows the fields' annotations, and builds only the listed types.
"""

import io
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

Types = Mapping[str, type]  # by the name that each has in the files
DTYPES = ("|b1", "<i4", "<i8", "<f4", "<f8")


def require(*conditions: object) -> None:
    if not all(conditions):
        raise ValueError("not as it was written")


def written(value: Any, types: Types) -> tuple[Any, dict[str, bytes]]:
    """The value as JSON can hold it, and the files of its arrays. A dict becomes a list of pairs."""
    names, files = {kind: name for name, kind in types.items()}, dict[str, bytes]()

    def plain(value: Any) -> Any:
        if is_dataclass(value):
            return {"type": names[type(value)]} | {
                f.name: plain(getattr(value, f.name)) for f in fields(value)
            }
        if isinstance(value, np.ndarray):
            np.save(stream := io.BytesIO(), np.ascontiguousarray(value), allow_pickle=False)
            files[name := f"{len(files)}.npy"] = stream.getvalue()
            return {"array": name}
        if isinstance(value, dict | list | tuple):
            return [plain(item) for item in (value.items() if isinstance(value, dict) else value)]
        value = value.item() if isinstance(value, np.generic) else value
        return str(value) if isinstance(value, float) and not math.isfinite(value) else value

    return plain(value), files


def as_json(value: Any) -> bytes:
    return json.dumps(value, allow_nan=False, separators=(",", ":")).encode()


def _array(data: bytes) -> np.ndarray:
    """Unlike `np.load`, this takes no memory on the word of a header."""
    require(np.lib.format.read_magic(stream := io.BytesIO(data)) == (1, 0))
    shape, fortran, dtype = np.lib.format.read_array_header_1_0(stream)
    require(dtype.str in DTYPES, not fortran, 1 <= len(shape) <= 3, min(shape, default=0) >= 0)
    array = np.frombuffer(data, dtype, offset=stream.tell()).reshape(shape)
    require(np.isfinite(array).all())
    return array


def read(
    value: Any, hint: Any, files: Mapping[str, bytes], types: Types, check: Callable[[Any], None]
) -> Any:
    """What `written` was given. `check` sees each dataclass once it is built, and raises if it is unsound."""
    unread = dict(files)  # each is used once, so that a small file cannot stand for a great deal

    def typed(value: Any, hint: Any) -> Any:
        origin, parts = get_origin(hint), get_args(hint)
        if origin in (Union, UnionType):
            if value is None and NoneType in parts:
                return None
            tagged = types.get(value.get("type", "")) if isinstance(value, dict) else None
            return typed(value, tagged if tagged in parts else parts[0])
        if origin in (dict, list, tuple):
            require(isinstance(value, list))
            if origin is dict:
                return {typed(key, parts[0]): typed(item, parts[1]) for key, item in value}
            hints = parts[:1] * len(value) if origin is list or parts[-1] is ... else parts
            return origin(typed(item, one) for item, one in zip(value, hints, strict=True))
        if hint is np.ndarray:
            return _array(unread.pop(value["array"]))
        if hint is float:
            require(type(value) in (int, float) or value in ("inf", "-inf"))
            return float(value)
        if origin is Literal or hint in (str, int, bool):
            require(value in parts if parts else type(value) is hint)
            return value
        kind = types[value["type"]]
        require(kind is hint or not is_dataclass(hint))  # a protocol is left to its holder's check
        own = get_type_hints(kind)
        check(made := kind(**{key: typed(item, own[key]) for key, item in value.items() if key != "type"}))
        return made

    return typed(value, hint)
