"""A crack's surface inside the member: heights over a plane, within an outline that depends on the depth."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import shapely

from schemas.arrays import Array, dot, unit
from twin_plugin.fe.cracking.grouping import plane_normal
from twin_plugin.fe.cracking.strokes import SAME_FACE_COSINE, Stroke
from twin_plugin.fe.solid.member import Member

OVERHANG_M = 0.04  # an outline reaches this far into the air, so that no sliver of concrete is left at a face
PAST_END = 10.0  # a stroke says little about the surface beside its ends
# A stroke round the corner that is shorter than this share of the way through may be only where the photos end.
STUB_SHARE, LONE_STUB_SHARE = 0.15, 0.3
SEAM_M, OFF_EDGE_M = 1e-6, 0.002


@dataclass(frozen=True, eq=False)
class Outcrop:
    """A stroke in the coordinates of its sheet."""

    stroke: Stroke
    places: Array  # (n, 2)
    heights: Array  # (n,)
    inwards: Array  # (n, 2) unit
    steepness: Array  # (n,) the depth that is gained for each metre inwards
    through_m: Array  # (n,) inwards, to the far face
    reach_m: Array  # (n,) inwards, as far as the crack can go

    @cached_property
    def onwards(self) -> Array:
        sideways = unit(self.inwards.mean(axis=0)) @ [(0, 1), (-1, 0)]
        return sideways * np.sign((self.places[-1] - self.places[0]) @ sideways)

    def stops_short(self, depth_m: float) -> bool:
        """Whether the strokes round the corner end it before that depth."""
        return bool(np.median(np.minimum(depth_m / self.steepness, self.through_m) - self.reach_m) > OVERHANG_M)

    def seen_from(self, places: Array) -> Array:
        """(3, n): its weight at those places, and the height and the width that it would give them."""
        own, at = np.maximum.accumulate(self.places @ self.onwards), places @ self.onwards
        columns = (*self.places.T, self.heights, self.stroke.widths_m)
        x, y, heights, widths = (np.interp(at, own, column) for column in columns)
        distances = np.hypot(places[:, 0] - x, places[:, 1] - y) + PAST_END * np.abs(at - at.clip(own[0], own[-1]))
        return np.array([(distances + 1e-4) ** -2, heights, widths])

    def outline(self, depth_m: float, overhang_m: float) -> shapely.Geometry:
        lengths = np.minimum(depth_m / self.steepness, self.reach_m)
        lengths = lengths + overhang_m * (lengths > self.through_m - overhang_m / 10)
        rulings = self.places[:, None] + np.stack([-overhang_m * self.inwards, lengths[:, None] * self.inwards], axis=1)
        rulings[[0, -1]] += (overhang_m * np.array([-1, 1]) * self.stroke.runs_on)[:, None, None] * self.onwards
        strips = shapely.convex_hull(shapely.multipoints(np.concatenate([rulings[:-1], rulings[1:]], axis=1)))
        return shapely.union_all(strips)


@dataclass(frozen=True, eq=False)
class Sheet:
    origin: Array  # (3,)
    axes: Array  # (3, 3) rows: two in the plane, then its normal
    outcrops: list[Outcrop]

    def local(self, points: Array) -> Array:
        return (points - self.origin) @ self.axes.T

    def at(self, places: Array) -> tuple[Array, Array, Array]:
        """(n,) heights, widths and nearest outcrops. Each outcrop holds at its own face, and they blend between."""
        weights, heights, widths = np.stack([outcrop.seen_from(places) for outcrop in self.outcrops], axis=1)
        weights /= weights.sum(axis=0)
        return (weights * heights).sum(axis=0), (weights * widths).sum(axis=0), weights.argmax(axis=0)

    def lifted(self, places: Array) -> Array:
        return self.origin + np.column_stack([places, self.at(places)[0]]) @ self.axes

    def above(self, points: Array) -> Array:
        """(n,) signed heights over the surface, or over its continuation."""
        local = self.local(points)
        return local[:, 2] - self.at(local[:, :2])[0]

    def normals(self, places: Array, steps: Array) -> Array:
        """(n, 3), over (n,) distances to either side."""
        shifts = steps[None, :, None] * np.eye(2)[:, None]
        slopes = [(self.at(places + shift)[0] - self.at(places - shift)[0]) / (2 * steps) for shift in shifts]
        return unit(np.column_stack([-slopes[0], -slopes[1], np.ones(len(places))])) @ self.axes

    @cached_property
    def outlines(self) -> dict[tuple[float, float], shapely.Geometry]:
        return {}

    def outline(self, depth_m: float, overhang_m: float = OVERHANG_M) -> shapely.Geometry:
        """An infinite depth is right through."""
        if (key := (depth_m, overhang_m)) not in self.outlines:
            whole = shapely.union_all([outcrop.outline(*key) for outcrop in self.outcrops])
            self.outlines[key] = whole.buffer(SEAM_M, join_style="bevel").simplify(SEAM_M)
        return self.outlines[key]

    def holds(self, places: Array, depth_m: float) -> Array:
        return shapely.contains_xy(self.outline(depth_m), *places.T)

    def grid(self, depth_m: float, step_m: float) -> Array:
        """(n, 2) places at most a step apart, all over its bounds."""
        low, high = np.reshape(self.outline(depth_m).bounds, (2, 2))
        counts = np.ceil((high - low) / step_m).astype(int)
        return low + (np.indices(counts).reshape(2, -1).T + 0.5) * (high - low) / counts


def reach_of(stroke: Stroke, inwards: Array, through_m: Array, company: Sequence[Stroke], thinnest: Stroke) -> Array:
    """(n,) Strokes round both corners show where a crack ends. One does too, but not through the member's thickness."""
    beside = [other for other in company if abs(other.normal @ stroke.normal) < SAME_FACE_COSINE]
    is_flanked = any(first.normal @ second.normal < -SAME_FACE_COSINE for first in beside for second in beside)
    if not beside or (abs(stroke.normal @ thinnest.normal) > SAME_FACE_COSINE and not is_flanked):
        return through_m
    tips_m = (np.vstack([other.points for other in beside]) @ inwards.T).max(axis=0) - dot(stroke.points, inwards)
    least_m = min((STUB_SHARE if is_flanked else LONE_STUB_SHARE) * np.median(through_m), stroke.length_m)
    return tips_m.clip(0, through_m) if np.median(tips_m) > least_m else through_m


def off_edges(stroke: Stroke) -> Array:
    """Its points, a little nearer to its middle. A ray from an edge would run along a face."""
    return stroke.points + np.outer(np.linspace(OFF_EDGE_M, -OFF_EDGE_M, len(stroke.points)), stroke.chord)


def sheet_of(member: Member, strokes: Sequence[Stroke], company: Sequence[Stroke]) -> Sheet:
    normal, origin = plane_normal(strokes), np.vstack([stroke.points for stroke in strokes]).mean(axis=0)
    first = unit(np.cross(normal, strokes[0].normal))
    axes = np.array([first, np.cross(normal, first), normal])
    inwards = [unit(np.outer(stroke.normals @ normal, normal) - stroke.normals) for stroke in strokes]
    through = [member.depths_behind(off_edges(stroke), own) for stroke, own in zip(strokes, inwards, strict=True)]
    ranks = [(round(float(np.median(own)), 2), -s.length_m) for s, own in zip(strokes, through, strict=True)]
    thinnest, outcrops = strokes[ranks.index(min(ranks))], []
    for stroke, own, through_m in zip(strokes, inwards, through, strict=True):
        local, steepness = (stroke.points - origin) @ axes.T, np.maximum(-dot(own, stroke.normals), 0.1)
        reach_m = reach_of(stroke, own, through_m, company, thinnest)
        outcrops.append(Outcrop(stroke, local[:, :2], local[:, 2], own @ axes[:2].T, steepness, through_m, reach_m))
    return Sheet(origin, axes, outcrops)


def outcrops_of(sheets: Sequence[Sheet]) -> list[Outcrop]:
    return [outcrop for sheet in sheets for outcrop in sheet.outcrops]
