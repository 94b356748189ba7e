"""Without an owner's model: the main faces of the photographed surface, as the elements of a new one."""

import uuid
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.spatial import KDTree

from schemas.arrays import Array, cells_of, unit, weighted_means
from schemas.camera import Camera
from schemas.inspection import Host
from schemas.mesh import Mesh
from twin_plugin.alignment.samples import LEVEL_COSINE, drawn_from, smoothed_normals
from twin_plugin.exporters.ifc.additions import guid_of
from twin_plugin.model.geometry import ModelGeometry
from twin_plugin.model.planes import Cloud

SURFACE_TRIANGLES = 150_000  # about what BIM viewers open without a wait
POINTS, NEIGHBOURS = 25_000, 24
FLAT_SHARE = 0.012  # of the viewing distance: an old wall bulges
LOOKING_DOWN = 0.7  # where most cameras do, what is level is what was inspected
GROUND_FLATS, FOOT_QUANTILE = 4.0, 0.25
UPRIGHT_RISE, BORDER_STEPS = 0.35, 2.0
OTHER, GROUND = -1, -2


@dataclass(frozen=True)
class Faces:
    geometry: ModelGeometry  # in whole coordinates
    ground: Array  # (m, 3) further triangles on the same vertices
    slack: float  # how far they may lie from the mesh


def lightened(mesh: Mesh) -> Mesh:
    """With few enough triangles for a viewer. Its spacing is the size of the detail that was lost."""
    vertices, triangles, colours, cube = mesh.vertices, mesh.triangles, mesh.colours, 0.0
    if len(triangles) > SURFACE_TRIANGLES:  # a cube that the surface crosses leaves about three
        sample = vertices[triangles[:: (every := len(triangles) // SURFACE_TRIANGLES)]]
        cube = float(np.sqrt(3 * every * trimesh.triangles.area(sample).sum() / SURFACE_TRIANGLES))
        cube_of, alike = np.unique(cells_of(vertices, cube), return_inverse=True)[1], np.ones(len(vertices))
        vertices, colours = (weighted_means(cube_of, alike, values) for values in (vertices, colours))
        triangles = cube_of[triangles]
    triangles = triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]
    used, triangles = np.unique(triangles, return_inverse=True)
    return Mesh(
        vertices[used].astype(np.float32),
        triangles.reshape(-1, 3).astype(np.int32),
        colours[used].astype(np.uint8),
        cube,
    )


def ground_of(cloud: Cloud, labels: Array, cameras: Sequence[Camera]) -> Array:
    """(n,) flags for the largest level piece at the foot of the upright ones, and for all that is about as low."""
    heights, rises = cloud.points[:, 2], cloud.normals[:, 2]
    upright = (labels >= 0) & (np.abs(rises) < UPRIGHT_RISE)
    if not upright.any() or np.median([camera.rotation[2, 2] for camera in cameras]) < -LOOKING_DOWN:
        return np.zeros(len(labels), bool)
    is_low = (rises > LEVEL_COSINE) & (heights < np.quantile(heights[upright], FOOT_QUANTILE))
    if not (is_low & (labels >= 0)).any():
        return is_low & (heights < heights[upright].min() + GROUND_FLATS * cloud.flat_within)
    piece = labels == np.bincount(labels[is_low & (labels >= 0)]).argmax()
    above = (cloud.points - cloud.points[piece].mean(axis=0)) @ unit(cloud.normals[piece].mean(axis=0))
    return ~upright & (above < GROUND_FLATS * cloud.flat_within) & ((rises > LEVEL_COSINE) | (labels < 0))


def kind_of(normal: Array, is_curved: bool) -> str:
    if is_curved or abs(normal[2]) < UPRIGHT_RISE:
        return "Curved face" if is_curved else "Wall face"
    return "Top face" if normal[2] > LEVEL_COSINE else "Soffit" if normal[2] < -LEVEL_COSINE else "Sloping face"


def main_faces(mesh: Mesh, light: Mesh, cameras: Sequence[Camera], origin_m: Array, identity: uuid.UUID) -> Faces:
    """The meshes and the cameras are less the origin. What is neither a main face nor ground is one more element."""
    points, normals, distances = drawn_from(mesh, cameras, POINTS)
    normals = smoothed_normals(KDTree(points), normals, np.arange(POINTS), NEIGHBOURS)[0]
    cloud = Cloud(points, normals, FLAT_SHARE * float(np.median(distances)))
    labels, is_curved = cloud.pieces()
    labels[ground_of(cloud, labels, cameras)] = GROUND

    vertices, triangles, slack = light.vertices.astype(float), light.triangles, light.spacing
    middles, step = (
        vertices[triangles].mean(axis=1),
        np.median(np.linalg.norm(np.diff(points[cloud.edges], axis=1), axis=2)),
    )
    facing = unit(trimesh.triangles.cross(vertices[triangles]))
    # A rounded edge or a pit is on no plane, but belongs to the face beside it.
    known = np.flatnonzero(labels != OTHER)
    is_border = (labels == OTHER) & (KDTree(points[known]).query(points)[0] < BORDER_STEPS * step)
    voters = np.flatnonzero(~is_border)
    label_of = labels[
        voters[KDTree(np.hstack([points, step * normals])[voters]).query(np.hstack([middles, step * facing]))[1]]
    ]
    label_of[:] = OTHER if (label_of == GROUND).all() else label_of

    hosts, host_of, kinds = list[Host](), np.full(len(triangles), -1), Counter[str]()
    sizes = Counter(labels[labels >= 0].tolist())
    for label in [label for label, _ in sizes.most_common()] + [OTHER]:
        if (label_of == label).any():
            own, name = labels == label, "Other surfaces"
            if label != OTHER:
                kinds[kind := kind_of(unit(normals[own].mean(axis=0)), is_curved[own].any())] += 1
                name = f"{kind} {kinds[kind]}"
            host_of[label_of == label] = len(hosts)
            hosts.append(Host(guid=guid_of(identity, name), name=name, ifc_class="IfcBuildingElementProxy"))
    order = np.argsort(host_of, kind="stable")[(host_of < 0).sum() :]
    geometry = ModelGeometry(
        hosts, vertices + origin_m, triangles[order], host_of[order], np.zeros(len(order), bool), []
    )
    return Faces(geometry, triangles[host_of < 0], slack)
