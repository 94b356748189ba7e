"""The parts of the record that judge: grades, coverage, places to photograph again, and change."""

import datetime
import math
from typing import Literal

from schemas.record import Record, Vector

Change = Literal[
    "new", "first_seen", "longer", "wider", "longer_and_wider", "narrower", "unchanged", "not_found", "not_seen"
]
Direction = Literal["longitudinal", "transverse", "diagonal", "map", "horizontal", "vertical"]
FIGURES = ("length_m", "max_width_mm", "max_width_sigma_mm", "width_below_mm")
GONE = ("not_found", "not_seen")
GROWN = ("longer", "wider", "longer_and_wider")


class Grade(Record):
    standard: str
    """As given to `--standard`."""
    clause: str
    label: str
    level: int | None
    """0 is the standard's mildest grade. Null where the photos cannot tell."""
    straddles_mm: float | None = None
    """A limit that lies within 1.96 sigma of the width, or below the bound of a crack too fine to measure."""


class Part(Record):
    """What of a crack lies on one element."""

    guid: str | None
    """Null for a crack on no element."""
    length_m: float | None
    max_width_mm: float | None
    max_width_sigma_mm: float | None
    width_below_mm: float | None
    """An upper bound for its stretches that have no width."""
    grade: Grade | None


class Verdict(Record):
    """What the inspector said of a crack."""

    status: Literal["accepted", "rejected", "repaired"] | None = None
    carried_from: datetime.date | None = None
    """The earlier inspection in which it got that status, if not in this one."""
    notes: list[str] = []
    gauge_mm: float | None = None
    gauge_date: datetime.date | None = None
    """That of the inspection in which it was entered."""
    photo_width_mm: float | None = None
    """The maximum width by the photos, where the gauge's has taken its place."""
    drawn: bool = False


class Grading(Record):
    standard: str | None = None
    rules: list[tuple[str, str]] = []
    """The rows of `--grading`: an element and a standard."""
    elements: dict[str, str] = {}
    """The standards that those give, by GlobalId."""


class Observation(Record):
    """A crack at one inspection. The figures are null if that one did not find it."""

    date: datetime.date
    change: Change | None
    length_m: float | None = None
    max_width_mm: float | None = None
    max_width_sigma_mm: float | None = None
    width_below_mm: float | None = None
    temperature_c: float | None = None
    flight: str | None = None
    """A fingerprint of its photos."""


class Coverage(Record):
    area_m2: float | None
    share_inspected: float
    finest_width_mm: float | None
    """The finest crack that would have been found on nine tenths of what was inspected."""
    typical_finest_width_mm: float | None
    """The same on half of it."""


class Element(Record):
    """The standing cracks of one element, counting the part of each that lies on it."""

    guid: str | None
    """Null for the cracks on no element."""
    name: str | None
    ifc_class: str | None
    cracks: int
    length_m: float | None
    widest_crack: str | None
    max_width_mm: float | None
    max_width_sigma_mm: float | None
    worst_grade: Grade | None
    coverage: Coverage | None
    """Of its faces that are open to the air. Null if it has none."""


class Place(Record):
    """Somewhere to photograph again."""

    id: str
    reason: Literal["not_seen", "too_coarse", "too_fine_to_measure"]
    element_guid: str | None
    crack: str | None
    area_m2: float | None
    target_m: Vector
    camera_m: Vector
    direction: Vector
    """The unit vector from the camera to the target."""
    distance_m: float
    is_clear: bool
    """False if the model or the mesh stands in every line of sight that was tried."""

    @property
    def pitch_deg(self) -> int:
        return round(math.degrees(math.asin(self.direction[2])))


class Comparison(Record):
    """How the earlier inspection was laid onto this one."""

    date: datetime.date
    temperature_c: float | None
    aligned_by: Literal["texture", "frame"]
    landmarks: int
    """The points of the surface that were recognised."""
    error_m: float | None
    """How far the two may still lie apart."""
