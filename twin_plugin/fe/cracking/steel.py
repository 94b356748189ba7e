"""The steel that crosses a crack, and how stiffly it holds the lips together."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array, dot, unit
from twin_plugin.fe.cracking.cutting import Cut
from twin_plugin.fe.cracking.sheets import Sheet
from twin_plugin.fe.solid.bars import Bars
from twin_plugin.fe.solid.member import ACROSS, ALONG, UP, Kind, Member

MODULUS = 200e9
USUAL_BAR_M = 0.016
BAR_REACH_M = 0.05  # a bar's force goes into the concrete this far round it
PARALLEL_COSINE = np.cos(np.radians(40))
LEAST_FREE_SHARE = 0.25
MEAN_STRAIN = 0.85  # of a bar's strain in the crack, thanks to bond. EN 1992-1-1, equation 7.9, gives 0.6 to 1
LINKS = 0.001  # about the least that EN 1992-1-1, 9.2.2, asks of a beam
# The axes at whose two ends the bars lie, and each layer's share of the ratio.
LAYERS: dict[Kind, dict[int, float]] = {
    "beam": {UP: 1},
    "slab": {UP: 1},
    "wall": {ACROSS: 1},
    "column": {ALONG: 0.25, ACROSS: 0.25},
}


@dataclass(frozen=True)
class Steel:
    """A ratio, or else the model's bars, or else none."""

    member: Member
    cover_m: float
    ratio: float | None
    bars: Bars | None

    def layers(self, member: Member, points: Array, axis: int) -> Array:
        """(n,) local ratios, for a ratio of 1. A layer is spread from the face to as far behind the bars."""
        ways = np.outer([1, -1], member.axes[axis])
        depths = np.array([member.depths_behind(points, np.tile(way, (len(points), 1))) for way in ways])
        layer_m = np.clip(depths.sum(axis=0), 1e-6, 2 * self.cover_m + USUAL_BAR_M)
        return depths.sum(axis=0) / layer_m * (depths <= layer_m).sum(axis=0)

    def of_ratio(self, cut: Cut, ratio: float) -> Array:
        ratios, parts = np.zeros(len(cut.samples)), self.member.parts_at(cut.samples)
        for part in np.unique(parts):
            member, points = self.member.each_alone[part], cut.samples[own := parts == part]
            cosines = cut.normals[cut.sample_of[own]] @ member.axes.T
            for axis, share in LAYERS[member.kind].items():
                ratios[own] += ratio * share * self.layers(member, points, axis) * (1 - cosines[:, axis] ** 2) ** 2
            if member.kind == "beam":
                ratios[own] += LINKS / 2 * self.layers(member, points, ACROSS) * cosines[:, UP] ** 4
        return ratios

    def of_bars(self, cut: Cut, bars: Bars) -> Array:
        heights = cut.sheet.above(bars.ends.reshape(-1, 3)).reshape(-1, 2)
        crosses = (heights[:, 0] > 0) != (heights[:, 1] > 0)
        (starts, stops), heights = bars.ends[crosses].swapaxes(0, 1), heights[crosses]
        crossings = starts + (heights[:, :1] / (heights[:, :1] - heights[:, 1:])) * (stops - starts)
        places, tree = cut.sheet.local(crossings)[:, :2], KDTree(cut.sheet.local(cut.samples)[:, :2])
        sample_m2 = (cut.areas_m2 / np.bincount(cut.sample_of))[cut.sample_of]
        (distances, nearest), ratios = tree.query(places), np.zeros(len(cut.samples))
        cosines = np.abs(dot(unit(stops - starts), cut.normals[cut.sample_of[nearest]]))
        is_near = distances < np.maximum(BAR_REACH_M, np.sqrt(cut.areas_m2[cut.sample_of[nearest]]))
        around = tree.query_ball_point(places[is_near], np.maximum(BAR_REACH_M, 1.001 * distances[is_near]))
        for own, area_m2 in zip(around, (bars.areas_m2[crosses] * cosines**3)[is_near], strict=True):
            ratios[own] += area_m2 / sample_m2[own].sum()
        return ratios

    def ratios(self, cut: Cut) -> Array:
        """(s,) at its samples: the share of the crack's area that acts as steel square to it."""
        if self.ratio:
            return self.of_ratio(cut, self.ratio)
        return self.of_bars(cut, self.bars) if self.bars else np.zeros(len(cut.samples))

    def stiffness(self, ratios: Array, gaps_m: Array, concrete_modulus: Array) -> Array:
        """(s,) stresses for each metre of opening, from (s, 2) distances to the next cracks.

        A bar stretches over half the way to the next crack on each side, and at most over the largest spacing
        of EN 1992-1-1, equation 7.11, in bending. The concrete's own stretch is in the model already.
        """
        spacing_m = 3.4 * self.cover_m + 0.17 * USUAL_BAR_M / np.maximum(ratios, 1e-9)
        length_m = np.minimum(gaps_m, spacing_m[:, None]).mean(axis=1)
        free_share = np.maximum(1 - ratios * MODULUS / concrete_modulus, LEAST_FREE_SHARE)
        return ratios * MODULUS / (MEAN_STRAIN * free_share * length_m)


def gaps_round(cut: Cut, sheets: Sequence[Sheet], depth_m: float) -> Array:
    """(c, 2) distances to the next crack that runs beside it, on either side. Infinite where there is none."""
    gaps_m, middles = np.full((len(cut.cells), 2), np.inf), cut.sheet.lifted(cut.places)
    for other in sheets:
        if other is not cut.sheet and abs(cosine := other.axes[2] @ cut.sheet.axes[2]) > PARALLEL_COSINE:
            rows = np.flatnonzero(other.holds(other.local(middles)[:, :2], depth_m))
            heights = other.above(middles[rows]) / cosine
            sides = (heights > 0).astype(int)
            gaps_m[rows, sides] = np.minimum(gaps_m[rows, sides], np.maximum(np.abs(heights), BAR_REACH_M))
    return gaps_m
