"""The large flat or evenly curved pieces of a cloud with normals."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array, dot, unit
from schemas.components import component_labels

NEIGHBOURS, SEEDS, MOST_TRIES = 14, 120, 80
SAME_FACE_COSINE = np.cos(np.radians(24))
LEAST_SHARE = 0.006
# On a curved piece the normals spread by this much, and mostly as their places predict.
CURVED_RAD, CURVED_SHARE = np.radians(5), 0.6
SMOOTH_COSINE, FEWEST_TOUCHES = np.cos(np.radians(12)), 10


@dataclass(frozen=True)
class Cloud:
    points: Array
    normals: Array
    flat_within: float

    @cached_property
    def edges(self) -> Array:
        """(m, 2) pairs of neighbours."""
        near = KDTree(self.points).query(self.points, NEIGHBOURS)[1]
        return np.column_stack([np.arange(len(near)).repeat(NEIGHBOURS), near.ravel()])

    def on_planes(self, index: Array, middles: Array, normals: Array) -> Array:
        """(n, k) flags."""
        is_near = np.abs(self.points[index] @ normals.T - dot(middles, normals)) < self.flat_within
        return is_near & (self.normals[index] @ normals.T > SAME_FACE_COSINE)

    def largest_plane(self, index: Array, rng: np.random.Generator) -> Array:
        """Those of the indices that lie on it."""
        seeds = rng.choice(index, SEEDS)
        found = self.on_planes(index[::4], self.points[seeds], self.normals[seeds])
        seed = seeds[found.sum(axis=0).argmax(), None]
        members = index[self.on_planes(index, self.points[seed], self.normals[seed])[:, 0]]
        for _ in range(2):
            middle, normal = self.points[members].mean(axis=0)[None], unit(self.normals[members].mean(axis=0))[None]
            members = np.union1d(seed, index[self.on_planes(index, middle, normal)[:, 0]])
        return members

    def planes(self) -> Array:
        """(n,) numbers of connected flat pieces, or -1."""
        rng, count = np.random.default_rng(0), len(self.points)
        labels, is_left = np.full(count, -1), np.ones(count, bool)
        for _ in range(MOST_TRIES):
            if is_left.sum() < LEAST_SHARE * count:
                break
            members = self.largest_plane(np.flatnonzero(is_left), rng)
            if len(members) < LEAST_SHARE * count / 2:
                break
            is_member = np.isin(np.arange(count), members)
            pieces = component_labels(count, self.edges[is_member[self.edges].all(axis=1)])
            for piece in np.flatnonzero(np.bincount(pieces[members]) >= LEAST_SHARE * count):
                labels[pieces == piece] = labels.max() + 1
            is_left[members] = False
        return labels

    def is_curved(self, members: Array) -> bool:
        offsets, turns = (values[members] - values[members].mean(axis=0) for values in (self.points, self.normals))
        along = offsets @ np.linalg.svd(offsets, full_matrices=False)[2][:2].T
        explained = ((along @ np.linalg.lstsq(along, turns)[0]) ** 2).sum()
        return bool(explained > max(CURVED_SHARE * (turns**2).sum(), len(turns) * CURVED_RAD**2))

    def pieces(self) -> tuple[Array, Array]:
        """(n,) numbers or -1, with the strips of a round column as one. Also (n,) flags for such curved pieces."""
        labels = self.planes()
        is_curved = np.array([*(self.is_curved(labels == piece) for piece in range(labels.max() + 1)), False])
        first, second = self.edges[is_curved[labels[self.edges]].all(axis=1)].T
        is_smooth = dot(self.normals[first], self.normals[second]) > SMOOTH_COSINE
        pairs, touches = np.unique(np.c_[labels[first], labels[second]][is_smooth], axis=0, return_counts=True)
        joined = component_labels(len(is_curved), pairs[touches >= FEWEST_TOUCHES])
        return np.where(labels < 0, -1, joined[labels]), is_curved[labels] & (np.bincount(joined)[joined[labels]] > 1)
