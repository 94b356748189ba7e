"""The places to photograph again as a pilot needs them: on the globe, with a compass heading."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from pyproj import Geod

from schemas.arrays import Array
from schemas.assessment import Place

# From the record's (n, 3) points to longitude, latitude and height.
ToGlobe = Callable[[Array], Array]


@dataclass(frozen=True)
class Waypoint:
    camera: tuple[float, float, float]
    target: tuple[float, float, float]
    heading_deg: float


def waypoints_of(places: Sequence[Place], to_globe: ToGlobe) -> list[Waypoint]:
    def rounded(longitude: float, latitude: float, height_m: float) -> tuple[float, float, float]:
        return round(longitude, 8), round(latitude, 8), round(height_m, 2)

    if not places:
        return []
    cameras, targets = (
        to_globe(np.array([getattr(p, end) for p in places])).tolist() for end in ("camera_m", "target_m")
    )
    earth = Geod(ellps="WGS84")
    return [
        Waypoint(rounded(*camera), rounded(*target), round(earth.inv(*camera[:2], *target[:2])[0]) % 360)
        for camera, target in zip(cameras, targets, strict=True)
    ]
