"""Robust point-to-plane fits of the photographed surface to the model, many poses at once."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from reconstruction.raycasting import Hits
from schemas.arrays import Array, dot
from twin_plugin.alignment.outside import Outside
from twin_plugin.alignment.poses import changed, changes_from, moved, turned
from twin_plugin.alignment.samples import Samples
from twin_plugin.model.geometry import LocalModel

ELEMENT_SIGMA_M = 0.012  # how far an element is built from its place, along each axis
FACE_SIGMA_M = 0.005  # how far a face is from where the element's own size puts it
FLATNESS_SIGMA_M = 0.003  # how far it is out of flat or out of plumb
SURE_REACH_M = 0.06
FACING_COSINE = np.cos(np.radians(30))
WHOLE_FACE_SHARE = 0.005  # of the points. A face with fewer counts for less than one observation
ROUGH_REACHES = (2.0, 1.5, 1.0, 0.7, 0.5, 0.35)  # in cells
ROUGH_SIGMA_REACHES = 2.0


@dataclass(frozen=True)
class Prior:
    """What is known before any surface is compared."""

    poses: Array  # (k, 4, 4)
    sigmas: Array  # (7,)

    @property
    def information(self) -> Array:
        return np.diag(self.sigmas**-2.0)

    def step(self, poses: Array, equations: Array) -> Array:
        """One of Gauss and Newton's, from (k, 7, 8) normal equations."""
        gradient = equations[..., 7] + changes_from(self.poses, poses) @ self.information
        return changed(poses, -np.linalg.solve(equations[..., :7] + self.information, gradient[..., None])[..., 0])


def rows_of(poses: Array, points_m: Array, normals: Array, off_m: Array) -> Array:
    """(k, n, 8): how each point's distance from its face follows a change of the pose, and that distance."""
    arms = points_m - poses[:, None, :3, 3]
    return np.dstack([normals, np.cross(arms, normals), dot(arms, normals), off_m])


def tukey(off_m: Array, reach_m: float) -> Array:
    return np.maximum(1 - (off_m / reach_m) ** 2, 0) ** 2


def fit_roughly(outside: Outside, samples: Samples, poses: Array, prior: Prior) -> tuple[Array, Array]:
    """From as far as the sweep leaves them, against the nearest face that looks the same way. Also (k,) scores."""
    for reach_m in outside.cell_m * np.array(ROUGH_REACHES):
        points_m = moved(poses, samples.points_m)
        index, found = outside.nearest_alike(points_m, turned(poses, samples.normals), reach_m + 1.3 * outside.cell_m)
        normals = outside.normals[index]
        off_m = dot(points_m - outside.points_m[index], normals)
        rows, weights = rows_of(poses, points_m, normals, off_m), found * tukey(off_m, reach_m)
        weighted = rows[..., :7] * weights[..., None] / (ROUGH_SIGMA_REACHES * reach_m) ** 2
        poses = prior.step(poses, weighted.swapaxes(1, 2) @ rows)
    return poses, (weights * ~samples.is_ground).mean(axis=1)


def faces_met(model: LocalModel, points_m: Array, normals: Array, reach_m: float) -> tuple[Hits, Array]:
    """The face under each point as a camera would see it, which no inner or hidden one is, and flags for any."""
    hits = model.caster.cast(points_m + reach_m * normals, -normals)
    return hits, (hits.distance < 2 * reach_m) & (model.facing(hits, normals) > FACING_COSINE)


def faces_of(hosts: Array, normals: Array) -> Array:
    """(k, n) numbers that are equal for the points of one fit that lie on one face of one element."""
    direction = np.rint(1.4 * normals + 1).astype(int).clip(0, 2) @ (1, 3, 9)
    faces = (hosts.astype(np.int64) * 27 + direction) * len(hosts) + np.arange(len(hosts))[:, None]
    return np.unique(faces, return_inverse=True)[1].reshape(faces.shape)


def whitened(face: Array, weights: Array, rows: Array) -> Array:
    """(k, n, c) rows of a least-squares problem, in units of their error.

    Each face counts once, however large, so that a small end face still stops a slide. What its points share errs
    as the face's place does, and the rest as its flatness does. A face that fits worse than the others counts
    for less: it may be ground that happens to cross a slab.
    """
    sizes = np.bincount(face.ravel(), weights.ravel())[face][..., None]
    sums = [np.bincount(face.ravel(), (weights * column).ravel())[face] for column in np.moveaxis(rows, -1, 0)]
    shared = np.stack(sums, axis=-1) / np.maximum(sizes, 1e-9)
    share = weights[..., None] / np.maximum(sizes, max(8.0, WHOLE_FACE_SHARE * face.shape[1]))
    squares = weights * (rows - shared)[..., 7] ** 2
    usual = squares.sum(axis=1, keepdims=True) / np.maximum(weights.sum(axis=1, keepdims=True), 1e-9)
    rougher = np.bincount(face.ravel(), squares.ravel())[face] / np.maximum(sizes[..., 0], 1e-9)
    share = share / np.maximum(rougher / np.maximum(usual, FLATNESS_SIGMA_M**2), 1)[..., None] ** 2
    return np.sqrt(share) * (shared / FACE_SIGMA_M + (rows - shared) / FLATNESS_SIGMA_M)


def normal_equations(hosts: Array, rows: Array) -> Array:
    """(k, 7, 8) from whitened rows, with each element free to lie a little out of place."""
    count, flat = len(rows), rows.reshape(-1, 8)
    keys, group = np.unique((hosts.astype(np.int64) * count + np.arange(count)[:, None]).ravel(), return_inverse=True)
    members = csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
    coupled = (members @ (flat[:, :3, None] * flat[:, None]).reshape(-1, 24)).reshape(-1, 3, 8)
    explained = coupled.swapaxes(1, 2) @ np.linalg.solve(coupled[..., :3] + np.eye(3) / ELEMENT_SIGMA_M**2, coupled)
    equations = rows.swapaxes(1, 2) @ rows
    np.subtract.at(equations, keys % count, explained)
    return equations[:, :7]


def fit_closely(
    model: LocalModel, samples: Samples, poses: Array, prior: Prior, reaches_m: Array
) -> tuple[Array, Array]:
    """One step for each reach, beyond which a point is not the model's. Also the (k, 7, 7) surfaces' information."""
    for reach_m in reaches_m:
        points_m = moved(poses, samples.points_m)
        hits, met = faces_met(model, points_m, turned(poses, samples.normals), reach_m)
        normals = np.where(met[..., None], hits.normals, 0)
        off_m = np.where(met, dot(points_m - hits.points, normals), 0)
        hosts, rows = model.geometry.host_of[hits.triangles], rows_of(poses, points_m, normals, off_m)
        rows = whitened(faces_of(hosts, normals), met * tukey(off_m, reach_m), rows)
        equations = min(1.0, SURE_REACH_M / reach_m) ** 2 * normal_equations(hosts, rows)  # far matches are rough
        poses = prior.step(poses, equations)
    return poses, equations[..., :7]
