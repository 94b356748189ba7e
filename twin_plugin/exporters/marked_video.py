"""`marked/`: a video with the cracks of its chosen frames carried along into the frames between."""

import os
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import cv2

from schemas.detections import PhotoCracks, Showing, VideoCracks
from schemas.errors import InputError
from schemas.photos.videos import Clip, open_video
from schemas.runner import Progress
from twin_plugin.exporters.carrying import keys_round, outlines_in
from twin_plugin.exporters.overlays import draw_outlines
from twin_plugin.exporters.tables import Table

CODEC = "mp4v"  # OpenCV's wheels have no H.264 encoder
USUAL_RATE = 30.0  # for a file that states none
LONGEST_GAP_S = 0.5  # a shorter break in the marks does not end a showing


def showings_of(marked: Sequence[tuple[float, str, int]], frame_s: float) -> list[Showing]:
    """From the time of each marked frame, with the name of its key frame and how much was found there."""
    runs: list[list[tuple[float, str, int]]] = []
    for mark in marked:
        if not runs or mark[0] - runs[-1][-1][0] > frame_s + LONGEST_GAP_S:
            runs.append([])
        runs[-1].append(mark)
    return [
        Showing(
            start_s=round(run[0][0], 3), end_s=round(run[-1][0] + frame_s, 3), photo=max(run, key=lambda m: m[2])[1]
        )
        for run in runs
    ]


def write_marked(clip: Clip, found: Sequence[PhotoCracks], path: Path, progress: Progress) -> list[Showing]:
    """`found` has the cracks of each of the clip's photos."""
    video, marked, size_px = open_video(clip.path), [], clip.photos[0].stored_size_px
    rate = video.get(cv2.CAP_PROP_FPS) if video.get(cv2.CAP_PROP_FPS) > 0 else USUAL_RATE
    writer = cv2.VideoWriter(os.fspath(path), cv2.CAP_FFMPEG, cv2.VideoWriter.fourcc(*CODEC), rate, size_px)
    written: Future[None] | None = None
    with ThreadPoolExecutor(1) as encoder:  # a frame is encoded while the next is marked
        for number, keys in zip(range(clip.frames), keys_round(clip, found), strict=False):
            progress("Marking the video", number, clip.frames)
            is_read, frame = video.read()
            if is_read and (outlines := outlines_in(frame, number, keys, clip.motion)):
                draw_outlines(frame, [replace(outline, colour=outline.colour[::-1]) for outline in outlines])  # as BGR
                best = max(keys, key=lambda key: len(key.points))
                marked.append((video.get(cv2.CAP_PROP_POS_MSEC) / 1000, best.photo.name, len(best.points)))
            if written:
                written.result()
            written = encoder.submit(writer.write, frame) if is_read else None
    writer.release()
    video.release()
    if open_video(path).get(cv2.CAP_PROP_FRAME_COUNT) < 1:  # the writer reports no errors
        raise InputError(f"The marked copy of {clip.path} could not be written. Make room on the disk of --out.")
    progress("Marking the video", clip.frames, clip.frames)
    return showings_of(marked, 1 / rate)


def clock(time_s: float) -> str:
    """As players show it."""
    return f"{int(time_s // 3600)}:{int(time_s // 60 % 60):02d}:{int(time_s % 60):02d}"


def times_table(videos: Sequence[VideoCracks]) -> Table:
    rows: list[list[object]] = [
        [video.name, clock(one.start_s), one.start_s, one.end_s, one.photo]
        for video in videos
        for one in video.showings
    ]
    return Table(["video", "start", "start_s", "end_s", "photo"], rows)
