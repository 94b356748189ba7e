"""From crack probability to a mask, and from the mask to branching centre lines."""

import cv2
import numpy as np
from skimage.morphology import skeletonize

from schemas.arrays import Array
from schemas.branching import networks, without_spurs
from schemas.polylines import resampled, smoothed

# A crack is followed down to the weak probability if it reaches the strong one somewhere. These three were
# chosen on the validation splits, by benchmarks/thresholds.py.
WEAK, STRONG = 0.3, 0.985
SHORTEST_CRACK_PX = 40
PINHOLE_PX = 40  # a smaller hole in the mask would put a ring into the centre line
SPUR_PX = 8  # a side branch must reach this far beyond the mask's edge
STEP_PX = 2.0


def crack_mask(
    probability: Array, weak: float = WEAK, strong: float = STRONG, shortest_px: int = SHORTEST_CRACK_PX
) -> Array:
    """(h, w) uint8, 1 on cracks, of an (h, w) uint8 probability."""
    mask = np.zeros(probability.shape, np.uint8)
    likely = (probability > 255 * weak).view(np.uint8)
    outlines, nesting = cv2.findContours(likely, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    for number, outline in enumerate(outlines):
        left, top, width, height = cv2.boundingRect(outline)
        _, _, hole, parent = nesting[0, number]
        if parent >= 0 or np.hypot(width, height) < min(shortest_px, max(mask.shape) / 2):
            continue
        rings = [outline]
        while hole >= 0:
            rings += [outlines[hole]] if cv2.contourArea(outlines[hole]) > PINHOLE_PX else []
            hole = nesting[0, hole, 0]
        window = np.s_[top : top + height, left : left + width]
        part = cv2.fillPoly(np.zeros((height, width), np.uint8), rings, (1,), offset=(-left, -top))
        if cv2.minMaxLoc(probability[window], part)[1] > 255 * strong:
            mask[window] |= part
    return mask


def pixel_graph(skeleton: Array) -> tuple[Array, Array]:
    """The (n, 2) columns and rows of a skeleton, and the (m, 2) edges between neighbours, with no triangles."""
    padded = np.pad(skeleton, 1)
    flat, width = padded.ravel(), padded.shape[1]
    on = np.flatnonzero(flat)
    right, down, left = flat[on + 1], flat[on + width], flat[on - 1]
    links = (
        (1, right & ~(flat[on - width] & flat[on - width + 1])),  # a block of four would be a ring
        (width, down),
        (width + 1, flat[on + width + 1] & ~right & ~down),
        (width - 1, flat[on + width - 1] & ~left & ~down),
    )
    edges = [np.column_stack([np.flatnonzero(has), np.searchsorted(on, on[has] + step)]) for step, has in links]
    return np.column_stack([on % width, on // width]) - 1, np.vstack(edges)


def centre_lines(mask: Array) -> list[list[Array]]:
    """For each crack, its branches as (n, 2) x, y. Branches that meet share an end point."""
    cracks = []
    for outline in cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(outline)
        part = cv2.fillPoly(np.zeros((height, width), np.uint8), [outline], (1,), offset=(-left, -top))
        part &= mask[top : top + height, left : left + width]
        pixels, edges = pixel_graph(skeletonize(part))
        radius_px = cv2.distanceTransform(np.pad(part, 1), cv2.DIST_L2, 3)[pixels[:, 1] + 1, pixels[:, 0] + 1]
        points_px = pixels + np.array([left, top]) + 0.5
        for branches in networks(len(pixels), without_spurs(points_px, edges, SPUR_PX + 1.5 * radius_px)):
            cracks.append([resampled(smoothed(points_px[branch], 1.5), STEP_PX) for branch in branches])
    return cracks
