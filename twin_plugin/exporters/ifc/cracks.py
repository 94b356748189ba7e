"""Each crack as an IFC element, with its properties, its hosts, its place in the structure and its photos."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import quote

import ifcopenshell.util.element

from schemas.inspection import Crack, Inspection
from schemas.workspace import Workspace
from twin_plugin.exporters.ifc.additions import Additions, Entity, Step
from twin_plugin.exporters.ifc.links import ADHERES, ASSIGNED, CONTAINED, DOCUMENTED, GROUPED, Links, is_ours
from twin_plugin.exporters.ifc.properties import describe_crack, drop_our_sets, store_record
from twin_plugin.exporters.ifc.shapes import Shapes, representations_of
from twin_plugin.exporters.wording import kind_words
from twin_plugin.model.held import MERGED_TYPE, REJECTED_TYPE

EVIDENCE_PHOTOS = 3
LONGEST_LABEL = 255
FEATURE, PROXY = "IfcSurfaceFeature", "IfcBuildingElementProxy"


def is_current(held: Crack | None, crack: Crack) -> bool:
    """Whether the model already says all that was ever seen of a crack that this flight did not see."""
    if held is None or crack.change != "not_seen":
        return False
    seen, known = ([past for past in own.history if past.change != "not_seen"] for own in (held, crack))
    return (seen, held.review.but(carried_from=None)) == (known, crack.review.but(carried_from=None))


@dataclass
class CrackWriter:
    """`hosts` holds the elements that this file has, by GlobalId."""

    new: Additions
    shapes: Shapes
    inspection: Inspection
    hosts: Mapping[str, Entity | Step]
    proxies: bool  # in IFC4X3 too
    with_records: bool = True

    def __post_init__(self) -> None:
        self.links, self.visit = Links(self.new), self.inspection.date.isoformat()
        self.container_of, self.document_of = cache(self.find_container), cache(self.find_document)

    def find_container(self, host_guid: str | None) -> Entity | None:
        """The host's, or that of the assembly that it is part of; otherwise the site."""
        host, model = self.hosts.get(host_guid or ""), self.new.model
        if isinstance(host, Entity) and (container := ifcopenshell.util.element.get_container(host)):
            return container
        return next(iter([*model.by_type("IfcSite"), *model.by_type("IfcSpatialStructureElement")]), None)

    def find_document(self, photo: str) -> Entity | Step:
        """The date says in which inspection's folder the path holds."""
        if link := self.links.find(DOCUMENTED, f"{self.visit} {photo}")[1]:
            return link.head
        location = quote(Workspace(Path()).overlay(photo).as_posix())
        fits = len(location) <= LONGEST_LABEL or not self.new.is_2x3
        return self.new.add("IfcDocumentReference", location if fits else None, self.visit, photo[-LONGEST_LABEL:])

    @cached_property
    def group(self) -> Step:
        existing, name = self.new.existing(self.new.guid("IfcGroup", self.visit)), f"Crack inspection {self.visit}"
        if existing:
            drop_our_sets(self.new, existing)
        return self.new.rooted("IfcGroup", self.visit, Name=name, ObjectType="Inspection", replacing=existing)

    def strip(self, element: Entity, *, for_good: bool = False) -> list[Entity]:
        """Take from a crack what we gave it. What still refers to it then, which is the owner's."""
        dropped, others = drop_our_sets(self.new, element), []
        bodies = [] if for_good else representations_of(element)
        self.new.drop(element, [element.ObjectPlacement, None if bodies else element.Representation])
        for body in bodies:
            self.new.drop(body, body.Items)
        for link in self.new.model.get_inverse(element):
            if not is_ours(link):
                others += [] if link in dropped else [link]
            elif for_good or not link.is_a(GROUPED):  # it stays one of the earlier inspections' cracks
                self.links.leave(link, element)
        return others

    def retire(self, element: Entity, why: str, object_type: str) -> None:
        """A crack that was rejected or has grown into another goes, unless the owner has attached something to it."""
        if others := self.strip(element, for_good=True):
            said = {"Name": element.Name, "ObjectType": object_type, "Description": why}
            self.new.rooted(
                FEATURE if any(link.is_a() == ADHERES for link in others) else PROXY,
                "",
                GlobalId=element.GlobalId,
                replacing=element,
                **said,
            )
        else:
            self.new.drop(element, [], whole=True)

    def write(self, crack: Crack, existing: Entity | None) -> None:
        hosts = {guid: self.hosts[guid] for guid in crack.host_guids if guid in self.hosts}
        first = next(iter(hosts), None)
        is_feature = bool(hosts) and self.new.model.schema == "IFC4X3" and not self.proxies
        # Another program may have moved it into its own lists. It then stays what it is, and where it is.
        is_placed = any(link.is_a() in (ADHERES, CONTAINED) for link in (self.strip(existing) if existing else ()))
        is_feature = existing.is_a(FEATURE) if existing and is_placed else is_feature
        placement, shape = self.shapes.of_crack(crack, existing)
        element = self.new.rooted(
            FEATURE if is_feature else PROXY,
            crack.id,
            GlobalId=crack.ifc_guid,
            Name=f"{kind_words(crack)} {crack.id}",
            Description=existing and existing.Description,
            ObjectType=kind_words(crack),
            ObjectPlacement=placement,
            Representation=shape,
            Tag=crack.id,
            replacing=existing,
            **({"PredefinedType": Step(".DEFECT.")} if is_feature else {}),
        )
        if is_feature and first and not is_placed:
            self.links.join(ADHERES, first, hosts[first], element)
        for guid, host in () if is_feature else hosts.items():
            self.links.join(ASSIGNED, guid, host, element)
        if not is_feature and not is_placed and (container := self.container_of(first)):
            self.links.join(CONTAINED, container.GlobalId, container, element)
        for photo in crack.photos[:EVIDENCE_PHOTOS]:
            self.links.join(DOCUMENTED, f"{self.visit} {photo}", self.document_of(photo), element)
        self.links.join(GROUPED, self.visit, self.group, element)
        describe_crack(self.new, element, crack, self.inspection)
        if self.with_records:
            store_record(self.new, element, crack.ifc_guid, crack.but(pictures=[]))

    def write_all(self, held: Inspection | None) -> None:
        """`held` is what the model holds already."""
        by_id = {crack.id: crack for crack in held.marks} if held else {}
        for crack in self.inspection.marks:
            if not is_current(by_id.get(crack.id), crack):
                self.write(crack, self.new.existing(crack.ifc_guid))
            for merged in (by_id[name] for name in crack.merged_ids if name in by_id):
                self.retire(self.new.model.by_guid(merged.ifc_guid), f"Now part of {crack.id}", MERGED_TYPE)
        for name in (name for crack in self.inspection.rejected for name in (crack.id, *crack.merged_ids)):
            if name in by_id:
                self.retire(self.new.model.by_guid(by_id[name].ifc_guid), "Rejected by the inspector", REJECTED_TYPE)
        if self.with_records:
            bare = {name: list[object]() for name, value in self.inspection if isinstance(value, list)}
            store_record(
                self.new, self.group, self.visit, self.inspection.but(**bare).but(last_ids=self.inspection.last_ids)
            )
        self.links.write()
