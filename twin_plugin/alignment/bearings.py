"""Fifty directions, as the bits of one number: three rings of sixteen, up and down."""

import numpy as np

from schemas.arrays import Array

SECTORS = 16
RING_STEP_RAD = np.radians(36)
UP_BIT = 3 * SECTORS
ALIKE_COSINE = np.cos(np.radians(29))  # a little more than any direction lies from the nearest of them


def azimuths_rad(normals: Array) -> Array:
    return np.arctan2(normals[:, 1], normals[:, 0])


def first_bits(normals: Array) -> Array:
    """(n,) bits at which each normal's ring starts. From `UP_BIT` on there is no ring."""
    ring = np.rint(np.arcsin(normals[:, 2].clip(-1, 1)) / RING_STEP_RAD).astype(np.int64)
    return np.where(np.abs(ring) < 2, (ring + 1) * SECTORS, UP_BIT + (ring < 0))


def bits_of(normals: Array) -> Array:
    """(n,) numbers of the nearest directions."""
    first = first_bits(normals)
    return first + (first < UP_BIT) * (np.rint(azimuths_rad(normals) * SECTORS / (2 * np.pi)).astype(int) % SECTORS)


def directions() -> Array:
    """(50, 3) in the order of their bits."""
    tilt, turn = np.meshgrid(RING_STEP_RAD * np.arange(-1, 2), 2 * np.pi * np.arange(SECTORS) / SECTORS, indexing="ij")
    rings = np.dstack([np.cos(tilt) * np.cos(turn), np.cos(tilt) * np.sin(turn), np.sin(tilt)])
    return np.vstack([*rings, (0, 0, 1), (0, 0, -1)])


def masks_of(normals: Array) -> Array:
    """(n,) numbers with a bit for each direction that is like the normal."""
    masks = np.int64(1) << bits_of(normals)
    for bit, direction in enumerate(directions()):
        masks |= (normals @ direction > ALIKE_COSINE).astype(np.int64) << bit
    return masks
