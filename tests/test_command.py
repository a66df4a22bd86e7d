"""`clusterdeck run`, and the files that it writes."""

import csv
import gzip
import json
import runpy
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import ROOT, link, two_blobs
from python_calamine import CalamineWorkbook
from sklearn.metrics import adjusted_rand_score

from clusterdeck import app
from clusterdeck.compute.methods import METHODS

B = two_blobs()


@pytest.fixture
def run(capsys):
    def run(*arguments):
        code, (out, err) = app.main(["run", *map(str, arguments)]), capsys.readouterr()
        return json.loads(out, parse_constant=pytest.fail) if code == 0 else (code, out, err)

    return run


@pytest.fixture
def customers(tmp_path):
    lines = ["Customer export;;;;;", "", "id;Größe;spend;region;cluster;=note"]
    for i, (a, b) in enumerate(B):
        size, spend = f"{a:.3f}".replace(".", ","), f"{int(np.exp(b / 3) * 900):,} €".replace(",", ".")
        lines.append(
            f"{i + 1:04d};{'NA' if i in (5, 9) else size};{spend * (i != 5)};{'NS'[i % 3 > 0]};{i % 2};=1+{i % 2}"
        )
    path = tmp_path / "customers.csv"
    path.write_bytes("\r\n".join(lines).encode("utf-16"))
    return path


def test_the_summary(run):
    result = run("breast-cancer", "method=kmeans", "--sweep", "kmeans.k=2")
    assert (result["rows"], result["used"], len(result["features"])) == (569, 569, 30)
    assert (result["clusters"], result["noise"], result["sizes"]) == (2, 0, [375, 194])
    assert (
        result["settings"].items()
        >= {"scale": "standard", "kmeans.k": 2, "seed": 42, "truth": "diagnosis"}.items()
    )
    assert [cell["k"] for cell in result["sweep"]] == list(range(2, 13))
    assert result["sweep"][0]["inertia"] == result["scores"]["inertia"]


def test_a_link_is_a_source_and_its_page_names_the_method(run):
    result = run("http://127.0.0.1:8050/dbscan?data=moons&dbscan.eps=0.22", "dbscan.min_samples=6")
    assert (result["settings"]["method"], result["sizes"]) == ("dbscan", [90, 90])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.csv"], "no file or built-in"),
        (["iris", "kmeans.k=many"], "whole number"),
        (["iris", "eps=1"], "Did you mean dbscan.eps"),
        (["iris", "kmeans"], "key=value"),
        (["iris", "method=kmeans", "kmeans.k=200"], "only 150 rows"),
        (["iris", "--out", "labels.doc"], ".csv"),
        ([ROOT / "pages"], "holds no pictures"),
    ],
)
def test_a_mistake_exits_with_2_and_names_its_cause(run, arguments, cause):
    code, out, err = run(*arguments)
    assert (code, out) == (2, "") and cause in err


def test_the_source_is_never_overwritten(run, customers):
    before = customers.read_bytes()
    assert run(customers, "--out", customers)[0] == 2 and customers.read_bytes() == before


def test_help_and_run_import_only_what_they_need():
    code = "from clusterdeck import app; import sys, atexit; atexit.register(lambda: print(*sys.modules)); app.main()"
    for arguments, unwanted in ((["--help"], {"numpy"}), (["run", "wine"], {"umap", "dash"})):
        done = subprocess.run(
            [sys.executable, "-c", code, *arguments], cwd=ROOT, capture_output=True, text=True
        )
        assert done.returncode == 0 and not unwanted & set(done.stdout.split())


def test_labels_hold_every_row_in_order_and_no_formula(run, customers, tmp_path):
    for extension in ("csv", "parquet", "xlsx"):
        result = run(
            customers,
            "method=gmm",
            "gmm.k=2",
            "features=Größe,spend",
            "name=0:=First",
            "--out",
            tmp_path / f"out.{extension}",
        )
    assert (result["rows"], result["used"]) == (200, 199)
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        head, *body = csv.reader(file)
    assert head[:10] == [
        "id",
        "Größe",
        "spend",
        "region",
        "cluster_source",
        "'=note",
        "cluster",
        "cluster_name",
        "confidence",
        "status",
    ]
    assert [row[0] for row in body] == [f"{i:04d}" for i in range(1, 201)]
    assert (body[0][5], body[0][7], body[1][1]) == ("'=1+0", "'=First", f"{B[1, 0]:.3f}".replace(".", ","))
    assert (body[5][6], body[5][9]) == ("", "left out: most of its values are missing")
    assert {row[1][0] for row in body} >= {"-"} and "probability_1" in head
    frame = pd.read_parquet(tmp_path / "out.parquet")
    assert (frame["id"][0], frame["=note"][0], frame["Größe"][0]) == ("0001", "=1+0", round(B[0, 0], 3))
    sheet = CalamineWorkbook.from_path(tmp_path / "out.xlsx").get_sheet_by_index(0).to_python()
    assert (len(sheet), sheet[0][5], sheet[1][0], sheet[1][5], sheet[1][7]) == (
        201,
        "=note",
        "0001",
        "=1+0",
        "=First",
    )


def reproduces(run, tmp_path, *arguments):
    """The script must give the labels exactly. Returns how well its stock fit agrees."""
    run(*arguments, "--out", tmp_path / "labels.parquet")
    run(*arguments, "--out", tmp_path / "script.py")
    ours = pd.read_parquet(tmp_path / "labels.parquet")["cluster"].fillna(-2).to_numpy(int)
    script = runpy.run_path(str(tmp_path / "script.py"))
    assert ours.max() > 0 and (script["table"]["cluster"].fillna(-2).to_numpy(int) == ours).all()
    result = script["result"]
    return adjusted_rand_score(result.labels.dropna(), script["stock_labels"](result.points().to_numpy()))


@pytest.mark.parametrize("method", [name for name, method in METHODS.items() if method.script])
def test_the_script_reproduces_each_method(run, customers, tmp_path, method):
    share = reproduces(run, tmp_path, customers, f"method={method}", "log=spend", 'name=0:it\'s "x"')
    assert share == 1 or (method == "hdbscan" and share > 0.95)


@pytest.mark.parametrize(
    "settings",
    [
        "scale=robust include=region sample=120",
        "scale=minmax space=pca pca.components=1 missing=spend=938",
        "scale=none metric=cosine method=hierarchical hierarchical.linkage=average",
        "within=method%3Dkmeans%26kmeans.k%3D2 part=1",
    ],
)
def test_the_script_reproduces_the_preparation(run, customers, tmp_path, settings):
    pairs = dict(pair.split("=", 1) for pair in f"method=kmeans kmeans.k=5 {settings}".split())
    pairs = [f"{key}={value.replace('%3D', '=').replace('%26', '&')}" for key, value in pairs.items()]
    assert reproduces(run, tmp_path, customers, *pairs) == 1


@pytest.mark.parametrize("kind", ["xlsx", "parquet", "npy", "gz", "transposed", "text", "wide", "builtin"])
def test_the_script_reads_each_kind_of_source(run, tmp_path, kind):
    frame, path, more = (
        pd.DataFrame(B, columns=["a", "b"]).rename(index="r{}".format),
        tmp_path / f"table.{kind}",
        [],
    )
    random = np.random.default_rng(0)
    if kind == "xlsx":
        frame.to_excel(path, startrow=2, engine="xlsxwriter")
    elif kind == "parquet":
        frame.to_parquet(path)
    elif kind == "npy":
        np.save(path, B)
    elif kind == "gz":
        path.write_bytes(gzip.compress(frame.to_csv(sep="\t").encode()))
    elif kind == "transposed":
        frame.T.to_csv(path)
        more = ["read.transpose=yes"]
    elif kind == "text":
        words = [" ".join(f"w{w}" for w in random.integers(0, 90, 9) + 60 * (i % 2)) for i in range(150)]
        pd.DataFrame({"message": words}).to_csv(path, index=False)
    elif kind == "wide":
        pd.DataFrame(B @ random.normal(size=(2, 130)) + random.normal(size=(200, 130))).add_prefix(
            "g"
        ).to_csv(path)
    assert (
        reproduces(
            run, tmp_path, "gapminder" if kind == "builtin" else path, "method=kmeans", "kmeans.k=3", *more
        )
        == 1
    )


def test_the_report_escapes_names_and_needs_no_network(run, tmp_path):
    run("iris", "method=kmeans", "map=pca", "name=0:</script><img src=x>", "--out", tmp_path / "report.html")
    body = (tmp_path / "report.html").read_text("utf-8").rpartition("<body>")[2]
    assert (
        "&lt;/script&gt;&lt;img src=x&gt;" in body and "<img src=x>" not in body and 'src="http' not in body
    )
    assert f"{link('data=iris&method=kmeans').clustering.fit.clusters} clusters" in body


def test_suggestions_are_the_default_and_evidence_is_on_request(run, tmp_path):
    result = run("rings", "--evidence", "--out", tmp_path / "out.csv")
    assert result["scores"]["ari"] > 0.95 and any("was suggested" in note for note in result["notes"])
    assert result["evidence"]["verdict"] == "clusters" and len(result["evidence"]["stability"]) == 2
    assert pd.read_csv(tmp_path / "out.csv")["stability"].between(0, 1).all()
    assert result["evidence"]["summary"].startswith("Separate groups")
    cloud = run("no-clusters", "kmeans.k=3", "--evidence")
    assert cloud["evidence"]["verdict"] == "none" and cloud["evidence"]["summary"] in cloud["notes"]
