"""For other programs: the mesh for ParaView, the table of weakened elements, and the cracks' surfaces."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import meshio
import numpy as np
import shapely
import trimesh

from schemas.arrays import Array
from twin_plugin.exporters.tables import Table
from twin_plugin.fe.cracking.band import Band
from twin_plugin.fe.cracking.sheets import Sheet
from twin_plugin.fe.solid.concrete import MPA

FACET_M, MOST_FACETS = 0.02, 20_000
COLUMNS = (
    *("element", "crack", "width_mm", "normal_x", "normal_y", "normal_z", "axis_x", "axis_y", "axis_z"),
    *("band_mm", "steel_ratio", "damage", "modulus_across_mpa", "tensile_strength_mpa", "weak_in_all_directions"),
)


def crack_numbers(band: Band) -> Array:
    """C-0012 is 12."""
    ids, rows = np.unique(band.cracks, return_inverse=True)
    return np.array([int("0" + "".join(filter(str.isdecimal, name))[-9:]) for name in ids], np.int32)[rows]


def write_vtu(path: Path, points: Array, cells: Sequence[Any], numbers: Array, band: Band, **moves: Array) -> None:
    """`cells` are meshio's blocks, and `moves` are (n, 3) fields."""
    fields = {"damage": 1 - band.stiffness, "width_mm": 1000 * band.widths_m, "crack_id": crack_numbers(band)}
    fields = {name: band.spread(values, len(numbers)) for name, values in fields.items()} | {"element": numbers}
    stops = np.cumsum([len(block) for block in cells])[:-1]
    by_block = {name: np.split(values, stops) for name, values in fields.items()}
    meshio.vtu.write(path, meshio.Mesh(points, list(cells), moves, by_block))


def weakened_table(band: Band, numbers: Array, moduli: Array) -> bytes:
    """The last two are for all cells."""
    across_mpa = band.stiffness * moduli[band.cells] / MPA
    figures = [1000 * band.widths_m, *band.normals.T, *band.axes.T, 1000 * band.thickness_m, band.steel]
    figures += [1 - band.stiffness, across_mpa, band.strengths / MPA]
    columns = (numbers[band.cells], band.cracks, *np.round(figures, 7) + 0.0, band.is_crossed)
    return Table(COLUMNS, [*map(list, zip(*(column.tolist() for column in columns), strict=True))]).csv()


def triangles_of(sheet: Sheet, depth_m: float) -> Array:
    """(m, 3, 3)"""
    outline = sheet.outline(depth_m, 0)
    step_m = max(FACET_M, np.sqrt(outline.envelope.area / MOST_FACETS))
    left, low, right, high = outline.bounds
    x, y = np.mgrid[left:right:step_m, low:high:step_m].reshape(2, -1)
    shapely.prepare(outline)
    facets = shapely.box(x, y, x + step_m, y + step_m)
    facets = facets[shapely.intersects(outline, facets)]
    on_rim = ~shapely.contains(outline, facets)
    facets[on_rim] = shapely.intersection(facets[on_rim], outline)
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(facets))
    return sheet.lifted(shapely.get_coordinates(triangles)).reshape(-1, 4, 3)[:, :3]


def surfaces_stl(sheets: Sequence[Sheet], depth_m: float) -> bytes:
    corners = np.concatenate([triangles_of(sheet, depth_m) for sheet in sheets])
    return trimesh.exchange.stl.export_stl(trimesh.Trimesh(**trimesh.triangles.to_kwargs(corners), process=False))
