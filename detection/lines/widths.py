"""Crack width from the brightness that is missing across the crack. Blur spreads a line but keeps that integral.

Each pixel counts for the share of it that is crack. The faint foot of a dip is chipped and dirty lips, and counts
for nothing; a pixel that is dark enough counts whole, however much darker it is. All of it is on stored grey values.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy.ndimage import uniform_filter1d

from detection.lines.profiles import find_dips, profiles_across
from schemas.arrays import Array
from schemas.polylines import length_of, tangents

COARSE_STEPS_PX = (3, 9)  # between samples, for cracks that are too wide for a profile of single pixels
WIDEST_SPAN_SAMPLES = 14
WIDE_CRACK_DEPTH = 0.35  # a wide dip that is paler than this is a stain round the crack
# A dip shows the crack's own brightness once it is broad and deep: between these sums of span and depth.
RESOLVED_PX, DEPTH_WORTH_PX = (6.5, 9.5), 5.0
STAIN_SPAN_PX = 5.0
PALE_SIGMAS = 2.5  # the paler a dip, the less is known of how dark its crack is
FINEST_PX = 0.25  # below this, two sigmas are as large as the width
DETECTION_GRAINS = 2.5  # a dip must be this much deeper than the surface's grain


@dataclass(frozen=True)
class Gauging:
    """What is fitted to gauge readings on real cracks, by `benchmarks/widths.py`."""

    lip: float = 0.2  # the share of a dip's depth that is its foot
    ramp: float = 0.55  # a pixel is all crack when it lacks this much more of the surface's brightness
    sigma_px: float = 0.06
    sigma_share: float = 0.065  # of the width, for a dip that is black


GAUGING = Gauging()


@dataclass(frozen=True)
class Reading:
    """(n,) values along a centre line, NaN where there is none."""

    width_px: Array
    sigma_px: Array
    below_px: Array  # an upper bound, where a dip was there but too faint to measure
    points_px: Array  # (n, 2), the line moved onto the middle of the dip


def dips_along(grey: Array, points_px: Array, along: Array, reach: int, widest_px: float) -> tuple[Array, Array]:
    """Each point's dip, from the finest profile that holds it, and the step between that profile's samples."""
    dips, finer_px = find_dips(profiles_across(grey, points_px, along, 1)), 1
    steps_px = np.ones(len(dips))
    for step_px in COARSE_STEPS_PX:
        if widest_px < WIDEST_SPAN_SAMPLES * finer_px:
            break
        coarse = find_dips(profiles_across(grey, points_px, along, step_px))
        for name in ("centre", "span"):
            coarse[name] *= step_px
        is_wide = (coarse["span"] > WIDEST_SPAN_SAMPLES * finer_px) & (coarse["depth"] > WIDE_CRACK_DEPTH)
        is_wide &= ~((dips["depth"] > WIDE_CRACK_DEPTH) & (dips["span"] < coarse["span"] / 2))
        is_wide &= uniform_filter1d(is_wide.astype(float), 8 * reach + 1) > 0.5  # or it is a hole or a crossing
        dips[is_wide], steps_px[is_wide], finer_px = coarse[is_wide], step_px, step_px
    return dips, steps_px


def widths_of(dips: Array, steps_px: Array, gauging: Gauging) -> tuple[Array, Array]:
    """(n,) widths and sigmas in pixels."""
    above_foot = np.maximum(dips["missing"] - gauging.lip * dips["depth"][:, None], 0)
    own_ramp = np.clip((1 - 2 * gauging.lip) * dips["depth"], 0.03, gauging.ramp)  # puts the edges at half depth
    unresolved_px = steps_px * np.minimum(above_foot / gauging.ramp, 1).sum(axis=1)
    resolved_px = steps_px * np.minimum(above_foot / own_ramp[:, None], 1).sum(axis=1)
    resolved = np.interp(dips["span"] + DEPTH_WORTH_PX * dips["depth"], RESOLVED_PX, (0, 1))
    width_px = unresolved_px + resolved * (resolved_px - unresolved_px)
    return width_px, np.sqrt(
        (gauging.sigma_px + gauging.sigma_share * (1 + PALE_SIGMAS * (1 - dips["depth"])) * width_px) ** 2
        + resolved * (1 - resolved) * (resolved_px - unresolved_px) ** 2
        + (dips["grain"] ** 2 + dips["step"] ** 2) * (dips["span"] + 3)
    )


def read_line(grey: Array, points_px: Array, widest_px: float = np.inf, gauging: Gauging = GAUGING) -> Reading:
    """Measure along (n, 2) points of an (h, w) photo. A dip wider than `widest_px` belongs to something else."""
    spacing_px = max(length_of(points_px) / max(len(points_px) - 1, 1), 1e-3)
    reach = max(1, round(3 / spacing_px))
    along = tangents(points_px, reach)
    dips, steps_px = dips_along(grey, points_px, along, reach, widest_px)
    width_px, sigma_px = widths_of(dips, steps_px, gauging)
    margin_px = np.minimum(points_px, np.array(grey.shape[::-1]) - points_px).min(axis=1)
    is_narrow = dips["span"] <= WIDEST_SPAN_SAMPLES  # at the photo's edge, a wide crack's line runs into a corner
    usable = (dips["span"] <= widest_px) & (margin_px >= np.where(is_narrow, 0, dips["span"] / 2))
    found = usable & (dips["depth"] > DETECTION_GRAINS * dips["grain"])
    # A pale, wide dip may be a crack full of dust, or a hairline in a stain: only its bound is known.
    ambiguous = (dips["span"] > STAIN_SPAN_PX) & (dips["depth"] < WIDE_CRACK_DEPTH)
    measured = found & (width_px >= FINEST_PX) & ~ambiguous
    shift_px = uniform_filter1d(np.where(found & is_narrow, dips["centre"], 0), 3)  # a wide mask shows its middle
    shift_px[[0, -1]] = 0  # branches that meet must still meet
    return Reading(
        width_px=np.where(measured, width_px, np.nan),
        sigma_px=np.where(measured, sigma_px, np.nan),
        below_px=np.where(usable & ~measured, np.maximum(width_px, FINEST_PX) + 2 * sigma_px, np.nan),
        points_px=points_px + shift_px[:, None] * along[:, ::-1] * (-1, 1),
    )


def measure_widths(photo: Array, centreline_px: Array) -> tuple[Array, Array]:
    """The width and its sigma at each point, in pixels: two (n,) arrays, NaN where not measurable.

    `photo` is (height, width, 3) uint8 RGB. `centreline_px` is (n, 2) x, y, with (0, 0) at the photo's top left
    corner, in order along the crack and within three pixels of it.
    """
    points_px = np.asarray(centreline_px, float)
    if photo.ndim != 3 or photo.shape[2] != 3 or photo.dtype != np.uint8:
        raise ValueError(f"photo must be (height, width, 3) uint8 RGB, not {photo.shape} {photo.dtype}")
    if points_px.ndim != 2 or points_px.shape[1] != 2 or not np.isfinite(points_px).all():
        raise ValueError(f"centreline_px must be (n, 2) finite x, y, not {points_px.shape}")
    if len(points_px) < 2:  # one point has no direction to measure across
        return np.full(len(points_px), np.nan), np.full(len(points_px), np.nan)
    reading = read_line(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), points_px)
    return reading.width_px, reading.sigma_px
