"""Cracks from a fraction of a pixel to a hundred pixels wide."""

import cv2
import numpy as np

from detection.drawing import crack_path, smooth_noise
from detection.training.painting.brushes import (
    TARGET_WIDTH_PX,
    Floats,
    Points,
    Random,
    blank,
    blurred,
    clouds,
    coverage,
    dye,
    frayed,
    grain_of,
    log_uniform,
    mottle,
    paint_colour,
    path_across,
    shade,
    shifted,
    stroke,
    tint,
    turning,
)
from schemas.polylines import smoothed

VISIBLE_GRAINS = (1.15, 2.0)  # a crack shallower than this many deviations of the grain cannot be seen, so is not drawn
WIDTHS_PX = {(0.08, 0.8): 0.45, (0.8, 4): 0.25, (4, 24): 0.22, (24, 100): 0.08}  # with the share of each range
LIP_COLOURS = np.array([[240.0, 240, 232], [235, 230, 215], [60, 58, 50], [90, 85, 75], [150, 90, 45]])


def angular(rng: Random, points: Points, leg_px: float) -> Points:
    """The path as straight legs between corners, as where a crack runs from one stone of the aggregate to the next."""
    along = np.arange(len(points))
    corners = np.r_[0, np.flatnonzero(rng.random(len(points)) < 1 / leg_px), len(points) - 1]
    moved = points[corners] + rng.normal(0, leg_px * rng.uniform(0.05, 0.2), (len(corners), 2))
    legs = np.column_stack([np.interp(along, corners, moved[:, axis]) for axis in (0, 1)])
    return legs + 0.6 * (points - smoothed(points, 3.0))


def widths_along(rng: Random, count: int, mean_px: float, aggregate_px: float) -> Points:
    ragged = smooth_noise(rng, count, aggregate_px) * rng.uniform(0.15, 0.55 if mean_px < 4 else 0.3)
    tip = np.minimum(1, 0.4 + np.arange(count)[::-1] / (30 + 6 * mean_px))
    return mean_px * np.exp(ragged + 0.3 * smooth_noise(rng, count, 25 + mean_px)) * tip


def with_gaps(rng: Random, widths_px: Points) -> Points:
    """Dust and paint close a hairline here and there. It is one crack all the same."""
    is_open = smooth_noise(rng, len(widths_px), log_uniform(rng, 1.5, 9)) + rng.uniform(0.7, 1.8)
    return widths_px * (2 * is_open).clip(0.05, 1)


def stain_lips(rng: Random, image: Floats, points: Points, width_px: float) -> None:
    """Lime, damp or rust along the crack."""
    band_px = width_px + log_uniform(rng, 3, 40)
    band = coverage(len(image), points, band_px * np.exp(0.5 * smooth_noise(rng, len(points), 10)))
    band = blurred(frayed(rng, band, band_px / 8), log_uniform(rng, 0.8, 1 + band_px / 3))
    dye(image, band * rng.uniform(0.15, 0.7), rng.choice(LIP_COLOURS))


def trace_beside(rng: Random, image: Floats, points: Points, width_px: float) -> None:
    """An inspector's chalk or pen line, which follows the crack but not its every turn."""
    across = (points[-1] - points[0])[::-1] * (-1, 1) / np.linalg.norm(points[-1] - points[0])
    line = smoothed(points, rng.uniform(14, 40)) + across * rng.choice([-1, 1]) * (width_px + rng.uniform(12, 45))
    cover = coverage(len(image), line, log_uniform(rng, 1.5, 12), 0.7)
    cover *= (1 + rng.uniform(0, 0.5) * mottle(rng, len(image), 2.5)).clip(0, 1)
    tint(image, cover * rng.uniform(0.4, 0.95), paint_colour(rng))


def break_out(rng: Random, image: Floats, cover: Floats, width_px: float) -> Floats:
    """The darkness in a wide crack, which has chipped lips, a lit flank and debris."""
    size = len(image)
    if rng.random() < 0.5:
        chips = frayed(rng, blurred(cover, width_px / 3), width_px / 4) + 0.15 * mottle(rng, size, width_px)
        shade(image, ((chips - 0.3) * 12).clip(0, 1) * rng.uniform(-0.25, 0.3))
    darkness = cover * (1 - rng.uniform(0, 0.3) * np.abs(clouds(rng, size, log_uniform(rng, 2, 4 + width_px))))
    if rng.random() < 0.45:
        shadow = blurred(shifted(1 - cover, rng.normal(0, width_px / 2, 2)), 0.5 + width_px * rng.uniform(0, 0.15))
        darkness *= 1 - rng.uniform(0.15, 0.55) * (1 - shadow)
    return darkness.clip(0, 1)


def pulled_apart(rng: Random, size: int, points: Points, width_px: float) -> Floats:
    """The gap between two lips of one shape, where one side has moved away from the other."""
    across = (points[-1] - points[0])[::-1] * (-1, 1) / np.linalg.norm(points[-1] - points[0])
    opening = (across @ turning(rng.normal(0, 0.4))) * widths_along(rng, len(points), width_px / 2, 40)[:, None]
    outline = (16 * (np.vstack([points + opening, (points - opening)[::-1]]) - 0.5)).astype(np.int32)
    return cv2.fillPoly(np.zeros((size, size), np.uint8), [outline], (255,), cv2.LINE_AA, 4) / np.float32(255)


def darken(rng: Random, image: Floats, cover: Floats, width_px: float, blur_px: float, depth: float) -> None:
    """Show the opening `cover` as the light does."""
    if rng.random() < 0.4:  # dirt in the pores beside it
        shade(image, blurred(cover, log_uniform(rng, 1.2, 5)) * rng.uniform(-0.4, 0.7))
    if width_px > 4:
        if rng.random() < 0.15:  # paint or grit bridges it here and there
            cover = cover * (4 * (mottle(rng, len(cover), 4 + 1.5 * width_px) + rng.uniform(0.4, 1.2))).clip(0.1, 1)
        cover = break_out(rng, image, frayed(rng, cover, rng.uniform(0.2, 1) * min(2.5, width_px / 10)), width_px)
        depth = max(depth, rng.uniform(0.7, 0.97))
    if rng.random() < 0.25:  # the lip that faces the sun
        lip = (shifted(cover, rng.normal(0, 1.5, 2)) - cover).clip(0, 1)
        shade(image, -blurred(lip, blur_px) * rng.uniform(0.1, 0.45))
    shade(image, blurred(cover, blur_px) * depth)


def transplant(rng: Random, image: Floats, target: Floats, other: Floats, other_target: Floats) -> None:
    """The real cracks of `other`, without the wall that they were on."""
    grey, near = other.mean(-1), blurred(other_target, 1.2)
    wall = (near < 0.02).astype(np.float32)
    brightness = (blurred(grey * wall, 12) + 1e-3 * grey.mean()) / (blurred(wall, 12) + 1e-3) + 1
    strength = max(rng.uniform(0.5, 1.3), rng.uniform(0.8, 1.2) * grain_of(image) / grain_of(other))
    shade(image, (strength * (1 - grey / brightness) * (1.5 * near).clip(0, 1)).clip(-0.1, 0.95))
    np.maximum(target, other_target, out=target)


def paint_crack(rng: Random, image: Floats, target: Floats) -> None:
    size, depth = len(image), rng.uniform(0.55, 0.95)
    blur_px = rng.uniform(0.4, 1.0) if rng.random() < 0.7 else rng.uniform(1, 2.2)
    finest_px = rng.uniform(*VISIBLE_GRAINS) * grain_of(image) * 2.5 * (blur_px + 0.2) / depth
    ranges = list(WIDTHS_PX)
    width_px = max(finest_px, log_uniform(rng, *ranges[rng.choice(len(ranges), p=list(WIDTHS_PX.values()))]))
    roughness, aggregate_px = rng.uniform(0.2, 0.62), log_uniform(rng, 0.8, 4) * max(1, blur_px, width_px / 6)
    main = path_across(rng, size, roughness, aggregate_px)
    if width_px < 12 and rng.random() < 0.15:  # one that begins and ends in sight
        main = main[size - rng.integers(50, 110) : size + rng.integers(10, 70)] if size > 110 else main
    paths = [(angular(rng, main, aggregate_px * rng.uniform(3, 8)) if rng.random() < 0.4 else main, width_px)]
    for _ in range(rng.poisson(0.4 if rng.random() < 0.85 else 4)):
        start = paths[0][0][rng.integers(len(main) // 4, len(main))]
        fine_px = max(finest_px, width_px * log_uniform(rng, 0.15, 1))
        heading, steps = rng.uniform(0, 2 * np.pi), int(rng.integers(30, size))
        paths.append((crack_path(rng, start, heading, steps, roughness, max(1, aggregate_px / 2)), fine_px))
    cover, label = blank(size), blank(size)
    for points, mean_px in paths:
        widths_px = widths_along(rng, len(points), mean_px, aggregate_px)
        if mean_px > 4 and rng.random() < 0.65:
            points = points + rng.uniform(0, 1.2) * np.column_stack([smooth_noise(rng, len(points), 2) for _ in "xy"])
            np.maximum(cover, pulled_apart(rng, size, points, mean_px), out=cover)
            np.maximum(label, cover, out=label)
            widths_px = np.ones(len(points))
        stroke(cover, points, with_gaps(rng, widths_px) if mean_px < 3 and rng.random() < 0.5 else widths_px)
        stroke(label, points, np.maximum(widths_px, TARGET_WIDTH_PX))
    np.maximum(target, label, out=target)
    if rng.random() < 0.2:
        stain_lips(rng, image, paths[0][0], width_px)
    if rng.random() < 0.1:
        trace_beside(rng, image, paths[0][0], width_px)
    darken(rng, image, cover, width_px, blur_px, depth)
