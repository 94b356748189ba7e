"""The elements that a crack lies on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from schemas.arrays import Array, dot
from schemas.inspection import Host
from schemas.polylines import arc_lengths
from twin_plugin.cracks.measuring import Line
from twin_plugin.model.geometry import LocalModel

REACH_M = 0.10  # what was built differs from the design by up to this, as where a girder is cambered
BESIDE_M = 0.03  # a point that misses its face, at an edge, takes the nearest one within this
FACING_COSINE = 0.5
HOSTED_SHARE = 0.3  # of a crack's length. With less it is in the ground and only touches the structure
LESSER_HOST_SHARE = 0.05


@dataclass(frozen=True)
class Hosting:
    hosts: list[Host]  # the one with most of the length first
    offsets_m: list[Array]  # for each line, (n,) distances in front of the modelled face, NaN off the model


NO_HOST = Hosting([], [])


def faces_under(model: LocalModel, line: Line, reach_m: float) -> tuple[Array, Array]:
    """(n,) host indices, -1 for none, and (n,) offsets. The face is the one that an inspector would see."""
    below, nearest = (
        model.caster.cast(line.points + reach_m * line.normals, -line.normals),
        model.caster.nearest(line.points),
    )
    is_below = (below.distance < 2 * reach_m) & (model.facing(below, line.normals) > FACING_COSINE)
    is_beside = nearest.distance < BESIDE_M
    is_below &= ~(is_beside & (below.distance - reach_m > 2 * BESIDE_M))  # it slipped past an edge onto a face behind
    triangles = np.where(is_below, below.triangles, nearest.triangles)
    offset_m = np.where(is_below, below.distance - reach_m, dot(line.points - nearest.points, line.normals))
    found = is_below | is_beside
    return np.where(found, model.geometry.host_of[triangles], -1), np.where(found, offset_m, np.nan)


def find_hosts(model: LocalModel, lines: Sequence[Line], voxel_m: float) -> Hosting:
    under = [faces_under(model, line, max(REACH_M, voxel_m)) for line in lines]
    lengths_m = np.concatenate([np.gradient(arc_lengths(line.points)) for line in lines])
    indices, inverse = np.unique(np.concatenate([hosts for hosts, _ in under]), return_inverse=True)
    shares = np.bincount(inverse, lengths_m) / lengths_m.sum()
    if shares[indices >= 0].sum() < HOSTED_SHARE:
        return NO_HOST
    ranked = sorted(zip(-shares[indices >= 0], indices[indices >= 0], strict=True))
    hosts = [
        model.geometry.hosts[index]
        for rank, (share, index) in enumerate(ranked)
        if not rank or -share >= LESSER_HOST_SHARE
    ]
    return Hosting(hosts, [offsets_m for _, offsets_m in under])
