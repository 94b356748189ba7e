"""Where a model lies on the map, by its map conversion. A site's latitude and longitude are never trusted."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import ifcopenshell.util.geolocation
import ifcopenshell.util.unit
import numpy as np
from pyproj import CRS
from pyproj.exceptions import CRSError
from scipy.spatial.transform import Rotation

from schemas.arrays import Array, affine
from schemas.frame import OnMap
from schemas.geodesy import reproject, unit_m
from twin_plugin.model.reading import IfcSource

LARGEST_EASTING_M = 6.2e7  # with a zone number in front. A larger figure is in a smaller unit


@dataclass(frozen=True)
class Georeference:
    crs: str
    map_from_model: Array  # (4, 4), both in metres, rigid
    grid_scale: float  # map metres for each true one

    @property
    def on_map(self) -> OnMap:
        across = np.array([self.grid_scale, self.grid_scale, 1])
        matrix = affine(across[:, None] * self.map_from_model[:3, :3], self.map_from_model[:3, 3])
        matrix[:2] /= unit_m(self.crs)
        return OnMap(crs=self.crs, matrix=matrix.tolist())

    def model_from(self, crs: str, near: Array) -> Array:
        """The rigid (4, 4) motion from a metric CRS to the model, exact at `near`. Lengths stay true ones."""
        here, east = reproject(np.array([near, near + np.array([100, 0, 0])]), crs, self.crs)
        step = east - here
        turn = Rotation.from_euler("z", np.arctan2(step[1], step[0])).as_matrix()
        here[:2] *= unit_m(self.crs)
        origin = self.map_from_model[:2, 3]
        here[:2] = origin + (here[:2] - origin) / self.grid_scale
        return np.linalg.inv(self.map_from_model) @ affine(turn, here - turn @ near)


def projected_crs(*names: str | None) -> CRS | None:
    for name in filter(None, names):
        with suppress(CRSError):
            if (crs := CRS.from_user_input(name)).is_projected:
                return crs
    return None


def stated_crs(source: IfcSource) -> dict[str, Any]:
    return ifcopenshell.util.geolocation.get_crs(source.parsed) or {}


def georeference_of(source: IfcSource) -> Georeference | None:
    """None without a map conversion to a CRS that is known."""
    model = source.parsed
    conversion = ifcopenshell.util.geolocation.get_helmert_transformation_parameters(model)
    stated = stated_crs(source)
    crs = projected_crs(stated.get("Name"), stated.get("Description"))
    if conversion is None or crs is None:
        return None
    project_m, name = ifcopenshell.util.unit.calculate_unit_scale(model), crs.to_2d().to_string()
    if hasattr(stated.get("MapUnit"), "is_a"):
        map_m = ifcopenshell.util.unit.get_unit_scale(stated["MapUnit"])
    else:  # the standard means the project's unit, but many programs mean the CRS's
        map_m = unit_m(name) if abs(conversion.e) * unit_m(name) < LARGEST_EASTING_M else project_m
    # Programs disagree on whether Scale holds the change of unit. Only what is left near one is the map's own.
    factor = conversion.scale * conversion.factor_x
    grid_scale = next((scale for scale in (factor * map_m / project_m, factor) if abs(scale - 1) < 0.01), 1.0)
    turn = Rotation.from_euler("z", np.arctan2(conversion.xao, conversion.xaa)).as_matrix()
    map_from_model = affine(turn, map_m * np.array([conversion.e, conversion.n, conversion.h]))
    if (world := ifcopenshell.util.geolocation.get_wcs(model)) is not None:
        map_from_model = map_from_model @ np.linalg.inv(affine(world[:3, :3], project_m * world[:3, 3]))
    return Georeference(name, map_from_model, grid_scale)
