"""How good the flight was, and what to fly differently."""

from collections.abc import Iterator

import numpy as np

from reconstruction.cameras.features import pixel_px
from reconstruction.solution import Solution
from schemas.arrays import unit
from schemas.frame import CameraFit, Frame, Resolution
from schemas.photos import Flight

POOR_FIT_PX = 1.0  # at the size at which features were found
POOR_SCALE_SIGMA = 0.02
HAIRLINE_MM = 0.3  # the usual limit for concrete
FEW_VIEWS = 2.8  # photos for each tie point
ONE_WAY_COSINE = np.cos(np.radians(8))
ON_SCALE = "The scale is known to"


def resolution_of(solution: Solution, metres: float) -> Resolution | None:
    """`metres` is the length of the solver's unit."""
    sizes_mm = [1000 * metres * depth / solution.cameras[name].focal_px for name, depth in solution.depths.items()]
    if not sizes_mm:
        return None
    finest, typical, coarsest = (float(f"{size:.3g}") for size in np.quantile(sizes_mm, (0, 0.5, 1)))
    return Resolution(finest=finest, typical=typical, coarsest=coarsest)


def advice_on(flight: Flight, solution: Solution, frame: Frame, fit: CameraFit, given: bool) -> Iterator[str]:
    missing = len(flight.photos) - fit.placed
    if missing and given:
        yield f"{missing} of {len(flight.photos)} photos have no usable camera. Align and export them with the others."
    elif missing:
        yield (
            f"{missing} of {len(flight.photos)} photos found no place. Overlap each by two thirds with the next, turn "
            "less than 30 degrees between them, and go from far to near in steps of a third of the distance."
        )
    elif 0 < solution.model.compute_mean_track_length() < FEW_VIEWS:
        yield "Few places are in three photos or more, so few cracks can be confirmed. Take photos twice as often."
    if (fit.reprojection_error_px or 0) > POOR_FIT_PX * pixel_px(solution.photos.values()):
        yield "The cameras fit the photos poorly. Stop for each photo, and keep the zoom and the focus fixed."
    headings = np.array([camera.rotation[2] for camera in solution.cameras.values()])
    held = (
        frame.scale_source == "rtk"
        or len(fit.control) > 4
        or any(p.gimbal or p.calibration for p in solution.photos.values())
    )
    if not held and (headings @ unit(headings.mean(axis=0)) > ONE_WAY_COSINE).all():
        yield "All photos look the same way, so a flat surface may come out curved. Add some at 30 degrees to it."
    if (frame.scale_sigma or 0) > POOR_SCALE_SIGMA:
        remedy = (
            "Check the control points' coordinates and marks, and add some further apart."
            if fit.control
            else "Fly a wider circuit, or mark two points a taped distance apart in --control."
        )
        yield f"{ON_SCALE} {frame.scale_sigma:.1%} only, and every length and width carries that. {remedy}"


def advice_on_detail(fit: CameraFit) -> list[str]:
    """For a flight whose coverage has not been mapped. Cracks are surely found from about a pixel."""
    if not fit.mm_per_px or (finest_mm := fit.mm_per_px.finest) <= HAIRLINE_MM:
        return []
    return [
        f"Even the nearest photo may miss cracks finer than {finest_mm:.2g} mm. To be sure of {HAIRLINE_MM} mm, "
        f"fly {finest_mm / HAIRLINE_MM:.1f} times nearer or zoom in."
    ]
