"""The mesh that lines are cast onto, and which of many points on it a photo shows."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from reconstruction.raycasting import Raycaster
from schemas.arrays import Array, cells_of, dot, unit
from schemas.camera import Camera
from schemas.mesh import Mesh

HIDING_SLACKS = 4.0
NEAR_VOXELS = 30.0  # a tie point that is further off lies on something that the mesh lacks
ERROR_QUANTILE, MISFIT_TIES = 0.9, 7
BLOCK_PX = 200


@dataclass(frozen=True)
class Skin:
    caster: Raycaster
    slack: float  # how far it may lie from the true surface, in its own unit
    ties: Array = field(default_factory=lambda: np.zeros((0, 3)))  # points of the true surface

    @classmethod
    def of(cls, mesh: Mesh, tie_points: Array) -> "Skin":
        """The tie points show whether a mesh is rougher than its spacing says, as one made elsewhere may be."""
        caster = Raycaster(mesh.vertices, mesh.triangles)
        off = caster.nearest(tie_points).distance
        near = off < NEAR_VOXELS * mesh.spacing
        return cls(
            caster,
            max(mesh.spacing, float(np.quantile(off[near], ERROR_QUANTILE)) if near.any() else 0),
            tie_points[near],
        )

    def misfit(self, points: Array) -> Array:
        """(n,) distances of the mesh from the true surface round the points, as far as it is known."""
        if len(self.ties) < MISFIT_TIES or not len(points):
            return np.zeros(len(points))
        off = self.caster.nearest(self.ties).distance
        return np.median(off[KDTree(self.ties).query(points, MISFIT_TIES)[1]], axis=1)

    def in_sight(self, camera: Camera, points: Array) -> Array:
        return self.caster.in_sight(camera.centre, points, HIDING_SLACKS * self.slack)


class Blocks:
    """Points with their normals in cubes, so that a photo of a large structure need not look at each."""

    def __init__(self, points: Array, normals: Array, pixel: Array) -> None:
        self.points, self.normals, side = points, normals, BLOCK_PX * float(np.median(pixel))
        cells, self.coarsest = cells_of(points, side), float(pixel.max())
        self.order = np.argsort(cells, kind="stable")
        _, self.starts, self.counts = np.unique(cells[self.order], return_index=True, return_counts=True)
        self.middles, self.radius = (np.floor(points[self.order[self.starts]] / side) + 0.5) * side, side * 3**0.5 / 2

    def facing(self, camera: Camera) -> tuple[Array, Array]:
        """The indices of the points that are in the photo's frame and turned to it, and their (n, 2) pixels."""
        (left, top), (right, bottom) = camera.border.min(axis=0), camera.border.max(axis=0)
        sides = unit(np.array([(1, 0, -left), (-1, 0, right), (0, 1, -top), (0, -1, bottom)]))
        shown = (camera.local(self.middles) @ sides.T > -self.radius).all(axis=1)
        starts, counts = self.starts[shown], self.counts[shown]
        index = self.order[np.repeat(starts - (np.cumsum(counts) - counts), counts) + np.arange(counts.sum())]
        index = index[dot(self.normals[index], camera.centre - self.points[index]) > 0]
        points_px = camera.project(self.points[index])
        inside = np.isfinite(points_px[:, 0])
        return index[inside], points_px[inside]
