"""`sparse/`, `cloud.ply`, `mesh.ply` and `reconstruction.json`, in the frame that the caller settled on."""

import numpy as np
import pycolmap

from reconstruction.cameras.stage import Solution
from reconstruction.surface.stage import Surface
from schemas.arrays import Array, affine, scale_of
from schemas.frame import Frame, Survey
from schemas.workspace import Workspace, remove


def less_origin(frame: Frame, frame_from_solver: Array) -> Array:
    """The (4, 4) similarity from the solver's frame to that of the files."""
    return affine(np.eye(3), -np.array(frame.origin_m)) @ frame_from_solver


def publish(
    solution: Solution, surface: Surface | None, survey: Survey, local_from_solver: Array, workspace: Workspace
) -> None:
    model, scale = pycolmap.Reconstruction(solution.folder), scale_of(local_from_solver)
    rotation = pycolmap.Rotation3d(local_from_solver[:3, :3] / scale)
    model.transform(pycolmap.Sim3d(scale, rotation, local_from_solver[:3, 3]))
    with workspace.writing(workspace.sparse) as draft:
        draft.mkdir()
        model.write(draft)
    if surface:
        workspace.write(workspace.cloud, surface.cloud.moved(local_from_solver).as_ply())
        workspace.write(workspace.mesh, surface.mesh.moved(local_from_solver).as_ply())
    else:  # those of an earlier run belong to other cameras
        remove(workspace.cloud)
        remove(workspace.mesh)
    workspace.write(workspace.reconstruction, survey.model_dump_json(indent=1).encode())
