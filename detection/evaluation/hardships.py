"""Labelled photos made harder in the ways that photos from the field differ from the public sets."""

from collections.abc import Callable
from dataclasses import replace

import cv2
import numpy as np
from skimage.morphology import skeletonize

from detection.labelled.sample import Sample
from schemas.arrays import Array

LABEL_ERROR_PX = 3  # how far a label may lie from its crack, which grows with the photo

Change = Callable[[Array], Array]


def stored_again(photo: Array) -> Array:
    """With a sensor's noise and a camera's compression at the new size and brightness."""
    noisy = (photo + np.random.default_rng(0).normal(0, 1, photo.shape[:2])[..., None]).clip(0, 255).astype(np.uint8)
    return cv2.imdecode(cv2.imencode(".jpg", noisy, [cv2.IMWRITE_JPEG_QUALITY, 90])[1], cv2.IMREAD_COLOR)


def changed(sample: Sample, of_photo: Change, of_label: Change = np.asarray) -> Sample:
    def read() -> tuple[Array, Array]:
        photo, label = sample.read()
        return stored_again(of_photo(photo)), of_label(label)

    return replace(sample, read=read)


def enlarged(sample: Sample, times: int) -> Sample:
    """Soft, as in a photo with more pixels than its lens resolves."""

    def larger(image: Array) -> Array:
        return cv2.resize(image, None, fx=times, fy=times, interpolation=cv2.INTER_CUBIC)

    def larger_line(label: Array) -> Array:
        return (larger(cv2.dilate(255 * skeletonize(label).view(np.uint8), np.ones((3, 3)))) > 127).view(np.uint8)

    return replace(changed(sample, larger, larger_line), tolerance_px=times * LABEL_ERROR_PX)


HARDSHIPS: dict[str, Callable[[Sample], Sample]] = {
    "twice as large": lambda sample: enlarged(sample, 2),
    "three times as large": lambda sample: enlarged(sample, 3),
    "dim": lambda sample: changed(sample, lambda photo: 0.3 * photo),
    "bright and pale": lambda sample: changed(sample, lambda photo: 215 + 0.45 * (photo - photo.mean())),
}
