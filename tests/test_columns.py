import numpy as np
import pandas as pd
import pytest

from clusterdeck.compute.data.reading import table_from_frame

N = 120
R = np.random.default_rng(0)
BASE = {"a": R.normal(size=N), "b": R.normal(size=N)}
THREE = np.repeat([1, 2, 3], N // 3)
COLOURS = R.choice(["red", "green", "None"], N)
PEOPLE = [f"Person {i}" for i in range(N)]
SENTENCES = [f"my card number {i} has not arrived" for i in range(N)]


def column(name, values):
    return table_from_frame(pd.DataFrame({name: values, **BASE})).columns[name]


def roles(columns):
    return [one.role for one in table_from_frame(pd.DataFrame(columns)).columns.values()]


@pytest.mark.parametrize(
    ("name", "values", "role", "reason"),
    [
        ("n", R.permutation(N), "name", "id"),
        ("n", np.sort(R.choice(2 * N, N, replace=False)), "name", "id"),
        ("ref", [f"{i * 7:04}" for i in range(N)], "name", "id"),
        ("CustomerID", R.choice(10**6, N, replace=False), "name", "id"),
        ("store_id", THREE, "describe", "id"),
        ("Sample Number", np.arange(N) % 70, "describe", "id"),
        ("who", PEOPLE, "name", "names"),
        ("k", [5] * N, "describe", "one value"),
        ("k", [np.nan] * N, "describe", "empty"),
        ("seen", pd.date_range("2024-01-01", periods=N), "describe", "dates"),
        ("seen", ["31.01.2024", "1.02.2024"] * (N // 2), "describe", "dates"),
        ("order_date", 20240100 + THREE, "describe", "dates"),
        ("year", 2006 + THREE, "describe", "year"),
        ("label", THREE, "truth", "labels"),
        ("cluster_id", THREE, "truth", "clusters"),
        ("Species", COLOURS, "truth", "labels"),
        ("target", R.normal(size=N), "describe", "outcome"),
        ("colour", COLOURS, "describe", "categories"),
        ("comment", SENTENCES, "describe", "free text"),
    ],
)
def test_what_is_no_feature(name, values, role, reason):
    found = column(name, values)
    assert found.role == role
    assert reason in found.reason


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("age", R.integers(18, 80, N)),
        ("paid", R.choice(10**6, N, replace=False)),
        ("price", np.arange(N) * 5),
        ("number of rooms", THREE),
        ("floor number", THREE),
        ("body mass index", R.integers(18, 40, N)),
        ("class size", 20 + THREE),
        ("years employed", THREE),
        ("quality", THREE),
    ],
)
def test_measurements_stay_features(name, values):
    found = column(name, values)
    assert (found.role, found.reason) == ("feature", "")


def test_counting_in_a_small_table_is_a_measurement():
    assert roles({"x": range(25), "y": BASE["a"][:25]}) == ["feature", "feature"]
    assert roles({"dose": range(25), "effect": BASE["a"][:25]}) == ["feature", "feature"]
    assert roles({"n": range(N)}) == ["feature"]


def test_an_unnamed_last_column_of_classes_is_truth():
    assert roles({**BASE, "": THREE})[-1] == "truth"
    assert roles({**BASE, "": R.integers(0, 90, N)})[-1] == "feature"


def test_one_truth_and_one_name():
    found = roles({"id": range(N), "name": PEOPLE, "group": THREE, "label": THREE, "class": COLOURS, **BASE})
    assert found == ["describe", "name", "describe", "truth", "describe", "feature", "feature"]


def test_categories_and_then_text_stand_in_for_numbers():
    assert roles({"id": range(N), "colour": COLOURS, "comment": SENTENCES}) == ["name", "feature", "describe"]
    assert roles({"comment": SENTENCES, "category": COLOURS}) == ["text", "truth"]


def test_counts():
    found = column("v", [1, 2, 2, 4, np.nan, np.inf] * 20)
    assert (found.gaps, found.distinct, found.histogram) == (40, 3, (20, 40, 0, 20))
    found = column("v", ["x", "x", "x", "None", "NA", None] * 20)
    assert (found.kind, found.gaps, found.distinct, found.histogram) == ("category", 40, 2, (60, 20))


def test_skew_and_missing_codes():
    assert column("v", np.exp(np.linspace(0, 12, N))).skewed
    coded = column("v", np.r_[np.linspace(20, 80, N - 3), [9999] * 3])
    assert (coded.missing_code, coded.skewed) == (9999, False)
    assert column("v", np.r_[np.linspace(0, 5000, N - 1), -999]).missing_code == -999
    assert column("v", np.linspace(1, 99, N).round()).missing_code is None
    assert column("v", THREE - 2).missing_code is None
    assert column("v", np.r_[np.linspace(0, 1, N - 1), -9.003]).missing_code is None


@pytest.mark.filterwarnings("error")
def test_a_wide_frame_stays_float32_and_in_one_piece():
    array = R.random((30, 300), dtype=np.float32)
    frame = table_from_frame(pd.DataFrame(array, index=range(5, 35))).frame
    assert frame.to_numpy().dtype == np.float32
    assert (frame.to_numpy() == array).all()
    assert frame.index.equals(pd.RangeIndex(30)) and frame.columns[0] == "0"
    frame["more"] = 1  # warns if the frame is fragmented
