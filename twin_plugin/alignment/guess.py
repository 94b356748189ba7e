"""What is known of the flight's place in the model before any surface is compared."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from reconstruction.placement.similarity import Direction
from reconstruction.placement.stage import Placement
from reconstruction.placement.upright import GIMBAL_SIGMA_RAD, LEVEL_SIGMA_RAD, levelling
from schemas.arrays import Array, affine, transformed, unit
from schemas.frame import Frame
from schemas.geodesy import WGS84, reproject
from twin_plugin.model.georeference import Georeference

PRECISE_M = 0.2  # a place that is known this well stands wherever the surfaces do not contradict it
CONVERSION_SIGMA_M, CONVERSION_SIGMA_RAD = 0.05, np.radians(0.3)  # of a map conversion that is right
POOR_SCALE_SIGMA = 0.02
TRUSTED_TURN_RAD = np.radians(3)
Source = Literal["map_conversion", "control", "previous"]


@dataclass(frozen=True)
class Guess:
    level_from_solver: Array  # (4, 4). With a source, this frame is the model's
    source: Source | None
    sigma_m: float
    turn_sigma_rad: float
    tilt_sigma_rad: float
    scale_sigma: float  # infinite without a scale
    has_firm_scale: bool  # which the model does not change
    is_surveyed: (
        bool  # in the model's own coordinates. Such points say where things are, the model where they should be
    )

    @property
    def is_precise(self) -> bool:
        return self.is_surveyed or (self.source is not None and self.sigma_m < PRECISE_M)


def has_firm_scale(frame: Frame) -> bool:
    is_borrowed = frame.scale_source in ("cameras", "previous")
    is_good = is_borrowed and (frame.scale_sigma or 0) <= POOR_SCALE_SIGMA
    return frame.kind == "model" or frame.scale_source in ("rtk", "control") or is_good


def stated_by(georeference: Georeference | None, frame: Frame, middle_m: Array) -> Array | None:
    """The (4, 4) motion from the flight's frame to the model, if the two are on the map."""
    if frame.kind != "map" or not frame.crs or georeference is None:
        return None
    is_reached = np.isfinite(reproject(reproject(middle_m[None], frame.crs, WGS84), WGS84, georeference.crs)).all()
    return georeference.model_from(frame.crs, middle_m) if is_reached else None


def guess_of(placement: Placement, up: Direction, middle: Array, georeference: Georeference | None) -> Guess:
    """`up` and the cameras' `middle` are in the solver's frame."""
    frame, matrix, turn_rad = placement.survey.frame, placement.frame_from_solver, placement.turn_sigma_rad
    source: Source | None = None
    if frame.kind == "model":
        source = "previous" if frame.scale_source == "previous" else "control"
    elif (stated := stated_by(georeference, frame, transformed(matrix, middle))) is not None:
        source, matrix = "map_conversion", stated @ matrix
    tilt_rad = max(turn_rad, GIMBAL_SIGMA_RAD)
    if frame.kind != "model" and (frame.kind != "map" or turn_rad > min(up.sigma_rad, TRUSTED_TURN_RAD)):
        turn, pivot_m = levelling(replace(up, source=unit(matrix[:3, :3] @ up.source))), transformed(matrix, middle)
        matrix, tilt_rad = affine(turn, pivot_m - turn @ pivot_m) @ matrix, up.sigma_rad
    return Guess(
        level_from_solver=matrix,
        source=source,
        sigma_m=float(np.hypot(placement.survey.camera_fit.placement_sigma_m or 0, CONVERSION_SIGMA_M)),
        turn_sigma_rad=float(np.hypot(turn_rad, CONVERSION_SIGMA_RAD)),
        tilt_sigma_rad=min(tilt_rad, LEVEL_SIGMA_RAD),  # without a gimbal, the walls themselves have levelled it
        scale_sigma=frame.scale_sigma or np.inf,
        has_firm_scale=has_firm_scale(frame),
        is_surveyed=frame.kind == "model",
    )
