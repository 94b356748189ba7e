"""Tie points with their looks, by which a later flight recognises the surface."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pycolmap
from scipy.spatial import KDTree

from reconstruction.cameras.features import USUAL, Features, pixel_px, store_features
from reconstruction.cameras.matching import match_descriptors
from reconstruction.solution import Solution
from schemas.arrays import Array, scale_of, transformed, unit
from schemas.runner import Runner
from schemas.workspace import Workspace

MOST_LANDMARKS = 100_000
SAME_FEATURE_PX = 1.5  # at the size at which features were found
FEWEST_TRIED, TRIED_SHARE = 5000, 0.2
BENDING_PX = 20.0  # two reconstructions of one surface differ by more than a similarity
FEWEST_RECOGNISED = 25


@dataclass(frozen=True)
class Landmarks:
    points: Array  # (n, 3)
    descriptors: Array  # (n, 128) uint8
    pixel: float  # a typical one's size on the surface

    def moved(self, similarity: Array) -> "Landmarks":
        return replace(self, points=transformed(similarity, self.points), pixel=self.pixel * scale_of(similarity))


def landmarks_of(solution: Solution, workspace: Workspace, runner: Runner) -> Landmarks:
    """Features are tied by their place in the photo, so cameras that were solved elsewhere serve as well."""
    reach_px = SAME_FEATURE_PX * pixel_px(solution.photos.values())

    def described(name: str) -> tuple[Array, Array]:
        camera, ties = solution.cameras[name], solution.sees[name]
        features = Features.read(store_features(workspace, USUAL, solution.photos[name]))
        tree = KDTree(transformed(camera.displayed_from_stored, features.points_px))
        distance_px, nearest = tree.query(np.nan_to_num(camera.project(solution.points[ties]), nan=-1e6))
        return ties[distance_px < reach_px], features.descriptors[nearest[distance_px < reach_px]]

    sums, counts = np.zeros((len(solution.points), 128), np.float32), np.zeros(len(solution.points), int)
    found = runner.executor.map(described, solution.depths)
    for ties, descriptors in runner.track("Describing the surface", found, len(solution.depths)):
        sums[ties] += descriptors
        counts[ties] += 1
    kept = np.argsort(-counts, kind="stable")[: min(MOST_LANDMARKS, (counts > 1).sum())]
    pixel = np.median([depth / solution.cameras[name].focal_px for name, depth in solution.depths.items()] or [1.0])
    return Landmarks(
        solution.points[kept], (512 * unit(sums[kept])).round().clip(0, 255).astype(np.uint8), float(pixel)
    )


def recognised(earlier: Landmarks, later: Landmarks) -> tuple[Array, Array] | None:
    """Two (n, 3) arrays of the same places, each in its own frame. None if the two share no surface."""
    tried = np.random.default_rng(0).permutation(len(later.points))
    tried = tried[: max(FEWEST_TRIED, round(TRIED_SHARE * len(tried)))]
    own, others = match_descriptors(later.descriptors[tried], earlier.descriptors).T
    before, now = earlier.points[others], later.points[tried[own]]
    if len(now) < FEWEST_RECOGNISED:
        return None
    options = pycolmap.RANSACOptions(max_error=BENDING_PX * earlier.pixel, random_seed=0)
    found: Any = pycolmap.estimate_sim3d_robust(now, before, options)
    if found is None:
        return None
    agree = found["inlier_mask"]
    spread = np.linalg.svd(before[agree] - before[agree].mean(axis=0), compute_uv=False) / np.sqrt(agree.sum())
    return (before[agree], now[agree]) if agree.sum() >= FEWEST_RECOGNISED and spread[1] > options.max_error else None
