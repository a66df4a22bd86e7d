"""Exports, as a spreadsheet program shows them and as other readers get them back."""

import csv
import runpy
import shutil
import subprocess
import zipfile
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
import xlsxwriter
from helpers import link, stored, two_blobs
from python_calamine import CalamineWorkbook

from clusterdeck.components.export import exports
from clusterdeck.compute.data.reading import read_table
from clusterdeck.compute.data.table import ReadOptions

# Each column's cells, and how they should show.
TYPED = {
    "Größe": (["Zürich", "東京", None], ["Zürich", "東京", ""]),
    "day": (
        [date(2024, 3, 1), date(1850, 6, 1), date(1900, 1, 1)],
        ["2024-03-01", "1850-06-01", "1900-01-01"],
    ),
    "moment": (
        [datetime(2024, 3, 1, 14, 30), datetime(1850, 6, 1, 8), None],
        ["2024-03-01 14:30:00", "1850-06-01 08:00:00", ""],
    ),
    "fine": (
        [datetime(2024, 3, 1, 14, 30, 5, micro) for micro in (250_000, 123_456, 1000)],
        ["2024-03-01 14:30:05.250", "2024-03-01 14:30:05.123456", "2024-03-01 14:30:05.001"],
    ),
    "zoned": (
        pd.to_datetime(["2024-01-01 09:00", "2024-07-01 09:00", None]).tz_localize("Europe/Berlin"),
        ["2024-01-01 09:00:00+01:00", "2024-07-01 09:00:00+02:00", ""],
    ),
    "clock": ([time(9, 15), time(0), time(23, 59, 59, 500_000)], ["09:15:00", "00:00:00", "23:59:59.500"]),
    "took": (
        [timedelta(minutes=90), timedelta(days=70, seconds=1), timedelta(minutes=-90)],
        ["1:30:00", "1680:00:01", "-1:30:00"],
    ),
    "member": (pd.array([True, False, None]), ["TRUE", "FALSE", ""]),
    "price": ([Decimal("1.5"), Decimal("12345678901234567.8"), None], ["1.5", "12345678901234567.8", ""]),
    "single": (np.float32([0.1, 2.7, 4.2]), ["0.1", "2.7", "4.2"]),
    "barcode": ([4006381333931, 2**60, 7], ["4006381333931", str(2**60), "7"]),
}
BOOK = {
    "moment": ("d/m/yy h:mm", [datetime(2024, 3, 1, 14, 30), datetime(2024, 3, 2), None]),
    "clock": ("h:mm", [time(9, 15), time(17), None]),
    "took": ("[h]:mm", [timedelta(hours=26), timedelta(minutes=5), None]),
    "mixed": ("General", [7, "many", 2.5]),
}
BOOK_SHOWN = {
    "moment": ["2024-03-01 14:30:00", "2024-03-02 00:00:00", ""],
    "clock": ["09:15:00", "17:00:00", ""],
    "took": ["26:00:00", "0:05:00", ""],
    "mixed": ["7", "many", "2.5"],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Each kind of export of a Parquet file (typed.*) and of a workbook (book.*)."""
    folder = tmp_path_factory.mktemp("exports")
    frame = pd.DataFrame({name: cells for name, (cells, _) in TYPED.items()}).assign(x=[1.5, 2.5, 9.5])
    with xlsxwriter.Workbook(folder / "source.xlsx") as book:
        sheet = book.add_worksheet()
        for i, (name, (shown, cells)) in enumerate((BOOK | {"x": ("0.0", [1.5, 2.5, 9.5])}).items()):
            sheet.write_column(0, i, [name, *cells], book.add_format({"num_format": shown}))
    uploads = {"typed": stored(frame), "book": stored((folder / "source.xlsx").read_bytes(), "a.xlsx")}
    for name, upload in uploads.items():
        analysis = link(f"data={upload}&features=x&method=kmeans&kmeans.k=2")
        for extension in ("csv", "xlsx", "parquet"):
            exports.write(folder / f"{name}.{extension}", analysis)
    return folder


def columns(path, names):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return {name: [row[name] for row in rows] for name in names}


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_libreoffice_shows_what_the_source_held(folder, tmp_path):
    csv_filter = "Text - txt - csv (StarCalc):44,34"  # commas and quotes; the next number is the encoding
    command = ["soffice", "--headless", f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"]
    command += ["--convert-to", f"csv:{csv_filter},76,1,,1033,false,true,true", "--outdir", tmp_path]

    subprocess.run([*command, folder / "typed.xlsx", folder / "book.xlsx"], check=True, timeout=180)
    assert columns(tmp_path / "typed.csv", TYPED) == {name: shown for name, (_, shown) in TYPED.items()}
    assert columns(tmp_path / "book.csv", BOOK) == BOOK_SHOWN

    (tmp_path / "typed.csv").unlink()
    # Without a window, LibreOffice must be told the encoding, even if the file is marked.
    subprocess.run([*command, f"--infilter={csv_filter},76", folder / "typed.csv"], check=True, timeout=180)
    assert columns(tmp_path / "typed.csv", ["Größe"]) == {"Größe": ["Zürich", "東京", ""]}


def test_excel_gets_values_to_calculate_with(folder):
    book = CalamineWorkbook.from_path(folder / "typed.xlsx")
    names, first, *_ = book.get_sheet_by_name("Clusters", load_merged_cells=False).to_python()
    for name in ("day", "moment", "clock", "took", "price", "barcode"):
        assert first[names.index(name)] == TYPED[name][0][0]
    assert first[names.index("member")] is True


def test_excel_columns_are_wide_enough_not_to_show_hashes(folder):
    with zipfile.ZipFile(folder / "book.xlsx") as book:
        sheet = ElementTree.fromstring(book.read("xl/worksheets/sheet1.xml"))
    widths = {column.get("min"): float(column.get("width")) for column in sheet.iterfind(".//{*}col")}
    assert widths["1"] > len(BOOK_SHOWN["moment"][0])


def test_csv_and_parquet_keep_dates_and_durations(folder):
    assert columns(folder / "book.csv", BOOK) == BOOK_SHOWN
    assert columns(folder / "typed.csv", ["took"])["took"] == ["1:30:00", "1680:00:01", "'-1:30:00"]
    frame = pd.read_parquet(folder / "book.parquet")
    assert (frame["moment"].dtype.kind, frame["took"].dtype.kind) == ("M", "m")
    assert frame["mixed"].tolist() == BOOK_SHOWN["mixed"]


def test_the_csv_is_marked_as_utf_8_and_keeps_its_first_name(folder):
    path = folder / "typed.csv"
    assert path.read_bytes().startswith("Größe,".encode("utf-8-sig"))
    assert pd.read_csv(path).columns[0] == "Größe"
    assert read_table(path, path.name, ReadOptions()).frame.columns[0] == "Größe"


def test_the_script_reads_an_untidy_file_as_the_app_does(tmp_path, monkeypatch):
    kinds = ["süß", "süß ", " süß", "sauer"]
    rows = "".join(f"{a},{b},{kinds[i % 4]}\n" for i, (a, b) in enumerate(two_blobs()))
    content = f'"Report\nof 2026",,\na,b,kind\n-,-,\n{rows}\nSource: a, b, c, d\n'.encode("cp1252")
    analysis = link(f"data={stored(content, 'a.csv')}&include=kind&method=kmeans&kmeans.k=4")
    (tmp_path / "a.csv").write_bytes(content)
    exports.write(tmp_path / "script.py", analysis)
    monkeypatch.chdir(tmp_path)
    assert analysis.data.table.columns["kind"].distinct == 2
    assert runpy.run_path("script.py")["table"]["cluster"].tolist() == analysis.clustering.fit.labels.tolist()
