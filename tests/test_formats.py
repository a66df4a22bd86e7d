import gzip
import io
import json
import zipfile

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from helpers import assert_the_script_agrees, link, stored

from clusterdeck.components.export import exports
from clusterdeck.compute.data import table as limits
from clusterdeck.compute.data.reading import read_cells, read_table, sheets
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.problem import Problem

FRAME = pd.DataFrame(
    {"x": [1.5, 1.25, 8.5, 9.0], "n": [7, 3, 3, 12], "town": ["Köln", "Oslo", "Köln", "Oslo"]}
)
CSV = FRAME.to_csv(index=False)
RECORDS = FRAME.to_dict("records")
ARFF = (
    "% Made up\n\n@RELATION t\n@attribute x INTEGER\n@ATTRIBUTE\t'n'\treal\n@attribute town {Köln, Oslo}\n@data\n"
    + CSV.partition("\n")[2]
)


def zipped(files, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", method) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return out.getvalue()


def written(write, **options):
    write(out := io.BytesIO(), **options)
    return out.getvalue()


def sav(folder, frame, **options):
    pyreadstat.write_sav(frame, folder / "made.sav", **options)
    return (folder / "made.sav").read_bytes()


@pytest.fixture
def read(tmp_path):
    def read(content, filename, using=read_table, **options):
        (path := tmp_path / "upload").write_bytes(content.encode() if isinstance(content, str) else content)
        return using(path, filename, ReadOptions(**options))

    return read


FILES = {
    **{f"{form}.json": FRAME.to_json(orient=form) for form in ("records", "columns", "index", "split")},
    "table.json": FRAME.to_json(orient="table", index=False),
    "lists.json": json.dumps(FRAME.to_dict("list"), indent=2),
    "rows.json": json.dumps([list(FRAME), *FRAME.to_numpy().tolist()], indent=2),
    "answer.json": json.dumps({"ok": True, "found": {"count": 4, "items": RECORDS}}),
    "pasted.csv": json.dumps(RECORDS, indent=1),
    "lines.jsonl": FRAME.to_json(orient="records", lines=True).replace("\n", "\r\n\r\n"),
    "lines.json.gz": gzip.compress(FRAME.to_json(orient="records", lines=True).encode("utf-8-sig")),
    "a.arff": ARFF.replace("\n", "\r\n"),
    "old.dta": written(FRAME.to_stata, write_index=False),
    "new.dta": written(FRAME.to_stata, write_index=False, version=118),
    "a.sav": None,
    "csv.zip": zipped({"a/t.csv": CSV, "__MACOSX/a/._t.csv": "x" * 900, "README.txt": "x" * 900}),
    "excel.zip": zipped({"t.xlsx": written(FRAME.to_excel, index=False)}),
    "parquet.zip": zipped({"../t.parquet": FRAME.to_parquet()}),
    "stata.zip": zipped({"t.dta": written(FRAME.to_stata, write_index=False)}),
}


@pytest.mark.parametrize("name", FILES)
def test_each_format_is_read_uploaded_and_exported(read, tmp_path, name):
    content = FILES[name] or sav(tmp_path, FRAME)
    content = content.encode() if isinstance(content, str) else content
    assert read(content, name).frame.to_dict("list") == FRAME.to_dict("list")
    assert read(content, name, read_cells).to_csv(index=False) == CSV
    labels = assert_the_script_agrees(tmp_path, name, content, method="kmeans", kmeans__k=2, features="x")
    assert labels[0] == labels[1] != labels[2] == labels[3]
    analysis = link(f"data={stored(content, name)}&method=kmeans&kmeans.k=2")
    for extension in (".csv", ".xlsx", ".parquet"):
        exports.WRITERS[extension](analysis, tmp_path / f"out{extension}")
        back = read((tmp_path / f"out{extension}").read_bytes(), f"out{extension}").frame
        assert back[list(FRAME)].to_dict("list") == FRAME.to_dict("list")


def test_nested_json(read):
    records = [
        {"id": 2**60 + 1, "at": {"x": 1.5}, "v": [0.5, -1], "ok": True},
        {"at": {"x": None}, "v": [2, 3]},
    ]
    cells = read(json.dumps(records), "a.json", read_cells)
    assert list(cells) == ["id", "at.x", "v", "ok"] and cells["id"][0] == 2**60 + 1
    assert list(map(json.loads, cells["v"])) == [[0.5, -1], [2, 3]]
    named = read(FRAME.set_axis(list("abcd")).to_json(), "a.json")
    assert named.frame["name"].tolist() == list("abcd")


def test_a_table_that_opens_with_a_bracket_is_no_json(read):
    assert list(read("[x],[y]\n1,2\n3,5\n", "a.csv").frame) == ["[x]", "[y]"]


def test_sparse_arff_with_dates_texts_and_gaps(read):
    top = "@relation t\n@attribute a numeric\n@attribute b numeric\n@attribute c string\n@attribute d date 'yyyy'\n"
    frame = read(top + "@data\n{1 2,2 'a, b',3 x}\n{0 ?,2 ?,3 y}\n", "a.arff").frame
    assert frame.fillna({"a": -1, "c": ""}).to_numpy().tolist() == [[0, 2, "a, b", "x"], [-1, 0, "", "y"]]


CODED = pd.DataFrame(
    {
        "like": [1, 2, 4, 9, 3, 1],
        "often": [1, 2, 3, 1, 2, 3],
        "nps": [0, 3, 10, 7, 7, 8],
        "region": [1, 2, 3, 4, 1, 2],
        "age": [23, 45, 999, 31, 89, 52],
        "school": [1, 2, 3, 3, 2, 1],
    }
)
LABELS = {
    "like": {1: "Strongly agree", 2: "Agree", 3: "Disagree", 4: "Strongly disagree", 9: "Weiß nicht"},
    "often": {1: "Always", 2: "Never", 3: "Sometimes"},
    "nps": {0: "Nie", 10: "Sicher"},
    "region": {1: "North", 2: "South", 3: "East", 4: "West"},
    "age": {89: "89 or older", 999: "Refused"},
    "school": {1: "Primary", 2: "Secondary", 3: "College"},
}


@pytest.mark.parametrize("name", ["a.sav", "a.dta"])
def test_value_labels(read, tmp_path, name):
    questions = {"like": "I like it"}
    content = (
        sav(
            tmp_path,
            CODED,
            variable_value_labels=LABELS,
            column_labels=questions,
            variable_measure={"school": "ordinal"},
        )
        if name == "a.sav"
        else written(
            CODED.to_stata, write_index=False, value_labels=LABELS, variable_labels=questions, version=118
        )
    )
    table = read(content, name)
    frame = table.frame.fillna({"like": -1, "age": -1})
    assert frame["like"].tolist() == [1, 2, 4, -1, 3, 1] and table.columns["like"].question == "I like it"
    assert frame["often"].tolist() == [3, 1, 2, 3, 1, 2]  # they were numbered by the alphabet
    assert frame["nps"].tolist() == CODED["nps"].tolist()
    assert frame["region"].tolist() == ["North", "South", "East", "West", "North", "South"]
    assert frame["age"].tolist() == [23, 45, -1, 31, 89, 52]
    assert table.columns["school"].order == (["Primary", "Secondary", "College"] if name == "a.sav" else [])
    assert read(content, name, read_cells)["like"].tolist() == CODED["like"].map(LABELS["like"]).tolist()


def test_of_several_tables_the_largest_is_read_unless_another_is_chosen(read, tmp_path):
    content = zipped({"codes.csv": "a,b\n1,2\n3,5\n", "data.csv": CSV})
    assert "the largest was read: “data.csv”" in read(content, "a.zip").notes[0]
    assert list(read(content, "a.zip", sheet="codes.csv").frame) == ["a", "b"]
    assert sheets(tmp_path / "upload", "a.zip") == ("data.csv", "codes.csv")


BROKEN = {
    "cut.jsonl": ('{"a": 1}\n{"a": 2}\n{"a": ', "Line 3 is not valid JSON"),
    "number.json": ("7", "holds no table"),
    "deep.json": ("[" * 100_000 + "]" * 100_000, "holds no table"),
    "ragged.json": ("[[1, 2], [3]]", "from 1 to 2 values"),
    "empty.json": ("[]", "no rows"),
    "word.arff": (ARFF.replace("8.5", "long"), "Line 10 of the ARFF"),
    "top.arff": (ARFF.partition("@data")[0], "ARFF"),
    "cut.dta": (FILES["new.dta"][:700], "Stata file is damaged"),
    "cut.sav": (b"$FL2@(#) SPSS", "SPSS file is damaged"),
    "cut.zip": (zipped({"t.csv": CSV})[:60], "cut short"),
    "papers.zip": (zipped({"a.pdf": "%PDF"}), "holds no table"),
    "nested.zip": (zipped({"t.csv": zipped({"t.csv": CSV})}), "holds another"),
    "bzip.zip": (zipped({"t.csv": CSV}, zipfile.ZIP_BZIP2), "unusual way"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_file_is_told_why(read, name):
    with pytest.raises(Problem, match=BROKEN[name][1]):
        read(BROKEN[name][0], name)


@pytest.mark.parametrize("name", ["records.json", "a.arff", "new.dta", "a.sav", "csv.zip"])
def test_every_format_has_the_limits(read, tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "MAX_CELLS", 12)
    content = FILES[name] or sav(tmp_path, FRAME)
    assert read(content, name).frame.size == 12
    monkeypatch.setattr(limits, "MAX_CELLS", 11)
    with pytest.raises(Problem, match="11 cells"):
        read(content, name)


@pytest.mark.parametrize("name", ["records.json", "a.arff", "new.dta", "a.sav", "csv.zip"])
def test_every_format_has_the_memory_limit(read, tmp_path, monkeypatch, name):
    content = FILES[name] or sav(tmp_path, FRAME)
    monkeypatch.setenv("CLUSTERDECK_MEMORY_GB", "0.001")
    with pytest.raises(Problem, match=r"over the memory limit\. Save a part") as caught:
        read(content, name)
    assert not caught.value.fix  # a sample would not help


def test_a_zip_is_measured_unpacked(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 20_000)
    text = pd.DataFrame(np.zeros((5000, 3))).to_csv(index=False)
    for content in (text, gzip.compress(text.encode())):
        with pytest.raises(Problem, match="Unpacked"):
            read(zipped({"t.csv": content}), "a.zip")
