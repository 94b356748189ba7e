"""The 2D stage: photos to masks and `detections.json`."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from detection.lines.blur import blur_of
from detection.lines.centre_lines import centre_lines, crack_mask
from detection.lines.widths import read_line
from detection.segmentation.inference import Detector
from schemas.arrays import Array
from schemas.detections import Branch2D, Crack2D, Detections, PhotoCracks
from schemas.photos import Flight, Photo, read_pixels
from schemas.record import nullable
from schemas.runner import Runner
from schemas.workspace import Workspace, key_of

VERSION = 1
MASK_SLACK = (1.5, 4.0)  # a dip may be this many times, and then this many pixels, wider than its mask


@dataclass(frozen=True)
class Segmented:
    """One photo's (h, w) images."""

    grey: Array
    probability: Array
    mask: Array

    def at(self, image: Array, points_px: Array) -> Array:
        columns, rows = np.clip(points_px.astype(int), 0, np.array(image.shape[::-1]) - 1).T
        return image[rows, columns]

    def mask_width_px(self, points_px: Array) -> float:
        """Along a line, where its mask is widest."""
        for reach_px in (4, 8, 16, 32, 64):
            ring = [points_px + reach_px * np.array(step) for step in ((1, 0), (0, 1), (-1, 0), (0, -1))]
            if not np.all([self.at(self.mask, points) for points in ring], axis=0).any():
                return 2.0 * reach_px
        return np.inf

    def branch(self, points_px: Array, mm_per_px: float | None) -> Branch2D:
        reading = read_line(self.grey, points_px, MASK_SLACK[0] * self.mask_width_px(points_px) + MASK_SLACK[1])
        bounds_px = reading.below_px[np.isfinite(reading.below_px)]
        return Branch2D(
            points_px=np.clip(reading.points_px, 0, self.grey.shape[::-1]).round(2).tolist(),
            width_px=nullable(reading.width_px, 2),
            width_sigma_px=nullable(reading.sigma_px, 2),
            width_below_px=round(float(np.quantile(bounds_px, 0.9)), 2) if len(bounds_px) else None,
            width_mm=nullable(reading.width_px * mm_per_px, 3) if mm_per_px else None,
            width_sigma_mm=nullable(reading.sigma_px * mm_per_px, 3) if mm_per_px else None,
        )

    def cracks(self, mm_per_px: float | None) -> list[Crack2D]:
        return [
            Crack2D(
                confidence=round(float(self.at(self.probability, np.vstack(branches)).mean()) / 255, 3),
                branches=[self.branch(points_px, mm_per_px) for points_px in branches],
            )
            for branches in centre_lines(self.mask)
        ]


@dataclass(frozen=True)
class Found:
    detections: Detections
    masks: dict[str, Path]  # by photo, among the stage's own results

    def publish(self, workspace: Workspace) -> None:
        """Write `masks/` and `detections.json`."""
        workspace.keep_photos(self.masks)
        for name, mask in self.masks.items():
            workspace.write(workspace.mask(name), mask.read_bytes())
        workspace.write(workspace.detections, self.detections.model_dump_json().encode())


def detection_key(photo: Photo, detector: Detector, mm_per_px: float | None) -> str:
    return key_of(VERSION, photo.digest, detector.digest, mm_per_px)


def detect_photo(workspace: Workspace, detector: Detector, mm_per_px: float | None, photo: Photo) -> PhotoCracks:
    key = detection_key(photo, detector, mm_per_px)
    stored_mask, stored_cracks = (workspace.result("detections", key, suffix) for suffix in (".png", ".json"))
    if not (stored_mask.exists() and stored_cracks.exists()):
        pixels = read_pixels(photo.path)
        probability = detector.probability(pixels)
        segmented = Segmented(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), probability, crack_mask(probability))
        found = PhotoCracks(name=photo.name, blur_px=blur_of(segmented.grey), cracks=segmented.cracks(mm_per_px))
        workspace.write(stored_mask, cv2.imencode(".png", 255 * segmented.mask)[1].tobytes())
        workspace.write(stored_cracks, found.model_dump_json().encode())
    return PhotoCracks.model_validate_json(stored_cracks.read_bytes()).model_copy(update={"name": photo.name})


def detect_flight(
    flight: Flight, workspace: Workspace, detector: Detector, runner: Runner, mm_per_px: float | None = None
) -> Found:
    """Photos that an earlier run finished are not done again."""
    photos = runner.map("Finding cracks", partial(detect_photo, workspace, detector, mm_per_px), flight.photos)
    keys = {photo.name: detection_key(photo, detector, mm_per_px) for photo in flight.photos}
    workspace.keep_only("detections", keys.values())
    masks = {name: workspace.result("detections", key, ".png") for name, key in keys.items()}
    return Found(Detections(photos=photos, left_out=list(flight.left_out)), masks)
