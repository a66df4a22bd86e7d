"""Tables are written as pandas would write them, and Excel's limits are told before any work."""

import csv
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from helpers import link, stored

import clusterdeck
from clusterdeck.app import main
from clusterdeck.components.export import exports
from clusterdeck.compute.analysis.clustering import Clustering
from clusterdeck.compute.data.reading import delimited, read_cells
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.export import excel, labels, tables
from clusterdeck.compute.export.downloads import stem_of
from clusterdeck.compute.problem import Problem
from clusterdeck.compute.saved.labelling.labeller import Labeller

RNG = np.random.default_rng(0)


def assert_as_pandas(frame, path):
    tables.write_csv(frame, path)
    assert path.read_bytes() == frame.to_csv(index=False).encode("utf-8-sig")


@pytest.mark.parametrize("dtype", ["float64", "float32"])
def test_floats_of_every_size_are_spelt_as_pandas_spells_them(dtype, tmp_path):
    edges = [0, np.inf, np.nan, *10.0 ** np.arange(-8, 24)]
    spread = RNG.normal(size=20_000) * 10.0 ** RNG.integers(-9, 20, 20_000)
    values = np.concatenate([edges, spread, spread.round(), RNG.normal(size=5000).round(3)]).astype(dtype)
    assert_as_pandas(
        pd.DataFrame({"a": values, "b": -values, "c": np.nextafter(values, 0)}), tmp_path / "a.csv"
    )


@pytest.mark.parametrize("block", [1, 40, 1000])
def test_every_type_keeps_its_row_and_column_across_blocks(block, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CELLS", block)
    monkeypatch.setattr(tables, "FEWEST_ROWS", 1)
    frame = pd.DataFrame(
        {
            'a "name", long': ['say "hi"', "a,b", None, "two\nlines", " é "],
            "float": [1.0, np.nan, -0.5, 1e-7, 3e20],
            "int": [1, -2, 2**62, 0, 5],
            "gaps": pd.array([1, None, 3, 4, 5], "Int32"),
            "arrow": pd.array([2**60, None, 3, 4, 5], pd.ArrowDtype(pa.int64())),
            "masked": pd.array([0.1, None, 3, 4, 5], "Float64"),
            "half": np.array([0.1, np.nan, 3, 4, 5], "float16"),
            "sparse": pd.arrays.SparseArray([0, 0, 1.5, 0, 0]),
            "bool": [True, False, True, True, False],
            "maybe": pd.array([True, None, False, True, True], "boolean"),
            "day": pd.to_datetime(["2024-01-02", None, "2024-03-04", "1800-01-01", "2024-01-02"]),
            "time": pd.date_range("2024-01-01", periods=5, freq="7h"),
            "zoned": pd.date_range("2024-01-01", periods=5, tz="Europe/Paris"),
            "category": pd.Categorical(["x", None, "y,z", "x", "x"]),
            "mixed": [date(2024, 1, 2), Decimal("1.50"), None, "-5", 7],
            "digits": ["-1.5", "007", "", "-", "1e5"],
        }
    )
    assert_as_pandas(pd.concat([frame, frame[::-1]]), tmp_path / "a.csv")
    assert_as_pandas(frame[:0], tmp_path / "a.csv")


def test_formulas_are_disarmed_and_numbers_are_not(tmp_path):
    risky = ["=1+1", "-1-2", "+A1", "@x", " =1", "\t1", "\r1", "--1", '=A("x,y")', "\u00a0-x"]
    safe = ["-1.5", "+3", "-1,5", "-1e-5", "1-2", "a=b", "a\rb", "-5 %"]
    tables.write_csv(pd.DataFrame({"=head": risky + safe, "n": -1}), path := tmp_path / "a.csv")
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert [row[0] for row in csv.reader(file)] == ["'=head", *(f"'{text}" for text in risky), *safe]


def test_plain_numbers_are_typed_column_by_column(monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_CELLS", 8)
    text = b"a,b,c,d,e\n1,1.0,$5,0.5,7\n2,2.0,$6,NA,\n4,5.0,$9,2.5,9\n9,7.0,$1,1e3,3\n"
    found = labels.typed(link(f"data={stored(text, 'a.csv')}&method=kmeans&kmeans.k=2"))
    assert found.dtypes[:5].tolist() == ["Int64", "float64", "str", "float64", "Int64"]
    assert found.iloc[3, :5].tolist() == [9, 7.0, "$1", 1000.0, 3]
    assert found.iloc[1, :5].isna().tolist() == [False, False, False, True, True]


def test_a_workbook_has_every_row_across_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "BLOCK_CELLS", 9)
    frame = pd.DataFrame({"a": np.arange(10) / 10, "b": range(10), "c": list("abcdefghij")})
    excel.write_table(frame.astype({"a": "float32"}), tmp_path / "a.xlsx")
    assert pd.read_excel(tmp_path / "a.xlsx", engine="calamine").equals(frame)


def points():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(12, 3)), columns=list("abc"))


@pytest.mark.parametrize(
    ("limits", "more", "said"),
    [
        ({"COLUMNS": 6}, {}, "7 columns, and the most is 6"),
        ({"ROWS": 11}, {}, "12 rows"),
        ({"CELLS": 80}, {}, "84 cells"),
        ({}, {"note": ["x", "y" * 32_768] * 6}, "“note”, the cell in row 2 is longer"),
        ({}, {"list": list(RNG.normal(size=(12, 2000)))}, "“list”, the cell in row 1 is longer"),
    ],
)
def test_excels_limits_are_told_before_any_fit(limits, more, said, tmp_path, monkeypatch, capsys):
    frame, file, out, deck = (
        points().assign(**more),
        *(tmp_path / n for n in ("a.parquet", "a.xlsx", "a.deck")),
    )
    frame.to_parquet(file)
    result = clusterdeck.cluster(frame, features=list("abc"), vectors="", method="kmeans", kmeans__k=2)
    result.save(deck)
    for name, most in limits.items():
        monkeypatch.setattr(excel, name, most)
    monkeypatch.setattr(Clustering, "fit", property(lambda _: pytest.fail("It was fitted.")))
    monkeypatch.setattr(Labeller, "label", lambda *_: pytest.fail("It was labelled."))
    with pytest.raises(Problem, match=said):
        result.write(out)
    with pytest.raises(Problem, match=said):
        exports.download(link(f"data={stored(frame)}"), ".xlsx")
    for arguments in (["run", file], ["apply", deck, file]):
        assert main([*map(str, arguments), "--out", str(out)]) == 2 and said in capsys.readouterr().err
    assert not out.exists()


def test_a_download_is_named_after_its_source():
    titles = ["Q1 sales.csv.gz", "v1.2 data.XLSX", "???.csv"]
    assert list(map(stem_of, titles)) == ["Q1-sales", "v1-2-data", "table"]


def test_a_file_is_read_and_written_back_whole_across_the_readers_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 64)
    for note in ("short", "longer than a block, " * 9):
        frame = pd.DataFrame({"a": range(50), "b": np.arange(50) / 4, "note": [note, "x,y"] * 25})
        frame.to_csv(file := tmp_path / "in.csv", index=False)
        tables.write_csv(read_cells(file, file.name, ReadOptions()), tmp_path / "out.csv")
        assert (tmp_path / "out.csv").read_bytes()[3:] == file.read_bytes()
