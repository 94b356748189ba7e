"""Placing the reconstruction in the model: by what the input states, checked and refined on the model's surfaces."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from reconstruction.placement.stage import Placement
from schemas.arrays import Array, affine, transformed
from schemas.errors import InputError
from schemas.frame import Frame
from schemas.inspection import ModelFit
from schemas.mesh import Mesh
from twin_plugin.model.fitting import Fit, Samples, fit_surfaces, linear_of
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.hosts import REACH_M
from twin_plugin.model.owner import REMEDY, Owner
from twin_plugin.model.search import CLEARLY_BETTER, LEAST_SHARE, Found, apart_m, search

SAMPLES = 5000
ON_MODEL_M = 0.04
CONVERSION_SIGMA_M, CONVERSION_SIGMA_RAD = 0.05, np.radians(0.3)  # of a map conversion that is right
WRONG_PLACE_M = 1.5  # the sigma of the search round a stated place that may be wrong
PRECISE_M = 0.2  # a place that is known this well stands wherever the surfaces do not contradict it
# A sound fit has this much of the surface on the model, and nearer to it than the 0.58 of chance.
SOUND_SHARE, SOUND_RMS_SHARE = 0.25, 0.48
NOTED_MOVE_M = 0.2
FIXED = 1e-6


@dataclass(frozen=True)
class Alignment:
    frame: Frame
    model_from_solver: Array
    fit: ModelFit
    notes: list[str]


def is_sound(fit: Fit, on_model_m: float) -> bool:
    return fit.share >= SOUND_SHARE and fit.rms_m < SOUND_RMS_SHARE * on_model_m


def pose_sigmas(placement: Placement, more_m: float) -> Array:
    """(7,) sigmas of the stated place. Only the scale of plain GPS is left for the model to refine."""
    frame, offset_m = placement.survey.frame, placement.survey.camera_fit.placement_sigma_m or 0.0
    turn_rad = np.hypot(placement.turn_sigma_rad, CONVERSION_SIGMA_RAD)
    scale = frame.scale_sigma if frame.scale_source == "gps" else FIXED
    return np.array([np.hypot(offset_m, more_m)] * 3 + [turn_rad] * 3 + [scale])


def choose(
    owner: Owner, model: LocalModel, samples: Samples, placement: Placement, found: Found, on_model_m: float
) -> Fit:
    """The stated place where it is precise and the surfaces bear it out, else the place that the search found."""
    surveyed = placement.survey.frame.kind == "model"
    if (placement.survey.camera_fit.placement_sigma_m or 0) >= PRECISE_M and not surveyed:
        cause, remedy = "Its position is good to metres only, as with plain GPS", REMEDY
    else:
        # Surveyed points say where things are, and the model only where they should be.
        sigmas = np.full(7, FIXED) if surveyed else pose_sigmas(placement, CONVERSION_SIGMA_M)
        [stated] = fit_surfaces(model, samples, np.zeros((1, 7)), sigmas, np.geomspace(6 * on_model_m, on_model_m, 12))
        unbeaten = stated.share >= max(LEAST_SHARE, found.best.share / CLEARLY_BETTER)
        as_built = (
            surveyed and found.best.share >= LEAST_SHARE and apart_m(found.best.pose, stated.pose, samples) < REACH_M
        )
        if unbeaten or as_built or (found.fault and is_sound(stated, on_model_m)):
            return stated
        cause = f"The surfaces contradict the {'control points' if surveyed else 'map conversion or its heights'}"
        remedy = "Give the points in that model's world coordinates, in metres." if surveyed else REMEDY
    if fault := found.fault or (None if is_sound(found.best, on_model_m) else "the best fit to it is a poor one"):
        raise InputError(f"The flight cannot be placed in {owner.source.path}. {cause}, and {fault}. {remedy}")
    return found.best


def notes_on(fit: Fit, moved_m: float, on_model_m: float) -> Iterator[str]:
    if moved_m > NOTED_MOVE_M:
        yield (
            f"The model's surfaces moved the flight from its stated place: {np.linalg.norm(fit.pose[:2]):.2f} m "
            f"across, {fit.pose[2]:+.2f} m in height and {np.degrees(fit.pose[5]):+.1f} degrees round."
        )
    if not is_sound(fit, on_model_m):
        yield "Little of the photographed surface fits the model. Check the model, and the cracks' hosts."


def align(owner: Owner, placement: Placement, mesh: Mesh) -> Alignment:
    """`mesh` is in the solver's frame."""
    frame, stated = placement.survey.frame, placement.frame_from_solver
    if frame.kind == "map" and frame.crs and owner.georeference:
        stated = owner.georeference.model_from(frame.crs, transformed(stated, placement.pivot)) @ stated
    elif frame.kind != "model":
        raise InputError(
            f"The GPS positions are too close or too straight to place the photos in {owner.source.path}. {REMEDY}"
        )
    model = LocalModel(owner.geometry, transformed(stated, placement.pivot))
    centred = affine(np.eye(3), -model.origin_m) @ stated
    mesh = mesh.moved(centred)
    samples, on_model_m = Samples.of(mesh, SAMPLES), float(np.hypot(ON_MODEL_M, mesh.spacing / 2))
    found = search(model, samples, pose_sigmas(placement, WRONG_PLACE_M), on_model_m)
    fit = choose(owner, model, samples, placement, found, on_model_m)

    moved_m, placed = apart_m(fit.pose, np.zeros(7), samples), frame.model_copy(update={"kind": "model", "crs": None})
    if frame.scale_source == "gps" and found.sigmas[6] < (frame.scale_sigma or 0) / 2:
        placed = placed.model_copy(update={"scale_source": "model", "scale_sigma": round(float(found.sigmas[6]), 4)})
    return Alignment(
        frame=placed.around(model.origin_m + fit.pose[:3]),
        model_from_solver=affine(linear_of(fit.pose[None])[0], model.origin_m + fit.pose[:3]) @ centred,
        fit=ModelFit(
            placed_by="map_conversion"
            if frame.kind == "map"
            else "previous"
            if frame.scale_source == "previous"
            else "control",
            moved_m=round(moved_m, 4),
            rms_m=round(fit.rms_m, 4),
            share_on_model=round(fit.share, 3),
            project_guid=owner.source.project.GlobalId,
        ),
        notes=list(notes_on(fit, moved_m, on_model_m)),
    )
