"""The member that a user names, out of an inspection's model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from schemas.control import folded
from schemas.errors import InputError
from schemas.inspection import Inspection
from schemas.notes import listed
from twin_plugin.exporters.ifc.writing import file_origin_m
from twin_plugin.fe.solid.bodies import body_of, triangles_of
from twin_plugin.fe.solid.concrete import Concrete, material_names, stated_concrete
from twin_plugin.fe.solid.member import Kind, Member, Part
from twin_plugin.fe.solid.thickening import thickened
from twin_plugin.model.geometry import NOT_PHYSICAL
from twin_plugin.model.held import FACE_TYPE, our_numbers
from twin_plugin.model.reading import IfcSource

USUAL_MPA = 30.0
THINNEST_M = 1e-4
KINDS: dict[str, Kind] = {
    "IfcColumn": "column",
    "IfcPile": "column",
    "IfcWall": "wall",
    "IfcBeam": "beam",
    "IfcSlab": "slab",
}


def name_of(element: Any) -> str:
    return element.Name or f"{element.is_a()} {element.GlobalId}"


def is_physical(element: Any) -> bool:
    return not any(map(element.is_a, NOT_PHYSICAL))


def element_named(text: str, source: IfcSource, inspection: Inspection) -> Any:
    cracks = our_numbers(source)
    elements = [one for one in source.parsed.by_type("IfcElement") if one.id() not in cracks and is_physical(one)]
    found = [element for element in elements if element.GlobalId == text.strip()]
    found = found or [element for element in elements if folded(element.Name or "").strip() == folded(text).strip()]
    if len(found) > 1:
        guids = listed([element.GlobalId for element in found])
        raise InputError(f"{source.path} has {len(found)} elements named {text}. Give one's GlobalId: {guids}.")
    if not found:
        hosts = [f"{host.guid} ({host.label})" for host in inspection.hosts]
        raise InputError(
            f"{source.path} has no element with the GlobalId or name {text[:80]}. Take one from elements.csv, in "
            "single quotes if it has a $." + f" Cracks lie on {listed(hosts)}." * bool(hosts)
        )
    return found[0]


def pieces_of(element: Any) -> list[Any]:
    """Itself or, if it has no shape of its own, the parts that it is assembled from."""
    parts = [part for relation in element.IsDecomposedBy for part in relation.RelatedObjects if is_physical(part)]
    return [element] if element.Representation or not parts else [piece for part in parts for piece in pieces_of(part)]


def concrete_of(element: Any, given: Concrete | None) -> Concrete:
    stated = stated_concrete(element)
    if given and stated and given.cylinder_mpa != stated.cylinder_mpa:
        return Concrete(given.cylinder_mpa, f"{given.source}, in place of {stated.source}")
    names = listed([f"'{name[:80]}'" for name in material_names(element)])
    cause = f"the model's {names} names no class of concrete" if names else "the model states no material"
    return stated or given or Concrete(USUAL_MPA, f"an assumption, as {cause}: give --concrete")


def member_of(
    source: IfcSource, inspection: Inspection, names: Sequence[str], given: Concrete | None, thickness_m: float | None
) -> Member:
    named = [element_named(name, source, inspection) for name in names]
    elements = list({piece.id(): piece for element in named for piece in pieces_of(element)}.values())
    faces = [element for element in elements if element.ObjectType == FACE_TYPE]
    if faces and thickness_m is None:
        raise InputError(
            f"{name_of(faces[0])} in {source.path} is a photographed face, with no solid behind it. "
            "Give --thickness in millimetres, or inspect again with --ifc."
        )
    if thickness_m is not None and not faces:
        raise InputError(f"{name_of(elements[0])} has a solid of its own in {source.path}. Leave --thickness out.")
    parts, stray_m = [], 0.0
    for element in elements:
        if thickness_m and element in faces and (surface := triangles_of(element, is_solid=False)):
            body, own_stray_m = thickened(name_of(element), *surface, thickness_m)
            stray_m = max(stray_m, own_stray_m)
        elif found := element.Representation and body_of(element):
            body = found
        else:
            raise InputError(f"{name_of(element)} has no 3D body in {source.path}. Export the model with its geometry.")
        kind = next((kind for ifc_class, kind in KINDS.items() if element.is_a(ifc_class)), None)
        parts.append(Part(element.GlobalId, name_of(element), body, concrete_of(element, given), kind))
    origin_m = np.zeros(3) if inspection.frame.kind == "model" else file_origin_m(inspection)
    member = Member(parts, origin_m, stray_m)
    if flat := next((alone for alone in member.each_alone if not alone.thickness_m > THINNEST_M), None):
        raise InputError(
            f"{flat.name} cannot be meshed: its faces enclose no volume in {source.path}. Export it as a closed solid."
        )
    return member
