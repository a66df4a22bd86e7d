"""Pieces of notes and messages."""

from collections.abc import Sequence

FORMATS = "Choose a CSV, TSV, text, Excel, Parquet or .npy file."


def quoted(value: object) -> str:
    text = " ".join(str(value).split())
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def listed(values: Sequence[object], most: int = 3) -> str:
    more = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(quoted(value) for value in values[:most]) + more
