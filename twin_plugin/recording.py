"""From measured cracks to the record's. Without a scale, no length or width gets in."""

import datetime
import uuid
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from schemas.arrays import Array
from schemas.assessment import FIGURES, GONE, Observation, Part
from schemas.frame import Frame
from schemas.inspection import Branch, Crack, Inspection
from schemas.photos import Photo
from schemas.record import nullable
from schemas.review import Decision
from schemas.workspace import key_of
from twin_plugin.change.classing import Followed
from twin_plugin.cracks.lines import Line, Measured, bound_of
from twin_plugin.exporters.ifc.additions import guid_of
from twin_plugin.grading.assessing import Assessed, OnElement
from twin_plugin.review.edits import carried

NAMESPACE = uuid.UUID("6f1d3c52-7a0b-4f6e-9c44-0c5a1b7e2d93")


def structure_id_of(identity: str) -> uuid.UUID:
    return uuid.uuid5(NAMESPACE, identity)


def guid_drawn_by(decision: Decision) -> str:
    return guid_of(NAMESPACE, decision.id)


def flight_key(photos: Iterable[Photo]) -> str:
    return key_of(sorted(photo.digest for photo in photos))


@dataclass(frozen=True)
class Visit:
    """A structure is known by its IFC project or else by its first photos, and a crack by the flight that found it."""

    structure_id: uuid.UUID
    flight: str
    date: datetime.date
    temperature_c: float | None
    frame: Frame
    earlier: Inspection | None

    @classmethod
    def of(
        cls,
        photos: Sequence[Photo],
        project_guid: str | None,
        temperature_c: float | None,
        frame: Frame,
        earlier: Inspection | None,
    ) -> "Visit":
        flight = flight_key(photos)
        date = max((photo.taken.date() for photo in photos if photo.taken), default=datetime.date.today())
        structure_id = earlier.structure_id if earlier else structure_id_of(project_guid or flight)
        return cls(structure_id, flight, date, temperature_c, frame, earlier)

    def fresh_ids(self) -> Iterator[str]:
        used = [name for c in (self.earlier.cracks if self.earlier else ()) for name in (c.id, *c.merged_ids)]
        used += self.earlier.last_ids if self.earlier else []
        while True:
            used = [next_id(used, "C")]
            yield used[0]


def next_id(used: Iterable[str], letter: str) -> str:
    last = max((int(name[2:]) for name in used if name[:1] == letter and name[2:].isdecimal()), default=0)
    return f"{letter}-{last + 1:04d}"


def last_ids(marks: Iterable[Crack], before: Sequence[str]) -> list[str]:
    names = [*before, *(name for mark in marks for name in (mark.id, *mark.merged_ids))]
    highest = ((letter, int(next_id(names, letter)[2:]) - 1) for letter in "CD")
    return [f"{letter}-{number:04d}" for letter, number in highest if number]


def millimetres(values_m: Array | Sequence[float | None], frame: Frame) -> list[float | None]:
    return nullable(np.asarray(values_m, float) * (np.nan if frame.kind == "unscaled" else 1000), 3)


def to_scale(value: float | None, frame: Frame) -> float | None:
    return None if value is None or frame.kind == "unscaled" else round(value, 3)


def figures_of(measured: Measured, frame: Frame) -> dict[str, Any]:
    widths_mm = millimetres([*(measured.widest or (None, None)), measured.width_below], frame)
    return dict(zip(FIGURES, (to_scale(measured.length, frame), *widths_mm), strict=True))


def branch_of(line: Line, offsets_m: Array | None, frame: Frame) -> Branch:
    return Branch(
        points_m=(line.points + frame.origin_m).round(5).tolist(),
        width_mm=millimetres(line.width, frame),
        width_sigma_mm=millimetres(line.width_sigma, frame),
        normals=line.normals.round(3).tolist(),
        host_offset_m=None if offsets_m is None else nullable(offsets_m, 4),
        width_below_mm=millimetres([bound_of(line.width_below)], frame)[0],
        pixel_mm=to_scale(1000 * float(np.median(line.pixel)), frame),
        agreement=round(float(line.agreement.mean()), 2),
        carried_from=line.carried_from,
    )


def part_of(part: OnElement, guids: Sequence[str], frame: Frame) -> Part:
    widths_mm = millimetres([*(part.extent.widest or (None, None)), part.extent.bound], frame)
    figures = dict(zip(FIGURES, (to_scale(part.extent.length, frame), *widths_mm), strict=True))
    return Part(guid=guids[part.element] if part.element >= 0 else None, grade=part.grade, **figures)


def past_of(crack: Crack, earlier: Inspection) -> list[Observation]:
    """A record without histories holds one observation of each crack all the same."""
    figures = {name: getattr(crack, name) for name in FIGURES}
    return crack.history or [Observation(date=earlier.date, change=crack.change, **figures)]


def crack_of(name: str, followed: Followed, assessed: Assessed, guids: Sequence[str], visit: Visit) -> Crack:
    measured, hosting, frame, forebears = followed.measured, assessed.hosting, visit.frame, followed.forebears
    figures, widening = figures_of(measured, frame), followed.widening
    has_offsets = bool(hosting.hosts) and frame.kind != "unscaled"
    offsets_m = hosting.offsets_m if has_offsets else [None] * len(measured.lines)
    by_mm, sigma_mm = millimetres([widening.by, widening.sigma] if widening else [None, None], frame)
    observed = {} if followed.change in GONE else figures
    history = past_of(forebears[0], visit.earlier) if forebears and visit.earlier else []
    now = Observation(
        date=visit.date, change=followed.change, temperature_c=visit.temperature_c, flight=visit.flight, **observed
    )
    is_repeat = bool(history) and (history[-1].flight, history[-1].change in GONE) == (now.flight, now.change in GONE)
    return Crack(
        id=name,
        ifc_guid=forebears[0].ifc_guid if forebears else guid_of(visit.structure_id, f"{visit.flight} {name}"),
        host_guids=[guids[host] for host in hosting.hosts],
        branches=[branch_of(line, own_m, frame) for line, own_m in zip(measured.lines, offsets_m, strict=True)],
        **figures,
        confidence=round(measured.confidence, 2),
        confirmed=measured.confirmed,
        photos=measured.photos,
        host_offset_m=round(float(np.nanmedian(np.concatenate(hosting.offsets_m))), 4) if has_offsets else None,
        direction=assessed.direction,
        density_m_per_m2=to_scale(assessed.density, frame),
        spacing_m=to_scale(assessed.spacing, frame),
        grade=assessed.grade,
        change=followed.change,
        width_change_mm=by_mm,
        width_change_sigma_mm=sigma_mm,
        new_length_m=to_scale(followed.new_length, frame),
        lost_length_m=to_scale(followed.lost_length, frame),
        merged_ids=sorted({other for crack in forebears for other in (crack.id, *crack.merged_ids)} - {name}),
        history=history if is_repeat else [*history, now],
        parts=[part_of(part, guids, frame) for part in assessed.parts],
        review=carried(forebears, followed.change, (visit.earlier or visit).date),
    )


def cracks_of(
    followed: Sequence[Followed], assessed: Sequence[Assessed], guids: Sequence[str], visit: Visit
) -> list[Crack]:
    """`guids` are those of the model's elements."""
    fresh = visit.fresh_ids()
    return [
        crack_of(crack.forebears[0].id if crack.forebears else next(fresh), crack, own, guids, visit)
        for crack, own in zip(followed, assessed, strict=True)
    ]
