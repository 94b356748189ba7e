"""A small picture of one crack with its outline, for an issue."""

import io

import numpy as np
from PIL import Image

from schemas.arrays import Array
from schemas.inspection import Crack
from twin_plugin.exporters.bands import band_of
from twin_plugin.exporters.overlays import Outline, draw_label, draw_outline, label_of

SNAPSHOT_PX, SNAPSHOTS_PX = (320 * 240, 560 * 420), 30e6  # each at least and at most, and all together
COLOURS = 96  # a palette makes the file a third as large, and concrete has few colours


def snapshot_px(count: int) -> float:
    return float(np.clip(SNAPSHOTS_PX / max(count, 1), *SNAPSHOT_PX))


def snapshot_png(pixels: Array, mark: Crack) -> bytes:
    """`pixels` are those of its first picture, at any size, and are drawn on."""
    share = pixels.shape[1] / mark.pictures[0].size_px[0]
    outline = Outline(
        [share * np.array(line) for line in mark.pictures[0].lines_px], band_of(mark).colour, label_of(mark)
    )
    draw_outline(pixels, outline, 1)
    draw_label(pixels, outline, 1, np.zeros((0, 2, 2)))
    picture, file = Image.fromarray(pixels), io.BytesIO()
    palette = Image.fromarray(pixels[::5, ::5]).quantize(COLOURS, Image.Quantize.MAXCOVERAGE)
    picture.quantize(palette=palette, dither=Image.Dither.NONE).save(file, "PNG", compress_level=1)
    return file.getvalue()
