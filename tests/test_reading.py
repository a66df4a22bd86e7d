import gzip
import io
from contextlib import suppress

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from helpers import assert_the_script_agrees
from hypothesis import given, settings
from hypothesis import strategies as st

from clusterdeck.compute.data import table as limits
from clusterdeck.compute.data.reading import encodings, read_cells, read_table, sheets
from clusterdeck.compute.data.table import ReadOptions
from clusterdeck.compute.engine import steps
from clusterdeck.compute.problem import Problem

CLEAN = "name,height,weight\nAnn,1.5,60\nBo,1.75,82\nCy,1.62,71\nDi,1.8,90\n"
VALUES = {"name": ["Ann", "Bo", "Cy", "Di"], "height": [1.5, 1.75, 1.62, 1.8], "weight": [60, 82, 71, 90]}


@pytest.fixture
def read(tmp_path):
    def read(content, filename="table.csv", using=read_table, **options):
        path = tmp_path / "upload"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        found = using(path, filename, ReadOptions(**options))
        # So every layout in this file is also a test of the exported script.
        with suppress(Problem):  # some tables are too small to cluster
            settings = {f"read__{key}": value for key, value in options.items()}
            assert_the_script_agrees(tmp_path, filename, path.read_bytes(), kmeans__k=2, **settings)
        return found

    return read


@pytest.fixture
def refusal(read, tmp_path):
    def refusal(*args, **options):
        with pytest.raises(Problem) as caught:
            read(*args, **options)
        assert str(tmp_path) not in str(caught.value)
        return caught.value

    return refusal


def values(table):
    return table.frame.astype(object).where(table.frame.notna(), None).to_dict("list")


def said(table):
    return " ".join(table.notes)


def workbook(**sheets):
    out = io.BytesIO()
    with xlsxwriter.Workbook(out) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for i, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                sheet.write_row(i, 0, row)
    return out.getvalue()


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "pasted decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "pipes": CLEAN.replace(",", "|"),
    "aligned": CLEAN.replace(",", "   "),
    "doubled tab": CLEAN.replace(",", "\t").replace("Bo\t", "Bo\t\t"),
    "windows": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "old mac": CLEAN.replace("\n", "\r"),
    "utf-16": CLEAN.encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
    "separator hint": "sep=;\n" + CLEAN.replace(",", ";"),
    "title": "Survey, spring\n\n" + CLEAN,
    "padded title": "Survey,,\nExported,2024-01-02,\n,,\n" + CLEAN,
    "line break in the title": '"Survey\nof 2024",,\n' + CLEAN,
    "line breaks in a bare title": '"Survey\r\nof\r\n2024"\r\n' + CLEAN.replace("\n", "\r\n"),
    "quotation in the title": '"Big" survey\n\n' + CLEAN + "\nSource: us\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "dashes for units": CLEAN.replace("weight\n", "weight\n,-,-\n"),
    "a single unit": CLEAN.replace("weight\n", "weight\n-,,kg\n"),
    "labelled units": CLEAN.replace("weight\n", "weight\nUnit,%,%\n"),
    "bracketed units": CLEAN.replace("weight\n", "weight\n[text],[-],[-]\n"),
    "wide footer": CLEAN + "\nSource: sales, marketing, ops, and finance\n",
    "narrow footer": CLEAN + "\nAsked by post, in spring\n",
    "footer as wide as the table": CLEAN + "Source: Smith, 2020, p. 3\n",
    "footer in two cells": CLEAN + ",,\nSource:,our survey,\n",
    "footers": CLEAN
    + "Total,6.67,303\n* Of 1,234 asked, four, or so, replied\nNote: a, b\nAll rights kept\n",
    "units": CLEAN.replace("weight\n", "weight\n,m,kg\n"),
    "one unit": CLEAN.replace("weight\n", "weight\n,mean,mean\n"),
    "footnote": CLEAN + "\nSource: our own survey\n",
    "total": CLEAN + "Total,6.67,303\n",
    "empty rows": CLEAN.replace("Bo,", "\n,,\nBo,"),
    "empty column": CLEAN.replace("\n", ",\n"),
    "rows end in a separator": CLEAN.replace("\n", ",\n").replace("weight,", "weight"),
    "no last line break": CLEAN.strip(),
}


@pytest.mark.parametrize("content", SAVED.values(), ids=SAVED)
def test_files_as_people_save_them_read_like_clean_ones(read, content):
    table = read(content)
    assert values(table) == VALUES
    assert table.frame.index.equals(pd.RangeIndex(4))
    assert values(read(content, **vars(table.how))) == VALUES
    assert read(content, using=read_cells)["weight"].tolist() == ["60", "82", "71", "90"]


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("title", "Survey"),
        ("footnote", "Source"),
        ("wide footer", "Source: sales, marketing, ops, and finance"),
        ("total", "Total"),
        ("units", "kg"),
        ("empty rows", "2 empty"),
    ],
)
def test_whatever_is_skipped_is_reported(read, kind, words):
    assert words in said(read(SAVED[kind]))


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        (CLEAN.replace("weight\n", "weight\nAl,-,-\n"), 5),
        (CLEAN.replace("weight\n", "weight\nAl,pending,pending\n"), 5),
        (CLEAN.replace("weight\n", "weight\nNA,NA,NA\n"), 5),
        ("x,y\n-,-\n1,2\n3,-\n5,6\n7,1\n", 5),
        (CLEAN + "\nEd Li,tbd,70\n", 5),
        (CLEAN + "Ed Li,tbd,tbd\n", 5),
        ((CLEAN + "\nEd Li,1.7,70\n").replace(",", ", "), 5),
        ("subject,n\nHello,1\nRe: lunch,2\nBye,5\nRe: hello,tbd\n", 4),
        ("text,kind\nGood value,a\nToo slow,b\n\nNote: it broke,b\n", 3),
    ],
)
def test_an_odd_first_or_last_row_is_still_data(read, text, rows):
    assert len(read(text).frame) == rows


def test_units_and_notes_in_a_small_table_of_numbers(read):
    assert values(read("x,y\n-,-\n1,2\n3,5\n(2 rows)\n")) == {"x": [1, 3], "y": [2, 5]}


def test_choices_are_reported(read):
    how = read("Survey\n" + SAVED["decimal commas"]).how
    assert how == ReadOptions(separator="semicolon", decimal="comma", encoding="utf-8", header=True, skip=1)


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_into_the_file(read, encoding):
    last = "Le coût du logement est très élevé à côté de la forêt, même en été"
    text = "ville;n\n" + "Paris;1\n" * 40_000 + f"{last};2\n"
    assert read(text.encode(encoding)).frame["ville"].iloc[-1] == last


def listing(*words):
    return "name;n\n" + "".join(f"{word};{i}\n" for i, word in enumerate(words))


WRITTEN_IN = [
    ("windows-1252", ["Müller", "Köln", "12 € netto"]),
    ("windows-1252", ["from £301", "from £111", "from £143"]),
    ("windows-1252", ["José", "Muñoz", "São Paulo"]),
    ("windows-1252", ["Café", "Tea", "Milk"]),
    ("windows-1250", ["Łódź", "Gdańsk", "Wrocław", "Częstochowa"]),
    ("windows-1251", ["Москва", "Новосибирск", "Екатеринбург"]),
    ("windows-1253", ["Αθήνα", "Θεσσαλονίκη", "Ηράκλειο"]),
    ("cp932", ["東京の店①", "大阪のコーヒー", "さっぽろ"]),
    ("gb18030", ["北京市", "上海市", "广州市"]),
    ("utf-16", ["Müller", "Москва", "東京"]),
    ("utf-32", ["Müller", "Москва", "東京"]),
]


@pytest.mark.parametrize(("encoding", "words"), WRITTEN_IN)
def test_the_encoding_is_found_and_heads_the_menu(read, tmp_path, encoding, words):
    table = read(listing(*words).encode(encoding))
    assert (values(table)["name"], table.how.encoding) == (words, encoding)
    menu = encodings(tmp_path / "upload")
    assert next(iter(menu)) == encoding and words[0].split()[-1] in menu[encoding]
    assert max(map(len, menu.values())) <= 36


@pytest.mark.parametrize("encoding", ["utf-8", "cp932"])
@pytest.mark.parametrize("shift", range(3))
def test_a_long_file_is_not_misjudged_for_a_split_character(read, tmp_path, encoding, shift):
    word = "さっぽろのコーヒー" * 100
    assert read(listing("x" * shift, *[word] * 600).encode(encoding)).how.encoding == encoding
    assert "さっぽろ" in encodings(tmp_path / "upload")[encoding]


def test_the_menu_previews_each_encoding_even_if_the_table_is_broken(refusal, tmp_path):
    refusal(gzip.compress('name;paid\nMüller;12 €\nMüller;"3 €\n'.encode("cp1252")))
    menu = encodings(tmp_path / "upload")
    assert menu["windows-1252"] == "Western: Müller, 12 €"
    assert menu["windows-1251"] == "Cyrillic: Mьller, 12 Ђ"
    assert "utf-8" not in menu


@pytest.mark.parametrize("encoding", ["windows-1250", "mac-roman", "cp850", "utf-16-le"])
def test_the_menu_offers_what_is_not_detected(read, tmp_path, encoding):
    table = read(listing("Müller", "Köln").encode(encoding), encoding=encoding)
    assert values(table)["name"] == ["Müller", "Köln"]
    assert encodings(tmp_path / "upload")[table.how.encoding].endswith(": Müller, Köln")


def test_only_text_has_encodings_and_only_a_workbook_has_sheets(refusal, tmp_path):
    path, book = tmp_path / "upload", workbook(Data=[["n"], [7]], Blank=[])
    assert "empty" in refusal(book, "a.xlsx", sheet="Blank").what
    assert (encodings(path), sheets(path, "a.xlsx")) == ({}, ("Data", "Blank"))
    path.write_text(CLEAN)
    assert (encodings(path), sheets(path, "a.xlsx")) == ({"utf-8": "Unicode"}, ())
    for content in (b"", book[:900], npy(np.ones(3)), b"%PDF-1.7 \xe2", gzip.compress(b"a,b")[:-5]):
        path.write_bytes(content)
        assert (encodings(path), sheets(path, "a.xlsx")) == ({}, ())


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("1.5,2.5\n3.5,1.5\n0.5,0.7\n", ["column 1", "column 2"], 3),
        ("1,5;2,5\n3,5;1,5\n0,5;0,7\n", ["column 1", "column 2"], 3),
        ("1,2,3\n4,5,6\n7,8,9\n", ["column 1", "column 2", "column 3"], 3),
        ("5.1,setosa\n4.9,setosa\n6.3,virginica\n", ["column 1", "column 2"], 3),
        ("land,2019,2020\nPeru,3,4\nChad,7,5\n", ["land", "2019", "2020"], 2),
        ("gene,10,20,30\nA1,0.1,0.5,0.2\nB2,0.7,0.3,0.9\n", ["gene", "10", "20", "30"], 2),
        (",0,1\n0,0.1,0.5\n1,0.7,0.3\n", ["column 1", "0", "1"], 2),
        ('"a","b"\n"Ann",1,2\n"Bo",3,4\n', ["column 1", "a", "b"], 2),
        ("a,a,,a (2)\n1,2,3,4\n5,6,7,8\n", ["a", "a (3)", "column 3", "a (2)"], 2),
        ("x\n1\n2\n", ["x"], 2),
        ("x\n1,5\n2,25\n", ["x"], 2),
        ("# saved by NumPy\n1.0 2.0\n3.5 1.0\n2.0 2.0\n", ["column 1", "column 2"], 3),
        ("x,y\n1,2\n", ["x", "y"], 1),
        ("review\nGood, on the whole\nFar too slow for me\nWould buy again\n", ["review"], 3),
    ],
)
def test_headers(read, text, names, rows):
    frame = read(text).frame
    assert (list(frame.columns), len(frame)) == (names, rows)


def test_overrides(read):
    table = read("x;y\n1;2\n3;4\n", header=False, skip=1, separator="semicolon")
    assert values(table) == {"column 1": [1, 3], "column 2": [2, 4]}
    assert read(CLEAN, skip=0, separator="tab").frame.shape == (4, 1)


@pytest.mark.parametrize(
    "options", [{"skip": 9}, {"skip": -1}, {"separator": "x"}, {"decimal": "x"}, {"encoding": "x"}]
)
def test_a_bad_override_is_named(refusal, options):
    assert refusal(CLEAN, **options).setting == f"read.{next(iter(options))}"


def test_transpose(read):
    table = read("gene,10,20,30\nA1,0.1,0.5,0.2\nB2,0.7,0.3,0.9\n", transpose=True)
    assert values(table) == {"gene": ["10", "20", "30"], "A1": [0.1, 0.5, 0.2], "B2": [0.7, 0.3, 0.9]}
    assert table.columns["gene"].role == "name"
    flipped = read(npy(np.array([[1.0, 2, 3], [4, 5, 6]])), "a.npy", transpose=True)
    assert values(flipped) == {"column 1": [1, 2, 3], "column 2": [4, 5, 6]}


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["$1,200", "-$30.50", "($7)"], [1200, -30.5, -7]),
        (["12%", "7.5 %", "−3%"], [12, 7.5, -3]),
        (["1.200,50 €", "1.300", "2 400,5"], [1200.5, 1300, 2400.5]),
        (["1,200", "950", "1,23,456"], [1200, 950, 123456]),
        (["NA", " 2 ", "#DIV/0!", "-", "1e3"], [None, 2, None, None, 1000]),
    ],
)
def test_written_numbers(read, cells, numbers):
    text = "k\tv\n" + "".join(f"k{i}\t{cell}\n" for i, cell in enumerate(cells))
    assert values(read(text))["v"] == numbers
    assert read(text, using=read_cells)["v"].tolist() == cells


@pytest.mark.parametrize(("mark", "thousands"), [(",", "point"), (".", "comma")])
def test_an_ambiguous_number_is_not_guessed(read, refusal, mark, thousands):
    text = f"a;b\n7;1{mark}234\n8;2{mark}500\n"
    problem = refusal(text)
    assert problem.setting == "read.decimal"
    assert f"1{mark}234" in problem.what and "row 1" in problem.what
    assert values(read(text, decimal=thousands))["b"] == [1234, 2500]


def test_strays_and_infinities_are_gaps_and_reported(read):
    table = read("a,b\n1,1.5\n2,inf\n4,2.5\ntbd,1\n9,-inf\n7,3\n")
    assert values(table) == {"a": [1, 2, 4, None, 9, 7], "b": [1.5, None, 2.5, 1, None, 3]}
    assert table.columns["a"].role == "feature"
    assert "“tbd”; first in row 4" in said(table) and "2 infinite values" in said(table)


def test_a_column_with_many_words_stays_text_and_says_so(read):
    table = read("a,b\n1,1\n2,5\nlow,2\n4,2\nhigh,8\n6,1\n")
    assert values(table)["a"] == ["1", "2", "low", "4", "high", "6"]
    assert table.columns["a"].reason == "it mixes numbers and words"
    assert "“low”" in said(table)


def test_codes_keep_their_digits(read):
    table = read("a,b,c\n0001,12345678901234567891,007\n0002,12345678901234567892,15\n0010,5,2\n")
    assert values(table)["a"] == ["0001", "0002", "0010"]
    assert values(table)["b"][1] == "12345678901234567892"
    assert values(table)["c"] == [7, 15, 2]


def test_stray_spaces_make_no_new_category_but_stay_in_the_cells(read):
    text = "n,city\n1,Paris\n5, Paris \n2,Rome\u00a0\n7,Rome\n"
    assert values(read(text))["city"] == ["Paris", "Paris", "Rome", "Rome"]
    assert read(text, using=read_cells)["city"][1] == " Paris "


def test_quotes(read):
    assert values(read('t,n\n"a\nb, ""c""",1\n=1+1,2\n'))["t"] == ['a\nb, "c"', "=1+1"]
    assert values(read('t\tn\n"Big" deal\t1\n"open\t2\n'))["t"] == ['"Big" deal', '"open']


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (CLEAN.replace("Bo,", "Bo,Jr,"), "Line 3 has 4 cells"),
        (CLEAN.replace("Bo,1.75,82", "Bo Li"), "Line 3 has 1 cell"),
        (CLEAN + "Ed,1.", "Line 6 has 2 cells"),
        (CLEAN + "\nEd Li,1.", "Line 7 has 2 cells"),
        (CLEAN + "Ed Li,n/", "Line 6 has 2 cells"),
        (CLEAN + "\nLi, Ed,1.7,70\n", "Line 7 has 4 cells"),
        (CLEAN.replace("Cy,", "\nSource: a, b, c, d\nCy,"), "Line 5 has 4 cells"),
        ("text,kind\nGood value,a\nToo slow,b\nWell, it broke,b\n", "Line 4 has 3 cells"),
        (CLEAN.replace("82", '"82'), "Line 3 has a quotation mark"),
        (CLEAN.replace("60", '"60').replace("71", '"71'), "Line 2 has a quotation mark"),
    ],
)
def test_a_broken_line_is_named(refusal, text, words):
    assert words in refusal(text).what


def test_excel(read, refusal):
    rows = [["Survey"], [], ["id", "weight"], ["0001", 60], ["0002", "n/a"], ["0003", 71.125]]
    content = workbook(About=[[f"note {i}"] for i in range(20)], Data=rows, Other=[["n"], [7], [8]])
    table = read(content, "book.xlsx")
    assert values(table) == {"id": ["0001", "0002", "0003"], "weight": [60, None, 71.125]}
    assert (table.how.sheet, table.how.skip) == ("Data", 2)
    assert read(content, "book.xlsx", read_cells)["weight"].tolist() == [60, "n/a", 71.125]
    assert read(content, "book.xlsx", read_cells, sheet="Other").to_csv(index=False).split() == [
        "n",
        "7",
        "8",
    ]
    assert refusal(content, "book.xlsx", sheet="Gone").setting == "read.sheet"


def test_parquet(read):
    frame = pd.DataFrame(
        {
            "x": np.float32([1.5, 2.5, 4]),
            "long": pd.array([2**60 + 1, None, 3]),
            "day": pd.to_datetime(["2024-01-01", "2024-01-02", None]),
            "tags": [[1], [2, 3], None],
        },
        index=pd.Index(["a", "b", "c"], name="key"),
    )
    table = read(frame.to_parquet(), "a.parquet")
    assert values(table)["key"] == ["a", "b", "c"]
    assert values(table)["long"] == [str(2**60 + 1), None, "3"]
    assert table.columns["day"].kind == "date"
    assert read(frame.to_parquet(), "a.parquet", read_cells)["day"].dtype.kind == "M"
    assert list(read(frame[["x"]].set_axis([3, 9, 4]).to_parquet(), "a.parquet").frame) == ["x"]


def test_npy(read):
    assert values(read(npy(np.array([1.5, 2.5], dtype=">f8")), "a.npy")) == {"column 1": [1.5, 2.5]}
    records = np.array([(1.5, "a"), (2.5, "b")], dtype=[("x", "f4"), ("k", "U1")])
    assert values(read(npy(records), "a.npy")) == {"x": [1.5, 2.5], "k": ["a", "b"]}


BROKEN = {
    "empty": (b"", "a.csv", "empty"),
    "blank": (b" \n\n", "a.csv", "empty"),
    "separators only": (b",,\n,,\n", "a.csv", "no rows"),
    "header only": (b"a,b\n", "a.csv", "no rows"),
    "picture": (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "a.csv", "binary"),
    "web page": (b"<html><table></table></html>", "a.xls", "HTML"),
    "endless row": (b"1," * 1_100_000, "a.csv", "50,000 columns"),
    "cut gzip": (gzip.compress(CLEAN.encode())[:-12], "a.csv.gz", "cut short"),
    "cut workbook": (workbook(A=[["a"], [1]])[:900], "a.xlsx", "cut short"),
    "empty workbook": (workbook(A=[]), "a.xlsx", "empty"),
    "cut parquet": (pd.DataFrame(VALUES).to_parquet()[:-20], "a.parquet", "cut short"),
    "cut npy": (npy(np.ones((9, 9)))[:-20], "a.npy", "cut short"),
    "pickled npy": (npy(np.array([{}, {}])), "a.npy", "Python objects"),
    "3-d npy": (npy(np.ones((2, 2, 2))), "a.npy", "(2, 2, 2)"),
    "far corner": (workbook(A={0: ["a"], 900_000: [None] * 9000 + [1]}), "a.xlsx", "200,000,000 cells"),
}


@pytest.mark.parametrize(("content", "filename", "words"), BROKEN.values(), ids=BROKEN)
def test_a_broken_file_is_told_why(refusal, content, filename, words):
    assert words in refusal(content, filename).what


def test_size_limit_holds_unpacked_too(refusal, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 20_000)
    frame = pd.DataFrame({"a": ["x" * 100] * 1000})
    assert "The file is larger" in refusal(frame.to_csv()).what
    for content in (gzip.compress(frame.to_csv().encode()), frame.to_parquet(), workbook(A=frame.values)):
        assert "Unpacked" in refusal(content).what


@pytest.mark.parametrize(("unit", "most"), [("rows", 4), ("columns", 3), ("cells", 12)])
def test_shape_limits_are_exact(read, refusal, monkeypatch, unit, most):
    frame = pd.DataFrame(VALUES)
    files = (CLEAN, frame.to_parquet(), npy(np.ones((4, 3))), workbook(A=[list(frame), *frame.values]))
    for content in files:
        monkeypatch.setattr(limits, f"MAX_{unit.upper()}", most)
        assert read(content).frame.shape == (4, 3)
        monkeypatch.setattr(limits, f"MAX_{unit.upper()}", most - 1)
        assert f"{most - 1} {unit}" in refusal(content).what


def test_a_table_within_the_limits_is_refused_if_it_would_not_fit_in_memory(tmp_path, monkeypatch):
    def read(content, using=read_table):
        (tmp_path / "upload").write_bytes(content)
        with steps.quick():  # so that what this process holds already does not count
            return using(tmp_path / "upload", "table", ReadOptions())

    monkeypatch.setenv("CLUSTERDECK_MEMORY_GB", "0.001")
    digits = np.random.default_rng(0).integers(0, 10, (1000, 100), np.int8)
    frame = pd.DataFrame(digits).add_prefix("x")
    for content in (frame.to_csv(index=False).encode(), frame.to_parquet(), npy(digits)):
        with pytest.raises(Problem, match="over the memory limit"):
            read(content)
    assert read(npy(digits), read_cells).shape == digits.shape  # an export types nothing
    assert read(npy(digits.astype(np.float32))).frame.shape == digits.shape
    letters = frame.iloc[:50].assign(letter="Dear all\n" * 100)  # their lines are no rows
    assert len(read(letters.to_csv(index=False).encode()).frame) == 50


@settings(max_examples=100, derandomize=True, deadline=None, database=None)
@given(
    rows=st.lists(
        st.tuples(st.text('aé ,;"\n<=', max_size=8), st.floats(-1e9, 1e9), st.integers(-999, 999)),
        min_size=1,
        max_size=12,
    ),
    marks=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_any_saved_table_comes_back(tmp_path_factory, rows, marks, encoding):
    frame = pd.DataFrame([(f"w{text}", x, n) for text, x, n in rows], columns=["word", "x", "n"])
    path = tmp_path_factory.getbasetemp() / "saved"
    frame.to_csv(path, sep=marks[0], decimal=marks[1], encoding=encoding, index=False, float_format="%.17e")
    trimmed = frame.assign(word=frame["word"].str.strip())
    assert values(read_table(path, "a.csv", ReadOptions())) == trimmed.to_dict("list")


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(text=st.text('a10.,;\t "\n\n\r-$', max_size=40), transpose=st.booleans())
def test_any_text_gives_a_table_or_a_problem(tmp_path_factory, text, transpose):
    path = tmp_path_factory.getbasetemp() / "typed"
    path.write_bytes(text.encode())
    options = ReadOptions(transpose=transpose)
    try:
        table = read_table(path, "a.txt", options)
    except Problem:
        return
    assert table.frame.size and table.frame.shape == read_cells(path, "a.txt", options).shape
