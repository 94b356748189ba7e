"""Draw the nodes on either side of a crack towards it. The weak layer gets thin and flat, and no element is added."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from schemas.arrays import Array, dot, unit
from twin_plugin.fe.cracking.cutting import Cut
from twin_plugin.fe.mesh.tetrahedra import EDGES, Tetrahedra, volumes_of

DRAWN_IN = 0.92  # of a node's distance
LEAST_VOLUME = 0.4 * (1 - DRAWN_IN)  # of an element's earlier one
BACKING_OFF, GIVING_UP = 0.75, 0.1
FREE_SPREAD = 0.05  # a node may slide along directions in which the normals of its faces spread less
LEAST_HEADWAY = 0.3


def along_faces(mesh: Tetrahedra, nodes: Array, directions: Array) -> Array:
    """(n, 3) directions, less what would take a node off a face, an edge, or the joint between two parts."""
    joints = mesh.twins[np.diff(mesh.parts[mesh.twins // 4])[:, 0] != 0, 0]
    sides = np.r_[mesh.open_sides, joints]
    normals, corners = unit(mesh.areas_of(sides)), mesh.nodes_of(sides)[:, :3]
    spread = np.zeros((len(mesh.points), 3, 3))
    np.add.at(spread, corners, (normals[:, :, None] * normals[:, None])[:, None])
    sizes, vectors = np.linalg.eigh(spread[nodes])
    is_free = sizes <= FREE_SPREAD * sizes[:, 2:]
    return np.einsum("nik,nk->ni", vectors, is_free * np.einsum("nik,ni->nk", vectors, directions))


def wanted_moves(mesh: Tetrahedra, cuts: Sequence[Cut], depth_m: float) -> Array:
    """(n, 3). A node between two cracks goes to the nearer."""
    moves, nearest = np.zeros_like(mesh.points), np.full(len(mesh.points), np.inf)
    for cut in cuts:
        nodes, first = np.unique(cut.nodes[rows := cut.rows(depth_m)], return_index=True)
        heights = cut.heights[rows].ravel()[first]
        nodes, heights = nodes[is_nearer := np.abs(heights) < nearest[nodes]], heights[is_nearer]
        nearest[nodes], moves[nodes] = np.abs(heights), -DRAWN_IN * heights[:, None] * cut.sheet.axes[2]
    nodes = np.flatnonzero(np.isfinite(nearest))
    allowed = along_faces(mesh, nodes, moves[nodes])
    headway = dot(allowed, moves[nodes]) / np.maximum(dot(moves[nodes], moves[nodes]), 1e-30)
    moves[nodes] = allowed / np.where(headway > LEAST_HEADWAY, headway, np.inf)[:, None]
    return moves


def flattened(mesh: Tetrahedra, cuts: Sequence[Cut], depth_m: float) -> Tetrahedra:
    moves, shares = wanted_moves(mesh, cuts, depth_m), np.ones(len(mesh.points))
    is_moved = moves[mesh.cells[:, :4]].any(axis=(1, 2))
    corners, least = mesh.cells[is_moved, :4], LEAST_VOLUME * mesh.volumes[is_moved]
    while (is_crushed := volumes_of(mesh.points[corners] + shares[corners, None] * moves[corners]) < least).any():
        shares[corners[is_crushed]] *= BACKING_OFF
        shares[shares < GIVING_UP] = 0
    moves *= shares[:, None]
    moves[mesh.cells[:, 4:]] = moves[mesh.cells[:, EDGES]].mean(axis=2)
    return replace(mesh, points=mesh.points + moves)
