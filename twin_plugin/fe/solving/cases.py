"""Supports and loads, as a preset or a TOML file gives them."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from schemas.errors import InputError
from schemas.record import Record, Vector
from schemas.texts import read_toml
from twin_plugin.fe.cracking.strokes import Stroke
from twin_plugin.fe.mesh.faces import SIDE_NAMES
from twin_plugin.fe.solid.member import ACROSS, ALONG, UP, Member

PRESETS = ("cantilever", "simply-supported", "fixed", "compression", "tension")
PRESET_KN = 100.0
LOWER = BeforeValidator(lambda text: text.strip().casefold() if isinstance(text, str) else text)
Axis = Literal["along", "across", "up"]
AXES: tuple[Axis, ...] = ("along", "across", "up")
Span = tuple[float, float]


class Patch(Record):
    model_config = ConfigDict(extra="forbid")

    face: Annotated[str, LOWER]
    along_m: Span | None = None
    across_m: Span | None = None
    up_m: Span | None = None

    @property
    def spans(self) -> dict[int, Span]:
        return {axis: span for axis, span in enumerate((self.along_m, self.across_m, self.up_m)) if span}

    @property
    def place(self) -> str:
        return self.face + "".join(f", {low:g} to {high:g} m {AXES[axis]}" for axis, (low, high) in self.spans.items())


class Support(Patch):
    hold: list[Annotated[Axis, LOWER]] = Field(default=list(AXES))
    hold_mean: list[Annotated[Axis, LOWER]] = Field(default=[])

    @model_validator(mode="after")
    def holds_each_way_once(self) -> Self:
        if self.hold_mean and "hold" not in self.model_fields_set:
            object.__setattr__(self, "hold", [])
        if set(self.hold) & set(self.hold_mean):
            raise ValueError("one direction is in both hold and hold_mean")
        return self

    @property
    def words(self) -> str:
        held = [*self.hold, *(f"{axis} on average, so that it can turn" for axis in self.hold_mean)]
        return f"Held at its {self.place}: {'in all directions' if set(self.hold) == set(AXES) else ', '.join(held)}."


class Load(Patch):
    force_kn: Vector = (0, 0, 0)
    pressure_kpa: float = 0

    @model_validator(mode="after")
    def acts(self) -> Self:
        if not any(self.force_kn) and not self.pressure_kpa:
            raise ValueError("it has neither force_kn nor pressure_kpa")
        return self

    @property
    def words(self) -> str:
        parts = [f"{kn:g} kN {axis}" for kn, axis in zip(self.force_kn, AXES, strict=True) if kn]
        parts = [
            part.replace("-", "", 1).replace("up", "down") if part[0] == "-" and part.endswith("up") else part
            for part in parts
        ]
        parts += [f"a pressure of {self.pressure_kpa:g} kPa"] * bool(self.pressure_kpa)
        return f"On its {self.place}: {', '.join(parts)}."


class Case(Record):
    model_config = ConfigDict(extra="forbid")

    support: list[Support] = Field(min_length=1)
    load: list[Load] = Field(default=[])
    self_weight: bool = False

    @model_validator(mode="after")
    def is_loaded(self) -> Self:
        if not self.load and not self.self_weight:
            raise ValueError("it has no [[load]], and self_weight is not true")
        return self

    @property
    def words(self) -> str:
        weight = "Its own weight acts." if self.self_weight else "Its own weight is left out."
        return " ".join([*(own.words for own in self.support), *(own.words for own in self.load), weight])


def read_case(path: Path) -> Case:
    remedy = "docs/finite-elements.md shows the form."
    try:
        return Case.model_validate(read_toml(path, f"Give --case a TOML file, or one of {', '.join(PRESETS)}."))
    except ValidationError as error:
        fault = max(error.errors(), key=lambda fault: fault["type"] == "extra_forbidden")
        place = " ".join(str(step + 1 if isinstance(step, int) else step) for step in fault["loc"]) or "the file"
        raise InputError(f"{path} cannot be used ({place}: {fault['msg']}). {remedy}") from None


def most_cracked(member: Member, strokes: Sequence[Stroke]) -> tuple[int, int]:
    """The axis and the sign of that side of a standing member whose cracks bending would open most."""
    level_m = np.array([stroke.length_m * np.hypot(*member.axes[:UP] @ stroke.chord) for stroke in strokes])
    facing = np.reshape([stroke.normal for stroke in strokes], (-1, 3)) @ member.axes.T
    sides = [(axis, sign) for axis in (ACROSS, ALONG)[: 1 if member.is_long else 2] for sign in (-1, 1)]
    return max(sides, key=lambda side: level_m @ np.maximum(side[1] * facing[:, side[0]], 0))


def preset(name: str, member: Member, strokes: Sequence[Stroke]) -> Case:
    """A lying member bends downwards. A standing one bends so that its most cracked side is stretched."""
    length = UP if member.stands else ALONG
    first, last = SIDE_NAMES[length]
    sideways, sign = most_cracked(member, strokes) if member.stands else (UP, -1)

    def load(face: str, axis: int, way: int) -> list[Load]:
        return [Load(face=face, force_kn=(way * PRESET_KN * np.eye(3)[axis] + 0.0).tolist())]

    if name in ("compression", "tension"):
        return Case(support=[Support(face=first)], load=load(last, length, 1 if name == "tension" else -1))
    if name == "cantilever":
        return Case(support=[Support(face=first)], load=load(last, sideways, -sign if member.stands else sign))
    spread = load(SIDE_NAMES[sideways][sign < 0], sideways, sign)
    if name == "fixed":
        return Case(support=[Support(face=first), Support(face=last)], load=spread)
    hold = [axis for axis in AXES if axis != AXES[length]]
    return Case(
        support=[Support(face=first, hold=hold, hold_mean=[AXES[length]]), Support(face=last, hold=hold)], load=spread
    )
