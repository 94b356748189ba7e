"""The spacing of the cracks beside those that were rejected, repaired, merged or drawn. Some grades depend on it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array
from schemas.inspection import Crack, Inspection
from twin_plugin.change.earlier import measured_of
from twin_plugin.cracks.lines import Measured
from twin_plugin.cracks.patterns import SPACING_REACH_M, spacings_m
from twin_plugin.recording import to_scale

Shape = tuple[str, ...]  # equal for cracks with the same lines


def shape_of(crack: Crack) -> Shape:
    return crack.ifc_guid, *crack.merged_ids


@dataclass(frozen=True)
class Neighbours:
    """It remembers each spacing with the cracks round it, so that a decision costs only what it changes."""

    balls: dict[Shape, Array] = field(default_factory=dict)
    lines: dict[Shape, Measured] = field(default_factory=dict)
    spacings: dict[tuple[Shape, ...], float | None] = field(default_factory=dict)

    def ball_of(self, crack: Crack) -> Array:
        """Its middle, and its reach from there."""
        if (shape := shape_of(crack)) not in self.balls:
            points_m = crack.points_m
            middle_m = points_m.mean(axis=0)
            self.balls[shape] = np.r_[middle_m, np.linalg.norm(points_m - middle_m, axis=1).max()]
        return self.balls[shape]

    def near(self, these: Sequence[Crack], among: Sequence[Crack]) -> list[Array]:
        """For each of these, the indices of the others that may come within reach of it."""
        own, others = (np.array([self.ball_of(crack) for crack in group]) for group in (these, among))
        found = KDTree(others[:, :3]).query_ball_point(own[:, :3], own[:, 3] + others[:, 3].max() + SPACING_REACH_M)
        return [
            index[np.linalg.norm(others[index, :3] - ball[:3], axis=1) < others[index, 3] + ball[3] + SPACING_REACH_M]
            for ball, index in zip(own, (np.array(indices, int) for indices in found), strict=True)
        ]

    def respaced(self, marks: Sequence[Crack], found: Inspection) -> Iterator[Crack]:
        """Those whose spacing is no longer as it was found."""
        before, cracks = {shape_of(c) for c in found.cracks if c.was_there}, [m for m in marks if m.kind == "crack"]
        changed, standing = [c for c in cracks if c.stands != (shape_of(c) in before)], [c for c in cracks if c.stands]
        if not changed or not standing or found.frame.kind == "unscaled":
            return
        touched = [
            index
            for index in np.unique(np.concatenate(self.near(changed, standing)))
            if standing[index].direction != "map"
        ]
        shapes, around = (
            [*map(shape_of, standing)],
            self.near([standing[i] for i in touched], standing) if touched else [],
        )
        keys = {own: (shapes[own], *(shapes[i] for i in others)) for own, others in zip(touched, around, strict=True)}
        if wanted := [others for own, others in zip(touched, around, strict=True) if keys[own] not in self.spacings]:
            needed = np.unique(np.concatenate(wanted)).tolist()
            self.lines.update(
                {shapes[i]: measured_of(standing[i], found) for i in needed if shapes[i] not in self.lines}
            )
            for own, spacing_m in zip(needed, spacings_m([self.lines[shapes[i]] for i in needed]), strict=True):
                if own in keys:
                    self.spacings.setdefault(keys[own], to_scale(spacing_m, found.frame))
        yield from (
            standing[own].but(spacing_m=self.spacings[key])
            for own, key in keys.items()
            if standing[own].spacing_m != self.spacings[key]
        )
