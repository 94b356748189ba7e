"""The model's reinforcing bars in a member, as straight fibres."""

from dataclasses import dataclass

import ifcopenshell.geom
import ifcopenshell.util.unit
import numpy as np
import trimesh

from schemas.arrays import Array, transformed
from twin_plugin.fe.solid.member import Member
from twin_plugin.model.geometry import CHORD_ERROR_M, quiet_sweeps
from twin_plugin.model.reading import IfcSource

CHORD_TURN_RAD = 1.0


@dataclass(frozen=True, eq=False)
class Bars:
    count: int
    ends: Array  # (n, 2, 3)
    areas_m2: Array  # (n,)


def fibres_of(corners: Array, diameter_m: float | None) -> tuple[Array, Array]:
    """From (m, 3, 3) triangles, however the bar is modelled: each is a fibre along its longest edge."""
    areas, edges = trimesh.triangles.area(corners), np.stack([corners, np.roll(corners, 1, axis=1)], axis=2)
    lengths = np.linalg.norm(edges[:, :, 1] - edges[:, :, 0], axis=2)
    volume = abs(np.linalg.det(corners - corners.mean(axis=(0, 1))).sum()) / 6
    radius_m = diameter_m / 2 if diameter_m else 2 * volume / areas.sum()
    widths_m = areas / np.maximum(lengths.max(axis=1), 1e-9)
    return edges[np.arange(len(edges)), lengths.argmax(axis=1)], widths_m * radius_m / 2


def bars_in(source: IfcSource, member: Member, workers: int) -> Bars | None:
    kinds = ("IfcReinforcingBar", "IfcReinforcingMesh")
    if not (elements := [bar for kind in kinds for bar in source.parsed.by_type(kind) if bar.Representation]):
        return None
    settings, unit_m = ifcopenshell.geom.settings(), ifcopenshell.util.unit.calculate_unit_scale(source.parsed)
    settings.set("mesher-linear-deflection", CHORD_ERROR_M)
    settings.set("mesher-angular-deflection", CHORD_TURN_RAD)
    (low, high), found = member.surface.bounds, []
    with quiet_sweeps(source.parsed):
        for shape in ifcopenshell.geom.iterate(settings, source.parsed, workers, include=elements):
            placement = np.reshape(shape.transformation.matrix, (4, 4)).T
            vertices = transformed(placement, np.reshape(shape.geometry.verts, (-1, 3))) + member.body_shift_m
            if len(vertices) and (vertices.max(axis=0) > low).all() and (vertices.min(axis=0) < high).all():
                diameter = getattr(source.parsed.by_id(shape.id), "NominalDiameter", None)
                corners = vertices[np.reshape(shape.geometry.faces, (-1, 3))]
                if len(member.within(corners.mean(axis=1))):
                    found.append(fibres_of(corners, diameter and diameter * unit_m))
    return Bars(len(found), *map(np.concatenate, zip(*found, strict=True))) if found else None
