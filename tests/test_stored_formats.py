"""What earlier releases stored must still open. The samples hold made-up rows, and are never regenerated."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import link, said

import clusterdeck
from clusterdeck.compute.data import uploads, work
from clusterdeck.compute.engine import store
from clusterdeck.compute.saved.kept import Kept
from clusterdeck.compute.saved.labelling.labeller import labeller_of
from clusterdeck.compute.teaching import lessons

SAMPLES = Path(__file__).with_name("samples")
# The shops are groups of 40, 30 and 20 around (0, 0), (12, 0) and (0, 12). The last two were merged, and named.
MERGED = [1] * 40 + [0] * 50


@pytest.fixture
def upload(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERDECK_HOME", str(tmp_path))
    shutil.copytree(SAMPLES / "upload", tmp_path / "uploads" / "49da8b016fd7aecf3fde72b84f189725")
    return uploads.find("49da8b016fd7aecf3fde72b84f189725")


def test_an_upload(upload):
    assert upload.filename == "shops.csv" and uploads.owned_by("") == [upload]
    assert link(f"data={upload.id}&kmeans.k=3").clustering.fit.sizes.tolist() == [40, 30, 20]


def test_a_lesson(upload):
    shutil.copy(SAMPLES / "lesson.toml", lessons.own_folder())
    assert lessons.all_lessons()["lesson"].steps[0].filled() == "From 2 clusters to 3, or even 4."


def test_a_list_of_edits_and_the_labeller_that_it_names(upload):
    tag = store.tag(upload.digest)
    work.write(tag, "5d1d3478886a79ee25fc07f91ff6bbd3.edits", (SAMPLES / "list.edits").read_bytes())
    work.write(tag, "ff4bf37e201be2d950869aa92396cb82.labeller", (SAMPLES / "shops.labeller").read_bytes())
    shown = link(f"data={upload.id}&edits=5d1d3478886a79ee25fc07f91ff6bbd3")
    shown = shown.changed(shown.clustering.named_edits.settings.as_changes())
    assert shown.clustering.fit.labels.tolist() == MERGED and "merged Small with Cluster 2" in said(shown)
    assert Kept.of(shown) and labeller_of(shown).sizes.tolist() == [50, 40, 0]


def test_a_deck():
    result = clusterdeck.load(SAMPLES / "shops.deck")
    assert result.labels.tolist() == MERGED
    found = result.predict(pd.DataFrame({"b": [0.1, 0.2, 12.1], "a": [0.1, 12.2, 0.3]}))
    assert found["cluster_name"].tolist() == ["Cluster 1", "Small", "Small"]
