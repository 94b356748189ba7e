"""A placed camera: between the world and the photo as it is displayed."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import cv2
import numpy as np

from schemas.arrays import Array, scale_of, transformed, unit
from schemas.photos import displayed_from_stored

UNDISTORT_UNTIL = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 40, 1e-4)
BORDER_SAMPLES = 24


@dataclass(frozen=True, eq=False)
class Camera:
    """The lens and the axes (x right, y down, z forward) are the sensor's, so they follow the stored pixels."""

    stored_size_px: tuple[int, int]
    orientation: int
    matrix: Array  # (3, 3), with (0, 0) at the top left corner
    distortion: Array  # (8,) as OpenCV orders them: k1, k2, p1, p2, k3, k4, k5, k6
    rotation: Array  # (3, 3), camera from world
    centre: Array  # (3,)

    @property
    def focal_px(self) -> float:
        return float(self.matrix[0, 0] + self.matrix[1, 1]) / 2

    @cached_property
    def displayed_from_stored(self) -> Array:
        return displayed_from_stored(self.orientation, self.stored_size_px)

    @property
    def size_px(self) -> Array:
        """(2,) width and height as displayed."""
        return np.abs(self.displayed_from_stored[:2, :2]) @ self.stored_size_px

    @cached_property
    def border(self) -> Array:
        """(n, 2) x / z and y / z of the rays once round the photo's edge."""
        corners_px = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)]) * self.size_px
        return self.normalised(np.vstack([np.linspace(*side, BORDER_SAMPLES) for side in pairwise(corners_px)]))

    @cached_property
    def border_rays(self) -> Array:
        """(n, 3) directions in the world round the photo's edge, at a depth of one."""
        return np.column_stack([self.border, np.ones(len(self.border))]) @ self.rotation

    def normalised(self, points_px: Array) -> Array:
        """(n, 2) x / z and y / z of the rays through displayed pixels."""
        stored_px = transformed(np.linalg.inv(self.displayed_from_stored), points_px).reshape(-1, 1, 2)
        if not len(stored_px):
            return np.zeros((0, 2))
        return cv2.undistortPoints(stored_px, self.matrix, self.distortion, criteria=UNDISTORT_UNTIL).reshape(-1, 2)

    def rays(self, points_px: Array) -> Array:
        """(n, 3) unit directions in the world through displayed pixels."""
        return unit(np.column_stack([self.normalised(points_px), np.ones(len(points_px))]) @ self.rotation)

    def local(self, points: Array) -> Array:
        """(..., 3) world points in the camera's axes."""
        return (points - self.centre) @ self.rotation.T

    def project(self, points: Array) -> Array:
        """(..., 2) displayed pixels of world points, NaN for those that the photo does not hold."""
        local = self.local(points)
        depth = np.where(local[..., 2] > 0, local[..., 2], np.nan)
        x, y = local[..., 0] / depth, local[..., 1] / depth
        r2 = x * x + y * y
        r2 = np.where(r2 <= 1.01 * (self.border**2).sum(1).max(), r2, np.nan)  # further out the polynomial folds back
        k1, k2, p1, p2, k3, k4, k5, k6 = self.distortion
        radial = (1 + r2 * (k1 + r2 * (k2 + r2 * k3))) / (1 + r2 * (k4 + r2 * (k5 + r2 * k6)))
        bent = (
            x * radial + 2 * p1 * x * y + p2 * (r2 + 2 * x * x),
            y * radial + 2 * p2 * x * y + p1 * (r2 + 2 * y * y),
        )
        points_px = transformed(self.displayed_from_stored @ self.matrix, np.stack(bent, axis=-1))
        inside = (points_px >= 0) & (points_px <= self.size_px)
        return np.where(inside[..., :1] & inside[..., 1:], points_px, np.nan)

    def moved(self, similarity: Array) -> "Camera":
        """The same camera after the world went through a (4, 4) similarity."""
        turn = similarity[:3, :3] / scale_of(similarity)
        return replace(self, rotation=self.rotation @ turn.T, centre=transformed(similarity, self.centre))
