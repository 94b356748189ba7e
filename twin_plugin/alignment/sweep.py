"""Every place at which a level surface could lie on the model, roughly.

With up known, one point of an upright face and one such point of the model make a whole pose but for its scale. All
those pairs are tried, for a few points, against a grid that says which ways the model's faces look in each cell.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np

from reconstruction.compiling import compiled
from schemas.arrays import Array
from schemas.runner import Runner
from twin_plugin.alignment.bearings import SECTORS, UP_BIT, azimuths_rad, first_bits, masks_of
from twin_plugin.alignment.outside import Outside
from twin_plugin.alignment.poses import moved, upright_poses
from twin_plugin.alignment.samples import Samples

ANCHORS, ANCHORS_AT_ONCE, PROBES = 64, 4, 256
ENOUGH_ANCHORS = 7.0  # on the structure, going by the best share so far
FLAT_ANCHOR, STEEPEST_ANCHOR, SAME_RISE = 0.85, 0.8, 0.12  # the last two are of a normal's z
# The grid wraps round, so that a long bridge needs no more of it than its faces fill.
STRIDES, SLOTS_A_POINT = (1, 1_621, 2_654_437), 32
LEAST_SCORE, NEAR_BEST, DOUBT_SIGMAS = 0.1, 0.7, 2.2
RANKED, SAME_CELLS = 6000, 1.5
Allowed = Callable[[Array], Array]  # (k,) flags for (k, 4, 4) poses


def grid_of(outside: Outside) -> Array:
    """A face marks the cells within half a cell of it."""
    masks = masks_of(outside.normals)
    grid = np.zeros(1 << (SLOTS_A_POINT * len(masks)).bit_length(), np.int64)
    corner = np.floor(outside.points_m / outside.cell_m - 0.5).astype(np.int64) @ STRIDES
    for step in product((0, 1), repeat=3):
        np.bitwise_or.at(grid, (corner + np.dot(step, STRIDES)) % len(grid), masks)
    return grid


@compiled
def best_scales(
    grid: Array, places: Array, turns: Array, arms: Array, bits: Array, azimuths: Array, scales: Array, bar: float
) -> tuple[Array, Array]:
    """For each place and turn of the anchor, the best share of the probes that meet a face, and its scale.

    Lengths are in cells. A pose is given up as soon as it is unlikely to reach the bar.
    """
    shares, chosen = np.zeros(len(places)), np.ones(len(places))
    for at in range(len(places)):
        cosine, sine = np.cos(turns[at]), np.sin(turns[at])
        for scale in scales:
            met = 0
            for probe in range(len(arms)):
                x, y, z = scale * arms[probe, 0], scale * arms[probe, 1], scale * arms[probe, 2]
                slot = (
                    int(np.floor(places[at, 0] + cosine * x - sine * y)) * STRIDES[0]
                    + int(np.floor(places[at, 1] + sine * x + cosine * y)) * STRIDES[1]
                    + int(np.floor(places[at, 2] + z)) * STRIDES[2]
                )
                sector = int((azimuths[probe] + turns[at]) * SECTORS / (2 * np.pi) + 2 * SECTORS + 0.5) % SECTORS
                met += (grid[slot & (len(grid) - 1)] >> (bits[probe] + sector * (bits[probe] < UP_BIT))) & 1
                expected = bar * (probe + 1)
                if probe % 8 == 7 and met < expected - DOUBT_SIGMAS * np.sqrt(expected * (1 - bar)):
                    met = 0
                    break
            if met > shares[at] * len(arms):
                shares[at], chosen[at] = met / len(arms), scale
    return shares, chosen


def anchors_of(samples: Samples) -> Array:
    """Indices of points on upright faces: flat ones, since their normals give the turn, before those of columns."""
    steep = np.flatnonzero(np.abs(samples.normals[:, 2]) < STEEPEST_ANCHOR)
    return steep[np.argsort(samples.flatness[steep] < FLAT_ANCHOR, kind="stable")][:ANCHORS]


def distinct(poses: Array, samples: Samples, apart_m: float, most: int) -> Array:
    """The indices of the poses that are not within this distance of an earlier one."""
    marks_m, left, kept = moved(poses, samples.standing_m[:12]), np.arange(len(poses)), list[int]()
    while len(left) and len(kept) < most:
        kept.append(left[0])
        left = left[np.linalg.norm(marks_m[left] - marks_m[left[0]], axis=2).mean(axis=1) > apart_m]
    return np.array(kept, int)


@dataclass(frozen=True)
class Sweep:
    outside: Outside
    samples: Samples
    scales: Array
    allowed: Allowed

    def from_anchor(self, grid: Array, anchor: int, bar: float) -> tuple[Array, Array]:
        """(k, 4, 4) poses and their (k,) scores."""
        outside, samples = self.outside, self.samples
        point_m, normal = samples.points_m[anchor], samples.normals[anchor]
        alike = np.abs(outside.normals[:, 2] - normal[2]) < SAME_RISE
        places_m, turns = outside.points_m[alike], azimuths_rad(outside.normals[alike]) - azimuths_rad(normal[None])
        allowed = self.allowed(upright_poses(point_m, places_m, turns, np.full(len(turns), np.median(self.scales))))
        places_m, turns = places_m[allowed], turns[allowed]
        probes = samples.only(~samples.is_ground).first(PROBES)
        arms, bearings = probes.points_m - point_m, (first_bits(probes.normals), azimuths_rad(probes.normals))
        scores, scales = best_scales(
            grid, places_m / outside.cell_m, turns, arms / outside.cell_m, *bearings, self.scales, bar
        )
        best = np.argsort(-scores, kind="stable")[: min(RANKED, np.count_nonzero(scores >= bar))]
        return upright_poses(point_m, places_m[best], turns[best], scales[best]), scores[best]

    def starts(self, most: int, runner: Runner) -> Array:
        """(k, 4, 4) poses that lie apart, the best first."""
        grid, anchors, poses, scores = grid_of(self.outside), anchors_of(self.samples), np.zeros((0, 4, 4)), np.zeros(0)
        for start in range(0, len(anchors), ANCHORS_AT_ONCE):
            if start * scores.max(initial=0) >= ENOUGH_ANCHORS:
                break
            bar = max(LEAST_SCORE, NEAR_BEST * scores.max(initial=0))
            batch = anchors[start : start + ANCHORS_AT_ONCE]
            for own, own_scores in runner.executor.map(
                self.from_anchor, [grid] * len(batch), batch, [bar] * len(batch)
            ):
                poses, scores = np.vstack([poses, own]), np.r_[scores, own_scores]
        poses = poses[np.argsort(-scores, kind="stable")[:RANKED]]
        return poses[distinct(poses, self.samples, SAME_CELLS * self.outside.cell_m, most)]
