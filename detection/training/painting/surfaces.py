"""Other materials made from a photo of sound concrete, and the sky."""

import cv2
import numpy as np

from detection.drawing import smooth_noise
from detection.training.painting.brushes import (
    Floats,
    Random,
    as_rgb,
    blurred,
    clouds,
    dye,
    frayed,
    log_uniform,
    mottle,
    shade,
    shifted,
    slanted_grid,
    tint,
)
from detection.training.painting.cracks import darken

BRICKS = np.array([[175.0, 85, 60], [200, 115, 75], [125, 60, 50], [205, 175, 125], [150, 145, 138], [215, 210, 200]])


def paint_finish(rng: Random, image: Floats, target: Floats) -> None:
    """Anything from smooth paint to rough render and asphalt."""
    size, kind = len(image), rng.random()
    if kind < 0.35:
        mean = blurred(image, 12)
        image[:] = mean + (blurred(image, log_uniform(rng, 0.4, 2)) - mean) * log_uniform(rng, 0.15, 0.9)
    elif kind < 0.55:
        relief = clouds(rng, size, log_uniform(rng, 3, 18))
        relief = (relief - shifted(relief, rng.normal(0, 1, 2))).clip(-2, 2)
        shade(image, relief * log_uniform(rng, 0.02, 0.25))
    elif kind < 0.65:
        stones = (3 * (mottle(rng, size, log_uniform(rng, 2, 10)) - rng.uniform(-0.5, 1))).clip(0, 1)
        shade(image, 0.3 - stones * (rng.uniform(0.1, 0.45) + 0.1 * mottle(rng, size, 6)))
    grain = blurred(rng.standard_normal(target.shape, np.float32), log_uniform(rng, 0.5, 2))
    shade(image, grain * (log_uniform(rng, 0.003, 0.06) / float(grain.std())))
    if rng.random() < 0.3:
        dye(image, np.ones_like(target), rng.uniform(130, 250) * rng.uniform(0.7, 1, 3))


def paint_masonry(rng: Random, image: Floats, target: Floats) -> None:
    """Bricks, blocks or tiles with flush or raked joints, some of which have opened."""
    size, course_px = len(image), log_uniform(rng, 10, 170)
    length_px, joint_px = course_px * rng.uniform(1, 3.3), max(1.0, course_px * log_uniform(rng, 0.02, 0.2))
    along, up = slanted_grid(rng, size)
    course = np.floor(up / course_px)
    bond = float(rng.choice([0, 0.5, 0.5, 0.37]))
    along = along / length_px + course * bond
    inside_px = np.minimum(
        (0.5 - np.abs(along % 1 - 0.5)) * length_px, (0.5 - np.abs(up / course_px - course - 0.5)) * course_px
    )
    inside_px = blurred(inside_px, 0.3 + joint_px * rng.uniform(0, 0.3))
    mortar = frayed(rng, (joint_px / 2 + 0.5 - inside_px).clip(0, 1), rng.uniform(0, min(2, joint_px / 6)))
    tones = (1 + log_uniform(rng, 0.02, 0.2) * smooth_noise(rng, 64, 0.3)).astype(np.float32)
    bricks = image * as_rgb(tones[(7 * course + 3 * np.floor(along)).astype(int) % 64])
    dye(bricks, np.ones_like(target), rng.choice(BRICKS) * rng.uniform(0.85, 1.15, 3))
    image *= rng.uniform(0.5, 1.25)
    tint(image, 1 - mortar, bricks)
    if rng.random() < 0.6:
        shadow = mortar * (1 - shifted(mortar, rng.normal(0, 0.5 + joint_px / 4, 2)))
        shade(image, blurred(shadow, 0.5 + joint_px / 12) * rng.uniform(0.1, 0.6))
    if course_px > 16 and rng.random() < 0.5:
        middle, row = size // 2, (course - course.min()).astype(int)
        moves = rng.choice([-1, 0, 0, 1, 1], row.max() + 1) + (rng.random(row.max() + 1) < 0.25) * rng.uniform(0, 1)
        splits = np.cumsum(np.floor(moves)) + moves % 1
        splits += np.round(along[middle, middle] - splits[row[middle, middle]])
        open_between(rng, image, target, (along > splits[row]).astype(np.float32), joint_px)


def open_between(rng: Random, image: Floats, target: Floats, side: Floats, joint_px: float) -> None:
    """A crack round the bricks of one `side`, which steps along the joints."""
    width_px = log_uniform(rng, 1.2, 3 + 2 * joint_px)
    side = frayed(rng, blurred(side, 0.6 + joint_px / 6), rng.uniform(0.3, 0.6 + joint_px / 6))
    move = rng.choice([-1, 1], 2) * rng.uniform(0.1, 0.6, 2) * width_px
    cover = np.abs(shifted((side > 0.5).astype(np.float32), move) - shifted((side > 0.5).astype(np.float32), -move))
    np.maximum(
        target, cv2.dilate((cover > 0.3).astype(np.float32), np.ones((3 if width_px < 6 else 1,) * 2)), out=target
    )
    darken(rng, image, cover, width_px, rng.uniform(0.5, 1.1), rng.uniform(0.75, 0.95))


def paint_sky(rng: Random, image: Floats, target: Floats) -> None:
    cloud = (0.5 * clouds(rng, len(image), 200) + rng.uniform(-1, 1.5)).clip(0, 1)
    blue = np.array([110, 160, 230]) * rng.uniform(0.8, 1.1)
    image[:] = cv2.transform(cloud, np.column_stack([rng.uniform(190, 255) - blue, blue]))
    target[:] = 0
