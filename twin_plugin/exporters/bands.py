"""Neutral width bands. They colour and sort cracks, and are no verdict on them."""

from dataclasses import dataclass

from schemas.inspection import Crack


@dataclass(frozen=True)
class Band:
    name: str
    below_mm: float
    colour: tuple[int, int, int]


# The colours fall in lightness, so their order holds for colour-blind readers too.
BANDS = (
    Band("under 0.3 mm", 0.3, (255, 221, 0)),
    Band("0.3 to 1 mm", 1.0, (255, 140, 0)),
    Band("1 to 5 mm", 5.0, (230, 20, 40)),
    Band("5 mm or more", float("inf"), (140, 0, 170)),
)
UNMEASURED = Band("not measured", 0.0, (0, 170, 255))
ABSENT = Band("not found", 0.0, (0, 140, 110))
REPAIRED = Band("repaired", 0.0, ABSENT.colour)
DEFECTS = {"spall": Band("spall", 0.0, (0, 75, 75)), "exposed_bar": Band("exposed bar", 0.0, (0, 0, 0))}


def band_of(crack: Crack) -> Band:
    if crack.review.status == "repaired":
        return REPAIRED
    if not crack.was_there:
        return ABSENT
    if crack.kind != "crack":
        return DEFECTS[crack.kind]
    width_mm = crack.max_width_mm
    return UNMEASURED if width_mm is None else next(band for band in BANDS if width_mm < band.below_mm)
