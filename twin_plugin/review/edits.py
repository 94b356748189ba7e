"""What one decision does to a crack's record."""

import datetime
from collections.abc import Sequence

from schemas.assessment import FIGURES, GONE, GROWN, Change, Grading, Part, Verdict
from schemas.inspection import Crack
from twin_plugin.cracks.lines import Extent
from twin_plugin.grading.grades import grade_of, worst
from twin_plugin.grading.rules import standard_for

GAUGE_SIGMA_MM = 0.025  # half a step of a comparator card
STILL_HOLDS: dict[str | None, tuple[str, ...]] = {
    "accepted": ("unchanged", "narrower", "not_seen"),
    "rejected": ("unchanged", "narrower", *GONE),
    "repaired": GONE,
}
URGENCY: tuple[str | None, ...] = (*GROWN[::-1], "narrower", "unchanged", "new", "first_seen", None, *GONE[::-1])


def carried(forebears: Sequence[Crack], change: Change | None, date: datetime.date) -> Verdict:
    """From the inspection of that date. Whatever has come or grown since has to be looked at again."""
    if not forebears:
        return Verdict()
    first, statuses = forebears[0].review, {crack.review.status for crack in forebears}
    holds = len(statuses) == 1 and change in STILL_HOLDS.get(first.status, ())
    notes = [note for crack in forebears for note in crack.review.notes]
    if "repaired" in statuses and change not in GONE:
        notes.append(f"Marked as repaired at the inspection of {first.carried_from or date}, and found again since.")
    return first.but(
        status=first.status if holds else None,
        carried_from=(first.carried_from or date) if holds else None,
        notes=list(dict.fromkeys(notes)),
        photo_width_mm=None,
        drawn=first.drawn and change == "not_seen",
    )


def said(crack: Crack, **changes: object) -> Crack:
    return crack.but(review=crack.review.but(**changes))


def widest_of(first: Crack | Part, second: Crack | Part) -> dict[str, float | None]:
    wider = max(first, second, key=lambda own: own.max_width_mm or 0)
    return {
        "length_m": None if first.length_m is None else round(first.length_m + (second.length_m or 0), 3),
        "max_width_mm": wider.max_width_mm,
        "max_width_sigma_mm": wider.max_width_sigma_mm,
        "width_below_mm": max(first.width_below_mm or 0, second.width_below_mm or 0) or None,
    }


def merged(first: Crack, second: Crack) -> Crack:
    """Under the first one's identity. The gap between them is not counted. Gauge readings must have been applied."""
    parts = {part.guid: part for part in first.parts}
    for part in second.parts:
        parts[part.guid] = part.but(**widest_of(parts[part.guid], part)) if part.guid in parts else part
    ranked = sorted(parts.values(), key=lambda part: -(part.length_m or 0))
    figures, (one, other) = widest_of(first, second), (first.review, second.review)
    change = min(first.change, second.change, key=URGENCY.index)
    if "new" in (first.change, second.change) and change not in ("new", "longer_and_wider"):
        change = "longer_and_wider" if change == "wider" else "longer"
    # A reading holds for the piece that it was taken on, so the other piece's becomes a note.
    narrower, wider = sorted((second, first), key=lambda own: own.max_width_mm or 0)
    notes = [*one.notes, *other.notes]
    notes += [f"{narrower.id} was {narrower.review.gauge_mm:g} mm wide by gauge."] if narrower.review.gauge_mm else []
    return first.but(
        **figures | ({"width_below_mm": None} if figures["max_width_mm"] else {}),
        host_guids=list(dict.fromkeys([*(p.guid for p in ranked if p.guid), *first.host_guids, *second.host_guids])),
        branches=[*first.branches, *second.branches],
        parts=ranked,
        confidence=max(first.confidence, second.confidence),
        confirmed=first.confirmed or second.confirmed,
        photos=list(dict.fromkeys([*first.photos, *second.photos])),
        pictures=sorted([*first.pictures, *second.pictures], key=lambda picture: picture.is_earlier),
        change=change,
        new_length_m=round(sum(map(gained_m, (first, second))), 3) or None if change in GROWN else None,
        merged_ids=sorted({*first.merged_ids, second.id, *second.merged_ids}),
        review=wider.review.but(status="accepted", carried_from=None, notes=notes, drawn=one.drawn and other.drawn),
    )


def gained_m(crack: Crack) -> float:
    return (crack.length_m if crack.change == "new" else crack.new_length_m) or 0


def by_gauge(crack: Crack, date: datetime.date) -> Crack:
    """The reading is its maximum width, until photos of a later date measure it again."""
    gauge_mm = crack.review.gauge_mm
    if gauge_mm is None or crack.length_m is None or (crack.review.gauge_date != date and crack.change != "not_seen"):
        return crack
    photo_mm = crack.review.photo_width_mm or (None if crack.is_gauged else crack.max_width_mm)
    figures = {"max_width_mm": gauge_mm, "max_width_sigma_mm": GAUGE_SIGMA_MM, "width_below_mm": None}
    widest = max(crack.parts, key=lambda part: part.max_width_mm or 0, default=None)
    parts = [
        part.but(**figures) if part is widest or (part.max_width_mm or part.width_below_mm or 0) > gauge_mm else part
        for part in crack.parts
    ]
    return said(crack, photo_width_mm=photo_mm).but(**figures, parts=parts)


def regraded(crack: Crack, grading: Grading) -> Crack:
    def graded(part: Part) -> Part:
        if not crack.stands or not part.guid or not (standard := standard_for(grading, part.guid)):
            return part.but(grade=None)
        widest = part.max_width_mm and (part.max_width_mm / 1000, (part.max_width_sigma_mm or 0) / 1000)
        extent = Extent(part.length_m or 0, widest or None, part.width_below_mm and part.width_below_mm / 1000)
        return part.but(grade=grade_of(standard, extent, crack.spacing_m, to_scale=part.length_m is not None))

    parts = [*map(graded, crack.parts)]
    return crack.but(parts=parts, grade=worst(part.grade for part in parts))


def with_history(crack: Crack, date: datetime.date) -> Crack:
    """This inspection's entry says what the record now does."""
    if not crack.is_found or not crack.history or crack.history[-1].date != date:
        return crack
    figures = {name: getattr(crack, name) for name in FIGURES}
    return crack.but(history=[*crack.history[:-1], crack.history[-1].but(**figures)])
