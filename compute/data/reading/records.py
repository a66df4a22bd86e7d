"""JSON and JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

import pandas as pd

from clusterdeck.compute.data.reading.limits import NUMBER, OBJECT, check_memory, check_shape
from clusterdeck.compute.data.reading.raw import Raw
from clusterdeck.compute.data.reading.wording import quoted
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem

JSON = re.compile(rb'\s*(\[\s*)?\{\s*"|\s*\[\s*\[|\s*\[[^\n\]]*,[^\n\]]*\]\s*(\[|\Z)')
NEXT_RECORD = re.compile(rb"([}\]])(?=[ \t]*[\r\n]\s*[{\[])")  # within one JSON value, a comma would be here
SHAPES = 'Save a list of records, such as [{"a": 1, "b": 2}, …], or one record a line.'


def read_json(data: bytes, how: ReadOptions) -> Raw:
    """Nested objects become columns such as "address.city", and lists stay JSON text."""
    check_memory((data.count(b",") + data.count(b"\n")) * OBJECT + 2 * len(data))
    try:
        values = json.loads(b"[%b]" % NEXT_RECORD.sub(rb"\1,", data))
        content, notes = _unwrapped(values[0]) if len(values) == 1 else (values, [])
        cells, header = _cells(content)
    except json.JSONDecodeError as error:
        what = f"Line {error.lineno:,} is not valid JSON: {error.msg.removesuffix(' at').lower()}."
        raise Problem(what, "Mend it, or save the file again. Or is it cut short?") from error
    except Problem:
        raise
    except (ValueError, TypeError, RecursionError) as error:
        raise Problem("The JSON file holds no table.", SHAPES) from error
    return Raw(cells.apply(_typed), how, header, notes)


def _typed(column: pd.Series) -> pd.Series:
    """Integers stay exact beside a gap, so that long ids keep their digits."""
    values = column.dropna()
    exact = pd.api.types.infer_dtype(values) == "integer"
    if exact and values.abs().max() < 2**63:
        return pd.Series(pd.array(column.tolist(), "Int64"))
    return column if exact else column.infer_objects()


def _unwrapped(content: Any) -> tuple[Any, list[str]]:
    """An API puts its records under a key, beside a status or a count."""
    if not isinstance(content, dict) or {"columns", "data"} <= content.keys():
        return content, []
    lists = {key: one for key, one in _fields(content) if isinstance(one, list) and one}
    tables = {key: one for key, one in lists.items() if isinstance(one[0], dict)}
    as_columns = (
        len(content) > 1 and lists.keys() == content.keys() and len(set(map(len, lists.values()))) == 1
    )
    if not tables or as_columns:
        return content, []
    key = "data" if "data" in tables else max(tables, key=lambda one: len(tables[one]))
    return tables[key], [f"The records under {quoted(key)} were read."]


def _cells(content: Any) -> tuple[pd.DataFrame, list[str] | None]:
    """The cells and the header of records, of rows, or of any of the forms that pandas writes."""
    header, index = None, None
    if isinstance(content, dict):
        if {"columns", "data"} <= content.keys():
            header, index, content = content["columns"], content.get("index"), content["data"]
        elif all(isinstance(one, dict) for one in content.values()):
            index, content = _by_row(content)
        elif all(isinstance(one, list) for one in content.values()):
            content = [dict(zip(content, row, strict=True)) for row in zip(*content.values(), strict=True)]
        else:
            content = [content]
    if not isinstance(content, list):
        raise TypeError
    if all(isinstance(row, dict) for row in content):
        rows: list[Any] = list(map(_flat, content))
        header = list(dict.fromkeys(chain.from_iterable(rows)))
    elif any(isinstance(row, dict) for row in content):
        raise TypeError
    else:
        rows = [list(map(_cell, row)) if isinstance(row, list) else [row] for row in content]
        if len(widths := set(map(len, rows))) > 1:
            raise Problem(
                f"The rows of the JSON file hold from {min(widths):,} to {max(widths):,} values.", SHAPES
            )
        if (
            header is None
            and len(rows) > 1
            and {type(cell) for cell in rows[0]} == {str} != set(map(type, rows[1]))
        ):
            header = rows.pop(0)
    width = len(header or rows[0]) if rows else 0
    check_shape(len(rows), width)
    check_memory(len(rows) * width * NUMBER)  # records with different keys leave most cells empty
    cells = pd.DataFrame(rows, columns=header, dtype=object)
    if index and not _counts(index):
        cells.insert(0, "", list(map(_cell, index)), allow_duplicates=True)
        header = ["name", *(header or [])]
    return cells, header


def _counts(keys: Any) -> bool:
    return all(str(key).isdecimal() for key in keys)


def _by_row(content: dict[str, dict[str, Any]]) -> tuple[list[str], list[dict[str, Any]]]:
    """Objects in an object. The rows are the side that is numbered, or else the longer one."""
    inner = list(dict.fromkeys(key for one in content.values() for key in one))
    if (_counts(content), len(content)) >= (_counts(inner), len(inner)):
        return list(content), list(content.values())
    check_shape(len(inner), len(content))
    return inner, [{name: column.get(key) for name, column in content.items()} for key in inner]


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    if {dict, list}.isdisjoint(map(type, record.values())):
        return record
    return {key: _cell(value) for key, value in _fields(record)}


def _fields(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, dict):
            yield from _fields(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _cell(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value
