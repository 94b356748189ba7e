"""Many poses at once: (k, 4, 4) similarities from the samples' frame to the model's.

A small change of one is seven numbers: a shift, a rotation vector, and the log of a scale, about the samples' origin.
"""

import numpy as np
from scipy.spatial.transform import Rotation

from schemas.arrays import Array


def poses_of(linear: Array, shifts_m: Array) -> Array:
    poses = np.tile(np.eye(4), (len(linear), 1, 1))
    poses[:, :3, :3], poses[:, :3, 3] = linear, shifts_m
    return poses


def upright_poses(point_m: Array, places_m: Array, turns_rad: Array, scales: Array) -> Array:
    """Those that turn about the plumb line and take one point to (k, 3) places."""
    cosine, sine, zero = scales * np.cos(turns_rad), scales * np.sin(turns_rad), np.zeros(len(scales))
    linear = np.column_stack([cosine, -sine, zero, sine, cosine, zero, zero, zero, scales]).reshape(-1, 3, 3)
    return poses_of(linear, places_m - linear @ point_m)


def scales_of(poses: Array) -> Array:
    return np.cbrt(np.linalg.det(poses[:, :3, :3]))


def turns_of(poses: Array) -> Array:
    """(k,) angles about the plumb line."""
    return np.arctan2(poses[:, 1, 0] - poses[:, 0, 1], poses[:, 0, 0] + poses[:, 1, 1])


def levelled(poses: Array) -> Array:
    """Without their tilt and their scale."""
    return upright_poses(np.zeros(3), poses[:, :3, 3], turns_of(poses), np.ones(len(poses)))


def moved(poses: Array, points_m: Array) -> Array:
    """(k, n, 3) points."""
    return points_m @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3]


def turned(poses: Array, normals: Array) -> Array:
    """(k, n, 3) normals."""
    return normals @ poses[:, :3, :3].swapaxes(1, 2) / scales_of(poses)[:, None, None]


def changed(poses: Array, changes: Array) -> Array:
    linear = Rotation.from_rotvec(changes[:, 3:6]).as_matrix() * np.exp(changes[:, 6])[:, None, None]
    return poses_of(linear @ poses[:, :3, :3], poses[:, :3, 3] + changes[:, :3])


def changes_from(before: Array, after: Array) -> Array:
    """(k, 7)."""
    ratios = scales_of(after) / scales_of(before)
    turns = Rotation.from_matrix(after[:, :3, :3] @ np.linalg.inv(before[:, :3, :3]) / ratios[:, None, None])
    return np.column_stack([after[:, :3, 3] - before[:, :3, 3], turns.as_rotvec(), np.log(ratios)])


def apart_m(first: Array, second: Array, points_m: Array) -> float:
    """The root mean square distance between points in two (4, 4) poses."""
    one, other = moved(np.array([first, second]), points_m)
    return float(np.sqrt(((one - other) ** 2).sum(axis=1).mean()))
