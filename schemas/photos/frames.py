"""The frames to keep of a video: the sharpest of each stretch in which the picture moves a set share of its size."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import cv2
import numpy as np

from schemas.arrays import Array
from schemas.photos.motion import RETURN_PX, TRACKING_PX, Motion, shrunk, trackable

STRETCH_SHARE = 0.13  # so that two kept frames overlap by three quarters or more
WARP_SHARE = 0.06  # between its parts. In an orbit the picture stays in place, and turns
MOVED_QUANTILE = 0.9  # of the points
SHARPNESS_PX = 1920
TRACKED_POINTS, FEWEST_POINTS, LOST_SHARE = 200, 8, 0.3
MIDDLE_BONUS = 0.3  # among equally sharp frames, the middle one spaces them evenly
LOOKS_A_STRETCH = 10  # a slow flight's frames in between are skipped
LONGEST_SKIP = 5
UNTRACKED_S = 0.19  # between frames that cannot be followed: about five a second are kept
BLURRED_SHARE, MOST_BLURRED = 0.5, 4  # of the sharpness before. So many such frames in a row are passed over


@dataclass(frozen=True)
class Spacing:
    times: float  # both shares
    longest_s: float


SPACING_3D = Spacing(1, np.inf)
# Kept frames still overlap by half, so each place is in two. A crack may open, or come to light, before a still camera.
SPACING_2D = Spacing(2, 2)


@dataclass(frozen=True)
class Frame:
    number: int
    time_s: float
    pixels: Array  # BGR
    small: Array
    sharpness: float


def sharpness_of(grey: Array) -> float:
    """The detail in the direction that has least, as motion blurs only one. Exposure does not count."""
    dx, dy = cv2.spatialGradient(grey)
    across, down, apart = (cv2.norm(*slopes, cv2.NORM_L2SQR) for slopes in ((dx,), (dy,), (dx, dy)))
    both = (across + down - apart) / 2
    return float(np.linalg.eigvalsh([[across, both], [both, down]])[0] / grey.size / (cv2.mean(grey)[0] + 8) ** 2)


def frame_of(number: int, time_s: float, pixels: Array) -> Frame:
    grey = shrunk(cv2.cvtColor(pixels, cv2.COLOR_BGR2GRAY), SHARPNESS_PX)
    return Frame(number, time_s, pixels, trackable(grey), sharpness_of(grey))


class Stretch:
    def __init__(self, first: Frame, spacing: Spacing) -> None:
        self.spacing, self.start_s = spacing, first.time_s
        corners = cv2.goodFeaturesToTrack(first.small, TRACKED_POINTS, 0.002, TRACKING_PX // 30)
        self.start = self.now = np.zeros((0, 2), np.float32) if corners is None else corners.reshape(-1, 2)
        self.count, self.last, self.progress, self.step = len(self.start), first, 0.0, 0.0
        self.best, self.worth, self.tracked = first, first.sharpness, 0
        self.move = np.zeros(2)  # of the picture at the last look, in shares of its size

    def takes(self, frame: Frame) -> bool:
        """False for a frame that has moved too far, or that follows a cut."""
        if self.count < FEWEST_POINTS:  # sky, or a lens cap
            return False
        ahead, found, _ = cv2.calcOpticalFlowPyrLK(self.last.small, frame.small, self.now, None, maxLevel=4)
        back = cv2.calcOpticalFlowPyrLK(frame.small, self.last.small, ahead, None, maxLevel=4)[0]
        kept = (found.ravel() > 0) & (np.linalg.norm(back - self.now, axis=1) < RETURN_PX)
        if kept.sum() < max(FEWEST_POINTS, LOST_SHARE * self.tracked):
            return False
        self.tracked = self.tracked or int(kept.sum())  # what is lost at once, as on water, does not count
        self.move = np.median((ahead - self.now)[kept], axis=0) / frame.small.shape[::-1]
        self.start, self.now, self.last = self.start[kept], ahead[kept], frame
        flow = (self.now - self.start) / frame.small.shape[::-1]
        moved, warped = np.quantile(
            np.linalg.norm([flow, flow - np.median(flow, axis=0)], axis=2), MOVED_QUANTILE, axis=1
        )
        progress = float(max(moved / STRETCH_SHARE, warped / WARP_SHARE)) / self.spacing.times
        progress = max(progress, (frame.time_s - self.start_s) / self.spacing.longest_s)
        self.progress, self.step = progress, abs(progress - self.progress)
        if (
            progress < 1
            and (worth := frame.sharpness * (1 + 4 * MIDDLE_BONUS * progress * (1 - progress))) > self.worth
        ):
            self.best, self.worth = frame, worth
        return progress < 1


def stretches(video: cv2.VideoCapture, numbers: Iterable[int], spacing: Spacing, motion: Motion) -> Iterator[Stretch]:
    stretch: Stretch | None = None
    skip, due, blurred = 1, 0, 0
    for number in numbers:
        if not video.grab():
            break
        if number < due:
            continue
        frame = frame_of(number, video.get(cv2.CAP_PROP_POS_MSEC) / 1000, video.retrieve()[1])
        if stretch and frame.sharpness < BLURRED_SHARE * stretch.last.sharpness and blurred < MOST_BLURRED:
            blurred += 1
            continue
        is_taken = stretch and stretch.takes(frame)
        motion.add(number, stretch.move if stretch and stretch.last is frame else None)
        if stretch and is_taken:
            skip = int(np.clip(skip / (LOOKS_A_STRETCH * stretch.step + 1e-6), 1, min(skip + 1, LONGEST_SKIP)))
        else:
            yield from [stretch] if stretch else []
            stretch, skip = Stretch(frame, spacing), 1
        due, blurred = number + skip, 0
    yield from [stretch] if stretch else []


def sharpest_frames(
    video: cv2.VideoCapture, numbers: Iterable[int], spacing: Spacing, motion: Motion
) -> Iterator[Frame]:
    """`numbers` counts the frames from zero, and goes on beyond the last. `motion` is filled in."""
    last_s = -np.inf
    for stretch in stretches(video, numbers, spacing, motion):
        # Where nothing can be followed, the frames are of a time lapse, or of water. Few of those are kept.
        if stretch.count >= FEWEST_POINTS and (stretch.tracked or stretch.best.time_s - last_s >= UNTRACKED_S):
            last_s = stretch.best.time_s
            yield stretch.best
