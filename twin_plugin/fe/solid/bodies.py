"""An IFC shape, both exactly and as triangles."""

from dataclasses import dataclass
from typing import Any

import ifcopenshell.geom
import numpy as np
import trimesh

from reconstruction.raycasting import Raycaster
from schemas.arrays import Array
from schemas.components import component_labels
from twin_plugin.model.geometry import CHORD_ERROR_M, outward, quiet_sweeps

PROBE_M = 2e-4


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
        with quiet_sweeps(entity.file):
            shape = ifcopenshell.geom.create_shape(settings, entity)
    except RuntimeError:
        return None
    return getattr(shape, "geometry", shape)


def without_partitions(vertices: Array, triangles: Array) -> Array:
    """Wound from outside, and less the faces that it has twice or inside it, as swept girders do."""
    shell = trimesh.Trimesh(vertices - vertices.mean(axis=0), triangles)
    shell.update_faces(is_first := shell.unique_faces())
    triangles = triangles[is_first]
    is_forked = (np.bincount(shell.edges_unique_inverse) > 2)[shell.faces_unique_edges].any(axis=1)
    if not is_forked.any() and shell.is_winding_consistent:
        return outward(vertices, triangles)[0]
    patches = component_labels(len(triangles), shell.face_adjacency)
    aside = PROBE_M * np.array([shell.face_normals, -shell.face_normals])
    hits = Raycaster(shell.vertices, shell.faces).cast(shell.triangles_center + aside, aside / PROBE_M)
    in_air = np.isnan(hits.distance)
    is_inner = (np.bincount(patches, in_air.any(axis=0)) == 0) & (np.bincount(patches, is_forked) > 0)
    outer = trimesh.Trimesh(shell.vertices, shell.faces[is_outer := ~is_inner[patches]], process=False)
    outer.fix_normals(multibody=True)
    is_turned = (outer.faces != shell.faces[is_outer]).any(axis=1)
    return np.where(is_turned[:, None], triangles[is_outer, ::-1], triangles[is_outer])


def triangles_of(entity: Any, is_solid: bool) -> tuple[Array, Array] | None:
    """An open face keeps the winding that it has."""
    shape = shape_of(entity, mesher_linear_deflection=CHORD_ERROR_M, reorient_shells=is_solid)
    if shape is None or not shape.faces_buffer:
        return None
    vertices = np.frombuffer(shape.verts_buffer).reshape(-1, 3)
    triangles = np.frombuffer(shape.faces_buffer, np.int32).reshape(-1, 3)
    return vertices, without_partitions(vertices, triangles) if is_solid else triangles


def body_of(entity: Any) -> Body | None:
    # A faceted solid would come as loose faces, if its shells were left as they are.
    exact = shape_of(entity, iterator_output=ifcopenshell.ifcopenshell_wrapper.SERIALIZED, reorient_shells=True)
    return Body(exact.brep_data, *surface) if exact and (surface := triangles_of(entity, is_solid=True)) else None
