"""Weka's ARFF, as OpenML and the UCI repository give it."""

from __future__ import annotations

import re

import pandas as pd

from clusterdeck.compute.data.reading.limits import OBJECT, check_memory, check_shape
from clusterdeck.compute.data.reading.raw import Raw, whole_as_integers
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem

ARFF = re.compile(rb"(?:\s*+%[^\n]*+)*+\s*@relation\s", re.IGNORECASE)
ATTRIBUTE = r"""(?im)^[ \t]*@attribute\s+('[^']*'|"[^"]*"|\S+)\s+"""


def read_arff(data: bytes, how: ReadOptions) -> Raw:
    import arff

    header, *rest = re.split(r"(?im)^(?=[ \t]*@data\b)", data.decode(), maxsplit=1)
    rows = "".join(rest)
    # Sparse rows are short in the file and whole in memory.
    count, width = len(re.findall(r"(?m)^[ \t]*[^%@\s]", rows)), len(re.findall(ATTRIBUTE, header))
    check_shape(count, width)
    check_memory(count * width * OBJECT + 2 * len(data))
    # To Weka an integer is any number, which the library would cut short; and the library has no dates.
    header = re.sub(ATTRIBUTE + r"(?:integer|real|numeric)\b.*", r"@attribute \1 numeric", header)
    header = re.sub(ATTRIBUTE + r"date\b.*", r"@attribute \1 string", header)
    header = re.sub(ATTRIBUTE, r"@attribute \1 ", header)
    try:
        content = arff.loads(header + rows)
    except (arff.ArffException, ValueError, IndexError) as error:
        line = getattr(error, "line", 0)
        what = f"Line {line:,} of the ARFF file" if line > 0 else "The ARFF file"
        remedy = "Each row needs one value for each attribute, of the type that is declared."
        raise Problem(f"{what} does not follow the format.", remedy) from error
    kinds = {
        name: "category" if isinstance(kind, list) else "str" if kind == "STRING" else "float"
        for name, kind in content["attributes"]
    }
    cells = pd.DataFrame(content["data"], columns=list(kinds)).astype(kinds).apply(whole_as_integers)
    return Raw(cells, how, list(kinds), categorical=True)
