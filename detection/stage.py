"""The 2D stage: photos to masks and `detections.json`."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from detection.inference import Detector
from detection.lines.blur import blur_of
from detection.lines.centre_lines import Trace, cracks_in
from detection.lines.confidence import Calibration
from detection.lines.visibility import finest_px_of
from detection.lines.widths import read_line
from detection.published.grids import patches_in
from schemas.arrays import Array
from schemas.detections import Branch2D, Crack2D, Detections, PhotoCracks
from schemas.photos import Flight, Photo, read_pixels
from schemas.record import nullable
from schemas.runner import Runner
from schemas.workspace import Workspace, key_of, read_array

VERSION = 3
NARROWEST_MASK_PX = 8
MASK_SLACK = (1.5, 4.0)  # a dip may be this many times, and then this many pixels, wider than its mask


# Called with each photo's cracks and, if they were decoded for this, its pixels, which it may draw on.
OnPhoto = Callable[[Photo, PhotoCracks, Array | None], None]


def measured(grey: Array, points_px: Array, mask_width_px: float, mm_per_px: float | None) -> Branch2D:
    reading = read_line(grey, points_px, MASK_SLACK[0] * mask_width_px + MASK_SLACK[1])
    bounds_px = reading.below_px[np.isfinite(reading.below_px)]
    below_px = round(float(np.quantile(bounds_px, 0.9)), 2) if len(bounds_px) else None
    return Branch2D(
        points_px=np.clip(reading.points_px, 0, grey.shape[::-1]).round(2).tolist(),
        width_px=nullable(reading.width_px, 2),
        width_sigma_px=nullable(reading.sigma_px, 2),
        width_below_px=below_px,
        width_mm=nullable(reading.width_px * mm_per_px, 3) if mm_per_px else None,
        width_sigma_mm=nullable(reading.sigma_px * mm_per_px, 3) if mm_per_px else None,
        width_below_mm=round(below_px * mm_per_px, 3) if below_px and mm_per_px else None,
    )


def crack_of(trace: Trace, grey: Array, calibration: Calibration, mm_per_px: float | None) -> Crack2D:
    return Crack2D(
        confidence=round(float(calibration.confidence(trace.traits)), 3),
        branches=[
            measured(grey, points_px, max(NARROWEST_MASK_PX, 2.5 * half_widths_px.max()), mm_per_px)
            for points_px, half_widths_px in zip(trace.lines_px(), trace.half_widths_px, strict=True)
        ],
    )


@dataclass(frozen=True)
class Found:
    detections: Detections
    masks: dict[str, Path]  # by photo, among the stage's own results

    def finest_px(self, name: str) -> Array:
        """For each tile of a photo, the finest crack that would have been found."""
        return read_array(self.masks[name].with_suffix(".npz"), "finest_px")

    def publish(self, workspace: Workspace) -> None:
        """Write `masks/` and `detections.json`."""
        workspace.keep_photos(self.masks)
        for name, mask in self.masks.items():
            workspace.write(workspace.mask(name), mask.read_bytes())
        workspace.write(workspace.detections, self.detections.model_dump_json().encode())


def detection_key(photo: Photo, detector: Detector, mm_per_px: float | None) -> str:
    return key_of(VERSION, photo.digest, detector.digest, mm_per_px)


def stored_for(workspace: Workspace, detector: Detector, mm_per_px: float | None, photo: Photo) -> list[Path]:
    """Where its mask, its cracks and its finest widths are kept."""
    key = detection_key(photo, detector, mm_per_px)
    return [workspace.result("detections", key, suffix) for suffix in (".png", ".json", ".npz")]


def is_detected(workspace: Workspace, detector: Detector, mm_per_px: float | None, photo: Photo) -> bool:
    return all(path.exists() for path in stored_for(workspace, detector, mm_per_px, photo))


def detect_photo(
    workspace: Workspace, detector: Detector, mm_per_px: float | None, on_photo: OnPhoto | None, photo: Photo
) -> PhotoCracks:
    (stored_mask, stored_cracks, stored_finest), pixels = stored_for(workspace, detector, mm_per_px, photo), None
    if is_detected(workspace, detector, mm_per_px, photo):
        found = PhotoCracks.model_validate_json(stored_cracks.read_bytes()).model_copy(update={"name": photo.name})
    else:
        pixels = read_pixels(photo.path)
        grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
        cracks, patches = [], None
        if classifier := detector.classifier:
            patches, mask = patches_in(classifier, pixels)
        else:
            traces, mask = cracks_in(detector.evidence(pixels, grey), detector.calibration)
            cracks = [crack_of(trace, grey, detector.calibration, mm_per_px) for trace in traces]
        found = PhotoCracks(name=photo.name, blur_px=blur_of(grey), cracks=cracks, patches=patches)
        workspace.write(
            stored_mask, cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_NONE])[1].tobytes()
        )
        workspace.write_arrays(stored_finest, finest_px=finest_px_of(grey, found.blur_px))
        workspace.write(stored_cracks, found.model_dump_json().encode())
    if on_photo:
        on_photo(photo, found, pixels)
    return found


def detect_flight(
    flight: Flight,
    workspace: Workspace,
    detector: Detector,
    runner: Runner,
    mm_per_px: float | None = None,
    on_photo: OnPhoto | None = None,
) -> Found:
    """Photos that an earlier run finished are not done again."""
    photos = runner.spread(
        "Finding cracks", partial(detect_photo, workspace, detector, mm_per_px, on_photo), flight.photos
    )
    keys = {photo.name: detection_key(photo, detector, mm_per_px) for photo in flight.photos}
    workspace.keep_only("detections", keys.values())
    masks = {name: workspace.result("detections", key, ".png") for name, key in keys.items()}
    return Found(Detections(photos=photos, left_out=list(flight.left_out)), masks)
