"""The spreadsheets: one row for each crack, for each element, and for each place to photograph again."""

import csv
import io
from collections.abc import Iterable, Sequence

from schemas.assessment import FIGURES, Element, Grade, Place
from schemas.inspection import Crack, Inspection
from twin_plugin.exporters.bands import band_of
from twin_plugin.exporters.waypoints import ToGlobe, Waypoint, waypoints_of

GRADE = ("grade", "clause", "straddles_mm")
PATTERN = ("direction", "spacing_m", "density_m_per_m2")
CHANGE = ("change", "width_change_mm", "width_change_sigma_mm", "new_length_m", "lost_length_m")
CRACK_COLUMNS = (
    *("id", "host", "host_class", *FIGURES, "width_band", "confidence", "confirmed", "x", "y", "z"),
    *("photos", "ifc_guid", "host_guids", *GRADE, *PATTERN, *CHANGE, "first_found", "merged_ids"),
)
ELEMENT = ("name", "ifc_class", "cracks", "length_m", "widest_crack", "max_width_mm", "max_width_sigma_mm")
COVERAGE = ("area_m2", "share_inspected", "finest_width_mm", "typical_finest_width_mm")
REFLY_COLUMNS = (
    *("id", "reason", "element", "crack", "area_m2", "distance_m", "clear"),
    *(f"{vector}_{axis}" for vector in ("camera", "direction", "target") for axis in "xyz"),
    *("longitude", "latitude", "height_m", "heading_deg", "pitch_deg", "element_guid"),
)
FORMULA_STARTS = ("=", "+", "-", "@")


def as_cell(value: object) -> object:
    """A spreadsheet would run a name that starts as a formula does."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"'{value}" if isinstance(value, str) and value.lstrip().startswith(FORMULA_STARTS) else value


def table(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([columns, *(map(as_cell, row) for row in rows)])
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel garbles accents


def cells(record: object, names: Sequence[str]) -> list[object]:
    return [record and getattr(record, name) for name in names]


def grade_cells(grade: Grade | None) -> list[object]:
    return cells(grade, ("label", "clause", "straddles_mm"))


def schedule_csv(inspection: Inspection) -> bytes:
    hosts = {host.guid: host for host in inspection.hosts}

    def row(crack: Crack) -> list[object]:
        longest = max((branch.points_m for branch in crack.branches), key=len)
        return [
            *(crack.id, *cells(hosts[crack.host_guids[0]] if crack.host_guids else None, ("name", "ifc_class"))),
            *(*cells(crack, FIGURES), band_of(crack).name, crack.confidence, crack.confirmed),
            *longest[len(longest) // 2],
            *(" | ".join(crack.photos), crack.ifc_guid, " ".join(crack.host_guids)),
            *(*grade_cells(crack.grade), *cells(crack, PATTERN + CHANGE)),
            *(crack.history[0].date if crack.history else inspection.date, " ".join(crack.merged_ids)),
        ]

    return table(CRACK_COLUMNS, map(row, inspection.cracks))


def elements_csv(inspection: Inspection) -> bytes:
    def row(element: Element) -> list[object]:
        name = element.name if element.guid else "On no element"
        figures = (*cells(element, ELEMENT[1:]), *grade_cells(element.worst_grade), *cells(element.coverage, COVERAGE))
        return [name, *figures, element.guid]

    return table((*ELEMENT, "worst_grade", *GRADE[1:], *COVERAGE, "guid"), map(row, inspection.elements))


def refly_csv(inspection: Inspection, to_globe: ToGlobe | None) -> bytes:
    names = {element.guid: element.name for element in inspection.elements}

    def row(place: Place, waypoint: Waypoint | None) -> list[object]:
        return [
            *(place.id, place.reason, names.get(place.element_guid), place.crack, place.area_m2, place.distance_m),
            *(place.is_clear, *place.camera_m, *place.direction, *place.target_m),
            *(waypoint.camera if waypoint else [None] * 3),
            *(waypoint and waypoint.heading_deg, place.pitch_deg, place.element_guid),
        ]

    waypoints = waypoints_of(inspection.refly, to_globe) if to_globe else [None] * len(inspection.refly)
    return table(REFLY_COLUMNS, map(row, inspection.refly, waypoints))
