"""The dark dip that a crack makes in one row of grey values across it."""

import numba
import numpy as np

from schemas.arrays import Array

HALF_PROFILE = 18  # samples on each side of the centre line
ALONG_PX = (-2, -1, 0, 1, 2)  # a profile is the mean of these, which calms the grain
SEARCH_SAMPLES = 3  # how far from the middle the darkest sample may lie
SKIRT_SAMPLES = 1.5  # blur spreads the dip this far beyond its half-depth edges
FLANK_SAMPLES = 8  # the sound surface is read from this many samples on each side
DARKEST_FLANK = 0.3  # of the other one: darker than any shadow, so it lies in a crack too wide for this profile
DIP = np.dtype(
    [
        *((name, float) for name in ("centre", "span", "depth", "grain", "step")),
        ("missing", float, 2 * HALF_PROFILE + 1),
    ]
)


@numba.njit(cache=True, nogil=True)
def profiles_across(grey: Array, points_px: Array, along: Array, step_px: int) -> Array:
    """(n, samples) grey values. Beyond the photo its edge is repeated."""
    profiles, (height, width) = np.zeros((len(points_px), 2 * HALF_PROFILE + 1)), grey.shape
    for point in range(len(points_px)):
        dx, dy = along[point, 0], along[point, 1]
        for sample in range(profiles.shape[1]):
            across_px = (sample - HALF_PROFILE) * step_px
            for along_px in ALONG_PX:
                x = min(max(points_px[point, 0] - 0.5 - across_px * dy + along_px * dx, 0.0), width - 1.0)
                y = min(max(points_px[point, 1] - 0.5 + across_px * dx + along_px * dy, 0.0), height - 1.0)
                left, top = int(x), int(y)
                right, bottom, x, y = min(left + 1, width - 1), min(top + 1, height - 1), x - left, y - top
                upper = (1 - x) * grey[top, left] + x * grey[top, right]
                lower = (1 - x) * grey[bottom, left] + x * grey[bottom, right]
                profiles[point, sample] += (1 - y) * upper + y * lower
    return profiles / len(ALONG_PX)


@numba.njit(cache=True, nogil=True)
def half_depth_edge(grey: Array, darkest: int, surface: float, side: int) -> float:
    """Where the dip is half as deep, on one side. NaN if it never is."""
    level, at = (surface + grey[darkest]) / 2, darkest
    while 0 <= at + side < len(grey) and grey[at] < level:
        if grey[at + side] >= level:
            return at + side * (level - grey[at]) / (grey[at + side] - grey[at])
        at += side
    return np.nan


@numba.njit(cache=True, nogil=True)
def fill_dips(profiles: Array, dips: Array) -> None:
    middle = profiles.shape[1] // 2
    for grey, dip in zip(profiles, dips):  # noqa: B905 - numba's zip has no `strict`
        darkest = middle - SEARCH_SAMPLES + int(np.argmin(grey[middle - SEARCH_SAMPLES : middle + SEARCH_SAMPLES + 1]))
        left = half_depth_edge(grey, darkest, np.median(grey[:FLANK_SAMPLES]), -1)
        right = half_depth_edge(grey, darkest, np.median(grey[-FLANK_SAMPLES:]), 1)
        if not (left - SKIRT_SAMPLES >= 2 and right + SKIRT_SAMPLES <= len(grey) - 3):
            continue
        first, last = int(np.ceil(left - SKIRT_SAMPLES)), int(right + SKIRT_SAMPLES) + 1
        before, after = grey[max(0, first - FLANK_SAMPLES) : first], grey[last : last + FLANK_SAMPLES]
        near, far = np.median(before) + 1e-3, np.median(after) + 1e-3
        if min(near, far) < DARKEST_FLANK * max(near, far):
            continue
        missing = 1 - grey[first:last] / np.linspace(near, far, last - first)
        dip.centre, dip.span = (left + right) / 2 - middle, right - left
        dip.depth, dip.missing[:] = missing.max(), 0
        dip.missing[first:last] = missing
        dip.grain = 1.25 * (np.abs(before / near - 1).mean() + np.abs(after / far - 1).mean()) / 2
        dip.step = abs(near - far) / (near + far)


def find_dips(profiles: Array) -> Array:
    """(n,) records of (n, samples) profiles, all NaN where there is no dip with sound surface on both sides.

    In samples: `centre` from the middle, and `span` at half depth. As shares of the surface's brightness: what is
    `missing` in each sample, its largest value `depth`, the flanks' `grain`, and half the `step` between them.
    """
    dips = np.full(len(profiles), np.nan, DIP)
    fill_dips(profiles, dips)
    return dips
