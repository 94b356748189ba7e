"""What looks like a crack and is none, painted onto real surfaces: the labelled sets have little of it."""

import string

import cv2
import numpy as np

from detection.drawing import draw_line, smooth_noise
from detection.training.brushes import (
    TARGET_WIDTH_PX,
    Floats,
    Random,
    arc_across,
    coverage,
    frayed,
    log_uniform,
    mottle,
    path_across,
    shade,
    tint,
)


def paint_joint(rng: Random, image: Floats, target: Floats) -> None:
    """A formwork line, a joint or an arris: straight, uneven in depth, often with a step in tone."""
    size, points = len(image), arc_across(rng, len(image), rng.normal(0, 0.01))
    across = np.array([[0, -1], [1, 0]]) @ (points[-1] - points[0]) / (2 * size)
    width_px = log_uniform(rng, 0.25, 2) if rng.random() < 0.6 else log_uniform(rng, 2, 12)
    widths = width_px * np.exp(rng.uniform(0, 0.6) * smooth_noise(rng, len(points), log_uniform(rng, 0.6, 6)))
    points = points + rng.normal(0, rng.uniform(0, 0.35), points.shape)
    if rng.random() < 0.4:  # grout has filled it here and there
        widths *= (smooth_noise(rng, len(points), log_uniform(rng, 0.7, 8)) + rng.uniform(0, 1)).clip(0.05, 1)
    for offset in (0, rng.uniform(6, 80))[: rng.integers(1, 3)]:
        cover = coverage(size, points + offset * across, widths, rng.uniform(0.4, 1.2))
        shade(image, frayed(rng, cover, width_px * rng.uniform(0, 0.15)) * rng.uniform(0.15, 0.95))
    if rng.random() < 0.4:
        shade(image, -coverage(size, points + (width_px + 1) * across, widths, 0.8) * rng.uniform(0.05, 0.35))
    if rng.random() < 0.6:
        x, y = np.arange(size) + 0.5 - points[size // 4][:, None]
        shade(image, np.clip(x * across[0] + y[:, None] * across[1], 0, 1) * rng.uniform(-0.15, 0.45))


def paint_cable(rng: Random, image: Floats, target: Floats) -> None:
    size, points = len(image), arc_across(rng, len(image), rng.normal(0, 0.3))
    points = points[: size // 4 + 5] if rng.random() < 0.2 else points
    width_px = log_uniform(rng, 1, 22)
    shadow = coverage(size, points + rng.normal(0, 8 + width_px, 2), width_px, rng.uniform(0.6, 3))
    shade(image, shadow * rng.uniform(0.1, 0.6))
    cover = coverage(size, points, width_px, 0.6)
    tint(image, cover, log_uniform(rng, 8, 120) * rng.uniform(0.8, 1.2, 3))
    tint(image, coverage(size, points + width_px / 6, width_px / 4, 0.8) * rng.uniform(0, 0.3), np.full(3, 200.0))
    if width_px > TARGET_WIDTH_PX:
        target *= 1 - cover


def paint_writing(rng: Random, image: Floats, target: Floats) -> None:
    """Marker pen, pencil and graffiti: smooth strokes of even width, and printed signs."""
    size, width_px = len(image), log_uniform(rng, 0.8, 6)
    cover = np.zeros((size, size), np.float32)
    for _ in range(rng.integers(1, 7)):
        steps = int(rng.integers(15, 140))
        pace, curl = log_uniform(rng, 0.003, 0.12), rng.normal(0, 0.06) * (rng.random() < 0.4)
        turns = curl + pace * smooth_noise(rng, steps, 10) + (rng.random(steps) < 0.015) * rng.uniform(1.5, 2.8)
        angle = rng.uniform(0, 2 * np.pi) + np.cumsum(turns)
        points = rng.uniform(0.1, 0.9, 2) * size + np.cumsum(np.column_stack([np.cos(angle), np.sin(angle)]), axis=0)
        draw_line(cover, points, np.full(steps, width_px))
    if rng.random() < 0.4:
        text, letters = "".join(rng.choice(list(string.ascii_letters + string.digits), 6)), np.zeros_like(cover, "u1")
        corner = (int(rng.integers(size // 2)), int(rng.integers(size // 4, size)))
        cv2.putText(letters, text, corner, int(rng.integers(8)), rng.uniform(0.5, 2), (255,), 1, cv2.LINE_AA)
        cover = np.maximum(cover, np.rot90(letters, int(rng.integers(4))) / np.float32(255))
    cover *= (1 + rng.uniform(0, 0.35) * mottle(rng, size, 2)).clip(0, 1)  # a dry pen skips the pores
    ink = rng.uniform(0, 200, 3) if rng.random() < 0.55 else np.full(3, rng.uniform(10, 70))
    tint(image, cv2.GaussianBlur(cover, (0, 0), 0.6) * rng.uniform(0.35, 1), ink)


def paint_streak(rng: Random, image: Floats, target: Floats) -> None:
    """Run-off, rust and lime."""
    points, width_px = path_across(rng, len(image), 0.08, 4), log_uniform(rng, 4, 30)
    widths = width_px * np.exp(0.3 * smooth_noise(rng, len(points), 12))
    cover = coverage(len(image), points[::3].copy(), widths[::3], log_uniform(rng, 0.7, 1 + width_px / 5))
    if rng.random() < 0.4:  # dirt gathers at the rim as it dries
        shade(image, cover * (1 - cover) * rng.uniform(0.1, 0.5))
    tint(image, cover * rng.uniform(0.15, 0.6), rng.choice([[120, 70, 30], [50, 50, 45], [235, 235, 225]]))


def paint_holes(rng: Random, image: Floats, target: Floats) -> None:
    """Blowholes, tie holes and small spalls."""
    size = len(image)
    cover = np.zeros((size, size), np.float32)
    for _ in range(rng.integers(1, 12)):
        width_px = log_uniform(rng, 1.5, 8) if rng.random() < 0.85 else rng.uniform(8, 36)
        points = rng.uniform(0, size, 2) + rng.normal(0, width_px / 3, (3, 2))
        draw_line(cover, points, width_px * rng.uniform(0.5, 1, 3))
    cover = frayed(rng, cover, rng.uniform(0, 1.5))
    if rng.random() < 0.4:  # in low light only one rim is in shadow
        cover *= 1 - 0.9 * np.roll(cover, rng.integers(-5, 6, 2), (0, 1))
    shade(image, np.asarray(cv2.GaussianBlur(cover, (0, 0), 0.7) * rng.uniform(0.3, 0.9)))


def paint_target(rng: Random, image: Floats, target: Floats) -> None:
    """A chequered survey target or a plain plate, seen at a slant."""
    size, dark, light = len(image), rng.uniform(10, 70), rng.uniform(170, 250)
    cells = (
        np.array([(dark, light), (light, dark)]) if rng.random() < 0.7 else np.full((2, 2), rng.choice([dark, light]))
    )
    face = np.kron(cells, np.ones((16, 16))).astype(np.float32)
    angle, zoom = rng.uniform(0, 2 * np.pi), log_uniform(rng, 0.5, 3.5)
    linear = (
        zoom * np.diag([1, rng.uniform(0.3, 1)]) @ [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    )
    place = np.column_stack([linear, rng.uniform(0.2, 0.7, 2) * size])
    cover = cv2.warpAffine(np.ones_like(face), place, (size, size))
    image *= 1 - cover[..., None]
    image += cv2.warpAffine(face, place, (size, size))[..., None]
    target *= 1 - cover


def region_beside(rng: Random, size: int) -> Floats:
    """What lies to one side of a straight or ragged edge."""
    edge = path_across(rng, size, rng.uniform(0.2, 0.9), 2) if rng.random() < 0.4 else arc_across(rng, size, 0)
    across = np.array([[0, -1], [1, 0]]) @ (edge[-1] - edge[0])
    outline = np.vstack([edge, edge[[-1, 0]] + across * log_uniform(rng, 0.05, 1)])
    region = cv2.fillPoly(np.zeros((size, size), np.uint8), [(16 * outline).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    return np.asarray(region / np.float32(255))


def paint_shadow(rng: Random, image: Floats, target: Floats) -> None:
    region = cv2.GaussianBlur(region_beside(rng, len(image)), (0, 0), log_uniform(rng, 0.5, 4))
    shade(image, np.asarray(region * rng.uniform(0.25, 0.7)))


def paste_behind_edge(rng: Random, image: Floats, target: Floats, other: Floats) -> None:
    """The outline of a member against whatever lies behind it."""
    region = np.asarray(cv2.GaussianBlur(region_beside(rng, len(image)), (0, 0), 0.6))
    tint(image, region, other)
    target *= 1 - region


LOOK_ALIKES = (
    (paint_joint, 0.32),
    (paint_cable, 0.10),
    (paint_writing, 0.15),
    (paint_streak, 0.10),
    (paint_holes, 0.15),
    (paint_target, 0.05),
    (paint_shadow, 0.12),
)
