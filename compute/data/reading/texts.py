"""Text files, plain or gzipped. What they open with tells their format."""

from dataclasses import replace

from clusterdeck.compute.data.reading.archives import File
from clusterdeck.compute.data.reading.decoding import decode, unpack
from clusterdeck.compute.data.reading.delimited import read_delimited
from clusterdeck.compute.data.reading.raw import Raw
from clusterdeck.compute.data.reading.records import JSON, read_json
from clusterdeck.compute.data.reading.weka import ARFF, read_arff
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem


def read_text(path: File, options: ReadOptions, is_json: bool = False) -> Raw:
    data, encoding = decode(unpack(path), options.encoding)
    if not data or data.isspace():
        raise Problem("The file is empty.", "Choose a file that holds a table.")
    how = ReadOptions(encoding=encoding, decimal=options.decimal)
    if is_json or (JSON.match(data) and not options.separator):
        source = read_json(data, how)
    elif ARFF.match(data):
        source = read_arff(data, how)
    else:
        source = read_delimited(data, encoding, options)
    if options.encoding is None and not encoding.startswith("utf"):
        note = f"The text was read as {encoding}. If letters look wrong, choose another encoding."
        return replace(source, notes=[*source.notes, note])
    return source
