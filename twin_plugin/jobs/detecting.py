"""The 2D job."""

import math
from collections.abc import Sequence
from pathlib import Path

import torch

from detection.segmentation.inference import Detector
from detection.stage import Found, detect_flight
from schemas.detections import Detections
from schemas.errors import InputError
from schemas.photos import Flight
from schemas.runner import Progress, Runner
from schemas.workspace import Workspace
from twin_plugin.exporters.overlays import outlines_2d, write_overlay
from twin_plugin.jobs.running import core_count, open_flight, refuse_inspection_folder, running


def find_cracks(
    flight: Flight, workspace: Workspace, detector: Detector, runner: Runner, mm_per_px: float | None = None
) -> Found:
    """Photos side by side are faster than threads within one, so torch gets only the cores that are left."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(1, core_count() // min(runner.workers, len(flight.photos))))
    try:
        return detect_flight(flight, workspace, detector, runner, mm_per_px)
    finally:
        torch.set_num_threads(threads)


def publish_2d(flight: Flight, found: Found, workspace: Workspace, runner: Runner) -> None:
    found.publish(workspace)
    pairs = list(zip(flight.photos, found.detections.photos, strict=True))
    runner.map("Drawing overlays", lambda pair: write_overlay(workspace, pair[0], outlines_2d(pair[1])), pairs)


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
        found = find_cracks(flight, workspace, detector, runner, mm_per_px)
        publish_2d(flight, found, workspace, runner)
        return found.detections
