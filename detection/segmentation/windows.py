"""Where to look: tiles for the scout, and windows for the full network over the cells that the scout marks."""

import math
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from detection.segmentation.network import STRIDE_PX
from detection.segmentation.scout import CELL_PX
from schemas.arrays import Array

TILE_MARGIN_PX = 32
OBVIOUS_SHARE = 0.3  # of the wanted cells in a window
MARGIN_CELLS = 2  # context round the part of a window that counts

Area = tuple[slice, ...]  # rows and columns


def tiles(size_px: int, tile_px: int) -> Iterator[tuple[slice, slice, slice]]:
    """Along one side: each tile, what is read for it, and where it lies in that. All are on the network's grid."""
    step = STRIDE_PX * math.ceil(size_px / math.ceil(size_px / tile_px) / STRIDE_PX)
    for start in range(0, size_px, step):
        stop, first = min(start + step, size_px), max(0, start - TILE_MARGIN_PX)
        yield slice(start, stop), slice(first, min(stop + TILE_MARGIN_PX, size_px)), slice(start - first, stop - first)


def scaled(area: Area, factor: float) -> Area:
    return tuple(slice(int(side.start * factor), int(side.stop * factor)) for side in area)


def cut(image: Array, area: Area) -> Array:
    """Beyond its bottom and its right edge the image is mirrored."""
    rows, columns = area
    top, left = (max(0, 2 * size - side.stop) for side, size in zip(area, image.shape, strict=False))
    top, left = min(top, rows.start), min(left, columns.start)
    part = image[top : rows.stop, left : columns.stop]
    below, beside = rows.stop - top - part.shape[0], columns.stop - left - part.shape[1]
    whole = cv2.copyMakeBorder(part, 0, below, 0, beside, cv2.BORDER_REFLECT | cv2.BORDER_ISOLATED)
    return whole[rows.start - top :, columns.start - left :]


def cell_peaks(image: Array, cells: tuple[int, ...]) -> Array:
    """The highest value in each of (rows, columns) cells, which may reach beyond the image."""
    padded = np.pad(image, [(0, CELL_PX * count - side) for count, side in zip(cells, image.shape, strict=True)])
    return padded.reshape(cells[0], CELL_PX, -1).max(1).reshape(*cells, CELL_PX).max(2)


def span_round(first: int, last: int, size: int, sides: Sequence[int]) -> tuple[slice, slice]:
    """Along one side: the least window with these cells in its middle, and its core. That reaches a photo's edge."""
    margins = MARGIN_CELLS * ((first > 0) + (last < size - 1))
    side = min(size, next((side for side in sides if side > last - first + margins), sides[-1]))
    start = max(0, min((first + last + 1 - side) // 2, size - side))
    stop = start + side
    return slice(start, stop), slice(start + MARGIN_CELLS * (start > 0), stop - MARGIN_CELLS * (stop < size))


def windows_over(wanted: Array, obvious: Array, sides: Sequence[int]) -> Iterator[tuple[Area, Area]]:
    """Few windows, with their cores, that cover the wanted cells. An obvious crack needs little context."""
    left, (height, width), widest = wanted.copy(), wanted.shape, sides[-1:]
    core = widest[0] - 2 * MARGIN_CELLS
    while left.flat[topmost := int(left.argmax())]:
        row, column = divmod(topmost, width)
        rows = span_round(row, row + core - 1, height, widest)[1]
        first = max(0, column - core + 1)
        first += int(left[rows, first:].any(axis=0).argmax())
        columns = span_round(first, first + core - 1, width, widest)[1]
        found = np.nonzero(left[rows, columns])
        allowed = sides if obvious[rows, columns][found].mean() > OBVIOUS_SHARE else widest
        down, across = (
            span_round(side.start + int(cells.min()), side.start + int(cells.max()), size, allowed)
            for side, cells, size in zip((rows, columns), found, wanted.shape, strict=True)
        )
        left[down[1], across[1]] = False
        yield (down[0], across[0]), (down[1], across[1])
