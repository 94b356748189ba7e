"""A small picture of one crack, cut from a photo."""

import io
from dataclasses import replace

import cv2
import numpy as np
from PIL import Image

from schemas.arrays import Array
from twin_plugin.exporters.overlays import Outline, draw_label, draw_outline

SIZE_PX = np.array([560, 420])
MARGIN = 1.25
COLOURS = 96  # a palette makes the file a third as large, and concrete has few colours


def snapshot_png(photo: Array, outline: Outline) -> bytes:
    """At the photo's own resolution, or reduced until the whole crack fits."""
    points_px, photo_px = np.vstack(outline.lines_px), np.array(photo.shape[1::-1])
    times = max(1.0, MARGIN * (np.ptp(points_px, axis=0) / SIZE_PX).max())
    size_px = np.minimum(times * SIZE_PX, photo_px).astype(int)
    corner = np.clip((points_px.min(axis=0) + points_px.max(axis=0) - size_px) / 2, 0, photo_px - size_px).astype(int)
    crop, times = photo[tuple(map(slice, corner[::-1], (corner + size_px)[::-1]))], max(1, (size_px / SIZE_PX).max())
    pixels = cv2.resize(crop, None, fx=1 / times, fy=1 / times, interpolation=cv2.INTER_AREA)
    outline = replace(outline, lines_px=[(line - corner) / times for line in outline.lines_px])
    draw_outline(pixels, outline, 1)
    draw_label(pixels, outline, 1, np.zeros((0, 2, 2)))
    picture, file = Image.fromarray(pixels), io.BytesIO()
    palette = Image.fromarray(pixels[::3, ::3]).quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
    picture.quantize(palette=palette, dither=Image.Dither.NONE).save(file, "PNG", compress_level=2)
    return file.getvalue()
