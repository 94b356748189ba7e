"""A crack that is too wide for the network's view is found on a reduced copy of the photo."""

import cv2
import numpy as np

from detection.lines.confidence import EVEN_EVIDENCE
from detection.segmentation.windows import cell_peaks
from schemas.arrays import Array

REDUCTION = 4
# All in pixels of the reduced copy.
NARROWEST_PX, WIDEST_PX = 7, 61
SHORTEST_PX = 30
DARK_SHARE = 0.7  # of the brightness on both sides


def reduced(image: Array) -> Array:
    height, width = (side - side % REDUCTION for side in image.shape[:2])
    return cv2.resize(image[:height, :width], None, fx=1 / REDUCTION, fy=1 / REDUCTION, interpolation=cv2.INTER_AREA)


def dark_bands(grey: Array, cells: tuple[int, ...]) -> Array:
    """The cells that hold something dark of a wide crack's width. The networks are spared the rest."""
    core, sides = (cv2.morphologyEx(grey, cv2.MORPH_CLOSE, np.ones((size, size))) for size in (NARROWEST_PX, WIDEST_PX))
    return cell_peaks(core < cv2.convertScaleAbs(sides, alpha=DARK_SHARE), cells)


def wide_parts(evidence: Array) -> Array:
    """The evidence on long, wide bands, and zero elsewhere: the full size outlines the rest better."""
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (NARROWEST_PX + 2,) * 2)
    wide = cv2.morphologyEx((evidence > EVEN_EVIDENCE).view(np.uint8), cv2.MORPH_OPEN, disc)
    _, band_of, boxes, _ = cv2.connectedComponentsWithStats(wide)
    wide &= (np.hypot(boxes[:, cv2.CC_STAT_WIDTH], boxes[:, cv2.CC_STAT_HEIGHT]) > SHORTEST_PX)[band_of]
    return evidence * cv2.dilate(wide, np.ones((5, 5)))
