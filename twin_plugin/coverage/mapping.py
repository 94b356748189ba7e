"""The coverage map: small cells all over the photographed surface, each with the finest crack it would have shown."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from scipy.spatial import KDTree

from detection.lines.visibility import at_points
from schemas.arrays import Array, cells_of, dot, unit
from schemas.runner import Runner
from twin_plugin.cracks.sightings import GRAZING_COSINE, Shot
from twin_plugin.cracks.viewing import Blocks, Skin
from twin_plugin.cracks.votes import JUDGING_COSINE, is_well_inside

CELL_PX = 40
CUBE_SHARE, REACH_SHARE = 0.6, 0.85  # of the distance between a photo's cells: they are thinned, and leave no gaps
CANDIDATES = 6
FACING_COSINE = 0.4


@dataclass(frozen=True)
class Sight:
    """(n,) values for places on the surface. Where no photo would show a crack, `finest` and `pixel` are infinite."""

    finest: Array
    pixel: Array  # on the surface, in the direction in which it is largest
    views: Array  # sharp ones
    shot: Array  # the best

    @property
    def seen(self) -> Array:
        return np.isfinite(self.finest)

    def only(self, kept: Array) -> "Sight":
        return Sight(self.finest[kept], self.pixel[kept], self.views[kept], self.shot[kept])


@dataclass(frozen=True)
class CoverageMap:
    points: Array
    normals: Array
    reach: Array  # (n,) how far each cell speaks for the surface round it
    sight: Sight

    @classmethod
    def empty(cls) -> "CoverageMap":
        """One cell that reaches nowhere."""
        never, none = np.full(1, np.inf), np.zeros(1, int)
        return cls(np.zeros((1, 3)), np.zeros((1, 3)), np.zeros(1), Sight(never, never, none, none))

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points, balanced_tree=False)

    @cached_property
    def furthest(self) -> float:
        return float(self.reach.max())

    def at(self, points: Array, normals: Array) -> Sight:
        """Of the nearest cell on the same face."""
        distance, near = self.tree.query(points, CANDIDATES, distance_upper_bound=self.furthest)
        near = near % len(self.points)
        holds = (distance < self.reach[near]) & (dot(self.normals[near], normals[:, None]) > FACING_COSINE)
        first = np.arange(len(points)), holds.argmax(axis=1)
        cell, known = near[first], holds[first] & np.isfinite(self.sight.finest[near[first]])
        # A coarse photo's cell at the edge of a close-up must not carry the close-up's figures beyond it.
        worse = np.full(len(points), np.inf)
        worse[known] = np.maximum(1, distance[first][known] / (REACH_SHARE * CELL_PX * self.sight.pixel[cell[known]]))
        own = self.sight
        return Sight(own.finest[cell] * worse, own.pixel[cell] * worse, own.views[cell] * known, own.shot[cell])


def grid_of(skin: Skin, shot: Shot) -> Array:
    """(n, 7): where an even grid of the photo's rays meets the mesh, the normals there, and the grid's step."""
    camera = shot.camera
    columns, rows = (np.arange(CELL_PX / 2, side, CELL_PX) for side in camera.size_px)
    rays = camera.rays(np.dstack(np.meshgrid(columns, rows)).reshape(-1, 2))
    hits = skin.caster.cast(camera.centre, rays)
    cosine = -dot(hits.normals, rays)
    step = CELL_PX * hits.distance / camera.focal_px / np.maximum(cosine, GRAZING_COSINE)
    return np.column_stack([hits.points, hits.normals, step])[np.isfinite(step) & (cosine > GRAZING_COSINE)]


def facings(normals: Array) -> Array:
    """(n,) numbers that are equal for faces that are turned about the same way."""
    return cells_of(normals + 0.6, 1.2)


def thinned(grid: Array) -> Array:
    """The row nearest to the middle of each cube, for each size of cube and each way that a face is turned."""
    level = np.round(np.log2(CUBE_SHARE * grid[:, 6]))
    scaled = grid[:, :3] / 2 ** level[:, None]
    keys = np.array([cells_of(scaled, 1), facings(grid[:, 3:6]), level.astype(int)])
    order = np.lexsort((np.linalg.norm(scaled % 1 - 0.5, axis=1), *keys))
    return grid[order[np.r_[True, np.diff(keys[:, order]).any(axis=0)]]]


def view_of(skin: Skin, blocks: Blocks, finest_px: Callable[[str], Array], shot: Shot) -> tuple[Array, Array, Array]:
    """The cells in which the photo would show a crack, with its pixel and its finest width in each."""
    camera = shot.camera
    index, points_px = blocks.facing(camera)
    points = blocks.points[index]
    cosine = dot(blocks.normals[index], unit(camera.centre - points))
    pixel = camera.local(points)[:, 2] / camera.focal_px / np.maximum(cosine, JUDGING_COSINE)
    finest = pixel * at_points(finest_px(shot.name), camera.size_px, points_px)
    shown = (cosine > JUDGING_COSINE) & is_well_inside(camera, points_px)
    shown &= np.isfinite(finest) & skin.in_sight(camera, points)
    return index[shown], pixel[shown], finest[shown]


def map_coverage(shots: Sequence[Shot], skin: Skin, finest_px: Callable[[str], Array], runner: Runner) -> CoverageMap:
    """`finest_px` gives a photo's tiles by its name."""
    if not len(grid := np.vstack(list(runner.executor.map(partial(grid_of, skin), shots)))):
        return CoverageMap.empty()
    cells = thinned(grid)
    points, normals, steps = cells[:, :3], cells[:, 3:6], cells[:, 6]
    (finest, pixel), (views, best) = np.full((2, len(cells)), np.inf), np.zeros((2, len(cells)), int)
    seen = runner.executor.map(partial(view_of, skin, Blocks(points, normals, steps / CELL_PX), finest_px), shots)
    for number, (index, own_pixel, own_finest) in enumerate(runner.track("Mapping coverage", seen, len(shots))):
        best[index[own_finest < finest[index]]] = number
        finest[index], pixel[index] = np.minimum(finest[index], own_finest), np.minimum(pixel[index], own_pixel)
        views[index] += shots[number].sharp
    return CoverageMap(points, normals, REACH_SHARE * steps, Sight(finest, pixel, views, best))
