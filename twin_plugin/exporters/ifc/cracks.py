"""Each crack as an IFC element, with its properties, its hosts, its place in the structure and its photos."""

from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

import ifcopenshell.util.element

from schemas.arrays import Array
from schemas.inspection import Inspection
from schemas.workspace import Workspace
from twin_plugin.exporters.ifc.additions import Additions, Entity
from twin_plugin.exporters.ifc.properties import describe_crack
from twin_plugin.exporters.ifc.shapes import Shapes

EVIDENCE_PHOTOS = 3
LONGEST_LABEL = 255


def container_of(new: Additions, hosts: list[Entity]) -> Entity | None:
    """The first host's, or that of the assembly that it is part of; for a crack with none, the site."""
    if hosts and (container := ifcopenshell.util.element.get_container(hosts[0])):
        return container
    return next(iter([*new.model.by_type("IfcSite"), *new.model.by_type("IfcSpatialStructureElement")]), None)


def add_cracks(new: Additions, shapes: Shapes, inspection: Inspection, less_m: Array, *, proxies: bool) -> None:
    """The file's world coordinates are the record's less `less_m`. `proxies` keeps to them in IFC4X3 too."""
    adhering, assigned, contained = (defaultdict[Entity, list[Entity]](list) for _ in range(3))
    shown, elements = defaultdict(list), []
    for crack in inspection.cracks:
        hosts = [new.model.by_guid(guid) for guid in crack.host_guids]
        placement, shape = shapes.of_crack(crack, less_m)
        common: dict[str, object] = {
            "GlobalId": crack.ifc_guid,
            "Name": f"Crack {crack.id}",
            "ObjectType": "Crack",
            "Tag": crack.id,
        }
        common |= {"ObjectPlacement": placement, "Representation": shape}
        if hosts and new.model.schema == "IFC4X3" and not proxies:
            element = new.rooted("IfcSurfaceFeature", crack.id, PredefinedType="DEFECT", **common)
            adhering[hosts[0]].append(element)
        else:
            element = new.rooted("IfcBuildingElementProxy", crack.id, **common)
            for host in hosts:
                assigned[host].append(element)
            if container := container_of(new, hosts):
                contained[container].append(element)
        describe_crack(new, element, crack, inspection)
        for photo in crack.photos[:EVIDENCE_PHOTOS]:
            shown[photo].append(element)
        elements.append(element)

    visit = inspection.date.isoformat()
    for host, own in adhering.items():
        new.rooted("IfcRelAdheresToElement", f"{visit} {host.id()}", RelatingElement=host, RelatedSurfaceFeatures=own)
    for host, own in assigned.items():
        new.rooted("IfcRelAssignsToProduct", f"{visit} {host.id()}", RelatingProduct=host, RelatedObjects=own)
    for place, own in contained.items():
        new.rooted(
            "IfcRelContainedInSpatialStructure", f"{visit} {place.id()}", RelatingStructure=place, RelatedElements=own
        )
    for photo, own in shown.items():
        location = quote(Workspace(Path()).overlay(photo).as_posix())
        fits = len(location) <= LONGEST_LABEL or not new.is_2x3
        document = new.add("IfcDocumentReference", location if fits else None, Name=photo[-LONGEST_LABEL:])
        new.rooted("IfcRelAssociatesDocument", f"{visit} {photo}", RelatingDocument=document, RelatedObjects=own)
    group = new.rooted("IfcGroup", visit, Name=f"Crack inspection {visit}", ObjectType="Inspection")
    if elements:
        new.rooted("IfcRelAssignsToGroup", visit, RelatingGroup=group, RelatedObjects=elements)
