"""The property sets: a crack's, its history's, and an element's summary. Values are in the project's units."""

from collections.abc import Mapping

from schemas.assessment import Element, Grade
from schemas.inspection import Crack, Inspection
from twin_plugin.exporters.bands import band_of
from twin_plugin.exporters.ifc.additions import Additions, Entity
from twin_plugin.model.reading import PROPERTY_SET

HISTORY_SET, ELEMENT_SET = "CrackTwin_History", "CrackTwin_Element"
Value = tuple[str, object]  # an IFC type, and None where there is no value


def length(new: Additions, value: float | None, metres: float = 1) -> Value:
    return "IfcLengthMeasure", None if value is None else float(f"{value * metres / new.unit_m:.7g}")


def width(new: Additions, value_mm: float | None) -> Value:
    return length(new, value_mm, 1e-3)


def date_of(new: Additions, inspection: Inspection) -> Value:
    return "IfcLabel" if new.is_2x3 else "IfcDate", inspection.date.isoformat()


def grade_values(new: Additions, name: str, grade: Grade | None) -> dict[str, Value]:
    if grade is None:
        return {}
    return {
        name: ("IfcLabel", grade.label),
        "Clause": ("IfcLabel", grade.clause),
        "StraddlesLimit": width(new, grade.straddles_mm),
    }


def define(new: Additions, element: Entity, name: str, identity: str, values: Mapping[str, Value]) -> None:
    properties = [
        new.add("IfcPropertySingleValue", key, NominalValue=new.value(ifc_type, value))
        for key, (ifc_type, value) in values.items()
        if value is not None
    ]
    own = new.rooted("IfcPropertySet", identity, Name=name, HasProperties=properties)
    new.rooted("IfcRelDefinesByProperties", identity, RelatedObjects=[element], RelatingPropertyDefinition=own)


def describe_crack(new: Additions, element: Entity, crack: Crack, inspection: Inspection) -> None:
    values = {
        "CrackId": ("IfcIdentifier", crack.id),
        "InspectionDate": date_of(new, inspection),
        "Length": length(new, crack.length_m),
        "MaxWidth": width(new, crack.max_width_mm),
        "MaxWidthSigma": width(new, crack.max_width_sigma_mm),
        "WidthBelow": width(new, crack.width_below_mm),
        "WidthBand": ("IfcLabel", band_of(crack).name),
        **grade_values(new, "Grade", crack.grade),
        "Direction": ("IfcLabel", crack.direction),
        "Spacing": length(new, crack.spacing_m),
        "DensityPerMetre": ("IfcReal", crack.density_m_per_m2),
        "Change": ("IfcLabel", crack.change),
        "WidthChange": width(new, crack.width_change_mm),
        "WidthChangeSigma": width(new, crack.width_change_sigma_mm),
        "NewLength": length(new, crack.new_length_m),
        "LostLength": length(new, crack.lost_length_m),
        "MergedCracks": ("IfcText", " ".join(crack.merged_ids) or None),
        "Confidence": ("IfcNormalisedRatioMeasure", crack.confidence),
        "Confirmed": ("IfcBoolean", crack.confirmed),
        "HostOffset": length(new, crack.host_offset_m),
        "OtherHosts": ("IfcText", " ".join(crack.host_guids[1:]) or None),
    }
    define(new, element, PROPERTY_SET, crack.ifc_guid, values)
    history: dict[str, Value] = {}
    for number, past in enumerate(crack.history, start=1):  # single values, since few viewers show a table
        own = {
            "Change": ("IfcLabel", past.change or "found"),
            "Length": length(new, past.length_m),
            "MaxWidth": width(new, past.max_width_mm),
            "MaxWidthSigma": width(new, past.max_width_sigma_mm),
            "WidthBelow": width(new, past.width_below_mm),
            "TemperatureCelsius": ("IfcReal", past.temperature_c),
        }
        history |= {f"{number:02d} {past.date} {name}": value for name, value in own.items()}
    if len(crack.history) > 1:
        define(new, element, HISTORY_SET, f"{crack.ifc_guid} history", history)


def describe_element(new: Additions, host: Entity, summary: Element, inspection: Inspection) -> None:
    coverage = summary.coverage
    values = {
        "InspectionDate": date_of(new, inspection),
        "CrackCount": ("IfcInteger", summary.cracks),
        "CrackLength": length(new, summary.length_m),
        "WidestCrack": ("IfcIdentifier", summary.widest_crack),
        "MaxWidth": width(new, summary.max_width_mm),
        **grade_values(new, "WorstGrade", summary.worst_grade),
        "ShareInspected": ("IfcNormalisedRatioMeasure", coverage and coverage.share_inspected),
        "OpenSquareMetres": ("IfcReal", coverage and coverage.area_m2),
        "TypicalFinestWidth": width(new, coverage.typical_finest_width_mm if coverage else None),
        "FinestWidth": width(new, coverage.finest_width_mm if coverage else None),
    }
    define(new, host, ELEMENT_SET, f"{summary.guid} summary", values)
