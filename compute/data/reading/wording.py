"""Pieces of notes and messages."""

from collections.abc import Sequence

from clusterdeck.compute.wording import listed

FORMATS = "Choose a CSV, TSV, text, Excel, Parquet, JSON, SPSS, Stata, ARFF or .npy file."


def quoted(value: object) -> str:
    text = " ".join(str(value).split())
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def examples(values: Sequence[object], most: int = 3) -> str:
    return listed(map(quoted, values), most)
