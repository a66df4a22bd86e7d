"""`clusterdeck.cluster` and its result."""

import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from helpers import TWO, same_partition, two_blobs
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, RobustScaler, StandardScaler

import clusterdeck
from clusterdeck import app
from clusterdeck.compute.engine import steps
from clusterdeck.compute.spaces import graphs

RANDOM = np.random.default_rng(3)


@pytest.fixture
def shoppers():
    frame = pd.DataFrame(two_blobs(), columns=["visits", "spend"])
    frame["age"], frame["region"] = RANDOM.normal(40, 9, 200), np.where(TWO, "north", "south")
    frame.iloc[4, :2] = frame.iloc[9, 0] = np.nan
    return frame.set_axis(pd.Index(RANDOM.permutation(200) * 7.5, name="customer"))


def test_labels_are_on_the_index_and_equal_scikit_learn(shoppers):
    result = clusterdeck.cluster(shoppers, method="kmeans", kmeans__k=3)
    assert result.labels.index.equals(shoppers.index) and result.labels.isna().tolist() == [
        i == 4 for i in range(200)
    ]
    stock = make_pipeline(
        SimpleImputer(strategy="median"), StandardScaler(), KMeans(3, n_init=10, random_state=42)
    )
    assert same_partition(
        result.labels.dropna(), stock.fit_predict(shoppers.drop(shoppers.index[4]).iloc[:, :3])
    )
    assert result.summary["features"] == ["visits", "spend", "age"]
    table = result.table()
    pd.testing.assert_frame_equal(table[shoppers.columns], shoppers)
    assert (
        table["status"].iloc[4].startswith("left out") and table["cluster"].iloc[0] == result.labels.iloc[0]
    )
    assert result.map().index.equals(shoppers.index) and result.map().iloc[4].isna().all()


def test_a_frame_a_path_and_the_command_agree(shoppers, tmp_path, capsys):
    shoppers.to_csv(tmp_path / "t.csv", index=False, float_format="%.17g")
    arguments = ["method=gmm", "gmm.k=2", "log=age", "features=visits,age", "--sweep", "--evidence"]
    assert app.main(["run", str(tmp_path / "t.csv"), *arguments]) == 0
    printed = json.loads(capsys.readouterr().out)
    settings = {
        "gmm__k": 2,
        "log": ["age"],
        "features": pd.Index(["visits", "age"]),
        "sweep": True,
        "evidence": True,
    }
    for data in (tmp_path / "t.csv", str(tmp_path / "t.csv"), shoppers.reset_index(drop=True)):
        assert json.loads(json.dumps(clusterdeck.cluster(data, **settings).summary)) == printed


@pytest.mark.parametrize(
    "make",
    [
        lambda x: x,
        lambda x: x.tolist(),
        lambda x: x[:, 0],
        sparse.csr_array,
        lambda x: pd.DataFrame(x, columns=["a", "a"], index=["same"] * 200),
        lambda x: pd.DataFrame(x, columns=[3, 1]).astype("Float32"),
        lambda x: pd.DataFrame(x, columns=pd.MultiIndex.from_product([["m"], ["a", "b"]])).set_index(
            [TWO, TWO + 1]
        ),
        lambda x: pd.DataFrame(x, pd.date_range("2020", periods=200), ["a", "b"]).assign(
            mixed=[1, "a", None, [2]] * 50, code=pd.Categorical(RANDOM.integers(0, 900, 200) // 300 * 1000)
        ),
    ],
    ids=["array", "lists", "1-D", "sparse", "repeats", "nullable", "levels", "odd types"],
)
def test_tables_of_every_make(make):
    data = make(two_blobs())
    result = clusterdeck.cluster(data, kmeans__k=2, scale="none")
    assert same_partition(result.labels, TWO) and len(result.table()) == len(result.map()) == 200
    assert result.labels.index.equals(data.index if isinstance(data, pd.DataFrame) else pd.RangeIndex(200))


def test_transposing_labels_the_columns():
    frame = pd.DataFrame(two_blobs()[::10].T, ["p", "q"], [f"s{i}" for i in range(20)])
    labels = clusterdeck.cluster(frame, read__transpose=True, kmeans__k=2).labels
    assert labels.index.tolist() == list(frame.columns) and same_partition(labels, TWO[::10])


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kmeans__k": "many"}, "whole number"),
        ({"kmeans__k": 2.5}, "whole number"),
        ({"kmeans__k": np.nan}, "whole number"),
        ({"kmeans__k": ""}, "whole number"),
        ({"kmeans__k": True}, "whole number"),
        ({"kmeans__k": [2, 3]}, "whole number"),
        ({"kmeans__k": 500}, "only 199 rows"),
        ({"method": "k-means"}, "one of auto, leiden, kmeans"),
        ({"eps": 1}, "Did you mean dbscan.eps"),
        ({"features": ["spnd"]}, "Did you mean “spend”"),
        ({"features": []}, "list of names"),
        ({"map__x": "region"}, "does not hold numbers"),
        ({"data": "iris"}, "first argument"),
        ({"within": "kmeans.k=x", "part": 0}, "not a valid kmeans.k"),
    ],
)
def test_a_bad_value_raises(shoppers, settings, cause):
    with pytest.raises(clusterdeck.Problem, match=cause) as raised:
        clusterdeck.cluster(shoppers, **settings)
    assert isinstance(raised.value, ValueError)


@pytest.mark.parametrize("data", [np.zeros((3, 3, 3)), 7, None, pd.DataFrame(), "nowhere.csv"])
def test_what_is_no_table_raises(data):
    with pytest.raises(clusterdeck.Problem):
        clusterdeck.cluster(data)


@pytest.mark.parametrize(
    ("scale", "scaler"), {"standard": StandardScaler, "robust": RobustScaler, "minmax": MinMaxScaler}.items()
)
def test_new_rows_are_transformed_as_scikit_learn_would(shoppers, scale, scaler):
    old, new = shoppers.iloc[20:, :3], shoppers.iloc[:20, :3]
    stock = make_pipeline(SimpleImputer(strategy="median"), scaler()).fit(old)
    result = clusterdeck.cluster(old, kmeans__k=2, scale=scale)
    assert result.transform(new[["age", "spend", "visits"]]).to_numpy() == pytest.approx(stock.transform(new))
    reduced = clusterdeck.cluster(old, kmeans__k=2, scale=scale, space="pca", pca__components=2).transform(
        new
    )
    assert np.abs(reduced.to_numpy()) == pytest.approx(
        np.abs(PCA(2).fit(stock.transform(old)).transform(stock.transform(new)))
    )


@pytest.mark.parametrize("words", [20, 300], ids=["few words", "SVD"])
def test_the_fitted_preparation_gives_its_own_rows_back(shoppers, words):
    shoppers["said"] = [" ".join(f"w{i}" for i in RANDOM.integers(0, words, 9)) for _ in range(200)]
    shoppers["fixed"] = 5.0
    features = ["visits", "spend", "age", "region", "fixed"]
    settings = {
        "features": features,
        "text": "said",
        "log": "age",
        "missing": {"spend": -9},
        "space": "features",
    }
    result = clusterdeck.cluster(shoppers, kmeans__k=2, **settings)
    points = result.points()
    pd.testing.assert_frame_equal(result.transform(shoppers.loc[points.index]), points)
    stranger = result.transform(shoppers[:1].assign(region="east", spend=-9)).iloc[0]
    assert stranger["region = north"] == stranger["region = south"] == 0
    assert stranger["spend"] == pytest.approx(points["spend"].median())
    for broken, cause in (
        (shoppers.drop(columns="age"), "lack age"),
        (shoppers.assign(age="old"), "held numbers"),
    ):
        with pytest.raises(clusterdeck.Problem, match=cause):
            result.transform(broken)


def test_profiles_the_figure_and_the_notebook_view(shoppers):
    evil = "<img src=x>"
    result = clusterdeck.cluster(shoppers.rename(columns={"spend": evil}), kmeans__k=2, name=[f"0:{evil}"])
    profiles = result.profiles()
    assert profiles["rows"].tolist() == [100, 99] and profiles["name"][result.labels.iloc[0]] == evil
    assert profiles["age"].to_numpy() == pytest.approx(
        shoppers["age"].groupby(result.labels).mean().to_numpy()
    )
    figure, places = result.figure(map="pca"), result.map(map="pca")
    for trace in figure.data:
        assert trace.x == pytest.approx(places["x"].iloc[trace.customdata].to_numpy(), abs=1e-5)
    assert sum(len(trace.x) for trace in figure.data) == 199 and "var(--" not in figure.to_json()
    with pytest.raises(clusterdeck.Problem, match="to colour by"):
        result.figure(color="nothing")
    shown = result._repr_html_()
    assert "2 clusters" in shown and "&lt;img src=x&gt;" in shown and evil not in shown


def test_changing_a_result_or_its_data_changes_nothing_else():
    x = two_blobs() + 1
    first = clusterdeck.cluster(x, kmeans__k=2)
    expected = first.labels.copy()
    for given in (first.labels, first.points(), first.map(), first.table()["cluster"]):
        given.iloc[:] = 0
    assert clusterdeck.cluster(x, kmeans__k=2).labels.equals(expected)
    x[:100] += 50
    assert first.table().iloc[0, 0] < 10 < clusterdeck.cluster(x, kmeans__k=2).table().iloc[0, 0]


def test_the_next_setting_reuses_the_graph(monkeypatch):
    built, real, x = [], graphs.neighbour_graph, two_blobs() * 5
    monkeypatch.setattr(graphs, "neighbour_graph", lambda *args: built.append(1) or real(*args))
    results = [clusterdeck.cluster(x, dbscan__eps=eps) for eps in (0.05, 0.5)]
    assert len(built) == 1 and results[0].labels.max() != results[1].labels.max()


def test_cached_arrays_are_read_only_and_an_array_is_no_key():
    with pytest.raises(ValueError, match="read-only"):
        clusterdeck.cluster("iris", kmeans__k=2)._analysis.clustering.fit.labels[:] = 0
    with pytest.raises(TypeError, match="ndarray"):
        _ = steps.Call(("iris", np.zeros(5000)), graphs.tree).key


PROGRAM = """
import csv, multiprocessing, os, sys, tempfile, warnings
import numpy as np, pandas as pd, numba, plotly.io, sklearn.cluster, threadpoolctl, logging

def state():
    pools = {pool["filepath"]: pool["num_threads"] for pool in threadpoolctl.threadpool_info()}
    return (dict(os.environ), csv.field_size_limit(), np.geterr(), numba.config.CACHE_DIR, pools, tempfile.tempdir,
            multiprocessing.get_start_method(allow_none=True), plotly.io.templates.default, sklearn.get_config(),
            logging.root.handlers[:], np.random.get_state()[1].tolist())

tempfile.gettempdir()
before, loaded = state(), set(sys.modules)
import clusterdeck
assert set(sys.modules) - loaded == {"clusterdeck"}
frame = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3))).assign(who="Quetzalcoatlus")
result = clusterdeck.cluster(frame)
result.profiles(), result.summary
assert not {"dash", "umap", "granian"} & set(sys.modules) and not multiprocessing.active_children()
clusterdeck.cluster(sys.argv[1])
result.figure(), result._repr_html_()
assert state() == before
"""


def test_the_users_process_and_disk_stay_as_they_were(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    (tmp_path / "t.csv").write_text("a,b,note\n" + f"1.5,2,{'long' * 50_000}\n" + "3,4.5,x\n2,2,y\n" * 3)
    subprocess.run([sys.executable, "-c", PROGRAM, tmp_path / "t.csv"], cwd=tmp_path, check=True)
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"Quetzal" in path.read_bytes()]
