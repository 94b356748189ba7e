"""The model's physical elements as triangles."""

import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import cached_property

import ifcopenshell.geom
import numpy as np
import trimesh

from reconstruction.raycasting import Hits, Raycaster
from schemas.arrays import Array, dot, weighted_means
from schemas.borrowing import borrowed
from schemas.errors import InputError
from schemas.inspection import Host
from twin_plugin.model.held import our_numbers
from twin_plugin.model.reading import IfcSource

# Not there, never in sight, or no structure: terrain and trees.
NOT_PHYSICAL = ("IfcFeatureElement", "IfcVirtualElement", "IfcReinforcingElement", "IfcGeographicElement")
SWEEPS = ("IfcSectionedSolid", "IfcSectionedSurface", "IfcDirectrixCurveSweptAreaSolid")
CHORD_ERROR_M = 0.002
OPEN_SHELL_SHARE = 0.02  # the area vectors of a closed shell cancel to less than this share of its area


@dataclass(frozen=True)
class ModelGeometry:
    hosts: list[Host]
    vertices_m: Array  # (n, 3) in the model's world coordinates
    triangles: Array  # (m, 3), anticlockwise from outside
    host_of: Array  # (m,) indices into `hosts`
    two_sided: Array  # (m,) for the triangles of open shells, which have no outside
    bodiless: list[str]  # the elements that should have had a body

    @cached_property
    def axes(self) -> Array:
        """(hosts, 3, 3): the directions in which each element's surface spreads, the longest first."""
        corners = self.vertices_m[self.triangles]
        corners = corners - corners[np.searchsorted(self.host_of, self.host_of), :1]
        areas, sums = trimesh.triangles.area(corners), corners.sum(axis=1)
        moments = (np.einsum("tci,tcj->tij", corners, corners) + sums[:, :, None] * sums[:, None]) / 12
        means = weighted_means(self.host_of, areas, sums / 3)
        spread = weighted_means(self.host_of, areas, moments) - means[:, :, None] * means[:, None]
        return np.linalg.eigh(np.nan_to_num(spread))[1].swapaxes(1, 2)[:, ::-1]

    def distance_across_m(self, point_m: Array) -> float:
        """From a point to the model's bounding box, in plan."""
        low, high = self.vertices_m[:, :2].min(axis=0), self.vertices_m[:, :2].max(axis=0)
        return float(np.linalg.norm(point_m[:2] - np.clip(point_m[:2], low, high)))


@dataclass(frozen=True)
class LocalModel:
    """The geometry less an origin near the photos."""

    geometry: ModelGeometry
    origin_m: Array

    @cached_property
    def caster(self) -> Raycaster:
        return Raycaster(self.geometry.vertices_m - self.origin_m, self.geometry.triangles)

    @cached_property
    def lowest_m(self) -> float:
        return float(self.geometry.vertices_m[:, 2].min() - self.origin_m[2])

    def faces(self) -> tuple[Array, Array]:
        """(m, 3, 3) corners and their (m,) hosts. An open shell is there twice, once for each side."""
        geometry, twice = self.geometry, self.geometry.two_sided
        corners = geometry.vertices_m[geometry.triangles] - self.origin_m
        return np.vstack([corners, corners[twice, ::-1]]), np.r_[geometry.host_of, geometry.host_of[twice]]

    def facing(self, hits: Hits, normals: Array) -> Array:
        """The cosines between the faces that were hit and (..., 3) normals."""
        cosine = dot(hits.normals, normals)
        return np.where(self.geometry.two_sided[hits.triangles], np.abs(cosine), cosine)


def outward(vertices: Array, triangles: Array) -> tuple[Array, bool]:
    """The triangles wound as seen from outside, and whether the shell is open."""
    corners = (vertices - vertices.mean(axis=0))[triangles]
    areas = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    is_open = np.linalg.norm(areas.sum(axis=0)) > OPEN_SHELL_SHARE * np.linalg.norm(areas, axis=1).sum()
    return triangles[:, ::-1] if dot(corners[:, 0], areas).sum() < 0 else triangles, bool(is_open)


@borrowed
def output_discarded() -> Iterator[None]:
    sys.stdout.flush()
    saved = os.dup(1)
    with open(os.devnull, "w") as nowhere:
        os.dup2(nowhere.fileno(), 1)
    try:
        yield
    finally:
        os.dup2(saved, 1)
        os.close(saved)


def quiet_sweeps(model: ifcopenshell.file) -> AbstractContextManager[None]:
    """IfcOpenShell's C++ code prints pages about each sweep along an alignment, and has no switch for it.

    A host's own output is discarded with it, so other models are left alone.
    """
    has_alignments = model.schema == "IFC4X3" and any(map(model.by_type, SWEEPS))
    return output_discarded() if has_alignments else nullcontext()


def tessellate(source: IfcSource, workers: int) -> ModelGeometry:
    settings = ifcopenshell.geom.settings()
    settings.set("use-world-coords", True)
    settings.set("mesher-linear-deflection", CHORD_ERROR_M)
    physical = [element for element in source.parsed.by_type("IfcElement") if not any(map(element.is_a, NOT_PHYSICAL))]
    cracks = our_numbers(source)
    physical = [element for element in physical if element.id() not in cracks]
    elements = [element for element in physical if element.Representation]
    shapes = ifcopenshell.geom.iterate(settings, source.parsed, workers, include=elements) if elements else ()
    with quiet_sweeps(source.parsed):
        bodies = {
            shape.id: (
                np.frombuffer(body.verts_buffer).reshape(-1, 3),
                np.frombuffer(body.faces_buffer, np.int32).reshape(-1, 3),
            )
            for shape in shapes
            if (body := shape.geometry).faces_buffer
        }
    if not bodies:
        raise InputError(
            f"{source.path} has no element with a 3D body. Export it with its geometry, or leave --ifc out."
        )
    hosts, vertices, triangles, is_open, start = [], [], [], [], 0
    for number, (points, faces) in sorted(bodies.items()):
        element = source.parsed.by_id(number)
        wound, shell_is_open = outward(points, faces)
        hosts.append(Host(guid=element.GlobalId, name=element.Name, ifc_class=element.is_a()))
        vertices.append(points)
        triangles.append(wound + start)
        is_open.append(shell_is_open)
        start += len(points)
    bodiless = [e.Name or e.GlobalId for e in physical if e.id() not in bodies and not e.IsDecomposedBy]
    host_of = np.repeat(np.arange(len(hosts)), [len(faces) for faces in triangles])
    return ModelGeometry(
        hosts, np.vstack(vertices), np.vstack(triangles), host_of, np.array(is_open)[host_of], bodiless
    )
