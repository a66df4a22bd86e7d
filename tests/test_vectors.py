import json

import numpy as np
import pandas as pd
import pytest
from helpers import link, same_partition, stored
from sklearn.cluster import DBSCAN

import clusterdeck
from clusterdeck.compute.analysis import links
from clusterdeck.compute.problem import Problem

GROUPS = np.repeat([0, 1, 2], 30)
SUBJECTS = np.array(["the late parcel", "a wrong invoice", "my lost password"])


def vectors(dims=24):
    """Three directions, at lengths that Euclidean distance would go by."""
    random = np.random.default_rng(0)
    x = random.normal(size=(3, dims))[GROUPS] + 0.2 * random.normal(size=(90, dims))
    return x * random.choice([0.01, 1, 100], (90, 1))


def documents():
    return pd.DataFrame(
        {
            "body": [f"note {i} is about {subject}" for i, subject in enumerate(SUBJECTS[GROUPS])],
            "pages": np.arange(90) % 4,
        }
    )


WRITTEN = {
    "json": lambda row: json.dumps(row.tolist()),
    "numpy": str,
    "postgres": lambda row: "{" + ",".join(map(str, row)) + "}",
    "scalars": lambda row: str(list(row)),
    "bare": lambda row: " ".join(map(str, row)),
}


@pytest.mark.parametrize("style", [*WRITTEN, "parquet"])
def test_a_column_of_lists_is_clustered_by_cosine(style):
    x = vectors()
    frame = documents().assign(embedding=list(map(WRITTEN.get(style, lambda row: row), x)))
    data = stored(frame) if style == "parquet" else stored(frame.to_csv(index=False).encode(), "v.csv")
    assert same_partition(link(f"data={data}").clustering.fit.labels, GROUPS)
    labels = link(f"data={data}&dbscan.eps=0.035&dbscan.min_samples=5").clustering.fit.labels
    assert same_partition(labels, DBSCAN(0.035, min_samples=5, metric="cosine").fit_predict(x))


def test_clusters_are_described_by_the_columns_beside_the_vectors():
    frame = documents().assign(price=GROUPS * 10.0 + np.arange(90) % 2)
    spread = pd.DataFrame(vectors()).add_prefix("e")
    for table in (frame.assign(embedding=list(vectors())), frame.join(spread)):
        profiles = clusterdeck.cluster(table).profiles()
        assert set(profiles["name"]) == {"late parcel", "wrong invoice", "lost password"}
        assert not profiles["rule"].any() and profiles["description"].str.contains("price").any()
        assert not profiles["description"].str.contains(r"\be\d|pages").any()


def test_numbered_columns_stay_columns_in_a_link_that_scales_them():
    data = stored(pd.DataFrame(vectors()).add_prefix("e"))
    assert link(str(links.pinned(link(f"data={data}")))).data.roles.vectors == "e0…e23"
    assert len(link(f"data={data}&scale=standard&metric=euclidean").data.roles.features) == 24
    assert len(link(f"data={stored(pd.DataFrame(vectors()).add_prefix('sensor'))}").data.roles.features) == 24


def test_long_arrays_in_a_frame_are_read_whole_and_rows_without_one_are_named():
    x = vectors(1100)
    cells = [*x[:-2], None, x[-1, :5]]
    result = clusterdeck.cluster(pd.DataFrame({"embedding": cells}), space="features", kmeans__k=3)
    assert result.points().to_numpy() == pytest.approx((x / np.linalg.norm(x, axis=1, keepdims=True))[:-2])
    assert set(result.table()["status"].iloc[-2:]) == {"left out: it has no vector of 1,100 numbers"}
    with pytest.raises(Problem, match="held 1,100 numbers"):
        result.transform(pd.DataFrame({"embedding": list(vectors())}))


def test_lists_that_were_saved_with_an_ellipsis_are_refused():
    contents = pd.DataFrame({"embedding": list(vectors(1100))}).to_csv(index=False).encode()
    with pytest.raises(Problem, match="cut short"):
        link(f"data={stored(contents, 'v.csv')}").data.table  # noqa: B018


def test_lists_of_ids_or_words_are_no_embedding():
    frame = documents().assign(items=[list(range(i % 9 + 1)) for i in range(90)], tags=[["a", "b"]] * 90)
    assert not link(f"data={stored(frame)}").data.table.matrices
    with pytest.raises(Problem, match="does not hold a list of numbers"):
        clusterdeck.cluster(frame, vectors="pages")
