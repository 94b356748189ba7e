"""The marks and the report, as the page takes them. Every figure arrives in words too, so that it formats none."""

from collections.abc import Collection, Sequence
from typing import Any

import numpy as np

from schemas.arrays import Array
from schemas.assessment import GROWN
from schemas.inspection import Crack, Picture
from schemas.workspace import key_of
from twin_plugin.exporters.wording import kind_words, words
from twin_plugin.grading.grades import severity
from twin_plugin.maps.choosing import points_of
from twin_plugin.maps.drawings import Drawing
from twin_plugin.report.cards import facts_of, host_words
from twin_plugin.report.colours import by_change, by_grade, by_width
from twin_plugin.report.content import Report
from twin_plugin.report.units import Gauge

BAR_SHARE = 0.25


def in_order(marks: Sequence[Crack]) -> list[Crack]:
    """One that no verdict changes."""
    return sorted(marks, key=lambda mark: (len(mark.id), mark.id))


def shapes_key(report: Report, marks: Sequence[Crack]) -> str:
    return key_of(report.basis.key, report.heading.units, [(mark.ifc_guid, len(mark.branches)) for mark in marks])


def doubt_of(mark: Crack) -> float:
    """The least certain are reviewed first."""
    return round(1 - mark.confidence + (not mark.confirmed) + 0.5 * (mark.change in ("not_found", "new", *GROWN)), 2)


def rows_of(report: Report, marks: Sequence[Crack]) -> dict[str, Any]:
    record, gauge, units = report.record, report.gauge, report.heading.units
    ways = {"width": by_width}
    ways |= ({"grade": by_grade} if report.is_graded else {}) | ({"change": by_change} if record.previous else {})
    swatches = {name: [way(mark, units) for mark in marks] for name, way in ways.items()}
    keys = {name: {swatch: n for n, swatch in enumerate(sorted(set(own)))} for name, own in swatches.items()}
    rows = [
        {
            "id": mark.id,
            "guid": mark.ifc_guid,
            "kind": kind_words(mark),
            "host": host_words(mark, report.hosts),
            "width": [mark.max_width_mm or 0, gauge.widest(mark, with_sigma=False).replace("under ", "<")],
            "length": [mark.length_m or 0, gauge.area(mark.area_m2) if mark.area_m2 else gauge.length(mark.length_m)],
            "grade": [severity(mark.grade), mark.grade.label.removeprefix("condition ")] if mark.grade else [-1, ""],
            "change": words(mark.change or ""),
            "status": mark.review.status,
            "isOpen": not mark.review.status or bool(mark.review.carried_from and mark.review.status == "accepted"),
            "doubt": doubt_of(mark),
            "swatches": {name: keys[name][own[number]] for name, own in swatches.items()},
            "facts": list(facts_of(mark, report.hosts, gauge)),
        }
        for number, mark in enumerate(marks)
    ]
    return {
        "title": report.title,
        "date": str(record.date),
        "inspector": report.heading.inspector,
        "logo": report.heading.logo,
        "units": units if gauge.is_scaled else None,
        "basis": report.basis.key,
        "shapes": shapes_key(report, marks),
        "keys": {name: list(own) for name, own in keys.items()},
        "figures": list(report.writer.figures()),
        "findings": list(report.writer.findings()),
        "hasTape": report.basis.workspace.tape.is_file(),
        "rows": rows,
    }


def flat(line: Array | Sequence[Sequence[float]], decimals: int) -> list[float]:
    return np.round(line, decimals).ravel().tolist()


def picture_of(picture: Picture, gauge: Gauge) -> dict[str, Any]:
    bar = gauge.bar(BAR_SHARE * picture.size_px[0] * picture.mm_per_px) if picture.mm_per_px else None
    return {
        "file": picture.file,
        "photo": picture.photo,
        "date": str(picture.date),
        "isEarlier": picture.is_earlier,
        "size": picture.size_px,
        "lines": [sum(line, ()) for line in picture.lines_px],
        "bar": bar and picture.mm_per_px and [bar[0] / picture.mm_per_px, bar[1]],
    }


def shapes_of(report: Report, marks: Sequence[Crack], files: Collection[str] | None = None) -> dict[str, Any]:
    """In the order of the rows. `files` are the pictures that the page has, if not all."""
    branches = [branch for mark in marks for branch in mark.branches]
    points, normals = points_of(marks, report.record.frame.origin_m)
    return {
        "key": shapes_key(report, marks),
        "points": points,
        "normals": (127 * normals).round().astype(np.int8),
        "widths": np.array([value for branch in branches for value in branch.width_mm], np.float32),
        "sigmas": np.array([value for branch in branches for value in branch.width_sigma_mm], np.float32),
        "branchStarts": np.cumsum([0, *(len(branch.points_m) for branch in branches)]).astype(np.uint32),
        "markStarts": np.cumsum([0, *(len(mark.branches) for mark in marks)]).astype(np.uint32),
        "pictures": [
            [picture_of(own, report.gauge) for own in mark.pictures if files is None or own.file in files]
            for mark in marks
        ],
    }


def map_of(drawing: Drawing, report: Report) -> dict[str, Any]:
    """Its places are from the top left, in letters."""
    sheet, letter = drawing.sheet, drawing.letter

    def placed(places: Array | Sequence[Any]) -> list[float]:
        return flat(((0, sheet.size[1]) + np.array(places) * (1, -1)) / letter, 2)

    bar = report.gauge.bar(1000 * BAR_SHARE * sheet.size[0]) if report.gauge.is_scaled else None
    strokes = [
        {
            "id": own.mark.id,
            "label": own.label,
            "colour": report.swatch_of(own.mark).colour,
            "lines": [*map(placed, own.lines)],
            "at": placed([own.label_at]),
            "size": flat(own.label_size / letter, 2),
            "leader": placed([own.points_to, own.label_edge]),
        }
        for own in drawing.strokes
    ]
    return {
        "title": drawing.title,
        "file": sheet.file,
        "size": flat(np.array(sheet.size) / letter, 2),
        "outlines": [*map(placed, sheet.outlines)],
        "rims": [*map(placed, sheet.rims)],
        "strokes": strokes,
        "bar": bar and [bar[0] / 1000 / letter, bar[1]],
        "key": sorted({report.swatch_of(own.mark) for own in drawing.strokes}),
    }


def report_of(report: Report) -> dict[str, Any]:
    return {
        "cover": report.basis.cover_file,
        "sections": report.sections,
        "maps": [map_of(drawing, report) for drawing in report.drawings],
        "order": [mark.id for mark in report.marks],
    }
