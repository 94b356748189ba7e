"""What depth is computed on: each photo's undistorted grid, its stereo partners and its range of depth."""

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
NEIGHBOURS = 6


@dataclass(frozen=True, eq=False)
class Grid:
    """An ideal pinhole image, with (0, 0) at the centre of its first pixel as in OpenCV and Open3D."""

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
    points: Array  # (n, 3) the sparse points that it sees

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
        )  # type: ignore[call-overload]
        # The lens model folds back outside the photo, so its true outline is drawn instead of trusting the map.
        outline_px = grid.project(
            np.column_stack([camera.border, np.ones(len(camera.border))]) @ camera.rotation + camera.centre
        )[0]
        inside = cv2.fillPoly(np.zeros(image.shape[:2], np.uint8), [outline_px.round().astype(np.int32)], (1,))
        return cv2.copyTo(image, inside)


def view_of(name: str, solution: Solution, points: Array) -> View:
    camera = solution.cameras[name]
    low, high = camera.border.min(axis=0), camera.border.max(axis=0)
    focal_px = min(camera.focal_px, float(np.sqrt(DEPTH_PIXELS / np.prod(high - low))))
    return View(
        name, solution.photos[name].path, camera, grid_over(low, high, focal_px, camera.rotation, camera.centre), points
    )


def pair_worth(first: View, second: View, shared: Array) -> float:
    rays = [shared - view.camera.centre for view in (first, second)]
    angles_deg = np.degrees(np.arccos(np.clip(dot(*map(unit, rays)), -1, 1)))
    ratio = (
        np.linalg.norm(rays[0], axis=1) / np.linalg.norm(rays[1], axis=1) * second.grid.focal_px / first.grid.focal_px
    )
    alike = np.clip(1.2 - np.abs(np.log(ratio)) / np.log(LARGEST_SCALE_RATIO), 0.02, 1)
    return float(np.interp(angles_deg, ANGLES_DEG, ANGLE_WORTH) @ alike)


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
        name: view_of(name, solution, positions[own]) for name, own in sees.items() if len(own) >= FEWEST_SHARED_POINTS
    }

    plan = {}
    for name, view in views.items():
        shared = Counter(other for index in sees[name] for other in tracks[index] if other != name and other in views)
        worth = {
            other: pair_worth(view, views[other], positions[np.intersect1d(sees[name], sees[other])])
            for other, count in sorted(shared.items())
            if count >= FEWEST_SHARED_POINTS
        }
        plan[view] = [
            views[other] for other in sorted(worth, key=lambda other: -worth[other])[:NEIGHBOURS] if worth[other] > 1
        ]
    return plan
