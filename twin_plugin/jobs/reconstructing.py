"""The 3D job, and the part of it that an inspection shares."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from reconstruction.given.reading import GivenCameras, read_cameras
from reconstruction.placement.quality import advice_on_detail
from reconstruction.placement.stage import Placement, framed, solve_flight
from reconstruction.publishing import less_origin, publish
from schemas.batches import batch_of
from schemas.control import Control, read_control
from schemas.errors import InputError
from schemas.frame import Survey
from schemas.photos import Flight
from schemas.runner import Runner
from schemas.workspace import Workspace
from twin_plugin.jobs.calls import Call
from twin_plugin.jobs.running import open_flight, refuse_inspection_folder, running

if TYPE_CHECKING:  # their libraries take a second or two to load, and cameras alone do not need them
    from reconstruction.given.mesh import GivenMesh
    from reconstruction.surface.stage import Surface


@dataclass(frozen=True)
class SideFiles:
    control: Path | None = None
    cameras: Path | None = None
    mesh: Path | None = None

    def __post_init__(self) -> None:
        if self.mesh and not self.cameras:
            raise InputError(
                f"{self.mesh} is in the frame of the cameras that it was made from. Add them with --cameras."
            )

    @property
    def paths(self) -> list[Path | None]:
        return [self.control, self.cameras, self.mesh]


@dataclass(frozen=True)
class Known:
    """What the side files hold. They are read before any long work, so that a fault in one shows at once."""

    control: Control | None
    cameras: GivenCameras | None
    mesh: "GivenMesh | None"

    @classmethod
    def read(cls, files: SideFiles, flight: Flight, workspace: Workspace) -> "Known":
        control = read_control(files.control, flight.photos) if files.control else None
        cameras, mesh = read_cameras(files.cameras, flight) if files.cameras else None, None
        if cameras:  # a folder that was named may hold the model in its `sparse/`
            workspace.check_replaceable([workspace.sparse], cameras.export.files)
        if files.mesh:
            from reconstruction.given.mesh import read_mesh

            mesh = read_mesh(files.mesh)
        return cls(control, cameras, mesh)

    def surface(self, flight: Flight, placement: Placement, workspace: Workspace, runner: Runner) -> "Surface":
        if self.mesh and self.cameras:
            from reconstruction.given.mesh import given_surface

            return given_surface(self.mesh, self.cameras, placement.solution)
        from reconstruction.surface.stage import build_surface

        return build_surface(placement.solution, flight.source, workspace, runner)


def reconstruct(sources: Sequence[Path], workspace: Workspace, files: SideFiles, until: str, call: Call) -> Survey:
    if until not in ("cameras", "mesh"):
        raise InputError(f"--until {until} is not known. Use cameras or mesh.")
    refuse_inspection_folder(workspace)
    with running(workspace, call, sources) as runner:
        flight = open_flight(sources, files.paths, workspace, workspace.in_3d, runner, in_3d=True)
        known = Known.read(files, flight, workspace)
        whole = solve_flight(flight, known.control, known.cameras, workspace, runner)
        placement = framed(flight, whole, known.control, known.cameras)
        surface = known.surface(flight, placement, workspace, runner) if until == "mesh" else None
        survey = placement.survey.noting(*surface.notes) if surface else placement.survey
        survey = survey.model_copy(update={"advice": [*survey.advice, *advice_on_detail(survey.camera_fit)]})
        with batch_of(workspace) as batch:
            publish(placement.solution, surface, survey, less_origin(survey.frame, placement.frame_from_solver), batch)
        return survey
