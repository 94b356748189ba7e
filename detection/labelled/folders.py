"""A folder of photos beside a folder of masks."""

import re
from collections import defaultdict
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from detection.labelled.sample import PHOTO_SUFFIXES, Sample, Shape, check_shape
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.photos import find_photo_files
from schemas.photos.pixels import open_photo

PHOTO_FOLDERS = ("images", "image", "img", "imgs", "photos")
MASK_FOLDERS = ("masks", "mask", "labels", "label", "gt")
MASK_ENDING = re.compile(r"[_-](mask|label|gt)$")
MOST_CLASSES = 12  # more shades than this are soft edges, not classes
JPEG_NOISE = 12  # grey levels


def pictures_in(folder: Path) -> dict[str, Path]:
    files = find_photo_files([folder]).items()
    return {name: path for name, path in files if path.suffix.lower() in PHOTO_SUFFIXES and path.name[0] != "."}


def read_mask(path: Path, photo: Path, shape: Shape) -> Array:
    try:
        with open_photo(path) as file:
            if sorted(file.size) != sorted(shape):
                check_shape(path, photo, file.size[::-1], shape)
            is_lossy, image = file.format == "JPEG", ImageOps.exif_transpose(file)
    except (OSError, SyntaxError, Image.DecompressionBombError):
        raise InputError(f"{path} is not a whole picture. Save the mask again, as PNG.") from None
    check_shape(path, photo, image.size[::-1], shape)
    if image.mode in ("1", "L", "F") or image.mode.startswith("I"):
        values = shades = np.asarray(image) * 1
    else:
        rgba = np.asarray(image.convert("RGBA"))
        values = rgba[..., 3] if rgba[..., 3].min() == 0 else rgba[..., :3].max(axis=2)
        shades = rgba.view(np.uint32)[..., 0]
    if not is_lossy and 1 < (count := len(np.unique(shades[values > 0]))) <= MOST_CLASSES:
        raise InputError(f"{path} has {count} classes. Save masks with cracks white and all else black.")
    return (values > (JPEG_NOISE * is_lossy + float(values.max())) / 2).view(np.uint8)


def paired(photos: Path, masks: Path) -> list[Sample]:
    """`a.jpg` goes with `a.png`, `a_mask.png` or `a.jpg.png`."""
    by_key = defaultdict(list)
    for name, mask in pictures_in(masks).items():
        stem = name.removesuffix(mask.suffix).casefold()
        for key in {stem, MASK_ENDING.sub("", stem)}:
            by_key[key].append(mask)
    samples = []
    owners: dict[Path, Path] = {}
    for name, photo in pictures_in(photos).items():
        found = by_key[name.casefold()] or by_key[name.removesuffix(photo.suffix).casefold()]
        if not found:
            raise InputError(f"{photo} has no mask in {masks}. Add {photo.stem}.png, all black if it has no crack.")
        if len(found) > 1:
            raise InputError(f"{found[0]} and {found[1].name} are both masks of {photo.name}. Remove one.")
        if owners.setdefault(found[0], photo) != photo:
            raise InputError(f"{found[0]} fits both {owners[found[0]].name} and {photo.name}. Rename or remove one.")
        samples.append(Sample.of(photo, found[0], partial(read_mask, found[0], photo)))
    return samples
