"""The spreadsheets: one row for each crack, for each element, and for each place to photograph again."""

import csv
import datetime
import io
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from schemas.assessment import FIGURES, Element, Grade, Place
from schemas.inspection import Crack, Inspection
from twin_plugin.exporters.bands import band_of
from twin_plugin.exporters.waypoints import Waypoint, waypoints_of

GRADE = ("grade", "clause", "straddles_mm")
PATTERN = ("direction", "spacing_m", "density_m_per_m2")
CHANGE = ("change", "width_change_mm", "width_change_sigma_mm", "new_length_m", "lost_length_m")
CRACK_COLUMNS = (
    *("id", "host", "host_class", *FIGURES, "width_band", "confidence", "confirmed", "x", "y", "z"),
    *("photos", "ifc_guid", "host_guids", *GRADE, *PATTERN, *CHANGE, "first_found", "merged_ids"),
    *("review", "notes", "drawn", "gauge_mm", "gauge_date", "photo_width_mm"),
)
DEFECT_COLUMNS = (
    "id",
    "kind",
    "host",
    "area_m2",
    "x",
    "y",
    "z",
    "first_found",
    "review",
    "notes",
    "photos",
    "ifc_guid",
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


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: list[list[object]]

    def csv(self) -> bytes:
        text = io.StringIO()
        csv.writer(text).writerows([self.columns, *(map(as_cell, row) for row in self.rows)])
        return text.getvalue().encode("utf-8-sig", "replace")  # without the mark, Excel garbles accents


def cells(record: object, names: Sequence[str]) -> list[object]:
    return [record and getattr(record, name) for name in names]


def grade_cells(grade: Grade | None) -> list[object]:
    return cells(grade, ("label", "clause", "straddles_mm"))


def middle_of(mark: Crack) -> Sequence[float]:
    longest = max((branch.points_m for branch in mark.branches), key=len)
    return longest[len(longest) // 2]


def crack_table(inspection: Inspection) -> Table:
    hosts = {host.guid: host for host in inspection.hosts}

    def row(crack: Crack) -> list[object]:
        return [
            *(crack.id, *cells(hosts[crack.host_guids[0]] if crack.host_guids else None, ("name", "ifc_class"))),
            *(*cells(crack, FIGURES), band_of(crack).name, crack.confidence, crack.confirmed, *middle_of(crack)),
            *(" | ".join(crack.photos), crack.ifc_guid, " ".join(crack.host_guids)),
            *(*grade_cells(crack.grade), *cells(crack, PATTERN + CHANGE)),
            *(crack.history[0].date if crack.history else inspection.date, " ".join(crack.merged_ids)),
            *(crack.review.status, " | ".join(crack.review.notes)),
            *cells(crack.review, ("drawn", "gauge_mm", "gauge_date", "photo_width_mm")),
        ]

    return Table(CRACK_COLUMNS, [*map(row, inspection.cracks)])


def defect_table(inspection: Inspection) -> Table:
    names = {host.guid: host.name for host in inspection.hosts}

    def row(defect: Crack) -> list[object]:
        return [
            *(defect.id, defect.kind, names[defect.host_guids[0]] if defect.host_guids else None, defect.area_m2),
            *(*middle_of(defect), defect.history[0].date, defect.review.status, " | ".join(defect.review.notes)),
            *(" | ".join(defect.photos), defect.ifc_guid),
        ]

    return Table(DEFECT_COLUMNS, [*map(row, inspection.defects)])


def element_table(inspection: Inspection) -> Table:
    def row(element: Element) -> list[object]:
        name = element.name if element.guid else "On no element"
        figures = (*cells(element, ELEMENT[1:]), *grade_cells(element.worst_grade), *cells(element.coverage, COVERAGE))
        return [name, *figures, element.guid]

    return Table((*ELEMENT, "worst_grade", *GRADE[1:], *COVERAGE, "guid"), [*map(row, inspection.elements)])


def refly_table(inspection: Inspection) -> Table:
    names = {element.guid: element.name for element in inspection.elements}

    def row(place: Place, waypoint: Waypoint | None) -> list[object]:
        return [
            *(place.id, place.reason, names.get(place.element_guid), place.crack, place.area_m2, place.distance_m),
            *(place.is_clear, *place.camera_m, *place.direction, *place.target_m),
            *(waypoint.camera if waypoint else [None] * 3),
            *(waypoint and waypoint.heading_deg, place.pitch_deg, place.element_guid),
        ]

    waypoints = (
        waypoints_of(inspection.refly, inspection.on_map) if inspection.on_map else [None] * len(inspection.refly)
    )
    return Table(REFLY_COLUMNS, [*map(row, inspection.refly, waypoints)])


def properties_of(tables: Mapping[str, Table]) -> Iterator[dict[str, object]]:
    """The row of each crack, then of each defect, as JSON takes it."""
    for table in (tables["Cracks"], tables["Defects"]):
        for row in table.rows:
            plain = (value.isoformat() if isinstance(value, datetime.date) else value for value in row)
            yield {"kind": "crack"} | dict(zip(table.columns, plain, strict=True))
