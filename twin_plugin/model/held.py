"""The cracks that a model already holds, and the record that is stored with them."""

import base64
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import ifcopenshell
import ifcopenshell.util.placement
import ifcopenshell.util.unit
import numpy as np

from schemas.arrays import Array, affine, transformed
from schemas.errors import InputError
from schemas.frame import Frame
from schemas.inspection import Crack, Inspection
from schemas.record import Record, Stored
from twin_plugin.model.reading import IfcSource

CRACK_SET, RECORD_SET = "CrackTwin_Crack", "CrackTwin_Record"
MERGED_TYPE, REJECTED_TYPE, FACE_TYPE = "Merged crack", "Rejected crack", "Photographed face"
PART_LETTERS = 30_000  # STEP allows a string 32,769
MOST_BYTES = 50_000_000  # of one record, unpacked
SAME_PLACE_M = 1e-4
Entity = ifcopenshell.entity_instance


def packed(record: Record) -> dict[str, str]:
    """As named texts: its JSON, deflated and in base 64."""
    text = base64.b64encode(zlib.compress(record.model_dump_json(exclude_defaults=True).encode(), 1)).decode()
    return {
        f"Part {1 + at // PART_LETTERS:03d}": text[at : at + PART_LETTERS] for at in range(0, len(text), PART_LETTERS)
    }


def unpacked(kind: type[Stored], properties: Entity) -> Stored:
    parts = sorted((part.Name, part.NominalValue.wrappedValue) for part in properties.HasProperties)
    deflated = base64.b64decode("".join(text for _, text in parts))
    return kind.model_validate_json(zlib.decompressobj().decompress(deflated, MOST_BYTES))


def origin_of(crack: Crack) -> Array:
    """Where its element is placed, in the record's frame."""
    return np.round(crack.branches[0].points_m[0], 3)


def described_by(source: IfcSource, name: str) -> Iterator[tuple[Entity, Entity]]:
    """Each object that has a property set of this name, with that set."""
    if source.has_been_inspected:
        for properties in source.parsed.by_type("IfcPropertySet"):
            if properties.Name == name:
                links = source.parsed.get_inverse(properties)
                yield from ((o, properties) for link in links for o in getattr(link, "RelatedObjects", ()))


def our_numbers(source: IfcSource) -> set[int]:
    """Of the elements that are cracks, or were before they merged."""
    elements = source.parsed.by_type("IfcElement") if source.has_been_inspected else []
    merged = {element.id() for element in elements if element.ObjectType in (MERGED_TYPE, REJECTED_TYPE)}
    return merged | {element.id() for element, _ in described_by(source, CRACK_SET)}


def moved_crack(crack: Crack, motion: Array) -> Crack:
    """After a rigid (4, 4) one."""
    branches = [
        branch.model_copy(
            update={
                "points_m": [*map(tuple, transformed(motion, np.array(branch.points_m)).round(5).tolist())],
                "normals": branch.normals and [*map(tuple, (np.array(branch.normals) @ motion[:3, :3].T).tolist())],
            }
        )
        for branch in crack.branches
    ]
    return crack.model_copy(update={"branches": branches})


def where_it_is(crack: Crack, element: Entity, unit_m: float) -> Crack:
    """The model may have been moved since, or be in other coordinates than the record."""
    placement = ifcopenshell.util.placement.get_local_placement(element.ObjectPlacement)
    motion = affine(placement[:3, :3], unit_m * placement[:3, 3] - placement[:3, :3] @ origin_of(crack))
    crack = moved_crack(crack, motion) if np.abs(motion - np.eye(4)).max() > SAME_PLACE_M else crack
    return crack.model_copy(update={"ifc_guid": element.GlobalId})


def bare_cracks(source: IfcSource) -> list[Entity]:
    """Ours by their names, whatever has become of their properties."""
    elements = source.parsed.by_type("IfcElement") if source.has_been_inspected else []
    return [e for e in elements if e.ObjectType == "Crack" and re.fullmatch(r"Crack C-\d{4,}", e.Name or "")]


@dataclass(frozen=True)
class Held:
    """The last inspection that was written into a model, with all the cracks that the model has, in its coordinates."""

    inspection: Inspection
    written_in: Frame


def read_held(source: IfcSource) -> Held | None:
    remedy = "Give --ifc the model without the cracks, and --previous the last inspection's folder."
    elements, stored = (
        list(
            {e.id(): e for e in (*(own for own, _ in described_by(source, CRACK_SET)), *bare_cracks(source))}.values()
        ),
        dict(described_by(source, RECORD_SET)),
    )
    groups = [group for group in stored if group.is_a("IfcGroup")]
    if elements and (not groups or any(element not in stored for element in elements)):
        raise InputError(f"{source.path} holds CrackTwin's cracks without their property set {RECORD_SET}. {remedy}")
    if not groups:
        return None
    unit_m = ifcopenshell.util.unit.calculate_unit_scale(source.parsed)
    try:
        headers = [unpacked(Inspection, stored[group]) for group in sorted(groups, key=lambda g: -stored[g].id())]
        last = max(headers, key=lambda header: header.date)
        cracks = [where_it_is(unpacked(Crack, stored[element]), element, unit_m) for element in elements]
        frame = last.frame.model_copy(update={"kind": "model", "crs": None})
        frame = frame.around(np.median([origin_of(crack) for crack in cracks] or [np.zeros(3)], axis=0))
        cracks.sort(key=lambda crack: (len(crack.id), crack.id))
        marks = {
            "cracks": [c for c in cracks if c.kind == "crack"],
            "defects": [c for c in cracks if c.kind != "crack"],
        }
        inspection = Inspection.model_validate({**dict(last), "frame": frame, **marks})
    except (ValueError, zlib.error, AttributeError, TypeError):
        raise InputError(
            f"{source.path}: a {RECORD_SET} is damaged or from a later CrackTwin, or a crack was copied. {remedy}"
        ) from None
    if last.frame.kind == "unscaled":
        raise InputError(f"{source.path} is not to scale. Leave --ifc out, and give its folder as --previous.")
    return Held(inspection, last.frame)
