"""`detections.json`: the 2D cracks of each photo."""

from typing import Literal

from schemas.photos import PhotoUse
from schemas.record import Record

SOUND, CRACKED = "sound", "cracked"  # as classes


class Branch2D(Record):
    points_px: list[tuple[float, float]]
    """On the photo as it is displayed, with (0, 0) at the top left corner."""
    width_px: list[float | None]
    width_sigma_px: list[float | None]
    width_below_px: float | None = None
    """An upper bound for the stretches that were too fine to measure."""
    width_mm: list[float | None] | None = None
    """Only with a scale from the user."""
    width_sigma_mm: list[float | None] | None = None
    width_below_mm: float | None = None


class Crack2D(Record):
    confidence: float
    branches: list[Branch2D]


class Patch(Record):
    box_px: tuple[int, int, int, int]
    """Left, top, right and bottom."""
    kind: str
    probability: float

    @property
    def is_marked(self) -> bool:
        return self.kind != SOUND


class PhotoCracks(Record):
    name: str
    blur_px: float | None = None
    """How far detail is smeared in the photo's worst direction, as the sigma of a Gaussian."""
    cracks: list[Crack2D]
    patches: list[Patch] | None = None
    """Only from a classifier, which outlines no cracks."""


class Showing(Record):
    """A part of a video in which cracks are marked."""

    start_s: float
    end_s: float
    photo: str
    """The frame in which most of them was found."""


class VideoCracks(Record):
    name: str
    marked: str
    """Its marked copy, from the output folder."""
    showings: list[Showing]


class Detections(Record):
    format_version: Literal[1] = 1
    photos: list[PhotoCracks]
    left_out: list[PhotoUse] = []
    videos: list[VideoCracks] = []
    """Only from `detect`."""
