"""What the painters share.

Every painter changes a square float32 RGB `image` (0..255) in place, and keeps its `target` true.
"""

from collections.abc import Callable

import cv2
import numpy as np

from detection.drawing import crack_path, draw_line
from schemas.arrays import Array

Floats = Array  # float32
Points = Array  # float64
Random = np.random.Generator
Painter = Callable[[Random, Floats, Floats], None]

TARGET_WIDTH_PX = 4.5  # every crack is labelled at least this wide, whatever its set's habit


def log_uniform(rng: Random, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def blank(size: int) -> Floats:
    return np.zeros((size, size), np.float32)


def blurred(image: Floats, sigma_px: float) -> Floats:
    if sigma_px > 3:  # two boxes are as good here, and their cost does not grow
        box = (2 * round(1.2 * sigma_px) + 1,) * 2
        return cv2.blur(cv2.blur(image, box), box)
    return cv2.GaussianBlur(image, (2 * int(2.5 * sigma_px + 0.9) + 1,) * 2, sigma_px)


def stroke(cover: Floats, points_px: Points, width_px: Points | float) -> None:
    widths_px = np.ones(len(points_px)) * width_px
    step = max(1, int(widths_px[0] / 6))  # a wide line hides what lies between
    draw_line(cover, np.ascontiguousarray(points_px[::step], float), np.ascontiguousarray(widths_px[::step]))


def coverage(size: int, points_px: Points, width_px: Points | float, blur_px: float = 0.0) -> Floats:
    cover = blank(size)
    stroke(cover, points_px, width_px)
    return blurred(cover, blur_px) if blur_px else cover


def as_rgb(grey: Floats) -> Floats:
    return cv2.cvtColor(grey.astype(np.float32, copy=False), cv2.COLOR_GRAY2RGB)


def shade(image: Floats, darkness: Floats) -> None:
    image *= as_rgb(1 - darkness)


def tint(image: Floats, cover: Floats, colour: Points | Floats) -> None:
    """Cover the surface with a colour or another image."""
    if colour.ndim == 1:
        image *= as_rgb(1 - cover)
        image += cv2.transform(cover.astype(np.float32, copy=False), colour[:, None])
    else:
        image += as_rgb(cover) * (colour - image)


def dye(image: Floats, cover: Floats, colour: Points) -> None:
    """Paint that changes the colour and lets grain and cracks show."""
    gain = colour / (image[::8, ::8].mean((0, 1)) + 20)
    image *= cv2.transform(cover.astype(np.float32, copy=False), np.column_stack([gain - 1, np.ones(3)]))


def paint_colour(rng: Random) -> Points:
    """Black, white or any colour of a can or a pen."""
    kind = rng.random()
    if kind < 0.45:
        return rng.uniform(15, 70) * rng.uniform(0.85, 1.15, 3) if kind < 0.35 else rng.uniform(215, 250, 3)
    return rng.uniform(15, 235, 3)


def mottle(rng: Random, size: int, scale_px: float, stretch: float = 1) -> Floats:
    """(size, size) values of about unit variance, in blotches about `scale_px` across."""
    coarse = rng.standard_normal((int(size / scale_px / stretch) + 2, int(size / scale_px) + 2), np.float32)
    return cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC)


def clouds(rng: Random, size: int, scale_px: float, stretch: float = 1) -> Floats:
    """Blotches with ragged outlines."""
    fade = rng.uniform(0.3, 0.6)
    return sum(
        (fade**octave * mottle(rng, size, max(1.5, scale_px / 3**octave), stretch) for octave in range(4)), blank(size)
    )


def frayed(rng: Random, cover: Floats, reach_px: float) -> Floats:
    """The shape with its outline broken by about `reach_px`."""
    if reach_px < 0.15:
        return cover
    grid = np.arange(len(cover), dtype=np.float32)
    across, down = (float(reach_px) * mottle(rng, len(cover), 3 + 4 * reach_px) for _ in range(2))
    return cv2.remap(cover, grid + across, grid[:, None] + down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)


def shifted(cover: Floats, offset_px: Points) -> Floats:
    move = np.column_stack([np.eye(2), offset_px])
    return cv2.warpAffine(cover, move, cover.shape[::-1], borderMode=cv2.BORDER_REPLICATE)


def turning(angle: float) -> Points:
    return np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])


def turned(rng: Random, pattern: Floats) -> Floats:
    """The pattern nearly upright or on its side, enlarged so that its corners do not show."""
    size = len(pattern)
    move = cv2.getRotationMatrix2D((size / 2, size / 2), 90 * rng.integers(4) + rng.normal(0, 6), 1.2)
    return cv2.warpAffine(pattern, move, (size, size), borderMode=cv2.BORDER_REFLECT)


def slanted_grid(rng: Random, size: int) -> tuple[Floats, Floats]:
    """Each pixel's two coordinates on a plane that is seen at a slant."""
    angle = rng.uniform(0, np.pi) if rng.random() < 0.4 else rng.integers(2) * np.pi / 2 + rng.normal(0, 0.05)
    axes = turning(angle) + rng.normal(0, 0.1, (2, 2))
    grid = np.arange(size, dtype=np.float32)
    first, second = (float(a) * grid + (float(b) * grid + rng.uniform(0, 500))[:, None] for a, b in axes)
    return first, second


def path_across(rng: Random, size: int, roughness: float, grain: float) -> Points:
    """A path through the middle of the crop that usually leaves it at both ends."""
    points = crack_path(rng, np.zeros(2), rng.uniform(0, 2 * np.pi), 2 * size, roughness, grain)
    points += rng.uniform(0.15, 0.85, 2) * size - points[size]
    return points[: size + rng.integers(size // 4)] if rng.random() < 0.3 else points


def arc_across(rng: Random, size: int, bend: float) -> Points:
    along = np.linspace(-size, size, size // 2)
    angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.integers(4) * np.pi / 2 + rng.normal(0, 0.04)
    return np.column_stack([along, bend * along**2 / size]) @ turning(angle) + rng.uniform(0.1, 0.9, 2) * size


def grain_of(image: Floats) -> float:
    """The fine texture's deviation, as a share of the brightness."""
    grey = np.ascontiguousarray(image[..., 1])
    return float((cv2.mean(cv2.absdiff(grey, cv2.blur(grey, (7, 7))))[0] * 1.25 + 0.7) / (cv2.mean(grey)[0] + 1))
