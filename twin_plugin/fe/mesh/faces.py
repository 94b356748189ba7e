"""The faces of a mesh by name: numbered by size, and called after the member's six sides."""

from collections.abc import Iterator

import numpy as np

from schemas.arrays import Array, dot, groups_of, unit
from schemas.components import component_labels
from twin_plugin.fe.mesh.tetrahedra import Tetrahedra

SIDE_NAMES = (("start", "end"), ("front", "back"), ("bottom", "top"))  # at the two ends of each of its axes
SMOOTH_COSINE, FACING_COSINE = np.cos(np.radians([25, 50]))
OUTERMOST_SHARE = 0.02


def smooth_labels(mesh: Tetrahedra) -> Array:
    """One for each open side, equal where no crease lies between them."""
    nodes = mesh.nodes_of(mesh.open_sides)
    corners, middles = mesh.points[nodes[:, :3]], mesh.points[nodes[:, 3:]]
    onwards, opposite = np.roll(corners, -1, axis=1), np.roll(corners, -2, axis=1)
    # The curved triangle's slope at the middle of each edge, towards the opposite corner.
    inwards = 2 * middles.sum(axis=1, keepdims=True) - 4 * middles - (corners + onwards) / 2 - opposite
    normals, edges = unit(np.cross(onwards - corners, inwards)).reshape(-1, 3), nodes[:, 3:].ravel()
    order = np.argsort(edges)
    pairs = np.column_stack([order[:-1], order[1:]])[np.diff(edges[order]) == 0]
    return component_labels(len(nodes), pairs[dot(*normals[pairs.T]) > SMOOTH_COSINE] // 3)


def outermost(mesh: Tetrahedra, labels: Array, direction: Array) -> Array:
    sides = mesh.open_sides
    cosines = unit(mesh.areas_of(sides)) @ direction
    is_facing = cosines >= min(FACING_COSINE, cosines.max())
    reach = (mesh.points @ direction)[mesh.nodes_of(sides)].max(axis=1)
    is_far = reach >= reach[is_facing].max() - OUTERMOST_SHARE * np.ptp(mesh.points @ direction)
    return sides[is_facing & np.isin(labels, labels[is_facing & is_far])]


def named_faces(mesh: Tetrahedra, axes: Array) -> Iterator[tuple[str, Array]]:
    """Each with the numbers of its sides."""
    labels, areas = smooth_labels(mesh), np.linalg.norm(mesh.areas_of(mesh.open_sides), axis=1)
    for names, axis in zip(SIDE_NAMES, axes, strict=True):
        yield from ((name, outermost(mesh, labels, way)) for name, way in zip(names, (-axis, axis), strict=True))
    places = mesh.points[mesh.nodes_of(mesh.open_sides)[:, :3]].mean(axis=1) @ axes.T

    def rank(own: Array) -> list[float]:
        """The same for any mesh of the solid, as far as can be."""
        middle = np.average(places[own], axis=0, weights=areas[own])
        return [-float(f"{areas[own].sum():.2g}"), *middle.round(2)]

    for number, own in enumerate(sorted(groups_of(labels), key=rank), start=1):
        yield f"face_{number}", mesh.open_sides[own]
