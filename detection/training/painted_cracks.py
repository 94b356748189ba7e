"""Cracks painted onto real surfaces, from a fraction of a pixel to tens of pixels wide."""

import cv2
import numpy as np

from detection.drawing import crack_path, draw_line, smooth_noise
from detection.training.brushes import TARGET_WIDTH_PX, Floats, Random, frayed, log_uniform, mottle, path_across, shade

VISIBLE_GRAINS = 1.3  # a crack shallower than this many deviations of the grain cannot be seen, so is not drawn


def paint_crack(rng: Random, image: Floats, target: Floats) -> None:
    size = len(image)
    grey = np.ascontiguousarray(image[..., 1])
    grain = float(np.abs(grey - cv2.blur(grey, (7, 7))).mean() * 1.25 + 1) / float(grey.mean() + 1)
    depth, blur_px = rng.uniform(0.55, 0.92), rng.uniform(0.4, 1.0)
    finest_px = VISIBLE_GRAINS * grain * 2.5 * (blur_px + 0.2) / depth
    width_px = max(finest_px, log_uniform(rng, 0.12, 2.5) if rng.random() < 0.72 else log_uniform(rng, 2.5, 36))
    roughness, aggregate = rng.uniform(0.22, 0.6), log_uniform(rng, 0.8, 4) * max(1, width_px / 3)
    paths = [(path_across(rng, size, roughness, aggregate), width_px)]
    for _ in range(rng.poisson(0.5)):
        start = paths[0][0][rng.integers(size // 2, len(paths[0][0]))]
        branch = crack_path(rng, start, rng.uniform(0, 2 * np.pi), int(rng.integers(30, size)), roughness, aggregate)
        paths.append((branch, max(finest_px, width_px * rng.uniform(0.3, 1))))
    cover = np.zeros((size, size), np.float32)
    for points, mean_px in paths:
        ragged = smooth_noise(rng, len(points), aggregate) * rng.uniform(0.15, 0.5)
        widths = mean_px * np.exp(ragged + 0.25 * smooth_noise(rng, len(points), 25))
        draw_line(cover, points, widths)
        draw_line(target, points, np.maximum(widths, TARGET_WIDTH_PX))
    if width_px > 4:  # broken edges, and debris inside
        cover = frayed(rng, cover, min(2.0, width_px / 10))
        cover *= (1 - rng.uniform(0, 0.25) * np.abs(mottle(rng, size, log_uniform(rng, 2, 10)))).clip(0.2, 1)
    if rng.random() < 0.5:  # dirty or leached lips
        halo = cv2.GaussianBlur(cover, (0, 0), log_uniform(rng, 1.2, 5))
        shade(image, np.asarray(halo * rng.uniform(-0.4, 0.7)))
    if rng.random() < 0.2:  # the lip that faces the sun
        shade(image, -np.roll(cover, rng.integers(-2, 3, 2), (0, 1)) * rng.uniform(0.1, 0.35))
    shade(image, np.asarray(cv2.GaussianBlur(cover, (0, 0), blur_px) * depth))
