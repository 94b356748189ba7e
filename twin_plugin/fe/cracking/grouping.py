"""Which strokes are the outcrop of one surface: those that meet end to end, and those that face each other."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from schemas.arrays import Array
from twin_plugin.fe.cracking.strokes import SAME_FACE_COSINE, Stroke
from twin_plugin.fe.solid.member import Member

MEETING_M, ROUND_CORNER_M = 0.06, 0.15  # photos lose a crack near an edge
BESIDE_COSINE = 0.5
LEANING = 0.3  # how far a crack may shift on its way through, as a share of the thickness
OVERLAP_SHARE = 0.5
# A crack mostly stands square to its face, but a shear crack meets the soffit at 45 degrees or less.
SQUARE_WEIGHT, CHORD_SINE, SQUARE_SINE = 0.2, np.sin(np.radians(25)), np.sin(np.radians(75))
STEP_M, STEP_SINE = 0.08, np.sin(np.radians(65))


def plane_normal(strokes: Sequence[Stroke]) -> Array:
    directions = np.array([(stroke.chord, SQUARE_WEIGHT**0.5 * stroke.normal) for stroke in strokes])
    lengths = [stroke.length_m for stroke in strokes]
    return np.linalg.eigh(np.einsum("s,ski,skj->ij", lengths, directions, directions))[1][:, 0]


def side_by_side(first: Stroke, second: Stroke) -> bool:
    """On one face, and not one after the other."""
    own, other = (np.sort(stroke.points[[0, -1]] @ first.chord) for stroke in (first, second))
    shared_m = min(own[1], other[1]) - max(own[0], other[0])
    return (
        first.normal @ second.normal > SAME_FACE_COSINE
        and shared_m > min(MEETING_M, first.length_m, second.length_m) / 2
    )


def lies_in(stroke: Stroke, normal: Array) -> bool:
    """A short stroke may step aside."""
    is_step = abs(stroke.chord @ normal) < min(STEP_SINE, STEP_M / stroke.length_m)
    return bool((is_step or abs(stroke.chord @ normal) < CHORD_SINE) and abs(stroke.normal @ normal) < SQUARE_SINE)


def is_one_surface(first: Sequence[Stroke], second: Sequence[Stroke]) -> bool:
    normal = plane_normal(both := [*first, *second])
    is_flat = all(lies_in(stroke, normal) for stroke in both)
    return is_flat and not any(side_by_side(own, other) for own in first for other in second)


def links(member: Member, strokes: Sequence[Stroke]) -> Iterator[tuple[float, int, int]]:
    """Pairs that may belong together, each after its doubt: under 1 for ends that meet, and over 1 for the others."""
    ends = np.vstack([stroke.points[[0, -1]] for stroke in strokes])
    for pair in KDTree(ends).query_pairs(ROUND_CORNER_M):
        (first, second), gap_m = (end // 2 for end in pair), float(np.linalg.norm(ends[pair[0]] - ends[pair[1]]))
        if abs(strokes[first].normal @ strokes[second].normal) < SAME_FACE_COSINE:
            yield gap_m, first, second
        elif gap_m < MEETING_M:
            yield 1 - abs(strokes[first].chord @ strokes[second].chord), first, second
    normals, trees = np.array([stroke.normal for stroke in strokes]), [KDTree(stroke.points) for stroke in strokes]
    depths = [member.depths_behind(stroke.points, -stroke.normals) for stroke in strokes]
    is_opposite = normals @ normals.T < -SAME_FACE_COSINE
    for pair in (pair for pair in combinations(range(len(strokes)), 2) if is_opposite[pair]):
        first, second = sorted(pair, key=lambda number: len(depths[number]))
        behind = strokes[first].points - depths[first][:, None] * strokes[first].normals
        shifts = trees[second].query(behind)[0] / np.maximum(depths[first], MEETING_M)
        if (shift := float(np.quantile(shifts, OVERLAP_SHARE))) < LEANING:
            yield 1 + shift, first, second


def grouped(member: Member, strokes: Sequence[Stroke]) -> list[list[Stroke]]:
    group_of = [[stroke] for stroke in strokes]
    for _, first, second in sorted(links(member, strokes)) if strokes else ():
        own, other = group_of[first], group_of[second]
        if own is not other and is_one_surface(own, other):
            own += other
            group_of = [own if group is other else group for group in group_of]
    return list({id(group): group for group in group_of}.values())


def with_company(groups: Sequence[list[Stroke]]) -> list[list[Stroke]]:
    """Each group's strokes, and those of the groups that run close beside it, as twigs and overlapping cracks do."""
    trees = [KDTree(np.vstack([stroke.points for stroke in group])) for group in groups]
    normals, company = [*map(plane_normal, groups)], [list(group) for group in groups]
    for first, second in combinations(range(len(groups)), 2):
        if abs(normals[first] @ normals[second]) > BESIDE_COSINE and trees[first].count_neighbors(
            trees[second], MEETING_M
        ):
            company[first] += groups[second]
            company[second] += groups[first]
    return company
