"""The best frame that the input supports: control points, else that of given cameras, else satellites, else none."""

import math
from dataclasses import dataclass, replace

from reconstruction.cameras.stage import solve_cameras
from reconstruction.given.reading import GivenCameras
from reconstruction.given.ties import given_solution
from reconstruction.placement.anchoring import anchored
from reconstruction.placement.frames import Framing, by_control, by_fixes, by_given
from reconstruction.placement.parts import Whole, join_parts
from reconstruction.placement.quality import advice_on, resolution_of
from reconstruction.placement.satellites import SatelliteFit, fit_to_fixes
from reconstruction.solution import Solution
from schemas.arrays import Array, scale_of, transformed
from schemas.control import Control
from schemas.frame import CameraFit, Survey
from schemas.notes import listed
from schemas.photos import Flight, PhotoUse
from schemas.runner import Runner
from schemas.workspace import Workspace

NOT_PLACED = "could not be joined to the other photos: too little overlap or detail"


@dataclass(frozen=True)
class Placement:
    solution: Solution
    survey: Survey
    frame_from_solver: Array  # (4, 4), to whole coordinates
    turn_sigma_rad: float


def photo_uses(flight: Flight, whole: Whole) -> list[PhotoUse]:
    reasons = {
        p.name: None if p.name in whole.solution.cameras else whole.reasons.get(p.name, NOT_PLACED)
        for p in flight.photos
    }
    uses = [PhotoUse(name=name, used=reason is None, reason=reason) for name, reason in reasons.items()]
    return sorted([*uses, *flight.left_out], key=lambda use: use.name)


def satellite_notes(solution: Solution, fit: SatelliteFit | None) -> list[str]:
    missing = [name for name, photo in solution.photos.items() if photo.fix is None]
    notes = [f"No usable GPS position in {listed(missing)}."] if 0 < len(missing) < len(solution.photos) else []
    if fit and not fit.sound:
        notes.append(f"The GPS positions lie {fit.rms_m:.2g} m from where the photos were taken, and were ignored.")
    elif fit and fit.wild:
        notes.append(f"The GPS position of {listed(fit.wild)} disagrees with the photos and was ignored.")
    return notes


def framed(
    flight: Flight,
    whole: Whole,
    control: Control | None,
    given: GivenCameras | None = None,
    lent: Framing | None = None,
) -> Placement:
    """A frame that is `lent` takes the place of the flight's own."""
    solution = whole.solution
    stated = fit_to_fixes(solution.photos, solution.cameras)
    fixes = stated if stated and stated.sound else None
    framing = lent or (
        by_control(solution, control, fixes)
        if control
        else by_given(solution, str(given.file), given.frame, fixes)
        if given and given.frame
        else by_fixes(solution, fixes)
    )
    frame = framing.frame.around(transformed(framing.matrix, solution.middle))
    if frame.scale_sigma:
        frame = frame.model_copy(update={"scale_sigma": max(frame.scale_sigma, round(whole.scale_sigma, 4))})
    notes = [*flight.notes, *satellite_notes(solution, stated), *whole.notes, *framing.notes]
    if unplaced := [photo.name for photo in flight.photos if photo.name not in solution.cameras]:
        notes.append(f"What is seen only in {listed(unplaced)} is missing in 3D.")
    camera_fit = CameraFit(
        placed=len(solution.cameras),
        reprojection_error_px=round(solution.model.compute_mean_reprojection_error(), 3)
        if len(solution.points)
        else None,
        position_rms_m=round(fixes.rms_m, 4) if fixes else None,
        control=framing.residuals,
        placement_sigma_m=None
        if framing.sigma_m is None
        else round(math.hypot(framing.sigma_m, whole.place_sigma_m), 4),
        mm_per_px=None if frame.kind == "unscaled" else resolution_of(solution, scale_of(framing.matrix)),
    )
    advice = list(advice_on(flight, solution, frame, camera_fit, given is not None))
    survey = Survey(frame=frame, photos=photo_uses(flight, whole), camera_fit=camera_fit, notes=notes, advice=advice)
    return Placement(solution, survey, framing.matrix, framing.turn_sigma_rad)


def solve_flight(
    flight: Flight,
    control: Control | None,
    given: GivenCameras | None,
    workspace: Workspace,
    runner: Runner,
    *,
    for_model: bool = False,
) -> Whole:
    """From photos to cameras, in the solver's frame."""
    if given:
        solution = given_solution(given, flight, workspace, runner)
        notes = [] if len(solution.points) else [f"The photos share no detail, so {given.file.name} was not checked."]
        named = {image.name for image in given.model.images.values()}
        reasons = {
            photo.name: f"its camera in {given.file.name} does not fit it"
            if photo.name in named
            else f"{given.file.name} has no camera for it in its largest group"
            for photo in flight.photos
        }
        return Whole(solution, reasons=reasons, notes=notes)
    whole = join_parts(solve_cameras(flight, workspace, runner), control, precise=for_model)
    if control:
        framed(flight, whole, control)  # a file that contradicts the photos is refused before it can bend them
        whole = replace(whole, solution=anchored(whole.solution, control, workspace, runner))
    return whole
