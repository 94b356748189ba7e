"""The 2D job."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from detection.heat_maps import Watcher
from detection.inference import Detector, weights_of
from detection.segmentation.devices import choose_device
from detection.stage import Found, OnPhoto, detect_flight, is_detected
from schemas.arrays import Array
from schemas.batches import batch_of
from schemas.detections import Detections, PhotoCracks, VideoCracks
from schemas.errors import InputError
from schemas.photos import Flight, Photo, read_pixels
from schemas.runner import Runner
from schemas.workspace import Workspace
from twin_plugin.exporters.marked_video import times_table, write_marked
from twin_plugin.exporters.overlays import JPEG_QUALITY, jpeg_of, outlines_2d, write_overlay
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.network_workers import network_runner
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
    with network_runner(waiting, detector, runner) as workers:
        return detect_flight(flight, workspace, detector, workers, mm_per_px, on_photo)


def draw_found(workspace: Workspace, photo: Photo, found: PhotoCracks, pixels: Array | None = None) -> None:
    write_overlay(workspace, photo.name, photo.path, outlines_2d(found), pixels)


def publish_2d(flight: Flight, found: Found, workspace: Workspace, runner: Runner) -> None:
    pairs = list(zip(flight.photos, found.detections.photos, strict=True))
    with batch_of(workspace) as batch:
        found.publish(batch)
        runner.map("Drawing overlays", lambda pair: draw_found(batch, *pair), pairs)


def mark_videos(flight: Flight, found: Detections, workspace: Workspace, runner: Runner) -> list[VideoCracks]:
    by_name, videos = {photo.name: photo for photo in found.photos}, []
    with workspace.writing(workspace.marked_videos) as draft:
        for clip in flight.clips:
            name = clip.name if clip.name.endswith(".mp4") else f"{clip.name}.mp4"
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            showings = write_marked(clip, [by_name[photo.name] for photo in clip.photos], draft / name, runner.progress)
            videos.append(
                VideoCracks(name=clip.name, marked=f"{workspace.marked_videos.name}/{name}", showings=showings)
            )
    workspace.write(workspace.crack_times, times_table(videos).csv())
    return videos


def draw_heat_maps(flight: Flight, detector: Detector, workspace: Workspace, runner: Runner) -> None:
    watcher = Watcher.open(weights_of(detector.weights), choose_device("cpu" if detector.device == "cpu" else "auto"))
    with workspace.writing(workspace.heat_maps) as draft:
        for photo in runner.track("Drawing heat maps", flight.photos, len(flight.photos)):
            (path := draft / f"{photo.name}.jpg").parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(jpeg_of(watcher.picture(read_pixels(photo.path)), JPEG_QUALITY))


def detect(
    sources: Sequence[Path],
    workspace: Workspace,
    model: str | Path,
    mm_per_px: float | None,
    heat_maps: bool,
    device: str,
    call: Call,
) -> Detections:
    if mm_per_px is not None and not 0 < mm_per_px < math.inf:
        raise InputError(f"--mm-per-px {mm_per_px} is no size. Give the millimetres that one pixel covers, above zero.")
    detector = Detector.open(model, device, runs_here=call.scheduler is None)
    if mm_per_px and detector.is_classifier:
        raise InputError(f"{detector.weights} is a classifier, which measures no widths. Leave --mm-per-px out.")
    refuse_inspection_folder(workspace)
    with running(workspace, call, sources) as runner, batch_of(workspace) as batch:
        outputs = (workspace.detections, workspace.masks, workspace.overlays, *[workspace.heat_maps] * heat_maps)
        flight = open_flight(sources, [detector.file], workspace, outputs, runner, in_3d=False)
        of_videos = (workspace.marked_videos, workspace.crack_times)
        workspace.check_replaceable(of_videos if flight.clips else (), sources)
        found = find_cracks(flight, workspace, detector, runner, mm_per_px, partial(draw_found, batch))
        for stale in (*of_videos, workspace.heat_maps):
            if not any(source.resolve().is_relative_to(stale.resolve()) for source in sources):
                batch.remove_own(stale)
        if flight.clips:
            videos = mark_videos(flight, found.detections, batch, runner)
            found = replace(found, detections=found.detections.but(videos=videos))
        found.publish(batch)
        if heat_maps:
            draw_heat_maps(flight, detector, batch, runner)
        return found.detections
