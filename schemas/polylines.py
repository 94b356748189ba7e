"""Lines of (n, d) points, in pixels or in metres."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from schemas.arrays import Array, unit


def arc_lengths(points: Array) -> Array:
    """(n,) distances along the line from its first point."""
    return np.r_[0.0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1))]


def length_of(points: Array) -> float:
    return float(arc_lengths(points)[-1])


def resampled(points: Array, step: float) -> Array:
    """The line with even steps of at most `step`, and the same ends."""
    along = arc_lengths(points)
    at = np.linspace(0, along[-1], max(2, int(np.ceil(along[-1] / step)) + 1))
    return np.column_stack([np.interp(at, along, column) for column in points.T])


def smoothed(points: Array, sigma_points: float) -> Array:
    """The line without its jitter. The ends stay, so that branches still meet."""
    margin = int(4 * sigma_points) + 1
    padded = np.pad(points, ((margin, margin), (0, 0)), mode="reflect", reflect_type="odd")
    result = gaussian_filter1d(padded, sigma_points, axis=0)[margin:-margin]
    result[[0, -1]] = points[[0, -1]]
    return result


def tangents(points: Array, reach: int = 1) -> Array:
    """(n, d) unit directions, each from the points `reach` before and after."""
    index = np.arange(len(points))
    return unit(points[np.minimum(index + reach, index[-1])] - points[np.maximum(index - reach, 0)])
