"""A crack's geometry: a ribbon just proud of its host's face, and the true centre line."""

from functools import cache

import numpy as np

from schemas.arrays import Array, unit
from schemas.inspection import Branch, Crack
from schemas.polylines import length_of, smoothed, tangents
from twin_plugin.exporters.bands import Band, band_of
from twin_plugin.exporters.ifc.additions import Additions, Entity

RIBBON_M = 0.012  # wide enough to see from a few metres, or
RIBBON_STEPS = 1.0  # as wide as the centre line's points are apart, where the photos were taken from afar
PROUD_SHARE = 0.25  # of the ribbon's width
DECIMALS_M = 5


def ribbon(branch: Branch) -> Array:
    """(n, 2, 3) points on the two edges. The design's face is followed, so that it never swallows the crack."""
    points = np.array(branch.points_m)
    normals = unit(smoothed(np.array(branch.normals or [(0, 0, 1)] * len(points), float), 1.0))
    offset_m = np.array(branch.host_offset_m or [None] * len(points), float)
    known = np.flatnonzero(np.isfinite(offset_m))
    offset_m = np.interp(np.arange(len(points)), known, offset_m[known]) if len(known) else np.zeros(len(points))
    width_m = max(RIBBON_M, RIBBON_STEPS * length_of(points) / (len(points) - 1))
    middle = points + (PROUD_SHARE * width_m - offset_m)[:, None] * normals
    across = unit(np.cross(normals, tangents(points, 3))) * width_m / 2
    return np.stack([middle - across, middle + across], axis=1)


def strip_triangles(count: int) -> Array:
    """The triangles between `count` pairs of points."""
    return (2 * np.arange(count - 1)[:, None, None] + np.array([(0, 2, 1), (1, 2, 3)])).reshape(-1, 3)


class Shapes:
    def __init__(self, additions: Additions) -> None:
        self.new = additions
        self.body, self.axis = additions.subcontext("Body", "MODEL_VIEW"), additions.subcontext("Axis", "GRAPH_VIEW")
        self.style = cache(self.new_style)

    def coordinates(self, points_m: Array) -> list[list[float]]:
        decimals = DECIMALS_M + round(np.log10(self.new.unit_m))
        return list((points_m.astype(float) / self.new.unit_m).round(decimals).tolist())

    def new_style(self, band: Band) -> Entity:
        colour = self.new.add("IfcColourRgb", None, *(channel / 255 for channel in band.colour))
        style = self.new.add(
            "IfcSurfaceStyle", f"Crack, {band.name}", "BOTH", [self.new.add("IfcSurfaceStyleShading", colour)]
        )
        return self.new.add("IfcPresentationStyleAssignment", [style]) if self.new.is_2x3 else style

    def faces(self, vertices_m: Array, triangles: Array) -> Entity:
        add = self.new.add
        if not self.new.is_2x3:
            corners = add("IfcCartesianPointList3D", self.coordinates(vertices_m))
            return add("IfcTriangulatedFaceSet", corners, Closed=False, CoordIndex=(triangles + 1).tolist())
        points = [add("IfcCartesianPoint", point) for point in self.coordinates(vertices_m)]
        loops = [add("IfcPolyLoop", [points[corner] for corner in triangle]) for triangle in triangles]
        faces = [add("IfcFace", [add("IfcFaceOuterBound", loop, True)]) for loop in loops]
        return add("IfcShellBasedSurfaceModel", [add("IfcOpenShell", faces)])

    def curve(self, points_m: Array) -> Entity:
        add = self.new.add
        if self.new.is_2x3:
            return add("IfcPolyline", [add("IfcCartesianPoint", point) for point in self.coordinates(points_m)])
        return add("IfcIndexedPolyCurve", add("IfcCartesianPointList3D", self.coordinates(points_m)))

    def body_of(self, faces: Entity) -> Entity:
        kind = "SurfaceModel" if self.new.is_2x3 else "Tessellation"
        return self.new.add("IfcShapeRepresentation", self.body, "Body", kind, [faces])

    def placed_at(self, origin_m: Array) -> Entity:
        return self.new.add("IfcLocalPlacement", None, self.new.placement(self.coordinates(origin_m[None])[0]))

    def of_crack(self, crack: Crack, less_m: Array) -> tuple[Entity, Entity]:
        """Its placement and shape, in world coordinates that are the record's less `less_m`."""
        add, origin_m = self.new.add, np.round(crack.branches[0].points_m[0], 3)
        ribbons = [ribbon(branch) for branch in crack.branches]
        starts = np.cumsum([0] + [2 * len(edges) for edges in ribbons[:-1]])
        triangles = np.vstack(
            [start + strip_triangles(len(edges)) for start, edges in zip(starts, ribbons, strict=True)]
        )
        faces = self.faces(np.vstack(ribbons).reshape(-1, 3) - origin_m, triangles)
        add("IfcStyledItem", faces, [self.style(band_of(crack))])
        curves = [self.curve(np.array(branch.points_m) - origin_m) for branch in crack.branches]
        kind, items = (
            ("GeometricCurveSet", [add("IfcGeometricCurveSet", curves)]) if self.new.is_2x3 else ("Curve3D", curves)
        )
        axis = add("IfcShapeRepresentation", self.axis, "Axis", kind, items)
        return self.placed_at(origin_m - less_m), add(
            "IfcProductDefinitionShape", Representations=[self.body_of(faces), axis]
        )
