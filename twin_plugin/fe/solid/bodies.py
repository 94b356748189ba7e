"""An IFC shape, both exactly and as triangles."""

from dataclasses import dataclass
from typing import Any

import ifcopenshell.geom
import numpy as np

from schemas.arrays import Array
from twin_plugin.model.geometry import CHORD_ERROR_M, native_output_discarded, outward


@dataclass(frozen=True, eq=False)
class Body:
    brep: str  # as Open CASCADE writes it
    vertices: Array  # (n, 3) in the file's world coordinates
    triangles: Array  # (m, 3), anticlockwise from outside


def shape_of(entity: Any, **changes: object) -> Any:
    """Of an element or a solid, openings cut out. None where IfcOpenShell can make none."""
    settings = ifcopenshell.geom.settings()
    for name, value in {"use_world_coords": True, **changes}.items():
        settings.set(name.replace("_", "-"), value)
    try:
        with native_output_discarded():
            shape = ifcopenshell.geom.create_shape(settings, entity)
    except RuntimeError:
        return None
    return getattr(shape, "geometry", shape)


def triangles_of(entity: Any, is_solid: bool) -> tuple[Array, Array] | None:
    """An open face keeps the winding that it has."""
    shape = shape_of(entity, mesher_linear_deflection=CHORD_ERROR_M, reorient_shells=is_solid)
    if shape is None or not shape.faces_buffer:
        return None
    vertices = np.frombuffer(shape.verts_buffer).reshape(-1, 3)
    triangles = np.frombuffer(shape.faces_buffer, np.int32).reshape(-1, 3)
    return vertices, outward(vertices, triangles)[0] if is_solid else triangles


def body_of(entity: Any) -> Body | None:
    # A faceted solid would come as loose faces, if its shells were left as they are.
    exact = shape_of(entity, iterator_output=ifcopenshell.ifcopenshell_wrapper.SERIALIZED, reorient_shells=True)
    return Body(exact.brep_data, *surface) if exact and (surface := triangles_of(entity, is_solid=True)) else None
