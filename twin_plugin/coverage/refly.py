"""The places to photograph again, each with where the camera should stand."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from reconstruction.raycasting import Raycaster
from schemas.arrays import Array, cells_of, groups_of, unit
from schemas.assessment import Place
from schemas.inspection import Crack
from twin_plugin.coverage.mapping import facings
from twin_plugin.coverage.patches import Patches
from twin_plugin.coverage.standpoints import is_clear, lines_of_sight
from twin_plugin.model.hosts import REACH_M

MARGIN = 0.8  # of the distance that would just do
COARSER_THAN_USUAL = 2.0  # with no width to aim at, a place is too coarse at this many times the flight's own
PLACE_M, PLACE_DISTANCES, PLACE_PX = 4.0, 1.5, 800  # the least side of the area that one place stands for
SMALLEST_PX, FEWEST_PATCHES = 200, 4
BOUND_PX = 1.5  # a crack is measured well when its present bound would span this


@dataclass(frozen=True)
class Usual:
    """What the flight achieved on most of the surface."""

    pixel_m: float
    finest_m: float
    focal_px: float


@dataclass(frozen=True)
class Want:
    reason: Literal["not_seen", "too_coarse", "too_fine_to_measure"]
    point: Array
    normal: Array
    pixel_m: float
    element_guid: str | None
    area_m2: float | None = None
    crack: str | None = None


def lacks_width(crack: Crack) -> bool:
    """For most of its length."""
    return crack.max_width_mm is None or float(np.mean([w is None for b in crack.branches for w in b.width_mm])) > 0.5


def cut_evenly(points: Array, element: Array, side_m: float) -> Array:
    """(n,) numbers of the equal boxes, no longer than that, into which the points of each element fall."""
    boxes = np.zeros(len(points), int)
    for own in groups_of(element):
        extent_m = np.ptp(points[own], axis=0) + 1e-6
        boxes[own] = cells_of((points[own] - points[own].min(axis=0)) / extent_m * np.ceil(extent_m / side_m), 1)
    return boxes


def wanted_cracks(cracks: Sequence[Crack], origin_m: Array, usual: Usual) -> Iterator[Want]:
    for crack in (crack for crack in cracks if crack.is_found and lacks_width(crack)):
        branch = max(crack.branches, key=lambda own: own.width_mm.count(None))
        point, normal = (
            branch.points_m[len(branch.points_m) // 2] - origin_m,
            unit(np.mean(branch.normals or (), axis=0)),
        )
        pixel_m = min(usual.pixel_m, (branch.width_below_mm or np.inf) / 1000 / BOUND_PX)
        yield Want("too_fine_to_measure", point, normal, pixel_m, next(iter(crack.host_guids), None), crack=crack.id)


def wanted_areas(patches: Patches, aims_m: Array, guids: Sequence[str], usual: Usual) -> Iterator[Want]:
    """`aims_m` holds the width that each patch should show, or NaN."""
    sight, aimed = patches.sight, np.isfinite(aims_m)
    lacking = np.flatnonzero(sight.finest > np.where(aimed, aims_m, COARSER_THAN_USUAL * usual.finest_m))
    points, normals, seen = patches.points[lacking], patches.normals[lacking], sight.seen[lacking]
    px_per_width = np.full(len(lacking), usual.pixel_m / usual.finest_m)
    px_per_width[seen] = sight.pixel[lacking[seen]] / sight.finest[lacking[seen]]
    pixel_m = np.where(aimed, MARGIN * aims_m, usual.finest_m)[lacking] * px_per_width
    distance_m = usual.focal_px * float(np.median(pixel_m)) if len(lacking) else 0
    side_m = max(PLACE_M, PLACE_DISTANCES * distance_m, PLACE_PX * usual.pixel_m)
    boxes = cut_evenly(points, patches.element[lacking], side_m)
    for group in groups_of(boxes, facings(normals), seen, patches.element[lacking]):
        area_m2, element = float(patches.areas[lacking[group]].sum()), patches.element[lacking[group[0]]]
        if len(group) >= FEWEST_PATCHES and area_m2 > (SMALLEST_PX * usual.pixel_m) ** 2:
            middle = points[group[np.linalg.norm(points[group] - points[group].mean(axis=0), axis=1).argmin()]]
            yield Want(
                "too_coarse" if seen[group[0]] else "not_seen",
                middle,
                unit(normals[group].mean(axis=0)),
                float(np.quantile(pixel_m[group], 0.25)),
                guids[element] if element >= 0 else None,
                round(area_m2, 2),
            )


def places_of(
    wants: Sequence[Want], obstacles: Sequence[Raycaster], lowest_m: float, origin_m: Array, usual: Usual
) -> list[Place]:
    """No camera stands behind an obstacle or below `lowest_m`, and the places where one would have to come last."""
    if not wants:
        return []
    points, normals = np.array([want.point for want in wants]), np.array([want.normal for want in wants])
    distances_m = usual.focal_px * np.array([want.pixel_m for want in wants])

    def serves(index: Array, directions: Array) -> Array:
        clear = is_clear(obstacles, points[index] + REACH_M * directions, directions, distances_m[index])
        return clear & (points[index, 2] + distances_m[index] * directions[:, 2] > lowest_m)

    outwards, clear = lines_of_sight(normals, serves)
    rows = sorted(zip(wants, outwards, distances_m.tolist(), clear.tolist(), strict=True), key=lambda row: not row[3])
    return [
        Place(
            id=f"R-{number:04d}",
            reason=want.reason,
            element_guid=want.element_guid,
            crack=want.crack,
            area_m2=want.area_m2,
            target_m=(want.point + origin_m).round(3).tolist(),
            camera_m=(want.point + origin_m + distance_m * outward).round(3).tolist(),
            direction=(0.0 - outward.round(3)).tolist(),
            distance_m=round(distance_m, 2),
            is_clear=is_free,
        )
        for number, (want, outward, distance_m, is_free) in enumerate(rows, start=1)
    ]
