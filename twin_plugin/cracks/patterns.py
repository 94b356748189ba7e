"""How a crack runs: its direction class, a network's density, and the distance to its neighbours."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull, KDTree

from schemas.arrays import Array, dot, unit
from schemas.assessment import Direction
from schemas.polylines import tangents
from twin_plugin.cracks.lines import Measured, joined

HEADING_POINTS = 8
ALONG_RAD, ACROSS_RAD = np.radians(25), np.radians(65)
END_FACE_SINE = 0.5  # an axis that stands steeper on a face gives no direction in it
# A network encloses pieces of the surface, or has many branches and no main direction.
NETWORK_RINGS, NETWORK_BRANCHES, NETWORK_ORDER = 2, 7, 0.35
PARALLEL_COSINE, SAME_FACE_COSINE = np.cos(np.radians(30)), np.cos(np.radians(30))
SPACING_REACH_M, SPACING_STEP_M, SPACING_NEIGHBOURS = 1.0, 0.05, 96
UP = np.array([(0.0, 0.0, 1.0)])


def headings(crack: Measured) -> Array:
    """(n, 3) directions, without the wandering round the aggregate."""
    return np.vstack([tangents(line.points, HEADING_POINTS) for line in crack.lines])


def is_network(crack: Measured) -> bool:
    ends = {tuple(line.points[end].round(5)) for line in crack.lines for end in (0, -1)}
    along, shares = headings(crack), joined(crack.lines, "shares")
    _, second, first = np.linalg.eigvalsh((along.T * shares) @ along)
    has_rings = len(crack.lines) - len(ends) + 1 >= NETWORK_RINGS
    return has_rings or (len(crack.lines) >= NETWORK_BRANCHES and first - second < NETWORK_ORDER * (first + second))


def density(crack: Measured) -> float:
    """Its length for each unit of the area that it spans, which is half of its hull's."""
    return crack.length / (ConvexHull(joined(crack.lines, "points"), qhull_options="QJ").area / 2)


def angle_rad(crack: Measured, axes: Array) -> float | None:
    """Between the crack and the first of (k, 3) axes that lies in its face. None if none does."""
    along, normals, shares = headings(crack), joined(crack.lines, "normals"), joined(crack.lines, "shares")
    for axis in axes:
        aside = np.cross(normals, axis)
        sines = np.linalg.norm(aside, axis=1)
        if np.average(sines, weights=shares) > END_FACE_SINE:
            return float(np.average(np.arcsin(np.abs(dot(along, unit(aside))).clip(0, 1)), weights=shares * sines))
    return None


def direction_of(crack: Measured, host_axes: Array | None) -> Direction | None:
    """By the host's axes, longest first, or else by the plumb line."""
    if is_network(crack):
        return "map"
    if (angle := angle_rad(crack, UP if host_axes is None else host_axes)) is None:
        return None
    if ALONG_RAD <= angle <= ACROSS_RAD:
        return "diagonal"
    if host_axes is None:
        return "vertical" if angle < ALONG_RAD else "horizontal"
    return "longitudinal" if angle < ALONG_RAD else "transverse"


def spacings_m(cracks: Sequence[Measured]) -> list[float | None]:
    """For each crack, the median distance to the next one that runs beside it on the same face, if within a metre."""
    if not cracks:
        return []
    parts = []
    for number, crack in enumerate(cracks):
        kept = np.unique(joined(crack.lines, "shares").cumsum() // SPACING_STEP_M, return_index=True)[1]
        own = (joined(crack.lines, "points"), joined(crack.lines, "normals"), headings(crack))
        parts.append((*(values[kept] for values in own), np.full(len(kept), number)))
    points, normals, along, owner = map(np.concatenate, zip(*parts, strict=True))
    tree, found = KDTree(points), []
    for number, (own_points, own_normals, own_along, _) in enumerate(parts):
        distance, near = tree.query(own_points, SPACING_NEIGHBOURS, distance_upper_bound=SPACING_REACH_M)
        near = near % len(points)
        across = points[near] - own_points[:, None]
        aside = np.abs(dot(across, np.cross(own_normals, own_along)[:, None]))
        beside = (owner[near] != number) & (aside > PARALLEL_COSINE * distance)
        beside &= np.abs(dot(along[near], own_along[:, None])) > PARALLEL_COSINE
        beside &= dot(normals[near], own_normals[:, None]) > SAME_FACE_COSINE
        found.append(float(np.median(aside.min(axis=1, where=beside, initial=np.inf))))
    return [spacing if np.isfinite(spacing) else None for spacing in found]
