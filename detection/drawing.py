"""Crack-shaped paths, and lines of any width drawn with their true coverage of each pixel."""

import numba
import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter1d


def smooth_noise(rng: np.random.Generator, count: int, scale: float) -> NDArray[np.float64]:
    """(count,) values of unit variance that change over about `scale` samples."""
    margin = int(3 * scale) + 1
    noise = gaussian_filter1d(rng.standard_normal(count + 2 * margin), scale, truncate=3)
    return np.asarray(noise[margin:-margin] * np.sqrt(2 * np.sqrt(np.pi) * scale))


def crack_path(
    rng: np.random.Generator, start: NDArray[np.float64], heading: float, steps: int, roughness: float, grain: float
) -> NDArray[np.float64]:
    """(steps, 2) points a unit apart that keep a heading but wander round aggregate of size `grain`."""
    wander = sum(share * smooth_noise(rng, steps, grain * size) for share, size in ((0.8, 1), (0.6, 4), (0.4, 16)))
    angle = heading + roughness * wander
    return np.asarray(start + np.cumsum(np.column_stack([np.cos(angle), np.sin(angle)]), axis=0))


@numba.njit(cache=True, nogil=True)
def draw_line(cover: NDArray[np.float32], points_px: NDArray[np.float64], width_px: NDArray[np.float64]) -> None:
    """Raise `cover` (h, w) to the share of each pixel that the line covers. Widths may be below one pixel."""
    for i in range(len(points_px) - 1):
        x0, y0 = points_px[i]
        dx, dy = points_px[i + 1, 0] - x0, points_px[i + 1, 1] - y0
        half = (width_px[i] + width_px[i + 1]) / 4
        reach = half + 1
        rows = range(max(0, int(y0 + min(dy, 0) - reach)), min(cover.shape[0], int(y0 + max(dy, 0) + reach) + 1))
        left, right = max(0, int(x0 + min(dx, 0) - reach)), min(cover.shape[1], int(x0 + max(dx, 0) + reach) + 1)
        for row in rows:
            for column in range(left, right):
                x, y = column + 0.5 - x0, row + 0.5 - y0
                along = min(1.0, max(0.0, (x * dx + y * dy) / (dx * dx + dy * dy + 1e-12)))
                distance = np.hypot(x - along * dx, y - along * dy)
                share = min(distance + half, 0.5) - max(distance - half, -0.5)
                cover[row, column] = max(cover[row, column], share)
