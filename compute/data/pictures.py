"""One picture: from any common file to a small, upright copy in plain colours, and its thumbnail."""

import io
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, NamedTuple

import numpy as np
from PIL import ExifTags, Image, ImageOps

# Only these are tried, whatever a file is called: some of Pillow's other readers start programs.
FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF", "PPM")
SIDE, THUMBNAIL, TINY = 320, 96, 64  # longest sides, in pixels
LARGEST_COPY = 400_000  # bytes; more than SIDE pixels of noise take


class Picture(NamedTuple):
    """JPEG or PNG files. Both are empty if the original could not be read."""

    copy: bytes = b""
    thumbnail: bytes = b""


def read(file: IO[bytes]) -> Picture:
    """Raises whatever Pillow does. The copy of a copy is the same bytes, so it can stand for its original."""
    with Image.open(file, formats=FORMATS) as original:
        file.seek(0)
        copy = file.read(LARGEST_COPY + 1)
        if len(copy) > LARGEST_COPY or not _is_copy(original):
            copy = _encoded(_plain(original))
    image = opened(copy)
    if max(image.size) <= TINY and len(copy) < 4 * TINY**2:
        return Picture(copy, copy)
    image.thumbnail((THUMBNAIL, THUMBNAIL))
    return Picture(copy, _encoded(image, quality=80))


def opened(copy: bytes) -> Image.Image:
    return Image.open(io.BytesIO(copy), formats=FORMATS).convert("RGB")


def _is_copy(image: Image.Image) -> bool:
    return (
        max(image.size) <= {"JPEG": SIDE, "PNG": TINY}.get(image.format or "", 0)
        and image.mode in ("RGB", "L")
        and not image.has_transparency_data
        and ExifTags.Base.Orientation not in image.getexif()
    )


def _plain(image: Image.Image) -> Image.Image:
    """Upright RGB of at most SIDE pixels. Of several frames, the first."""
    image.draft(None, (SIDE, SIDE))  # decodes a large JPEG at up to an eighth of its size
    image.load()
    with suppress(Exception):  # a camera's faulty EXIF is no reason to lose its picture
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode[0] in "IF":  # 16 and 32 bits, which Pillow would clip to white
        values = np.nan_to_num(np.asarray(image, np.float32), posinf=0, neginf=0)
        image = Image.fromarray(((values - values.min()) * (255 / (np.ptp(values) or 1))).astype(np.uint8))
    image = image.convert("RGBA" if image.has_transparency_data else "RGB")
    image.thumbnail((SIDE, SIDE))
    if image.mode == "RGB":
        return image
    pixels = np.asarray(image)
    white_ink = (pixels[pixels[..., 3] > 127, :3] > 230).all()  # it would vanish on white
    ground = Image.new("RGBA", image.size, "black" if white_ink else "white")
    return Image.alpha_composite(ground, image).convert("RGB")


def _encoded(image: Image.Image, quality: int = 92) -> bytes:
    file, image.info = io.BytesIO(), {}
    image.save(file, "PNG" if max(image.size) <= TINY else "JPEG", quality=quality)
    return file.getvalue()


@dataclass(frozen=True)
class PixelRows(Sequence[Picture]):
    """The rows of a table of pixels, each drawn when it is asked for, as dark ink on white."""

    ink: np.ndarray  # (rows, height, width), from 0

    def __len__(self) -> int:
        return len(self.ink)

    def __getitem__(self, row: Any) -> Any:
        file = _encoded(Image.fromarray((255 - self.ink[row] * 255 / self.ink[row].max()).astype(np.uint8)))
        return Picture(file, file)
