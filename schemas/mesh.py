"""A coloured triangle mesh, or a cloud, and its PLY file."""

from dataclasses import dataclass, replace

import numpy as np
import trimesh

from schemas.arrays import Array, scale_of, transformed


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: Array  # (n, 3)
    triangles: Array  # (m, 3), anticlockwise from outside. Empty for a cloud
    colours: Array  # (n, 3) uint8
    spacing: float  # the distance between vertices, which is the finest detail that it holds

    def moved(self, similarity: Array) -> "Mesh":
        vertices = transformed(similarity, self.vertices).astype(np.float32)
        return replace(self, vertices=vertices, spacing=self.spacing * scale_of(similarity))

    def as_ply(self) -> bytes:
        if not len(self.triangles):
            return trimesh.exchange.ply.export_ply(trimesh.PointCloud(self.vertices, self.colours))
        mesh = trimesh.Trimesh(self.vertices, self.triangles, vertex_colors=self.colours, process=False)
        return trimesh.exchange.ply.export_ply(mesh, vertex_normal=False)
