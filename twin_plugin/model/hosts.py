"""The elements that a crack lies on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schemas.arrays import Array, dot
from twin_plugin.cracks.lines import Line, by_line, joined
from twin_plugin.model.geometry import LocalModel

REACH_M = 0.10  # what was built differs from the design by up to this, as where a girder is cambered
BESIDE_M = 0.03  # a point that misses its face, at an edge, takes the nearest one within this
FACING_COSINE = 0.5
HOSTED_SHARE = 0.3  # of a crack's length. With less it is in the ground and only touches the structure
LESSER_HOST_SHARE, LESSER_HOST_M = 0.05, 0.1  # either makes a further element a host


@dataclass(frozen=True)
class Hosting:
    hosts: list[int]  # indices of the model's elements, the one with most of the length first
    under: list[Array]  # for each line, (n,) such indices, -1 off the model
    offsets_m: list[Array]  # for each line, (n,) distances in front of the modelled face, NaN off the model


NO_HOST = Hosting([], [], [])


def faces_under(model: LocalModel, points: Array, normals: Array, reach_m: float = REACH_M) -> tuple[Array, Array]:
    """(n,) host indices, -1 for none, and (n,) offsets. The face is the one that an inspector would see."""
    below, nearest = model.caster.cast(points + reach_m * normals, -normals), model.caster.nearest(points)
    is_below = (below.distance < 2 * reach_m) & (model.facing(below, normals) > FACING_COSINE)
    is_beside = nearest.distance < BESIDE_M
    is_below &= ~(is_beside & (below.distance - reach_m > 2 * BESIDE_M))  # it slipped past an edge onto a face behind
    triangles = np.where(is_below, below.triangles, nearest.triangles)
    offset_m = np.where(is_below, below.distance - reach_m, dot(points - nearest.points, normals))
    found = is_below | is_beside
    return np.where(found, model.geometry.host_of[triangles], -1), np.where(found, offset_m, np.nan)


def find_hosts(model: LocalModel, lines: Sequence[Line], slack_m: float) -> Hosting:
    under, offsets_m = faces_under(model, joined(lines, "points"), joined(lines, "normals"), max(REACH_M, slack_m))
    indices, inverse = np.unique(under, return_inverse=True)
    lengths_m = np.bincount(inverse, joined(lines, "shares"))
    if lengths_m[indices >= 0].sum() < HOSTED_SHARE * lengths_m.sum():
        return NO_HOST
    ranked = sorted(zip(lengths_m[indices >= 0], indices[indices >= 0].tolist(), strict=True), reverse=True)
    least_m = min(LESSER_HOST_SHARE * lengths_m.sum(), LESSER_HOST_M, ranked[0][0])
    hosts = [index for length_m, index in ranked if length_m >= least_m]
    return Hosting(hosts, by_line(lines, under), by_line(lines, offsets_m))
