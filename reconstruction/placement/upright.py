"""Up and north in the solver's frame: from the gimbal, or else from how the photos were held."""

from collections.abc import Mapping

import numpy as np
from scipy.spatial.transform import Rotation

from reconstruction.placement.similarity import Direction
from schemas.arrays import Array, unit
from schemas.camera import Camera
from schemas.photos import Gimbal, Photo

UP, NORTH = np.array([0.0, 0.0, 1.0]), np.array([0.0, 1.0, 0.0])
LEVEL_NORTHWARD = np.array([[1.0, 0, 0], [0, 0, 1], [0, -1, 0]])  # east, north, up from a camera's right, down, forward
GIMBAL_SIGMA_RAD = np.radians(1.0)
COMPASS_SIGMA_RAD = np.radians(8.0)  # near steel, and against grid north
HELD_SIGMA_RAD = np.radians(30.0)
TOP_IS_UP_WEIGHT = 0.003  # decides only where all photos face one way
GIMBALS_AGREE_RAD = np.radians(10.0)


def map_from_camera(gimbal: Gimbal) -> Array:
    """The (3, 3) rotation from the displayed photo's axes to east, north and up."""
    turn = Rotation.from_euler("ZXY", (-gimbal.yaw_deg, gimbal.pitch_deg, gimbal.roll_deg), degrees=True)
    return turn.as_matrix() @ LEVEL_NORTHWARD


def displayed_axes(camera: Camera) -> Array:
    """(3, 3) rows: right, down and forward in the photo as it is displayed."""
    return np.vstack([camera.displayed_from_stored[:2, :2] @ camera.rotation[:2], camera.rotation[2]])


def by_gimbal(
    photos: Mapping[str, Photo], cameras: Mapping[str, Camera], target: Array, sigma_rad: float
) -> Direction | None:
    """None if there are no angles, or if they contradict each other as a stuck gimbal's do."""
    votes = [
        target @ map_from_camera(gimbal) @ displayed_axes(cameras[name])
        for name in cameras
        if (gimbal := photos[name].gimbal)
    ]
    if not votes:
        return None
    source = unit(np.median(votes, axis=0))
    scatter_rad = float(np.median(np.arccos(np.clip(np.array(votes) @ source, -1, 1))))
    return Direction(source, target, max(sigma_rad, scatter_rad)) if scatter_rad < GIMBALS_AGREE_RAD else None


def up_direction(photos: Mapping[str, Photo], cameras: Mapping[str, Camera]) -> Direction:
    if found := by_gimbal(photos, cameras, UP, GIMBAL_SIGMA_RAD):
        return found
    # People tilt a camera up and down but keep its horizon level, so up is square to the photos' x axes.
    right, down, forward = np.array([displayed_axes(camera) for camera in cameras.values()]).swapaxes(0, 1)
    up = np.linalg.eigh(right.T @ right + TOP_IS_UP_WEIGHT * (forward.T @ forward - down.T @ down))[1][:, 0]
    below = max(down.mean(axis=0), forward.mean(axis=0) / 2, key=lambda axis: abs(axis @ up))  # or they looked down
    return Direction(up if up @ below < 0 else -up, UP, HELD_SIGMA_RAD)


def north_direction(photos: Mapping[str, Photo], cameras: Mapping[str, Camera]) -> Direction | None:
    return by_gimbal(photos, cameras, NORTH, COMPASS_SIGMA_RAD)


def levelling(up: Direction) -> Array:
    """The smallest (3, 3) rotation that makes z point up."""
    return Rotation.align_vectors(up.target, up.source)[0].as_matrix()
