"""`review/decisions.json`: all that the inspector said. It is applied to what was found, and never mixed into it."""

import datetime
from typing import Annotated, Literal

from pydantic import Field

from schemas.detections import Branch2D
from schemas.inspection import Picture
from schemas.record import Record, Vector

LONGEST_NOTE, LONGEST_NAME = 2000, 200
Units = Literal["mm", "in"]
Judging = Literal["accept", "reject", "repaired", "note", "gauge", "merge"]
Drawn = Literal["crack", "spall", "exposed_bar"]
GaugeMm = Annotated[float, Field(ge=0.005, le=1000)]


class Heading(Record):
    project: str = Field(default="", max_length=LONGEST_NAME)
    inspector: str = Field(default="", max_length=LONGEST_NAME)
    units: Units = "mm"
    logo: str | None = Field(default=None, pattern=r"^[A-Za-z0-9+/=]+$")
    """A PNG file in base 64."""


class Trace(Record):
    """A crack in one photo, which is where it stays whatever frame a later run finds."""

    photo_digest: str
    lines_px: list[list[tuple[float, float]]]
    share: float
    """Of the crack that this is."""


class Subject(Record):
    id: str
    ifc_guid: str
    traces: list[Trace]


class Drawing(Record):
    name: str
    trace: Trace
    branch: Branch2D
    picture: Picture
    was_missed: bool
    """Whether no crack that had been found lay along it."""


class Decision(Record):
    id: str
    time: datetime.datetime
    basis: str
    """A fingerprint of the findings that it was made on."""
    action: Judging | Drawn
    subjects: list[Subject] = []
    note: str = Field(default="", max_length=LONGEST_NOTE)
    gauge_mm: GaugeMm | None = None
    drawing: Drawing | None = None


class Standpoint(Record):
    centre_m: Vector
    rotation: Vector
    """Camera from model, as a rotation vector."""


class Chosen(Record):
    """The place in a model that the user settled on."""

    project_guid: str
    placed_by: Literal["pairs", "candidate", "element"]
    sigma_m: float
    cameras: dict[str, Standpoint]
    """By the photos' digests."""


class Review(Record):
    format_version: Literal[1] = 1
    heading: Heading = Heading()
    place: Chosen | None = None
    decisions: list[Decision] = []
