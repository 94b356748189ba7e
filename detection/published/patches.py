"""A photo as a grid of patches, and the class that a mask gives each."""

from collections.abc import Sequence
from itertools import product

import cv2
import numpy as np
from skimage.morphology import skeletonize

from detection.labelled.sample import Sample
from detection.segmentation.windows import Area, cut
from schemas.arrays import Array
from schemas.detections import CRACKED, SOUND

CLASSES = {
    "pixels": (SOUND, CRACKED),
    "presence": (SOUND, CRACKED),
    "direction": (SOUND, "horizontal", "vertical", "diagonal", "mixed"),
}
UNCLEAR = -1
LEAST_LINE_SHARE = 1 / 4  # of a patch's side. A crack that only grazes it makes it neither cracked nor sound
MIXED_SPREAD = 0.35  # across the main axis, of that along it. A line with a right-angled bend or a fork has more
AXIS_REACH_DEG = 22.5


def grid_of(shape: tuple[int, ...], side_px: int, step_px: int | None = None) -> list[Area]:
    """Row by row. The last of a row or column is moved in to fit, and only a smaller photo's reaches beyond it."""
    starts = ([*range(0, size - side_px, step_px or side_px), max(0, size - side_px)] for size in shape[:2])
    return [(slice(top, top + side_px), slice(left, left + side_px)) for top, left in product(*starts)]


def patch_of(image: Array, area: Area, input_px: int) -> Array:
    patch = cut(image, area)
    method = cv2.INTER_AREA if len(patch) > input_px else cv2.INTER_LINEAR
    return cv2.resize(patch, (input_px, input_px), interpolation=method)


def direction_of(line: Array) -> str:
    """By the main axis of a centre line's pixels."""
    (across, along), axes = np.linalg.eigh(np.cov(np.nonzero(line)))
    if across > MIXED_SPREAD**2 * along:
        return "mixed"
    slope_deg = np.degrees(np.arctan2(*np.abs(axes[:, 1])))
    return "horizontal" if slope_deg < AXIS_REACH_DEG else "vertical" if slope_deg > 90 - AXIS_REACH_DEG else "diagonal"


def classes_of(mask: Array, areas: list[Area], task: str, least_share: float = LEAST_LINE_SHARE) -> Array:
    """For each area, its place in the task's `CLASSES`, or `UNCLEAR`."""
    lines = skeletonize(mask > 0)

    def class_of(area: Area) -> int:
        if np.count_nonzero(lines[area]) < least_share * min(area[0].stop - area[0].start, max(mask.shape)):
            return UNCLEAR if mask[area].any() else 0
        return CLASSES[task].index(direction_of(lines[area])) if task == "direction" else 1

    return np.array([class_of(area) for area in areas], int)


def labelled_areas(
    sample: Sample, mask: Array, task: str, classes: Sequence[str], side_px: int, step_px: int | None = None
) -> list[tuple[Area, int]]:
    """The patches of a photo whose class is clear. A picture from a class folder is one patch."""
    if sample.whole_class is not None:
        return [((slice(0, mask.shape[0]), slice(0, mask.shape[1])), classes.index(sample.whole_class))]
    areas = grid_of(mask.shape, side_px, step_px)
    return [pair for pair in zip(areas, classes_of(mask, areas, task).tolist(), strict=True) if pair[1] != UNCLEAR]
