"""`model.ifc`: the owner's file with the cracks added, or a new one with the photographed faces. And `cracks.ifc`."""

import uuid
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from schemas.arrays import Array
from schemas.assessment import Verdict
from schemas.inspection import Inspection
from twin_plugin.exporters.ifc.additions import Additions, Entity, Step
from twin_plugin.exporters.ifc.blank import blank_project, put_on_map
from twin_plugin.exporters.ifc.cracks import CrackWriter
from twin_plugin.exporters.ifc.properties import describe_element, drop_our_sets, our_definitions
from twin_plugin.exporters.ifc.shapes import Shapes
from twin_plugin.model.faces import Faces
from twin_plugin.model.georeference import Georeference
from twin_plugin.model.held import FACE_TYPE
from twin_plugin.model.reading import IfcSource, parse


def file_origin_m(inspection: Inspection) -> Array:
    """What the files' world coordinates lack. On a map, their map conversion adds it back."""
    return np.array(inspection.frame.origin_m) if inspection.frame.crs else np.zeros(3)


def describe_elements(new: Additions, inspection: Inspection, hosts: Mapping[str, Entity | Step]) -> None:
    """What an earlier inspection said of an element stays, unless this one saw the element or a crack on it."""
    touched = {guid for crack in inspection.cracks if crack.change != "not_seen" for guid in crack.host_guids}
    touched |= {
        guid
        for crack in inspection.cracks + inspection.rejected
        if crack.review != Verdict()
        for guid in crack.host_guids
    }
    for summary in (summary for summary in inspection.elements if summary.guid in hosts):
        host = hosts[summary.guid or ""]
        is_seen = summary.guid in touched or bool(summary.coverage and summary.coverage.share_inspected)
        if isinstance(host, Entity) and new.source.has_been_inspected and our_definitions(host):
            if not is_seen:
                continue
            drop_our_sets(new, host)
        if is_seen or summary.cracks:
            describe_element(new, host, summary, inspection)


def owners_file_with_cracks(
    source: IfcSource, inspection: Inspection, held: Inspection | None = None, *, proxies: bool = False
) -> bytes:
    """`held` is what the model holds already."""
    new = Additions(source, inspection.structure_id)
    guids = {guid for crack in inspection.marks for guid in crack.host_guids}
    guids |= {summary.guid for summary in inspection.elements if summary.guid}
    hosts = {guid: new.model.by_guid(guid) for guid in guids}
    CrackWriter(new, Shapes(new, np.zeros(3)), inspection, hosts, proxies).write_all(held)
    describe_elements(new, inspection, hosts)
    return new.spliced()


def blank_file(inspection: Inspection, name: str, identity: uuid.UUID, stated: Georeference | None = None) -> Shapes:
    frame = inspection.frame
    model = blank_project(name + (", not to scale" if frame.kind == "unscaled" else ""), identity)
    if frame.crs:
        put_on_map(model, frame.crs, frame.origin_m)
    elif stated:
        motion = stated.map_from_model
        put_on_map(model, stated.crs, tuple(motion[:3, 3].tolist()), tuple(motion[:2, 0]), stated.grid_scale)
    return Shapes(Additions(parse(Path(name), model.to_string().encode()), identity), file_origin_m(inspection))


def cracks_only_file(inspection: Inspection, stated: Georeference | None) -> bytes:
    """IFC4 in metres, in the same world coordinates as `model.ifc` and with its place on the map."""
    shapes = blank_file(inspection, "Cracks", uuid.uuid5(inspection.structure_id, "cracks only"), stated)
    CrackWriter(shapes.new, shapes, inspection, {}, proxies=True, with_records=False).write_all(None)
    return shapes.new.spliced()


def new_file_with_cracks(inspection: Inspection, faces: Faces) -> bytes:
    shapes, geometry = blank_file(inspection, "Crack inspection", inspection.structure_id), faces.geometry
    new, hosts = shapes.new, dict[str, Step]()

    def surface(ifc_class: str, name: str | None, triangles: Array, **attributes: object) -> Step:
        placement, shape = shapes.of_surface(geometry.vertices_m, triangles)
        return new.rooted(ifc_class, "", Name=name, ObjectPlacement=placement, Representation=shape, **attributes)

    for number, host in enumerate(geometry.hosts):
        own = geometry.triangles[geometry.host_of == number]
        hosts[host.guid] = surface(host.ifc_class, host.name, own, GlobalId=host.guid, ObjectType=FACE_TYPE)
    elements = list(hosts.values())
    if len(faces.ground):
        elements.append(surface("IfcGeographicElement", "Ground", faces.ground, PredefinedType=Step(".TERRAIN.")))
    site = new.model.by_type("IfcSite")[0]
    new.rooted("IfcRelContainedInSpatialStructure", "faces", RelatingStructure=site, RelatedElements=elements)
    CrackWriter(new, shapes, inspection, hosts, proxies=True).write_all(None)
    describe_elements(new, inspection, hosts)
    return new.spliced()
