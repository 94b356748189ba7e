"""New entities for a model, and the owner's own bytes with those entities spliced in.

The parsed file is never written back: that would lose whatever the parser did not understand.
"""

import re
import time
import uuid
from collections.abc import Sequence
from functools import cached_property
from importlib.metadata import version
from typing import Any

import ifcopenshell
import ifcopenshell.guid
import ifcopenshell.util.unit

from twin_plugin.model.reading import IfcSource

Entity = ifcopenshell.entity_instance


def guid_of(namespace: uuid.UUID, name: str) -> str:
    """A GlobalId that is the same whenever the same thing is written."""
    return str(ifcopenshell.guid.compress(uuid.uuid5(namespace, name).hex))


class Additions:
    def __init__(self, source: IfcSource, namespace: uuid.UUID) -> None:
        self.source, self.model, self.namespace = source, source.parsed, namespace
        self.is_2x3 = self.model.schema == "IFC2X3"
        self.unit_m: float = ifcopenshell.util.unit.calculate_unit_scale(self.model)
        # The text's own highest number, since the parser skips entities that the schema does not know.
        numbers = (int(found[1]) for found in re.finditer(rb"#(\d{1,9})\s*=", source.content))
        self.first_id = max(self.model.get_max_id(), max(numbers, default=0)) + 1
        self.entities: list[Entity] = []

    def add(self, ifc_class: str, *values: Any, **attributes: Any) -> Entity:
        entity = self.model.create_entity(ifc_class, *values, id=self.first_id + len(self.entities), **attributes)
        self.entities.append(entity)
        return entity

    def rooted(self, ifc_class: str, identity: str, **attributes: Any) -> Entity:
        attributes.setdefault("GlobalId", guid_of(self.namespace, f"{ifc_class} {identity}"))
        return self.add(ifc_class, OwnerHistory=self.history, **attributes)

    def value(self, ifc_type: str, value: object) -> Entity:
        return self.model.create_entity(ifc_type, value)

    def placement(self, location: Sequence[float]) -> Entity:
        return self.add("IfcAxis2Placement3D", self.add("IfcCartesianPoint", location))

    @cached_property
    def history(self) -> Entity | None:
        """IFC2X3 needs one on every rooted entity."""
        if not self.is_2x3:
            return None
        maker = self.add("IfcOrganization", Name="CrackTwin")
        user = self.add("IfcPersonAndOrganization", self.add("IfcPerson", FamilyName="Inspector"), maker)
        program = self.add("IfcApplication", maker, version("cracktwin"), "CrackTwin", "CrackTwin")
        return self.add("IfcOwnerHistory", user, program, ChangeAction="ADDED", CreationDate=int(time.time()))

    def subcontext(self, identifier: str, view: str) -> Entity:
        """The model's own, or a new one where it has none."""
        for context in self.model.by_type("IfcGeometricRepresentationSubContext"):
            if (context.ContextIdentifier, context.ContextType, context.TargetView) == (identifier, "Model", view):
                return context
        parents = self.model.by_type("IfcGeometricRepresentationContext", include_subtypes=False)
        parent = max(parents, key=lambda context: (context.CoordinateSpaceDimension, context.ContextType == "Model"))
        return self.add(
            "IfcGeometricRepresentationSubContext", identifier, "Model", ParentContext=parent, TargetView=view
        )

    def spliced(self) -> bytes:
        content = self.source.content
        newline = b"\r\n" if b"\r\n" in content[:4096] else b"\n"
        end = content.rindex(b"ENDSEC", 0, content.rindex(b"END-ISO-10303-21"))
        at = len(content[:end].rstrip(b" \t"))
        lines = b"".join(f"{entity.to_string()};".encode() + newline for entity in self.entities)
        return content[:at] + lines + content[at:]
