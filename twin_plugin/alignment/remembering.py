"""A place that the user chose, kept as the cameras' poses in the model, so that it holds in any later run's frame."""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from reconstruction.placement.stage import Placement
from reconstruction.solution import Solution
from schemas.arrays import Array, affine, transformed
from schemas.errors import InputError
from schemas.inspection import ModelFit
from schemas.review import Chosen, Standpoint
from twin_plugin.alignment.settling import Settling
from twin_plugin.alignment.stage import Alignment, Fitter

FEWEST_PHOTOS, MOST_PHOTOS, PAIRS = 3, 200, 12


def chosen_of(solution: Solution, model_from_solver: Array, fit: ModelFit) -> Chosen:
    cameras = {solution.photos[name].digest: own.moved(model_from_solver) for name, own in solution.cameras.items()}
    standpoints = {
        digest: Standpoint(
            centre_m=own.centre.tolist(), rotation=Rotation.from_matrix(own.rotation).as_rotvec().tolist()
        )
        for digest, own in list(cameras.items())[:: len(cameras) // MOST_PHOTOS + 1]
    }
    return Chosen.model_validate({**dict(fit), "cameras": standpoints})


def as_chosen(chosen: Chosen, fitter: Fitter, placement: Placement) -> Alignment | None:
    """None for another model or other photos, and where the model has changed so much that it no longer fits."""
    solution = placement.solution
    pairs = [
        (own, chosen.cameras[d])
        for name, own in solution.cameras.items()
        if (d := solution.photos[name].digest) in chosen.cameras
    ]
    if chosen.project_guid != fitter.owner.source.project.GlobalId or len(pairs) < FEWEST_PHOTOS:
        return None
    now, then = np.array([own.centre for own, _ in pairs]), np.array([past.centre_m for _, past in pairs])
    turn = Rotation.from_matrix(
        [Rotation.from_rotvec(past.rotation).as_matrix().T @ own.rotation for own, past in pairs]
    ).mean()
    linear = np.linalg.norm(then.std(axis=0)) / np.linalg.norm(now.std(axis=0)) * turn.as_matrix()
    model_from_solver = affine(linear, then.mean(axis=0) - linear @ now.mean(axis=0))
    points = transformed(np.linalg.inv(fitter.samples_from_solver), fitter.search.samples.standing_m[:PAIRS])
    settling = Settling(pairs=np.stack([points, transformed(model_from_solver, points)], axis=1).tolist())
    try:
        found = fitter.alignment(fitter.by_pairs(settling, np.eye(4)), placement.survey.frame, settling, False)
    except InputError:
        return None
    fit = found.fit.but(placed_by=chosen.placed_by, sigma_m=max(chosen.sigma_m, found.fit.sigma_m or 0))
    return replace(found, fit=fit, notes=[*found.notes, "The place in the model is the one that was chosen before."])
