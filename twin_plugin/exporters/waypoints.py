"""The places to photograph again as a pilot needs them: on the globe, with a compass heading."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pyproj import Geod

from schemas.arrays import Array, transformed
from schemas.assessment import Place
from schemas.frame import OnMap
from schemas.geodesy import WGS84, reproject


def on_globe(on_map: OnMap, points_m: Array) -> Array:
    """From the record's (n, 3) points to longitude, latitude and height."""
    return reproject(transformed(np.array(on_map.matrix), points_m), on_map.crs, WGS84)


@dataclass(frozen=True)
class Waypoint:
    camera: tuple[float, float, float]
    target: tuple[float, float, float]
    heading_deg: float


def waypoints_of(places: Sequence[Place], on_map: OnMap) -> list[Waypoint]:
    def rounded(longitude: float, latitude: float, height_m: float) -> tuple[float, float, float]:
        return round(longitude, 8), round(latitude, 8), round(height_m, 2)

    if not places:
        return []
    cameras, targets = (
        on_globe(on_map, np.array([getattr(p, end) for p in places])).tolist() for end in ("camera_m", "target_m")
    )
    earth = Geod(ellps="WGS84")
    return [
        Waypoint(rounded(*camera), rounded(*target), round(earth.inv(*camera[:2], *target[:2])[0]) % 360)
        for camera, target in zip(cameras, targets, strict=True)
    ]
