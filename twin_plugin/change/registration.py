"""The earlier inspection laid onto this one: by the surface's own texture or, failing that, by their frames."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from reconstruction.placement.similarity import fit_similarity, robust_similarity
from schemas.arrays import Array, affine, scale_of, transformed, unit
from schemas.frame import Frame
from schemas.geodesy import reproject
from twin_plugin.coverage.mapping import CoverageMap
from twin_plugin.cracks.lines import Line, Measured, all_points, by_line

SAME_SCALE = 0.005  # less is not worth altering figures that were signed
NEIGHBOURS, BEND_REACH_PX = 7, 400
SNAP_ROUNDS, SNAP_POINTS = 60, 5000
SNAPPED_PX, SNAPPED_SHARE, FEWEST_SNAPPED = 4.0, 0.5, 10


@dataclass(frozen=True)
class Registration:
    """From the earlier frame to this one, each less its origin."""

    by: Literal["texture", "frame"]
    matrix: Array
    error: float
    anchors: Array = field(default_factory=lambda: np.zeros((0, 3)))  # recognised points, after the matrix
    bends: Array = field(default_factory=lambda: np.zeros((0, 3)))  # from there to their places
    reach: float = 0.0

    def points(self, points: Array) -> Array:
        moved = transformed(self.matrix, points)
        if not len(self.anchors):
            return moved
        distance, near = KDTree(self.anchors).query(moved, NEIGHBOURS)
        return moved + np.median(self.bends[near], axis=1) * np.exp(-((distance[:, :1] / self.reach) ** 2))

    def normals(self, normals: Array) -> Array:
        return unit(normals @ self.matrix[:3, :3].T)

    def cracks(self, cracks: list[Measured], pixel: float) -> list[Measured]:
        """Widths go with the scale, so that its error is no change. `pixel` stands in where a line has none."""
        scale, lines = scale_of(self.matrix), [line for crack in cracks for line in crack.lines]
        scale = 1 if abs(scale - 1) < SAME_SCALE else scale
        parts = iter(by_line(lines, self.points(all_points(cracks))))

        def moved(line: Line) -> Line:
            sizes = scale * line.width, scale * line.width_sigma, scale * line.width_below
            others = np.nan_to_num(scale * line.pixel, nan=pixel), np.nan_to_num(line.agreement), line.carried_from
            return Line(next(parts), self.normals(line.normals), *sizes, *others)

        return [replace(crack, lines=[*map(moved, crack.lines)]) for crack in cracks]

    def coverage(self, coverage: CoverageMap) -> CoverageMap:
        scale, sight = scale_of(self.matrix), coverage.sight
        sight = replace(sight, finest=scale * sight.finest, pixel=scale * sight.pixel)
        return CoverageMap(self.points(coverage.points), self.normals(coverage.normals), scale * coverage.reach, sight)


def by_texture(before: Array, now: Array, pixel: float) -> Registration:
    """From (n, 3) places that were recognised. What a similarity leaves over is bent out locally."""
    matrix = robust_similarity(before, now)[0].matrix
    anchors = transformed(matrix, before)
    bends = now - anchors
    others = np.median(bends[KDTree(anchors).query(anchors, NEIGHBOURS + 1)[1][:, 1:]], axis=1)
    error = float(np.median(np.linalg.norm(bends - others, axis=1)))
    return Registration("texture", matrix, error, anchors, bends, BEND_REACH_PX * pixel)


def stated_motion(before: Frame, now: Frame, near: Array) -> Array:
    """Between two frames on one model, or on the map. It is exact at `near`, a point of the earlier one."""
    source = near + np.vstack([np.zeros(3), 10 * np.eye(3)])
    target = source + before.origin_m
    if before.crs and now.crs and before.crs != now.crs:
        target = reproject(target, before.crs, now.crs)
        return fit_similarity(source, np.nan_to_num(target, posinf=1e8) - now.origin_m, np.ones(4)).matrix
    return affine(np.eye(3), np.subtract(before.origin_m, now.origin_m))


def by_frame(stated: Array, error_m: float, before: Array, now: Array, pixel_m: float) -> Registration:
    """The stated motion, shifted within its error if the (n, 3) points of the cracks then fall on each other."""
    tree, points, shift = KDTree(now), transformed(stated, before[:: len(before) // SNAP_POINTS + 1]), np.zeros(3)
    shared = points[tree.query(points)[0] < 2 * error_m]
    for reach_m in np.geomspace(2 * error_m, 2 * SNAPPED_PX * pixel_m, SNAP_ROUNDS):
        distance_m, nearest = tree.query(shared + shift)
        if (near := distance_m < reach_m).sum() < FEWEST_SNAPPED:
            return Registration("frame", stated, error_m)
        shift = (now[nearest[near]] - shared[near]).mean(axis=0)
    if (distance_m < SNAPPED_PX * pixel_m).mean() < SNAPPED_SHARE or np.linalg.norm(shift) > 2 * error_m:
        return Registration("frame", stated, error_m)
    return Registration("frame", affine(np.eye(3), shift) @ stated, 2 * float(np.median(distance_m)))
