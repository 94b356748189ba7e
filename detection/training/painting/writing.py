"""What people put on walls: pen and chalk, graffiti, signs, survey targets and crack gauges."""

import string

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter1d

from detection.drawing import smooth_noise
from detection.training.painting.brushes import (
    Floats,
    Points,
    Random,
    as_rgb,
    blank,
    blurred,
    dye,
    frayed,
    log_uniform,
    mottle,
    paint_colour,
    shade,
    shifted,
    stroke,
    tint,
    turning,
)

SAMPLES_A_LEG = 14
GAUGE_SHAPE = (96, 256)


def pen_path(rng: Random, corners: Points) -> Points:
    """A hand's way through the corners: it rounds them, more or less."""
    along = np.linspace(0, len(corners) - 1, SAMPLES_A_LEG * len(corners))
    legs = np.column_stack([np.interp(along, np.arange(len(corners)), axis) for axis in corners.T])
    return gaussian_filter1d(legs, SAMPLES_A_LEG * rng.choice([0.05, 0.25, 0.45]), axis=0, mode="nearest")


def handwriting(rng: Random, size: int, height_px: float, width_px: float) -> Floats:
    """Rows of figures or joined letters, with arrows, ticks and rings."""
    cover, axes = blank(size), turning(rng.uniform(0, 2 * np.pi)) @ [[1, rng.normal(0, 0.25)], [0, 1]]
    origin, letters = rng.uniform(0.2, 0.8, 2) * size, int(rng.integers(2, 8))
    for row in range(rng.integers(1, 3)):
        glyphs = [
            rng.integers(3, size=(rng.integers(2, 7), 2)) * (0.3, 0.5) + (0.85 * (place - letters / 2), 1.5 * row)
            for place in range(letters)
        ]
        for corners in [np.vstack(glyphs)] if rng.random() < 0.3 else glyphs:
            points = pen_path(rng, corners + rng.normal(0, 0.07, corners.shape)) @ axes.T * height_px + origin
            stroke(cover, points, width_px * np.exp(0.1 * smooth_noise(rng, len(points), 8)))
    for _ in range(rng.integers(3)):
        steps = int(rng.integers(30, size))
        turns = rng.normal(0, 0.03) * (rng.random() < 0.4) + log_uniform(rng, 0.002, 0.04) * smooth_noise(
            rng, steps, 10
        )
        angle = rng.uniform(0, 2 * np.pi) + np.cumsum(turns + (rng.random(steps) < 0.006) * rng.uniform(1.5, 2.8))
        way = np.cumsum(np.column_stack([np.cos(angle), np.sin(angle)]), axis=0)
        stroke(cover, rng.uniform(0.1, 0.9, 2) * size + way, width_px)
    return cover


def print_text(rng: Random, face: np.ndarray, corner_px: tuple[int, int], scale: float, ink: int) -> None:
    text = "".join(rng.choice(list(string.ascii_letters + 4 * string.digits + ".-/"), 12))
    cv2.putText(face, text, corner_px, int(rng.integers(8)), scale, (ink,), int(rng.integers(1, 3)), cv2.LINE_AA)


def paint_writing(rng: Random, image: Floats, target: Floats) -> None:
    """Marker pen, pencil, chalk and stencils."""
    size, height_px = len(image), log_uniform(rng, 14, 220)
    width_px = max(0.7, height_px * log_uniform(rng, 0.012, 0.14))
    cover = handwriting(rng, size, height_px, width_px)
    if rng.random() < 0.25:
        letters = np.zeros_like(cover, "u1")
        print_text(rng, letters, (int(rng.integers(size // 2)), int(rng.integers(size))), log_uniform(rng, 0.5, 5), 255)
        cover = np.maximum(cover, np.rot90(letters, int(rng.integers(4))) / np.float32(255))
    cover = frayed(rng, cover, rng.uniform(0, min(0.8, width_px / 5)))  # the wall's grain shakes the pen
    cover *= (1 + rng.uniform(0, 0.5) * mottle(rng, size, log_uniform(rng, 1.5, 5))).clip(0, 1)  # and it skips pores
    tint(image, blurred(cover, log_uniform(rng, 0.5, 1.6)) * rng.uniform(0.3, 1), paint_colour(rng))


def paint_graffiti(rng: Random, image: Floats, target: Floats) -> None:
    """Sprayed tags, and filled letters with outlines."""
    size = len(image)
    for _ in range(rng.integers(1, 4)):
        height_px = log_uniform(rng, 50, 500)
        width_px = min(60.0, height_px * log_uniform(rng, 0.04, 0.35))
        cover = handwriting(rng, size, height_px, width_px)
        if rng.random() < 0.4:
            outline = cv2.morphologyEx(cover, cv2.MORPH_GRADIENT, np.ones((int(rng.integers(2, 10)),) * 2))
            dye(image, cover, rng.uniform(60, 240, 3))
            cover, width_px = outline, 4.0
        cover = blurred(cover, log_uniform(rng, 0.6, 0.8 + width_px / 5))
        cover *= (1 + rng.uniform(0, 0.25) * mottle(rng, size, log_uniform(rng, 1.5, 30))).clip(0, 1)
        colour = paint_colour(rng)
        dye(image, cover * rng.uniform(0.5, 1), colour)
        target *= 1 - cover * (colour.max() < 80)


def gauge_face(rng: Random) -> Floats:
    """A ruler, a comparator card or a tell-tale, with its scale and figures."""
    face, ink = np.full(GAUGE_SHAPE, rng.integers(150, 250), np.uint8), int(rng.integers(10, 110))
    pitch, grows = int(rng.integers(4, 20)), rng.random() < 0.4
    for number, x in enumerate(range(6, GAUGE_SHAPE[1], pitch)):
        face[: 40 if grows or number % 5 == 0 else 22, x : x + 1 + grows * number * pitch // 50] = ink
    if rng.random() < 0.3:
        face[:41:pitch] = ink
    print_text(rng, face, (6, 75), rng.uniform(0.4, 1), ink)
    return face.astype(np.float32)


def paint_plate(rng: Random, image: Floats, target: Floats) -> None:
    """A gauge, a chequered survey target or a plain plate, seen at a slant."""
    size, dark, light, kind = len(image), rng.uniform(10, 70), rng.uniform(170, 250), rng.random()
    cells = np.array([(dark, light), (light, dark)]) if kind < 0.85 else np.full((2, 2), rng.choice([dark, light]))
    face = gauge_face(rng) if kind < 0.55 else np.kron(cells, np.ones((24, 24))).astype(np.float32)
    linear = log_uniform(rng, 0.5, 2.5) * np.diag([1, rng.uniform(0.4, 1)]) @ turning(rng.uniform(0, 2 * np.pi))
    place = np.column_stack([linear, rng.uniform(0.2, 0.7, 2) * size])
    cover = cv2.warpAffine(np.ones_like(face), place, (size, size))
    shade(image, blurred(shifted(cover, rng.normal(0, 2, 2)), 1) * rng.uniform(0, 0.7))
    printed = as_rgb(cv2.warpAffine(face, place, (size, size), borderMode=cv2.BORDER_REPLICATE))
    tint(image, cover, printed * rng.uniform(0.75, 1, 3).astype(np.float32))
    target *= 1 - cover
