"""A sheet: one flat or cylindrical face, and the way between it and the plane. Points are less the frame's origin."""

from collections.abc import Sequence

import numpy as np
import shapely
from pydantic import Field, PositiveFloat, PositiveInt

from schemas.arrays import Array, dot, unit
from schemas.record import Record, Vector

FACING_COSINE = np.cos(np.radians(52))
WORST_MISFIT = 2.0
DEPTH_FLATS = 2.5  # a sheet's depth is so many times what still counts as flat


class Sheet(Record):
    """Places on it are (right, up) from its lower left corner, as seen from outside."""

    name: str = ""
    origin: Vector
    axes: tuple[Vector, Vector, Vector]
    """Right, up and out. A cylinder stands on the second through the origin, and has its middle at the third."""
    radius: float | None = None
    corner: tuple[float, float] = (0, 0)
    size: tuple[PositiveFloat, PositiveFloat] = (1, 1)
    depth: PositiveFloat
    """How far the surface may lie in front of it or behind."""
    is_structure: bool = True
    outlines: list[list[list[float]]] = Field(default_factory=list)
    rims: list[list[list[float]]] = Field(default_factory=list)
    """Round what its orthophoto shows."""
    file: str | None = Field(default=None, pattern=r"^maps/\d+\.jpg$")
    size_px: tuple[PositiveInt, PositiveInt] = (1, 1)

    def flattened(self, points: Array) -> tuple[Array, Array, Array]:
        """(n, 2) places, (n,) distances in front of it, and its (n, 3) normals there."""
        axes = np.array(self.axes)
        right, up, out = axes @ (points - self.origin).T
        normals = np.broadcast_to(axes[2], points.shape)
        if self.radius:
            normals = unit(np.outer(right, axes[0]) + np.outer(out, axes[2]))
            right, out = self.radius * np.arctan2(right, out), np.hypot(right, out) - self.radius
        return np.column_stack([right, up]) - self.corner, out, normals

    def lifted(self, places: Array) -> tuple[Array, Array]:
        """(n, 3) points and normals."""
        (right, up), axes = (places + self.corner).T, np.array(self.axes)
        if not self.radius:
            points = self.origin + np.outer(right, axes[0]) + np.outer(up, axes[1])
            return points, np.broadcast_to(axes[2], points.shape)
        normals = np.outer(np.sin(right / self.radius), axes[0]) + np.outer(np.cos(right / self.radius), axes[2])
        return self.origin + self.radius * normals + np.outer(up, axes[1]), normals

    def misfits(self, points: Array, normals: Array) -> Array:
        """(n,) numbers that are the smaller the better a point lies on it, and infinite off it."""
        places, out, own = self.flattened(points)
        facing = dot(normals, own)
        is_on = ((places >= 0) & (places <= self.size)).all(axis=1) & (np.abs(out) < self.depth)
        return np.where(is_on & (facing > FACING_COSINE), np.abs(out) / self.depth + 2 * (1 - facing), np.inf)

    def round(self, points: Array, margin: float) -> "Sheet":
        """With the bounds of these points."""
        places = self.flattened(points)[0] + self.corner
        low, high = places.min(axis=0) - margin, places.max(axis=0) + margin
        if self.radius:
            low[0], high[0] = max(low[0], -np.pi * self.radius), min(high[0], np.pi * self.radius)
        return self.but(corner=tuple(low.tolist()), size=tuple((high - low).tolist()))

    def parts(self, longest: float) -> list["Sheet"]:
        counts = np.ceil(np.array(self.size) / longest).astype(int)
        size = self.size / counts
        return [
            self.but(corner=tuple((self.corner + size * (column, row)).tolist()), size=tuple(size.tolist()))
            for row, column in np.ndindex(*counts[::-1])
        ]


def rings_of(region: shapely.Geometry) -> list[list[list[float]]]:
    return [shapely.get_coordinates(ring).round(4).tolist() for ring in shapely.get_rings(shapely.get_parts(region))]


def sheets_under(sheets: Sequence[Sheet], points: Array, normals: Array, groups: Array | None = None) -> Array:
    """(n,) indices, -1 for none. The points of one of the (n,) groups stay on one sheet as far as it holds them."""
    chosen, least = np.full(len(points), -1), np.full(len(points), np.inf)
    by_axis = np.ascontiguousarray(points.T)
    for number, sheet in enumerate(sheets):
        middle = sheet.lifted(np.array([sheet.size]) / 2)[0][0]
        reach = np.hypot(*sheet.size) / 2 + sheet.depth
        near = np.flatnonzero((np.abs(by_axis[0] - middle[0]) < reach) & (np.abs(by_axis[1] - middle[1]) < reach))
        misfits = sheet.misfits(points[near], normals[near])
        if groups is not None:
            is_on = np.isfinite(misfits)
            misfits[is_on] = np.bincount(groups[near[is_on]], misfits[is_on] - WORST_MISFIT)[groups[near[is_on]]]
        is_better = misfits < least[near]
        chosen[near[is_better]], least[near[is_better]] = number, misfits[is_better]
    return chosen
