"""Between coordinate reference systems. x is always easting or longitude."""

import numpy as np
from pyproj import CRS, Transformer

from schemas.arrays import Array

WGS84 = "EPSG:4326"


def reproject(points: Array, source: str, target: str) -> Array:
    """(n, 3) points in another CRS. Heights stay as they are: photos do not say which datum theirs has."""
    transformer = Transformer.from_crs(CRS(source).to_2d(), CRS(target).to_2d(), always_xy=True)
    return np.column_stack([*transformer.transform(points[:, 0].tolist(), points[:, 1].tolist()), points[:, 2]])


def utm_zone(longitude_deg: float, latitude_deg: float) -> str:
    return f"EPSG:{(32601 if latitude_deg >= 0 else 32701) + int((longitude_deg + 180) // 6) % 60}"


def unit_m(crs: str) -> float:
    """The length of the unit of eastings and northings. One for degrees, whose heights are in metres."""
    system = CRS(crs)
    return system.axis_info[0].unit_conversion_factor if system.is_projected else 1.0
