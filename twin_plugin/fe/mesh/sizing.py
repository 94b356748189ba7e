"""How large the elements are: finest where a crack ends inside the member, fine on it, and coarse far from it."""

import math
from collections.abc import Sequence

import numpy as np
import shapely

from schemas.arrays import Array
from schemas.errors import InputError
from twin_plugin.fe.cracking.sheets import Sheet, outcrops_of
from twin_plugin.fe.mesh.meshing import Sizes
from twin_plugin.fe.solid.member import Member

PLAIN_TRIANGLES, ALONG_MEMBER = 1000, 10
FINEST_SHARE = 1 / 60  # of the distance through the member
ON_SHEET, ON_SHEET_SHARE = 4.0, 1 / 7  # times the size at a front, or that share of the distance through
# The elements that the cracks may take, so that the solver needs minutes. Shallow cracks may take more.
USUAL_ELEMENTS, MORE_ELEMENTS, MOST_ELEMENTS = 12_000, 100_000, 2_000_000
FOR_EACH_STEP, FOR_EACH_SQUARE = 70, 12  # elements, along a front and on a sheet, as measured
SHALLOW_SIZE = 1.5  # depths. With larger elements, none is cut halfway
MEASURING_STEP_M = 0.02
LEAST_ERROR = 0.06  # what is left with the finest meshes


def front_of(member: Member, sheet: Sheet, depth_m: float, step_m: float) -> Array:
    """(n, 3) points a step apart, along the part of its rim that is in the concrete."""
    rim = sheet.outline(depth_m).boundary
    places = shapely.get_coordinates(shapely.line_interpolate_point(rim, np.arange(0, rim.length, step_m)))
    return member.within(sheet.lifted(places))


def surface_of(member: Member, sheet: Sheet, depth_m: float, step_m: float) -> Array:
    places = sheet.grid(depth_m, step_m)
    return member.within(sheet.lifted(places[sheet.holds(places, depth_m)]))


def sizes_for(member: Member, sheets: Sequence[Sheet], depths_m: Sequence[float], refine: float) -> tuple[Sizes, float]:
    """Also the size at the fronts. One mesh serves all the depths, so that they can be compared."""
    area_m2, step_m, deepest_m = member.surface.area, MEASURING_STEP_M, max(depths_m)
    largest_m = min(1.5 * member.thickness_m, member.sides_m.max() / ALONG_MEMBER)
    largest_m = max(largest_m, math.sqrt(area_m2 / PLAIN_TRIANGLES))
    fronts_m = step_m * sum(len(front_of(member, sheet, depth, step_m)) for sheet in sheets for depth in depths_m)
    sheets_m2 = sum(sheet.outline(deepest_m, 0).area for sheet in sheets)
    through = [outcrop.through_m for outcrop in outcrops_of(sheets)]
    through_m = float(np.median(np.concatenate(through))) if through else math.inf

    def on_sheet(front_m: float) -> float:
        return min(largest_m, max(front_m, min(ON_SHEET * front_m, ON_SHEET_SHARE * through_m)))

    def count(front_m: float) -> float:
        return FOR_EACH_STEP * fronts_m / front_m + FOR_EACH_SQUARE * sheets_m2 / on_sheet(front_m) ** 2

    front_m = min(largest_m, FINEST_SHARE * through_m)
    while front_m < largest_m and count(front_m) > (
        USUAL_ELEMENTS if front_m < SHALLOW_SIZE * min(depths_m) else MORE_ELEMENTS
    ):
        front_m *= 1.03
    plain = max(
        6 * member.thickness_m * area_m2 / 2 / (largest_m / refine) ** 3, 3 * area_m2 / (largest_m / refine) ** 2
    )
    if (expected := plain + count(front_m) * refine**2) > MOST_ELEMENTS:
        raise InputError(
            f"{member.name} would get about {expected:,.0f} elements, and the limit is {MOST_ELEMENTS:,}. "
            "Give a smaller --refine, or fewer elements of the model."
        )
    front_m, sheet_m, local = front_m / refine, on_sheet(front_m) / refine, [np.empty((0, 4))]
    for sheet in sheets:
        sized = [(front_of(member, sheet, depth_m, front_m / 2), front_m) for depth_m in depths_m]
        sized.append((surface_of(member, sheet, deepest_m, sheet_m / 2), sheet_m))
        if min(depths_m) < 2 * front_m:  # the mesher would leave the face coarse, just above the front
            sized += [(outcrop.stroke.points, front_m) for outcrop in sheet.outcrops]
        local += [np.pad(points, ((0, 0), (0, 1)), constant_values=size_m) for points, size_m in sized]
    return Sizes(largest_m / refine, np.vstack(local), int(expected)), front_m


def mesh_error(sheets: Sequence[Sheet], depth_m: float, front_m: float) -> float:
    """As a share of the added compliance. A front may be off by a part of an element, which the ligament magnifies."""
    outcrops = outcrops_of(sheets)
    depths = np.concatenate([np.minimum(depth_m, outcrop.reach_m) for outcrop in outcrops])
    left = np.concatenate([outcrop.through_m for outcrop in outcrops]) - depths
    lengths = [sum(outcrop.stroke.length_m for outcrop in sheet.outcrops) / 2 for sheet in sheets]
    size_m = min(
        np.median(np.where(left > front_m, np.minimum(depths, left), depths)), np.average(lengths, weights=lengths)
    )
    return round(float(np.clip(front_m / size_m, LEAST_ERROR, 1)), 2)
