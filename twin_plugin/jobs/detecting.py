"""The 2D job."""

import math
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from detection.segmentation.inference import Detector
from detection.stage import Found, OnPhoto, detect_flight, is_detected
from schemas.arrays import Array
from schemas.detections import Detections, PhotoCracks
from schemas.errors import InputError
from schemas.photos import Flight, Photo
from schemas.runner import Progress, Runner
from schemas.workspace import Workspace
from twin_plugin.exporters.overlays import outlines_2d, write_overlay
from twin_plugin.jobs.network_workers import feeding_the_gpu, side_by_side
from twin_plugin.jobs.running import open_flight, refuse_inspection_folder, running


def find_cracks(
    flight: Flight,
    workspace: Workspace,
    detector: Detector,
    runner: Runner,
    mm_per_px: float | None = None,
    on_photo: OnPhoto | None = None,
) -> Found:
    waiting = sum(not is_detected(workspace, detector, mm_per_px, photo) for photo in flight.photos)
    with side_by_side(max(1, waiting), runner), feeding_the_gpu(waiting, detector.device, runner) as workers:
        return detect_flight(flight, workspace, detector, workers, mm_per_px, on_photo)


def draw_found(workspace: Workspace, photo: Photo, found: PhotoCracks, pixels: Array | None = None) -> None:
    write_overlay(workspace, photo.name, photo.path, outlines_2d(found), pixels)


def publish_2d(flight: Flight, found: Found, workspace: Workspace, runner: Runner) -> None:
    found.publish(workspace)
    pairs = list(zip(flight.photos, found.detections.photos, strict=True))
    runner.map("Drawing overlays", lambda pair: draw_found(workspace, *pair), pairs)


def detect(
    sources: Sequence[Path],
    workspace: Workspace,
    model: str | Path,
    mm_per_px: float | None,
    device: str,
    progress: Progress,
) -> Detections:
    if mm_per_px is not None and not 0 < mm_per_px < math.inf:
        raise InputError(f"--mm-per-px {mm_per_px} is no size. Give the millimetres that one pixel covers, above zero.")
    refuse_inspection_folder(workspace)
    detector = Detector.open(model, device)
    with running(workspace, progress) as runner:
        outputs = (workspace.detections, workspace.masks, workspace.overlays)
        flight = open_flight(sources, [detector.weights], workspace, outputs, runner, in_3d=False)
        found = find_cracks(flight, workspace, detector, runner, mm_per_px, partial(draw_found, workspace))
        found.publish(workspace)
        return found.detections
