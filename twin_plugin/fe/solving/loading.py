"""A case on the nodes of a mesh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from schemas.arrays import Array, groups_of
from schemas.errors import InputError
from twin_plugin.fe.mesh.faces import SIDE_NAMES
from twin_plugin.fe.mesh.tetrahedra import Tetrahedra
from twin_plugin.fe.model import Model
from twin_plugin.fe.solid.concrete import DENSITY_KG_M3
from twin_plugin.fe.solving.cases import AXES, Case, Patch

GRAVITY = 9.81
NODE_SHARES = np.r_[np.full(4, -1 / 20), np.full(6, 1 / 5)]  # of an element's weight
FREEDOMS, RANK_SHARE = 6, 1e-6


@dataclass(frozen=True, eq=False)
class Mean:
    """Nodes whose mean movement along one of the member's axes is held."""

    axis: int
    nodes: Array
    shares: Array


@dataclass(frozen=True, eq=False)
class Loading:
    case: Case
    axes: Array  # (3, 3) the member's
    held: Array  # (n, 3) flags, along those axes
    means: list[Mean]
    forces: Array  # (n, 3) on the faces
    weights: Array  # (n, 3) zero without the member's own weight
    whole_n: float

    @cached_property
    def is_supported(self) -> Array:
        """(n,)"""
        flags = self.held.sum(axis=1) > 0
        for mean in self.means:
            flags[mean.nodes] = True
        return flags

    def holds(self, mesh: Tetrahedra, cells: Array) -> bool:
        """Whether the supports keep those cells from moving as one."""
        nodes = np.unique(mesh.cells[cells])
        arms = (mesh.points - mesh.points[nodes].mean(axis=0)) / np.ptp(mesh.points[nodes], axis=0).max()
        held, axes = np.argwhere(self.held[nodes]).T.tolist()
        places = [*arms[nodes[held]]]
        for mean in self.means:
            if (own := np.isin(mean.nodes, nodes)).any():
                places.append(np.average(arms[mean.nodes[own]], axis=0, weights=mean.shares[own]))
                axes.append(mean.axis)
        if len(axes) < FREEDOMS:
            return False
        motions = np.hstack([self.axes[axes], np.cross(places, self.axes[axes])])
        return bool(np.linalg.matrix_rank(motions, rtol=RANK_SHARE) == FREEDOMS)

    def loose(self, mesh: Tetrahedra, without: Array) -> list[Array]:
        """The cells of each piece that nothing holds, once those flagged are taken out."""
        cells = np.flatnonzero(~without)
        pieces = [cells[own] for own in groups_of(mesh.pieces(without)[cells])]
        return [piece for piece in pieces if not self.holds(mesh, piece)]


def sides_of(patch: Patch, model: Model, source: str) -> Array:
    if (sides := model.faces.get(patch.face)) is None:
        names = [name for pair in SIDE_NAMES for name in pair]
        raise InputError(
            f"{source} names the face {patch.face[:40]}, which {model.member.name} does not have. "
            f"Use {', '.join(names)}, or face_1 to face_{len(model.faces) - len(names)}."
        )
    local = model.mesh.points @ model.member.axes.T
    middles = local[model.mesh.nodes_of(sides)[:, :3]].mean(axis=1) - local.min(axis=0)
    is_within = np.ones(len(sides), bool)
    for axis, span in patch.spans.items():
        is_within &= (middles[:, axis] >= min(span)) & (middles[:, axis] <= max(span))
    if not is_within.any():
        extent = ", ".join(f"{side:.2f} m {axis}" for side, axis in zip(model.member.sides_m, AXES, strict=True))
        raise InputError(
            f"{source}: no element has its middle on the {patch.place}. The member measures {extent}. "
            "Widen the range, or give a larger --refine."
        )
    return sides[is_within]


def on_nodes(mesh: Tetrahedra, sides: Array, forces: Array) -> Array:
    """(n, k) from (s, k) that are spread evenly over sides. A quadratic triangle puts none on its corners."""
    nodal = np.zeros((len(mesh.points), forces.shape[1]))
    np.add.at(nodal, mesh.nodes_of(sides)[:, 3:], forces[:, None] / 3)
    return nodal


def loading_of(case: Case, model: Model, source: str) -> Loading:
    """`source` names the case in messages."""
    mesh, axes = model.mesh, model.member.axes
    held, means = np.zeros(mesh.points.shape, bool), list[Mean]()
    for support in case.support:
        nodes = np.unique(mesh.nodes_of(sides_of(support, model, source)))
        held[nodes] |= np.isin(AXES, support.hold)
    for support in case.support:
        sides = sides_of(support, model, source)
        shares = on_nodes(mesh, sides, np.linalg.norm(mesh.areas_of(sides), axis=1)[:, None])[:, 0]
        for axis in map(AXES.index, set(support.hold_mean)):
            if len(nodes := np.flatnonzero((shares > 0) & ~held[:, axis])):
                if any(mean.axis == axis and np.isin(nodes, mean.nodes).any() for mean in means):
                    raise InputError(
                        f"{source}: two supports with the same hold_mean meet on the {support.place}. Make them one."
                    )
                means.append(Mean(axis, nodes, shares[nodes] / shares.sum()))
    weakened = np.concatenate([[], *(band.cells for band in model.bands.values())])
    forces, weights, whole_n = np.zeros(mesh.points.shape), np.zeros(mesh.points.shape), 0.0
    for load in case.load:
        sides = sides_of(load, model, source)
        whole_m2 = np.linalg.norm(mesh.areas_of(sides), axis=1).sum()
        # The mouth of a crack carries nothing, and the sound member must get the very same load.
        sides = sides[is_sound] if (is_sound := ~np.isin(sides // 4, weakened)).any() else sides
        areas_m2 = np.linalg.norm(vectors := mesh.areas_of(sides), axis=1)
        pushes = np.outer(areas_m2, load.force_kn @ axes) - load.pressure_kpa * whole_m2 * vectors
        forces += on_nodes(mesh, sides, pushes := 1000 * pushes / areas_m2.sum())
        whole_n += float(np.linalg.norm(pushes, axis=1).sum())
    if case.self_weight:
        np.add.at(weights[:, 2], mesh.cells, -GRAVITY * DENSITY_KG_M3 * np.outer(mesh.volumes, NODE_SHARES))
    loading = Loading(case, axes, held, means, forces, weights, whole_n - float(weights.sum()))
    if loose := loading.loose(mesh, np.zeros(len(mesh.cells), bool)):
        what = model.member.name if len(loose[0]) == len(mesh.cells) else f"a separate piece of {model.member.name}"
        raise InputError(
            f"{source} leaves {what} free to slide or turn. Give --case a file with supports that hold it."
        )
    if np.abs((forces + weights) @ axes.T)[~held].sum() < RANK_SHARE * loading.whole_n:
        raise InputError(f"{source} puts all of its load straight on the supports. Load a face that is not held.")
    return loading
