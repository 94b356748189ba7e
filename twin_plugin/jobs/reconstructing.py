"""The 3D job."""

from collections.abc import Sequence
from pathlib import Path

from reconstruction.cameras.stage import solve_cameras
from reconstruction.placement.stage import place
from reconstruction.publishing import less_origin, publish
from reconstruction.surface.stage import build_surface
from schemas.control import read_control
from schemas.errors import InputError
from schemas.frame import Survey
from schemas.runner import Progress
from schemas.workspace import Workspace
from twin_plugin.jobs.running import open_flight, refuse_inspection_folder, running


def reconstruct(
    sources: Sequence[Path], workspace: Workspace, control_file: Path | None, until: str, progress: Progress
) -> Survey:
    if until not in ("cameras", "mesh"):
        raise InputError(f"--until {until} is not known. Use cameras or mesh.")
    refuse_inspection_folder(workspace)
    with running(workspace, progress) as runner:
        outputs = (workspace.reconstruction, workspace.sparse, workspace.cloud, workspace.mesh)
        flight = open_flight(sources, [control_file], workspace, outputs, runner, in_3d=True)
        control = read_control(control_file, flight.photos) if control_file else None
        solution = solve_cameras(flight, workspace, runner)
        placement = place(flight, solution, control)
        surface = build_surface(solution, flight.source, workspace, runner) if until == "mesh" else None
        publish(
            solution,
            surface,
            placement.survey,
            less_origin(placement.survey.frame, placement.frame_from_solver),
            workspace,
        )
        return placement.survey
