"""Matches between two photos: nearest descriptors by one matrix product, then two-view geometry."""

from dataclasses import dataclass
from pathlib import Path

import numba
import numpy as np
import pycolmap

from reconstruction.cameras.features import Features
from schemas.arrays import Array, unit

RATIO = 0.85  # Lowe's test. Looser than his 0.8, because the match must also be mutual
FEWEST_MATCHES = 15
RANSAC_TRIALS = 1500


@dataclass(frozen=True)
class Side:
    features: Path
    lens: pycolmap.Camera


@numba.njit(cache=True, nogil=True)
def mutual_best(likeness: Array) -> Array:
    """(m, 2) rows and columns that are each other's best by a clear margin, of (a, b) cosines."""
    rows, columns = likeness.shape
    column_best, matches, count = np.full(columns, -1.0, np.float32), np.empty((rows, 2), np.uint32), 0
    for row in range(rows):
        for column in range(columns):
            column_best[column] = max(column_best[column], likeness[row, column])
    for row in range(rows):
        best, second, chosen = np.float32(-1), np.float32(-1), 0
        for column in range(columns):
            value = likeness[row, column]
            if value > second:
                second = min(value, best)
                if value > best:
                    best, chosen = value, column
        if columns > 0 and best >= column_best[chosen] and 1 - best < RATIO**2 * (1 - second):
            matches[count, 0], matches[count, 1] = row, chosen
            column_best[chosen] = 2  # a tie must not match the column twice
            count += 1
    return matches[:count]


def match_descriptors(first: Array, second: Array) -> Array:
    return mutual_best(unit(first.astype(np.float32)) @ unit(second.astype(np.float32)).T)


def match_pair(sides: tuple[Side, Side]) -> pycolmap.TwoViewGeometry | None:
    """The matches that one relative pose explains, or None if the photos do not overlap."""
    first, second = (Features.read(side.features) for side in sides)
    matches = match_descriptors(first.descriptors, second.descriptors)
    if len(matches) < FEWEST_MATCHES:
        return None
    options = pycolmap.TwoViewGeometryOptions()
    options.ransac.max_num_trials, options.ransac.min_num_trials, options.ransac.random_seed = RANSAC_TRIALS, 30, 0
    geometry = pycolmap.estimate_two_view_geometry(
        sides[0].lens, first.points_px, sides[1].lens, second.points_px, matches, options
    )
    return geometry if len(geometry.inlier_matches) >= FEWEST_MATCHES else None
