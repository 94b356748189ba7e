"""New entities for a model, as text, and the owner's own bytes with that text spliced in.

The parsed file is only read. Writing it back would lose whatever the parser did not understand.
"""

import time
import uuid
from collections.abc import Callable, Iterable
from functools import cache, cached_property
from importlib.metadata import version
from typing import Any

import ifcopenshell
import ifcopenshell.guid
import ifcopenshell.util.unit

from schemas.errors import InputError
from twin_plugin.model.reading import IfcSource
from twin_plugin.model.step import highest_number, quoted, with_statements

Entity = ifcopenshell.entity_instance
# What other entities may come to share is never taken out with a crack.
SHARED = ("IfcRepresentationContext", "IfcOwnerHistory", "IfcPresentationStyle", "IfcPresentationStyleAssignment")


class Step(str):
    """Text that is already STEP: a reference, an enumeration or a typed value."""


def guid_of(namespace: uuid.UUID, name: str) -> str:
    """A GlobalId that is the same whenever the same thing is written."""
    return str(ifcopenshell.guid.compress(uuid.uuid5(namespace, name).hex))


def real(value: float) -> str:
    text = repr(value).upper()
    return text if "." in text else text.replace("E", ".E")


def listed(values: Iterable[object]) -> str:
    return f"({','.join(map(encoded, values))})"


ENCODERS: dict[type, Callable[[Any], str]] = {
    Step: str,
    type(None): lambda _: "$",
    str: quoted,
    float: real,
    int: str,
    bool: lambda value: ".T." if value else ".F.",
    list: listed,
    tuple: listed,
}


def encoded(value: Any) -> str:
    return encoder(value) if (encoder := ENCODERS.get(type(value))) else f"#{value.id()}"


def typed(ifc_type: str, value: object) -> Step:
    return Step(f"{ifc_type.upper()}({encoded(value)})")


@cache
def blanks_of(schema: str, ifc_class: str) -> dict[str, Step]:
    """Each attribute in its order, as it is written where it has no value."""
    declaration: Any = ifcopenshell.schema_by_name(schema).declaration_by_name(ifc_class)
    pairs = zip(declaration.all_attributes(), declaration.derived(), strict=True)
    return {attribute.name(): Step("*" if is_derived else "$") for attribute, is_derived in pairs}


class Additions:
    def __init__(self, source: IfcSource, namespace: uuid.UUID) -> None:
        self.source, self.model, self.namespace = source, source.parsed, namespace
        self.schema, self.is_2x3 = self.model.schema_identifier, self.model.schema == "IFC2X3"
        self.unit_m: float = ifcopenshell.util.unit.calculate_unit_scale(self.model)
        # The parser skips entities that the schema does not know, and references to nothing. Their numbers are taken.
        self.next_number = highest_number(source.content, self.model.get_max_id()) + 1
        self.texts: list[str] = []
        self.changed: dict[int, bytes] = {}

    def block(self, count: int, text: str) -> Step:
        """`count` whole lines that are numbered on from `next_number`. A reference to the last."""
        self.texts.append(text)
        self.next_number += count
        return Step(f"#{self.next_number - 1}")

    def add(self, ifc_class: str, *values: object, replacing: Entity | None = None, **attributes: object) -> Step:
        """An entity that is `replacing` one of ours keeps its number, and so whatever refers to it."""
        blanks = blanks_of(self.schema, ifc_class)
        every = blanks | dict(zip(blanks, values, strict=False)) | attributes
        if len(every) > len(blanks):
            raise TypeError(f"{ifc_class} has no {every.keys() - blanks.keys()}")
        statement = f"={ifc_class.upper()}{listed(every.values())};"
        if replacing is None:
            return self.block(1, f"#{self.next_number}{statement}\n")
        self.changed[replacing.id()] = f"#{replacing.id()}{statement}".encode()
        return Step(f"#{replacing.id()}")

    def guid(self, ifc_class: str, identity: str) -> str:
        return guid_of(self.namespace, f"{ifc_class} {identity}")

    def rooted(self, ifc_class: str, identity: str, **attributes: Any) -> Step:
        guid = attributes.pop("GlobalId", None) or self.guid(ifc_class, identity)
        return self.add(ifc_class, guid, self.history, **attributes)

    def existing(self, guid: str) -> Entity | None:
        try:
            return self.model.by_guid(guid) if self.source.has_been_inspected else None
        except RuntimeError:
            return None

    def drop(self, owner: Entity, parts: Iterable[Entity | None], *, whole: bool = False) -> None:
        """Take out parts of one of our entities, and with `whole` itself, but for what anything else refers to."""
        entities = {entity.id(): entity for part in parts if part for entity in self.model.traverse(part)}
        entities.pop(0, None)  # typed values have no number
        for item in [entity for entity in entities.values() if entity.is_a("IfcGeometricRepresentationItem")]:
            entities |= {styled.id(): styled for styled in item.StyledByItem}
        within = {owner.id(), *entities}
        for entity in list(entities.values()):
            users = (user.id() for user in self.model.get_inverse(entity))
            if entity.id() in entities and (not within.issuperset(users) or any(map(entity.is_a, SHARED))):
                for kept in self.model.traverse(entity):
                    entities.pop(kept.id(), None)
        self.changed |= dict.fromkeys([*entities, *[owner.id()] * whole], b"")

    @cached_property
    def history(self) -> Step | None:
        """IFC2X3 needs one on every rooted entity, and allows each program only once."""
        if not self.is_2x3:
            return None
        name, maker = f"CrackTwin {version('cracktwin')}", self.add("IfcOrganization", Name="CrackTwin")
        user = self.add("IfcPersonAndOrganization", self.add("IfcPerson", FamilyName="Inspector"), maker)
        known = (program for program in self.model.by_type("IfcApplication") if program.ApplicationIdentifier == name)
        program = next(known, None) or self.add("IfcApplication", maker, version("cracktwin"), "CrackTwin", name)
        return self.add("IfcOwnerHistory", user, program, ChangeAction=Step(".ADDED."), CreationDate=int(time.time()))

    def subcontext(self, identifier: str, view: str) -> Entity | Step:
        """The model's own, or a new one where it has none."""
        for context in self.model.by_type("IfcGeometricRepresentationSubContext"):
            if (context.ContextIdentifier, context.ContextType, context.TargetView) == (identifier, "Model", view):
                return context
        parents = self.model.by_type("IfcGeometricRepresentationContext", include_subtypes=False)
        parent = max(parents, key=lambda context: (context.CoordinateSpaceDimension, context.ContextType == "Model"))
        return self.add(
            "IfcGeometricRepresentationSubContext",
            identifier,
            "Model",
            ParentContext=parent,
            TargetView=Step(f".{view}."),
        )

    def spliced(self) -> bytes:
        try:
            content, lines = with_statements(self.source.content, self.changed), "".join(self.texts).encode()
        except LookupError as number:
            raise InputError(
                f"{self.source.path}: its cracks cannot be updated, as a text before #{number} is malformed. "
                "Save it again from an IFC program, or give the original model and --previous."
            ) from None
        at = content.rindex(b"ENDSEC", 0, content.rindex(b"END-ISO-10303-21"))
        while content[at - 1] in b" \t":
            at -= 1
        lines, view = lines.replace(b"\n", b"\r\n") if b"\r\n" in content[:4096] else lines, memoryview(content)
        return b"".join([view[:at], lines, view[at:]])
