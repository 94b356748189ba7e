"""`sparse/`, the clouds, `mesh.ply` and `reconstruction.json`, in the frame that the caller settled on."""

from typing import TYPE_CHECKING

import numpy as np

from reconstruction.solution import Solution, moved
from schemas.arrays import Array, affine
from schemas.frame import Frame, Survey
from schemas.workspace import Workspace

if TYPE_CHECKING:  # its libraries take a second to load, and cameras alone do not need them
    from reconstruction.surface.stage import Surface


def less_origin(frame: Frame, frame_from_solver: Array) -> Array:
    """The (4, 4) similarity from the solver's frame to that of the files."""
    return affine(np.eye(3), -np.array(frame.origin_m)) @ frame_from_solver


def publish(
    solution: Solution, surface: "Surface | None", survey: Survey, local_from_solver: Array, workspace: Workspace
) -> None:
    with workspace.writing(workspace.sparse) as draft:
        draft.mkdir()
        moved(solution.model, local_from_solver).write(draft)
    if surface:
        cloud = surface.cloud.moved(local_from_solver)
        workspace.write(workspace.cloud, cloud.as_ply())
        workspace.write(workspace.laz, cloud.as_laz(survey.frame))
        workspace.write(workspace.mesh, surface.mesh.moved(local_from_solver).as_ply())
    else:  # those of an earlier run belong to other cameras
        for path in (workspace.cloud, workspace.laz, workspace.mesh):
            workspace.discard(path)
    workspace.write(workspace.reconstruction, survey.model_dump_json(indent=1).encode())
