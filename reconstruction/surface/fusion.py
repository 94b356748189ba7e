"""Depth maps to a mesh, a tile at a time, with voxels that follow the finest photos of each place."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reconstruction.depth.stage import DepthMap
from reconstruction.surface.blocks import BLOCK_VOXELS, Mesher
from reconstruction.surface.discs import POINT, REACH_SIZES, SIZE, Cube, discs_of
from reconstruction.surface.simplifying import simplified
from schemas.arrays import Array, cells_of
from schemas.components import component_labels
from schemas.mesh import Mesh
from schemas.runner import Runner

VOXEL_SIZES = 1.4  # a voxel's side, in sizes of the typical disc
FINE_PATCH_VOXELS = 150  # a block is cut in eight if discs for a finer voxel cover this many of its voxels' faces
SAMPLE_STEP = 8
TILE_DISCS = 2_500_000  # bounds the memory of one worker
SMALLEST_PIECE_VERTICES = 300  # what floats alone and is smaller than this is a false match
ERROR_VOXELS, LONGEST_EDGE_VOXELS = 0.1, 5.0  # colours are the vertices', so small scenes keep many
USUAL_VERTICES = 2_000_000  # before simplifying. A larger scene is simplified harder
MOST_CLOUD_POINTS = 10_000_000


@dataclass(frozen=True)
class Net:
    """A mesh whose vertices know their cells, so that pieces can be joined."""

    keys: Array  # (n,) equal for the same cell
    vertices: Array  # (n, 3)
    colours: Array  # (n, 3)
    voxels: Array  # (n,)
    faces: Array  # (m, 3) or (m, 4)

    def only(self, faces: Array) -> "Net":
        used = np.bincount(faces.ravel(), minlength=len(self.keys)) > 0
        renumbered = (np.cumsum(used, dtype=np.int32) - 1)[faces]
        return Net(self.keys[used], self.vertices[used], self.colours[used], self.voxels[used], renumbered)


def joined(nets: Sequence[Net]) -> Net:
    keys, first, same = np.unique(np.concatenate([net.keys for net in nets]), return_index=True, return_inverse=True)
    starts = np.cumsum([0, *(len(net.keys) for net in nets)])
    faces = same.astype(np.int32)[np.vstack([net.faces + start for net, start in zip(nets, starts, strict=False)])]
    parts = zip(*((net.vertices, net.colours, net.voxels) for net in nets), strict=True)
    vertices, colours, voxels = (np.concatenate(own)[first] for own in parts)
    return Net(keys, vertices, colours, voxels, faces)


def blocks_of(cube: Cube, discs: Array, among: Array) -> Iterator[tuple[Cube, Array]]:
    """Each with the discs that reach it."""
    voxel = cube.side / BLOCK_VOXELS
    sizes = discs[among, SIZE]
    fine = sizes[VOXEL_SIZES * sizes < voxel / np.sqrt(2)]
    typical = VOXEL_SIZES * np.median(sizes[:: len(sizes) // 100 + 1])
    if fine @ fine > FINE_PATCH_VOXELS * voxel**2 or typical < voxel / 2:
        for eighth in cube.eighths():
            if len(near := eighth.near(discs, among)):
                yield from blocks_of(eighth, discs, near)
    else:
        yield cube, among


def net_of(tile: Cube, discs: Array) -> Net:
    mesher, nets, axes = Mesher(), [], []
    for block, among in blocks_of(tile, discs, np.arange(len(discs))):
        voxel, across = block.side / BLOCK_VOXELS, 2 ** (tile.level - block.level)
        overlap = np.array([np.mod(block.place, across) > 0, np.mod(block.place, across) < across - 1], int)
        vertices, quads = mesher.net(discs, among, block.low, voxel, overlap)
        cells = vertices[:, :3].astype(int) + BLOCK_VOXELS * np.array(block.place)
        keys = cells % 2**19 @ (1, 2**19, 2**38) + block.level % 32 * 2**57
        points = ((cells + vertices[:, 3:6]) * voxel).astype(np.float32)
        colours = vertices[:, 6:].round().astype(np.uint8)
        nets.append(Net(keys, points, colours, np.full(len(keys), voxel, np.float32), quads[:, :4]))
        axes.append(quads[:, 4])
    net = joined(nets)
    quads = net.faces[np.unique(3 * net.faces[:, 0] + np.concatenate(axes), return_index=True)[1]]
    return net.only(quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3))


def without_crumbs(net: Net, tile: Cube) -> Net:
    """A piece at the tile's face stays: it may go on in the next."""
    if not len(net.faces):
        return net
    labels = component_labels(len(net.keys), np.vstack([net.faces[:, :2], net.faces[:, 1:]]))
    at_face = np.abs(net.vertices - tile.low - tile.side / 2).max(axis=1) > tile.side / 2 - 1.5 * net.voxels
    kept = (np.bincount(labels) >= SMALLEST_PIECE_VERTICES) | (np.bincount(labels, at_face) > 0)
    return net.only(net.faces[kept[labels[net.faces[:, 0]]]])


def fuse_tile(expected_vertices: float, task: tuple[Cube, Sequence[DepthMap]]) -> tuple[Net, Array, Array] | None:
    """The simplified mesh, and the points and colours of the cloud."""
    tile, maps = task
    discs = np.vstack([own[tile.near(own)] for own in map(discs_of, maps)])
    net = without_crumbs(net_of(tile, discs), tile) if len(discs) else None
    if net is None or not len(net.faces):
        return None
    excess = max(1.0, np.sqrt(expected_vertices / USUAL_VERTICES))
    triangles = simplified(
        net.vertices, net.faces, net.voxels, ERROR_VOXELS * np.sqrt(excess), LONGEST_EDGE_VOXELS * excess**1.5
    )
    in_cloud = np.random.default_rng(0).random(len(net.keys)) < MOST_CLOUD_POINTS / expected_vertices
    return net.only(triangles), net.vertices[in_cloud], net.colours[in_cloud]


def tiles_of(cube: Cube, samples: Array, among: Array) -> Iterator[tuple[Cube, Array]]:
    """Each with the samples that lie near it."""
    if len(among) * SAMPLE_STEP**2 <= TILE_DISCS or cube.level <= 1:
        yield cube, among
        return
    for eighth in cube.eighths():
        if len(near := eighth.near(samples, among, REACH_SIZES + SAMPLE_STEP)):
            yield from tiles_of(eighth, samples, near)


def fuse(maps: Sequence[DepthMap], runner: Runner) -> tuple[Mesh, Mesh] | None:
    """The cloud and the mesh, or None if there is no surface."""
    sampled = list(runner.executor.map(partial(discs_of, step=SAMPLE_STEP), maps))
    if not sum(map(len, sampled)):
        return None
    samples, source = np.vstack(sampled), np.repeat(np.arange(len(maps)), [len(own) for own in sampled])
    voxel = VOXEL_SIZES * float(np.median(samples[:, SIZE]))
    expected = len(np.unique(cells_of(samples[:, POINT], SAMPLE_STEP * voxel))) * SAMPLE_STEP**2
    level = int(np.log2(np.abs(samples[:, POINT]).max() / (BLOCK_VOXELS * voxel) + 1)) + 1
    roots = (
        Cube(BLOCK_VOXELS * voxel, level, tuple(np.subtract(corner, 1).tolist())) for corner in np.ndindex(2, 2, 2)
    )
    tiles = [tile for root in roots for tile in tiles_of(root, samples, root.near(samples)) if len(tile[1])]
    tiles.sort(key=lambda tile: -len(tile[1]))
    tasks = [(cube, [maps[index] for index in np.unique(source[among])]) for cube, among in tiles]
    if not (
        parts := [part for part in runner.spread("Fusing the surface", partial(fuse_tile, expected), tasks) if part]
    ):
        return None
    nets, points, colours = zip(*parts, strict=True)
    net, cloud = joined(nets), Mesh(np.vstack(points), np.zeros((0, 3), np.int32), np.vstack(colours), voxel)
    return cloud, Mesh(net.vertices, net.faces, net.colours, voxel)
