"""A crack that is pressed shut carries load. So solve, close what is pressed, open what is pulled, and solve again."""

from dataclasses import dataclass

import numpy as np

from schemas.arrays import Array, dot
from schemas.notes import listed
from twin_plugin.fe.cracking.band import Band
from twin_plugin.fe.mesh.tetrahedra import Tetrahedra, gradients_of
from twin_plugin.fe.solid.concrete import POISSON
from twin_plugin.fe.solving.calculix import Solver
from twin_plugin.fe.solving.loading import Loading

GRIP = 0.1  # rough lips hold if the pressure is this share of the shear
SETTLED, SLIGHT = 0.02, 0.05  # of the work that the cracks add, and of the sound work where they add little
MOST_ROUNDS, IDLE_SHARE = 12, 0.02
FREE_ROUNDS = 5  # after these, a crack may only open, so that the rounds cannot go in a circle
FRICTION = 2.0  # of a rough crack, at most. Beyond it a loose piece slides off
HINGE_SHARE = 0.2  # a loose piece that touches on less of its crack tips over

Rims = list[tuple[Array, Array]]


@dataclass(frozen=True, eq=False)
class State:
    """Of a cracked member under its load."""

    is_open: Array  # for each row of the band
    movements: Array | None  # (n, 3). None for a mechanism
    mechanism: str | None = None
    is_settled: bool = True


def work_of(loading: Loading, movements: Array) -> float:
    return float(dot(loading.forces + loading.weights, movements).sum())


def stresses_of(mesh: Tetrahedra, band: Band, movements: Array) -> Array:
    """(c, 3, 3): in proportion to what each row's strain would give in sound concrete."""
    slopes = gradients_of(mesh.corners[band.cells], movements[mesh.cells[band.cells, :4]])
    swelling = POISSON / (1 - 2 * POISSON) * np.einsum("cii->c", slopes)
    return (slopes + slopes.swapaxes(1, 2)) / 2 + swelling[:, None, None] * np.eye(3)


def is_pulled(band: Band, stresses: Array) -> Array:
    """For each row, by the force that would pass from lip to lip."""
    forces = dot(stresses, band.axes[:, None])
    return dot(forces, band.normals) > -GRIP * np.linalg.norm(np.cross(forces, band.normals), axis=1)


def is_idle(band: Band, stresses: Array) -> Array:
    """Where the stress runs along a crack, nothing presses it shut."""
    across = np.linalg.norm(dot(stresses, band.normals[:, None]), axis=1)
    return across < IDLE_SHARE * np.linalg.norm(stresses, axis=(1, 2))


def rims_of(mesh: Tetrahedra, band: Band, loading: Loading) -> Rims:
    """Each piece that only contact could hold: its cells, and the rows of the band that touch it."""
    pieces = loading.loose(mesh, band.spread(band.is_free, len(mesh.cells))) if band.is_free.any() else []
    touching = (np.isin(mesh.cells[band.cells], mesh.cells[piece]).any(axis=1) & band.is_free for piece in pieces)
    return list(zip(pieces, map(np.flatnonzero, touching), strict=True))


def severing_words(mesh: Tetrahedra, band: Band, piece: Array, rim: Array) -> str:
    share = mesh.volumes[piece].sum() / mesh.volumes.sum()
    return (
        f"{100 * share:.2g} % of the member is cut loose by {listed(np.unique(band.cracks[rim]).tolist())}, "
        "with no steel across"
    )


def rounds(solver: Solver, band: Band, sound: Array, rims: Rims) -> State:
    mesh, loading = solver.deck.model.mesh, solver.loading
    is_open = np.zeros(len(band.cells), bool)
    # A shut crack opens by only a row of elements a round. So all start open, but for those that keep a piece in place.
    wanted, idle = ~is_open, is_idle(band, stresses := stresses_of(mesh, band, sound))
    for _, rim in rims:
        wanted[rim], idle[rim] = is_pulled(band, stresses)[rim], False
    movements, added = sound, np.nan
    for turn in range(MOST_ROUNDS):
        for piece, rim in rims:
            if band.areas_m2[rim] @ ~wanted[rim] <= HINGE_SHARE * band.areas_m2[rim].sum():
                words = f"{severing_words(mesh, band, piece, rim)}, and the load does not press it into place"
                return State(wanted, None, words)
        if (wanted == is_open).all():
            return State(is_open, movements)
        is_open, movements, earlier = wanted, solver.movements(band.only(wanted)), added
        added = work_of(loading, movements - sound)
        if abs(added - earlier) < SETTLED * max(added, SLIGHT * work_of(loading, sound)):
            return State(is_open, movements)
        wanted = is_pulled(band, stresses_of(mesh, band, movements)) | idle | (is_open & (turn >= FREE_ROUNDS))
    return State(is_open, movements, is_settled=False)


def settle(solver: Solver, band: Band, sound: Array) -> State:
    """`sound` are the (n, 3) movements of the member without cracks."""
    mesh = solver.deck.model.mesh
    state = rounds(solver, band, sound, rims := rims_of(mesh, band, solver.loading))
    if state.movements is None:
        return state
    forces = dot(stresses_of(mesh, band, state.movements), band.normals[:, None]) * band.areas_m2[:, None]
    pressures, shears = -dot(forces, band.normals), np.linalg.norm(np.cross(forces, band.normals), axis=1)
    for piece, rim in rims:
        if shears[shut := rim[~state.is_open[rim]]].sum() > FRICTION * pressures[shut].sum():
            return State(state.is_open, None, f"{severing_words(mesh, band, piece, rim)}, and it slides off")
    return state
