"""Placing the reconstruction in the model: by what the input states, checked and refined on the model's surfaces."""

from dataclasses import dataclass

import numpy as np
from scipy.stats import qmc

from reconstruction.placement.stage import Placement
from schemas.arrays import Array, affine, transformed
from schemas.errors import InputError
from schemas.frame import Frame
from schemas.inspection import ModelFit
from schemas.mesh import Mesh
from twin_plugin.model.fitting import Fits, Samples, fit_surfaces, linear_of, moved
from twin_plugin.model.geometry import LocalModel
from twin_plugin.model.owner import REMEDY, Owner

SAMPLES, SEARCH_SAMPLES, STARTS, FINALISTS = 5000, 300, 256, 6
ON_MODEL_M = 0.04
CONVERSION_SIGMA_M, CONVERSION_SIGMA_RAD = 0.05, np.radians(0.3)  # of a map conversion that is right
WRONG_CONVERSION_M = 1.5  # the sigma of the search round one that may not be
PRECISE_M = 0.2  # a position known this well stands wherever the surfaces do not contradict it
LEAST_SHARE = 0.05
CLEARLY_BETTER = 1.25  # a fit must put this many times more surface on the model than a rival, to beat it
SAME_PLACE_M = 0.25
FIXED = 1e-6


@dataclass(frozen=True)
class Alignment:
    frame: Frame
    model_from_solver: Array
    fit: ModelFit
    notes: list[str]


def apart_m(poses: Array, pose: Array, samples: Samples) -> Array:
    """(k,) mean distances between the surface in each of `poses` and in `pose`."""
    points_m = samples.first(SEARCH_SAMPLES).points_m
    return np.linalg.norm(moved(poses, points_m) - moved(pose[None], points_m), axis=2).mean(axis=1)


def search(model: LocalModel, samples: Samples, sigmas: Array, on_model_m: float) -> Fits:
    """The best distinct fits round the stated place. Height is left free: datums differ by tens of metres."""
    vertices_m = model.geometry.vertices_m - model.origin_m
    low, high = np.quantile(samples.points_m[:, 2], (0.1, 0.9))
    lowest, highest = sorted((vertices_m[:, 2].min() - low, vertices_m[:, 2].max() - high))
    box = qmc.Sobol(7, rng=0).random(STARTS)
    starts = (2 * box - 1) * sigmas * (2, 2, 0, 0, 0, 1, 1)
    starts[:, 2] = np.interp(box[:, 2], (0, 1), (lowest - 1, highest + 1))
    sigmas = np.r_[sigmas[:2], 100, sigmas[3:]]
    reach_m = max(2.0, sigmas[0])
    rough = fit_surfaces(
        model, samples.first(SEARCH_SAMPLES), starts, sigmas, np.geomspace(reach_m, 2 * on_model_m, 14)
    )
    finalists = rough.poses[[rough.share.argmax()]]
    for pose in rough.poses[np.argsort(-rough.share)]:
        if len(finalists) < FINALISTS and apart_m(finalists, pose, samples).min() > SAME_PLACE_M:
            finalists = np.vstack([finalists, pose])
    return fit_surfaces(model, samples, finalists, sigmas, np.geomspace(8 * on_model_m, on_model_m, 10))


def fault_of(fits: Fits, best: int, samples: Samples, sigmas: Array) -> str | None:
    """Why the best of the searched fits cannot be trusted."""
    if fits.share[best] < LEAST_SHARE:
        return "no part of the photographed surface matches it"
    rivals = apart_m(fits.poses, fits.poses[best], samples) > SAME_PLACE_M
    if (fits.share[rivals] * CLEARLY_BETTER > fits.share[best]).any():
        return "the photographed surface fits it in more than one place"
    size_m = float(np.linalg.norm(samples.points_m, axis=1).mean())
    variances = np.diag(np.linalg.inv(fits.information[best] + np.diag(sigmas**-2.0)))
    if np.sqrt(variances @ np.r_[np.ones(3), np.full(4, size_m**2)]) > PRECISE_M:
        return "the photographed surface could slide along it"
    return None


def fit_by_map(
    owner: Owner, model: LocalModel, samples: Samples, placement: Placement, on_model_m: float
) -> tuple[Fits, int]:
    """Fits, and which of them to take."""
    frame, offset_m = placement.survey.frame, placement.survey.camera_fit.placement_sigma_m or 0.0
    turn_rad = np.hypot(placement.turn_sigma_rad, CONVERSION_SIGMA_RAD)
    rest = [turn_rad] * 3 + [frame.scale_sigma if frame.scale_source == "gps" else FIXED]
    stated_sigmas = np.array([np.hypot(offset_m, CONVERSION_SIGMA_M)] * 3 + rest)
    wide_sigmas = np.array([np.hypot(offset_m, WRONG_CONVERSION_M)] * 3 + rest)
    found = search(model, samples, wide_sigmas, on_model_m)
    best = int(found.share.argmax())
    if offset_m < PRECISE_M:
        stated = fit_surfaces(
            model, samples, np.zeros((1, 7)), stated_sigmas, np.geomspace(6 * on_model_m, on_model_m, 12)
        )
        if stated.share[0] >= max(LEAST_SHARE, found.share[best] / CLEARLY_BETTER):
            return stated, 0
    if fault := fault_of(found, best, samples, wide_sigmas):
        cause = (
            "Plain GPS is good to metres only"
            if offset_m >= PRECISE_M
            else "The surfaces contradict the map conversion or its heights"
        )
        raise InputError(f"The photos cannot be placed in {owner.source.path}. {cause}, and {fault}. {REMEDY}")
    return found, best


def align(owner: Owner, placement: Placement, mesh: Mesh) -> Alignment:
    """`mesh` is in the solver's frame."""
    frame, stated = placement.survey.frame, placement.frame_from_solver
    middle = np.median(mesh.vertices, axis=0).astype(float)
    if frame.kind == "map" and frame.crs and owner.georeference:
        stated = owner.georeference.model_from(frame.crs, transformed(stated, middle)) @ stated
    elif frame.kind != "model":
        raise InputError(
            f"The GPS positions are too close or too straight to place the photos in {owner.source.path}. {REMEDY}"
        )
    model = LocalModel(owner.geometry, transformed(stated, middle))
    centred = affine(np.eye(3), -model.origin_m) @ stated
    mesh = mesh.moved(centred)
    samples, on_model_m = Samples.of(mesh, SAMPLES), float(np.hypot(ON_MODEL_M, mesh.spacing / 2))

    notes = []
    if frame.kind == "model":  # surveyed points say where things are, and the model only where they should be
        fits, best = fit_surfaces(model, samples, np.zeros((1, 7)), np.full(7, FIXED), np.array([on_model_m])), 0
        if fits.share[0] < LEAST_SHARE:
            raise InputError(
                f"The control points put the photographed surface where {owner.source.path} has none. "
                "Give them in that model's world coordinates, in metres."
            )
    else:
        fits, best = fit_by_map(owner, model, samples, placement, on_model_m)
    pose = fits.poses[best]
    if np.linalg.norm(pose[:3]) > SAME_PLACE_M:
        notes.append(
            f"The model's surfaces moved the photos {np.linalg.norm(pose[:2]):.2f} m across and {pose[2]:+.2f} m "
            "in height from where their positions and the map conversion put it."
        )
    return Alignment(
        frame=frame.model_copy(update={"kind": "model", "crs": None}).around(model.origin_m + pose[:3]),
        model_from_solver=affine(linear_of(pose[None])[0], model.origin_m + pose[:3]) @ centred,
        fit=ModelFit(
            placed_by="control" if frame.kind == "model" else "map_conversion",
            moved_m=round(float(apart_m(pose[None], np.zeros(7), samples)[0]), 4),
            rms_m=round(float(fits.rms_m[best]), 4),
            share_on_model=round(float(fits.share[best]), 3),
        ),
        notes=notes,
    )
