"""Small pictures for the tests."""

import io
import zipfile

import numpy as np
from PIL import Image, ImageDraw

KINDS = ("discs", "stripes", "checks")


def drawing(kind, seed):
    """Its colours, sizes and places are random, so that only the pattern tells its kind."""
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    ink, ground = (tuple(rng.integers(low, low + 100, 3).tolist()) for low in (0, 155))
    image, size = Image.new("RGB", (160, 120), ground), int(rng.integers(10, 17))
    pen, start = ImageDraw.Draw(image), -int(rng.integers(2 * size))
    if kind == "discs":
        pen.circle(rng.integers(45, 75, 2).tolist(), 3 * size, ink)
    for i, x in enumerate(range(start, 160, size)):
        for j, y in enumerate(range(start, 120, size)):
            if {"discs": 0, "stripes": i, "checks": i + j}[kind] % 2:
                pen.rectangle((x, y, x + size - 1, y + size - 1), ink)
    return image


def saved(image, format="PNG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def album(each):
    """Files by name, with a folder for each kind."""
    return {f"{kind}/{i}.png": saved(drawing(kind, i)) for kind in KINDS for i in range(each)}


def zipped(files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w", compression) as archive:
        for name, contents in files.items():
            archive.writestr(name, contents)
    return file.getvalue()


def written(folder, files):
    for name, contents in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
    return folder
