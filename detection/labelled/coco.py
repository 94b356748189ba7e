"""A COCO file with polygons or run lengths."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np
from pycocotools import mask as run_lengths
from pydantic import NonNegativeInt

from detection.labelled.folders import photo_folders_near
from detection.labelled.sample import Sample, Shape, check_not_a_box, check_shape, check_within, crack_classes
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.polylines import length_of
from schemas.record import Record


class Runs(Record):
    size: Shape
    counts: str | list[NonNegativeInt]


class Annotation(Record):
    image_id: int | str
    category_id: int | str
    segmentation: Runs | list[list[float]] | None = None


class Picture(Record):
    id: int | str
    file_name: str
    height: int
    width: int


class Category(Record):
    id: int | str
    name: str


class Coco(Record):
    images: list[Picture]
    annotations: list[Annotation]
    categories: list[Category]


def decoded(path: Path, photo: Path, outline: Runs | list[list[float]] | None, shape: Shape) -> Array:
    if isinstance(outline, Runs):
        check_shape(path, photo, outline.size, shape)
        runs = outline.model_dump()
        runs = runs if isinstance(outline.counts, str) else run_lengths.frPyObjects(runs, *shape)
        mask = run_lengths.decode(runs)
        if run_lengths.area(runs) != np.count_nonzero(mask):
            raise ValueError("the runs stop short")
        return mask
    polygons = [polygon for polygon in outline or () if len(polygon) >= 6]
    if not polygons:
        raise InputError(f"{path} has a box but no outline for a crack in {photo.name}. Export polygons or masks.")
    rings_px = [np.reshape(polygon, (-1, 2)) for polygon in polygons]
    check_within(path, np.concatenate(rings_px), shape)
    check_not_a_box(path, np.concatenate(rings_px))
    mask = run_lengths.decode(run_lengths.merge(run_lengths.frPyObjects(polygons, *shape)))
    if 2 * mask.sum() < sum(map(length_of, rings_px)):  # finer than a pixel, it would fill next to none
        return cv2.polylines(mask.copy(), [ring.astype(np.int32) for ring in rings_px], True, (1,))
    return mask


def mask_of(path: Path, photo: Path, picture: Picture, annotations: list[Annotation], shape: Shape) -> Array:
    check_shape(path, photo, (picture.height, picture.width), shape)
    mask = np.zeros(shape, np.uint8, "F")
    try:
        for annotation in annotations:
            mask |= decoded(path, photo, annotation.segmentation, shape)
    except (ValueError, OverflowError):
        raise InputError(f"{path} has a damaged outline for {photo.name}. Export it again.") from None
    return np.ascontiguousarray(mask)


def photo_of(path: Path, folders: list[Path], file_name: str) -> Path:
    """`instances_val.json` is first of all about the photos in a folder `val`."""
    name, split = PureWindowsPath(file_name), path.stem.partition("_")[2]
    places = [folder / inner for inner in (split, "", "data") for folder in folders]
    for photo in (place / spelling for spelling in (name.as_posix(), name.name) for place in places):
        if photo.is_file():
            return photo
    raise InputError(f"{path} lists {file_name}, which is not beside it or in images/. Put the photos there.")


def coco_samples(path: Path, coco: Coco, labels: Sequence[str]) -> list[Sample]:
    names = {str(category.id): category.name for category in coco.categories}
    by_picture: dict[str, list[Annotation]] = defaultdict(list)
    pictures = {str(picture.id): picture for picture in coco.images}
    used = {str(annotation.category_id) for annotation in coco.annotations}
    is_stray = (str(annotation.image_id) not in pictures for annotation in coco.annotations)
    if len(pictures) < len(coco.images) or not used <= names.keys() or any(is_stray):
        raise InputError(f"{path} has image or category ids that are repeated or missing. Export it again.")
    cracks = crack_classes(path, names.values(), {names[category] for category in used}, labels)
    for annotation in coco.annotations:
        if names[str(annotation.category_id)] in cracks:
            by_picture[str(annotation.image_id)].append(annotation)
    folders = photo_folders_near(path)
    photos = {key: photo_of(path, folders, picture.file_name) for key, picture in pictures.items()}
    return [
        Sample.of(photo, path, partial(mask_of, path, photo, pictures[key], by_picture[key]), names.values())
        for key, photo in photos.items()
    ]
