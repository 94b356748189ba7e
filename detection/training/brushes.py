"""What the painters of cracks and look-alikes share.

Every painter changes a square float32 RGB `image` (0..255) in place, and keeps its `target` true.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from detection.drawing import crack_path, draw_line

Floats = NDArray[np.float32]
Points = NDArray[np.float64]
Random = np.random.Generator

TARGET_WIDTH_PX = 4.5  # every crack is labelled at least this wide, whatever its set's habit


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def coverage(size: int, points_px: Points, width_px: Points | float, blur_px: float = 0.0) -> Floats:
    cover = np.zeros((size, size), np.float32)
    draw_line(cover, points_px, np.ones(len(points_px)) * width_px)
    return np.asarray(cv2.GaussianBlur(cover, (0, 0), blur_px)) if blur_px else cover


def shade(image: Floats, darkness: Floats) -> None:
    image *= cv2.cvtColor((1 - darkness).astype(np.float32), cv2.COLOR_GRAY2RGB)


def tint(image: Floats, cover: Floats, colour: Points | Floats) -> None:
    image += cv2.cvtColor(cover.astype(np.float32), cv2.COLOR_GRAY2RGB) * (colour.astype(np.float32) - image)


def mottle(rng: Random, size: int, scale_px: float) -> Floats:
    """(size, size) values of unit variance, in blotches about `scale_px` across."""
    coarse = rng.standard_normal((int(size / scale_px) + 2,) * 2, np.float32)
    return np.asarray(cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC))


def frayed(rng: Random, cover: Floats, reach_px: float) -> Floats:
    """The shape with its outline broken by about `reach_px`."""
    rows, columns = np.indices(cover.shape, np.float32)
    across, down = (reach_px * mottle(rng, len(cover), 3 + 4 * reach_px) for _ in range(2))
    return np.asarray(cv2.remap(cover, columns + across, rows + down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))


def path_across(rng: Random, size: int, roughness: float, grain: float) -> Points:
    """A path through the middle of the crop that usually leaves it at both ends."""
    points = crack_path(rng, np.zeros(2), rng.uniform(0, 2 * np.pi), 2 * size, roughness, grain)
    points += rng.uniform(0.15, 0.85, 2) * size - points[size]
    return points[: size + rng.integers(size // 4)] if rng.random() < 0.3 else points


def arc_across(rng: Random, size: int, bend: float) -> Points:
    along = np.linspace(-size, size, size // 2)
    angle = rng.uniform(0, 2 * np.pi)
    axes = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return np.asarray(np.column_stack([along, bend * along**2 / size]) @ axes + rng.uniform(0.1, 0.9, 2) * size)
