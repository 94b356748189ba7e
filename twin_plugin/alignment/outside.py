"""The faces of the model that a camera could see, as points with normals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import trimesh
from scipy.spatial import KDTree

from schemas.arrays import Array, cells_of
from twin_plugin.alignment.bearings import azimuths_rad
from twin_plugin.coverage.patches import LIFT_M, scattered
from twin_plugin.coverage.standpoints import is_clear, lines_of_sight
from twin_plugin.model.geometry import LocalModel

MOST_POINTS = 600_000
DRAWN_A_CELL = 4
AZIMUTH_STEP_RAD, RISE_STEP = np.radians(6), 0.2  # a round column keeps a point for each step
ELBOW_ROOM_M = 0.5
NORMAL_CELLS = 4.0  # for finding neighbours, a radian between two normals counts as so many cells


@dataclass(frozen=True)
class Region:
    """An upright cylinder of any height."""

    middle_m: Array
    radius_m: float

    def holds(self, points_m: Array, slack_m: Array | float = 0) -> Array:
        return np.linalg.norm((points_m - self.middle_m)[..., :2], axis=-1) <= self.radius_m + slack_m


@dataclass(frozen=True)
class Outside:
    points_m: Array
    normals: Array
    cell_m: float  # about their spacing

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(np.hstack([self.points_m, NORMAL_CELLS * self.cell_m * self.normals]))

    def nearest_alike(self, points_m: Array, normals: Array, reach_m: float) -> tuple[Array, Array]:
        """(...) indices of the nearest points that face about the same way, and flags for those within reach."""
        wanted = np.concatenate([points_m, NORMAL_CELLS * self.cell_m * normals], axis=-1)
        distance_m, index = self.tree.query(wanted, distance_upper_bound=reach_m, eps=0.3, workers=-1)
        return index % len(self.points_m), np.isfinite(distance_m)


def outside_of(model: LocalModel, cell_m: float, region: Region | None) -> Outside:
    """Those with a free line out of the model or, within a region, all with some room in front of them.

    The cell grows where the model is too large for it.
    """
    corners = model.faces()[0]
    if region:
        sizes_m = np.linalg.norm(corners - corners[:, :1], axis=2).max(axis=1)
        corners = corners[region.holds(corners[:, 0], sizes_m)]
    if not (area_m2 := trimesh.triangles.area(corners).sum()):
        return Outside(np.zeros((0, 3)), np.zeros((0, 3)), cell_m)
    cell_m = max(cell_m, float(np.sqrt(area_m2 / MOST_POINTS)))
    spacing_m = cell_m / np.sqrt(DRAWN_A_CELL)
    points, normals, _, _ = scattered(corners, np.zeros(len(corners), int), spacing_m, DRAWN_A_CELL * MOST_POINTS)
    turn = np.rint(azimuths_rad(normals) / AZIMUTH_STEP_RAD) * (np.abs(normals[:, 2]) < 0.9)
    facing = (100 * turn + np.rint(normals[:, 2] / RISE_STEP)).astype(np.int64)
    cells = np.unique(cells_of(points, cell_m), return_inverse=True)[1]
    kept = np.unique(cells * 10_000 + facing, return_index=True)[1]
    kept = kept[region.holds(points[kept])] if region else kept
    points, normals, room_m = points[kept], normals[kept], ELBOW_ROOM_M if region else np.inf

    def is_free(index: Array, directions: Array) -> Array:
        return is_clear([model.caster], points[index] + LIFT_M * normals[index], directions, room_m)

    seen = lines_of_sight(normals, is_free)[1]
    return Outside(points[seen], normals[seen], cell_m)
