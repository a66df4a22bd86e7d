import io
import os
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from drawings import album, drawing, saved, written, zipped
from helpers import assert_the_script_agrees, link, said, same_partition, stored
from PIL import ExifTags, Image

import clusterdeck
from clusterdeck.components.export.report import report
from clusterdeck.components.server.serving import _adopt
from clusterdeck.components.widgets import pictures as shown
from clusterdeck.compute.analysis import links
from clusterdeck.compute.data import albums, pictures, table, uploads
from clusterdeck.compute.engine import steps, store
from clusterdeck.compute.features import images
from clusterdeck.compute.problem import Problem

QUICK = "encoder=pixels&method=kmeans&kmeans.k=2&map=pca"
PICTURE = saved(drawing("discs", 0))


def opened(files, search=QUICK):
    return link(f"data={stored(zipped(files), 'pictures.zip')}&{search}")


def test_the_model_gives_what_transformers_does():
    y, x = np.mgrid[:224, :224]
    image = Image.fromarray(np.stack([x, y, (x // 16 + y // 16) % 2 * 255], -1).astype(np.uint8))
    # Every 48th number of Dinov2Model's pooler_output, from transformers 5.27 on PyTorch 2.13.
    expected = [-2.4179, 1.5623, 2.3797, -3.5580, 2.9080, 3.0618, -6.7830, 4.2595]
    assert images._embedder(images.MODEL, "")(image)[::48] == pytest.approx(expected, abs=2e-3)


def test_the_model_finds_the_patterns_with_no_option_and_treats_new_pictures_alike(tmp_path):
    files = album(8)
    result = clusterdeck.cluster(written(tmp_path / "all", files))
    assert same_partition(result.labels, result.table()["folder"].factorize()[0])
    assert result.settings["encoder"] == images.MODEL
    new = written(
        tmp_path / "new", {"a.png": files["checks/0.png"], "b.png": b"", "c.png": files["stripes/7.png"]}
    )
    assert np.allclose(result.transform(new).iloc[[0, 2]], result.points().iloc[[0, -1]], atol=1e-4)


def upright():
    """Dark on the left, light on the right."""
    return Image.fromarray(np.tile(np.repeat(np.uint8([0, 255]), 300), (400, 1)))


def on_its_side():
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    return saved(upright().rotate(90, expand=True), "JPEG", exif=exif)


def inked():
    return Image.merge("LA", (Image.new("L", (600, 400)), upright().point(lambda value: 255 - value)))


@pytest.mark.parametrize(
    "make",
    [
        on_its_side,
        lambda: saved(inked()),
        lambda: saved(inked().convert("RGBA"), "WEBP"),
        lambda: saved(Image.merge("LA", (Image.new("L", (600, 400), 255), upright()))),
        lambda: saved(upright().convert("P"), "GIF", transparency=255),
        lambda: saved(upright().convert("CMYK"), "JPEG"),
        lambda: saved(upright().convert("1"), "BMP"),
        lambda: saved(Image.fromarray(np.asarray(upright(), np.uint16) * 12 + 500)),
        lambda: saved(
            Image.fromarray(np.asarray(upright(), np.float32) / 255), "TIFF", compression="tiff_lzw"
        ),
        lambda: saved(upright().resize((6000, 4000)), "JPEG"),
    ],
)
def test_any_picture_becomes_a_small_upright_copy_that_stands_for_it(make):
    picture = pictures.read(io.BytesIO(make()))
    pixels = np.asarray(pictures.opened(picture.copy))
    assert pixels.shape == (213, 320, 3)
    assert pixels[:, :150].max() < 10 and pixels[:, 170:].min() > 245
    assert pictures.opened(picture.thumbnail).size == (96, 64)
    assert pictures.read(io.BytesIO(picture.copy)) == picture


def test_a_real_folder_reads_the_same_in_place_zipped_and_stored(tmp_path):
    clutter = {".DS_Store": b"x", "discs/Thumbs.db": b"x", "discs/._0.png": b"x", "README.md": b"Hello"}
    odd = {"discs/cut.png": PICTURE[:200], "discs/phone.HEIC": b"x", "Müller.JPG": on_its_side()}
    files = {f"trip/{name}": contents for name, contents in (album(2) | clutter | odd).items()}
    folder = written(tmp_path / "holiday", files)
    result = clusterdeck.cluster(folder, encoder="pixels", method="kmeans", kmeans__k=2)
    rows = result.table().set_index("file")
    assert len(rows) == 9 and result.settings["truth"] == "folder"
    assert rows["folder"].value_counts().to_dict() == {"discs": 4, "checks": 2, "stripes": 2}
    assert rows.index[rows["cluster"].isna()].tolist() == ["discs/cut.png", "discs/phone.HEIC"]
    assert "save it as JPEG" in rows["status"]["discs/phone.HEIC"]
    for other in (opened(files | {"__MACOSX/trip/1.png": b"x"}), link(f"data={_adopt(folder)}&{QUICK}")):
        assert other.data.table.frame["file"].tolist() == rows.index.tolist()
        assert np.array_equal(other.clustering.space.x, result.points())
        assert "2 files could not be read: discs/cut.png, discs/phone.HEIC." in said(other)
        assert "1 other file skipped: README.md." in said(other)
    assert _adopt(folder) == _adopt(folder)
    (folder / "trip/discs/cut.png").write_bytes(PICTURE)
    assert clusterdeck.cluster(folder, encoder="pixels", method="kmeans", kmeans__k=2).summary["used"] == 8


@pytest.mark.parametrize(
    "names, labels",
    [
        (["a/1.png", "a/2.png"], None),
        (["test/cat/1.png", "train/cat/1.png", "train/dog/1.png"], ["cat", "cat", "dog"]),
        (["set/01/images/1.png", "set/02/images/1.png"], ["01", "02"]),
        (["cat\\1.png", "dog\\1.png"], ["cat", "dog"]),
    ],
)
def test_folders_are_known_labels(names, labels):
    data = opened(dict.fromkeys(names, PICTURE)).data
    assert (data.table.frame[data.roles.truth].tolist() if data.roles.truth else None) == labels


def test_a_zip_has_the_limits_of_any_upload_and_is_never_extracted(tmp_path, monkeypatch):
    names = [f"{tmp_path}/a.png", "../" * 12 + f"{tmp_path}/b.png"]
    assert opened(dict.fromkeys(names, PICTURE)).data.table.frame["file"].tolist() == ["a.png", "b.png"]
    assert not list(tmp_path.iterdir())
    with pytest.raises(Problem, match="compressed in an unusual way"):
        _ = link(f"data={stored(zipped(album(1), zipfile.ZIP_BZIP2), 'a.zip')}").data.table
    with pytest.raises(Problem, match=r"No picture could be read.*\.heic"):
        _ = opened({"a.heic": b"x"}).data.table
    monkeypatch.setattr(table, "MAX_BYTES", 100_000)
    with pytest.raises(Problem, match="Unpacked, the file is larger"):
        _ = opened({"a.png": PICTURE, "b.png": bytes(200_000)}).data.table


def test_a_table_with_illustrations_is_no_album(tmp_path):
    with pd.ExcelWriter(tmp_path / "book.xlsx", engine="xlsxwriter") as book:
        pd.DataFrame({"a": [1, 2]}).to_excel(book)
        book.sheets["Sheet1"].insert_image("D1", "logo.png", {"image_data": io.BytesIO(PICTURE)})
    labels = {"labels.csv": b"a,b\n1,2\n"}
    written(tmp_path, {"figures.zip": zipped(album(1) | labels), "set.zip": zipped(album(4) | labels)})
    assert [path.name for path in tmp_path.iterdir() if albums.is_album(path)] == ["set.zip"]


@pytest.mark.parametrize(
    ("other", "is_album"),
    [("iris.data", False), ("sales.csv.gz", False), ("a.ods", False), ("LICENSE.txt", True)],
)
def test_a_few_pictures_give_way_to_any_table_and_to_nothing_else(tmp_path, other, is_album):
    written(tmp_path, {"a.zip": zipped(album(1) | {other: b"1,2\n"})})
    assert albums.is_album(tmp_path / "a.zip") == is_album


def test_no_picture_is_embedded_twice_and_none_in_the_web_process(monkeypatch):
    seen = []
    monkeypatch.setattr(images, "_embedder", lambda *_: lambda image: seen.append(1) or images._pixels(image))
    whole = opened(album(7))
    _ = whole.data.table
    with steps.quick(), pytest.raises(steps.Pending):
        _ = whole.data.prepared
    assert len(whole.changed({"sample": 5}).data.prepared.x) == len(seen) == 5
    for changes in ({}, {"metric": "euclidean"}, {"sample": 9, "seed": 1}, links.inside(whole, "0")):
        _ = whole.changed(changes).data.prepared
    assert len(seen) == 21


def test_deleting_takes_the_thumbnails_and_vectors():
    analysis = opened(album(3))
    _ = analysis.data.prepared
    home, tag = Path(os.environ["CLUSTERDECK_HOME"]), store.tag(analysis.data.source.content)
    assert len(list(home.rglob(f"*{tag}*"))) > 9
    uploads.delete(analysis.data.source.file)
    assert not list(home.rglob(f"*{tag}*"))


def test_a_missing_model_or_extra_is_said_and_never_replaced(tmp_path, monkeypatch):
    folder, model = written(tmp_path / "pictures", album(1)), tmp_path / "model"
    with pytest.raises(Problem, match="cannot be had: it is not a small, base or large DINOv2"):
        clusterdeck.cluster(folder, encoder=str(written(model, {"config.json": b'{"model_type": "bert"}'})))
    with pytest.raises(Problem, match=r"cannot be had: the folder has no model\.safetensors"):
        clusterdeck.cluster(folder, encoder=str(written(model, {"config.json": b'{"model_type": "dinov2"}'})))
    images._embedder.cache_clear()
    monkeypatch.setitem(sys.modules, "onnx", None)
    with pytest.raises(Problem, match=r'pip install "\.\[images\]"') as raised:
        clusterdeck.cluster(folder)
    assert raised.value.fix == {"encoder": "pixels"}


def test_the_report_holds_its_pictures_and_names_stay_text():
    analysis = opened(album(2) | {'discs/"><script>.png': PICTURE})
    text = report(analysis)
    assert text.count('class="sheet"') == 2 and '"><script>.png' not in text
    assert all(f'src="{shown.source(analysis, row)}"' in text for row in range(7))


def test_the_script_repeats_it(tmp_path):
    assert_the_script_agrees(
        tmp_path, "a.zip", zipped(album(5)), encoder="pixels", method="kmeans", kmeans__k=3
    )


def test_a_digit_is_drawn_from_its_pixels():
    table = link("data=digits").data.table
    drawn = np.asarray(pictures.opened(table.pictures[5].thumbnail))[..., 0]
    assert np.allclose(drawn.ravel(), 255 - table.frame.iloc[5, :64].to_numpy(float) * 255 / 16, atol=1)
