"""Robust point-to-plane fits of the photographed surface to the model, many starts at once."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from schemas.arrays import Array, dot, unit
from schemas.mesh import Mesh
from twin_plugin.model.geometry import LocalModel

AS_BUILT_SIGMA_M = 0.015  # how far a face is built from its design. All its points share that error
FACING_COSINE = np.cos(np.radians(35))
LEVEL_SHARE, LEAST_LEVEL_WEIGHT = 0.2, 0.03
WHOLE_FACE_SHARE = 0.005  # of the points. A face with fewer counts for less than one observation


@dataclass(frozen=True)
class Samples:
    """Points of the photographed surface round their own middle, with outward normals: both (n, 3)."""

    points_m: Array
    normals: Array

    @classmethod
    def of(cls, mesh: Mesh, count: int) -> "Samples":
        """Level surfaces get a small share only, or the ground would win by lying on some slab of the model."""
        rng = np.random.default_rng(0)
        corners = mesh.vertices[rng.choice(mesh.triangles, 10 * count)].astype(float)
        normals = unit(np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]))
        level = normals[:, 2] > FACING_COSINE
        odds = np.clip(LEVEL_SHARE / (1 - LEVEL_SHARE) * (~level).sum() / max(level.sum(), 1), LEAST_LEVEL_WEIGHT, 1)
        weights = np.where(level, odds, 1)
        chosen = rng.choice(len(level), count, p=weights / weights.sum())
        return cls(corners[chosen].mean(axis=1), normals[chosen])

    def first(self, count: int) -> "Samples":
        return Samples(self.points_m[:count], self.normals[:count])


@dataclass(frozen=True)
class Fit:
    pose: Array  # (7,) a shift in metres, a rotation vector, and the log of a scale
    share: float  # of the samples that lie on the model
    rms_m: float  # of those
    information: Array  # (7, 7) that the surfaces alone give


def linear_of(poses: Array) -> Array:
    """(k, 3, 3) rotations times scales."""
    return Rotation.from_rotvec(poses[:, 3:6]).as_matrix() * np.exp(poses[:, 6])[:, None, None]


def moved(poses: Array, points_m: Array) -> Array:
    """(k, n, 3) points."""
    return points_m @ linear_of(poses).swapaxes(1, 2) + poses[:, None, :3]


def face_weights(hosts: Array, normals: Array, weights: Array) -> Array:
    """(k, n) weights by which each face counts once, however large, so that a small end face still stops a slide."""
    direction = np.rint(1.4 * normals + 1).astype(int).clip(0, 2) @ (1, 3, 9)
    faces = (hosts.astype(np.int64) * 27 + direction) * len(hosts) + np.arange(len(hosts))[:, None]
    face = np.unique(faces, return_inverse=True)[1].reshape(faces.shape)
    sizes = np.bincount(face.ravel(), weights.ravel())[face]
    return weights / np.maximum(sizes, max(8.0, WHOLE_FACE_SHARE * faces.shape[1]))


def fit_surfaces(
    model: LocalModel, samples: Samples, starts: Array, prior_sigmas: Array, reaches_m: Array
) -> list[Fit]:
    """A fit from each of (k, 7) starts and with its prior round it, the largest share first.

    There is one Gauss-Newton step for each reach, beyond which a point is not the model's.
    """
    poses, prior = starts, np.diag(prior_sigmas**-2.0)
    for step, reach_m in enumerate([*reaches_m, reaches_m[-1]]):
        points = moved(poses, samples.points_m)
        hits = model.caster.nearest(points)
        faces = model.facing(hits, unit(samples.normals @ linear_of(poses).swapaxes(1, 2))) > FACING_COSINE
        on_model, off_m = faces & (hits.distance < reach_m), dot(points - hits.points, hits.normals)
        tukey = on_model * (1 - (hits.distance / reach_m) ** 2) ** 2
        weights = face_weights(model.geometry.host_of[hits.triangles], hits.normals, tukey) / AS_BUILT_SIGMA_M**2
        arms = points - poses[:, None, :3]
        slopes = np.concatenate(
            [hits.normals, np.cross(arms, hits.normals), dot(arms, hits.normals)[..., None]], axis=2
        )
        information = (slopes * weights[..., None]).swapaxes(1, 2) @ slopes
        if step < len(reaches_m):
            trust = min(1.0, (4 * AS_BUILT_SIGMA_M / reach_m) ** 2)  # while the reach is long, matches are rough
            gradient = trust * np.einsum("kn,knp->kp", weights * off_m, slopes) + (poses - starts) @ prior
            poses = poses - np.linalg.solve(trust * information + prior, gradient[..., None])[..., 0]
    rms_m = np.sqrt((on_model * off_m**2).sum(axis=1) / np.maximum(on_model.sum(axis=1), 1))
    fits = map(Fit, poses, on_model.mean(axis=1).tolist(), rms_m.tolist(), information)
    return sorted(fits, key=lambda fit: -fit.share)
