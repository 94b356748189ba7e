"""Where a camera could stand to see a place."""

from collections.abc import Callable, Sequence

import numpy as np

from reconstruction.raycasting import Raycaster
from schemas.arrays import Array, unit

# Square on first. Then tilted up, down and to each side, as tangents of the angle.
TILTS = (
    (0, 0),
    *((size * up, size * aside) for size in (0.5, 1.2) for up, aside in ((1, 0), (-1, 0), (0, 1), (0, -1))),
)
OUTWARDS = np.array([(0, 0, 1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)], float)
HEADROOM_M = 0.2


def is_clear(casters: Sequence[Raycaster], starts: Array, directions: Array, distance: Array | float) -> Array:
    return ~np.any([caster.cast(starts, directions).distance < distance for caster in casters], axis=0)


def is_outdoors(model: Raycaster, mesh: Raycaster, lowest_m: float, points: Array) -> Array:
    """(n,) flags for the points that are neither in or under the model, nor under the photographed ground."""
    hits = model.cast(points[:, None], OUTWARDS)
    above = mesh.cast(points, OUTWARDS[0])
    buried = (
        np.isfinite(above.distance) & (above.normals[:, 2] > 0) & ~(hits.distance[:, 0] < above.distance + HEADROOM_M)
    )
    return np.isnan(hits.distance).any(axis=1) & ~buried & (points[:, 2] > lowest_m)


def lines_of_sight(normals: Array, serves: Callable[[Array, Array], Array]) -> tuple[Array, Array]:
    """For each place the squarest direction out of it that `serves(indices, directions)`, and whether any does."""
    aside = unit(np.cross(np.where(np.abs(normals[:, 2:]) < 0.9, (0, 0, 1), (0, 1, 0)), normals))
    upwards, directions, found = np.cross(normals, aside), normals.copy(), np.zeros(len(normals), bool)
    for up_tilt, side_tilt in TILTS:
        if len(waiting := np.flatnonzero(~found)):
            tried = unit(normals[waiting] + up_tilt * upwards[waiting] + side_tilt * aside[waiting])
            good = serves(waiting, tried)
            directions[waiting[good]], found[waiting[good]] = tried[good], True
    return directions, found
