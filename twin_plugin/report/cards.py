"""What is said of one mark, on its card and in the 3D view."""

from collections.abc import Iterator, Mapping

from schemas.assessment import Observation
from schemas.inspection import Crack, Host
from twin_plugin.exporters.wording import counted, words
from twin_plugin.report.units import Gauge


def host_words(mark: Crack, hosts: Mapping[str, Host]) -> str:
    names = [hosts[guid].label for guid in mark.host_guids]
    return " and ".join(dict.fromkeys(names)) or "No element"


def status_words(mark: Crack) -> str:
    earlier = f" at the inspection of {mark.review.carried_from}" * bool(mark.review.carried_from)
    return (mark.review.status or "not checked") + earlier + ", drawn by the inspector" * mark.review.drawn


def change_words(mark: Crack, gauge: Gauge) -> str:
    parts = [words(mark.change or "")]
    if mark.new_length_m:
        parts.append(f"by {gauge.length(mark.new_length_m)} in length")
    if mark.width_change_mm and mark.change in ("wider", "longer_and_wider", "narrower"):
        parts.append(f"by {gauge.width(abs(mark.width_change_mm), mark.width_change_sigma_mm)} in width")
    return ", ".join(parts)


def past_words(past: Observation, gauge: Gauge) -> str:
    figures = [gauge.length(past.length_m)] * bool(past.length_m) + [gauge.width(past.max_width_mm)] * bool(
        past.max_width_mm
    )
    return ", ".join(figures) or words(past.change or "found")


def facts_of(mark: Crack, hosts: Mapping[str, Host], gauge: Gauge) -> Iterator[tuple[str, str]]:
    said = mark.review
    yield "Element", host_words(mark, hosts)
    if mark.kind != "crack":
        yield "Area", gauge.area(mark.area_m2)
    elif gauge.is_scaled:
        by_photos = f" (photos: {gauge.width(said.photo_width_mm)})" if said.photo_width_mm else ""
        is_known = mark.max_width_mm or mark.width_below_mm
        yield "Widest", gauge.widest(mark) + f" by gauge{by_photos}" * mark.is_gauged if is_known else "not measurable"
        yield (
            "Length",
            gauge.length(mark.length_m) + (f", {mark.direction}".replace("map", "a network") if mark.direction else ""),
        )
    if said.gauge_mm and not mark.is_gauged:
        yield "Gauge", f"{gauge.width(said.gauge_mm)}, at the inspection of {said.gauge_date}"
    if grade := mark.grade:
        doubt = "" if grade.straddles_mm is None else f"; may lie on either side of {gauge.width(grade.straddles_mm)}"
        yield "Grade", grade.label + doubt
    if mark.change:
        yield "Change", change_words(mark, gauge)
    yield from ((str(past.date), past_words(past, gauge)) for past in mark.history[:-1][-4:])
    if mark.is_found and not said.drawn:
        sureness = f"confidence {mark.confidence:.2f}" if mark.confirmed else "unconfirmed"
        yield "Seen in", f"{counted(len(mark.photos), 'photo')}, {sureness}"
    if mark.merged_ids:
        yield "Includes", ", ".join(mark.merged_ids)
    yield "Review", status_words(mark)
    yield from (("Note", note) for note in said.notes)
