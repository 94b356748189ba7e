"""The three ways to colour cracks. Each is a ramp that falls in lightness, so it holds for colour-blind readers."""

from dataclasses import dataclass

from schemas.inspection import Crack
from schemas.review import Units
from twin_plugin.exporters.bands import ABSENT, BANDS, DEFECTS, REPAIRED, UNMEASURED, band_of
from twin_plugin.grading.standards import standard_named
from twin_plugin.report.units import INCH_MM

Colour = tuple[int, int, int]
YELLOW, ORANGE, RED, PURPLE = (band.colour for band in BANDS)
GREY, BROWN = (190, 195, 200), (70, 0, 60)
RAMPS = (
    (YELLOW, RED),
    (YELLOW, RED, PURPLE),
    (YELLOW, ORANGE, RED, PURPLE),
    (YELLOW, (255, 180, 0), (255, 110, 0), RED, PURPLE, BROWN),
)
BAND_ORDER = (*BANDS[::-1], UNMEASURED, *DEFECTS.values(), REPAIRED, ABSENT)
CHANGES = {
    "new": ("new", PURPLE),
    **dict.fromkeys(("longer", "wider", "longer_and_wider"), ("grown", RED)),
    "first_seen": ("first seen", ORANGE),
    "unchanged": ("unchanged", YELLOW),
    "narrower": ("narrower", UNMEASURED.colour),
    "not_seen": ("not seen", GREY),
}


@dataclass(frozen=True, order=True)
class Swatch:
    rank: float  # the worst is the least
    name: str
    colour: Colour


def by_width(mark: Crack, units: Units) -> Swatch:
    band, name = band_of(mark), band_of(mark).name
    if units == "in":
        name = " ".join(
            f"{float(word) / INCH_MM:.3f}" if word[0].isdigit() else word for word in name.replace("mm", "in").split()
        )
    return Swatch(BAND_ORDER.index(band), name, band.colour)


def by_grade(mark: Crack, units: Units) -> Swatch:
    if not mark.stands or mark.kind != "crack":
        return by_width(mark, units)
    if not mark.grade or not (standard := standard_named(mark.grade.standard)):
        return Swatch(2, "not graded", GREY)
    if mark.grade.level is None:
        return Swatch(1, mark.grade.label, UNMEASURED.colour)
    ramp, share = RAMPS[min(len(standard.limits_mm), len(RAMPS)) - 1], mark.grade.level / len(standard.limits_mm)
    return Swatch(-share, mark.grade.label, ramp[round(share * (len(ramp) - 1))])


def by_change(mark: Crack, units: Units) -> Swatch:
    if not mark.stands or mark.kind != "crack" or mark.change not in CHANGES:
        return by_width(mark, units)
    return Swatch(list(CHANGES.values()).index(CHANGES[mark.change]) - len(CHANGES), *CHANGES[mark.change])
