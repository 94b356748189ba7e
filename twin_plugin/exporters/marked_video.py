"""`marked/`: a video with the cracks of its chosen frames carried along into the frames between."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path

import cv2
import numpy as np

from schemas.arrays import Array
from schemas.detections import PhotoCracks, Showing, VideoCracks
from schemas.errors import InputError
from schemas.photos import Photo
from schemas.photos.motion import moves_of, trackable
from schemas.photos.videos import Clip, open_video
from schemas.runner import Progress
from twin_plugin.exporters.overlays import Outline, draw_outlines, outlines_2d
from twin_plugin.exporters.tables import Table

CODEC = "mp4v"  # OpenCV's wheels have no H.264 encoder
USUAL_RATE = 30.0  # for a file that states none
MOST_ANCHORS, ANCHOR_CELLS = 60, 24  # one point of crack is followed in each cell of such a grid
EVERY_POINT = 4  # of a centre line's, which lie 2 pixels apart
LONGEST_GAP_S = 0.5  # a shorter break in the marks does not end a showing


@dataclass(frozen=True)
class Key:
    """A frame that the detector read."""

    number: int
    photo: Photo
    found: PhotoCracks

    @cached_property
    def outlines(self) -> list[Outline]:
        """In the colour order of a video's frames."""
        return [replace(outline, colour=outline.colour[::-1]) for outline in outlines_2d(self.found, EVERY_POINT)]

    @cached_property
    def small(self) -> Array:
        return trackable(cv2.imread(os.fspath(self.photo.path), cv2.IMREAD_GRAYSCALE))

    @cached_property
    def points(self) -> Array:
        """Of all lines, in shares of the frame."""
        return np.vstack([line for outline in self.outlines for line in outline.lines_px]) / self.photo.stored_size_px

    @cached_property
    def anchors(self) -> Array:
        anchors = self.points[np.unique((self.points * ANCHOR_CELLS).astype(int), axis=0, return_index=True)[1]]
        return anchors[:: -(-len(anchors) // MOST_ANCHORS)]

    @cached_property
    def pulls(self) -> Array:
        """(points, anchors). A point moves with the anchors near it, since a pier does not move as a whole."""
        return 1 / (np.square(self.points[:, None] - self.anchors).sum(axis=2) + 0.5 / ANCHOR_CELLS**2) ** 2

    def carried(self, frame: Array, guess: Array) -> list[Outline]:
        """Its outlines in another BGR frame, whose picture has moved by about `guess`. Only those in sight."""
        moves, known = moves_of(self.small, trackable(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY)), self.anchors, guess)
        pulls = self.pulls[:, known]
        points = self.points + (pulls @ moves[known] / pulls.sum(axis=1, keepdims=True) if known.any() else guess)
        lengths = [len(line) for outline in self.outlines for line in outline.lines_px]
        lines = iter(np.split(points, np.cumsum(lengths)))
        moved = ([next(lines) for _ in outline.lines_px] for outline in self.outlines)
        return [
            replace(outline, lines_px=[line * self.photo.stored_size_px for line in own])
            for outline, own in zip(self.outlines, moved, strict=True)
            if (abs(np.vstack(own) - 0.5) < 0.5).all(axis=1).any()
        ]


def nearest_keys(clip: Clip, found: Sequence[PhotoCracks]) -> Iterator[Key | None]:
    """For each frame, without end: the nearest of its own shot. Only one at a time keeps its pictures."""
    numbers, key = np.array(clip.numbers), None
    shots = np.array([clip.motion.shot_of(number) for number in clip.numbers])
    for number in count():
        away = np.where(shots == clip.motion.shot_of(number), abs(numbers - number), np.inf)
        at = int(away.argmin())
        if key is None or key.number != numbers[at]:
            key = Key(clip.numbers[at], clip.photos[at], found[at])
        yield key if np.isfinite(away[at]) else None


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
        for number, key in zip(range(clip.frames), nearest_keys(clip, found), strict=False):
            progress("Marking the video", number, clip.frames)
            is_read, frame = video.read()
            if is_read and key and key.outlines:
                outlines = key.carried(frame, clip.motion.place_of(number) - clip.motion.place_of(key.number))
                draw_outlines(frame, outlines)
                if outlines:
                    marked.append((video.get(cv2.CAP_PROP_POS_MSEC) / 1000, key.photo.name, len(key.points)))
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
