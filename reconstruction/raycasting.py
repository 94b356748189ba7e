"""Rays and nearest points on triangles, with numpy in and out. Coordinates must be small: Open3D has 32 bits."""

from dataclasses import dataclass

import numpy as np

from schemas.arrays import Array, unit
from schemas.borrowing import environment_default

with environment_default("OPEN3D_DISABLE_WEB_VISUALIZER", "true"):  # in a notebook it would print, and start WebRTC
    import open3d as o3d


@dataclass(frozen=True)
class Hits:
    """For each ray or query point. A ray that hits nothing has NaN for its distance and point."""

    distance: Array  # (...)
    points: Array  # (..., 3)
    normals: Array  # (..., 3)
    triangles: Array  # (...) indices, zero for no hit


class Raycaster:
    def __init__(self, vertices: Array, triangles: Array) -> None:
        self.mesh = vertices, triangles
        self.scene = o3d.t.geometry.RaycastingScene()
        self.scene.add_triangles(vertices.astype(np.float32), triangles.astype(np.uint32))
        self.cast(np.zeros(3), np.ones((1, 3)))  # the first query builds the index, which threads must not race for

    def __reduce__(self) -> tuple[type, tuple[Array, Array]]:
        return Raycaster, self.mesh

    def cast(self, origins: Array, directions: Array) -> Hits:
        """The first hits along (..., 3) unit directions."""
        rays = np.concatenate(np.broadcast_arrays(origins, directions), axis=-1, dtype=np.float32)
        found = self.scene.cast_rays(np.nan_to_num(rays))
        hit = np.isfinite(found["t_hit"].numpy())
        distance = np.where(hit, found["t_hit"].numpy(), np.nan)
        triangles = np.where(hit, found["primitive_ids"].numpy(), 0)
        return Hits(distance, origins + distance[..., None] * directions, found["primitive_normals"].numpy(), triangles)

    def nearest(self, points: Array) -> Hits:
        found = self.scene.compute_closest_points(points.astype(np.float32))
        on_surface = found["points"].numpy()
        distance = np.linalg.norm(on_surface - points, axis=-1)
        return Hits(distance, on_surface, found["primitive_normals"].numpy(), found["primitive_ids"].numpy())

    def in_sight(self, eye: Array, points: Array, slack: float) -> Array:
        """(n,) flags for the points that nothing hides from `eye`, but for what lies within `slack` of them."""
        return ~(self.cast(eye, unit(points - eye)).distance < np.linalg.norm(points - eye, axis=1) - slack)
