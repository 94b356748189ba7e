"""The record's cracks on a member's faces, cut into strokes that each keep to one face and one heading."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array, dot, unit
from schemas.inspection import Branch, Crack
from schemas.polylines import arc_lengths, length_of, resampled, smoothed, tangents
from twin_plugin.fe.solid.member import Member

STEP_M, SMOOTHING_STEPS = 0.008, 3.0  # the wandering round the aggregate is finer than any element
OFF_FACE_M = 0.03  # beyond the offset that the record states
FACING_COSINE, SAME_FACE_COSINE, ONE_HEADING_COSINE = np.cos(np.radians([60, 30, 55]))
SHORTEST_M = 0.015
# Photos lose a crack on a chamfer. So near an edge or another crack, it is taken to run on.
NEAR_M, NEAR_SHARE = 0.03, 0.15
UNDER_FACE_M = 0.003
UNKNOWN_WIDTH_MM = 1.0  # wide enough to carry nothing


@dataclass(frozen=True, eq=False)
class Stroke:
    crack: str
    points: Array  # (n, 3)
    normals: Array  # (n, 3) out of the member
    widths_m: Array  # (n,)
    runs_on: tuple[bool, bool] = (False, False)  # at each end: False for a tip

    @property
    def chord(self) -> Array:
        return unit(self.points[-1] - self.points[0])

    @property
    def normal(self) -> Array:
        return unit(self.normals.mean(axis=0))

    @property
    def length_m(self) -> float:
        return length_of(self.points)

    def part(self, own: slice) -> "Stroke":
        return Stroke(self.crack, self.points[own], self.normals[own], self.widths_m[own])


def widths_mm(crack: Crack, branch: Branch) -> Array:
    """(n,) as measured, or else the least that bounds it. A gauge reading sets the scale."""
    widths = np.array(branch.width_mm, float)
    by_photos_mm = crack.review.photo_width_mm if crack.is_gauged else crack.max_width_mm
    if crack.is_gauged and not by_photos_mm:
        return np.full(len(widths), crack.max_width_mm)
    bounds = [mm for mm in (branch.width_below_mm, crack.width_below_mm, by_photos_mm) if mm is not None]
    widths = np.nan_to_num(widths, nan=min(bounds, default=UNKNOWN_WIDTH_MM))
    return widths * crack.max_width_mm / by_photos_mm if crack.max_width_mm and by_photos_mm else widths


def on_faces(member: Member, crack: Crack, branch: Branch) -> Iterator[Stroke]:
    """The stretches of a branch that lie on one face each."""
    given = np.array(branch.points_m) - member.origin_m
    points = resampled(given, STEP_M)
    along, given_along = np.linspace(0, length_of(given), len(points)), arc_lengths(given)
    if branch.normals:
        normals = np.array(branch.normals)[np.interp(along, given_along, np.arange(len(given))).round().astype(int)]
    else:
        normals = member.caster.nearest(points).normals
    slack_m = (
        OFF_FACE_M + member.stray_m + max(abs(m or 0) for m in (crack.host_offset_m, *(branch.host_offset_m or ())))
    )
    hits = member.caster.cast(points + slack_m * normals, -normals)
    is_on = (hits.distance < 2 * slack_m) & (dot(hits.normals, normals) > FACING_COSINE)
    widths_m = np.interp(along, given_along, widths_mm(crack, branch)) / 1000
    whole, start = Stroke(crack.id, hits.points, hits.normals.astype(float), widths_m), 0
    for stop in range(1, len(points) + 1):
        goes_on = stop < len(points) and is_on[start] and is_on[stop]
        if not (goes_on and hits.normals[start] @ hits.normals[stop] > SAME_FACE_COSINE):
            if stop - start > 1:
                yield whole.part(slice(start, stop))
            start = stop


def by_heading(stroke: Stroke) -> list[Stroke]:
    if stroke.length_m < SHORTEST_M:
        return []
    if len(stroke.points) < 4 or (tangents(stroke.points) @ stroke.chord).min() > ONE_HEADING_COSINE:
        return [stroke]
    arms = stroke.points[1:-1] - stroke.points[0]
    bend = 1 + int(np.linalg.norm(arms - np.outer(arms @ stroke.chord, stroke.chord), axis=1).argmax())
    return by_heading(stroke.part(slice(bend + 1))) + by_heading(stroke.part(slice(bend, None)))


def with_ends(member: Member, strokes: Sequence[Stroke]) -> Iterator[Stroke]:
    tree = KDTree(np.vstack([stroke.points for stroke in strokes]))
    owners = np.repeat(np.arange(len(strokes)), [len(stroke.points) for stroke in strokes])
    for number, stroke in enumerate(strokes):
        ends, onwards, points = stroke.points[[0, -1]], np.outer([-1, 1], stroke.chord), stroke.points.copy()
        gaps_m = member.depths_behind(ends - UNDER_FACE_M * (stroke.normals[[0, -1]] + 2 * onwards), onwards)
        gaps_m = np.maximum(gaps_m - 2 * UNDER_FACE_M, 0)
        at_edge = gaps_m < max(min(NEAR_M, NEAR_SHARE * stroke.length_m), STEP_M)
        points[[0, -1]] += (at_edge * gaps_m)[:, None] * onwards
        first, last = at_edge | [(owners[near] != number).any() for near in tree.query_ball_point(ends, NEAR_M)]
        yield replace(stroke, points=points, runs_on=(bool(first), bool(last)))


def strokes_on(member: Member, cracks: Sequence[Crack]) -> list[Stroke]:
    stretches = [
        stretch for crack in cracks for branch in crack.branches for stretch in on_faces(member, crack, branch)
    ]
    strokes = [
        stroke
        for stretch in stretches
        for stroke in by_heading(replace(stretch, points=smoothed(stretch.points, SMOOTHING_STEPS)))
    ]
    return list(with_ends(member, strokes)) if strokes else []
