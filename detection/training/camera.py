"""Light, focus, noise, sharpening and compression, as drone cameras vary them."""

import cv2
import numpy as np

from detection.training.painting.brushes import Floats, Random, as_rgb, blurred, log_uniform, mottle, shade
from schemas.arrays import Array


def relit(rng: Random, image: Floats) -> Floats:
    mean, kind = float(image[::4, ::4].mean()) + 1, rng.random()
    contrast, level = log_uniform(rng, 0.65, 1.45), min(215, mean * log_uniform(rng, 0.6, 1.45))
    if kind < 0.12:  # under a deck
        level = rng.uniform(30, 80)
    elif kind < 0.22:  # in full sun, where the camera's curve flattens
        contrast, level = log_uniform(rng, 0.35, 0.7), rng.uniform(185, 228)
    grey = rng.uniform(-0.4, 0.6) if rng.random() < 0.93 else 1
    colour = np.diag(level / mean * rng.normal(1, 0.04, 3)) @ ((1 - grey) * np.eye(3) + grey / 3)
    image = cv2.transform(image, np.column_stack([colour * contrast, colour.sum(1) * mean * (1 - contrast)]))
    if rng.random() < 0.3:
        shade(image, mottle(rng, len(image), log_uniform(rng, 60, 400)) * rng.uniform(0.02, 0.14))
    return image


def shaken(rng: Random, image: Floats) -> Floats:
    kernel, reach = np.zeros((9, 9), np.uint8), rng.normal(0, 1.1, 2).clip(-3, 3)
    start, end = (tuple(int(16 * value) for value in 4 + side * reach) for side in (-1, 1))
    cv2.line(kernel, start, end, (255,), 1, cv2.LINE_AA, 4)
    return cv2.filter2D(image, -1, kernel / kernel.sum())


def photograph(rng: Random, image: Floats) -> Array:
    """(h, w, 3) uint8."""
    image, focus = relit(rng, image), rng.random()
    if focus < 0.25:
        image = blurred(image, log_uniform(rng, 0.4, 1.4)) if focus < 0.21 else shaken(rng, image)
    if rng.random() < 0.45:
        noise = rng.standard_normal(image.shape[:2], np.float32)
        image += as_rgb(blurred(noise, rng.uniform(0.3, 1)) * log_uniform(rng, 0.8, 6))
    if rng.random() < 0.3:
        amount = rng.uniform(0.3, 1.5)
        image = cv2.addWeighted(image, 1 + amount, blurred(image, rng.uniform(0.8, 2)), -amount, 0)
    stored = cv2.convertScaleAbs(np.maximum(image, 0))
    if rng.random() < 0.05:  # a camera's noise reduction
        stored = cv2.medianBlur(stored, 3)
    if rng.random() < 0.5:
        jpeg = cv2.imencode(".jpg", stored, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 97))])[1]
        return cv2.imdecode(jpeg, cv2.IMREAD_COLOR)
    return stored
