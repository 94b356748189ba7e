"""Round columns among the samples of a surface, as sheets that unroll them."""

from collections import Counter

import numpy as np

from schemas.arrays import Array, dot, unit
from schemas.components import component_labels
from twin_plugin.maps.sheets import DEPTH_FLATS, Sheet
from twin_plugin.model.planes import SAME_FACE_COSINE, SMOOTH_COSINE, Cloud

FEWEST_ON_COLUMN = 30
WIDE_ARC_LENGTH = 0.95  # the mean of the normals is shorter on an arc of over 64 degrees


def round_sheet(points: Array, normals: Array, depth: float) -> Sheet | None:
    """None unless it is a convex cylinder. It is cut open where it was photographed least."""
    up = np.linalg.eigh(normals.T @ normals)[1][:, 0]
    up *= np.sign(up[2]) or 1
    plane = np.linalg.svd(up[None])[2][1:]
    places = (points - points.mean(axis=0)) @ plane.T
    # A point lies a radius from the middle along its normal. That holds on a narrow strip too, where a circle is lost.
    turns = normals @ plane.T
    spread = turns - turns.mean(axis=0)
    middle = -(places * spread).sum() / max((spread**2).sum(), 1e-9) * turns.mean(axis=0)
    if np.linalg.norm(turns.mean(axis=0)) < WIDE_ARC_LENGTH:
        middle = np.linalg.lstsq(np.column_stack([2 * places, np.ones(len(places))]), dot(places, places))[0][:2]
    arms = places - middle
    radii = np.linalg.norm(arms, axis=1)
    if radii.std() > depth / DEPTH_FLATS or dot(unit(arms), turns).mean() < SAME_FACE_COSINE:
        return None
    angles = np.sort(np.arctan2(arms[:, 1], arms[:, 0]))
    gaps = np.diff(angles, append=angles[0] + 2 * np.pi)
    seam = angles[gaps.argmax()] + gaps.max() / 2
    out, origin = -np.array([np.cos(seam), np.sin(seam)]) @ plane, points.mean(axis=0) + middle @ plane
    axes = np.array([np.cross(up, out), up, out])
    return Sheet(origin=origin.tolist(), axes=axes.tolist(), radius=float(radii.mean()), depth=depth)


def bends_of(cloud: Cloud, planes: Array) -> list[Array]:
    """(n,) flags for each smooth piece of what is not flat, the largest first. A thin column has no flat strips."""
    is_bent = np.array([*(cloud.is_curved(planes == plane) for plane in range(planes.max() + 1)), True])[planes]
    edges = cloud.edges[is_bent[cloud.edges].all(axis=1)]
    labels = component_labels(len(planes), edges[dot(*cloud.normals[edges.T]) > SMOOTH_COSINE])
    return [labels == label for label, count in Counter(labels.tolist()).most_common() if count >= FEWEST_ON_COLUMN]


def whole_column(cloud: Cloud, piece: Array, depth: float) -> tuple[Sheet, Array] | None:
    """From a curved piece. Also (n,) flags for all that lies on it, since some of its strips pass for flat."""
    for _ in range(3):
        if (sheet := round_sheet(cloud.points[piece], cloud.normals[piece], depth)) is None:
            return None
        places, out, normals = sheet.flattened(cloud.points)
        is_beside = (places[:, 1] >= places[piece, 1].min()) & (places[:, 1] <= places[piece, 1].max())
        piece = piece | (
            is_beside & (np.abs(out) < cloud.flat_within) & (dot(normals, cloud.normals) > SAME_FACE_COSINE)
        )
    if np.linalg.norm(cloud.normals[piece].mean(axis=0)) > WIDE_ARC_LENGTH:
        return None
    return (sheet, piece) if (sheet := round_sheet(cloud.points[piece], cloud.normals[piece], depth)) else None
