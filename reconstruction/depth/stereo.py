"""Depth from one pair of photos: rectify, match semi-globally, refine, and keep what correlates."""

from dataclasses import dataclass

import cv2
import numpy as np

from reconstruction.depth.views import Grid, View, grid_over
from schemas.arrays import Array, unit

RANGE_MARGIN = 0.12  # of the nearest depth: surfaces reach beyond their sparse points
MOST_DISPARITIES = 256
WIDEST_TANGENT = 1.4  # rectification stretches without bound towards the baseline
PLANE_TRIALS, PLANE_TOLERANCE, STEEPEST_SLOPE = 100, 0.015, 0.6
BLOCK_PX = 5
WINDOW_PX = (7, 7)
LEAST_CORRELATION = 0.45
STRONGEST_GRAIN_GREY = 8
NOISE_GREY2 = 0.6  # the variance of a blank surface. It keeps sky from correlating


@dataclass(frozen=True)
class Rectified:
    """Two grids on which a point keeps its row. The second is sheared so that the main plane keeps its column."""

    first: Grid
    second: Grid
    plane: Array  # (3,) the whole disparity is plane @ (x, y, 1) plus what is found between the grids
    disparities: int
    baseline: float


def main_slope(at: Array, shift: Array, weight: Array) -> Array:
    """(2,) how disparity changes across the photo on the plane that holds most weight, of (n, 2) and (n,) points."""
    terms = np.column_stack([at, np.ones(len(at))])
    triples = np.random.default_rng(0).choice(len(at), (PLANE_TRIALS, 3), p=weight / weight.sum())
    planes = (np.linalg.pinv(terms[triples]) @ shift[triples, None])[..., 0]
    on_plane = np.abs(planes @ terms.T - shift) < PLANE_TOLERANCE * shift
    best = on_plane[np.argmax(on_plane @ weight * (np.abs(planes[:, :2]).max(axis=1) < STEEPEST_SLOPE))]
    return np.clip(np.linalg.lstsq(terms[best], shift[best])[0][:2], -STEEPEST_SLOPE, STEEPEST_SLOPE)


def rectify(view: View, partner: View, wanted: Array) -> Rectified | None:
    """For the plane that holds most of the (n,) `wanted` weights of the view's points.

    None where one camera looks too nearly along the line to the other.
    """
    a, b = view.camera, partner.camera
    along = unit(b.centre - a.centre)
    down = unit(np.cross(a.rotation[2] + b.rotation[2], along))
    rotation, baseline = np.array([along, down, np.cross(along, down)]), float(np.linalg.norm(b.centre - a.centre))
    borders = [camera.border_rays @ rotation.T for camera in (a, b)]
    if min(unit(border)[:, 2].min() for border in borders) < 0.05:
        return None
    own, other = (np.clip(border[:, :2] / border[:, 2:], -WIDEST_TANGENT, WIDEST_TANGENT) for border in borders)

    in_both = (wanted > 0) & np.isfinite(b.project(view.points)[:, 0])
    if len(near := view.points[in_both]) < 10:
        return None
    local = (near - a.centre) @ rotation.T
    at, shift = local[:, :2] / local[:, 2:], baseline / local[:, 2]
    slope = main_slope(at, shift, wanted[in_both])
    least, most = np.quantile(shift - at @ slope, (0.005, 0.995)) + RANGE_MARGIN * np.quantile(shift, 0.9) * np.array(
        [-1, 1]
    )

    reach = np.column_stack([(other[:, 0] + slope[1] * other[:, 1]) / (1 - slope[0]), other[:, 1]])
    low = np.maximum(own.min(axis=0), reach.min(axis=0) + np.array([least / (1 - slope[0]), 0]))
    high = np.minimum(own.max(axis=0), reach.max(axis=0) + np.array([most / (1 - slope[0]), 0]))
    if (high - low).min() * view.grid.focal_px < 32:
        return None
    span = (most - least) / (1 - slope[0])
    focal_px = min(
        view.grid.focal_px * float(np.median(unit(local)[:, 2] / unit(a.local(near))[:, 2])) ** 1.5,
        np.sqrt(1.2 * np.prod(view.grid.size_px) / np.prod(high - low)),
        MOST_DISPARITIES / span,
    )
    disparities = 16 * int(np.ceil(span * focal_px / 16))
    # The matcher gives nothing for as many columns as it has disparities, so these are added on the left.
    first = grid_over(low - (disparities / focal_px, 0), high, focal_px, rotation, a.centre)
    shear = np.array([[1 - slope[0], -slope[1], -least], [0, 1, 0], [0, 0, 1]])
    second = Grid(first.size_px, first.matrix @ np.linalg.inv(shear), rotation, b.centre)
    return Rectified(first, second, np.array([*slope, least]), disparities, baseline)


def window_mean(image: Array) -> Array:
    return cv2.blur(image, WINDOW_PX)


def detail(grey: Array) -> Array:
    """The grain alone. It is clipped, or an outline would lend its depth to the sky beside it."""
    image = grey.astype(np.float32)
    return (image - cv2.blur(image, (5, 5))).clip(-STRONGEST_GRAIN_GREY, STRONGEST_GRAIN_GREY)


def refined(left: Array, right: Array, disparity: Array) -> Array:
    """Disparities freed of their pull to whole pixels by one gradient step; NaN where the photos disagree."""
    rows, columns = np.indices(left.shape, np.float32)
    found = np.isfinite(disparity)
    filled = np.nan_to_num(disparity)
    calm = cv2.blur(filled, (5, 5)) / np.maximum(cv2.blur(found.astype(np.float32), (5, 5)), 1e-3)
    start = np.where(np.abs(calm - filled) < 1, calm, filled)
    own, other = detail(left), cv2.remap(detail(right), columns - start, rows, cv2.INTER_LINEAR)
    own_energy, other_energy = (window_mean(image * image) + NOISE_GREY2 for image in (own, other))
    correlation = window_mean(own * other) / np.sqrt(own_energy * other_energy)
    other *= np.sqrt(own_energy / other_energy)
    slope = cv2.Sobel(own + other, cv2.CV_32F, 1, 0, ksize=1) / 4
    step = window_mean(slope * (other - own)) / (window_mean(slope * slope) + NOISE_GREY2)
    in_both = (
        cv2.erode(np.minimum(left, cv2.remap(right, columns - start, rows, cv2.INTER_NEAREST)), np.ones((5, 5))) > 0
    )
    # Beside an edge the window correlates on the edge alone, so the pixel's own surroundings must have grain too.
    has_grain = cv2.blur(np.abs(cv2.Laplacian(left, cv2.CV_32F)), (3, 3)) > 0.5
    return np.where(
        found & in_both & has_grain & (correlation > LEAST_CORRELATION), start + 0.7 * step.clip(-1, 1), np.nan
    )


def pair_depth(view: View, grey: Array, partner: View, pair: Rectified) -> Array:
    """(h, w) depths on the view's grid, NaN where there is none."""
    left = view.resample(grey, pair.first)
    right = partner.resample(cv2.cvtColor(partner.pixels(), cv2.COLOR_RGB2GRAY), pair.second)
    matcher = cv2.StereoSGBM.create(
        numDisparities=pair.disparities,
        blockSize=BLOCK_PX,
        P1=6 * BLOCK_PX**2,
        P2=40 * BLOCK_PX**2,
        disp12MaxDiff=1,
        preFilterCap=31,
        uniquenessRatio=8,
        speckleWindowSize=150,
        speckleRange=1,
        mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY,
    )
    sixteenths = matcher.compute(left, right)
    at_limit = (sixteenths <= 0) | (sixteenths >= 16 * (pair.disparities - 1))
    disparity = refined(left, right, np.where(at_limit, np.nan, sixteenths / np.float32(16)))

    rays = view.grid.rays() @ (view.grid.rotation @ pair.first.rotation.T).astype(np.float32)
    at = rays / np.maximum(rays[..., 2:], 1e-6)
    at_px = cv2.transform(at, pair.first.matrix[:2])
    found = cv2.remap(disparity, at_px, None, cv2.INTER_LINEAR, borderValue=(np.nan,))
    nearest = cv2.remap(disparity, at_px, None, cv2.INTER_NEAREST, borderValue=(np.nan,))
    found = np.where(np.abs(found - nearest) < 0.7, found, nearest)  # never blend across a jump
    shift = at @ pair.plane.astype(np.float32) + found * np.float32((1 - pair.plane[0]) / pair.first.focal_px)
    return pair.baseline / np.where(shift > 0, shift * rays[..., 2], np.nan)
