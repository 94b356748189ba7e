"""What depth is computed on: each photo's undistorted grid, its sparse points and its neighbours."""

from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from reconstruction.cameras.stage import Solution
from schemas.arrays import Array, affine, dot, transformed, unit
from schemas.camera import Camera
from schemas.photos import read_pixels

DEPTH_PIXELS = 600_000
FEWEST_SHARED_POINTS = 15
# A pair's worth by the angle between its rays: too narrow gives no depth, too wide no matches.
ANGLES_DEG, ANGLE_WORTH = (1.5, 5, 10, 20, 35, 55), (0, 0.5, 1, 1, 0.5, 0)
LARGEST_SCALE_RATIO = 2.0
NEIGHBOURS = 8
UNMATCHED_WORTH = 0.3  # a point that a partner has in its frame but did not match may be hidden from it


@dataclass(frozen=True, eq=False)
class Grid:
    """An ideal pinhole image, with (0, 0) at the centre of its first pixel as in OpenCV."""

    size_px: tuple[int, int]
    matrix: Array  # (3, 3)
    rotation: Array  # (3, 3), grid from world
    centre: Array  # (3,)

    @property
    def focal_px(self) -> float:
        return float(self.matrix[0, 0])

    @property
    def from_world(self) -> Array:
        return affine(self.rotation, -self.rotation @ self.centre)

    def rays(self) -> Array:
        """(h, w, 3) directions in the grid's axes, at a depth of one."""
        x, y = ((np.arange(self.size_px[i]) - self.matrix[i, 2]) / self.focal_px for i in (0, 1))
        return np.stack(np.broadcast_arrays(x, y[:, None], 1), axis=-1, dtype=np.float32)

    def project(self, points: Array) -> tuple[Array, Array]:
        """(n, 2) pixels and (n,) depths of world points."""
        local = transformed(self.from_world, points)
        return transformed(self.matrix, local[:, :2] / local[:, 2:]), local[:, 2]


def grid_over(low: Array, high: Array, focal_px: float, rotation: Array, centre: Array) -> Grid:
    """The grid that spans x / z and y / z from `low` to `high`."""
    width, height = np.ceil((high - low) * focal_px).astype(int).tolist()
    return Grid((width, height), affine(focal_px * np.eye(2), -low * focal_px), rotation, centre)


@dataclass(frozen=True, eq=False)
class View:
    name: str
    path: Path
    camera: Camera
    grid: Grid
    points: Array  # (n, 3) the sparse points that it sees, and
    point_ids: Array  # (n,) their numbers

    def pixels(self) -> Array:
        """The photo at about the depth map's resolution."""
        side_px = round(max(self.camera.stored_size_px) * min(1, self.grid.focal_px / self.camera.focal_px))
        pixels = read_pixels(self.path, side_px)
        shrink = side_px / max(pixels.shape)
        return cv2.resize(pixels, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)

    def resample(self, pixels: Array, grid: Grid) -> Array:
        """`pixels`, of any size and as displayed, on a grid at the same place. Zero where the photo ends."""
        camera = self.camera
        stored = cv2.initUndistortRectifyMap(
            camera.matrix, camera.distortion, grid.rotation @ camera.rotation.T, grid.matrix, grid.size_px, cv2.CV_32FC2
        )[0]
        shrunk = affine(np.diag(pixels.shape[1::-1] / camera.size_px), np.full(2, -0.5)) @ camera.displayed_from_stored
        image = cv2.remap(
            np.maximum(pixels, 1),
            cv2.transform(stored, shrunk[:2]),
            None,
            cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REPLICATE,
        )
        # The lens model folds back outside the photo, so its true outline is drawn instead of trusting the map.
        outline_px = grid.project(camera.border_rays + camera.centre)[0]
        inside = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [outline_px.round().astype(np.int32)], (1,))
        return cv2.copyTo(image, inside)


def view_of(name: str, solution: Solution, points: Array, point_ids: Array) -> View:
    camera = solution.cameras[name]
    low, high = camera.border.min(axis=0), camera.border.max(axis=0)
    focal_px = min(camera.focal_px, float(np.sqrt(DEPTH_PIXELS / np.prod(high - low))))
    grid = grid_over(low, high, focal_px, camera.rotation, camera.centre)
    return View(name, solution.photos[name].path, camera, grid, points, point_ids)


def partner_worth(view: View, partner: View) -> Array:
    """(n,) how well the pair would measure depth at each of the view's points, from 0 to 1."""
    rays = [view.points - each.camera.centre for each in (view, partner)]
    angles_deg = np.degrees(np.arccos(np.clip(dot(*map(unit, rays)), -1, 1)))
    footprints = [
        np.linalg.norm(own, axis=1) / each.grid.focal_px for own, each in zip(rays, (view, partner), strict=True)
    ]
    alike = np.clip(1.2 - np.abs(np.log(footprints[0] / footprints[1])) / np.log(LARGEST_SCALE_RATIO), 0.02, 1)
    in_frame = np.isfinite(partner.camera.project(view.points)[:, 0])
    seen = np.where(np.isin(view.point_ids, partner.point_ids), 1, UNMATCHED_WORTH * in_frame)
    return np.interp(angles_deg, ANGLES_DEG, ANGLE_WORTH) * alike * seen


def plan_views(solution: Solution) -> dict[View, list[View]]:
    """Each view with its neighbours, best first."""
    model = solution.model
    names = {image_id: image.name for image_id, image in model.images.items()}
    positions = np.array([point.xyz for point in model.points3D.values()])
    tracks = [{names[seen.image_id] for seen in point.track.elements} for point in model.points3D.values()]
    sees: dict[str, list[int]] = {name: [] for name in solution.cameras}
    for index, track in enumerate(tracks):
        for name in track:
            sees[name].append(index)
    views = {
        name: view_of(name, solution, positions[own], np.array(own))
        for name, own in sees.items()
        if len(own) >= FEWEST_SHARED_POINTS
    }

    plan = {}
    for name, view in views.items():
        shared = Counter(other for index in sees[name] for other in tracks[index] if other != name and other in views)
        others = [views[other] for other, count in sorted(shared.items()) if count >= FEWEST_SHARED_POINTS]
        worth = {other: partner_worth(view, other).sum() for other in others}
        plan[view] = [
            other for other in sorted(worth, key=worth.__getitem__, reverse=True)[:NEIGHBOURS] if worth[other] > 1
        ]
    return plan
