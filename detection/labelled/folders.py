"""A folder of photos beside a folder of masks."""

import re
from collections import defaultdict
from collections.abc import Collection
from functools import partial
from pathlib import Path

import cv2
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
MOST_CLASSES = 12  # a higher value is a shade of grey, not the number of a class
JPEG_NOISE = 12  # grey levels


def child(folder: Path, names: Collection[str]) -> Path | None:
    """The folder inside it that has one of these names, in any letter case."""
    inside = sorted(folder.iterdir()) if folder.is_dir() else []
    found = [path for path in inside if path.name.casefold() in names and path.is_dir()]
    if len(found) > 1:
        raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Move or rename one.")
    return found[0] if found else None


def photo_folders_near(path: Path) -> list[Path]:
    """Where the photos of a file of labels may lie, the nearest first."""
    bases = path.absolute().parents[:2]
    return [
        folder
        for base in bases
        for folder in (base, *(f for f in base.iterdir() if f.name.casefold() in PHOTO_FOLDERS))
    ]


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
        channels = np.asarray(image)[..., None] * np.uint8(1)
    else:
        rgba = np.asarray(image.convert("RGBA"))
        channels = rgba[..., :3] * (rgba[..., 3:] > rgba[..., 3].max() / 2)
        if not channels.any() and not rgba[..., 3].all():  # black paint on a transparent ground
            channels = rgba[..., 3:]
    values = channels.max(axis=2)
    brightest, noise = float(values.max()), JPEG_NOISE * is_lossy
    if brightest > noise and has_classes(channels[values > (noise + brightest) / 2], values, noise):
        raise InputError(f"{path} has several classes. Save masks with cracks white and all else black.")
    return (values > (noise + brightest) / 2).view(np.uint8)


def has_classes(colours: Array, values: Array, noise: int) -> bool:
    """By class numbers, by several (n, channels) bright colours, or by a flat second shade, which no soft edge has."""
    hues = colours / colours.max(axis=1, keepdims=True)
    other_hue = np.abs(hues - np.quantile(hues, 0.5, axis=0, method="lower")).max(axis=1) > 0.7
    is_dimmer = ((values > 2 * noise) & (values < 0.85 * values.max())).view(np.uint8)
    is_flat = cv2.morphologyEx(values.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((3, 3))) <= noise
    return 1 < values.max() <= MOST_CLASSES or max(other_hue.sum(), is_dimmer[is_flat].sum()) > 0.02 * len(colours)


def paired(photos: Path, masks: Path) -> list[Sample]:
    """`a.jpg` goes with `a.png`, `a_mask.png` or `a.jpg.png`; in one folder, only with `a_mask.png`."""
    all_photos, all_masks, by_key = pictures_in(photos), pictures_in(masks), defaultdict(list)
    if photos == masks:
        all_masks = {name: path for name, path in all_masks.items() if MASK_ENDING.search(path.stem.casefold())}
        all_photos = {name: path for name, path in all_photos.items() if all_masks and name not in all_masks}
    elif not all_masks:
        raise InputError(f"{masks} holds no picture, and labels such as YOLO's are not read. Export masks or COCO.")
    for name, mask in all_masks.items():
        stem = name.removesuffix(mask.suffix).casefold()
        for key in {stem, MASK_ENDING.sub("", stem)}:
            by_key[key].append(mask)
    samples = []
    owners: dict[Path, Path] = {}
    for name, photo in all_photos.items():
        found = by_key[name.casefold()] or by_key[name.removesuffix(photo.suffix).casefold()]
        if not found:
            raise InputError(f"{photo} has no mask in {masks}. Add {photo.stem}.png, all black if it has no crack.")
        if len(found) > 1:
            raise InputError(f"{found[0]} and {found[1].name} are both masks of {photo.name}. Remove one.")
        if owners.setdefault(found[0], photo) != photo:
            raise InputError(f"{found[0]} fits both {owners[found[0]].name} and {photo.name}. Rename or remove one.")
        samples.append(Sample.of(photo, found[0], partial(read_mask, found[0], photo)))
    if stray := next((mask for mask in all_masks.values() if mask not in owners), None):
        raise InputError(f"{stray} is the mask of no photo in {photos}. Add the photo, or remove the mask.")
    return samples
