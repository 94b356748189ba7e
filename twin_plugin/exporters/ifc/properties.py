"""The property sets: a crack's, its history's, an element's summary, and the record. All in the project's units."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from schemas.assessment import Element, Grade
from schemas.inspection import Crack, Inspection
from schemas.record import Record
from twin_plugin.exporters.bands import band_of
from twin_plugin.exporters.ifc.additions import Additions, Entity, Step, typed
from twin_plugin.model.held import CRACK_SET, RECORD_SET, packed
from twin_plugin.model.step import quoted

HISTORY_SET, ELEMENT_SET = "CrackTwin_History", "CrackTwin_Element"
LONGEST_TEXT = 2500  # STEP allows 32,769 letters, and one may take twelve
OUR_SETS = (CRACK_SET, HISTORY_SET, ELEMENT_SET, RECORD_SET)
LENGTH, LABEL, TEXT, DATE, RATIO = "IfcLengthMeasure", "IfcLabel", "IfcText", "IfcDate", "IfcNormalisedRatioMeasure"


@dataclass(frozen=True)
class Property:
    ifc_type: str
    meaning: str
    is_required: bool = False
    metres: float = 1.0  # in the record's unit, for a length


def width(meaning: str) -> Property:
    return Property(LENGTH, meaning, metres=1e-3)


OF_CRACKS = {
    "CrackId": Property("IfcIdentifier", "Its name in every deliverable and every inspection", True),
    "InspectionDate": Property(DATE, "The inspection that these values are from", True),
    "Length": Property(LENGTH, "Of all its branches"),
    "MaxWidth": width("The largest width that holds over a stretch"),
    "MaxWidthSigma": width("One standard deviation of that"),
    "WidthBelow": width("An upper bound, for a crack that is too fine to measure"),
    "WidthBand": Property(LABEL, "The band of widths that gives its colour", True),
    "Grade": Property(LABEL, "By the standard in Clause"),
    "Clause": Property(LABEL, "The standard that it is graded by"),
    "StraddlesLimit": width("A limit of the standard that lies within the width's uncertainty"),
    "Direction": Property(LABEL, "On its host, or by the plumb line"),
    "Spacing": Property(LENGTH, "To the next crack that runs beside it"),
    "DensityPerMetre": Property("IfcReal", "Of a network, in metres a square metre"),
    "Change": Property(LABEL, "Since the inspection before"),
    "WidthChange": width("Since the inspection before"),
    "WidthChangeSigma": width("One standard deviation of that"),
    "NewLength": Property(LENGTH, "What the earlier photos would have shown, and did not"),
    "LostLength": Property(LENGTH, "What these photos would have shown, and did not"),
    "MergedCracks": Property(TEXT, "The cracks that have grown together with it"),
    "Confidence": Property(RATIO, "It ranks cracks, and is no probability", True),
    "Confirmed": Property("IfcBoolean", "False if only one photo could show it", True),
    "OnElement": Property("IfcBoolean", "False for a crack on no element, as in the ground", True),
    "Host": Property(TEXT, "The GlobalId of the element that most of it lies on"),
    "OtherHosts": Property(TEXT, "The GlobalIds of its further hosts"),
    "HostOffset": Property(LENGTH, "How far it stands in front of its host's modelled face"),
    "Review": Property(LABEL, "What the inspector decided: accepted or repaired"),
    "ReviewNotes": Property(TEXT, "What the inspector noted"),
    "Drawn": Property("IfcBoolean", "True if the inspector drew it"),
    "GaugeWidth": width("Its width by the inspector's gauge"),
    "GaugeDate": Property(DATE, "The inspection that the gauge was read in"),
    "SquareMetres": Property("IfcReal", "Within the outline of a spall or an exposed bar"),
}
OF_ELEMENTS = {
    **{name: OF_CRACKS[name] for name in ("InspectionDate", "MaxWidth", "Clause", "StraddlesLimit")},
    "CrackCount": Property("IfcInteger", "The cracks that stand on it", True),
    "CrackLength": Property(LENGTH, "Of their parts on it"),
    "WidestCrack": Property("IfcIdentifier", "The CrackId of the widest"),
    "WorstGrade": Property(LABEL, "By the standard in Clause"),
    "ShareInspected": Property(RATIO, "Of its faces that are open to the air"),
    "OpenSquareMetres": Property("IfcReal", "The area of those faces"),
    "TypicalFinestWidth": width("The finest crack that would have been found on half of what was inspected"),
    "FinestWidth": width("The same on nine tenths"),
}
PROPERTIES = OF_CRACKS | OF_ELEMENTS | {"TemperatureCelsius": Property("IfcReal", "Of the structure")}


def grade_values(name: str, grade: Grade | None) -> dict[str, object]:
    return {
        name: grade and grade.label,
        "Clause": grade and grade.clause,
        "StraddlesLimit": grade and grade.straddles_mm,
    }


def crack_values(crack: Crack, date: str) -> dict[str, object]:
    return {
        "CrackId": crack.id,
        "InspectionDate": date,
        "Length": crack.length_m,
        "MaxWidth": crack.max_width_mm,
        "MaxWidthSigma": crack.max_width_sigma_mm,
        "WidthBelow": crack.width_below_mm,
        "WidthBand": band_of(crack).name,
        **grade_values("Grade", crack.grade),
        "Direction": crack.direction,
        "Spacing": crack.spacing_m,
        "DensityPerMetre": crack.density_m_per_m2,
        "Change": crack.change,
        "WidthChange": crack.width_change_mm,
        "WidthChangeSigma": crack.width_change_sigma_mm,
        "NewLength": crack.new_length_m,
        "LostLength": crack.lost_length_m,
        "MergedCracks": " ".join(crack.merged_ids) or None,
        "Confidence": crack.confidence,
        "Confirmed": crack.confirmed,
        "OnElement": bool(crack.host_guids),
        "Host": next(iter(crack.host_guids), None),
        "OtherHosts": " ".join(crack.host_guids[1:]) or None,
        "HostOffset": crack.host_offset_m,
        "Review": crack.review.status,
        "ReviewNotes": " | ".join(crack.review.notes)[-LONGEST_TEXT:] or None,
        "Drawn": crack.review.drawn or None,
        "GaugeWidth": crack.review.gauge_mm,
        "GaugeDate": crack.review.gauge_date and crack.review.gauge_date.isoformat(),
        "SquareMetres": crack.area_m2,
    }


def history_values(crack: Crack) -> dict[str, object]:
    """Single values, since few viewers show a table."""
    values: dict[str, object] = {}
    for number, past in enumerate(crack.history, start=1):
        own = {
            "Change": past.change or "found",
            "Length": past.length_m,
            "MaxWidth": past.max_width_mm,
            "MaxWidthSigma": past.max_width_sigma_mm,
            "WidthBelow": past.width_below_mm,
            "TemperatureCelsius": past.temperature_c,
        }
        values |= {f"{number:02d} {past.date} {name}": value for name, value in own.items()}
    return values


def element_values(summary: Element, date: str) -> dict[str, object]:
    coverage = summary.coverage
    return {
        "InspectionDate": date,
        "CrackCount": summary.cracks,
        "CrackLength": summary.length_m,
        "WidestCrack": summary.widest_crack,
        "MaxWidth": summary.max_width_mm,
        **grade_values("WorstGrade", summary.worst_grade),
        "ShareInspected": coverage and coverage.share_inspected,
        "OpenSquareMetres": coverage and coverage.area_m2,
        "TypicalFinestWidth": coverage and coverage.typical_finest_width_mm,
        "FinestWidth": coverage and coverage.finest_width_mm,
    }


@cache
def known_as(name: str) -> tuple[str, Property]:
    """The name as it is written, and what its last word stands for. A part of the record is plain text."""
    return quoted(name), PROPERTIES.get(name.rsplit(maxsplit=1)[-1], Property(TEXT, ""))


def single_value(new: Additions, name: str, value: object) -> Step:
    written, kind = known_as(name)
    if kind.ifc_type == LENGTH and isinstance(value, float):
        value = float(f"{value * kind.metres / new.unit_m:.7g}")
    value = typed(LABEL if kind.ifc_type == DATE and new.is_2x3 else kind.ifc_type, value)
    return new.block(1, f"#{new.next_number}=IFCPROPERTYSINGLEVALUE({written},$,{value},$);\n")


def define(new: Additions, element: Entity | Step, name: str, identity: str, values: Mapping[str, object]) -> None:
    properties = [single_value(new, key, value) for key, value in values.items() if value is not None]
    own = new.rooted("IfcPropertySet", identity, Name=name, HasProperties=properties)
    new.rooted("IfcRelDefinesByProperties", identity, RelatedObjects=[element], RelatingPropertyDefinition=own)


def our_definitions(element: Entity) -> list[Entity]:
    links = (link for link in element.IsDefinedBy if link.is_a("IfcRelDefinesByProperties"))
    return [link for link in links if getattr(link.RelatingPropertyDefinition, "Name", None) in OUR_SETS]


def drop_our_sets(new: Additions, element: Entity) -> list[Entity]:
    """The relationships that went with them."""
    for link in (links := our_definitions(element)):
        new.drop(link, [link.RelatingPropertyDefinition], whole=True)
    return links


def describe_crack(new: Additions, element: Step, crack: Crack, inspection: Inspection) -> None:
    define(new, element, CRACK_SET, crack.ifc_guid, crack_values(crack, inspection.date.isoformat()))
    if len(crack.history) > 1:
        define(new, element, HISTORY_SET, f"{crack.ifc_guid} history", history_values(crack))


def describe_element(new: Additions, host: Entity | Step, summary: Element, inspection: Inspection) -> None:
    define(new, host, ELEMENT_SET, f"{summary.guid} summary", element_values(summary, inspection.date.isoformat()))


def store_record(new: Additions, element: Step, identity: str, record: Record) -> None:
    define(new, element, RECORD_SET, f"{identity} record", packed(record))
