"""A solid behind a photographed face, for an inspection that had no model."""

from typing import Any

import ifcopenshell
import numpy as np
import shapely
import trimesh

from schemas.arrays import Array, unit
from schemas.errors import InputError
from twin_plugin.fe.solid.bodies import Body, body_of
from twin_plugin.maps.columns import round_sheet

SAMPLES = 4000
FLAT_SHARE = 0.02  # of its lesser extent, as a standard deviation: an old wall bulges
FLAT_ENOUGH_M = 0.01
RECTANGLE_SHARE = 0.75  # an outline that fills this much of its rectangle is ragged only where the photos ended
HULL_RATIO, OUTLINE_SHARE = 0.15, 0.02
THIRD_OF_A_TURN = 0.83  # the mean of the normals is this long on an arc of 120 degrees
RIM_QUANTILES = (0.002, 0.998)


def extruded(model: Any, profile: Any, start: Array, axes: Array, length_m: float) -> Body:
    """The profile lies in the first two of (3, 3) axes, and is pushed along the third."""
    first, third = (model.createIfcDirection(axes[row].tolist()) for row in (0, 2))
    place = model.createIfcAxis2Placement3D(model.createIfcCartesianPoint(start.tolist()), third, first)
    body = body_of(
        model.createIfcExtrudedAreaSolid(profile, place, model.createIfcDirection((0.0, 0.0, 1.0)), length_m)
    )
    assert body is not None
    return body


def plate(points: Array, outwards: Array, thickness_m: float) -> Body:
    first = np.linalg.svd(outwards[None])[2][1]
    axes, middle = np.array([first, np.cross(-outwards, first), -outwards]), points.mean(axis=0)
    outline = shapely.concave_hull(shapely.multipoints((points - middle) @ axes[:2].T), HULL_RATIO)
    rectangle = shapely.oriented_envelope(outline)
    is_rectangle = outline.area > RECTANGLE_SHARE * rectangle.area
    outline = rectangle if is_rectangle else outline.simplify(OUTLINE_SHARE * np.sqrt(outline.area))
    model = ifcopenshell.file(schema="IFC4")
    corners = [model.createIfcCartesianPoint(corner) for corner in outline.exterior.coords[:-1]]
    profile = model.createIfcArbitraryClosedProfileDef("AREA", None, model.createIfcPolyline([*corners, corners[0]]))
    return extruded(model, profile, middle, axes, thickness_m)


def column(points: Array, centre: Array, up: Array, radius_m: float, thickness_m: float) -> Body:
    model, across = ifcopenshell.file(schema="IFC4"), np.linalg.svd(up[None])[2][1]
    if thickness_m < radius_m:
        profile = model.createIfcCircleHollowProfileDef("AREA", None, None, radius_m, thickness_m)
    else:
        profile = model.createIfcCircleProfileDef("AREA", None, None, radius_m)
    low, high = np.quantile((points - centre) @ up, RIM_QUANTILES).tolist()
    return extruded(model, profile, centre + low * up, np.array([across, np.cross(up, across), up]), high - low)


def thickened(name: str, vertices: Array, triangles: Array, thickness_m: float) -> tuple[Body, float]:
    """A plate or a round column, and how far the photographed face strays from it."""
    face = trimesh.Trimesh(vertices, triangles, process=False)
    points, on = trimesh.sample.sample_surface(face, SAMPLES, seed=0)
    normals = face.face_normals[on]
    _, spread, directions = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    bulge_m, extent_m = spread[2] / np.sqrt(SAMPLES), spread[1] * np.sqrt(12 / SAMPLES)
    if bulge_m < max(FLAT_SHARE * extent_m, FLAT_ENOUGH_M):
        outwards = unit(directions[2] * np.dot(directions[2], normals.mean(axis=0)))
        return plate(points, outwards, thickness_m), 3 * bulge_m
    if np.linalg.norm(normals.mean(axis=0)) < THIRD_OF_A_TURN:
        sheet = round_sheet(points, normals, 0.2 * extent_m)
        if sheet and sheet.radius:
            centre, up = np.array(sheet.origin), np.array(sheet.axes[1])
            stray_m = 3 * float(np.linalg.norm(np.cross(points - centre, up), axis=1).std())
            return column(points, centre, up, sheet.radius, thickness_m), stray_m
    raise InputError(
        f"{name} is neither flat nor a round column, so a thickness does not say what solid lies behind it. "
        "Inspect again with --ifc and a model of it."
    )
