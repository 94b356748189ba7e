"""Lines that the surface's shape or the model shows to be no cracks.

Cracks do follow joints and do have one lip proud of the other, but they wander as they do so.
"""

from collections.abc import Callable

import numpy as np

from schemas.arrays import Array, unit
from twin_plugin.cracks.sightings import Sightings
from twin_plugin.cracks.viewing import Skin

# The model's elements at (n, 3) points with their normals, as numbers. -1 is none.
ElementAt = Callable[[Array, Array], Array]

STRETCH_SAMPLES = 41  # a crack that only crosses a joint or a step does so for less than half of this
RAISED_SLACKS = 1.2
STEP_SLACKS, FLANK_SLACKS = 0.6, (2.5, 5.0)
JOINT_REACH_M = 0.03  # a joint is built this near to where the model has it


def steps(skin: Skin, points: Array, normals: Array, across: Array) -> Array:
    """(n,) heights between the surfaces on the two sides, whatever their common slope or curve."""
    near, far = (skin.slack * flank * across for flank in FLANK_SLACKS)
    above = points + FLANK_SLACKS[1] * skin.slack * normals
    far_left, left, right, far_right = (
        skin.caster.cast(above + aside, -normals).points for aside in (-far, -near, near, far)
    )
    slope = unit(left - far_left + far_right - right)
    return np.linalg.norm(np.cross(right - left, slope), axis=1)


def look_alikes(skin: Skin, seen: Sightings, raised: Array, element_at: ElementAt | None) -> Array:
    """(n,) flags for what hangs in front of the surface, and for smooth lines along steps and between elements."""
    smooth = np.flatnonzero(seen.is_smooth)
    points, normals, on_edge = seen.points[smooth], seen.normals[smooth], np.zeros(len(seen), bool)
    across = np.cross(normals, seen.tangents[smooth])
    if len(smooth):
        on_edge[smooth] = steps(skin, points, normals, across) > STEP_SLACKS * skin.slack
    if len(smooth) and element_at:
        left, right = (element_at(points + side * JOINT_REACH_M * across, normals) for side in (-1, 1))
        on_edge[smooth] |= (left != right) & (np.minimum(left, right) >= 0)
    hangs = raised > RAISED_SLACKS * skin.slack
    hangs[hangs] = raised[hangs] > RAISED_SLACKS * skin.slack + skin.misfit(seen.points[hangs])
    return seen.mostly(on_edge | hangs, STRETCH_SAMPLES)
