"""Fusing depth maps into a signed distance field, which has a surface only where there was depth."""

from collections.abc import Sequence

import numpy as np
import open3d as o3d

from reconstruction.depth.stage import DepthMap
from schemas.arrays import Array, affine, cells_of, transformed
from schemas.branching import component_labels
from schemas.mesh import Mesh
from schemas.runner import Runner
from schemas.workspace import read_arrays

VOXEL_PIXELS = 2.5  # a voxel's side, in footprints of a depth pixel at the typical distance
MOST_SURFACE_VOXELS = 2_000_000  # bounds memory at about 2 GB: a larger scene gets coarser voxels
BLOCK_VOXELS = 8
BAND_VOXELS = 4.0  # how far to each side of a surface distances are kept
SMALLEST_PIECE_VERTICES = 600  # what floats alone and is smaller than this is a false match
CLOUD_STEP_PX = 2


def points_of(depth_map: DepthMap, step_px: int) -> tuple[Array, Array, Array]:
    """(n, 3) world points of every `step_px`-th pixel, their (n, 3) colours and their (n,) pixel footprints."""
    arrays, grid = read_arrays(depth_map.path), depth_map.grid
    depth, colour, rays = (image[::step_px, ::step_px] for image in (arrays["depth"], arrays["colour"], grid.rays()))
    found = depth > 0
    points = transformed(np.linalg.inv(grid.from_world), rays[found] * depth[found, None])
    return points.astype(np.float32), colour[found], depth[found] / grid.focal_px


def one_in_each_cell(points: Array, side: float) -> Array:
    """The indices of one point for each occupied cube."""
    return np.unique(cells_of(points, side), return_index=True)[1]


def voxel_side(maps: Sequence[DepthMap]) -> float | None:
    """As fine as the photos and the memory allow. None if there is no depth at all."""
    samples = [points_of(depth_map, 6) for depth_map in maps]
    footprints = [float(np.median(sizes)) for _, _, sizes in samples if len(sizes)]
    if not footprints:
        return None
    side = VOXEL_PIXELS * float(np.median(footprints))
    blocks = len(one_in_each_cell(np.vstack([points for points, _, _ in samples]), side * BLOCK_VOXELS))
    return side * max(1.0, float(np.sqrt(blocks * BLOCK_VOXELS**2 / MOST_SURFACE_VOXELS)))


def without_crumbs(mesh: Mesh) -> Mesh:
    labels = component_labels(len(mesh.vertices), np.vstack([mesh.triangles[:, :2], mesh.triangles[:, 1:]]))
    kept = np.bincount(labels)[labels] >= SMALLEST_PIECE_VERTICES
    triangles = (np.cumsum(kept, dtype=np.int32) - 1)[mesh.triangles[kept[mesh.triangles[:, 0]]]]
    return Mesh(mesh.vertices[kept], triangles, mesh.colours[kept], mesh.spacing)


def fuse_mesh(maps: Sequence[DepthMap], side: float, runner: Runner) -> Mesh:
    real = o3d.core.float32
    field = o3d.t.geometry.VoxelBlockGrid(
        ("tsdf", "weight", "color"), (real, real, real), (1, 1, 3), side, BLOCK_VOXELS, 20_000
    )
    for depth_map in runner.track("Fusing the surface", maps, len(maps)):
        arrays = read_arrays(depth_map.path)
        if not arrays["depth"][::4, ::4].any():  # Open3D looks for blocks at every fourth pixel, and needs one
            continue
        depth, colour = o3d.t.geometry.Image(arrays["depth"]), o3d.t.geometry.Image(arrays["colour"] / np.float32(255))
        from_corner = affine(np.eye(2), np.full(2, 0.5)) @ depth_map.grid.matrix  # Open3D rounds pixels down here
        pose = (o3d.core.Tensor(from_corner), o3d.core.Tensor(depth_map.grid.from_world))
        limits = {
            "depth_scale": 1.0,
            "depth_max": 2 * float(arrays["depth"].max()),
            "trunc_voxel_multiplier": BAND_VOXELS,
        }
        field.integrate(field.compute_unique_block_coordinates(depth, *pose, **limits), depth, colour, *pose, **limits)
    with runner.step("Building the mesh"):
        found = field.extract_triangle_mesh(weight_threshold=0.5)
        colours = (255 * found.vertex.colors.numpy()).round().clip(0, 255).astype(np.uint8)
        return without_crumbs(Mesh(found.vertex.positions.numpy(), found.triangle.indices.numpy(), colours, side))


def fuse_cloud(maps: Sequence[DepthMap], mesh: Mesh) -> Mesh:
    """The checked depths themselves, thinned to one point for each voxel, and without those that fusion outvoted."""
    side = mesh.spacing
    points, colours = np.zeros((0, 3), np.float32), np.zeros((0, 3), np.uint8)
    for start in range(0, len(maps), 32):  # thinning as it grows keeps memory in step with the surface
        parts = [points_of(depth_map, CLOUD_STEP_PX) for depth_map in maps[start : start + 32]]
        points, colours = (
            np.vstack([points, *(part[0] for part in parts)]),
            np.vstack([colours, *(part[1] for part in parts)]),
        )
        kept = one_in_each_cell(points, side)
        points, colours = points[kept], colours[kept]
    kept = np.isin(cells_of(points, 2 * side), cells_of(mesh.vertices, 2 * side))
    return Mesh(points[kept], np.zeros((0, 3), np.int32), colours[kept], side)
