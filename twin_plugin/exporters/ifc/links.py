"""Our relationships that list cracks: one for each host, container, photo and inspection, kept across inspections."""

from dataclasses import dataclass, field

from twin_plugin.exporters.ifc.additions import Additions, Entity, Step, encoded

OURS = "CrackTwin"  # their name
ADHERES, ASSIGNED, CONTAINED = "IfcRelAdheresToElement", "IfcRelAssignsToProduct", "IfcRelContainedInSpatialStructure"
DOCUMENTED, GROUPED = "IfcRelAssociatesDocument", "IfcRelAssignsToGroup"
SIDES = {
    ADHERES: ("RelatingElement", "RelatedSurfaceFeatures"),
    ASSIGNED: ("RelatingProduct", "RelatedObjects"),
    CONTAINED: ("RelatingStructure", "RelatedElements"),
    DOCUMENTED: ("RelatingDocument", "RelatedObjects"),
    GROUPED: ("RelatingGroup", "RelatedObjects"),
}


def is_ours(link: Entity) -> bool:
    return link.is_a() in SIDES and link.Name == OURS


@dataclass
class Link:
    ifc_class: str
    head: Entity | Step
    members: dict[str, None]  # references, in order
    existing: Entity | None = None

    @classmethod
    def of(cls, existing: Entity) -> "Link":
        head, members = (getattr(existing, side) for side in SIDES[existing.is_a()])
        return cls(existing.is_a(), head, dict.fromkeys(map(encoded, members)), existing)


@dataclass
class Links:
    new: Additions
    by_guid: dict[str, Link] = field(default_factory=dict)
    guids: dict[tuple[str, str], str] = field(default_factory=dict)

    def find(self, ifc_class: str, identity: str) -> tuple[str, Link | None]:
        if (guid := self.guids.get((ifc_class, identity))) is None:
            guid = self.guids[ifc_class, identity] = self.new.guid(ifc_class, identity)
            if guid not in self.by_guid and (existing := self.new.existing(guid)):
                self.by_guid[guid] = Link.of(existing)
        return guid, self.by_guid.get(guid)

    def join(self, ifc_class: str, identity: str, head: Entity | Step, member: Step) -> None:
        guid, link = self.find(ifc_class, identity)
        self.by_guid.setdefault(guid, link or Link(ifc_class, head, {})).members[member] = None

    def leave(self, existing: Entity, member: Entity) -> None:
        if existing.GlobalId not in self.by_guid:
            self.by_guid[existing.GlobalId] = Link.of(existing)
        self.by_guid[existing.GlobalId].members.pop(encoded(member), None)

    def write(self) -> None:
        for guid, link in self.by_guid.items():
            existing, (one, many) = link.existing, SIDES[link.ifc_class]
            if existing and not link.members:
                self.new.drop(existing, [existing.RelatingDocument] if link.ifc_class == DOCUMENTED else [], whole=True)
            elif not existing or link.members != Link.of(existing).members:
                sides = {one: link.head, many: [*map(Step, link.members)]}
                self.new.rooted(link.ifc_class, "", GlobalId=guid, Name=OURS, replacing=existing, **sides)
