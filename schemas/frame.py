"""The coordinate frame of a result, and how well the cameras and the model were placed in it."""

from typing import Literal

import numpy as np

from schemas.arrays import Array
from schemas.photos import PhotoUse
from schemas.record import Record, Vector

FAR_M = 200  # 32-bit floats resolve 0.02 mm here


class Frame(Record):
    kind: Literal["model", "map", "local", "unscaled"]
    """`model`: the IFC model's world coordinates. `map`: those of `crs`. `local`: placed nowhere. All are in
    metres but `unscaled`, in which every length and width is null."""
    crs: str | None = None
    origin_m: Vector = (0.0, 0.0, 0.0)
    """What `sparse/`, `cloud.ply` and `mesh.ply` have had subtracted. Points in the record are whole."""
    scale_source: Literal["rtk", "gps", "control", "cameras", "model", "previous"] | None = None
    scale_sigma: float | None = None
    """Relative: 0.004 is 0.4 %."""

    def around(self, middle_m: Array) -> "Frame":
        """With an origin near the scene, if its coordinates are too large for 32-bit floats."""
        is_far = np.abs(middle_m).max() > FAR_M
        return self.model_copy(update={"origin_m": tuple(middle_m.round().tolist()) if is_far else (0.0, 0.0, 0.0)})


class OnMap(Record):
    """The way from the record's frame to a map."""

    crs: str
    matrix: list[list[float]]
    """4 by 4, to the CRS's own unit, with heights in metres."""


class ControlResidual(Record):
    name: str
    residual_m: float


class Resolution(Record):
    """The size of a pixel at the photos' typical depths, on a surface that faces the camera."""

    finest: float
    typical: float
    coarsest: float


class CameraFit(Record):
    placed: int
    reprojection_error_px: float | None
    """Null only for given cameras whose photos share no tie point."""
    position_rms_m: float | None = None
    """How far the cameras lie from their satellite positions, after the best fit to those."""
    control: list[ControlResidual] = []
    placement_sigma_m: float | None = None
    """How far the whole reconstruction may lie from its true place, before any fit to a model."""
    mm_per_px: Resolution | None = None


class Survey(Record):
    """`reconstruction.json`: where the cameras' frame is, and how it was found."""

    format_version: Literal[1] = 1
    frame: Frame
    photos: list[PhotoUse]
    camera_fit: CameraFit
    notes: list[str] = []
    """What was ignored or left out, in plain words."""
    advice: list[str] = []
    """What to fly differently."""

    def noting(self, *notes: str) -> "Survey":
        return self.model_copy(update={"notes": [*self.notes, *notes]})
