"""The cracks of a video's chosen frames, carried along with the picture into the frames between."""

import os
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import cv2
import numpy as np

from schemas.arrays import Array
from schemas.detections import PhotoCracks
from schemas.photos import Photo
from schemas.photos.motion import Motion, moves_of, trackable
from schemas.photos.videos import Clip
from twin_plugin.exporters.overlays import Outline, outlines_2d

MOST_ANCHORS, ANCHOR_CELLS = 60, 24  # one point of crack is followed in each cell of such a grid
EVERY_POINT = 4  # of a centre line's, which lie 2 pixels apart


@dataclass(frozen=True)
class Key:
    """A frame that the detector read. Points and moves are in shares of its width and height."""

    number: int
    photo: Photo
    found: PhotoCracks

    @cached_property
    def outlines(self) -> list[Outline]:
        return outlines_2d(self.found, EVERY_POINT)

    @cached_property
    def small(self) -> Array:
        return trackable(cv2.imread(os.fspath(self.photo.path), cv2.IMREAD_GRAYSCALE))

    @cached_property
    def points(self) -> Array:
        lines_px = [line for outline in self.outlines for line in outline.lines_px]
        return np.vstack([np.empty((0, 2)), *lines_px]) / self.photo.stored_size_px

    @cached_property
    def anchors(self) -> Array:
        anchors = self.points[np.unique((self.points * ANCHOR_CELLS).astype(int), axis=0, return_index=True)[1]]
        return anchors[:: -(-len(anchors) // MOST_ANCHORS)]

    @cached_property
    def pulls(self) -> Array:
        """(points, anchors). A point moves with the anchors near it, since a pier does not move as a whole."""
        return 1 / (np.square(self.points[:, None] - self.anchors).sum(axis=2) + 0.5 / ANCHOR_CELLS**2) ** 2

    def points_in(self, small: Array, guess: Array) -> Array:
        """In another frame, whose picture has moved by about `guess`. In a blurred one, that has to do."""
        moves, known = moves_of(self.small, small, self.anchors, guess)
        pulls = self.pulls[:, known]
        return self.points + (pulls @ moves[known] / pulls.sum(axis=1, keepdims=True) if known.any() else guess)

    def outlines_through(self, points: Array, shown: Array) -> Iterator[Outline]:
        """Its outlines at these places. A crack is cut to the points that are `shown`."""
        start = 0
        for outline in self.outlines:
            runs = []
            for line in outline.lines_px:
                own = start + np.flatnonzero(shown[start : start + len(line)])
                if outline.is_frame and 2 * len(own) >= len(line):
                    runs.append(start + np.arange(len(line)))
                elif not outline.is_frame:
                    runs += [run for run in np.split(own, np.flatnonzero(np.diff(own) > 1) + 1) if len(run) > 1]
                start += len(line)
            if runs:
                yield replace(outline, lines_px=[points[run] * self.photo.stored_size_px for run in runs])


def keys_round(clip: Clip, found: Sequence[PhotoCracks]) -> Iterator[list[Key]]:
    """For each frame, without end: the key frames of its shot just before and after it, the nearer first."""
    numbers, shot_of = clip.numbers, clip.motion.shot_of
    keys: dict[int, Key] = {}
    for number in count():
        after = bisect_left(numbers, number)
        places = [at for at in (after - 1, after) if 0 <= at < len(numbers) and shot_of(numbers[at]) == shot_of(number)]
        keys = {at: keys.get(at) or Key(numbers[at], clip.photos[at], found[at]) for at in places}
        yield sorted(keys.values(), key=lambda key: abs(key.number - number))


def is_inside(points: Array) -> Array:
    return abs(points - 0.5).max(axis=1) <= 0.5


def outlines_in(frame: Array, number: int, keys: Sequence[Key], motion: Motion) -> list[Outline]:
    """Of a BGR frame. The further key frame adds only what lies beyond the nearer one's edge."""
    if not any(key.outlines for key in keys):
        return []
    small = trackable(cv2.cvtColor(frame, cv2.COLOR_BGR2GRAY))
    outlines: list[Outline] = []
    guesses = [motion.place_of(number) - motion.place_of(key.number) for key in keys]
    for key, guess in ((key, guess) for key, guess in zip(keys, guesses, strict=True) if key.outlines):
        points = key.points_in(small, guess)
        is_new = True if key is keys[0] else ~is_inside(points - guesses[0])
        outlines += key.outlines_through(points, is_inside(points) & is_new)
    return outlines
