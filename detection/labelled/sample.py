"""One labelled photo, and what the readers of the formats share."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from schemas.arrays import Array
from schemas.errors import InputError
from schemas.notes import listed
from schemas.photos import read_pixels
from schemas.photos.finding import read_photo

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp", ".heic"}
TOLERANCE_PX = 4.0  # between two centre lines that count as one
MOSTLY = 0.7  # no crack fills more of a photo than this

Shape = tuple[int, int]  # height and width


@dataclass(frozen=True)
class Sample:
    """It is read when it is needed, so that a set of any size takes little memory."""

    photo: Path
    read: Callable[[], tuple[Array, Array]]  # (h, w, 3) uint8 RGB as displayed, and (h, w) uint8, 1 on cracks
    label_file: Path
    tolerance_px: float = TOLERANCE_PX

    @classmethod
    def of(cls, photo: Path, label_file: Path, mask_for: Callable[[Shape], Array]) -> "Sample":
        def read() -> tuple[Array, Array]:
            if isinstance(reason := read_photo((photo.name, photo)), str):
                raise InputError(f"{photo} has a label but cannot be used ({reason}). Replace it, or remove both.")
            pixels = read_pixels(photo)
            mask = mask_for(pixels.shape[:2])
            if mask.mean() > MOSTLY:
                raise InputError(f"{label_file} marks most of {photo.name} as crack. Mark cracks white on black.")
            return pixels, mask

        return cls(photo, read, label_file)


def check_shape(label_file: Path, photo: Path, labelled: Shape, shown: Shape) -> None:
    if labelled != shown:
        raise InputError(
            f"{label_file} is for {labelled[1]} x {labelled[0]} pixels, but {photo} is displayed at "
            f"{shown[1]} x {shown[0]}. Label the photo at its full size and the right way up."
        )


def check_within(label_file: Path, points_px: Array, shape: Shape) -> None:
    """Tools let an outline run a little over the edge."""
    if (abs(points_px / shape[::-1] - 0.5) > 1.5).any():
        raise InputError(f"{label_file} has a point far outside its photo. Export the labels again, in pixels.")


def crack_classes(source: Path, present: Collection[str], chosen: Sequence[str]) -> set[str]:
    """Which of the classes that are `present` mean crack. Letter case and outer spaces do not count."""
    plain = {name: name.strip().casefold() for name in present}
    wanted = {name.strip().casefold() for name in chosen}
    named = {name for name in present if plain[name] in (wanted or {"crack", "cracks"})}
    alike = {name for name in present if "crack" in plain[name]} - named
    if not present or (named and (wanted or not alike)):
        return named
    cause = f"has no class {listed(list(chosen))}" if wanted else "does not show which classes are cracks"
    raise InputError(f"{source} {cause}. It has {listed(sorted(present))}: name each crack class with --label.")
