"""Even samples of the mesh and of the model's open faces, each with its area and what the photos made of it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.spatial import KDTree
from scipy.stats import qmc

from schemas.arrays import Array, dot, unit
from schemas.mesh import Mesh
from twin_plugin.coverage.mapping import CELL_PX, CoverageMap, Sight
from twin_plugin.coverage.standpoints import is_clear, is_outdoors, lines_of_sight
from twin_plugin.cracks.sightings import Shot
from twin_plugin.cracks.viewing import Skin
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.hosts import FACING_COSINE, REACH_M

MOST_PATCHES, FEWEST_AN_ELEMENT = 150_000, 40
NEAR_DEPTHS = 1.6  # what lies further from every camera than this many of its typical depths is background
LIFT_M = 0.002
COVERED_M = 0.2  # a face with another this near in front of it is not the one that was photographed
STANDING_OFF_M = 0.6


@dataclass(frozen=True)
class Patches:
    points: Array
    normals: Array
    areas: Array
    element: Array  # (n,) indices of the model's elements, -1 on the mesh
    sight: Sight


def scattered(
    corners: Array, owner: Array, spacing: float, most: int = MOST_PATCHES
) -> tuple[Array, Array, Array, Array]:
    """Points on (m, 3, 3) triangles, with their normals, areas and triangles. A small owner still gets its few."""
    areas = trimesh.triangles.area(corners)
    own_areas = np.bincount(owner, areas)
    each = np.minimum(max(spacing**2, areas.sum() / most), own_areas / FEWEST_AN_ELEMENT)[owner]
    counts = np.cumsum(areas / np.maximum(each, 1e-30))
    chosen = np.searchsorted(counts, np.arange(0.5, counts[-1]))
    shares = qmc.Halton(2, scramble=False).random(len(chosen))
    shares = np.where(shares.sum(axis=1, keepdims=True) > 1, 1 - shares, shares)
    sides = corners[chosen, 1:] - corners[chosen, :1]
    points = corners[chosen, 0] + np.einsum("nk,nkd->nd", shares, sides)
    return points, unit(np.cross(sides[:, 0], sides[:, 1])), each[chosen], chosen


def mesh_patches(mesh: Mesh, shots: Sequence[Shot], depths: Array, pixel: float, coverage: CoverageMap) -> Patches:
    """Of the part that is near the cameras, whose typical `depths` are given."""
    eyes, corners = KDTree([shot.camera.centre for shot in shots]), mesh.vertices[mesh.triangles].astype(float)

    def is_near(points: Array, slack: Array | float = 0) -> Array:
        distance, nearest = eyes.query(points)
        return distance <= NEAR_DEPTHS * np.maximum(depths[nearest], np.median(depths)) + slack

    near = is_near(corners[:, 0], np.linalg.norm(corners[:, 1:] - corners[:, :1], axis=2).max(axis=1))
    corners = corners[near] if near.any() else corners
    points, normals, areas, _ = scattered(corners, np.zeros(len(corners), int), CELL_PX * pixel)
    kept = is_near(points)
    points, normals = points[kept], normals[kept]
    return Patches(points, normals, areas[kept], np.full(len(points), -1), coverage.at(points, normals))


def model_patches(model: LocalModel, skin: Skin, pixel_m: float, coverage: CoverageMap) -> Patches:
    """Faces that touch another element, lie indoors or are known to be buried are left out, unless photos show them."""
    corners, hosts = model.faces()
    points, normals, areas, triangles = scattered(corners, hosts, CELL_PX * pixel_m)
    starts, reach_m = points + LIFT_M * normals, max(REACH_M, skin.slack)

    built = skin.caster.cast(points + reach_m * normals, -normals)
    is_built = (built.distance < 2 * reach_m) & (dot(built.normals, normals) > FACING_COSINE)
    is_built &= is_clear([model.caster], starts, normals, COVERED_M)
    # A normal of zero faces no cell.
    sight = coverage.at(np.where(is_built[:, None], built.points, points), normals * is_built[:, None])
    rest = np.flatnonzero(~sight.seen)

    def is_open(index: Array, directions: Array) -> Array:
        own = starts[rest[index]]
        clear = is_clear([model.caster], own, directions, STANDING_OFF_M)
        clear[clear] = is_outdoors(
            model.caster, skin.caster, model.lowest_m, (own + STANDING_OFF_M * directions)[clear]
        )
        return clear

    kept = np.ones(len(points), bool)
    kept[rest] = lines_of_sight(normals[rest], is_open)[1]
    return Patches(points[kept], normals[kept], areas[kept], hosts[triangles[kept]], sight.only(kept))
