"""One labelled photo, and what the readers of the formats share."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from schemas.arrays import Array
from schemas.errors import InputError
from schemas.notes import listed
from schemas.photos import read_pixels
from schemas.photos.finding import read_photo

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic"}
TOLERANCE_PX = 4.0  # between two centre lines that count as one
CRACK_NAMES = ("crack", "cracks")
WIDEST_BAR_PX = 20  # an upright rectangle that is wider was drawn round a crack, not along it
MOSTLY = 0.7  # no crack fills more of a photo than this

Shape = tuple[int, int]  # height and width


@dataclass(frozen=True)
class Sample:
    """It is read when it is needed, so that a set of any size takes little memory."""

    photo: Path
    read: Callable[[], tuple[Array, Array]]  # (h, w, 3) uint8 RGB as displayed, and (h, w) uint8, 1 on cracks
    label_file: Path
    classes: frozenset[str] = frozenset()  # all that its set names
    tolerance_px: float = TOLERANCE_PX
    whole_class: str | None = None  # of a picture from a class folder, whose mask is empty

    @classmethod
    def of(
        cls, photo: Path, label_file: Path, mask_for: Callable[[Shape], Array], classes: Collection[str] = ()
    ) -> "Sample":
        def read() -> tuple[Array, Array]:
            if isinstance(reason := read_photo((photo.name, photo)), str):
                raise InputError(f"{photo} has a label but cannot be used ({reason}). Replace it, or remove both.")
            pixels = read_pixels(photo)
            mask = mask_for(pixels.shape[:2])
            if mask.mean() > MOSTLY:
                raise InputError(f"{label_file} marks most of {photo.name} as crack. Mark cracks white on black.")
            return pixels, mask

        return cls(photo, read, label_file, frozenset(classes))


def check_shape(label_file: Path, photo: Path, labelled: Shape, shown: Shape) -> None:
    if labelled != shown:
        raise InputError(
            f"{label_file} is for {labelled[1]} x {labelled[0]} pixels, but {photo} is displayed at "
            f"{shown[1]} x {shown[0]}. Label the photo at its full size and the right way up."
        )


def check_within(label_file: Path, points_px: Array, shape: Shape) -> None:
    """Tools let an outline run a little over the edge."""
    if (abs(points_px / shape[::-1] - 0.5) > 1.5).any() or points_px.max() <= 1:
        raise InputError(
            f"{label_file} has points far outside its photo, or all in a corner. Export the labels again, in pixels."
        )


def check_not_a_box(label_file: Path, corners_px: Array) -> None:
    """Tools export a box as a polygon."""
    is_box = all(len(np.unique(side)) == 2 for side in corners_px.T) and len(np.unique(corners_px, axis=0)) == 4
    if is_box and np.ptp(corners_px, axis=0).min() > WIDEST_BAR_PX:
        raise InputError(f"{label_file} marks a crack with a box, which is no outline. Draw along the crack.")


def plain(name: str) -> str:
    """Letter case and outer spaces do not count."""
    return name.strip().casefold()


def crack_classes(source: Path, declared: Collection[str], used: Collection[str], chosen: Sequence[str]) -> set[str]:
    """Which of the classes mean crack."""
    named = {name for name in declared if plain(name) in {*map(plain, chosen or CRACK_NAMES)}}
    alike = {name for name in used if "crack" in plain(name)} - named
    if used and not chosen and (alike or not named):
        raise InputError(
            f"{source} does not show which classes are cracks. It has {listed(sorted(used))}: "
            "name each crack class with --label, or give '--label crack' if none is one."
        )
    return named


def check_labels(samples: Sequence[Sample], chosen: Sequence[str]) -> None:
    """A mistyped name would turn its cracks into sound wall."""
    classes = frozenset().union(*{sample.classes for sample in samples})
    if unknown := [name for name in chosen if plain(name) not in {*map(plain, classes), *CRACK_NAMES}]:
        known = f"Its classes are {listed(sorted(classes))}: check the spelling" if classes else "Leave --label out"
        raise InputError(f"The set of {samples[0].label_file} has no class {listed(unknown)}. {known}.")
