"""What stands between the camera and the wall, and the shadows that it casts."""

import cv2
import numpy as np

from detection.drawing import crack_path
from detection.training.painting.brushes import (
    TARGET_WIDTH_PX,
    Floats,
    Points,
    Random,
    arc_across,
    blank,
    blurred,
    coverage,
    log_uniform,
    mottle,
    path_across,
    shade,
    shifted,
    slanted_grid,
    stroke,
    tint,
)

WOOD = np.array([[70.0, 52, 38], [40, 36, 32], [150, 130, 95], [75, 105, 45], [110, 100, 90]])
LEAF = np.array([80.0, 115, 45])


def stand_before(rng: Random, image: Floats, target: Floats, cover: Floats, colour: Points, width_px: float) -> None:
    """Put a round thing of this outline before the wall, or only its shadow."""
    only_shadow = rng.random() < 0.15
    if only_shadow or rng.random() < 0.6:
        shadow = blurred(shifted(cover, rng.normal(0, 5 + width_px, 2)), log_uniform(rng, 0.9, 4))
        shade(image, shadow * rng.uniform(0.1, 0.55))
    if only_shadow:
        return
    cover = blurred(cover, log_uniform(rng, 0.4, 1.6))
    tint(image, cover, colour)
    light = cover * (cover - shifted(cover, rng.normal(0, 0.5 + width_px / 4, 2)))
    tint(image, light.clip(0, 1) * rng.uniform(0, 0.5), np.full(3, 210.0))
    if width_px > TARGET_WIDTH_PX:
        target *= 1 - cover


def paint_cable(rng: Random, image: Floats, target: Floats) -> None:
    size, width_px, cover = len(image), log_uniform(rng, 0.7, 30), blank(len(image))
    for _ in range(rng.choice([1, 1, 2, 3])):
        slack = path_across(rng, size, rng.uniform(0.1, 0.5), rng.uniform(14, 40))
        stroke(cover, slack if rng.random() < 0.3 else arc_across(rng, size, rng.normal(0, 0.3)), width_px)
    stand_before(rng, image, target, cover, log_uniform(rng, 8, 160) * rng.uniform(0.8, 1.2, 3), width_px)


def paint_fence(rng: Random, image: Floats, target: Floats) -> None:
    """Chain link, welded mesh or railings."""
    pitch_px = log_uniform(rng, 10, 130)
    width_px, cover = max(0.7, pitch_px * log_uniform(rng, 0.02, 0.14)), blank(len(image))
    first, second = slanted_grid(rng, len(image))
    kink_px = pitch_px * rng.uniform(0, 0.04) * (rng.random() < 0.6)
    for across, along in ((first, second), (second, first))[: rng.choice([1, 2, 2])]:
        away_px = np.abs((across + kink_px * np.sin(along * (2 * np.pi / pitch_px))) % pitch_px - pitch_px / 2)
        cover = np.maximum(cover, (width_px / 2 + 0.5 - away_px).clip(0, 1))
    stand_before(rng, image, target, cover, log_uniform(rng, 15, 200) * rng.uniform(0.8, 1.2, 3), width_px)


def paint_twigs(rng: Random, image: Floats, target: Floats) -> None:
    """Stems that fork at a sharp angle and taper, with buds or leaves."""
    size, width_px, bend = len(image), log_uniform(rng, 1.2, 14), rng.uniform(0.08, 0.3)
    heading, cover, leaves = rng.uniform(0, 2 * np.pi), blank(size), blank(size)
    root = size * (rng.uniform(0.3, 0.7, 2) - 0.6 * np.array([np.cos(heading), np.sin(heading)]))
    stems, leaf_px = [(root, heading, float(size), width_px)], log_uniform(rng, 2, 25) * (rng.random() < 0.6)
    for _ in range(rng.integers(3, 22)):
        start, heading, length_px, wide_px = stems.pop(0)
        points = crack_path(rng, start, heading, int(length_px) + 8, bend, 7)
        stroke(cover, points, np.linspace(wide_px, max(0.6, wide_px / 2), len(points)))
        for point in points[rng.integers(len(points) // 4, len(points), 3)]:
            fork = heading + rng.choice([-1, 1]) * rng.uniform(0.3, 0.9)
            stems.append((point, fork, length_px * rng.uniform(0.35, 0.7), max(0.7, wide_px * 0.6)))
            axes = (int(leaf_px), int(leaf_px * rng.uniform(0.2, 0.7)))
            cv2.ellipse(leaves, tuple(map(int, point + rng.normal(0, leaf_px, 2))), axes, 57 * fork, 0, 360, 1, -1)
    stand_before(rng, image, target, cover, rng.choice(WOOD) * rng.uniform(0.6, 1.3), width_px)
    if leaf_px:
        stand_before(rng, image, target, leaves, LEAF * rng.uniform(0.5, 1.5, 3), leaf_px)
        shade(image, leaves * 0.2 * mottle(rng, size, leaf_px))


def region_beside(rng: Random, size: int) -> Floats:
    """What lies to one side of a straight or ragged edge."""
    edge = path_across(rng, size, rng.uniform(0.2, 0.9), 2) if rng.random() < 0.35 else arc_across(rng, size, 0)
    across = np.array([[0, -1], [1, 0]]) @ (edge[-1] - edge[0])
    outline = np.vstack([edge, edge[[-1, 0]] + across * log_uniform(rng, 0.1, 1)])
    region = cv2.fillPoly(np.zeros((size, size), np.uint8), [(16 * outline).astype(np.int32)], (255,), cv2.LINE_AA, 4)
    return region / np.float32(255)


def paint_shadow(rng: Random, image: Floats, target: Floats) -> None:
    shade(image, blurred(region_beside(rng, len(image)), log_uniform(rng, 0.5, 8)) * rng.uniform(0.25, 0.7))


def paste_behind_edge(rng: Random, image: Floats, target: Floats, other: Floats, other_target: Floats) -> None:
    """The outline of a member against whatever lies behind it."""
    region = blurred(region_beside(rng, len(image)), log_uniform(rng, 0.3, 1.2))
    tint(image, region, other)
    target += region * (other_target - target)
    if rng.random() < 0.3:
        shade(image, coverage(len(image), arc_across(rng, len(image), 0), log_uniform(rng, 1, 8), 0.7) * 0.6)
