"""Placements and shapes that refer to their own kind. IfcOpenShell follows them until it crashes, or for ever."""

from collections.abc import Iterator

import ifcopenshell
import numpy as np

MAX_NESTING = 1000  # a steel member that is cut again and again has a few hundred
# For each class, the attributes that may lead to another of these.
LINKS = {
    "IfcLocalPlacement": ("PlacementRelTo",),
    "IfcBooleanResult": ("FirstOperand", "SecondOperand"),
    "IfcCsgSolid": ("TreeRootExpression",),
    "IfcDerivedProfileDef": ("ParentProfile",),
    "IfcTrimmedCurve": ("BasisCurve",),
}


def links_in(model: ifcopenshell.file) -> Iterator[tuple[int, int]]:
    for kind, names in LINKS.items():
        for entity in model.by_type(kind):
            targets = (getattr(entity, name) for name in names)
            yield from ((entity.id(), own.id()) for own in targets if isinstance(own, ifcopenshell.entity_instance))
    for mapped in model.by_type("IfcMappedItem"):
        yield from [(mapped.id(), mapped.MappingSource.id())] if mapped.MappingSource else ()
    for source in model.by_type("IfcRepresentationMap"):
        yield from ((source.id(), item.id()) for item in getattr(source.MappedRepresentation, "Items", None) or ())


def too_deep(model: ifcopenshell.file) -> int | None:
    """The number of an entity from which the links run on beyond the limit, or in a ring."""
    numbers, ends = np.unique([*links_in(model)], return_inverse=True)
    links = ends.reshape(-1, 2)
    for _ in range(MAX_NESTING):
        if not len(links):
            return None
        links = links[np.bincount(links[:, 0], minlength=len(numbers))[links[:, 1]] > 0]
    return int(numbers[links[0, 0]]) if len(links) else None
