"""How a video's picture moves, so that what was found in one frame can be shown in its neighbours."""

from bisect import bisect_right
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from schemas.arrays import Array

TRACKING_PX = 480
RETURN_PX = 1.5  # a point that is followed there and back must end this near its start
FOLLOWING_LEVELS = 4  # of halving: enough for what an orbit's parallax adds to the guess


def shrunk(grey: Array, side_px: int) -> Array:
    share = min(1, side_px / max(grey.shape))
    return cv2.resize(grey, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)


def trackable(grey: Array) -> Array:
    """Small, and with only its grain: tracking must not see a change of exposure."""
    small = np.log(shrunk(grey, TRACKING_PX) + np.float32(8))
    grain = cv2.GaussianBlur(small, (0, 0), 1) - cv2.blur(small, (41, 41))
    return (128 + 127 * np.tanh(4 * grain)).astype(np.uint8)


def moves_of(earlier: Array, later: Array, points: Array, guess: Array) -> tuple[Array, Array]:
    """How far (n, 2) points move between two trackable pictures, and which of them were followed.

    Points and moves are in shares of the width and the height.
    """
    size = np.array(earlier.shape[::-1])
    start, guessed = ((place * size - 0.5).astype(np.float32) for place in (points, points + guess))
    options = {"maxLevel": FOLLOWING_LEVELS, "flags": cv2.OPTFLOW_USE_INITIAL_FLOW}
    ahead, found, _ = cv2.calcOpticalFlowPyrLK(earlier, later, start, guessed.copy(), **options)
    back = cv2.calcOpticalFlowPyrLK(later, earlier, ahead, ahead - (guessed - start), **options)[0]
    return (ahead - start) / size, (found.ravel() > 0) & (np.linalg.norm(back - start, axis=1) < RETURN_PX)


@dataclass(frozen=True)
class Motion:
    """Of the frames that were looked at. A shot is a run of them that could be followed from one to the next."""

    numbers: list[int] = field(default_factory=list)
    shots: list[int] = field(default_factory=list)
    moves: list[list[float]] = field(default_factory=list)  # since the one before, in shares of the width and height

    def add(self, number: int, move: Array | None) -> None:
        """With no move, it starts a shot."""
        self.numbers.append(number)
        self.shots.append(number if move is None else self.shots[-1])
        self.moves.append([0, 0] if move is None else move.round(5).tolist())

    @cached_property
    def axes(self) -> tuple[Array, Array]:
        return np.array(self.numbers, float), np.cumsum(np.transpose(self.moves), axis=1)

    def shot_of(self, number: int) -> int | None:
        """None between two shots, where the cut may be anywhere."""
        before = bisect_right(self.numbers, number) - 1
        after = min(before + (self.numbers[before] < number), len(self.numbers) - 1)
        return self.shots[before] if self.shots[before] == self.shots[after] else None

    def place_of(self, number: int) -> Array:
        numbers, places = self.axes
        return np.array([np.interp(number, numbers, axis) for axis in places])
