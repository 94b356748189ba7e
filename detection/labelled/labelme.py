"""LabelMe's files, one for each photo."""

import io
from collections.abc import Sequence
from functools import partial
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np
from PIL import Image
from pydantic import Base64Bytes, Field

from detection.labelled.folders import photo_folders_near
from detection.labelled.sample import Sample, Shape, check_not_a_box, check_shape, check_within, crack_classes
from schemas.arrays import Array
from schemas.errors import InputError
from schemas.record import Record

LINE_WIDTH_PX = 4  # OpenCV draws one more
FRACTION_BITS = 4


class Mark(Record):
    label: str
    points: list[tuple[float, float]] = Field(min_length=1)
    shape_type: str | None = None  # early versions had only polygons
    mask: Base64Bytes | None = None


class LabelMe(Record):
    shapes: list[Mark]
    photo: str = Field(alias="imagePath")
    height: int | None = Field(None, alias="imageHeight")
    width: int | None = Field(None, alias="imageWidth")


def draw(canvas: Array, path: Path, mark: Mark) -> None:
    points_px, kind = np.array(mark.points), mark.shape_type or "polygon"
    check_within(path, points_px, canvas.shape)
    fixed = [np.round((points_px - 0.5) * 2**FRACTION_BITS).astype(np.int32)]
    if kind == "polygon":
        check_not_a_box(path, points_px)
        cv2.fillPoly(canvas, fixed, (1,), shift=FRACTION_BITS)
    elif kind in ("line", "linestrip"):
        cv2.polylines(canvas, fixed, False, (1,), LINE_WIDTH_PX, shift=FRACTION_BITS)
    elif kind == "mask":
        try:
            patch = np.asarray(Image.open(io.BytesIO(mark.mask or b""), formats=["PNG"]).convert("L")) > 0
        except (OSError, SyntaxError, Image.DecompressionBombError):
            raise InputError(f"{path} holds a damaged mask. Draw it again.") from None
        move = np.column_stack([np.eye(2), points_px.min(axis=0).astype(int)])
        canvas |= cv2.warpAffine(patch.view(np.uint8), move, canvas.shape[::-1], flags=cv2.INTER_NEAREST)
    else:
        raise InputError(f"{path} marks a crack with a {kind}, which is no outline. Use a polygon or a line strip.")


def mask_of(path: Path, photo: Path, marks: list[Mark], stated: Shape | None, shape: Shape) -> Array:
    check_shape(path, photo, stated or shape, shape)
    mask = np.zeros(shape, np.uint8)
    for mark in marks:
        draw(mask, path, mark)
    return mask


def photo_of(path: Path, stated: str) -> Path:
    name = PureWindowsPath(stated)
    if (photo := path.parent / name.as_posix()).is_file():
        return photo
    for photo in (path.with_suffix(name.suffix), *(folder / name.name for folder in photo_folders_near(path))):
        if photo.is_file():
            return photo
    raise InputError(f"{path} labels {stated}, which is not there. Put the photo beside it.")


def labelme_samples(source: Path, files: dict[Path, LabelMe], labels: Sequence[str]) -> list[Sample]:
    classes = frozenset(mark.label for file in files.values() for mark in file.shapes)
    cracks = crack_classes(source, classes, classes, labels)
    samples = []
    for path, file in files.items():
        photo, marks = photo_of(path, file.photo), [mark for mark in file.shapes if mark.label in cracks]
        stated = (file.height, file.width) if file.height and file.width else None
        samples.append(Sample.of(photo, path, partial(mask_of, path, photo, marks, stated), classes))
    return samples
