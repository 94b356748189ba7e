"""One element of the model, or several joined, as one solid."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import trimesh

from reconstruction.raycasting import Raycaster
from schemas.arrays import Array, dot
from schemas.frame import Frame
from twin_plugin.fe.solid.bodies import Body
from twin_plugin.fe.solid.concrete import Concrete

Kind = Literal["column", "wall", "beam", "slab"]
ALONG, ACROSS, UP = range(3)
JOINT_M, MOST_JOINTS = 0.002, 6
SAME_LENGTH = 1.01
ASKEW = np.array([0.48, 0.6, 0.64])  # a direction that grazes no face
SLENDER = 2.0  # a side this many times another makes a plate of a block, or a beam of a plate


def is_inside(caster: Raycaster, points: Array) -> Array:
    hits = caster.cast(points, ASKEW)
    return np.isfinite(hits.distance) & (hits.normals @ ASKEW > 0)


@dataclass(frozen=True, eq=False)
class Part:
    guid: str
    name: str
    body: Body
    concrete: Concrete
    kind: Kind | None  # by its class, where that tells


@dataclass(frozen=True, eq=False)
class Member:
    """Its own arrays, and all that is made of it, are less `origin_m`."""

    parts: list[Part]
    file_origin_m: Array  # what the bodies' coordinates lack
    stray_m: float = 0.0  # how far the photographed face lies from a solid that was made of it
    whole: "Member | None" = None  # that it is a part of

    @property
    def name(self) -> str:
        return " + ".join(part.name for part in self.parts)

    @cached_property
    def origin_m(self) -> Array:
        middle_m = (self.whole or self).parts[0].body.vertices.mean(axis=0) + self.file_origin_m
        return np.array(Frame(kind="model").around(middle_m).origin_m)

    @property
    def body_shift_m(self) -> Array:
        return self.file_origin_m - self.origin_m

    @cached_property
    def surface(self) -> trimesh.Trimesh:
        bodies = [part.body for part in self.parts]
        return trimesh.util.concatenate(
            [trimesh.Trimesh(body.vertices + self.body_shift_m, body.triangles, process=False) for body in bodies]
        )

    @cached_property
    def caster(self) -> Raycaster:
        return Raycaster(self.surface.vertices, self.surface.faces)

    @cached_property
    def axes(self) -> Array:
        """(3, 3) rows: along, across and up. They are those of its smallest box, or the model's where those fit."""
        turn, sides = trimesh.bounds.oriented_bounds(self.surface.vertices)
        rows = turn[:3, :3] if SAME_LENGTH * sides.prod() < self.surface.extents.prod() else np.eye(3)
        up = rows[(upright := np.abs(rows[:, 2]).argmax())] * np.sign(rows[upright, 2])
        first, second = sorted(np.delete(rows, upright, axis=0), key=lambda row: -abs(row[0]))
        lengths = np.ptp(self.surface.vertices @ np.column_stack([first, second]), axis=0)
        along = second if lengths[1] > SAME_LENGTH * lengths[0] else first
        along = along * np.sign(along[np.abs(along).argmax()])
        return np.array([along, np.cross(up, along), up]) + 0.0

    @cached_property
    def sides_m(self) -> Array:
        """(3,) along, across and up."""
        return np.ptp(self.surface.vertices @ self.axes.T, axis=0)

    @property
    def is_long(self) -> bool:
        """In plan."""
        return bool(self.sides_m[ALONG] > SLENDER * self.sides_m[ACROSS])

    @property
    def kind(self) -> Kind:
        """Its first part's, or else by its shape."""
        along, across, up = self.sides_m
        if up > along or up > 2 * SLENDER * across:
            return self.parts[0].kind or ("wall" if self.is_long else "column")
        return self.parts[0].kind or ("slab" if across > 2 * SLENDER * up else "beam")

    @property
    def stands(self) -> bool:
        return self.kind in ("column", "wall")

    @cached_property
    def each_alone(self) -> list["Member"]:
        """In the same coordinates."""
        return [replace(self, parts=[part], whole=self) for part in self.parts]

    @cached_property
    def thickness_m(self) -> float:
        """That of a plate with its volume and its surface."""
        corners = self.surface.triangles - self.surface.centroid
        return float(2 * abs(np.linalg.det(corners).sum() / 6) / self.surface.area)

    def within(self, points: Array) -> Array:
        """Those of (n, 3) points that are in the solid."""
        return points[is_inside(self.caster, points)]

    def parts_at(self, points: Array) -> Array:
        """(n,) indices of the parts that (n, 3) points are in, or else nearest to."""
        if len(self.parts) == 1:
            return np.zeros(len(points), int)
        casters = [alone.caster for alone in self.each_alone]
        return np.argmin([own.nearest(points).distance * ~is_inside(own, points) for own in casters], axis=0)

    def depths_behind(self, points: Array, directions: Array) -> Array:
        """(n,) distances to the open air from points in the solid or on it, across the joints between its parts."""
        depths, is_inside = np.zeros(len(points)), np.ones(len(points), bool)
        for _ in range(MOST_JOINTS):
            hits = self.caster.cast(points + (depths[:, None] + JOINT_M) * directions, directions)
            is_inside &= np.isfinite(hits.distance) & ((dot(hits.normals, directions) > 0) | (hits.distance < JOINT_M))
            depths[is_inside] += JOINT_M + hits.distance[is_inside]
        return depths
