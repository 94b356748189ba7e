"""Which of today's cracks are which of the earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial import KDTree

from schemas.arrays import Array, dot, groups_of
from schemas.components import component_labels
from twin_plugin.cracks.lines import Measured, joined
from twin_plugin.cracks.patterns import headings

SAME_LINE_PX = 7.0  # in the coarser flight. The points of a line are about five apart
PARALLEL_COSINE = np.cos(np.radians(45))
SHARED_SHARE, SHARED_PX = 0.3, 100  # two cracks are one if they run together for this much of the shorter, or this far


@dataclass(frozen=True)
class Points:
    """The lines of many cracks, end to end."""

    crack: Array
    points: Array
    along: Array
    shares: Array
    width: Array
    width_below: Array
    pixel: Array

    @classmethod
    def of(cls, cracks: Sequence[Measured]) -> "Points":
        lines = [line for crack in cracks for line in crack.lines]
        owner = np.repeat(np.arange(len(cracks)), [sum(len(line.points) for line in own.lines) for own in cracks])
        arrays = (joined(lines, name) for name in ("shares", "width", "width_below", "pixel"))
        return cls(owner, joined(lines, "points"), np.vstack([headings(crack) for crack in cracks]), *arrays)

    def partners(self, others: "Points", error: float) -> tuple[Array, Array]:
        """For each point the nearest of the others, and whether that is the same place."""
        distance, nearest = KDTree(others.points).query(self.points)
        reach = SAME_LINE_PX * np.maximum(self.pixel, others.pixel[nearest]) + error
        return nearest, distance < reach + np.nan_to_num(np.fmax(self.width, others.width[nearest])) / 2


def families(earlier: Sequence[Measured], later: Sequence[Measured], error: float) -> list[tuple[Array, Array]]:
    """The indices of the earlier and the later cracks that are one. Either may be empty, or several."""
    edges = np.zeros((0, 2), int)
    if earlier and later:
        before, now = Points.of(earlier), Points.of(later)
        nearest, same = now.partners(before, error)
        same &= np.abs(dot(now.along, before.along[nearest])) > PARALLEL_COSINE
        shared = coo_array(
            (now.shares[same], (before.crack[nearest[same]], now.crack[same])), (len(earlier), len(later))
        )
        shared.sum_duplicates()
        old, new = shared.coords
        shorter = np.minimum(np.bincount(before.crack, before.shares)[old], np.bincount(now.crack, now.shares)[new])
        enough = shared.data >= np.minimum(SHARED_SHARE * shorter, SHARED_PX * np.median(now.pixel) + 4 * error)
        edges = np.column_stack([old, len(earlier) + new])[enough]
    groups = groups_of(component_labels(len(earlier) + len(later), edges)) if earlier or later else []
    return [(group[group < len(earlier)], group[group >= len(earlier)] - len(earlier)) for group in groups]
