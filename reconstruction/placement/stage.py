"""The best frame that the input supports: control points, else satellites, else none."""

from dataclasses import dataclass

import numpy as np

from reconstruction.cameras.stage import Solution
from reconstruction.placement.control_points import ControlFit, fit_to_control
from reconstruction.placement.satellites import SatelliteFit, fit_to_fixes
from reconstruction.placement.similarity import WRONG_SIGMAS, Direction, Similarity
from reconstruction.placement.upright import levelling, up_direction
from schemas.arrays import Array, affine, scale_of, transformed
from schemas.control import Control
from schemas.errors import InputError
from schemas.frame import CameraFit, Frame, Survey
from schemas.geodesy import reproject
from schemas.notes import listed
from schemas.photos import Flight, PhotoUse

WORST_SCALE_SIGMA = 0.35  # beyond this, three sigmas reach zero: there is no scale
WORST_TURN_SIGMA_RAD = np.radians(20)
LEAST_SCALE_SIGMA = 0.001  # what the lens model and the map's own scale factor leave
UNSCALED_VIEWING_DISTANCE = 10.0
SAME_SCALE = 0.02
SAME_PLACE_M = 500  # old datums differ from WGS 84 by hundreds of metres
NOT_PLACED = "could not be joined to the other photos: too little overlap or detail"


@dataclass(frozen=True)
class Placement:
    survey: Survey
    frame_from_solver: Array  # (4, 4), to whole coordinates
    turn_sigma_rad: float
    pivot: Array  # (3,) in the solver's frame: the middle of the cameras, round which errors of turn and scale act


def photo_uses(flight: Flight, solution: Solution) -> list[PhotoUse]:
    placed = {photo.name: photo.name in solution.cameras for photo in flight.photos}
    uses = [PhotoUse(name=name, used=used, reason=None if used else NOT_PLACED) for name, used in placed.items()]
    return sorted([*uses, *flight.left_out], key=lambda use: use.name)


def satellite_notes(solution: Solution, fit: SatelliteFit | None) -> list[str]:
    missing = [name for name, photo in solution.photos.items() if photo.fix is None]
    notes = [f"No usable GPS position in {listed(missing)}."] if 0 < len(missing) < len(solution.photos) else []
    if fit and fit.wild:
        notes.append(f"The GPS position of {listed(fit.wild)} disagrees with the photos and was ignored.")
    return notes


def levelled(solution: Solution, middle: Array, up: Direction, scale: float | None) -> Array:
    """A frame with z up and its origin in the scene. Without a scale, the unit follows the viewing distance."""
    distance = np.median([np.linalg.norm(camera.centre - middle) for camera in solution.cameras.values()])
    linear = (scale or UNSCALED_VIEWING_DISTANCE / distance) * levelling(up)
    return affine(linear, -linear @ middle)


def scale_sigma(similarity: Similarity) -> float:
    return round(float(np.hypot(similarity.scale_sigma, LEAST_SCALE_SIGMA)), 4)


def check_against_fixes(file: str, control: ControlFit, fixes: SatelliteFit, middle: Array) -> None:
    """Control points in another unit or zone agree among themselves, but not with the photos' own positions."""
    ratio = scale_of(control.similarity.matrix) / scale_of(fixes.similarity.matrix)
    noise = WRONG_SIGMAS * np.hypot(control.similarity.scale_sigma, fixes.similarity.scale_sigma)
    if fixes.similarity.scale_sigma <= WORST_SCALE_SIGMA and abs(np.log(ratio)) > max(SAME_SCALE, noise):
        raise InputError(
            f"{file} makes the scene {ratio:.4g} times as large as the photos' GPS positions do. "
            "Check its distances, and that they are in metres."
        )
    if control.crs:
        stated = reproject(transformed(control.similarity.matrix, middle[None]), control.crs, fixes.crs)
        apart_m = np.linalg.norm((stated - transformed(fixes.similarity.matrix, middle))[0, :2])
        if apart_m > SAME_PLACE_M:
            raise InputError(
                f"{file} puts the scene {apart_m / 1000:,.1f} km from the photos' GPS positions. "
                "Check the coordinate system in its first line."
            )


def place(flight: Flight, solution: Solution, control: Control | None) -> Placement:
    middle = np.median([point.xyz for point in solution.model.points3D.values()], axis=0)
    up, fixes = up_direction(solution.photos, solution.cameras), fit_to_fixes(solution.photos, solution.cameras)
    notes, residuals, sigma_m = satellite_notes(solution, fixes), [], None
    if unplaced := [photo.name for photo in flight.photos if photo.name not in solution.cameras]:
        notes.append(f"What only {listed(unplaced)} shows is missing in 3D. Add photos that overlap it and the rest.")
    if control:
        fit = fit_to_control(control, solution.cameras, up)
        similarity, matrix, residuals, sigma_m = fit.similarity, fit.similarity.matrix, fit.residuals, fit.sigma_m
        if similarity.scale_sigma > WORST_SCALE_SIGMA or (
            control.kind != "local" and similarity.turn_sigma_rad > WORST_TURN_SIGMA_RAD
        ):
            raise InputError(f"{control.file}: the points lie too close together or in one line. Add one well apart.")
        frame = Frame(kind=control.kind, crs=fit.crs, scale_source="control", scale_sigma=scale_sigma(similarity))
        if fixes:
            check_against_fixes(control.file, fit, fixes, middle)
        notes += fit.notes
    elif fixes and fixes.similarity.scale_sigma <= WORST_SCALE_SIGMA:
        similarity = fixes.similarity
        frame = Frame(kind="local", scale_source="rtk" if fixes.rtk else "gps", scale_sigma=scale_sigma(similarity))
        if similarity.turn_sigma_rad <= WORST_TURN_SIGMA_RAD:
            frame = frame.model_copy(update={"kind": "map", "crs": fixes.crs})
            matrix, sigma_m = similarity.matrix, fixes.offset_sigma_m
        else:
            matrix = levelled(solution, middle, up, scale_of(similarity.matrix))
            notes.append("The GPS positions lie along one line, so they give a scale but no place on the map.")
    else:
        frame, matrix = Frame(kind="unscaled"), levelled(solution, middle, up, None)
        similarity = Similarity(matrix, np.inf, np.inf)
        cause = (
            "The GPS positions lie too close together to give a scale" if fixes else "The photos have no GPS positions"
        )
        notes.append(f"{cause}, so there are no lengths or widths. Two marked points in --control give a scale.")

    camera_fit = CameraFit(
        placed=len(solution.cameras),
        reprojection_error_px=round(solution.model.compute_mean_reprojection_error(), 3),
        position_rms_m=round(fixes.rms_m, 4) if fixes else None,
        control=residuals,
        placement_sigma_m=None if sigma_m is None else round(sigma_m, 4),
    )
    survey = Survey(
        frame=frame.around(transformed(matrix, middle)),
        photos=photo_uses(flight, solution),
        camera_fit=camera_fit,
        notes=notes,
    )
    pivot = np.mean([camera.centre for camera in solution.cameras.values()], axis=0)
    return Placement(survey, matrix, similarity.turn_sigma_rad, pivot)
