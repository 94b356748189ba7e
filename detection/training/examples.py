"""A labelled photo, ready for crops to be cut from it."""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from skimage.morphology import disk, skeletonize

from detection.training.painting.brushes import TARGET_WIDTH_PX, Floats, Random, turning
from schemas.arrays import Array

DISTANCE_STEPS = 16  # to a pixel, so that a distance fits a byte
SPOT_SHARE = 0.7  # of the crops lie on a spot, where there is any


def spots_of(mask: Array) -> Array:
    """(n, 2) x, y of some of the marked pixels."""
    return np.argwhere(mask)[::16, ::-1].astype(np.float32)


@dataclass(frozen=True)
class Example:
    photo: Array  # (h, w, 3) uint8
    spots_px: Array  # (n, 2) places worth a crop: cracks, or what a network took for one
    body: Array | None = None  # (h, w) uint8, 255 where the label is taken as it is drawn
    distance: Array | None = None  # (h, w) uint8 from the centre line, round which a label of even width is drawn

    @classmethod
    def sound(cls, photo: Array) -> "Example":
        return cls(photo, np.empty((0, 2)))

    @classmethod
    def outlined(cls, photo: Array, mask: Array) -> "Example":
        """With the label as it is drawn."""
        return cls(photo, spots_of(mask), 255 * mask)

    @classmethod
    def evened(cls, photo: Array, mask: Array, excess_px: int) -> "Example":
        """With hairlines at one common width, from a label that reaches `excess_px` beyond the crack."""
        distance = cv2.distanceTransform((~skeletonize(mask)).view(np.uint8), cv2.DIST_L2, 5)
        outlined = cls.outlined(photo, cv2.erode(mask, disk(excess_px)))
        return replace(outlined, spots_px=spots_of(mask), distance=cv2.convertScaleAbs(distance, alpha=DISTANCE_STEPS))

    def cut(self, rng: Random, side: int, zoom: float) -> tuple[Floats, Floats]:
        """A turned, mirrored and slanted crop, and its target."""
        size = np.array(self.photo.shape[1::-1])
        margin = np.minimum(side / 2 / zoom, size / 2) * rng.uniform(0.6, 1)
        centre = rng.uniform(margin, size - margin)
        if len(self.spots_px) and rng.random() < SPOT_SHARE:
            spot = self.spots_px[rng.integers(len(self.spots_px))]
            centre = np.clip(spot + rng.normal(0, side / 5 / zoom, 2), margin, size - margin)
        angle = rng.uniform(0, 2 * np.pi) if rng.random() < 0.6 else rng.integers(4) * np.pi / 2
        linear = zoom * np.diag([rng.choice([-1, 1]), rng.uniform(0.8, 1.15)]) @ turning(angle)
        crop_from_photo = np.column_stack([linear, side / 2 - linear @ centre])

        def warp(image: Array, flags: int, fine: int = 1) -> Floats:
            move = fine * crop_from_photo + [0, 0, (fine - 1) / 2]
            warped = cv2.warpAffine(image, move, (fine * side,) * 2, flags=flags, borderMode=cv2.BORDER_REFLECT)
            return cv2.resize(warped, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32)

        target = np.zeros((side, side), np.float32) if self.body is None else warp(self.body, cv2.INTER_LINEAR) / 255
        if self.distance is not None:
            away_px = warp(self.distance, cv2.INTER_LINEAR) * (zoom / DISTANCE_STEPS)
            target = np.maximum(target, (max(TARGET_WIDTH_PX / 2, 1.2 * zoom) + 0.5 - away_px).clip(0, 1))
        return warp(self.photo, cv2.INTER_LINEAR, 2) if zoom < 0.7 else warp(self.photo, cv2.INTER_CUBIC), target
