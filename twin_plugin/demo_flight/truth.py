"""What a perfect inspection would find, and the control file that a surveyor would bring."""

import json
from collections.abc import Mapping, Sequence

import numpy as np

from reconstruction.raycasting import Raycaster
from schemas.arrays import Array, dot, unit
from schemas.camera import Camera
from twin_plugin.demo_flight.structure import BOXES, TARGETS, Stroke

SEEING_COSINE = np.cos(np.radians(70))


def seen_by(camera: Camera, caster: Raycaster, normals: Array, points: Array) -> Array:
    faces = dot(unit(camera.centre - points), normals) > SEEING_COSINE
    return faces & np.isfinite(camera.project(points)[:, 0]) & caster.in_sight(camera.centre, points, 0.002)


def true_branch(line: Stroke, cameras: Mapping[str, Camera], caster: Raycaster) -> dict[str, object]:
    seen = np.array([seen_by(camera, caster, line.side.normal, line.points) for camera in cameras.values()])
    pixel_m = np.array([camera.local(line.points)[:, 2] / camera.focal_px for camera in cameras.values()])
    return {
        "points_m": line.points.round(5).tolist(),
        "width_mm": (1000 * line.width_m).round(3).tolist(),
        "views": seen.sum(axis=0).tolist(),
        "mm_per_px": (1000 * pixel_m.min(axis=0, where=seen, initial=1)).round(3).tolist(),
    }


def true_hosts(crack: Sequence[Stroke]) -> list[str]:
    points = np.vstack([line.points for line in crack])
    counts = {box.guid: box.holds(points).sum() for box in BOXES}
    return [guid for guid in sorted(counts, key=lambda guid: -counts[guid]) if counts[guid]]


def truth_json(cracks: Sequence[Sequence[Stroke]], cameras: Mapping[str, Camera], caster: Raycaster) -> bytes:
    """Cracks as in the record, with the photos that see each point and their best resolution."""
    listed = [
        {
            "host_guids": true_hosts(crack),
            "change": None,
            "branches": [true_branch(line, cameras, caster) for line in crack],
        }
        for crack in cracks
    ]
    centres = {name: camera.centre.round(5).tolist() for name, camera in cameras.items()}
    return json.dumps({"cracks": listed, "look_alikes": [], "camera_centres_m": centres}).encode()


def control_text(cameras: Mapping[str, Camera], caster: Raycaster) -> bytes:
    rows = ["model"]
    for number, (side, *place) in enumerate(TARGETS, start=1):
        point = side.lift(np.array([place]))
        for name, camera in cameras.items():
            if seen_by(camera, caster, side.normal, point)[0]:
                values = [*point[0], *(camera.project(point)[0] - 0.5)]
                rows.append(f"{' '.join(f'{value:.3f}' for value in values)} {name} target{number}")
    return "\n".join([*rows, ""]).encode()
