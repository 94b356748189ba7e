"""Ten-node tetrahedra, with their nodes in the order of Abaqus, CalculiX and VTK."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from schemas.arrays import Array
from schemas.components import component_labels

EDGES = np.array([(0, 1), (1, 2), (0, 2), (0, 3), (1, 3), (2, 3)])  # nodes 4 to 9 lie on these
# The sides S1 to S4: three corners, anticlockwise from outside, then the nodes between them.
SIDES = np.array([(0, 2, 1, 6, 5, 4), (0, 1, 3, 4, 8, 7), (1, 2, 3, 5, 9, 8), (2, 0, 3, 6, 7, 9)])
MIRRORED = [0, 2, 1, 3, 6, 5, 4, 7, 9, 8]
SLOPES = np.array([(-1, -1, -1), (1, 0, 0), (0, 1, 0), (0, 0, 1)], float)  # of the four volume coordinates
LEAST_JACOBIAN = 0.15  # of the straight-sided element's


def shape_slopes(place: Array) -> Array:
    """(10, 3) derivatives of the shape functions, at (4,) volume coordinates."""
    first, second = EDGES.T
    between = 4 * (place[first, None] * SLOPES[second] + place[second, None] * SLOPES[first])
    return np.vstack([(4 * place[:, None] - 1) * SLOPES, between])


def volumes_of(corners: Array) -> Array:
    """(m,) signed, from (m, 4, 3) corners."""
    first, second, third = (corners[:, 1:] - corners[:, :1]).swapaxes(0, 1)
    return np.einsum("mi,mi->m", np.cross(first, second), third) / 6


def gradients_of(corners: Array, values: Array) -> Array:
    """(m, 3, k): of k fields that are linear in each element, from their (m, 4, k) values at the corners."""
    return np.linalg.solve(corners[:, 1:] - corners[:, :1], values[:, 1:] - values[:, :1])


@dataclass(frozen=True, eq=False)
class Tetrahedra:
    points: Array  # (n, 3)
    cells: Array  # (m, 10)
    parts: Array  # (m,) indices into the member's parts

    @cached_property
    def corners(self) -> Array:
        return self.points[self.cells[:, :4]]

    @cached_property
    def volumes(self) -> Array:
        return volumes_of(self.corners)

    @cached_property
    def twins(self) -> Array:
        """(k, 2) sides that lie on each other. Side s of cell c has the number 4 c + s."""
        nodes = np.sort(self.cells[:, SIDES[:, 3:]].reshape(-1, 3), axis=1).astype(np.int64)
        keys = nodes[:, 0] * len(self.points) + nodes[:, 1]  # two edges name a triangle
        order = np.argsort(keys)
        same = np.flatnonzero(np.diff(keys[order]) == 0)
        return np.column_stack([order[same], order[same + 1]])

    @cached_property
    def open_sides(self) -> Array:
        return np.flatnonzero(np.bincount(self.twins.ravel(), minlength=4 * len(self.cells)) == 0)

    def nodes_of(self, sides: Array) -> Array:
        """(k, 6)"""
        return self.cells[sides[:, None] // 4, SIDES[sides % 4]]

    def areas_of(self, sides: Array) -> Array:
        """(k, 3) vectors out of the cells, as long as the sides are large."""
        first, second, third = self.points[self.nodes_of(sides)[:, :3]].swapaxes(0, 1)
        return np.cross(second - first, third - first) / 2

    def pieces(self, without: Array | None = None) -> Array:
        """(m,) numbers that are equal for cells that hang together, if those flagged are taken out."""
        pairs = self.twins // 4
        return component_labels(len(self.cells), pairs if without is None else pairs[~without[pairs].any(axis=1)])

    def uncrumpled(self) -> "Tetrahedra":
        """With straight edges where following a curved face would turn a part of an element inside out."""
        points, cells = self.points.copy(), self.cells
        slopes = np.array([*map(shape_slopes, np.vstack([np.eye(4), np.full(4, 0.25)]))])
        while True:
            straight = points[cells[:, EDGES]].mean(axis=2)
            bent = np.flatnonzero(np.abs(straight - points[cells[:, 4:]]).max(axis=(1, 2)) > 1e-10)
            jacobians = np.linalg.det(np.einsum("pnd,mne->mpde", slopes, points[cells[bent]])).min(axis=1)
            if not len(bad := bent[jacobians < LEAST_JACOBIAN * 6 * self.volumes[bent]]):
                return replace(self, points=points)
            points[cells[bad, 4:]] = straight[bad]
