"""The dark dip that a crack makes in one row of grey values across it."""

import numba
import numpy as np

from schemas.arrays import Array

SEARCH_SAMPLES = 3  # how far from the middle the darkest sample may lie
SKIRT_SAMPLES = 1.5  # blur spreads the dip this far beyond its half-depth edges
FLANK_SAMPLES = 8  # the sound surface is read from this many samples on each side
DIP = np.dtype([(name, float) for name in ("centre", "span", "depth", "area", "grain", "step")])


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
        missing = 1 - grey[first:last] / np.linspace(near, far, last - first)
        dip.centre, dip.span = (left + right) / 2 - middle, right - left
        dip.depth, dip.area = missing.max(), missing.sum()
        dip.grain = 1.25 * (np.abs(before / near - 1).mean() + np.abs(after / far - 1).mean()) / 2
        dip.step = abs(near - far) / (near + far)


def find_dips(profiles: Array) -> Array:
    """(n,) records of (n, samples) profiles, all NaN where there is no dip with sound surface on both sides.

    In samples: `centre` from the middle, `span` at half depth, and `area`, the missing brightness. As shares of the
    surface's brightness: `depth`, the flanks' `grain`, and half the `step` between the two flanks.
    """
    dips = np.full(len(profiles), np.nan, DIP)
    fill_dips(np.ascontiguousarray(profiles, float), dips)
    return dips
