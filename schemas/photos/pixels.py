"""Decoding, and the one place where EXIF orientation is applied."""

from pathlib import Path

import numpy as np
import pi_heif
from PIL import ExifTags, Image, ImageFile

from schemas.arrays import Array, affine

READ_BYTES = 2**22  # between reads a decoder waits for the interpreter's lock, so they are few
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP")
HEIF_SUFFIXES = (".heic", ".heif", ".hif")

# For each EXIF orientation: how Pillow turns the pixels, and what that does to x and y.
TURNS = {
    2: (Image.Transpose.FLIP_LEFT_RIGHT, ((-1, 0), (0, 1))),
    3: (Image.Transpose.ROTATE_180, ((-1, 0), (0, -1))),
    4: (Image.Transpose.FLIP_TOP_BOTTOM, ((1, 0), (0, -1))),
    5: (Image.Transpose.TRANSPOSE, ((0, 1), (1, 0))),
    6: (Image.Transpose.ROTATE_270, ((0, -1), (1, 0))),
    7: (Image.Transpose.TRANSVERSE, ((0, -1), (-1, 0))),
    8: (Image.Transpose.ROTATE_90, ((0, 1), (-1, 0))),
}


def open_photo(path: Path) -> ImageFile.ImageFile:
    """HEIF is opened directly: registering it with Pillow would replace a host's own reader."""
    image = pi_heif.HeifImageFile(path) if pi_heif.is_supported(path) else Image.open(path, formats=FORMATS)
    image.decodermaxblock = READ_BYTES
    if isinstance(image.info.get("xmp"), str):  # as some TIFF writers store it, on which Pillow's EXIF reader fails
        image.info["xmp"] = image.info["xmp"].encode()
    return image


def orientation_of(loaded: Image.Image) -> int:
    """The turn still to be made. TIFF and HEIC make theirs while loading, and invalid values mean none."""
    value = loaded.getexif().get(ExifTags.Base.Orientation)
    return value if value in TURNS else 1


def displayed_from_stored(orientation: int, stored_size_px: tuple[int, int]) -> Array:
    """The (3, 3) matrix between the two pixel grids, each with (0, 0) at its top left corner."""
    linear = np.array(TURNS[orientation][1], float) if orientation in TURNS else np.eye(2)
    return affine(linear, np.maximum(-linear, 0) @ stored_size_px)


def read_pixels(path: Path, at_least_px: int | None = None) -> Array:
    """(height, width, 3) uint8 RGB as the photo is displayed.

    With `at_least_px`, a JPEG may be decoded at a half, a quarter or an eighth while its long side stays that long.
    """
    with open_photo(path) as file:
        if at_least_px:
            share = at_least_px / max(file.size)
            file.draft("RGB", (max(1, round(file.width * share)), max(1, round(file.height * share))))
        file.load()
        orientation = orientation_of(file)
        image = Image.fromarray((np.asarray(file) >> 8).astype(np.uint8)) if file.mode.startswith("I;16") else file
        image = image.transpose(TURNS[orientation][0]) if orientation in TURNS else image
        return np.array(image if image.mode == "RGB" else image.convert("RGB"))
