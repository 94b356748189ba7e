"""The points of the photographed surface that are worth fitting, each with the camera that saw it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import trimesh
from scipy.spatial import KDTree

from reconstruction.raycasting import Raycaster
from schemas.arrays import Array, dot, unit
from schemas.camera import Camera
from schemas.mesh import Mesh
from twin_plugin.alignment.bearings import masks_of

COUNT, DRAWN = 5000, 80_000
NEIGHBOURS, WIDE_NEIGHBOURS = 10, 48
SMOOTH_COSINE = np.cos(np.radians(22))
LEVEL_COSINE = np.cos(np.radians(35))  # as steep as a bank of earth
GROUND_SHARE, RARE_SHARE, BALANCE = 0.15, 0.02, 0.7
GROUND_RISE = 0.1  # of the scene's size
HIDING_VOXELS = 4


@dataclass(frozen=True)
class Samples:
    """(n, 3) arrays in random order, in a level frame that is about to scale."""

    points_m: Array
    normals: Array
    eyes_m: Array  # NaN where no camera is known to see it
    flatness: Array  # (n,) the share of its surroundings that face the same way
    is_ground: Array  # (n,) flags for what may be, and would lie as well on any slab of the model

    @cached_property
    def standing_m(self) -> Array:
        return self.points_m if self.is_ground.all() else self.points_m[~self.is_ground]

    @cached_property
    def radius_m(self) -> float:
        """The typical distance from the origin."""
        return float(np.sqrt((self.standing_m**2).sum(axis=1).mean()))

    def only(self, index: Array | slice) -> "Samples":
        return Samples(
            self.points_m[index], self.normals[index], self.eyes_m[index], self.flatness[index], self.is_ground[index]
        )

    def first(self, count: int) -> "Samples":
        return self.only(slice(count))

    def less(self, origin_m: Array) -> "Samples":
        return replace(self, points_m=self.points_m - origin_m, eyes_m=self.eyes_m - origin_m)


def smoothed_normals(tree: KDTree, normals: Array, index: Array, count: int) -> tuple[Array, Array]:
    """The mean of the neighbours' normals that are like each one's own, and their share."""
    around = normals[tree.query(tree.data[index], count)[1]]
    own = normals[index]
    for _ in range(2):
        alike = dot(around, own[:, None]) > SMOOTH_COSINE
        own = unit((alike[..., None] * around).sum(axis=1))
    return own, alike.mean(axis=1)


def may_be_ground(points_m: Array, normals: Array) -> Array:
    """(n,) flags for the level surfaces, but for those well above most of them."""
    level, heights_m = normals[:, 2] > LEVEL_COSINE, points_m[:, 2]
    if not level.any():
        return level
    above_m = GROUND_RISE * np.linalg.norm(points_m.std(axis=0))
    return level & (heights_m < np.median(heights_m[level]) + above_m)


def odds_of(normals: Array, smoothness: Array, ground: Array) -> Array:
    """(n,) odds of being kept. Plants and poles are not smooth, and it is the rare directions that stop a slide."""
    masks, kind = np.unique(masks_of(normals), return_inverse=True)
    weights = smoothness**2
    shares = np.bincount(kind, weights) / weights.sum()
    alike = np.array([shares[(masks & mask) != 0].sum() for mask in masks])
    weights = weights / np.maximum(alike[kind], RARE_SHARE) ** BALANCE
    if weights[ground].any() and not ground.all():
        weights[ground] *= min(1, GROUND_SHARE / (1 - GROUND_SHARE) * weights[~ground].sum() / weights[ground].sum())
    return weights / weights.sum()


def eyes_of(points: Array, normals: Array, mesh: Mesh, cameras: Iterable[Camera]) -> Array:
    """(n, 3) centres of the cameras that see the points largest."""
    caster, eyes, best = Raycaster(mesh.vertices, mesh.triangles), np.full_like(points, np.nan), np.zeros(len(points))
    for camera in cameras:
        towards = camera.centre - points
        size = dot(towards, normals) / dot(towards, towards)
        index = np.flatnonzero((size > best) & np.isfinite(camera.project(points)[:, 0]))
        index = index[caster.in_sight(camera.centre, points[index], HIDING_VOXELS * mesh.spacing)]
        eyes[index], best[index] = camera.centre, size[index]
    return eyes


def drawn_from(mesh: Mesh, cameras: Sequence[Camera], count: int) -> tuple[Array, Array, Array]:
    """Random points, their normals, and their distances from the nearest camera.

    The background counts by its area in the photos, and all else by its own.
    """
    rng, centres = np.random.default_rng(0), KDTree([camera.centre for camera in cameras])
    areas = trimesh.triangles.area(mesh.vertices[mesh.triangles])
    corners = mesh.vertices[rng.choice(mesh.triangles, 2 * count, p=areas / areas.sum())].astype(float)
    points = np.einsum("nk,nkd->nd", rng.dirichlet((1, 1, 1), len(corners)), corners)
    distances = centres.query(points)[0]
    near = np.argsort(rng.random(len(points)) * np.maximum(distances, np.median(distances)) ** 2)[:count]
    return points[near], unit(trimesh.triangles.cross(corners[near])), distances[near]


def samples_of(mesh: Mesh, cameras: Sequence[Camera]) -> Samples:
    points, normals, _ = drawn_from(mesh, cameras, DRAWN)
    rng, tree = np.random.default_rng(1), KDTree(points)
    normals, smoothness = smoothed_normals(tree, normals, np.arange(DRAWN), NEIGHBOURS)
    ground = may_be_ground(points, normals)
    kept = rng.choice(DRAWN, COUNT, p=odds_of(normals, smoothness, ground))
    normals, flatness = smoothed_normals(tree, normals, kept, WIDE_NEIGHBOURS)
    return Samples(points[kept], normals, eyes_of(points[kept], normals, mesh, cameras), flatness, ground[kept])
