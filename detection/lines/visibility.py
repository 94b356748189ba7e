"""The finest crack that the detector would find in each part of a photo."""

import cv2
import numpy as np

from schemas.arrays import Array

TILE_PX = 32
NOISE_GREY = 0.5  # what is left of the sensor's noise and the compression, however dark the place
BURNT_GREY = 250  # a crack is bleached with the surface round it
# Fitted so that the detector finds 95 % of the cracks that are wider: see `benchmarks/visibility.py`.
SMOOTH_SURFACE_PX, PX_PER_GRAIN, SHARP_BLUR_PX = 0.5, 20.0, 1.3


def grain_of(grey: Array) -> Array:
    """For each tile, the contrast of detail a few pixels across, as a share of the brightness. NaN if burnt out."""
    tiles = tuple(max(1, side // TILE_PX) for side in grey.shape[::-1])
    half = cv2.resize(grey, tuple(max(1, side // 2) for side in grey.shape[::-1]), interpolation=cv2.INTER_AREA)
    detail = cv2.absdiff(half, cv2.blur(half, (5, 5))).astype(np.float32)
    contrast, brightness = (cv2.resize(image, tiles, interpolation=cv2.INTER_AREA) for image in (detail, half))
    # The median keeps a crack from passing for the grain of its own tiles.
    grain = cv2.medianBlur(np.hypot(contrast, NOISE_GREY) / np.maximum(brightness, 1), 3)
    return np.where(brightness < BURNT_GREY, grain, np.nan)


def finest_px_of(grey: Array, blur_px: float | None) -> Array:
    """A width for each tile of an (h, w) photo. NaN where no crack would show."""
    softness = max(1.0, (blur_px or 0) / SHARP_BLUR_PX) ** 2
    return (softness * np.hypot(SMOOTH_SURFACE_PX, PX_PER_GRAIN * grain_of(grey))).astype(np.float32)


def at_points(tiles: Array, size_px: Array, points_px: Array) -> Array:
    """The tiles' values at (n, 2) points in a photo of that width and height."""
    counts = np.array(tiles.shape[::-1])
    columns, rows = np.clip((points_px / size_px * counts).astype(int), 0, counts - 1).T
    return tiles[rows, columns]
