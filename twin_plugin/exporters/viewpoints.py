"""Where to stand in the model to see a whole crack."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schemas.arrays import Array, unit
from schemas.inspection import Crack
from twin_plugin.coverage.standpoints import is_clear, lines_of_sight
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.hosts import REACH_M

FIELD_DEG = 60  # the widest that BCF 2.1 allows
MARGIN, NEAREST_M = 1.5, 1.0
BEFORE_OBSTACLE = 0.8


@dataclass(frozen=True)
class Viewpoint:
    eye_m: Array
    direction: Array
    up: Array


def aim_at(crack: Crack) -> tuple[Array, Array, float]:
    """A point of it near its middle, the side that it faces, and the distance from which it fills the view."""
    points_m, normals = crack.points_m, crack.normals
    middle = np.linalg.norm(points_m - (points_m.min(axis=0) + points_m.max(axis=0)) / 2, axis=1).argmin()
    radius_m = np.linalg.norm(points_m - points_m[middle], axis=1).max()
    distance_m = max(NEAREST_M, MARGIN * radius_m / np.tan(np.radians(FIELD_DEG / 2)))
    return points_m[middle], unit(normals.mean(axis=0) + normals[middle] / 2), distance_m


def viewpoints_of(cracks: Sequence[Crack], model: LocalModel) -> list[Viewpoint]:
    """As square on as the model allows or, where it leaves no free line, as far back as it does."""
    if not cracks:
        return []
    targets_m, normals, distances_m = map(np.array, zip(*map(aim_at, cracks), strict=True))
    starts_m = targets_m - model.origin_m + REACH_M * normals

    def is_free(index: Array, directions: Array) -> Array:
        return is_clear([model.caster], starts_m[index], directions, distances_m[index])

    outwards = lines_of_sight(normals, is_free)[0]
    distances_m = np.fmin(distances_m, REACH_M + BEFORE_OBSTACLE * model.caster.cast(starts_m, outwards).distance)
    right = unit(np.cross(np.where(np.abs(outwards[:, 2:]) < 0.95, (0, 0, 1), (0, 1, 0)), outwards))
    return [*map(Viewpoint, targets_m + distances_m[:, None] * outwards, -outwards, np.cross(outwards, right))]
