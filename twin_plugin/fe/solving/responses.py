"""The sound member and each cracked one under the same load."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from schemas.analysis import Response
from schemas.arrays import Array
from schemas.runner import Runner
from twin_plugin.fe.cracking.band import NO_BAND, Band
from twin_plugin.fe.solving.calculix import Solver
from twin_plugin.fe.solving.closing import State, settle, work_of


@dataclass(frozen=True, eq=False)
class Solution:
    state: State
    open_band: Band
    response: Response | None
    shapes: list[Array]  # of the modes


def solutions(solver: Solver, runner: Runner) -> list[Solution]:
    """The sound member's first."""
    mesh, loading = solver.deck.model.mesh, solver.loading
    with runner.step("Solving the sound member"):
        first_modes = runner.executor.submit(solver.modes, NO_BAND)
        sound = solver.movements(NO_BAND)
        sound_modes = first_modes.result()

    def solution(band: Band) -> Solution:
        state = settle(solver, band, sound)
        open_band = band.only(state.is_open)
        if state.movements is None:
            return Solution(state, open_band, None, [])
        frequencies_hz, shapes = solver.modes(open_band) if state.is_open.any() else sound_modes
        # A node that only weakened elements hold is no point of the concrete.
        is_adrift = np.bincount(np.delete(mesh.cells, open_band.cells, axis=0).ravel(), minlength=len(mesh.points)) == 0
        if is_adrift.any():
            nearest = np.flatnonzero(~is_adrift)[KDTree(mesh.points[~is_adrift]).query(mesh.points[is_adrift])[1]]
            for moves in (state.movements, *shapes):
                moves[is_adrift] = moves[nearest]
        response = Response(
            deflection_mm=1000 * np.linalg.norm(state.movements, axis=1).max(),
            stiffness_kn_per_mm=loading.whole_n**2 / work_of(loading, state.movements) / 1e6,
            frequencies_hz=frequencies_hz,
        )
        return Solution(state, open_band, response, shapes)

    return [solution(NO_BAND), *runner.map("Solving with the cracks", solution, [*solver.deck.model.bands.values()])]
