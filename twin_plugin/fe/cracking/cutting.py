"""The cells of a mesh that a sheet passes through."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np

from schemas.arrays import Array, dot, unit, weighted_means
from twin_plugin.fe.cracking.sheets import Sheet
from twin_plugin.fe.mesh.tetrahedra import gradients_of, volumes_of

# A cell with so many corners, as tetrahedra.
SPLITS = {
    4: [(0, 1, 2, 3)],
    5: [(0, 1, 2, 4), (0, 2, 3, 4)],
    6: [(0, 1, 2, 3), (1, 2, 3, 4), (2, 3, 4, 5)],
    8: [(0, 1, 3, 4), (1, 2, 3, 6), (1, 4, 5, 6), (3, 4, 6, 7), (1, 3, 4, 6)],
}
ON_SHEET_M = 2e-5  # nodes this near all count as below it, so that a crack between two layers takes just one
LEAST_COSINE = 0.3
AROUND_M = 0.1  # more than a bar's reach


@dataclass(frozen=True, eq=False)
class Block:
    """Cells of one kind."""

    points: Array  # (n, 3)
    corners: Array  # (m, k) node indices
    first: int = 0  # the index of its first cell in the whole mesh

    @cached_property
    def middles(self) -> Array:
        return self.points[self.corners].mean(axis=1)

    @cached_property
    def radii(self) -> Array:
        return np.linalg.norm(self.points[self.corners] - self.middles[:, None], axis=2).max(axis=1)


@dataclass(frozen=True, eq=False)
class Cut:
    """The cells of one block that one sheet would cut at any depth, and those just round its rim."""

    sheet: Sheet
    cells: Array  # (c,) indices in the whole mesh
    nodes: Array  # (c, k) their corners
    heights: Array  # (c, k) of those over the sheet
    places: Array  # (c, 2) the middles of the sections. A cell is cut more than halfway if its own is in the outline
    normals: Array  # (c, 3) of the sheet
    axes: Array  # (c, 3) the directions in which they are weak
    thickness_m: Array  # (c,) the crack band's width
    areas_m2: Array  # (c,)
    samples: Array  # (s, 3) points spread over the sections
    sample_of: Array  # (s,) rows

    def rows(self, depth_m: float) -> Array:
        return np.flatnonzero(self.sheet.holds(self.places, depth_m))

    def means(self, values: Array) -> Array:
        """(c,) from (s,) values at the samples."""
        return weighted_means(self.sample_of, np.ones(len(values)), values)

    def unlocked(self, points: Array) -> "Cut":
        """Of tetrahedra: each is weak square to its own section, so that the two lips can slide as well as open."""
        slopes = gradients_of(points[self.nodes], (self.heights > 0).astype(float)[..., None])[..., 0]
        across_m, axes = 1 / np.linalg.norm(slopes, axis=1), unit(slopes)
        cosines = np.maximum(dot(axes, self.normals), LEAST_COSINE)
        areas_m2 = volumes_of(points[self.nodes]) / across_m * cosines
        return replace(self, axes=axes, thickness_m=across_m * cosines, areas_m2=areas_m2)


def cut_of(sheet: Sheet, block: Block) -> Cut | None:
    bounds = np.reshape(sheet.outline(np.inf).bounds, (2, 2))
    own = np.concatenate([outcrop.heights for outcrop in sheet.outcrops])
    low, high = np.r_[bounds[0] - AROUND_M, own.min()], np.r_[bounds[1] + AROUND_M, own.max()]
    local = sheet.local(block.middles)
    cells = np.flatnonzero((np.abs(local - local.clip(low, high)) <= block.radii[:, None]).all(axis=1))
    if not len(cells):
        return None
    nodes, back = np.unique(block.corners[cells], return_inverse=True)
    heights = sheet.above(block.points[nodes])[back.reshape(len(cells), -1)] - ON_SHEET_M
    if not (is_cut := (heights > 0).any(axis=1) & (heights <= 0).any(axis=1)).any():
        return None
    cells, heights = cells[is_cut], heights[is_cut]
    corners, pairs = block.points[block.corners[cells]], np.array([*combinations(range(heights.shape[1]), 2)])
    rows, crossing = np.nonzero((heights[:, pairs[:, 0]] > 0) != (heights[:, pairs[:, 1]] > 0))
    first, second = pairs[crossing].T
    shares = heights[rows, first] / (heights[rows, first] - heights[rows, second])
    crossings = corners[rows, first] + shares[:, None] * (corners[rows, second] - corners[rows, first])
    middles = weighted_means(rows, np.ones(len(rows)), crossings)
    places = sheet.local(middles)[:, :2]
    normals = sheet.normals(places, block.radii[cells] / 2)
    extents = np.ptp(dot(corners, normals[:, None]), axis=1)
    volumes = sum(np.abs(volumes_of(corners[:, list(four)])) for four in SPLITS[heights.shape[1]])
    samples = (crossings + middles[rows]) / 2
    numbers, nodes = cells + block.first, block.corners[cells]
    return Cut(sheet, numbers, nodes, heights, places, normals, normals, extents, volumes / extents, samples, rows)


def cuts_of(sheets: Sequence[Sheet], blocks: Sequence[Block]) -> Iterator[Cut]:
    return (cut for sheet in sheets for block in blocks if (cut := cut_of(sheet, block)))
