"""What the page may ask the server to do."""

from typing import Annotated

from pydantic import Field

from schemas.record import Record, Vector
from schemas.review import LONGEST_NOTE, Drawn, GaugeMm, Judging

MOST_CLICKS, MOST_MARKS = 500, 10_000


class Judgement(Record):
    basis: str
    action: Judging
    guids: list[str] = Field(min_length=1, max_length=MOST_MARKS)
    note: str = Field(default="", max_length=LONGEST_NOTE)
    gauge_mm: GaugeMm | None = None


class Sketch(Record):
    basis: str
    action: Drawn
    photo: str
    clicks_px: list[tuple[float, float]] = Field(min_length=2, max_length=MOST_CLICKS)


class Undoing(Record):
    decision: str | None = None
    """Without one, the last."""


class Tape(Record):
    basis: str
    ends: tuple[Vector, Vector]
    length_m: Annotated[float, Field(ge=0.01, le=10_000)]


class Choice(Record):
    candidate: int | None = None
    pairs: list[tuple[Vector, Vector]] = Field(default=[], max_length=100)
