"""`fe.json`: a member's finite-element model, what it assumes, and how it responds with and without its cracks."""

import datetime
from typing import Literal

from schemas.record import Record, Vector


class Response(Record):
    deflection_mm: float
    """The largest movement of any point."""
    stiffness_kn_per_mm: float
    """The whole load, over the mean movement where it acts."""
    frequencies_hz: list[float]


class Cracked(Record):
    """The member with its cracks carried to one depth."""

    name: str
    """As in the names of its files."""
    depth_mm: float | None
    """Null is right through."""
    weakened: int
    """Elements."""
    area_m2: float
    """Of the cracks' surfaces."""
    mesh_error: float | None = None
    """How far the mesh may miss the compliance that the cracks add: 0.1 is 10 % of it."""
    mechanism: str | None = None
    """Why it has no response, if a part of the member is free to move."""
    response: Response | None = None
    stiffness_share: float | None = None
    """Of the sound member's."""
    closed_share: float | None = None
    """Of the cracks' area, which the load presses shut."""


class Face(Record):
    name: str
    area_m2: float
    middle_m: Vector
    normal: Vector
    """The mean one, which is shorter than 1 on a curved face."""


class Analysis(Record):
    format_version: Literal[1] = 1
    name: str
    guids: list[str]
    date: datetime.date
    """Of the inspection."""
    folder: str
    """Where its files were written."""
    origin_m: Vector
    """What the decks and the STL files have had subtracted."""
    axes: dict[str, Vector]
    """The member's own: along, across and up."""
    nodes: int
    elements: int
    cracks: list[str]
    faces: list[Face] = []
    case: str | None = None
    """The supports and loads, in words."""
    sound: Response | None = None
    cracked: list[Cracked]
    assumptions: list[str]
    notes: list[str] = []
    """What was left out."""
    files: list[str] = []
